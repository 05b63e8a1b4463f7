import { type ErrorData, RunError } from "../api.js";
import { clip, formatCount, plural } from "../kit.js";
import type { InputRow, InputRows } from "./input/rows.js";
import { type List, listOf } from "./list.js";
import { isPlainJson, jsonText } from "./output/json.js";
import { Spool } from "./spool.js";
import type { Counts, Line, NotedRow, Row, RowRecord } from "./types.js";

const FAILURES_SHOWN = 5;

interface ResultHooks {
  /** Sees each row as it is set. `text` is its JSON, without its index. */
  onSet?(index: number, row: NotedRow, text: string): void;
  onRow?(row: Row): void;
  /** The line that a person's decision puts in the place of this row's. */
  decided?(record: RowRecord, own: Line): Line | undefined;
}

/** Collects the rows of one session, in whatever order they end. */
export class Results {
  readonly counts: Counts;
  readonly reusedFrom: Record<string, number> = {};
  readonly items: InputRows;
  /** How many rows have warnings. */
  warned = 0;

  readonly #hooks: ResultHooks;
  readonly #spool = new Spool();
  /** Each item's number in the spool, plus one. */
  readonly #places: Uint32Array;
  /** Lines that JSON would change, as when a schema makes a date. */
  readonly #typed = new Map<number, Line>();
  readonly #firstFailures: number[] = [];
  #delivered = 0;

  constructor(items: InputRows, hooks: ResultHooks = {}) {
    this.items = items;
    this.#hooks = hooks;
    this.#places = new Uint32Array(items.length);
    this.counts = { total: items.length, done: 0, failed: 0, reused: 0 };
  }

  set(index: number, own: Line, record: RowRecord, isReused: boolean): void {
    const { input } = this.items.at(index) as InputRow;
    const stored = { input, ...own, record };
    const isPlain = isPlainJson(stored);
    const text = isPlain
      ? JSON.stringify(stored)
      : jsonText({ ...stored, record: { ...record, wasTyped: true } });

    if (!isPlain) this.#typed.set(index, { ...own, record });
    this.#places[index] = this.#spool.add(text) + 1;
    this.#count(index, this.#hooks.decided?.(record, own) ?? own, isReused ? record : undefined);
    this.#hooks.onSet?.(index, stored, text);

    const { onRow } = this.#hooks;
    while (onRow && this.#places[this.#delivered]) onRow(this.#at(this.#delivered++) as Row);
  }

  /** Takes a row as an earlier session noted it, unless the item has one already. */
  reuse(index: number, { input: _input, record, ...line }: NotedRow): void {
    if (this.#places[index] === 0) this.set(index, line, record, true);
  }

  /** Every item's row. One that is not done has the error that stopped the run. */
  rows(code: ErrorData["code"] = "cancelled"): List<Row> {
    const error = { code, message: "The run stopped before this item was done." };
    return listOf(
      this.items.length,
      (index) => this.#at(index) ?? { index, input: this.items.at(index)?.input, error },
    );
  }

  /** What ends a run that has reached its end with failed items. */
  failure(): RunError {
    const { failed, total } = this.counts;
    const shown = this.#firstFailures.map((index) => `  ${this.describe(index)}`);
    const more = failed > shown.length ? [`  and ${formatCount(failed - shown.length)} more`] : [];
    const lines = [`${formatCount(failed)} of ${plural(total, "item")} failed.`, ...shown, ...more];

    const part = this.#at(this.#firstFailures[0] as number)?.record?.run;
    return new RunError("items_failed", lines.join("\n"), { details: part ? { part } : {} });
  }

  /** One line that names the item, by default with its error. */
  describe(index: number, problem = this.#at(index)?.error?.message ?? ""): string {
    const name = this.items.kind === "files" ? this.items.at(index)?.input : `index ${index}`;
    return clip(`${name}: ${problem.slice(0, 1000)}`.replaceAll(/\s+/g, " "), 300);
  }

  #count(index: number, { error, warnings }: Line, reused?: RowRecord): void {
    this.counts.done++;
    if (warnings) this.warned++;
    if (error) {
      this.counts.failed++;
      this.#firstFailures.push(index);
      this.#firstFailures.sort((a, b) => a - b).splice(FAILURES_SHOWN);
    } else if (reused) {
      this.counts.reused++;
      for (const model of reused.models) this.reusedFrom[model] = (this.reusedFrom[model] ?? 0) + 1;
    }
  }

  #at(index: number): Row | undefined {
    const place = this.#places[index];
    if (!place) return undefined;

    const typed = this.#typed.get(index);
    const row: Row = typed
      ? { index, input: this.items.at(index)?.input, ...typed }
      : { index, ...JSON.parse(this.#spool.get(place - 1)) };
    const { input, record } = row;
    const decided = this.#hooks.decided?.(record as RowRecord, row);
    return decided ? { index, input, ...decided, record } : row;
  }
}
