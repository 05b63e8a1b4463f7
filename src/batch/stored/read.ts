import { sep } from "node:path";
import type { Engine, JsonSchema } from "../../api.js";
import { checkOptions, compile, describeIssues, invalidInput } from "../../kit.js";
import { type List, listOf } from "../list.js";
import { deliver } from "../output/deliver.js";
import { written } from "../output/json.js";
import { contentOf, formatOf } from "../output/layout.js";
import { lockOutFile } from "../output/lock.js";
import { checkOutFile } from "../output/out-file.js";
import type { Format, Row, RowRecord } from "../types.js";
import { type Decision, Decisions } from "./decisions.js";
import { type Heading, RowLog } from "./log.js";

/** `done` is an answer with no word of its own. A `pending` row has not been reached. */
export type RowStatus =
  "done" | "failed" | "pending" | "accepted" | "review" | "reviewed" | (string & {});

/** A row of a stored batch. */
export interface StoredRow extends Row {
  /** Where a person has decided: the decision, and the row as the batch had made it. */
  decision?: Decision & { replaced: Row };
}

/** A batch as its run holds it, for reading and deciding on its rows later. */
export interface StoredBatch {
  /** How the latest session had it: its output file and format, and the answers' schema. */
  readonly heading: Heading;
  /** One for each item. A row that has not been reached has no input, and the error `pending`. */
  readonly rows: List<StoredRow>;
  /**
   * The indices of the rows that have one of these statuses and hold this text, in any case.
   * With `warned`, only of those that have warnings.
   */
  find(query?: { status?: RowStatus[]; text?: string; warned?: boolean }): number[];
  /** How many rows have each status. */
  count(): Record<string, number>;
  /** The decision on a row that was read earlier, at no cost. */
  decisionOf(record: RowRecord): Decision | undefined;
  /** Takes in the rows and decisions that have been added since, by any process. */
  refresh(): Promise<void>;
  /**
   * Stores a person's answer for a row, or with `undefined` takes it back. It is kept when the
   * batch runs again. Throws `conflict` if someone else has decided since the last `refresh`.
   */
  decide(index: number, decision: Omit<Decision, "at"> | undefined): Promise<void>;
  /** The rows in a format, with the decisions in them. Default: that of the output file. */
  content(format?: Format): Promise<Iterable<string | Uint8Array>>;
  /**
   * Writes that to a file, by default the batch's own, and gives the path that was written. As at
   * the end of a run, a file that holds more answers is left alone. Throws `conflict` while the
   * batch is running, which writes the decisions itself when it stops.
   */
  write(path?: string): Promise<string | undefined>;
}

interface Mark {
  version: number | undefined;
  status: RowStatus;
  isWarned: boolean;
}

const PENDING = { code: "pending", message: "The run has not come to this item." };

/**
 * Reads the rows of a stored batch, in any process, also while it runs. Undefined if the run is no
 * batch, or was last worked on by a release that noted no rows: run it again, which costs nothing.
 *
 * @example
 * import { readBatch } from "surety/batch";
 * const stored = await readBatch(engine, "moods");
 * for (const index of stored?.find({ status: ["failed"] }) ?? []) console.log(stored?.rows.at(index));
 */
export async function readBatch(
  engine: Engine,
  id: string,
  options: { /** Paths in this folder are given from there. */ under?: string } = {},
): Promise<StoredBatch | undefined> {
  checkOptions("readBatch()", options, { under: true });
  const start = options.under && JSON.stringify(options.under + sep).slice(1, -1);
  const [log, decisions] = [new RowLog(), new Decisions(engine, id)];
  const heading = () => log.heading as Heading;
  /** By index. A running batch is counted again and again, and few of its rows are new each time. */
  let marks: Mark[] = [];

  let reading: Promise<unknown> = Promise.resolve();
  function refresh(): Promise<void> {
    const read = reading.then(async () => {
      const before = decisions.position;
      await log.read(engine, id);
      await decisions.read(log.heading?.schema);
      if (decisions.position !== before) marks = [];
    });
    reading = read.catch(() => {});
    return read;
  }

  function rowAt(index: number): StoredRow {
    const text = start ? log.textAt(index)?.replaceAll(start, "") : log.textAt(index);
    const row: Row = text ? { index, ...JSON.parse(text) } : { index, input: null, error: PENDING };
    const { input, record } = row;
    const decision = record && decisions.of(record);
    if (!decision) return row;
    const line = decisions.lineFor(record, row);
    return { index, input, ...line, record, decision: { ...decision, replaced: row } };
  }

  const rows = () => listOf(heading().total, rowAt);
  const content = (format = heading().format) => contentOf(rows(), { ...heading(), format });

  function markAt(index: number): Mark {
    const [known, version] = [marks[index], log.versionAt(index)];
    if (known && known.version === version) return known;

    const row = rowAt(index);
    marks[index] = { version, status: statusOf(row), isWarned: !!row.warnings?.length };
    return marks[index];
  }

  function count(): Record<string, number> {
    const counts: Record<string, number> = {};
    for (let index = 0; index < heading().total; index++) {
      const { status } = markAt(index);
      counts[status] = (counts[status] ?? 0) + 1;
    }
    return counts;
  }

  await refresh();
  if (!log.heading) return undefined;
  return {
    get heading() {
      return heading();
    },
    get rows() {
      return rows();
    },
    refresh,
    content,
    count,
    decisionOf: (record) => decisions.of(record),

    find({ status, text = "", warned = false } = {}) {
      const sought = text.toLowerCase();
      const inJson = JSON.stringify(sought).slice(1, -1);
      const holds = (index: number) =>
        (markAt(index).status === "reviewed" ||
          log.textAt(index)?.toLowerCase().includes(inJson)) &&
        valuesHold({ ...written(rowAt(index)), index: undefined }, sought);

      const found: number[] = [];
      for (let index = 0; index < heading().total; index++) {
        const mark = markAt(index);
        const fits = (status?.includes(mark.status) ?? true) && (!warned || mark.isWarned);
        if (fits && (sought === "" || holds(index))) found.push(index);
      }
      return found;
    },

    async decide(index, given) {
      const { record, decision: known } = rows().at(index) ?? {};
      if (!record) throw invalidInput(`The batch ${id} has no finished row ${index}.`);
      if (given) await mustFit(heading().schema, given.output);

      const decision = given && { ...given, at: Math.max(Date.now(), (known?.at ?? 0) + 1) };
      await decisions.write(record, decision, known?.at).finally(() => {
        marks = [];
      });
    },

    async write(path = heading().out) {
      if (path === undefined) throw invalidInput(`The batch ${id} has no output file. Name one.`);
      checkOutFile(path);
      const unlock = lockOutFile(path);
      try {
        await refresh();
        const { total, out, ...layout } = heading();
        const { pending = 0, failed = 0 } = count();
        const format = path === out ? layout.format : formatOf(path);
        const { takenBack } = decisions;
        const counts = { total, done: total - pending, failed };
        return await deliver({ rows: rows(), counts }, path, { ...layout, format, takenBack });
      } finally {
        unlock();
      }
    },
  };
}

function statusOf({ record, error, status }: Row): RowStatus {
  if (!record) return "pending";
  return status ?? (error ? "failed" : "done");
}

function valuesHold(value: unknown, sought: string): boolean {
  if (typeof value !== "object")
    return value !== undefined && String(value).toLowerCase().includes(sought);
  return Object.values(value ?? {}).some((inner) => valuesHold(inner, sought));
}

async function mustFit(schema: JsonSchema | undefined, value: unknown): Promise<void> {
  const result = schema && (await compile(schema).validate(value));
  if (result?.ok === false)
    throw invalidInput(`That answer is not valid: ${describeIssues(result.issues)}`);
}
