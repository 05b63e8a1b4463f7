import {
  type Budget,
  type Engine,
  type Entry,
  type ModelInfo,
  type ResumeOptions,
  RunError,
  type Runnable,
  type RunResult,
  type TurnOptions,
  type WorkerHooks,
  workflow,
} from "../api.js";
import type { App, Host } from "../apps/index.js";
import {
  checkCount,
  idIsTaken,
  invalidInput,
  onAbort,
  sharedController,
  sleep,
  storable,
} from "../kit.js";
import { belongsTo } from "./account-view.js";
import { BatchRunner } from "./batches/runner.js";
import { checkPrompt, type Served, wholeInput } from "./catalog.js";
import { log, unless } from "./errors.js";
import { QueueLimit } from "./queue-limit.js";
import { budgetOf, DEFAULT_CONCURRENCY, settingsFor } from "./run-policy.js";
import type { HandlerOptions } from "./types.js";

const DEFAULT_QUEUE = 1000;
const RETRY_SECONDS = 2;
/** How long a slow client may take over the last entries, once the runs have stopped. */
const LAST_WORDS_SECONDS = 1;

type Following = { after?: number; signal: AbortSignal };
type Reader<Item> = (options: Following & { follow?: boolean }) => AsyncIterable<Item>;
type Starting = { id?: string; budget?: Budget; thread?: TurnOptions; account?: string };
type Resumption = Pick<ResumeOptions, "budget" | "acceptChanges" | "retryFailed">;

/** The engine as every route uses it: served runnables only, a bounded queue, capped budgets. */
export class Service implements Host {
  readonly engine: Engine;
  readonly options: HandlerOptions;
  readonly runnables: Map<string, Runnable>;
  readonly apps: App[];
  readonly batches: BatchRunner;

  readonly #concurrency: number;
  readonly #queue: QueueLimit;
  readonly #draining = sharedController();
  readonly #closing = sharedController();
  readonly #followers = new Set<Promise<void>>();
  #working: Promise<unknown> = Promise.resolve();

  constructor({ engine, runnables, apps }: Served, options: HandlerOptions) {
    if (options.queue !== 0) checkCount("queue", options.queue);

    this.engine = engine;
    this.options = options;
    this.apps = apps;
    this.runnables = new Map(runnables.map((runnable) => [runnable.name, runnable]));
    this.batches = new BatchRunner(this);
    this.#concurrency = options.concurrency ?? DEFAULT_CONCURRENCY;
    this.#queue = new QueueLimit(engine, {
      runnables: [...this.runnables.keys()],
      queue: options.queue ?? DEFAULT_QUEUE,
      concurrency: this.#concurrency,
    });
  }

  /** Takes runs from the queue, until it is closed. */
  begin(): void {
    const takesUp = [...this.runnables.keys()].some((name) => this.takesBatches(name));
    this.#working = Promise.all([this.#work(), takesUp && this.batches.takeUp().catch(log)]);
  }

  get draining(): boolean {
    return this.#draining.signal.aborted;
  }

  /** The time to drain is over, and what still runs is being stopped. */
  get closing(): boolean {
    return this.#closing.signal.aborted;
  }

  /** A server that only queues has nobody to run them, since the files are here. */
  takesBatches(name: string): boolean {
    return this.#concurrency > 0 && this.runnables.has(name) && !this.#hasOwnData(name);
  }

  async start(
    name: string,
    input: unknown,
    { id, budget, thread, account = this.options.account }: Starting = {},
  ): Promise<RunResult> {
    const runnable = this.runnables.get(name);
    if (!runnable) {
      const served = [...this.runnables.keys()].join(", ") || "none";
      throw new RunError("not_found", `No runnable is called "${name}". Served here: ${served}.`);
    }
    if (!thread) checkPrompt(runnable, input);

    const isRepeat = id !== undefined && (await this.exists(id));
    const whole = await wholeInput(this, runnable, input, {
      account,
      repeats: isRepeat ? id : undefined,
    });
    const settings = { ...settingsFor(this.options, budget), meta: this.options.meta?.get(name) };
    const start = () =>
      this.engine.start(runnable, whole as never, { ...settings, id, thread, account });

    // A repeated request takes no new place, so a full queue must not refuse it.
    if (account && !isRepeat) await this.engine.accounts.check(account);
    const run = await (isRepeat ? start() : this.#admit(start));
    if (!account || id === undefined || (await belongsTo(this.engine, run.id, account))) return run;
    throw idIsTaken(id);
  }

  async resume(id: string, asked: Resumption = {}): Promise<RunResult> {
    const order = await this.batches.orderOf(id);
    if (order) return this.batches.resume(id, order, asked);

    const refusal = await this.#refusalOf(id);
    if (refusal) throw new RunError("conflict", refusal);
    return this.#admit(() => this.#requeue(id, asked));
  }

  /** An answered run was let in before, so it goes on even if the queue is full. */
  async answer(id: string, questionId: string, value: unknown): Promise<RunResult> {
    await this.engine.answer(id, questionId, storable(value, "The answer"));

    // A run that began outside the queue is not put there by its answer.
    const run = await this.engine.get(id);
    const order = await this.batches.orderOf(id);
    if (run.status !== "waiting" || (!order && (await this.#refusalOf(id)))) return run;
    const resumed = order
      ? this.batches.resume(id, order, { retryFailed: false })
      : this.#requeue(id, {});
    return resumed.catch(unless("conflict", () => this.engine.get(id)));
  }

  /** The model for steps that name none, if one is named. Throws if its key is missing. */
  async namedModel(): Promise<ModelInfo | undefined> {
    const { overrideModel, model, price, prices } = this.options;
    const spec = overrideModel ?? model ?? process.env.SURETY_MODEL;
    return spec ? this.engine.model(spec, { price, prices }) : undefined;
  }

  async model(): ReturnType<Host["model"]> {
    const found = await this.namedModel().catch(() => undefined);
    return found ?? { id: "unknown", price: this.options.price ?? null };
  }

  follow(id: string, options: Following, onEntry?: (entry: Entry) => unknown): Promise<void> {
    return this.followWith((from) => this.engine.events(id, from), options, onEntry);
  }

  /** Hands over what `read` gives until the run stops, the client leaves or the server closes. */
  followWith<Item extends { seq: number }>(
    read: Reader<Item>,
    options: Following,
    take: (item: Item) => unknown = () => {},
  ): Promise<void> {
    const following = this.#follow(read, options, take).finally(() => {
      this.#followers.delete(following);
    });
    this.#followers.add(following);
    return following;
  }

  /** `last` is done while the store is still open. */
  async close(drainSeconds: number, last?: () => Promise<void>): Promise<void> {
    this.#draining.abort(new RunError("unavailable", "The server is stopping. Try again soon."));
    await atMost(
      drainSeconds,
      this.#working.then(() => this.batches.stopped()),
    );

    this.#closing.abort();
    await atMost(LAST_WORDS_SECONDS, Promise.allSettled(this.#followers));

    // Lets those who followed a run read its result.
    await new Promise(setImmediate);
    await last?.();
    await this.engine.close();
    await this.batches.stopped();
    await this.batches.uploads.close();
  }

  async #follow<Item extends { seq: number }>(
    reader: Reader<Item>,
    { after = 0, signal }: Following,
    take: (item: Item) => unknown,
  ): Promise<void> {
    const stop = new AbortController();
    const listeners = [signal, this.#closing.signal].map((each) => {
      return onAbort(each, () => stop.abort());
    });

    let position = after;
    const read = async (options: { follow?: boolean; signal: AbortSignal }) => {
      for await (const item of reader({ ...options, after: position })) {
        if (signal.aborted) return;
        position = item.seq;
        await take(item);
      }
    };

    try {
      await read({ signal: stop.signal });
      if (this.#closing.signal.aborted) await read({ follow: false, signal });
    } finally {
      for (const stopListening of listeners) stopListening();
    }
  }

  async #work(): Promise<void> {
    const { signal } = this.#draining;
    const hooks = this.#hooks();
    while (this.#concurrency > 0 && !signal.aborted) {
      try {
        await this.engine.work({ concurrency: this.#concurrency, signal, hooks });
      } catch (error) {
        // A store that is away for a moment must not leave the queue without a worker.
        log(error);
        await sleep(RETRY_SECONDS, signal).catch(() => {});
      }
    }
  }

  /** The command line can queue its own run of an app, which this server must not carry out. */
  #hooks(): WorkerHooks {
    const { hooks } = this.options;
    const builders = new Map(hooks?.builders);

    for (const [name, runnable] of this.runnables) {
      const isBound = this.#hasOwnData(name);
      if (builders.has(name) && !isBound) continue;
      builders.set(name, async (id) => {
        const refusal = isBound && (await this.#refusalOf(id));
        if (!refusal) return runnable;
        return workflow({ name, run: () => Promise.reject(invalidInput(refusal)) });
      });
    }

    // A run may have been queued elsewhere, or before the cap was lowered.
    const capped = async (id: string) =>
      settingsFor(this.options, await budgetOf(this.engine, id)).budget;
    return { ...hooks, builders, ...(this.options.budget && { budget: capped }) };
  }

  #hasOwnData(name: string): boolean {
    return this.apps.some(({ runnable, hasOwnData }) => hasOwnData && runnable?.name === name);
  }

  /** Why this server cannot go on with the run, if it cannot. */
  async #refusalOf(id: string): Promise<string | undefined> {
    const { runnable, settings } = await this.engine.started(id);
    const advice = `Go on with it by: surety resume ${id}`;

    if (!this.runnables.has(runnable)) return `This server does not serve "${runnable}". ${advice}`;
    if (!this.#hasOwnData(runnable) || settings.served) return undefined;
    return `This ${runnable} was not started on a server, and has sources of its own. ${advice}`;
  }

  #admit(enqueue: () => Promise<RunResult>): Promise<RunResult> {
    return this.#queue.admit(enqueue, this.#draining.signal);
  }

  /** The stored limits are capped too: the run may have begun elsewhere, with none. It keeps its account. */
  async #requeue(id: string, asked: Resumption): Promise<RunResult> {
    const stored = await budgetOf(this.engine, id);
    const settings = settingsFor(this.options, { ...stored, ...asked.budget });
    return this.engine.resume(id, { ...asked, ...settings, account: undefined, detach: true });
  }

  exists(id: string): Promise<boolean> {
    const found = this.engine.get(id).then(() => true);
    return found.catch(unless("not_found", () => false));
  }
}

async function atMost(seconds: number, work: Promise<unknown>): Promise<void> {
  const done = new AbortController();
  await Promise.race([work, sleep(seconds, done.signal).catch(() => {})]);
  done.abort();
}
