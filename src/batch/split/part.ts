import {
  type Context,
  type Engine,
  type FilePart,
  isRunError,
  type JsonSchema,
  type Runnable,
  type RunSummary,
  type Schema,
  workflow,
} from "../../api.js";
import { partsMark, stopsAllWork } from "../../kit.js";
import type { RowPrompt } from "../input/template.js";
import { isPlainJson } from "../output/json.js";
import { contractOf } from "../prompt-task.js";
import { DECISIONS } from "../stored/decisions.js";
import type { PromptTarget } from "../types.js";

export const PART = "ask-part";

/** What is asked of each answer beside its schema, as JSON. `check` holds rules in plain language. */
type Rules = Omit<PromptTarget, "output" | "checks"> & { check?: string[] };

/** Some rows of a split batch, with all that a worker on another machine needs. */
export interface PartInput {
  schema: JsonSchema;
  /** Stored parts have the rules under this name. */
  terms: Rules;
  concurrency?: number;
  /** Follows each row's own prompt. */
  shared: FilePart[];
  rows: (RowPrompt & { key: string })[];
  /** Only the batch's own process runs it, with the schema's code. */
  local?: true;
}

/** Undefined if the target holds code, which no worker has. */
export function rulesOf(target: PromptTarget<never>): Rules | undefined {
  const { prompt: _prompt, files: _files, output, checks = [], ...rest } = target;
  const rules = { ...rest, check: checks.length > 0 ? (checks as string[]) : undefined };
  return output && isPlainJson(rules) ? rules : undefined;
}

/**
 * What a worker needs in order to take parts of any split batch. `schema` stands in for the part's
 * own JSON Schema. It has no output: the batch reads the answers from its journal.
 *
 * @example
 * import { batchPart } from "surety/batch";
 * await createEngine({ runnables: [batchPart()] }).work();
 */
export function batchPart(schema?: Schema): Runnable<PartInput, unknown> {
  async function run(ctx: Context, input: unknown): Promise<void> {
    const { terms, concurrency, shared, rows, ...part } = input as PartInput;
    const { check: checks, ...rules } = terms;
    const contract = contractOf({ ...rules, checks, output: schema ?? part.schema });

    async function askAbout(ctx: Context, { prompt, source }: RowPrompt): Promise<void> {
      await ctx.ask({ prompt: [...prompt, ...shared], source, ...contract }).catch((error) => {
        if (!isRunError(error) || stopsAllWork(error)) throw error;
      });
    }
    await ctx.map("each", rows, askAbout, { concurrency });
  }
  return workflow({ name: PART, run });
}

/**
 * True for a run that is deleted with another: a part of a batch's work, its decisions,
 * or a labelling's suggestions.
 */
export function belongsToBatch({ id, runnable }: Pick<RunSummary, "id" | "runnable">): boolean {
  if ([PART, DECISIONS, "review-log"].includes(runnable)) return true;
  return runnable.endsWith("-each") && id.endsWith(".suggestions");
}

/** The parts of a split batch, oldest first. Any other run has none. */
export async function partsOf(engine: Engine, id: string): Promise<RunSummary[]> {
  const query = { fingerprint: partsMark(id), runnable: PART, limit: Number.POSITIVE_INFINITY };
  return (await engine.list(query)).reverse();
}
