import { setTimeout as delay } from "node:timers/promises";
import { deferred, onAbort } from "../core/base/async.js";
import { isRunError, RunError, toErrorData } from "../core/base/errors.js";
import { storableOutput } from "../core/base/storable.js";
import { noSpend, usageOf, withReserved } from "../core/budget/spend.js";
import type { DataOf } from "../core/journal/entries.js";
import { CANCEL, type Lease } from "../core/journal/store.js";
import { prompter } from "../core/steps/questions.js";
import type { Session } from "../core/steps/session.js";
import { cancelled } from "../core/steps/step.js";
import type { Runnable } from "../core/steps/types.js";
import { listed } from "../core/steps/wait.js";
import { deadlockError, unlessDeadlocked } from "./deadlock.js";
import { onDrained } from "./drained.js";
import { watchIdle } from "./idle.js";
import { isStuck, reconcile } from "./reconcile.js";
import type { RunResult, SessionOptions, Waiting } from "./types.js";

const INBOX_EVERY_MS = 200;
/** Once it has been aborted, how long a tool has to come back with its result. */
const GRACE_MS = 1000;

/** As an abort's reason: put the run back in the queue, for another worker. */
export const REQUEUE: RunError = new RunError("cancelled", "The worker is stopping.");

/** How a session comes to its end. */
type Stop = { output: unknown } | { error: unknown } | Waiting;

/** Runs the code of a run that this process holds, until it ends or waits, and lets it go. */
export async function drive(
  session: Session,
  lease: Lease,
  runnable: Runnable,
  input: unknown,
  { signal, onQuestion, keepWaiting = false }: SessionOptions,
): Promise<RunResult> {
  session.prompt = onQuestion && prompter(onQuestion);
  session.keepWaiting = keepWaiting;
  session.waits.discard = (id) => lease.discard(id);

  const waiting = deferred<Stop>();
  const inbox = new Inbox(session, lease);
  let returned = false;
  let reconciling = false;

  const watches = [
    inbox.watch(),
    onAbort(signal, () => session.abort(cancelled(signal?.reason))),
    session.root.onTimeUp(
      session.settings.budget?.seconds,
      (error) => returned || session.abort(error),
    ),
    onDrained(() => {
      if (session.stoppedBranches.release()) return;
      if (session.waits.open().length === 0) return session.abort(deadlockError());
      // A step that seems to be at work waits for a branch that waits for a person.
      waitIfUnanswered(session, inbox, waiting.resolve, true).catch((error) =>
        session.abort(error),
      );
    }),
    watchIdle(session, async (idleMs) => {
      if (!session.gate.open && !reconciling) {
        const blocked = returned || session.gate.blocked().length > 0;
        reconciling = blocked && idleMs > 0 && isStuck(session, idleMs);
        if (reconciling) reconcile(session).catch((error) => session.halt(error));
        return blocked;
      }

      const open = session.waits.open();
      if (open.length === 0) return false;
      if (idleMs === 0) session.clock.resume();
      else if (open.some(({ attended }) => attended)) session.clock.pause();
      else await waitIfUnanswered(session, inbox, waiting.resolve);
      return true;
    }),
  ];

  async function runCode(): Promise<Stop> {
    await inbox.read();
    const result = await unlessDeadlocked(session, () => session.runCode(runnable, input));
    returned = true;
    session.root.closed = true;
    if (!session.gate.open) {
      session.onBlocked();
      await new Promise<void>((resolve) => session.gate.whenOpen(resolve));
    }
    return { output: storableOutput(result, runnable.name) };
  }

  try {
    const stop = await Promise.race([
      session.halted.then((error) => ({ error })),
      runCode().catch((error) => ({
        error: session.signal.aborted ? session.signal.reason : error,
      })),
      waiting.promise,
    ]);
    if ("questions" in stop) return { ...head(session), status: "waiting", ...stop };
    watches.pop()?.();
    return await end(session, stop);
  } finally {
    for (const unwatch of watches) unwatch();
    session.stop();
  }
}

function head(session: Session): Pick<RunResult, "id" | "usage"> {
  const { id, root, ledger } = session;
  return { id, usage: withReserved(usageOf(root.balance.spent), ledger.parked.nanoUsd) };
}

/** Carries cancels and answers from other processes into the run. */
class Inbox {
  readonly #session: Session;
  readonly #lease: Lease;
  #reading?: Promise<number>;

  constructor(session: Session, lease: Lease) {
    this.#session = session;
    this.#lease = lease;
  }

  watch(): () => void {
    const read = (): unknown =>
      this.read().catch((error) => this.#session.stopped || this.#session.abort(error));
    const timer = setInterval(read, INBOX_EVERY_MS).unref();
    return () => clearInterval(timer);
  }

  /** Gives the number of letters that are still in it. */
  read(): Promise<number> {
    this.#reading ??= this.#read().finally(() => {
      this.#reading = undefined;
    });
    return this.#reading;
  }

  async #read(): Promise<number> {
    const letters = await this.#lease.inbox();
    if (letters.some(({ subject }) => subject === CANCEL)) {
      this.#session.abort(new RunError("cancelled", "The run was cancelled."));
      await this.#lease.discard(CANCEL);
    }
    return this.#session.waits.receive(letters.filter(({ subject }) => subject !== CANCEL));
  }
}

/** Lets go of the run, unless an answer arrives first. The store makes sure that none is missed. */
async function waitIfUnanswered(
  session: Session,
  inbox: Inbox,
  done: (stop: Stop) => void,
  isDrained = false,
): Promise<void> {
  const before = session.waits.open().length;
  const lettersSeen = await inbox.read();
  const open = session.waits.open();
  const isAtWork = (session.busy && !isDrained) || !session.delivery.idle;
  if (open.length !== before || isAtWork || session.signal.aborted) return;

  const last = {
    type: "run.waiting",
    data: {
      questions: open.map(({ scope }) => scope.key),
      idleSeconds: session.clock.takeIdleSeconds(),
    },
  } as const;
  const first = open.reduce((least, { lookAt = least }) => Math.min(least, lookAt), Infinity);
  const due = first < Infinity && { lookAt: first };
  if (await session.journal.close(last, { ...session.summary("waiting"), ...due }, lettersSeen)) {
    session.stopped = true;
    done({ ...listed(open.map(({ shown }) => shown)), ...due });
  }
}

async function end(
  session: Session,
  stop: { output: unknown } | { error: unknown },
): Promise<RunResult> {
  const origin = "error" in stop ? originOf(session, stop.error) : undefined;
  session.root.closed = true;
  await seeThrough(session);

  const summary = { ...session.summary("queued"), questions: [], inFlight: noSpend() };
  if ("error" in stop && stop.error === REQUEUE) {
    await session.journal.close(undefined, summary);
    return { ...head(session), status: "queued" };
  }

  let data: DataOf<"run.ended">;
  if ("output" in stop) {
    const left = [...session.history.steps()].filter(({ exempt }) => exempt).map(({ key }) => key);
    if (left.length > 0) session.journal.append("run.changed", "", { left });
    data = { status: "completed", output: stop.output };
  } else {
    const error = toErrorData(stop.error);
    data = { status: error.code === "cancelled" ? "cancelled" : "failed", error, origin };
  }

  data.idleSeconds = session.clock.takeIdleSeconds();
  const { status, error, output } = data;
  const brief = error && { code: error.code, message: error.message.slice(0, 300) };
  try {
    await session.journal.close({ type: "run.ended", data }, { ...summary, status, error: brief });
  } catch (failure) {
    return {
      ...head(session),
      status: "failed",
      error: toErrorData(session.journal.failure ?? failure),
    };
  }

  const { id, usage } = head(session);
  return (error ? { id, status, error, usage } : { id, status, output, usage }) as RunResult;
}

/** Calls in flight are already paid for, so they finish and are recorded. */
async function seeThrough(session: Session): Promise<void> {
  await new Promise(setImmediate);
  const graceEnds = performance.now() + GRACE_MS;
  while (
    session.hasWorkUnderWay({ evenAborted: performance.now() < graceEnds }) &&
    !session.journal.failure
  ) {
    await delay(2, undefined, { ref: !session.busy || session.signal.aborted });
  }
}

/** The step failure that a resume should reopen, if one ended the run. */
function originOf(session: Session, error: unknown): number | undefined {
  const origins = causesOf(error).flatMap((cause) => session.origins.get(cause) ?? []);
  if (origins.length > 0) return Math.min(...origins);

  // Code that catches a failure and throws its own error often leaves no cause.
  // A batch has no one such step: `retryFailed` says which of its items get another chance.
  const hasNone = isRunError(error) && (error.code === "changed" || error.code === "items_failed");
  return hasNone || session.signal.aborted ? undefined : session.freshFailure;
}

function causesOf(error: unknown, depth = 0): Error[] {
  if (!(error instanceof Error) || depth > 10) return [];
  const inner: unknown[] = error instanceof AggregateError ? error.errors : [error.cause];
  return [error, ...inner.flatMap((cause) => causesOf(cause, depth + 1))];
}
