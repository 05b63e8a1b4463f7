import { z } from "zod";
import { type Budget, type Context, isRunError, RunError } from "../../api.js";
import { messageOf, sleep } from "../../kit.js";
import { endsTheRun, isBadReply, isLimit } from "./limits.js";
import { Section, SourceType } from "./schemas/output.js";
import type { Task, WorkerOutput } from "./schemas/work.js";
import { type Session, totals } from "./session.js";
import type { Assignment, ResearchWorker, WorkerResult } from "./types.js";

export interface Job {
  task: Task;
  worker: ResearchWorker;
  allowance: Budget;
}

export interface TaskResult {
  output: WorkerOutput;
  result?: WorkerResult;
  error?: unknown;
}

const ATTEMPTS = 3;

const text = z.string();
/** A worker may be anyone's, so what it hands in is checked. */
const Result = z
  .looseObject({
    sources: z.array(
      z.object({
        title: text,
        url: text,
        text,
        type: SourceType.optional(),
        authors: z.array(text).optional(),
        publisher: text.optional(),
        date: text.optional(),
      }),
    ),
    outline: z.object({
      title: text,
      sections: z.array(z.object({ heading: text, focus: text })),
    }),
    draft: z.object({
      title: text,
      sections: z.array(Section),
      description: text.optional(),
      keywords: z.array(text).optional(),
    }),
    references: z.record(text, text),
    warnings: z.array(text),
    cutShort: z.boolean(),
  })
  .partial();

/** Runs one task within its allowance. It throws only what must end the whole run. */
export async function runTask(
  ctx: Context,
  session: Session,
  { task, worker, allowance }: Job,
): Promise<TaskResult> {
  const { task_id, worker_id } = task;
  const { retryWaitSeconds = 2 } = session.staff.options;
  session.record({ agent_name: "orchestrator", action: "dispatch_task", details: { task } }, ctx);

  const timeout = task.timeout_seconds ?? Number.POSITIVE_INFINITY;
  const seconds = Math.min(timeout, allowance.seconds ?? timeout);
  const budget = Number.isFinite(seconds) ? { seconds } : undefined;
  const input = assignment(session, task, allowance, budget?.seconds ?? null);
  const failures: string[] = [];

  async function attempts(ctx: Context): Promise<WorkerResult> {
    for (;;) {
      try {
        return checked(await worker.run(ctx, input));
      } catch (error) {
        if (failures.length === ATTEMPTS - 1 || !isWorthRetrying(error)) throw error;
        failures.push(messageOf(error));
      }
      const wait = retryWaitSeconds * 2 ** (failures.length - 1);
      await ctx.step("wait", failures.length, ({ signal }) => sleep(wait, signal));
    }
  }

  let result: WorkerResult | undefined;
  let error: unknown;
  try {
    result = await ctx.scope(worker_id, { budget }, attempts);
  } catch (thrown) {
    if (endsTheRun(thrown)) throw thrown;
    const ranOut = isLimit(thrown) && (thrown as RunError).details.unit === "seconds";
    const timedOut = ranOut && seconds === timeout;
    error = timedOut ? new RunError("timeout", `It took more than ${timeout} seconds.`) : thrown;
  }

  const spent = await ctx.usage();
  const output: WorkerOutput = {
    task_id,
    worker_id,
    success: result !== undefined,
    result: result ? summaryOf(result) : null,
    error: result ? null : messageOf(error),
    cost: spent.usd,
    tokens_used: totals(spent).tokens,
    execution_time_seconds: spent.seconds,
    metadata: { retry_count: failures.length, last_error: failures.at(-1) ?? null },
    warnings: result?.warnings ?? [],
  };
  session.record({ agent_name: worker_id, action: "finish_task", details: { output } }, ctx);
  return { output, result, error };
}

function assignment(
  session: Session,
  task: Task,
  allowance: Budget,
  seconds: number | null,
): Assignment {
  const { model, cheapModel = model } = session.staff.options;
  const { task_id, worker_id, input_data: data } = task;

  return {
    task_id,
    worker_id,
    context: session.knowledge,
    data: "queries" in data ? { ...data, skip: [...session.library.seen] } : data,
    model: data.cheap_model ? cheapModel : model,
    config: { timeout: seconds, retry_count: ATTEMPTS },
    previous_results: session.outputs.flatMap(({ worker_id, result }) =>
      result ? [{ worker: worker_id, ...result }] : [],
    ),
    max_cost: allowance.usd,
    max_tokens: allowance.tokens,
    timeout_seconds: seconds,
  };
}

function checked(result: unknown): WorkerResult {
  const { data, error } = Result.safeParse(result);
  if (data) return data;
  throw new RunError("invalid_input", `Its result is not valid: ${z.prettifyError(error)}`);
}

function isWorthRetrying(error: unknown): boolean {
  if (endsTheRun(error) || isLimit(error) || isBadReply(error)) return false;
  return (
    !isRunError(error) || (error.code !== "invalid_input" && error.details.retryable !== false)
  );
}

/** Whole pages and drafts are in the journal already. */
function summaryOf(result: WorkerResult): Record<string, unknown> {
  const { sources, cutShort, draft: _, references: __, warnings: ___, ...rest } = result;
  return {
    ...rest,
    ...(sources && { sources: sources.map(({ title, url }) => ({ title, url })) }),
    ...(cutShort && { cut_short: true }),
  };
}
