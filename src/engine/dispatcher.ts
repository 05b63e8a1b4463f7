import { deferred, onAbort } from "../core/base/async.js";
import type { DataOf } from "../core/journal/entries.js";
import type { Store } from "../core/journal/store.js";
import type { Budget, Runnable } from "../core/steps/types.js";
import { isPostgresUrl } from "./stores/open.js";
import type { PostgresStore } from "./stores/postgres/store.js";
import type { RunResult } from "./types.js";

/** For a worker that builds its runnables as it goes, or reports on its runs. */
export interface WorkerHooks {
  /** Runnables that are built for each run, by name. */
  builders?: Map<string, (runId: string) => Promise<Runnable>>;
  /** Limits that replace those which a run was queued with, by the run's id. */
  budget?(runId: string): Promise<Budget | undefined>;
  /** Gives the input of a scheduled run when its time has come. Default: the stored input. */
  scheduledInput?(started: DataOf<"run.started">): Promise<unknown>;
  /** Called once the worker is taking runs. */
  onReady?(): void;
  /** Called when a run that this worker held has stopped. */
  onResult?(result: RunResult, runnable: string): void | Promise<void>;
}

export interface WorkOrder {
  /** The names of the runnables that this worker has. */
  runnables: string[];
  concurrency: number;
  /** On abort, take no more runs, and resolve once those in hand have ended. */
  signal: AbortSignal;
  /** Runs the run if it is still there to be claimed. Resolves when it ends or waits. */
  take(id: string): Promise<void>;
  hooks: WorkerHooks;
}

/** Gets queued runs to workers. The journal stays the only record of what they did. */
export interface Dispatcher {
  /** The run has just become `queued`. */
  queued(run: { id: string; runnable: string; lastSeq: number }): Promise<void>;
  work(order: WorkOrder): Promise<void>;
  close(): Promise<void>;
}

const LOOK_EVERY_MS = 500;

export async function dispatcherFor(url: string, store: Store): Promise<Dispatcher> {
  if (!isPostgresUrl(url)) return localDispatcher(store);
  return (await import("./cluster/dispatcher.js")).clusterDispatcher(store as PostgresStore);
}

/** On one machine the table of runs is the queue, and a dead owner is known at once. */
function localDispatcher(store: Store): Dispatcher {
  let news = deferred();

  function wake(): void {
    news.resolve();
    news = deferred();
  }

  async function work({ runnables, concurrency, signal, take, hooks }: WorkOrder): Promise<void> {
    hooks.onReady?.();
    const inHand = new Map<string, Promise<void>>();
    let failure: unknown;

    while (!signal.aborted && !failure) {
      const woken = news.promise;
      await store.queueDue();
      const room = concurrency - inHand.size;
      for (const id of room > 0 ? await store.unclaimed(runnables, room) : []) {
        if (inHand.has(id)) continue;
        const taking = take(id).catch((error) => {
          failure ??= error;
        });
        inHand.set(id, taking.then(() => void inHand.delete(id)).then(wake));
      }

      const timer = setTimeout(wake, LOOK_EVERY_MS);
      const stopListening = onAbort(signal, wake);
      await woken;
      clearTimeout(timer);
      stopListening();
      await new Promise(setImmediate);
    }

    await Promise.all(inHand.values());
    if (failure) throw failure;
  }

  return { queued: async () => wake(), work, close: async () => {} };
}
