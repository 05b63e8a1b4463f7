import { AsyncLocalStorage } from "node:async_hooks";
import { getEventListeners } from "node:events";
import { abortable, onAbort, type Slots, sharedController } from "../base/async.js";
import { type RunError, setupError } from "../base/errors.js";
import { shortHash } from "../base/hash.js";
import { type Balance, budgetError, openBalance } from "../budget/balance.js";
import { noSpend } from "../budget/spend.js";
import type { Blocked } from "./gate.js";
import type { Recorded, Tries } from "./recorded.js";
import type { Session } from "./session.js";
import type { Tally } from "./tally.js";
import type { Budget, Context } from "./types.js";

/** Only a tripwire: it catches calls that would dodge a budget, and never supplies a value. */
const current = new AsyncLocalStorage<Scope>();

const SCOPE: unique symbol = Symbol.for("surety.scope");

export function scopeOf(ctx: Context): Scope {
  return (ctx as unknown as { [SCOPE]: Scope })[SCOPE];
}

/** Whether the calling code is part of a run that is still going. */
export function insideRun(): boolean {
  return current.getStore()?.session.stopped === false;
}

/** The run that the calling code is part of. */
export function currentSession(): Session | undefined {
  return current.getStore()?.session;
}

export function outsideRun<T>(work: () => T): T {
  return current.exit(work);
}

/** Makes a name safe as one part of a key. */
function keyPart(name: string): string {
  return name.replace(/[%/@~]|\p{Cc}|\p{Cs}/gu, (char) => `%${char.charCodeAt(0).toString(16)}`);
}

/** One place in a run's tree of steps. A `Context` is its public face. */
export class Scope {
  readonly session: Session;
  readonly parent: Scope | undefined;
  readonly key: string;
  readonly name: string;
  readonly recorded: Recorded | undefined;
  readonly balance: Balance;
  /** The run's working time when this scope began. */
  readonly startedAt: number;
  signal: AbortSignal;

  /** Nothing new starts inside a closed scope. What is in flight still gets recorded. */
  closed = false;
  /** A side effect under way may finish its inner steps, though a scope around it has closed. */
  sideEffect = false;
  /** Holds the engine's own question about changed code, which must get past the gate. */
  privileged = false;
  /** A resumed map's concurrency limit, taken only once the item does new work. */
  limit?: { slots: Slots; taken?: Promise<void> };
  /** How many steps its code is waiting for. */
  openSteps = 0;
  /** A workflow, map, item or scope: its body runs on every resume. */
  isGroup = true;
  /** What the steps that have finished in it have cost. */
  tally?: Tally;
  tries?: Tries;
  /** For an ask or agent: the model that its latest request went to. */
  turnModel?: string;

  #runningCode = false;
  #endWork?: () => void;
  #siblings?: Map<string, number>;
  #context?: Context;

  constructor(
    session: Session,
    parent: Scope | undefined,
    part: string,
    name: string,
    budget?: Budget,
  ) {
    this.session = session;
    this.parent = parent;
    this.key = parent ? `${parent.key}/${part}` : "";
    this.name = name;
    this.signal = parent?.signal ?? session.signal;

    this.recorded = parent
      ? parent.recorded && session.history.get(this.key)
      : session.history.root;
    const { clock, ending } = this.recorded ?? {};
    this.startedAt = ending
      ? session.clock.now() - ending.clock + (clock ?? 0)
      : (clock ?? session.clock.now());
    const spent = this.recorded?.spend ?? noSpend();
    this.balance = openBalance({ parent: parent?.balance, key: this.key, name, spent }, budget);
    if (this.recorded?.held) Object.assign(this.balance, this.recorded.held);
  }

  get ctx(): Context {
    this.#context ??= Object.assign(this.session.services.context(this), { [SCOPE]: this });
    return this.#context;
  }

  /** Runs the user's code for an effect, counting it as work while it waits for no step. */
  async work<T>(code: (ctx: Context) => T | Promise<T>): Promise<T> {
    const rest = (): void => this.#setRunning(false);
    this.#setRunning(true);
    // Code that has run out of time may never return, and the run does not wait for it.
    const { signal } = this;
    const stopListening = signal === this.session.signal ? undefined : onAbort(signal, rest);
    try {
      return await this.enter(code);
    } finally {
      stopListening?.();
      if (!stopListening || !signal.aborted) rest();
    }
  }

  countOpenStep(change: 1 | -1): void {
    this.openSteps += change;
    this.#setRunning(this.#runningCode);
  }

  #setRunning(running: boolean): void {
    this.#runningCode = running;
    this.#endWork?.();
    this.#endWork = running && this.openSteps === 0 ? this.session.beginWork() : undefined;
  }

  /** The next key part for a step of this name and content. Take it before any `await`. */
  partFor(name: string, asked?: unknown): string {
    if (typeof name !== "string" || name === "") throw setupError("A step needs a name.");
    this.#refuseOuterContext(name);

    const part = asked === undefined ? keyPart(name) : `${keyPart(name)}@${shortHash(asked)}`;
    this.#siblings ??= new Map();
    const count = this.#siblings.get(part) ?? 0;
    this.#siblings.set(part, count + 1);
    return count === 0 ? part : `${part}~${count + 1}`;
  }

  recordOf(part: string): Recorded | undefined {
    return this.recorded && this.session.history.get(`${this.key}/${part}`);
  }

  /** Runs the user's code as this scope. */
  enter<T>(work: (ctx: Context) => T): T {
    return this.session.tripwire ? current.run(this, work, this.ctx) : work(this.ctx);
  }

  /** Gives this scope a signal of its own, which also aborts when its time is up. */
  ownSignal(seconds?: number): { abort(reason: unknown): void; dispose(): void } {
    const controller = sharedController();
    const outer = this.signal;
    this.signal = controller.signal;

    const abort = (reason: unknown): void => controller.abort(reason);
    const stopListening = onAbort(outer, () => abort(outer.reason));
    const stopTimer = this.onTimeUp(seconds, abort);
    const dispose = (): void => {
      stopTimer();
      // A call still in flight, or a connection kept open, must yet hear of a cancel or the end.
      if (getEventListeners(controller.signal, "abort").length === 0) stopListening();
    };
    return { abort, dispose };
  }

  /** The limit is not watched while recorded results are handed out, since they are paid for. */
  onTimeUp(seconds: number | undefined, callback: (error: RunError) => void): () => void {
    if (seconds === undefined) return () => {};

    let stopTimer: (() => void) | undefined;
    const stopWaiting = this.session.gate.whenOpen(() => {
      stopTimer = this.session.clock.at(this.startedAt + seconds, () => {
        callback(budgetError(this.balance, "seconds"));
      });
    });
    return () => {
      stopWaiting();
      stopTimer?.();
    };
  }

  /**
   * Resolves when new work may begin here: the code has shown that it matches the journal, and
   * each map around this scope has room. Undefined if that is so already.
   */
  admit(asked?: Blocked["asked"]): Promise<void> | undefined {
    if (!this.session.gate.open && !this.parent?.privileged) {
      const opened = this.session.gate.wait({ scope: this, asked });
      const admitted = abortable(opened, this.signal);
      return this.session.stoppedBranches.wait(this, admitted).then(() => this.admit());
    }

    const limited = this.#outermostWaitingLimit();
    if (limited) return limited.then(() => this.admit());
    if (this.signal.aborted) return Promise.reject(this.signal.reason);
    return this.isClosed() ? this.session.stoppedBranches.wait(this) : undefined;
  }

  isClosed(): boolean {
    if (this.closed) return true;
    return !this.sideEffect && !this.privileged && (this.parent?.isClosed() ?? false);
  }

  insideSideEffect(): boolean {
    return this.sideEffect || (this.parent?.insideSideEffect() ?? false);
  }

  #outermostWaitingLimit(): Promise<void> | undefined {
    const outer = this.parent ? this.parent.#outermostWaitingLimit() : undefined;
    const { limit } = this;
    if (outer || !limit) return outer;

    limit.taken ??= limit.slots.take(this.signal).then(() => {
      this.limit = undefined;
    });
    return limit.taken;
  }

  #refuseOuterContext(name: string): void {
    const inner = current.getStore();
    if (!inner || inner === this || inner.session !== this.session) return;
    if (inner.key.startsWith(`${this.key}/`)) {
      throw setupError(
        `The step "${name}" uses an outer ctx inside "${inner.name}", which would escape its ` +
          "budget and its record. Use the ctx that the callback is given.",
      );
    }
  }
}
