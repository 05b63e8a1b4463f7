import type { ModelSpec } from "../../core/model.js";
import type { Infer, Schema } from "../../core/schema/types.js";
import type { Check, Context } from "../../core/steps/types.js";
import type { AgentOptions } from "../types.js";

/** The options of `codeAgent()`. */
export interface CodeAgentOptions<
  In extends Schema | undefined = undefined,
  Out extends Schema | undefined = undefined,
> extends Omit<AgentOptions<In, Out>, "checks" | "handoffs" | "answerFrom" | "onPartial"> {
  /** Without `output`, the answer can be any JSON value. */
  checks?: Check<Infer<Out>>[];
  /**
   * `false`, the default: a thought and a fenced block. `true`: `{"thought", "code"}`.
   * `"auto"`: JSON if the model suits it, and text after repeated faults.
   */
  useStructuredOutputs?: boolean | "auto";
  /** An object schema: fields of your own for each structured step. `onStep` is given them. */
  stepFields?: Schema;
  /** The older name for `output`. It forces text steps. */
  grammar?: Schema;
  /** Steps between plans. Default 5; 0 for no plans. */
  planningInterval?: number;
  /** Default: `model`. */
  planningModel?: ModelSpec;
  /** Copied into the sandbox before the first step: JSON, sets, maps, dates and bytes. */
  variables?: Record<string, unknown>;
  /** Pure JavaScript that the code may import: `package`, `package/*` or `./file.js`. */
  additionalAuthorizedImports?: string[];
  limits?: CodeLimits;
  /** Characters of one step's output that the model sees. Default 20,000. */
  maxToolOutput?: number;
  /** What is noted for the user. 0: nothing; 1: thoughts and errors; 2, the default: everything. */
  verbosityLevel?: 0 | 1 | 2;
  /**
   * Called once for each step, also if it failed; a resume does not repeat it.
   * Text that it returns for an action replaces what the model is shown.
   */
  onStep?: (step: CodeStep, ctx: Context) => unknown;
  /** Streams each step as the model writes it, and ends it with a line break. */
  onText?: (delta: string, turn: number) => void;
}

export interface CodeLimits {
  /** At least 16. Default 64. */
  memoryMb?: number;
  /** Of one step's own running, without waits for tools, models or people. Default 30. */
  seconds?: number;
}

export type StepFormat = "text" | "structured";

/** A plan that a code agent made, or an action that it took. */
export type CodeStep =
  | { kind: "plan"; number: number; plan: string }
  | {
      kind: "action";
      number: number;
      format: StepFormat;
      thought: string;
      /** Empty if the reply could not be read. */
      code: string;
      /** Those of `stepFields`. */
      fields: Record<string, unknown>;
      output: string;
      error?: string;
    }
  | { kind: "answer"; output: unknown };
