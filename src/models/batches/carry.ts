import { shortHash } from "../../core/base/hash.js";
import { overspentError } from "../../core/budget/balance.js";
import type { Reservation } from "../../core/budget/reservation.js";
import { assumed, type Charge } from "../../core/budget/spend.js";
import type { SentBatch } from "../../core/journal/batches.js";
import type { StepStarted } from "../../core/journal/entries.js";
import type { Model, ModelRequest } from "../../core/model.js";
import type { OpenStep } from "../../core/steps/step.js";
import { faultOf, type Priced } from "../choice.js";
import type { Billed, PaidRequest } from "../paid-call.js";
import { bill, termsOf } from "../paid-call.js";
import { parseBody } from "../providers/failure.js";
import type { Carried, Outcome } from "./api.js";
import type { Outbox } from "./outbox.js";
import type { Provider } from "./provider.js";
import { errorOf } from "./unanswered.js";

/** Short enough to stay in its entry. */
const REFUSAL_CHARACTERS = 1000;

/** One try of one call. `earlier` is set where a former session sent it. */
export interface Try<Reply> {
  provider: Provider;
  tariff: Priced<Model>["tariff"];
  request: PaidRequest<Reply>;
  reservation: Reservation;
  tries: number;
  earlier?: StepStarted;
}

/** Takes one try's request to a batch, reads what comes back, and settles its reservation. */
export async function carry<Reply extends Billed>(
  open: OpenStep,
  outbox: Outbox,
  attempt: Try<Reply>,
) {
  const { scope, ended } = open;
  const { session, signal } = scope;
  const { provider, tariff, request, reservation, tries } = attempt;
  const { charge: reserved } = reservation;
  const priced = { model: provider.model, tariff };

  let earlier = attempt.earlier?.batched;
  const refusals: { status: number; said: string }[] = [];
  /** The journal has it in a batch, from which nothing has come yet. */
  let isOut = earlier !== undefined;
  let charge: Charge | undefined;
  let endWork = session.beginWork();

  function outcomeOf({ body, ...like }: Carried): Promise<Outcome> {
    if (earlier) {
      const batch = session.history.batches.get(earlier.label) as SentBatch;
      return outbox.collector.outcomeOf(batch, earlier.index, provider);
    }
    const text = JSON.stringify(body);
    function record(label: string, index: number): void {
      const hash = shortHash(text);
      open.start({
        ...termsOf(priced, reservation),
        batched: {
          label,
          index,
          reserved,
          hash,
          tries,
          ...(refusals.length > 0 && { refusals: [...refusals] }),
        },
        ...request.started(),
      });
      session.ledger.park(reservation);
      isOut = true;
    }
    return outbox.post({
      ...like,
      scope,
      provider,
      body: text,
      nanoUsd: reserved.nanoUsd ?? 0,
      record,
    });
  }

  // The adapter calls this again for each plainer form that it tries after a refusal.
  const carrier: ModelRequest["carrier"] = async (sent) => {
    const known = earlier?.refusals?.[refusals.length];
    if (known && shortHash(JSON.stringify(sent.body)) !== earlier?.hash) {
      refusals.push(known);
      return { status: known.status, body: parseBody(known.said) as never };
    }

    const waiting = outcomeOf(sent);
    endWork();
    session.underWay.delete(scope);
    const outcome = await waiting.finally(() => {
      endWork = session.beginWork();
    });
    signal.throwIfAborted();
    session.underWay.add(scope);
    const isOurCancel =
      earlier !== undefined && session.history.cancelledBatches.has(earlier.label);
    [earlier, isOut] = [undefined, false];

    const mayBeBilled =
      "status" in outcome ? outcome.status < 300 : "lost" in outcome && outcome.lost === "missing";
    charge = mayBeBilled ? assumed(reserved) : undefined;
    if (!("status" in outcome)) throw errorOf(outcome, provider, isOurCancel);
    if (!mayBeBilled) {
      refusals.push({
        status: outcome.status,
        said: JSON.stringify(outcome.body).slice(0, REFUSAL_CHARACTERS),
      });
    }
    return outcome;
  };

  try {
    const reply = await request.send(reservation.cap, signal, carrier);
    if (reply.usage) charge = bill(scope, priced, reservation, reply.usage);
    return reply;
  } catch (error) {
    const { usage } = faultOf(error);
    if (usage) charge = bill(scope, priced, reservation, usage);
    throw error;
  } finally {
    endWork();
    session.underWay.delete(scope);
    if (isOut) {
      session.ledger.attend(reservation, -1);
    } else {
      session.ledger.settle(reservation, charge);
      [ended.charge, ended.collected] = [charge, reservation.parked];
      if (scope.recorded) session.history.parked.delete(scope.recorded);
      const isSurprise =
        (charge?.nanoUsd ?? 0) > (reserved.nanoUsd ?? 0) ||
        (charge?.outputTokens ?? 0) > reserved.outputTokens;
      const overspent = isSurprise && overspentError(scope.balance);
      if (overspent) session.halt(overspent);
    }
  }
}
