import type { RunError } from "../core/base/errors.js";
import type { ContractReport } from "../core/journal/entries.js";
import type { Message, Model } from "../core/model.js";
import type { Scope } from "../core/steps/scope.js";
import type { Candidate } from "./contract.js";
import type { ModelTurn, ModelTurns, TurnRequest } from "./turns.js";

/** What a protocol can see and change while the loop runs. */
export interface Dialogue {
  readonly scope: Scope;
  readonly turns: ModelTurns;
  /** What the next turn is sent. Keep message objects the same, or they are stored again. */
  messages: Message[];
  /** Everything that was said, however `messages` has been shortened. */
  readonly log: Message[];
  /** What the model was given: the prompt and what actions brought, but no feedback. */
  readonly sources: Message[];
  /** The part of that which an answer may quote. */
  readonly quotable: string[];
  readonly report: ContractReport;
  /** The number of the turn at hand, the steps taken before it, and the attempt that it is. */
  turn: number;
  steps: number;
  attempt: number;
}

export type Move =
  /** `reject` words a rejection, where a plain user message would not do. */
  | { type: "answer"; candidate: Candidate; reject?(feedback: string): Message[] }
  | { type: "malformed"; error: RunError }
  | {
      type: "acted";
      /** The model's turn and what came of it. */
      messages: Message[];
      /** Each action with its result. A turn with none that is new makes no progress. */
      signatures?: string[];
      /** What an answer may quote from this turn. */
      sources?: Message[];
      /** Does not count towards the step limit. */
      free?: boolean;
      /** Counts in the report as a turn that could not be read, but uses up no attempt. */
      malformed?: boolean;
    };

/** How a model's turns are asked for and read. All but `request` runs again on resume. */
export interface Protocol {
  /** Before each turn. It may run steps, and change `dialogue.messages`. */
  prepare?(dialogue: Dialogue): Promise<void>;
  /** Called only for a turn that is not recorded, so it must change nothing. */
  request(messages: Message[], model: Model, dialogue: Dialogue): TurnRequest;
  /** Reads the reply, and runs its actions as steps of `dialogue.scope`. */
  read(turn: ModelTurn, dialogue: Dialogue): Promise<Move>;
  /** The input was too long for the model. True if `dialogue.messages` is now shorter. */
  shorten?(dialogue: Dialogue): Promise<boolean>;
  /** At the step limit: words that ask for the answer in one last turn. */
  lastCall?(dialogue: Dialogue): Message[];
  accepted?(value: unknown, dialogue: Dialogue): unknown;
}
