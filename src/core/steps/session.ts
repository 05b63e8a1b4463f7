import { type Deferred, deferred, sharedController } from "../base/async.js";
import { RunError } from "../base/errors.js";
import { Ledger } from "../budget/ledger.js";
import { addCharge, assumed, type Charge, noSpend } from "../budget/spend.js";
import type { Throttle } from "../budget/throttle.js";
import type { Entry, RunSettings } from "../journal/entries.js";
import type { Lease, Summary } from "../journal/store.js";
import { JournalWriter } from "../journal/writer.js";
import type { EmbeddingModel, EmbeddingSpec, Model, ModelSpec } from "../model.js";
import { Clock } from "./clock.js";
import { Delivery } from "./delivery.js";
import { Gate } from "./gate.js";
import type { History } from "./history.js";
import type { Recorded } from "./recorded.js";
import type { Reply } from "./reply.js";
import { Scope } from "./scope.js";
import { StoppedBranches } from "./stopped-branches.js";
import type { Context, Runnable, TurnContext } from "./types.js";
import { Unawaited } from "./unawaited.js";
import { type Attend, Waits } from "./waits.js";

/** What the engine lends to a run. */
export interface Services {
  context(scope: Scope): Context;
  /** The model for a step that names `spec`, or none. */
  model(spec: ModelSpec | undefined, signal: AbortSignal): Promise<Model>;
  /** The models that take over from that one: those that the step names, then the run's. */
  fallbacks(specs: ModelSpec[] | undefined, signal: AbortSignal): Promise<Model[]> | undefined;
  embedder(spec: EmbeddingSpec): Promise<EmbeddingModel>;
  throttle(modelId: string): Throttle;
  /** Tells the user now, outside the journal. With `once`, not if the engine has said it before. */
  tell(text: string, once?: boolean): void;
}

export interface SessionSetup {
  id: string;
  /** `scratch` is a lone `ask`: nothing is recorded, so order does not matter. */
  mode: "live" | "replay" | "scratch";
  history: History;
  settings: RunSettings;
  services: Services;
  lease?: Lease;
  observe?(entry: Entry): void;
}

/** One process's work on one run: the state that its steps share. */
export class Session {
  readonly id: string;
  readonly mode: SessionSetup["mode"];
  readonly history: History;
  readonly settings: RunSettings;
  readonly services: Services;
  readonly journal: JournalWriter;
  readonly clock: Clock;
  readonly gate: Gate;
  readonly root: Scope;
  readonly ledger = new Ledger();
  readonly waits = new Waits();
  readonly unawaited = new Unawaited();
  readonly stoppedBranches: StoppedBranches = new StoppedBranches(this);
  readonly delivery = new Delivery((error) => this.halt(error));

  readonly #controller = sharedController();
  readonly #halted: Deferred<unknown> = deferred();
  #lifting = false;
  /** Set by whoever watches for the run going quiet. */
  onBlocked: () => void = () => {};
  /** Puts a question to a person in this process. */
  prompt?: Attend;
  /** Waits that are looked at keep the run in this process. */
  keepWaiting = false;
  /** Set in a turn of a thread. */
  thread?: TurnContext;
  reply?: Reply;
  stopped = false;
  /** Somebody will see what calls cost, so prices are looked up even with no dollar limit. */
  showsCost: boolean;
  /** The root runnable has begun; a workflow there needs no step around it. */
  entered = false;

  #atWork = 0;
  /** Tools and paid calls under way, which the run sees through before it ends. */
  readonly underWay = new Set<Scope>();
  readonly reservations = new Set<Charge>();

  /** The journal position of the failure behind each error that a step has thrown. */
  readonly origins = new WeakMap<object, number>();
  /** That position for the first failure since a step was last begun. */
  freshFailure?: number;

  constructor({ id, mode, history, settings, services, lease, observe }: SessionSetup) {
    this.id = id;
    this.mode = mode;
    this.showsCost = mode !== "scratch";
    this.history = history;
    this.settings = settings;
    this.services = services;
    this.clock = new Clock(history.clock);
    this.gate = new Gate(mode !== "replay" && history.claims.unclaimed === 0, () =>
      this.onBlocked(),
    );
    this.journal = new JournalWriter({
      lease,
      observe,
      lastSeq: history.lastSeq,
      summary: () => this.summary("running"),
      moreIsComing: () => this.delivery.flowing,
      onFailure: (error) => this.abort(error),
    });
    this.root = new Scope(this, undefined, "", "run", settings.budget);
    for (const { batched } of history.parked.values()) {
      if (batched) this.ledger.countParked(batched.reserved, 1);
    }
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  get tripwire(): boolean {
    return this.mode !== "scratch";
  }

  /** Resolves with the error that stops the run from outside its code. */
  get halted(): Promise<unknown> {
    return this.#halted.promise;
  }

  /** Runs the run's own code, and then any step that it has started and not awaited. */
  async runCode(runnable: Runnable, input: unknown): Promise<unknown> {
    const output = await this.root.enter((ctx) => runnable.invoke(ctx, input as never));
    await this.unawaited.finish();
    return output;
  }

  /** Ends the run where it stands, out of reach of any `catch`. */
  halt(error: unknown): void {
    this.root.closed = true;
    this.#halted.resolve(error);
  }

  /** Halts, and also stops every request, wait and child. */
  abort(reason: unknown): void {
    this.halt(reason);
    this.#controller.abort(reason);
  }

  /** Ends this process's part in the run, and frees what its steps hold open. */
  stop(): void {
    this.stopped = true;
    this.delivery.stop();
    this.stoppedBranches.stop();
    this.#controller.abort(new RunError("cancelled", "The run has stopped."));
  }

  claim(step: Recorded, inside?: "claim" | "exempt"): void {
    this.history.claims.claim(step);
    if (inside) this.history.claims.eachInside(step, inside);
    if (this.gate.open || this.#lifting || this.history.claims.unclaimed > 0) return;

    // Behind every recorded result, any of which may yet fail a branch or turn out changed.
    this.#lifting = true;
    if (this.mode === "live") {
      this.delivery.push(this.history.lastSeq + 0.5, () => this.gate.lift());
    }
  }

  /** A tool that waits for a step which is not at work may wait for ever, so it does not count. */
  hasWorkUnderWay({ evenAborted }: { evenAborted: boolean }): boolean {
    if (this.reservations.size > 0 || !this.delivery.idle) return true;
    return [...this.underWay].some(
      ({ signal, openSteps, sideEffect }) =>
        (evenAborted || !signal.aborted) && (openSteps === 0 || (sideEffect && this.busy)),
    );
  }

  /** The engine's own I/O. Where it runs again over a record, it must not reorder results. */
  ownWork<T>(scope: Scope, work: Promise<T>): Promise<T> {
    return this.whileBusy(scope.recorded ? this.delivery.hold(work) : work);
  }

  /** Some step is doing work of its own, as opposed to waiting for other steps or for people. */
  get busy(): boolean {
    return this.#atWork > 0;
  }

  get atWork(): number {
    return this.#atWork;
  }

  /** Counts as busy until the function that it returns is called, once. */
  beginWork(): () => void {
    this.#atWork++;
    return this.#endWork;
  }

  readonly #endWork = (): void => void this.#atWork--;

  whileBusy<T>(work: T | Promise<T>): Promise<T> {
    const endWork = this.beginWork();
    const promise = Promise.resolve(work);
    promise.then(endWork, endWork);
    return promise;
  }

  summary(status: Summary["status"]): Omit<Summary, "lastSeq"> {
    const inFlight = noSpend();
    for (const reserved of this.reservations) addCharge(inFlight, assumed(reserved));
    const questions = this.waits.open().map(({ shown, seq }) => ({ id: shown.id, seq }));
    const parked = this.ledger.parked.calls > 0 ? this.ledger.parked.nanoUsd : undefined;
    return { status, spent: { ...this.root.balance.spent }, inFlight, questions, parked };
  }
}
