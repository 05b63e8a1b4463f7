import { shortHash } from "../base/hash.js";
import type { Scope } from "./scope.js";
import { BRANCH_STOPPED } from "./stopped-branches.js";

const STARTED = Symbol("started");

interface Started {
  scope: Scope;
  name: string;
  ended: Promise<unknown>;
  isAwaited: boolean;
  failure?: { error: unknown };
}

/**
 * `await`, `then` and `Promise.all` each look up a promise's constructor, so with this prototype a
 * promise knows that it is awaited. A subclass would too, but costs three more promises a step.
 */
const WATCHED = Object.create(Promise.prototype, {
  constructor: {
    get(this: { [STARTED]?: Started }) {
      const started = this[STARTED];
      started?.scope.session.unawaited.awaited(started);
      return Promise;
    },
  },
});

/** The steps that a run's code has started and not awaited. */
export class Unawaited {
  readonly #steps = new Set<Started>();
  /** Nearly every step is awaited before the next one starts, and then never enters the set. */
  #latest?: Started;
  /** Code that has caught one failure may well drop the steps that it began beside that one. */
  readonly #sawFailure = new WeakSet<Scope>();

  /**
   * Code may start two steps and await them in turn. If the second fails first, Node would end the
   * process for an unhandled rejection, so a watched promise never counts as one.
   */
  watch<T>(scope: Scope, name: string, work: Promise<T>): Promise<T> {
    const ended = work.catch((error) => {
      started.failure = { error };
      if (started.isAwaited) this.#sawFailure.add(scope);
    });
    const started: Started = { scope, name, ended, isAwaited: false };
    this.#keepLatest();
    this.#latest = started;

    const watched = Object.setPrototypeOf(work, WATCHED);
    watched[STARTED] = started;
    return watched;
  }

  awaited(started: Started): void {
    started.isAwaited = true;
    if (this.#latest === started) this.#latest = undefined;
    else this.#steps.delete(started);
    if (started.failure) this.#sawFailure.add(started.scope);
  }

  /** For when the code has returned: sees those steps to their end, and throws what one threw. */
  async finish(): Promise<void> {
    this.#keepLatest();
    for (const started of this.#steps) {
      const { scope, name, ended } = started;
      if (this.#sawFailure.has(scope)) continue;

      if (!scope.isClosed()) await ended;
      this.#keepLatest();
      if (started.isAwaited || started.failure?.error === BRANCH_STOPPED) continue;
      warn(scope, `The step "${name}" was started and never awaited, so its result is not used.`);
      if (started.failure) throw started.failure.error;
    }
  }

  #keepLatest(): void {
    if (this.#latest) this.#steps.add(this.#latest);
    this.#latest = undefined;
  }
}

function warn({ session: { history, journal } }: Scope, warning: string): void {
  const key = `/~unawaited-${shortHash(warning)}`;
  if (!history.notes.has(key)) journal.append("note", key, { value: { warning } });
  history.notes.add(key);
}
