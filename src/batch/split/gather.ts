import type { Budget, Engine, Entry, RunError } from "../../api.js";
import { type DataOf, NANO_PER_USD } from "../../journal.js";
import { asksAnew, fromErrorData, setupError, shortHash, stopsAllWork } from "../../kit.js";
import { OutageWatch } from "../outage.js";
import type { RowRecord } from "../types.js";
import type { PartInput } from "./part.js";
import type { OpenRows } from "./rows.js";
import type { Shares, Stake } from "./shares.js";

const FICKLE_SCHEMA =
  "The schema accepted an answer and then refused it. It must judge alike each time.";

type RowCost = Pick<RowRecord, "usage" | "models">;

/** A part's run, as far as its batch knows it. */
export interface Part extends Stake {
  id: string;
  keys: string[];
  /** The last position of its journal that has been read. Zero until it has been started. */
  read: number;
  /** By the place of each row. */
  costs: RowCost[];
  /** Rows whose answers fit the JSON Schema that workers have, but not the code that it came from. */
  misfits: string[];
  local?: true;
  /** It was made for another schema or other rules, so only its answers are of use. */
  outdated?: boolean;
  /** The budget that it last ran with. */
  budget?: Budget;
  /** This session has started or resumed it, and so has retried its failed rows. */
  tried?: boolean;
}

/** Reads the parts' journals, and closes each row that they answer or fail. */
export class Gatherer {
  readonly outage = new OutageWatch();
  /** Why the batch must stop. */
  fault?: unknown;
  readonly #failedBefore = new Set<string>();
  readonly #split;

  /** `common` is what every part's input has beside its rows. */
  constructor(split: {
    engine: Engine;
    rows: OpenRows;
    shares: Shares;
    common: Omit<PartInput, "rows">;
  }) {
    this.#split = split;
  }

  /** Takes in what is new in the part's journal. */
  async read(part: Part): Promise<void> {
    const { engine, rows, common, shares } = this.#split;

    for await (const entry of engine.events(part.id, { after: part.read, follow: false })) {
      part.read = entry.seq;
      if (entry.type === "run.started") {
        const { rows: its, local, schema, terms } = entry.data.input as PartInput;
        const outdated = shortHash([schema, terms]) !== shortHash([common.schema, common.terms]);
        const isOtherQuestion =
          outdated && asksAnew(JSON.stringify(schema), JSON.stringify(common.schema));
        const keys = isOtherQuestion ? [] : its.map(({ key }) => key);
        Object.assign(part, { keys, local, outdated });
      }
      if (entry.type === "run.started" || entry.type === "run.resumed") {
        part.budget = entry.data.settings.budget;
      }
      if (entry.type === "step.started" && entry.data.reserved) {
        shares.noteReservation(entry.data.reserved);
      }

      const ended = rowEndedBy(entry, part.costs);
      const key = ended && part.keys[ended.row];
      if (!ended || !key || !rows.has(key)) continue;

      const { row, value, error, report } = ended;
      const cost = part.costs[row] as RowCost;
      const origin = { ...cost, seconds: report?.seconds, run: part.id, isReused: !part.tried };
      if (error && !part.tried) this.#failedBefore.add(key);
      else if (error) {
        rows.close(key, { error: { code: error.code, message: error.message } }, origin);
        this.#noteFailure(fromErrorData(error), this.#failedBefore.has(key));
      } else if (await rows.answer(key, value, report?.facts, origin)) {
        if (part.tried) this.outage.answered();
      } else if (!part.outdated) {
        if (part.local && part.tried) throw setupError(FICKLE_SCHEMA);

        // If the code itself accepted it then, the code has changed since.
        if (part.local) part.outdated = true;
        part.misfits.push(key);
      }
    }
  }

  #noteFailure(error: RunError, isRepeat: boolean): void {
    try {
      this.outage.failed(error, isRepeat);
    } catch (outage) {
      this.fault ??= outage;
    }
  }
}

/**
 * Adds an entry of a part to the cost of its row, in `costs` by the row's place in the part.
 * Gives the row's ending if this entry answers or fails it.
 */
function rowEndedBy(entry: Entry, costs: RowCost[]) {
  const [, place, inner] = /^\/each\/(\d+)\/[^/]+(.*)/.exec(entry.key) ?? [];
  if (place === undefined) return undefined;

  const row = Number(place);
  costs[row] ??= { usage: { usd: 0, inputTokens: 0, outputTokens: 0, calls: 0 }, models: [] };
  const { usage, models } = costs[row];
  const { charge, model } = entry.data as DataOf<"step.started">;
  if (model && !models.includes(model)) models.push(model);
  if (charge) {
    const { nanoUsd } = charge;
    usage.usd = usage.usd === null || nanoUsd === null ? null : usage.usd + nanoUsd / NANO_PER_USD;
    for (const unit of ["inputTokens", "outputTokens", "calls"] as const)
      usage[unit] += charge[unit];
  }

  if (inner || entry.type !== "step.ended") return undefined;
  const { error } = entry.data;
  return error && stopsAllWork(fromErrorData(error)) ? undefined : { row, ...entry.data };
}
