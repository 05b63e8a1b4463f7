import { type AsyncHook, createHook } from "node:async_hooks";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { RunError } from "../core/base/errors.js";
import { currentSession } from "../core/steps/scope.js";
import type { Session } from "../core/steps/session.js";

const LOOK_EVERY_MS = 30_000;
const HOUR_MS = 3_600_000;
/** Collections that are asked for here take at most this share of the process's time. */
const MOST_SHARE = 0.002;

const LOCKS =
  "Look for a lock that a step takes twice, or that was held when a run paused or stopped.";

export function deadlockError(): RunError {
  const cause = "its code waits for a promise that nothing is left to settle";
  return new RunError("error", `The run can never go on: ${cause}. ${LOCKS}`);
}

function stillnessError(): RunError {
  const remedy = "If it only needs longer, give the run a time limit in its budget.";
  return new RunError("timeout", `None of the run's code has run for an hour. ${LOCKS} ${remedy}`);
}

const collected = new FinalizationRegistry<() => void>((listener) => listener());
let nextCollection = 0;

/**
 * A server never runs out of things to wait for, and a slow step looks like one that hangs. But
 * what could settle a promise also keeps it alive, so one that is collected while pending never
 * will be. The caller must keep no reference to what `start` gives.
 */
export function unlessDeadlocked<T>(session: Session, start: () => Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const unwatch = watchProgress(session);
    const stop = (): void => {
      unwatch();
      collected.unregister(unwatch);
    };
    session.signal.addEventListener("abort", stop);

    const code = start();
    collected.register(code, aborter(session), unwatch);
    code.then(resolve, reject).then(stop);
  });
}

/** Apart from the closures above, which could hold the promise. */
function aborter(session: Session): () => void {
  // A run that is ending has stopped its code on purpose.
  return () => session.root.closed || session.abort(deadlockError());
}

/** Returns a way to stop. */
function watchProgress(session: Session): () => void {
  let delivered = -1;
  let looks = 0;
  let quietLooks = 0;
  // Code that is only slow keeps making promises and timers. This costs, so it is on only in doubt.
  let stirring: AsyncHook | undefined;
  function onStir(): void {
    if (currentSession() !== session) return;
    quietLooks = 0;
    stirring?.disable();
  }

  function look(): void {
    const isWaiting = session.reservations.size > 0 || session.waits.open().length > 0;
    looks = isWaiting || session.delivery.delivered !== delivered ? 0 : looks + 1;
    quietLooks = looks === 0 || session.clock.hasDeadline ? 0 : quietLooks + 1;
    delivered = session.delivery.delivered;
    if (quietLooks === 0) stirring?.disable();
    else stirring = (stirring ?? createHook({ init: onStir })).enable();
    if (looks > 0) collectGarbage();

    // A lock that outlives the run keeps the promise alive, and another run may yet open it.
    if (looks === 2 && !session.busy) {
      const warning = `The run's code has waited outside any step for a minute. ${LOCKS}`;
      session.journal.append("note", `/~stands-${delivered}`, { value: { warning } });
    }
    if (quietLooks * LOOK_EVERY_MS > HOUR_MS) session.abort(stillnessError());
  }

  const timer = setInterval(look, LOOK_EVERY_MS).unref();
  return () => {
    clearInterval(timer);
    stirring?.disable();
  };
}

/** An idle process may not collect for hours. */
function collectGarbage(): void {
  const began = performance.now();
  if (began < nextCollection) return;
  setFlagsFromString("--expose-gc");
  runInNewContext("gc")();
  nextCollection = began + (performance.now() - began) / MOST_SHARE;
}
