import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import {
  type Budget,
  isRunError,
  type ResumeOptions,
  RunError,
  type RunResult,
} from "../../api.js";
import { type Batch, type BatchEstimate, batch } from "../../batch/index.js";
import { forBatch } from "../../compat/index.js";
import { deferred, idIsTaken, invalidInput } from "../../kit.js";
import { log } from "../errors.js";
import { budgetOf, settingsFor } from "../run-policy.js";
import type { Service } from "../service.js";
import { type Order, Uploads } from "./uploads.js";

const MOST_AT_ONCE = 4;
const PAST_RUNS = 10;
const ABANDONED_MS = 24 * 3600 * 1000;
const TABLE = /\.(?:csv|tsv|tab|jsonl?|ndjson|xls[xmb]?|ods)$/i;

export interface Wanted
  extends Pick<Order, "runnable" | "sheet" | "evidence" | "limit" | "account"> {
  /** Takes a single table as one document. */
  whole?: boolean;
  budget?: Budget;
}

interface UploadEstimate extends BatchEstimate, Pick<Order, "table"> {
  /** Set where the expected cost goes by so many items of earlier runs. */
  earlierItems?: number;
}

/** Batches over uploaded files. They run in this process, as only it has the files. */
export class BatchRunner {
  readonly uploads: Uploads;
  readonly #service: Service;
  /** Each settles when its batch is under way, and when it has stopped. */
  readonly #starting = new Map<string, Promise<RunResult>>();
  readonly #running = new Map<string, Promise<unknown>>();

  constructor(service: Service) {
    this.#service = service;
    this.uploads = new Uploads(service.options);
  }

  /** Undefined unless this is a batch that the server can go on with. */
  async orderOf(id: string): Promise<Order | undefined> {
    const order = await this.uploads.order(id);
    if (!order || !this.#service.takesBatches(order.runnable)) return undefined;
    const { runnable } = await this.#service.engine.started(id);
    return runnable === `${order.runnable}-each` ? order : undefined;
  }

  async estimate(id: string, wanted: Wanted): Promise<UploadEstimate> {
    const { engine } = this.#service;
    const order = await this.#orderFor(id, wanted);
    const settings = this.#settingsOf(order, wanted.budget);
    const estimating = this.#batchOf(id, order).estimate(engine, { ...settings, id });
    const estimate = await estimating.catch(this.#asSent(id));
    const { items, reused, refused, usd, tokens } = estimate;
    const past = tokens === null && usd.expected === null ? await this.#pastCost(order) : undefined;
    if (past) usd.expected = (past.usd / past.items) * (items - reused - refused.length);
    return this.uploads.asSent(id, { ...estimate, table: order.table, earlierItems: past?.items });
  }

  /** What code will ask cannot be foreseen, but its latest runs and batches show what it tends to cost. */
  async #pastCost({
    runnable,
    account,
  }: Order): Promise<{ usd: number; items: number } | undefined> {
    const { engine } = this.#service;
    const past = { usd: 0, items: 0 };
    for (const name of [runnable, `${runnable}-each`]) {
      for (const { id, usage } of await engine.list({
        runnable: name,
        account,
        status: "completed",
        limit: PAST_RUNS,
      })) {
        if (usage.usd === null) return undefined;
        past.usd += usage.usd;
        past.items +=
          name === runnable ? 1 : Number(Object(await engine.get(id)).output?.items ?? 0);
      }
    }
    return past.items > 0 ? past : undefined;
  }

  /** The same request again gives the same run. One with another `limit` goes on with it. */
  start(id: string, wanted: Wanted): Promise<RunResult> {
    const starting = this.#starting.get(id) ?? this.#start(id, wanted);
    this.#starting.set(id, starting);
    return starting.finally(() => this.#starting.delete(id));
  }

  async #start(id: string, wanted: Wanted): Promise<RunResult> {
    const order = await this.#orderFor(id, wanted);
    if (await this.#service.exists(id)) {
      const before = await this.orderOf(id);
      const terms = ({ runnable, table, sheet }: Partial<Order> = {}) => [runnable, table, sheet];
      if (!isDeepStrictEqual(terms(order), terms(before))) {
        throw idIsTaken(id);
      }
      if (before?.limit === order.limit) return this.#service.engine.get(id);
      return this.resume(id, { ...order, items: before?.items }, { budget: wanted.budget });
    }

    if (order.account) await this.#service.engine.accounts.check(order.account);
    const whole = this.#batchOf(id, { ...order, limit: undefined });
    const items = order.limit && (await whole.check().catch(this.#asSent(id))).items;
    return this.#launch(id, { ...order, items }, wanted.budget, false);
  }

  async resume(id: string, order: Order, asked: Pick<ResumeOptions, "budget" | "retryFailed">) {
    const budget = { ...(await budgetOf(this.#service.engine, id)), ...asked.budget };
    return this.#launch(id, order, budget, asked.retryFailed ?? true);
  }

  /** Goes on with the batches that a stop or a crash cut short, and removes files that nobody used. */
  async takeUp(): Promise<void> {
    for (const { id, changedAt } of await this.uploads.all()) {
      if (!(await this.#service.exists(id))) {
        // In a folder that stores may share, a batch that has begun may be another store's.
        const isOurs = this.uploads.isOfOneStore || !(await this.uploads.order(id));
        if (isOurs && Date.now() - changedAt > ABANDONED_MS) await this.uploads.remove(id);
        continue;
      }
      const order = await this.orderOf(id);
      const run = await this.#service.engine.get(id);
      if (!order?.isOpen || !("error" in run) || !/^(?:crashed|cancelled)$/.test(run.error.code))
        continue;

      // A file that kills the process gets one more try, and not one at every start.
      const budget = await budgetOf(this.#service.engine, id);
      await this.#launch(id, order, budget, false, run.error.code !== "crashed").catch(log);
    }
  }

  stopped(): Promise<unknown> {
    return Promise.allSettled(this.#running.values());
  }

  async #launch(
    id: string,
    order: Order,
    budget: Budget | undefined,
    retryFailed: ResumeOptions["retryFailed"],
    isOpen = true,
  ) {
    const { engine, options } = this.#service;
    this.#mustHaveRoom(id);

    const begun = deferred();
    const settings = {
      ...this.#settingsOf(order, budget),
      ...{ id, retryFailed, meta: this.#metaOf(id, order) },
      // A batch's first note follows the commit of its start.
      observe: ({ type }: { type: string }) => void (type === "note" && begun.resolve()),
    };

    const work = async () => {
      await this.uploads.keepOrder(id, { ...order, isOpen });
      const { status } = await this.#batchOf(id, order).run(engine, settings);
      const isCutShort = status === "cancelled" && this.#service.closing;
      if (await this.uploads.order(id))
        await this.uploads.keepOrder(id, { ...order, isOpen: isCutShort });
      if (!isCutShort)
        await options.hooks?.onResult?.(await engine.get(id), `${order.runnable}-each`);
    };
    const running = work().finally(() => this.#running.delete(id));
    this.#running.set(id, running);

    await Promise.race([begun.promise, running]).catch(this.#asSent(id));
    running.catch(log);
    return engine.get(id);
  }

  #mustHaveRoom(id: string): void {
    if (this.#running.has(id)) throw new RunError("conflict", `The batch ${id} is running now.`);
    if (this.#service.draining) throw new RunError("unavailable", "The server is stopping.");
    if (this.#running.size < MOST_AT_ONCE) return;
    throw new RunError(
      "queue_full",
      `${MOST_AT_ONCE} batches are running. Try again when one has ended.`,
    );
  }

  async #orderFor(
    id: string,
    { runnable, sheet, evidence, limit, whole, account }: Wanted,
  ): Promise<Order> {
    if (!this.#service.takesBatches(runnable)) {
      throw new RunError("not_found", `This server runs no batches of "${runnable}".`);
    }
    const [first, second] = await this.uploads.names(id);
    if (first === undefined) throw invalidInput("Send the batch's files first.");

    const table = !second && !whole && TABLE.test(first) ? first : undefined;
    return { runnable, table, sheet, evidence, limit, account };
  }

  /** A policy reads no file that a request names, but the paths of uploads are the server's own. */
  #settingsOf({ runnable, table, account }: Order, budget: Budget | undefined) {
    const { options, runnables } = this.#service;
    const takesPaths = !table && "certificate" in Object(runnables.get(runnable));
    return { ...settingsFor(options, budget), account, ...(takesPaths && { served: undefined }) };
  }

  #optionsOf(id: string, { table = "", sheet, evidence, limit }: Order) {
    return { each: join(this.uploads.folderOf(id), table), sheet, evidence, limit };
  }

  #batchOf(id: string, order: Order): Batch {
    const { each, ...options } = this.#optionsOf(id, order);
    const runnable = this.#service.runnables.get(order.runnable) as Parameters<typeof forBatch>[0];
    return batch(forBatch(runnable), each, options);
  }

  /** With this, `surety resume` can go on with it too. */
  #metaOf(id: string, order: Order): unknown {
    const meta = Object(this.#service.options.meta?.get(order.runnable));
    if (meta.command !== "run") return undefined;
    return { ...meta, options: { ...meta.options, batch: this.#optionsOf(id, order) } };
  }

  #asSent(id: string): (error: unknown) => never {
    return (error) => {
      if (isRunError(error)) error.message = this.uploads.asSent(id, error.message);
      throw error;
    };
  }
}
