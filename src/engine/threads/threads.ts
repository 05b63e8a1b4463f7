import { sleep } from "../../core/base/async.js";
import { invalidInput, RunError } from "../../core/base/errors.js";
import { checkCount } from "../../core/base/numbers.js";
import { checkOptions } from "../../core/base/options.js";
import { clip } from "../../core/base/words.js";
import { dataAt } from "../../core/journal/read.js";
import type { RunRow, Store } from "../../core/journal/store.js";
import type { ThreadKey } from "../../core/journal/turns.js";
import type { Runnable } from "../../core/steps/types.js";
import { cancel, remove, rowOf } from "../runs.js";
import { checkedName, defaultUser, keyOf, threadMark, threadOf } from "./names.js";
import { standing, unended } from "./order.js";
import { TurnReader, userMessageOf } from "./reader.js";
import type { ThreadName, ThreadSummary, Threads, Turn } from "./types.js";

const TITLE_CHARS = 80;
/** Short, since a person is watching for the next words. */
const SHORTEST_PAUSE_SECONDS = 0.04;
const LONGEST_PAUSE_SECONDS = 0.15;

/** `known` are the engine's runnables, by name. */
export function threadsOf(open: () => Promise<Store>, known: Map<string, Runnable>): Threads {
  return {
    async list(query = {}) {
      checkOptions("threads.list()", query, { user: true, limit: true });
      const { user = defaultUser(), limit = 50 } = query;
      checkCount("limit", limit);
      const store = await open();
      const found = await store.turns.threads(checkedName("A user's name", user), limit);
      return Promise.all(found.map((each) => summaryOf(store, each)));
    },

    async get(name, options = {}) {
      checkOptions("threads.get()", options, { last: true });
      checkCount("last", options.last);
      const store = await open();
      const rows = standing(await store.turns.of(checkedKey(name))).slice(-(options.last ?? 0));
      return Promise.all(rows.map(({ run }) => new TurnReader(store, run).read()));
    },

    async *follow(run, options = {}) {
      checkOptions("threads.follow()", options, { signal: true });
      yield* follow(await open(), run, options.signal);
    },

    of: async (run) => threadOf(await rowOf(await open(), run)),

    async stop(name) {
      const store = await open();
      const rows = await store.turns.of(checkedKey(name));
      // The latest first, so that none starts because the one before it has stopped.
      for await (const { id } of unended(store, rows)) await cancel(store, id);
    },

    delete: async (name) => removeThread(await open(), checkedKey(name), known),
  };
}

function checkedKey(name: ThreadName): ThreadKey {
  if (typeof name === "object") checkOptions("A thread's name", name, { id: true, user: true });
  return keyOf(name);
}

async function summaryOf(
  store: Store,
  { id, first, last }: { id: string; first: string; last: string },
): Promise<ThreadSummary> {
  const { text, files } = userMessageOf(
    (await dataAt(store.journal(first), 1, "run.started")).input,
  );
  const title = clip(text.trim().replace(/\s+/g, " ") || (files[0]?.name ?? id), TITLE_CHARS);
  const { runnable, updatedAt } = await rowOf(store, last);
  return { id, title, runnable, updatedAt };
}

async function* follow(store: Store, run: string, signal?: AbortSignal): AsyncGenerator<Turn> {
  const reader = new TurnReader(store, run);
  let pause = SHORTEST_PAUSE_SECONDS;

  for (let seen = ""; ; ) {
    const turn = await reader.read();
    const state = `${reader.position} ${turn.status}`;
    pause = state === seen ? Math.min(pause * 1.5, LONGEST_PAUSE_SECONDS) : SHORTEST_PAUSE_SECONDS;
    if (state !== seen) yield turn;
    seen = state;

    if (signal?.aborted || (turn.status !== "queued" && turn.status !== "running")) return;
    // An abort ends the pause, and one more look ends the loop.
    await sleep(pause, signal).catch(() => {});
  }
}

async function removeThread(
  store: Store,
  thread: ThreadKey,
  known: Map<string, Runnable>,
): Promise<void> {
  const list = () => store.list({ fingerprint: threadMark(thread), limit: Infinity });
  let runs = await list();
  if (runs.length === 0) throw new RunError("not_found", `There is no thread ${thread.id}.`);

  // Again, for a message that arrived meanwhile.
  for (; runs.length > 0; runs = await list()) {
    const keepers = await keepersOf(store, runs, known);
    for (const { id } of runs) await cancel(store, id);
    // While the runs are still there, so that a deletion which fails can be tried again.
    for (const runnable of keepers) await runnable.onThreadDeleted?.(thread);
    for (const { id } of runs) await remove(store, id);
  }
}

/** The runnables that may hold some of the thread's content outside its runs. */
async function keepersOf(
  store: Store,
  runs: RunRow[],
  known: Map<string, Runnable>,
): Promise<Runnable[]> {
  const latest = new Map(runs.toReversed().map(({ runnable, id }) => [runnable, id]));
  for (const [name, id] of latest) {
    if (known.has(name)) continue;
    if (!(await dataAt(store.journal(id), 1, "run.started")).thread?.keeps) continue;
    throw invalidInput(
      `"${name}" remembers things from this thread, and is needed to delete them. ` +
        "Give it to createEngine() among its runnables.",
    );
  }
  return [...latest.keys()].flatMap((name) => known.get(name) ?? []);
}
