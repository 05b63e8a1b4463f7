import { type Context, isRunError, RunError, type RunResult, type Schema } from "../../api.js";
import { compile, fromErrorData, newRunId, partsMark, sleep } from "../../kit.js";
import { DEFAULT_CONCURRENCY } from "../task.js";
import { Gatherer, type Part } from "./gather.js";
import { launcherOf, type Whole } from "./launch.js";
import { batchPart, PART, type PartInput, partsOf, rulesOf } from "./part.js";
import { OpenRows } from "./rows.js";
import { amountOf, NOTHING, Shares, spentOf } from "./shares.js";

const SMALLEST_SPLIT = 200;
const MOST_PARTS_AT_ONCE = 256;
const LOOK_EVERY_SECONDS = 0.2;

/** Undefined if the batch is better done as one run, or was begun as one. */
export async function splitOf(
  whole: Whole,
  ctx: Context,
  share?: boolean,
): Promise<Split | undefined> {
  const { engine, plan } = whole;
  if (!rulesOf(plan.target)) return undefined;
  if ((await partsOf(engine, ctx.runId)).length > 0) return new Split(whole, ctx);
  // A trial on a few rows is split too, or the full run after it could not be.
  if (!share || plan.available < SMALLEST_SPLIT) return undefined;

  for await (const { type } of engine.events(ctx.runId, { follow: false })) {
    if (type === "step.started") return undefined;
  }
  return new Split(whole, ctx);
}

/**
 * A batch as many queued runs. The process that holds the batch's own run hands out the budget
 * and gathers the answers. It runs parts too, one at a time, so it needs no worker.
 */
export class Split {
  /** A part has been given work in this session. */
  hasBegun = false;

  readonly #whole: Whole;
  readonly #rows: OpenRows;
  /** What every part's input has beside its rows. */
  readonly #common: Omit<PartInput, "rows" | "local">;
  readonly #gatherer: Gatherer;
  readonly #ctx: Context;
  readonly #shares: Shares;
  readonly #all: Part[] = [];
  readonly #waiting: Part[] = [];
  readonly #active = new Set<Part>();
  /** The part that this process is running. */
  #own?: { part: Part; running: Promise<unknown> };
  #working?: Promise<void>;

  constructor(whole: Whole, ctx: Context) {
    const { engine, plan, results, shared } = whole;
    const schema = compile(plan.target.output as Schema);
    const terms = rulesOf(plan.target) as PartInput["terms"];
    this.#common = { schema: schema.json, terms, concurrency: plan.options.concurrency, shared };
    this.#rows = new OpenRows(results, schema, { ...plan, shared });
    this.#whole = whole;
    this.#ctx = ctx;
    this.#shares = new Shares(whole.settings.budget);
    this.#gatherer = new Gatherer({
      engine,
      rows: this.#rows,
      shares: this.#shares,
      common: this.#common,
    });
  }

  run(): Promise<void> {
    this.#working = this.#work();
    return this.#working;
  }

  /** However the batch ended, no part goes on spending, and what they have paid for is gathered. */
  async stop(): Promise<void> {
    await this.#working?.catch(() => {});
    await this.#cancel([...this.#active]);
  }

  async #work(): Promise<void> {
    const { signal } = this.#ctx;
    await this.#rows.read();
    await this.#takeStock();
    this.hasBegun = this.#waiting.length + this.#active.size > 0;

    while (this.#waiting.length + this.#active.size > 0) {
      await this.#launchWaiting();
      const pause = sleep(LOOK_EVERY_SECONDS, signal);
      await Promise.race([pause, this.#own?.running ?? pause]);
      signal.throwIfAborted();
      if (this.#gatherer.fault) throw this.#gatherer.fault;
      await this.#look();
    }
  }

  /** Reads what earlier sessions have left, and puts the rows that no part has into new ones. */
  async #takeStock(): Promise<void> {
    const [{ engine }, rows] = [this.#whole, this.#rows];

    for (const { id, status, usage } of await partsOf(engine, this.#ctx.runId)) {
      const part: Part = { id, keys: [], read: 0, costs: [], misfits: [], spent: spentOf(usage) };
      await this.#gatherer.read(part);
      if (isActive(status)) {
        part.ceiling = amountOf(part.budget);
        this.#active.add(part);
      }
      this.#all.push(part);
      this.#shares.add(part);
    }

    const overdrawn = this.#shares.isOverdrawn();
    const unwanted = [...this.#active].filter(({ outdated }) => outdated || overdrawn);
    await this.#cancel(unwanted);
    const misfits = new Set(this.#all.flatMap((part) => part.misfits.splice(0)));

    // A row belongs to the newest part that has it. If that is shared and its answer was turned
    // down here, the row belongs to none.
    const homeless = new Set(rows.keys());
    for (const part of this.#all.toReversed()) {
      const isOwn = (key: string) => (part.local || !misfits.has(key)) && homeless.delete(key);
      part.keys = part.keys.map((key) => (!part.outdated && isOwn(key) ? key : ""));
      const isNeeded = part.keys.some((key) => key !== "");
      if (isNeeded && !this.#active.has(part)) this.#waiting.unshift(part);
    }
    this.#plan([...homeless].filter((key) => !misfits.has(key)));
    const turnedDown = [...misfits].filter((key) => homeless.has(key));
    this.#plan(turnedDown, true);
  }

  #plan(keys: string[], local?: true): void {
    for (const ofPart of this.#rows.inParts(keys)) {
      const id = `${this.#ctx.runId.slice(0, 180)}.${newRunId()}`;
      const part = { id, keys: ofPart, read: 0, costs: [], misfits: [], spent: NOTHING, local };
      this.#all.push(part);
      this.#waiting.push(part);
    }
  }

  async #launchWaiting(): Promise<void> {
    while (this.#active.size < MOST_PARTS_AT_ONCE && !this.#ctx.signal.aborted) {
      const part = this.#waiting[0];
      if (!part || (part.local && this.#own)) return;
      const budget = this.#shares.grant(part, this.#waiting.length);
      if (!budget) return;

      this.#waiting.shift();
      this.#active.add(part);
      const input = () => ({
        ...this.#common,
        local: part.local,
        rows: this.#rows.prompts(part.keys),
      });
      const launch = await launcherOf(this.#whole, this.#ctx, part, budget, input);
      part.tried = true;
      if (part.local) this.#runHere(part, launch());
      else await launch();
    }
  }

  #runHere(part: Part, result: Promise<RunResult>): void {
    const running = result
      .catch((error) => {
        // A worker was quicker.
        if (!isRunError(error) || error.code !== "conflict") this.#gatherer.fault ??= error;
      })
      .finally(() => {
        this.#own = undefined;
      });
    this.#own = { part, running };
  }

  async #look(): Promise<void> {
    const { engine } = this.#whole;
    const query = { fingerprint: partsMark(this.#ctx.runId), runnable: PART, limit: Infinity };
    const queued = await engine.list({ ...query, status: "queued" });
    const running = await engine.list({ ...query, status: "running" });
    const listed = new Map([...queued, ...running].map((run) => [run.id, run]));

    for (const part of [...this.#active]) {
      const run = listed.get(part.id);
      if (!run && part !== this.#own?.part) await this.#follow(part, await engine.get(part.id));
      // A provider that is down should be found out before every part has failed every row.
      else if (run?.status === "running" && !this.#gatherer.outage.hasAnswered)
        await this.#gatherer.read(part);
    }
    if (this.#gatherer.fault) throw this.#gatherer.fault;

    const free = [...this.#active].find(({ id }) => listed.get(id)?.status === "queued");
    if (free && !this.#own && !this.#waiting[0]?.local) {
      const options = { runnable: batchPart(), signal: this.#ctx.signal };
      this.#runHere(free, engine.resume(free.id, options));
    }
  }

  /** Decides what comes of a part that seems to have stopped. */
  async #follow(part: Part, result: RunResult): Promise<void> {
    if (isActive(result.status)) return;

    await this.#settle(part, result);
    const misfits = part.misfits.splice(0);
    part.keys = part.keys.map((key) => (misfits.includes(key) ? "" : key));
    this.#plan(misfits, true);

    const error = "error" in result ? result.error : undefined;
    if (!error && !part.local) {
      this.#shares.learnFrom(part, this.#common.concurrency ?? DEFAULT_CONCURRENCY);
    }
    if (!part.keys.some((key) => this.#rows.has(key))) return;

    const unit = error?.code === "budget" ? error.details?.unit : undefined;
    const wasShort = unit === "usd" || unit === "tokens";
    if (wasShort && part.hasAll) throw this.#shares.exhausted(unit);
    if (wasShort || !part.tried) this.#waiting.unshift(part);
    else if (error) throw fromErrorData(error);
    else throw new RunError("error", `The run ${part.id} ended without all of its answers.`);
  }

  async #cancel(parts: Part[]): Promise<void> {
    const { engine } = this.#whole;
    const cancelled = parts.map(async (part) => {
      // A part that could not even be stored has spent nothing.
      const result = await engine.cancel(part.id).catch((error) => {
        if (!isRunError(error) || error.code !== "not_found") throw error;
      });
      if (result && !isActive(result.status)) await this.#settle(part, result);
    });
    await Promise.all(cancelled);
  }

  #settle(part: Part, { usage }: RunResult): Promise<void> {
    this.#active.delete(part);
    this.#shares.settle(part, spentOf(usage));
    return this.#gatherer.read(part);
  }
}

function isActive(status: RunResult["status"]): boolean {
  return status === "queued" || status === "running";
}
