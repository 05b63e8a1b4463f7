import { onAbort } from "../core/base/async.js";
import { invalidInput, RunError } from "../core/base/errors.js";
import { shortHash } from "../core/base/hash.js";
import { checkCount } from "../core/base/numbers.js";
import { readExport, writeExport } from "../core/journal/export.js";
import { dataAt } from "../core/journal/read.js";
import type { Lease, RunRow, Store } from "../core/journal/store.js";
import { History } from "../core/steps/history.js";
import type { Runnable } from "../core/steps/types.js";
import { accountsOf } from "./accounts/accounts.js";
import { readBook } from "./accounts/books.js";
import { spend } from "./accounts/spend.js";
import { checkRunnable } from "./context.js";
import { type Dispatcher, dispatcherFor, type WorkerHooks } from "./dispatcher.js";
import { estimate } from "./estimate.js";
import { entriesOf, followPages, type JournalPage } from "./follow.js";
import { forkCommit } from "./fork.js";
import { Models } from "./models.js";
import { plannedStart } from "./planned-start.js";
import {
  answer,
  cancel,
  checkedId,
  claim,
  commitOf,
  NEW_RUN,
  remove,
  resultOf,
  rowOf,
  summaryOf,
  waitingOf,
} from "./runs.js";
import { Sessions } from "./sessions.js";
import { checkSettings, mergeSettings } from "./settings.js";
import { stats } from "./stats.js";
import { openStore } from "./stores/open.js";
import { beginTurn, goesOn } from "./threads/begin.js";
import { threadMark, threadOf } from "./threads/names.js";
import { threadsOf } from "./threads/threads.js";
import type {
  Engine,
  EngineOptions,
  EventOptions,
  ResumeOptions,
  RunOptions,
  RunResult,
} from "./types.js";

const DEFAULT_PAGE = 50;
const DEFAULT_WORKER_CONCURRENCY = 16;

export function buildEngine(options: EngineOptions): Engine {
  const url = options.store ?? (process.env.SURETY_STORE || "memory");
  const models = new Models(options);
  const sessions = new Sessions(models);
  const closing = new AbortController();
  const known = new Map<string, Runnable>();
  for (const runnable of options.runnables ?? []) remember(runnable);

  const threads = threadsOf(store, known);

  let opened: Promise<Store> | undefined;
  let dispatching: Promise<Dispatcher> | undefined;

  function store(): Promise<Store> {
    opened ??= openStore(url).catch((error) => {
      opened = undefined;
      throw error;
    });
    return opened;
  }

  async function dispatcher(): Promise<Dispatcher> {
    const open = await store();
    dispatching ??= dispatcherFor(url, open);
    return dispatching;
  }

  function remember(runnable: Runnable): void {
    checkRunnable(runnable);
    known.set(runnable.name, runnable);
  }

  function runnableFor({ id, runnable: name }: RunRow, given?: Runnable): Runnable {
    const runnable = given ?? known.get(name);
    if (runnable) return runnable;
    throw invalidInput(
      `The run ${id} needs "${name}", which this engine does not have. ` +
        "Give it to createEngine() among its runnables.",
    );
  }

  /** A misspelt name is told before a run is stored with it. */
  async function findAccount({ account }: RunOptions): Promise<void> {
    if (account !== undefined) await readBook(await store(), account);
  }

  const row = async (id: string): Promise<RunRow> => rowOf(await store(), id);
  const get = async (id: string): Promise<RunResult> => resultOf(await store(), await row(id));

  async function dispatch(id: string): Promise<RunResult> {
    const now = await row(id);
    if (now.status === "queued") await (await dispatcher()).queued(now);
    return resultOf(await store(), now);
  }

  /** Stores a new run, and holds it. Undefined if that run is there already. */
  async function create(
    id: string,
    runnable: Runnable,
    given: unknown,
    runOptions: RunOptions,
    defaultModel?: string,
  ): Promise<Lease | undefined> {
    remember(runnable);
    const started = await plannedStart(runnable, given, runOptions, defaultModel);
    await findAccount(runOptions);
    const { fingerprint } = runOptions;
    const inputHash = shortHash(started.input);
    const header = { id, runnable: runnable.name, inputHash, fingerprint };
    const lease = await (await store()).create(header, commitOf("run.started", started, NEW_RUN));
    if (lease) return lease;

    const existing = await row(id);
    if (existing.runnable === header.runnable && existing.inputHash === header.inputHash) {
      return undefined;
    }
    throw new RunError(
      "conflict",
      `The id ${id} is taken by a run with other input. Use another id.`,
    );
  }

  /** A message that its thread already has names that turn, which goes on if it was cut short. */
  async function send(
    runnable: Runnable,
    message: unknown,
    { thread, ...given }: RunOptions,
    detach: boolean,
  ): Promise<RunResult> {
    remember(runnable);
    await findAccount(given);
    const open = await store();
    const defaultModel = detach ? undefined : models.defaultModel;
    const started = () => plannedStart(runnable, message, given, defaultModel);
    const turn = { runnable, message, id: checkedId(given.id), thread, started };
    const { id, lease, isLast } = await beginTurn(open, turn);

    if (lease && detach) return enqueue(id, lease);
    if (lease) return sessions.run(open, id, lease, runnable, { ...given, fresh: true });

    if (!detach && (await row(id)).owned) {
      for await (const _ of threads.follow(id, { signal: given.signal }));
    }
    const result = await get(id);
    if (!isLast || !goesOn(result, detach)) return result;
    return resume(id, { ...given, runnable, detach }).catch((error) => {
      // Another sender of the same message was quicker.
      if (error.code !== "conflict") throw error;
      return get(id);
    });
  }

  async function enqueue(id: string, lease: Lease | undefined): Promise<RunResult> {
    const summary = { ...NEW_RUN, status: "queued" } as const;
    await lease?.release({ entries: [], blobs: new Map(), summary, sync: true });
    return dispatch(id);
  }

  async function resume(id: string, resumeOptions: ResumeOptions = {}): Promise<RunResult> {
    checkSettings(resumeOptions);
    await findAccount(resumeOptions);
    const found = await row(id);
    const { retryFailed, acceptChanges } = resumeOptions;
    if (found.status === "completed" && !retryFailed && !acceptChanges) return get(id);

    // A queued run needs its code only in the worker that takes it.
    const runnable = resumeOptions.detach
      ? (undefined as never)
      : runnableFor(found, resumeOptions.runnable);
    const open = await store();
    const result = await sessions.run(open, id, await claim(open, id), runnable, resumeOptions);
    return resumeOptions.detach ? dispatch(id) : result;
  }

  async function take(id: string, { builders, budget, onResult }: WorkerHooks): Promise<void> {
    const open = await store();
    const unfinished = async () => {
      const found = await open.get(id);
      return found?.status === "queued" || found?.status === "running" ? found : undefined;
    };
    // An offer can outlive its run. To hold that even for a moment would turn a resume away.
    const lease = (await unfinished()) && (await open.claim(id));
    if (!lease) return;

    try {
      const found = await unfinished();
      if (!found) return;

      const runnable = runnableFor(found, await builders?.get(found.runnable)?.(id));
      const opening = { byWorker: true, budget: await budget?.(id) };
      const result = await sessions.run(open, id, lease, runnable, opening);
      if (result.status === "queued") await dispatch(id);
      await onResult?.(result, found.runnable);
    } finally {
      await lease.abandon();
    }
  }

  async function* pages(id: string, eventOptions: EventOptions = {}): AsyncGenerator<JournalPage> {
    yield* followPages(await store(), id, eventOptions);
  }

  return {
    async run(runnable, input, runOptions = {}) {
      if (runOptions.thread !== undefined) return send(runnable, input, runOptions, false) as never;
      const id = checkedId(runOptions.id);
      const lease = await create(id, runnable, input, runOptions, models.defaultModel);
      const opening = { ...runOptions, fresh: true };
      if (lease) return sessions.run(await store(), id, lease, runnable, opening) as never;
      return ((await row(id)).owned ? get(id) : resume(id, { ...runOptions, runnable })) as never;
    },

    async start(runnable, input, runOptions = {}) {
      if (runOptions.thread !== undefined) return send(runnable, input, runOptions, true);
      const id = checkedId(runOptions.id);
      return enqueue(id, await create(id, runnable, input, runOptions));
    },

    async work({ concurrency = DEFAULT_WORKER_CONCURRENCY, signal, hooks = {} } = {}) {
      checkCount("concurrency", concurrency);
      const stop = new AbortController();
      const stops = [signal, closing.signal].map((each) => onAbort(each, () => stop.abort()));
      try {
        const runnables = [...new Set([...known.keys(), ...(hooks.builders?.keys() ?? [])])];
        const order = { runnables, concurrency, signal: stop.signal, hooks };
        await (await dispatcher()).work({ ...order, take: (id) => take(id, hooks) });
      } finally {
        for (const stopListening of stops) stopListening();
      }
    },

    resume,
    get,
    threads,
    waiting: async (id) => waitingOf(await store(), await row(id)),
    summary: async (id) => summaryOf(await store(), await row(id)),
    isDetached: async (id) => (await row(id)).detached,

    async started(id) {
      const { createdAt } = await row(id);
      return { ...(await dataAt((await store()).journal(id), 1, "run.started")), at: createdAt };
    },

    async answer(id, questionId, value) {
      await answer(await store(), id, questionId, value);
      await dispatch(id);
    },

    cancel: async (id) => cancel(await store(), id),

    async fork(from, forkOptions) {
      checkSettings(forkOptions);
      await findAccount(forkOptions);
      const id = checkedId(forkOptions.id);
      const original = await row(from);
      const runnable = runnableFor(original, forkOptions.runnable);
      const open = await store();

      const commit = await forkCommit(open.journal(from), from, forkOptions.at);
      // A fork of a turn holds what was said, so it belongs to the same user and goes with the thread.
      const thread = threadOf(original);
      const fingerprint = thread && threadMark(thread);
      const lease = await open.create(
        { id, runnable: original.runnable, inputHash: original.inputHash, fingerprint },
        commit,
      );
      if (!lease) throw new RunError("conflict", `The id ${id} is taken. Use another id.`);
      const result = await sessions.run(open, id, lease, runnable, forkOptions);
      return forkOptions.detach ? dispatch(id) : result;
    },

    async list({ limit = DEFAULT_PAGE, ...query } = {}) {
      checkCount("limit", limit);
      const open = await store();
      const rows = await open.list({ ...query, limit });
      return Promise.all(
        rows.map(async (row) => {
          const thread = threadOf(row);
          return { ...(await summaryOf(open, row)), ...(thread && { thread }) };
        }),
      );
    },

    pages,
    events: (id, eventOptions) => entriesOf(pages(id, eventOptions)),

    model: (spec, settings) => models.facts(spec, mergeSettings({}, settings ?? {})),

    estimate: (asked, given = {}) => estimate(models, asked as never, given),

    accounts: accountsOf(store),
    stats: async (query) => stats(await store(), query?.account),
    spend: async (query) => spend(await store(), query),

    export: async (id) => writeExport(await row(id), (await store()).journal(id)),

    async import(jsonl) {
      const exported = readExport(jsonl);
      const { header, entries, blobs, summary } = exported;
      checkedId(header.id);
      await History.load(exported);

      const lease = await (await store()).create(header, { entries, blobs, summary, sync: true });
      if (!lease) throw new RunError("conflict", `This store already has a run ${header.id}.`);
      await lease.abandon();
      return get(header.id);
    },

    delete: async (id) => remove(await store(), id),

    async close() {
      closing.abort();
      await sessions.close();
      await (await dispatching?.catch(() => undefined))?.close();
      await (await opened?.catch(() => undefined))?.close();
    },
  };
}
