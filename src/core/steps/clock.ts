import { LONGEST_TIMER_MS } from "../base/async.js";

/** While the clock is paused, a deadline is looked at again this often. */
const RECHECK_MS = 20;

/** A run's working time in seconds, summed across resumes. */
export class Clock {
  #banked: number;
  #runningSince: number | undefined = performance.now();
  #pausedSince = 0;
  #idle = 0;
  readonly #deadlines = new Set<unknown>();

  constructor(seconds: number) {
    this.#banked = seconds;
  }

  now(): number {
    const since = this.#runningSince;
    return this.#banked + (since === undefined ? 0 : (performance.now() - since) / 1000);
  }

  pause(): void {
    if (this.#runningSince === undefined) return;
    this.#banked = this.now();
    this.#runningSince = undefined;
    this.#pausedSince = performance.now();
  }

  resume(): void {
    if (this.#runningSince !== undefined) return;
    this.#runningSince = performance.now();
    this.#idle += (this.#runningSince - this.#pausedSince) / 1000;
  }

  /** Resumes, and gives any time spent paused since this was last called. */
  takeIdleSeconds(): number | undefined {
    this.resume();
    const idle = this.#idle;
    this.#idle = 0;
    return idle || undefined;
  }

  /** Calls back when the clock reaches the deadline, or now if it has. Returns a way to stop. */
  at(deadline: number, callback: () => void): () => void {
    let timer: NodeJS.Timeout | undefined;
    const check = (): void => {
      const leftMs = (deadline - this.now()) * 1000;
      const leastMs = this.#runningSince === undefined ? RECHECK_MS : 1;
      if (leftMs <= 0) callback();
      else timer = setTimeout(check, Math.min(Math.max(leftMs, leastMs), LONGEST_TIMER_MS));
    };
    this.#deadlines.add(check);
    check();
    return () => {
      this.#deadlines.delete(check);
      clearTimeout(timer);
    };
  }

  /** Whether the run, or a step under way, has a time limit. */
  get hasDeadline(): boolean {
    return this.#deadlines.size > 0;
  }
}
