import { sharedController } from "../core/base/async.js";
import { RunError, setupError } from "../core/base/errors.js";
import { usageOf } from "../core/budget/spend.js";
import type { Entry } from "../core/journal/entries.js";
import { dataAt } from "../core/journal/read.js";
import {
  CANCEL,
  type JournalSource,
  type Lease,
  type RunRow,
  type Store,
} from "../core/journal/store.js";
import { History } from "../core/steps/history.js";
import { outsideRun } from "../core/steps/scope.js";
import { Session } from "../core/steps/session.js";
import type { Runnable } from "../core/steps/types.js";
import { endEarlierStakes, openAllowance } from "./accounts/line.js";
import { drive, REQUEUE } from "./drive.js";
import type { Models } from "./models.js";
import { resumeEntries } from "./resume-entries.js";
import { endingCommit, resultOf, rowOf } from "./runs.js";
import { type Probation, Suspects, verdictOn } from "./suspects.js";
import { asTurn } from "./threads/turn.js";
import type { ResumeOptions, RunResult } from "./types.js";

/** Where an OpenTelemetry SDK registers itself. Looking here costs no import. */
const OTEL = Symbol.for("opentelemetry.js.api.1");

export interface Opening extends ResumeOptions {
  /** The run was created a moment ago, so it is not being resumed. */
  fresh?: boolean;
  byWorker?: boolean;
}

interface OpenSession {
  session?: Session;
  byWorker?: boolean;
  /** Set for a run that may be what killed a worker. */
  probation?: Probation;
}

/** Opens sessions on stored runs, and knows which are open in this process. */
export class Sessions {
  readonly #models: Models;

  readonly #open = new Map<Promise<RunResult>, OpenSession>();
  readonly #suspects = new Suspects();
  readonly #closing = sharedController();

  constructor(models: Models) {
    this.#models = models;
  }

  /** The caller hands over the lease, which is let go whatever happens. */
  run(
    store: Store,
    id: string,
    lease: Lease,
    runnable: Runnable,
    opening: Opening,
  ): Promise<RunResult> {
    const state: OpenSession = { byWorker: opening.byWorker };
    const session = outsideRun(() => this.#session(store, id, lease, runnable, opening, state));
    const result = session.finally(() => {
      this.#open.delete(result);
      state.probation?.end();
      return lease.abandon();
    });
    this.#open.set(result, state);
    return result;
  }

  /** Stops every run at once. A worker's runs go back in the queue. */
  async close(): Promise<void> {
    this.#closing.abort();
    for (const { session, byWorker } of this.#open.values())
      session?.abort(closingReason(byWorker));
    await Promise.allSettled(this.#open.keys());
  }

  async #session(
    store: Store,
    id: string,
    lease: Lease,
    runnable: Runnable,
    opening: Opening,
    state: OpenSession,
  ): Promise<RunResult> {
    const source = store.journal(id);
    const row = await rowOf(store, id);
    const history = await historyFor(source, opening);
    const started = await dataAt(source, 1, "run.started");

    const afterCrash = row.status === "running" && !opening.fresh;
    if (opening.byWorker && afterCrash) {
      const verdict = verdictOn(history);
      if (verdict) {
        await lease.release(endingCommit(row, "failed", verdict));
        return resultOf(store, await rowOf(store, id));
      }

      const { signal } = this.#closing;
      state.probation = await this.#suspects.probationFor(history, signal);
      // A worker that stops meanwhile leaves the run as it found it.
      if (signal.aborted) return { id, status: "queued", usage: usageOf(row.spent) };
    }

    if (!opening.fresh && !opening.byWorker) await lease.discard(CANCEL);

    const payer = history.settings.account;
    if (history.parked.size > 0 && (opening.account ?? payer) !== payer) {
      throw setupError(
        `The run ${id} has a batch at its provider. Until that is collected, it keeps its account.`,
      );
    }
    if (payer && !opening.fresh) await endEarlierStakes(store, payer, row);

    const entries = opening.fresh
      ? []
      : resumeEntries(history, opening, afterCrash, this.#models.defaultModel);
    const lastSeq = history.lastSeq;
    for (const entry of entries) history.apply(entry);
    history.lastSeq = lastSeq;

    const { settings } = history;
    const services = this.#models.services(settings, opening);
    const observe = await this.#observers(row, opening, state);
    const session = new Session({ id, mode: "live", history, settings, services, lease, observe });
    state.session = session;
    if (opening.fresh) {
      observe?.({ seq: 1, at: row.createdAt, type: "run.started", key: "", data: started });
    }
    for (const { type, key, data } of entries) session.journal.append(type, key, data);

    if (opening.detach) {
      await session.journal.close(undefined, {
        ...session.summary("queued"),
        questions: row.questions,
      });
      return resultOf(store, await rowOf(store, id));
    }

    // Stored before the code runs, so that code which kills its process is still counted.
    await Promise.race([session.journal.committed(lastSeq + entries.length), session.halted]);
    if (this.#closing.signal.aborted) session.abort(closingReason(opening.byWorker));
    const code = asTurn(runnable, started, { store, byWorker: opening.byWorker });
    if (!settings.account) return drive(session, lease, code, started.input, opening);

    const allowance = await openAllowance(store, settings.account, session);
    session.ledger.allowance = allowance;
    return drive(session, lease, code, started.input, opening).finally(() => allowance.close());
  }

  async #observers(
    { id, runnable }: RunRow,
    { observe }: Opening,
    state: OpenSession,
  ): Promise<Opening["observe"]> {
    const { probation } = state;
    const trace = await traceIfAsked(id, runnable);
    const endProbation =
      probation && ((entry: Entry) => probation.observe(entry, state.session?.journal));
    const all = [trace, observe, endProbation].filter((each) => each !== undefined);
    if (all.length < 2) return all[0];
    return (entry) => {
      for (const each of all) each(entry);
    };
  }
}

async function traceIfAsked(runId: string, runnable: string): Promise<Opening["observe"]> {
  const registered = (globalThis as { [OTEL]?: { trace?: unknown } })[OTEL];
  if (!registered?.trace) return undefined;
  return (await import("./tracing/spans.js")).spanObserver(runId, runnable);
}

async function historyFor(source: JournalSource, opening: Opening): Promise<History> {
  const history = await History.load(source, opening.acceptChanges === true);
  const hasPrice = [opening, history.settings].some(({ price, prices }) => price || prices);
  return hasPrice && history.seals.haveUnpricedCalls ? History.load(source) : history;
}

function closingReason(byWorker: boolean | undefined): RunError {
  return byWorker ? REQUEUE : new RunError("cancelled", "The engine was closed.");
}
