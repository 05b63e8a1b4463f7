import { basename, relative, resolve } from "node:path";
import { type Engine, type EvidenceByPath, findEvidence, RunError } from "../../api.js";
import {
  type Row,
  type RowRecord,
  type StoredBatch,
  type StoredRow,
  withFilePaths,
} from "../../batch/index.js";
import { shortHash } from "../../kit.js";
import { fileOf } from "../nearest/reading.js";
import type { Certificate } from "../policy/types.js";
import { auditOf } from "../policy/watch.js";
import { BatchFiles } from "./batch-files.js";
import { formOf } from "./form.js";
import { overtaken } from "./holds.js";
import type { Log } from "./log.js";
import { reasonOf } from "./reason.js";
import { askedCells } from "./source.js";
import type { Item, Pile, Question, Reason } from "./types.js";

interface Place {
  index: number;
  record: RowRecord;
  reason: Reason;
}

/** A batch that is at work is gone through again at most this much of the time. */
const SCAN_SHARE = 0.1;

/** A batch's doubtful, failed and audit rows. Decisions go to its store, its output and labels. */
export async function batchPile(
  engine: Engine,
  id: string,
  stored: StoredBatch,
  log: Log,
): Promise<Pile> {
  const isServed = (await engine.started(id)).settings.served;
  let question: Question = { schema: {} };
  let needy: Place[] = [];
  let others: Place[] = [];
  let scanned: { heading?: unknown; wasRunning?: boolean; until: number } = { until: 0 };
  let hasEvidence = false;
  const files = new BatchFiles(stored, log);

  const idOf = ({ index, record }: Pick<Place, "index" | "record">) =>
    `${index}-${shortHash([record.step, record.digest]).slice(0, 10)}`;
  const places = () => [...needy, ...others];

  function scan(isRunning: boolean): void {
    const { heading } = stored;
    const isSame = scanned.heading === heading;
    if (isSame && (!scanned.wasRunning || (isRunning && Date.now() < scanned.until))) return;

    const began = Date.now();
    const { policy: _policy, ...asked } = heading.asked ?? {};
    if (!isSame) question = { ...asked, schema: heading.schema ?? {} };
    const form = formOf(question.schema);
    hasEvidence = false;
    const all = Array.from(stored.rows, (row) => {
      hasEvidence ||= (row.decision?.replaced ?? row).evidence !== undefined;
      return row.record
        ? { index: row.index, record: row.record, reason: reasonOf(row, form) }
        : [];
    }).flat();
    needy = all.filter(({ reason }) => reason !== "other");
    others = all.filter(({ reason }) => reason === "other");

    scanned = { heading, wasRunning: isRunning, until: began + (Date.now() - began) / SCAN_SHARE };
  }

  function itemOf(current: StoredRow): Item {
    const { folder, files: areFiles, asked } = stored.heading;
    const row: Row = current.decision?.replaced ?? current;
    const { index, input, record, error, by, confidence, fields, choices, warnings = [] } = row;
    // A request's own input must not choose a file of this machine.
    const named = asked?.policy && !isServed ? fileOf(input) : undefined;
    const path = areFiles ? String(input) : named;
    const lack =
      record?.rejected === undefined ? "This row has no answer." : "This was turned down.";
    return {
      id: idOf({ index, record: record as RowRecord }),
      name: path === undefined ? `Row ${index + 1}` : basename(path),
      reason: reasonOf(current, formOf(question.schema)),
      ...{ question, input, confidence, digest: record?.digest },
      file: path && resolve(folder, path),
      suggestion: row.output ?? row.suggestion ?? record?.rejected,
      by: by ?? record?.models.at(-1),
      ...({ fields, choices } as Pick<Item, "fields" | "choices">),
      warnings: [...(error ? [`${lack} ${error.message}`] : []), ...warnings],
      isUnreadable: error?.code === "invalid_input",
      decision: current.decision,
    };
  }

  /** A policy's evidence counts its offsets through all of a row's cells, not only those shown. */
  function asInBatch({ input, file }: Item, output: unknown, found: EvidenceByPath) {
    const { files: areFiles, asked, schema } = stored.heading;
    if (!asked?.policy || file) return withFilePaths(found, areFiles ? [String(input)] : []);
    const cells = askedCells(input).map(([, text]) => text);
    return findEvidence(output, cells.join("\n"), { schema });
  }

  /** A row may have moved since its id was given, if the batch has run again. */
  function rowOf(rowId: string): StoredRow {
    const isIt = ({ record }: Pick<Row, "record">) =>
      record && idOf({ index: 0, record }).slice(1) === rowId.replace(/^\d+/, "");
    const there = stored.rows.at(Number.parseInt(rowId, 10) || 0);
    const row =
      there && isIt(there) ? there : stored.rows.at(places().find(isIt)?.index ?? Infinity);
    if (row) return row;
    throw new RunError("not_found", "This row is no longer in the batch, or its file has changed.");
  }

  return {
    async refresh() {
      const isRunning = ["running", "queued"].includes((await engine.get(id)).status);
      await stored.refresh();
      scan(isRunning);
      await files.refresh(question);
    },

    *open(more) {
      for (const place of more ? places() : needy) {
        if (!stored.decisionOf(place.record)) yield idOf(place);
      }
    },

    item: (rowId) => itemOf(rowOf(rowId)),

    idAt(index) {
      const { record } = stored.rows.at(index) ?? {};
      if (record) return idOf({ index, record });
      throw new RunError("not_found", `The batch has no finished row ${index + 1}.`);
    },

    decide: (item, decision, found = {}) =>
      files.around(item, async () => {
        const { index, decision: now } = rowOf(item.id);
        if (now?.at !== item.decision?.at) throw overtaken(now);
        // It is kept for a later run that asks for it, but a failed row would show it at once.
        const evidence =
          hasEvidence || (item.suggestion !== undefined && item.reason !== "failed")
            ? asInBatch(item, decision?.output, found)
            : undefined;
        await stored.decide(index, decision && { ...decision, evidence });
        return { ...item, decision };
      }),

    async deliver() {
      const isLate = (place: Place) =>
        (stored.decisionOf(place.record)?.at ?? 0) > files.delivered ||
        (changed.has(place.index) && files.changed.has(idOf(place)));
      const changed = new Set(Array.from(files.changed, (row) => Number.parseInt(row, 10)));
      const late = places().filter(isLate);
      if (late.length + changed.size === 0) return;
      await files.deliver(
        late.map(
          ({ index }) =>
            () =>
              itemOf(stored.rows.at(index) as StoredRow),
        ),
      );
    },

    labels: () => files.labels?.texts() ?? [],

    summary() {
      const { out, asked } = stored.heading;
      const decided = (all: Place[]) => all.filter(({ record }) => stored.decisionOf(record));
      const [done, extra] = [decided(needy), decided(others).length];
      const audited = done.filter(({ reason }) => reason === "audit");
      const certificate = asked?.policy?.certificate as Certificate | undefined;
      const rows = audited.map(({ index }) => stored.rows.at(index) as StoredRow);
      return {
        kind: "batch",
        title: out ? basename(out) : id,
        total: needy.length + extra,
        done: done.length + extra,
        isGrowing: scanned.wasRunning === true,
        more: others.length - extra,
        out: out && relative(".", out),
        labels: files.labels?.counts(),
        audit: certificate && rows[0] && auditOf({ certificate, task: question }, rows).words,
        problem: files.problem,
      };
    },
  };
}
