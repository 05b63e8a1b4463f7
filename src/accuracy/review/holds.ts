import { RunError } from "../../api.js";
import type { Decision } from "../../batch/index.js";
import type { Log } from "./log.js";

/** Even a hidden page renews its hold every minute, so one that is this old has gone. */
const HOLD_MS = 90_000;

interface Hold {
  seat: string;
  rows: string[];
  until: number;
}

/** Who has which rows in hand. A seat is one open page. */
export class Holds {
  readonly #log: Log;
  readonly #bySeat = new Map<string, Hold>();

  constructor(log: Log) {
    this.#log = log;
    log.onNote(({ hold, was }) => {
      if (typeof was === "string") this.#bySeat.delete(was);
      if (hold) this.#bySeat.set((hold as Hold).seat, hold as Hold);
    });
  }

  of(seat: string): string[] {
    return this.#bySeat.get(seat)?.rows ?? [];
  }

  /**
   * Replaces a seat's rows with those that `choose` gives, which is told what others have.
   * The seat takes the place of `was`, the same page before a reload.
   */
  set(seat: string, choose: (taken: Set<string>) => Promise<string[]>, was?: string) {
    return this.#log.write(async () => {
      const now = Date.now();
      const others = [...this.#bySeat.values()].filter(
        (hold) => hold.until > now && hold.seat !== seat && hold.seat !== was,
      );
      const rows = await choose(new Set(others.flatMap((hold) => hold.rows)));
      if (rows.length + this.of(seat).length === 0 && !was) return undefined;
      return { hold: { seat, rows, until: now + HOLD_MS }, was };
    });
  }
}

export function overtaken(decision: Decision | undefined): RunError {
  return new RunError("conflict", `${decision?.by ?? "Someone"} has already decided on this row.`);
}
