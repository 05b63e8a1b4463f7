import { type Context, type Entry, type FilePart, isRunError, RunError } from "../api.js";
import { isRecord, messageOf, stopsAllWork } from "../kit.js";
import type { InputRow } from "./input/rows.js";
import { OutageWatch } from "./outage.js";
import type { Results } from "./results.js";
import { type Done, type Task, withWarnings } from "./task.js";
import type { BatchOptions, NotedRow } from "./types.js";

/** What this session has added to the journal under one item. */
interface Activity {
  began: number;
  warnings: string[];
}

/** Tells the items that this session works on from those that it only reads back. */
export class Activities {
  /** Some item has had new work. */
  hasBegun = false;
  readonly #byStep = new Map<string, Activity>();

  observe({ key, type, data, at }: Entry): void {
    const end = key.startsWith("/each/") ? key.indexOf("/", "/each/".length) : -1;
    if (end < 0 || type === "step.reopened") return;
    this.hasBegun = true;

    const step = key.slice(0, end);
    const activity = this.#byStep.get(step) ?? { began: at, warnings: [] };
    this.#byStep.set(step, activity);

    const noted = type === "note" && isRecord(data.value) ? [data.value.warning] : [];
    const read = type === "step.ended" ? (data.report?.facts?.warnings ?? []) : [];
    for (const warning of [...noted, ...read]) {
      if (typeof warning === "string") activity.warnings.push(warning);
    }
  }

  take(step: string): Activity | undefined {
    const activity = this.#byStep.get(step);
    this.#byStep.delete(step);
    return activity;
  }
}

export interface Work extends Pick<BatchOptions<never>, "concurrency" | "key"> {
  task: Task;
  results: Results;
  shared: FilePart[];
  /** These three are known only where the batch is a run of its own. */
  activities?: Activities;
  /** What an earlier session noted for an item. It is a promise only after the first new call. */
  earlier?(step: string): NotedRow | undefined | Promise<NotedRow | undefined>;
  /** An item's row from an earlier session, if it stands with no look at its steps. */
  settled?(step: string): NotedRow | undefined;
}

/** Does the task for every item. One that fails does so alone, unless no other can succeed. */
export async function eachItem(ctx: Context, work: Work): Promise<void> {
  const { task, results, shared, activities, earlier, concurrency } = work;
  const { items } = results;
  const outage = new OutageWatch();

  async function runItem(ctx: Context, index: number): Promise<void> {
    const step = ctx.key.slice(ctx.runId.length);
    const settled = work.settled?.(step);
    if (settled) return results.reuse(index, settled);

    let done: Done;
    let failure: RunError | undefined;
    try {
      done = await task.run(ctx, items.at(index) as InputRow, shared);
    } catch (error) {
      if (stopsAllWork(error) || ctx.signal.aborted) throw error;
      failure = isRunError(error) ? error : new RunError("error", messageOf(error));
      done = { line: { error: { code: failure.code, message: failure.message } } };
    }

    const rejected = failure && (await task.rejectedIn?.(failure));
    const activity = activities?.take(step);
    const isNew = activity !== undefined || !activities;
    const noted = failure || done.seconds === undefined ? earlier?.(step) : undefined;
    const before = noted instanceof Promise ? await noted : noted;

    // A runnable gives only its output, so the journal has to say the rest.
    const elapsed = activity ? (Date.now() - activity.began) / 1000 : before?.record.seconds;
    const { line, digest, seconds = elapsed } = done;
    const warnings = activity?.warnings ?? (line.error ? undefined : before?.warnings);
    const { models, assumedCalls, ...usage } = ctx.spent();
    const called = Object.keys(models);
    const record = { step, usage, assumedCalls, models: called, seconds, digest, rejected };
    results.set(index, withWarnings(line, warnings), record, !isNew);

    if (failure && isNew) outage.failed(failure, before?.error !== undefined);
    else if (isNew) outage.answered();
  }

  const indices = Array.from({ length: items.length }, (_, index) => index);
  const key = (index: number) => keyOf(items.at(index) as InputRow, task, work.key);
  await ctx.map("each", indices, runItem, { concurrency, key, independent: true });
}

/** What an item is known by in the run. */
export function keyOf(row: InputRow, task: Task, own: BatchOptions<never>["key"]): string {
  try {
    return own ? own(row.input as never) : task.key(row);
  } catch {
    // Its fault is reported when its turn comes.
    return "";
  }
}
