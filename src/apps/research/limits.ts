import { type Budget, type Context, isRunError } from "../../api.js";
import { messageOf, stopsAllWork } from "../../kit.js";

export const UNITS = ["usd", "tokens", "seconds"] as const;

export function isLimit(error: unknown): boolean {
  return isRunError(error) && error.code === "budget";
}

/** Here a limit only ends one piece of work. A bad key, a cancel or changed code ends the run. */
export function endsTheRun(error: unknown): boolean {
  return stopsAllWork(error) && !isLimit(error);
}

/** Applies `change` to each unit that is limited. */
export function eachLimit(
  budget: Budget,
  change: (amount: number, unit: keyof Budget) => number,
): Budget {
  const changed: Budget = {};
  for (const unit of UNITS) {
    const amount = budget[unit];
    if (amount === undefined) continue;

    const result = Math.max(0, change(amount, unit));
    changed[unit] = unit === "tokens" ? Math.floor(result) : result;
  }
  return changed;
}

/** Stops a little early, so that the code around it still has time to hand its work in. */
export function earlier(seconds: number): number {
  const margin = Math.min(2, 0.2 + seconds * 0.05);
  return Math.max(0, Math.floor((seconds - margin) * 10) / 10);
}

export interface Partly<Output> {
  /** By item. Undefined where it failed or was not reached. */
  results: (Output | undefined)[];
  errors: unknown[];
  cutShort: boolean;
}

/** Like `ctx.map`, but a failed item or a limit loses nothing that is already done. */
export async function asManyAsFit<Item, Output>(
  ctx: Context,
  name: string,
  items: readonly Item[],
  run: (ctx: Context, item: Item) => Promise<Output>,
  concurrency = 4,
): Promise<Partly<Output>> {
  const results = items.map((): Output | undefined => undefined);
  const failures = items.map((): unknown => undefined);
  let cutShort = false;
  if (items.length === 0) return { results, errors: [], cutShort };

  const { seconds } = await ctx.remaining();
  const budget = seconds === undefined ? undefined : { seconds: earlier(seconds) };

  async function runItem(ctx: Context, item: Item, index: number): Promise<void> {
    try {
      results[index] = await run(ctx, item);
    } catch (error) {
      if (endsTheRun(error)) throw error;
      if (isLimit(error)) cutShort = true;
      else failures[index] = error;
    }
  }

  try {
    await ctx.map(name, items, runItem, { concurrency, budget });
  } catch (error) {
    if (!isLimit(error)) throw error;
    cutShort = true;
  }
  return { results: [...results], errors: failures.filter(Boolean), cutShort };
}

/** Fails a task in which nothing worked, so that it is tried again. */
export function requireSome({ results, errors }: Partly<unknown>): void {
  if (errors.length > 0 && results.every((result) => result === undefined)) throw errors[0];
}

/** Warnings stand above the article, and a complaint may quote what the model made up. */
export function reasonOf(error: unknown): string {
  return isBadReply(error) ? "The model's answer was not usable." : messageOf(error);
}

const BAD_REPLY =
  /^(schema_validation|json_parse|check|truncated|refused|content_filter|context_overflow)$/;

/** The model answered, but not usably. The ask has had its attempts, so another would not help. */
export function isBadReply(error: unknown): boolean {
  return isRunError(error) && BAD_REPLY.test(error.code);
}
