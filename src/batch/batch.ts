import { type Context, type FilePart, type Infer, type Schema, workflow } from "../api.js";
import { checkCount, checkOptions, invalidInput } from "../kit.js";
import { eachItem } from "./each.js";
import type { Source } from "./input/items.js";
import type { InputRows } from "./input/rows.js";
import { nameOf, type Plan, planOf, type Target } from "./plan.js";
import { Results } from "./results.js";
import { runBatch } from "./run.js";
import { outputOf } from "./session.js";
import type { Batch, BatchOptions, BatchRunnable, PromptTarget } from "./types.js";

const ON_THE_RUN = "Give it to the batch's run().";
const ADVICE = { budget: ON_THE_RUN, id: ON_THE_RUN, model: ON_THE_RUN };
const OPTIONS = {
  out: true,
  format: true,
  lines: true,
  limit: true,
  concurrency: true,
  key: true,
  sheet: true,
  columns: true,
  evidence: true,
  keep: true,
} as const;

type Values<Item> = Iterable<Item> | AsyncIterable<Item>;
type Answer<S> = S extends Schema ? Infer<S> : string;

/**
 * Does a prompt or a runnable for each item of an array, an async iterable, a table or a folder.
 * An item that fails does so alone, and a batch that runs again pays only for what has no answer.
 *
 * @example
 * import { batch } from "surety/batch";
 * const output = z.object({ mood: z.enum(["good", "bad"]) });
 * const moods = batch({ prompt: "How does this buyer feel? {text}", output }, "reviews.csv");
 * const { rows } = await moods.run(engine, { id: "moods", budget: { usd: 5 } });
 * for (const row of rows) console.log(row.index, row.output?.mood ?? row.error?.message);
 */
export function batch<Output>(
  target: BatchRunnable<never, Output>,
  path: string | InputRows,
  options?: BatchOptions,
): Batch<unknown, Output>;
export function batch<Input, Output>(
  target: BatchRunnable<Input, Output>,
  items: Values<Input>,
  options?: BatchOptions<Input>,
): Batch<Input, Output>;
export function batch<S extends Schema | undefined = undefined>(
  target: PromptTarget<unknown, S>,
  path: string | InputRows,
  options?: BatchOptions,
): Batch<unknown, Answer<S>>;
export function batch<Item, S extends Schema | undefined = undefined>(
  target: PromptTarget<Item, S>,
  items: Values<Item>,
  options?: BatchOptions<Item>,
): Batch<Item, Answer<S>>;
export function batch(
  given: object,
  source: Source<unknown>,
  options: BatchOptions<never> = {},
): Batch {
  const target = given as Target;
  if (typeof given !== "object" || given === null) {
    throw invalidInput("Write batch({ prompt, output }, items), or batch(runnable, items).");
  }
  checkOptions("batch()", options, OPTIONS, ADVICE);
  checkCount("limit", options.limit);
  checkCount("concurrency", options.concurrency);

  // A file is read anew for each run. An iterable can be read only once.
  let read: Promise<Plan> | undefined;
  const plan = () => (read ??= planOf(target, source, options));
  function planForRun(): Promise<Plan> {
    const planned = plan();
    if (typeof source === "string" || Array.isArray(source)) read = undefined;
    return planned;
  }

  async function within(ctx: Context, input: unknown = []): Promise<Results> {
    const { task, items, shared = input as FilePart[] } = await planForRun();
    const results = new Results(items);
    const { concurrency, key } = options;
    await eachItem(ctx, { task, results, shared, concurrency, key });
    return results;
  }

  return {
    run: async (engine, runOptions = {}) => runBatch(engine, await planForRun(), runOptions),
    within: async (ctx) => (await within(ctx)).rows(),
    async estimate(engine, given = {}) {
      return (await import("./estimate.js")).estimateBatch(engine, await planForRun(), given);
    },
    async check() {
      const { items } = await plan();
      return { items: items.length, files: items.kind === "files" };
    },
    runnable: workflow({
      name: nameOf(target),
      run: async (ctx, input) => outputOf(await within(ctx, input)),
    }),
  };
}
