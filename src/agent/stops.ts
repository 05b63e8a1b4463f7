import { RunError } from "../core/base/errors.js";
import { transcriptOf } from "./messages.js";
import type { Dialogue } from "./protocol.js";
import type { ModelTurn } from "./turns.js";

/** Turns in a row that bring nothing new, before the agent is stopped. */
export const MOST_IDLE_TURNS = 3;

export const REPEATING =
  "You already did exactly this, with the same result. Do something else, or give your answer.";

export class IdleTurns {
  readonly #seen = new Set<string>();
  #idleTurns = 0;

  /** Gives the number of turns in a row that brought nothing new. */
  note(signatures: string[] = []): number {
    const idle = signatures.length > 0 && signatures.every((each) => this.#seen.has(each));
    for (const each of signatures) this.#seen.add(each);
    this.#idleTurns = idle ? this.#idleTurns + 1 : 0;
    return this.#idleTurns;
  }

  reset(): void {
    this.#idleTurns = 0;
  }
}

export function refusalError({ finish, text }: ModelTurn): RunError {
  const details = { rawResponse: text };
  if (finish === "content_filter") {
    return new RunError("content_filter", "The provider's content filter stopped the reply.", {
      details,
    });
  }
  return new RunError("refused", `The model refused${text ? `: ${text}` : "."}`, { details });
}

export function stepLimitError(
  { scope, log }: Dialogue,
  maxSteps: number,
  last?: RunError,
): RunError {
  const message =
    `"${scope.name}" took its ${maxSteps} steps without a valid answer. ` +
    `Resume to give it as many again, or raise maxSteps.${last ? ` ${last.message}` : ""}`;
  const details = { reason: "limit", messages: transcriptOf(log) };
  return new RunError("max_steps", message, { details });
}

export function noProgressError({ scope, log }: Dialogue): RunError {
  const message = `"${scope.name}" kept repeating the same calls with the same results.`;
  const details = { reason: "no_progress", messages: transcriptOf(log) };
  return new RunError("max_steps", message, { details });
}
