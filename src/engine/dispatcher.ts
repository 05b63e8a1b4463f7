import { deferred, sleep } from "../base/async.js";
import type { Store } from "../journal/store.js";

export interface WorkOrder {
  /** The names of the runnables that this worker has. */
  runnables: string[];
  concurrency: number;
  /** On abort, take no more runs, and resolve once those in hand have ended. */
  signal: AbortSignal;
  /** Runs the run if it is still there to be claimed. Resolves when it ends or waits. */
  take(id: string): Promise<void>;
}

/** Gets queued runs to workers. The journal stays the only record of what they did. */
export interface Dispatcher {
  /** The run has just become `queued`. */
  queued(run: { id: string; runnable: string; lastSeq: number }): Promise<void>;
  work(order: WorkOrder): Promise<void>;
  close(): Promise<void>;
}

const LOOK_EVERY_SECONDS = 0.5;

/** On one machine the table of runs is the queue, and a dead owner is known at once. */
export function localDispatcher(store: Store): Dispatcher {
  let news = deferred();

  function wake(): void {
    news.resolve();
    news = deferred();
  }

  async function work({ runnables, concurrency, signal, take }: WorkOrder): Promise<void> {
    const inHand = new Map<string, Promise<void>>();
    let failure: unknown;

    while (!signal.aborted && !failure) {
      const woken = news.promise;
      const room = concurrency - inHand.size;
      for (const id of room > 0 ? await store.unclaimed(runnables, room) : []) {
        if (inHand.has(id)) continue;
        const taking = take(id).catch((error) => {
          failure ??= error;
        });
        inHand.set(id, taking.then(() => void inHand.delete(id)).then(wake));
      }

      const looking = new AbortController();
      const stop = (): void => looking.abort();
      signal.addEventListener("abort", stop);
      if (!signal.aborted)
        await Promise.race([woken, sleep(LOOK_EVERY_SECONDS, looking.signal).catch(stop)]);
      signal.removeEventListener("abort", stop);
      stop();
      await new Promise(setImmediate);
    }

    await Promise.all(inHand.values());
    if (failure) throw failure;
  }

  return { queued: async () => wake(), work, close: async () => {} };
}
