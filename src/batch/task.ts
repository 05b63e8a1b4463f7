import type { Context, Estimate, FilePart, RunError, Schema } from "../api.js";
import type { InputRow } from "./input/rows.js";
import type { BatchRunnable, Estimator, Line, PromptTarget, RowRecord } from "./types.js";

export const DEFAULT_CONCURRENCY = 8;

/** What a batch does with each item, whether its target is a prompt or a runnable. */
export interface Task {
  /** What the item is known by, so that rows can be added, moved and removed between sessions. */
  key(row: InputRow): string;
  /** `shared` is the run's input: the documents that every item gets. */
  run(ctx: Context, row: InputRow, shared: FilePart[]): Promise<Done>;
  /** The answer that a check turned down, if that is what the item failed of. */
  rejectedIn?(failure: RunError): Promise<unknown>;
  /** Throws what `run` would before any call. Undefined where the cost cannot be foreseen. */
  estimate(row: InputRow, estimator: Estimator, shared: FilePart[]): Promise<Estimate | undefined>;
}

export interface Done extends Pick<RowRecord, "seconds" | "digest"> {
  line: Line;
}

/** That of a line's `output`. */
export function answerSchema(target: PromptTarget<never> | BatchRunnable): Schema | undefined {
  return "invoke" in target && target.inBatch ? target.inBatch.output : target.output;
}

export function withWarnings(line: Line, warnings: string[] = []): Line {
  if (warnings.length === 0) return line;
  return { ...line, warnings: [...new Set([...(line.warnings ?? []), ...warnings])] };
}
