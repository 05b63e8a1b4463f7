import {
  type Engine,
  type ErrorData,
  type ModelSettings,
  type ModelSpec,
  RunError,
  type Usage,
} from "../../api.js";
import type { Batch, BatchResult } from "../../batch/index.js";
import { formatUsd, fromErrorData, invalidInput, newRunId, plural, shortHash } from "../../kit.js";
import { type EvalOptions, sharedOf } from "./options.js";
import { OUTAGE_CODES, outageIn } from "./outage.js";

function waitingError(result: BatchResult): ErrorData {
  const names = new Set(result.status === "waiting" ? result.waits?.map(({ name }) => name) : []);
  return { code: "waiting", message: `It waits for: ${[...names].join(", ") || "an answer"}.` };
}

/** One of the runs that an evaluation is made of: a model's answers, or the judge's verdicts. */
export interface Part {
  name: string;
  id: string;
  fingerprint: string;
  model?: ModelSpec;
  /** In place of those that all parts share. */
  settings?: ModelSettings;
  usage: Usage;
}

/**
 * The latest run that asked the same of the same model, or else a new one. Labels are no part of
 * what is asked, so they may be corrected and added to.
 */
export async function partFor(
  engine: Engine,
  asked: unknown,
  wanted: { name: string; model?: ModelSpec; id?: string; fresh?: boolean },
): Promise<Part> {
  const { name, model, fresh } = wanted;
  const fingerprint = shortHash(["eval", asked, name]);
  const earlier = await engine.list({ fingerprint, limit: Number.POSITIVE_INFINITY });
  const run = fresh ? undefined : earlier.find(({ id }) => id === (wanted.id ?? id));

  if (run?.status === "running") {
    const message = `${name} is being evaluated now, as run ${run.id}. Wait for it.`;
    throw new RunError("conflict", message);
  }
  if (wanted.id !== undefined && !run && (await engine.get(wanted.id).then(Boolean, () => false))) {
    throw invalidInput(`Run ${wanted.id} exists already. Choose another id.`);
  }
  const usage = run?.usage ?? { usd: 0, inputTokens: 0, outputTokens: 0, calls: 0 };
  return { name, id: run?.id ?? wanted.id ?? newRunId(), fingerprint, model, usage };
}

/** Runs parts one after another, under one budget for all that they have ever spent. */
export function partRunner(engine: Engine, parts: Part[], options: EvalOptions) {
  const { budget, onProgress } = options;
  const began = Date.now();

  function budgetFor(part: Part) {
    const others = parts.filter((other) => other !== part).map(({ usage }) => usage);
    const usd = others.reduce((sum, usage) => sum + (usage.usd ?? 0) + (usage.reservedUsd ?? 0), 0);
    const tokens = others.reduce((sum, usage) => sum + usage.inputTokens + usage.outputTokens, 0);
    const seconds = part === parts[0] ? 0 : (Date.now() - began) / 1000;

    const less = (limit: number | undefined, spent: number) => limit && Math.max(0, limit - spent);
    return {
      ...budget,
      usd: less(budget?.usd, usd),
      tokens: less(budget?.tokens, tokens),
      seconds: less(budget?.seconds, seconds),
    };
  }

  async function session(part: Part, work: Batch, retryFailed: boolean | string[]) {
    const { id, fingerprint, model, name } = part;
    const result = await work.run(engine, {
      ...sharedOf(options),
      ...part.settings,
      ...{ id, fingerprint, model, retryFailed },
      budget: budget && budgetFor(part),
      onProgress: onProgress && ((progress) => onProgress({ ...progress, model: name })),
    });
    part.usage = result.usage;

    const error = "error" in result ? result.error : waitingError(result);
    if (result.status === "completed" || error.code === "items_failed") return result;
    throw stopped(error, result, part, parts);
  }

  /** An answer that failed stays failed: to ask until it passes would flatter the score. */
  return async (part: Part, work: Batch, retryFailed = false): Promise<BatchResult> => {
    const since = Date.now();
    let result = await session(part, work, retryFailed);
    let outage = await outageIn(engine, result);
    if (outage && outage.at < since) {
      const { reused } = result.counts;
      result = await session(part, work, OUTAGE_CODES);
      result.counts.reused = reused;
      outage = await outageIn(engine, result);
    }
    if (outage) throw stopped(outage.error, result, part, parts);
    return result;
  };
}

/** A score of the rows so far would pass for one of them all. */
function stopped(error: ErrorData, result: BatchResult, part: Part, parts: Part[]): RunError {
  const cause = fromErrorData(error);
  const details = { ...cause.details, run: part.id };
  const { done, failed, total } = result.counts;
  if (cause.code === "invalid_input" && parts.every(({ usage }) => usage.calls === 0)) return cause;

  const spent = parts.reduce((sum, { usage }) => sum + (usage.usd ?? 0), 0);
  const isBudget = cause.code === "budget" && !cause.details.account;
  const isShared = isBudget && parts.length > 1;
  const lines = [
    cause.message,
    ...(isShared ? [`One budget covers all its runs, which have spent ${formatUsd(spent)}.`] : []),
    `There is no score yet: ${part.name} has given ${done - failed} of ${plural(total, "answer")}, ` +
      `in run ${part.id}. Run the evaluation again${isBudget ? " with a larger budget" : ""} ` +
      "to go on from there.",
  ];
  const code = cause.code === "invalid_input" ? "error" : cause.code;
  return new RunError(code, lines.join("\n"), { details, cause });
}

export function nameOf(model: ModelSpec): string {
  if (typeof model === "string") return model;
  return "id" in model ? String(model.id) : `${model.provider}/${model.modelId}`;
}
