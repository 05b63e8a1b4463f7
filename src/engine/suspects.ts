import { Slots } from "../core/base/async.js";
import type { ErrorData } from "../core/base/errors.js";
import type { Entry } from "../core/journal/entries.js";
import type { JournalWriter } from "../core/journal/writer.js";
import type { History } from "../core/steps/history.js";

/** A worker gives up on a run that has been in this many crashes without finishing a step. */
const MOST_CRASHES = 3;
/** So that one step which never ends does not keep the other suspects waiting for ever. */
const LONGEST_TURN_MS = 5 * 60_000;

/** For a run that a worker has found crashed: the error to end it with, if it has had its turn. */
export function verdictOn({ fruitlessCrashes }: History): ErrorData | undefined {
  if (fruitlessCrashes + 1 < MOST_CRASHES) return undefined;
  const message =
    `${MOST_CRASHES} workers in a row died on this run without finishing a step. ` +
    "Find what kills them, then resume it.";
  return { code: "crashed", message };
}

export interface Probation {
  /** Ends the turn at the first step that finishes. */
  observe(entry: Entry, journal: JournalWriter | undefined): void;
  end(): void;
}

/**
 * A run that kills its worker takes the runs beside it down too, and they would all be failed
 * together. So before the crash that would fail them, they take turns, each until it has finished
 * a step. A crash counts only against those that had begun.
 */
export class Suspects {
  readonly #turn = new Slots(1);

  /** Resolves when a crashed run may begin, or the signal aborts. Gives its turn, if it has one. */
  async probationFor(
    { fruitlessCrashes }: History,
    signal: AbortSignal,
  ): Promise<Probation | undefined> {
    if (fruitlessCrashes + 2 < MOST_CRASHES) return undefined;
    try {
      await this.#turn.take(signal);
    } catch {
      return undefined;
    }

    let isOver = false;
    const end = (): void => {
      clearTimeout(timer);
      if (!isOver) this.#turn.give();
      isOver = true;
    };
    const timer = setTimeout(end, LONGEST_TURN_MS).unref();

    return {
      end,
      observe({ type, seq }, journal) {
        if (isOver || type !== "step.ended") return;
        // Once the entry is stored, since the next suspect may kill the process at once.
        queueMicrotask(() => void Promise.resolve(journal?.committed(seq)).then(end));
      },
    };
  }
}
