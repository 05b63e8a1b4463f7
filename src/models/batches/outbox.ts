import { randomBytes } from "node:crypto";
import { type Deferred, deferred } from "../../core/base/async.js";
import { formatUsd, plural } from "../../core/base/words.js";
import { NANO_PER_USD } from "../../core/budget/spend.js";
import type { SentBatch } from "../../core/journal/batches.js";
import { Scope } from "../../core/steps/scope.js";
import type { Session } from "../../core/steps/session.js";
import { classify } from "../providers/classify.js";
import { failureOf } from "../providers/failure.js";
import { type Carried, type Outcome, patiently } from "./api.js";
import { Collector } from "./collector.js";
import type { Provider } from "./provider.js";

const TICK_MS = 20;
/** Work that goes on and on, such as a slow tool, holds back the requests that are ready no longer. */
const LONGEST_GATHERING_MS = 30_000;
/** Well under both providers' limits, since a batch is put together in memory. */
const MOST_BYTES = 100_000_000;
const TOO_LARGE = 413;

/** A request that waits to be sent. */
export interface Posted extends Omit<Carried, "body"> {
  scope: Scope;
  provider: Provider;
  body: string;
  nanoUsd: number;
  /** Writes its place in a batch to the journal. */
  record(label: string, index: number): void;
}

type Queued = Posted & { outcome: Deferred<Outcome> };

const outboxes = new WeakMap<Session, Outbox>();

/** Gathers a session's requests until all its branches stand still, and sends them as batches. */
export class Outbox {
  readonly #session: Session;
  readonly collector: Collector;
  #queue: Queued[] = [];
  #gathering = false;
  #lastJoined = 0;
  #begun?: Deferred<void>;
  /** Settles once the steps of earlier batches have been reached, whose room new calls may wait for. */
  readonly begun: Promise<void> | undefined;

  static of(session: Session): Outbox {
    if (!outboxes.has(session)) outboxes.set(session, new Outbox(session));
    return outboxes.get(session) as Outbox;
  }

  private constructor(session: Session) {
    this.#session = session;
    this.collector = new Collector(session);
    if (session.ledger.parked.calls === 0) return;
    this.#begun = deferred();
    this.begun = this.#begun.promise;
    this.#gather();
  }

  post(request: Posted): Promise<Outcome> {
    const outcome = deferred<Outcome>();
    this.#queue.push({ ...request, outcome });
    this.#gather();
    return outcome.promise;
  }

  #gather(): void {
    this.#lastJoined = performance.now();
    if (this.#gathering) return;
    this.#gathering = true;
    // Busy, so that the run is not let go as waiting while it has requests to send.
    this.#session.whileBusy(this.#sendAll()).catch((error) => this.#session.halt(error));
  }

  async #sendAll(): Promise<void> {
    do {
      await this.#standstill();
      if (this.#begun) {
        this.#begun.resolve();
        this.#begun = undefined;
        await this.#standstill();
      }
      const queue = this.#queue;
      this.#queue = [];
      for (const requests of bundled(queue)) await this.#send(requests);
    } while (this.#queue.length > 0);
    this.#gathering = false;
  }

  async #standstill(): Promise<void> {
    const session = this.#session;
    for (let still = 0, before = ""; still < 2 && !session.stopped; ) {
      await new Promise((resolve) => setTimeout(resolve, TICK_MS));
      const now = `${this.#queue.length} ${session.delivery.delivered}`;
      const isIdle = session.atWork === 1 && session.delivery.idle && now === before;
      still = isIdle || performance.now() - this.#lastJoined > LONGEST_GATHERING_MS ? still + 1 : 0;
      before = now;
    }
  }

  async #send(all: Queued[]): Promise<void> {
    const session = this.#session;
    const isWanted = ({ scope }: Queued) => !scope.isClosed() && !scope.signal.aborted;
    const requests = all.filter(isWanted);
    for (const { outcome } of all.filter((each) => !isWanted(each)))
      outcome.resolve({ lost: "unsent" });
    if (!requests[0] || session.stopped) return;

    const { provider } = requests[0];
    const batch: SentBatch = {
      label: `surety-${randomBytes(12).toString("hex")}`,
      model: provider.model.id,
      origin: provider.endpoint.url.origin,
      count: requests.length,
      at: Date.now(),
    };
    const fault = await this.#submit(batch, requests);
    if (!fault) {
      for (const [index, { outcome }] of requests.entries()) {
        this.collector.outcomeOf(batch, index, provider).then(outcome.resolve, outcome.reject);
      }
    } else if (classify(fault.facts).fault.status !== TOO_LARGE) {
      for (const { outcome } of requests) outcome.resolve({ refusal: fault });
    } else if (requests.length === 1) {
      requests[0].outcome.resolve({ status: TOO_LARGE, body: "It is too large for a batch." });
    } else {
      await this.#send(requests.slice(0, requests.length >> 1));
      await this.#send(requests.slice(requests.length >> 1));
    }
  }

  /** Gives a fault only where it is certain that the provider has made no batch. */
  async #submit(batch: SentBatch, requests: Queued[]) {
    const session = this.#session;
    const first = requests[0] as Queued;
    const bodies = requests.map(({ body }) => body);
    let submit: () => Promise<string>;
    try {
      submit = await patiently(() => first.provider.api.prepare(batch.label, first, bodies));
    } catch (error) {
      return failureOf(error);
    }
    if (session.root.closed) return undefined;

    // A run that is stopped now stays a moment, to record the id.
    const sending = new Scope(session, session.root, "~sending", "sending");
    session.underWay.add(sending);
    try {
      for (const [index, request] of requests.entries()) request.record(batch.label, index);
      await session.journal.committed(this.collector.record(batch));
      batch.id = await submit();
      await session.journal.committed(this.collector.record(batch));
    } catch (error) {
      const failure = failureOf(error);
      const { rejected, status = 0 } = classify(failure.facts).fault;
      return rejected && status < 500 ? failure : undefined;
    } finally {
      session.underWay.delete(sending);
    }

    const usd = requests.reduce((sum, { nanoUsd }) => sum + nanoUsd, 0) / NANO_PER_USD;
    session.services.tell(
      `Sent ${plural(batch.count, "request")} to ${batch.model} as the batch ${batch.id}` +
        `${usd > 0 ? `, for at most ${formatUsd(usd)}` : ""}. It may take 24 hours.`,
    );
    return undefined;
  }
}

/** A batch has one model and one endpoint, and keeps within the provider's limits. */
function bundled(requests: Queued[]): Queued[][] {
  const bundles: { requests: Queued[]; bytes: number }[] = [];
  for (const request of requests) {
    const { provider, path, betas } = request;
    const bytes = Buffer.byteLength(request.body);
    const open = bundles.findLast(
      ({ requests: [first] }) =>
        first?.provider === provider && first.path === path && first.betas === betas,
    );
    if (
      open &&
      open.requests.length < provider.api.mostRequests &&
      open.bytes + bytes <= MOST_BYTES
    ) {
      open.requests.push(request);
      open.bytes += bytes;
    } else {
      bundles.push({ requests: [request], bytes });
    }
  }
  return bundles.map((bundle) => bundle.requests);
}
