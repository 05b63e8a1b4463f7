import { abortable } from "../core/base/async.js";
import { toErrorData } from "../core/base/errors.js";
import { overspentError } from "../core/budget/balance.js";
import { billingOf, learn } from "../core/budget/billing.js";
import { chargeOf, worstCost } from "../core/budget/cost.js";
import type { Reservation, WorstCase } from "../core/budget/reservation.js";
import { assumed, type Charge } from "../core/budget/spend.js";
import type { StepStarted } from "../core/journal/entries.js";
import type { ModelRequest, RateLimit, TokenUsage } from "../core/model.js";
import type { Scope } from "../core/steps/scope.js";
import type { OpenStep } from "../core/steps/step.js";
import type { OutputCap } from "./cap.js";
import { type Choice, faultOf, type Payee, type Priced } from "./choice.js";
import { secondsAllowed, withDeadline } from "./deadline.js";

/** One request to one model, of any kind that costs money. */
export interface PaidRequest<Reply> {
  /** The most that the input can take. A `counted` bound already holds the provider's own part. */
  input: { tokens: number; counted?: boolean };
  cap: OutputCap;
  rateLimits?: RateLimit[];
  /** What the journal keeps of the request. Called as it leaves. */
  started(): Partial<StepStarted>;
  /** A reply without `usage` is charged the whole reservation. */
  send(
    maxOutputTokens: number,
    signal: AbortSignal,
    carrier?: ModelRequest["carrier"],
  ): Promise<Reply>;
}

export interface Billed {
  usage?: TokenUsage;
}

/**
 * How a model is paid, short of a provider's batch: reserve, send, settle, record, and try again while `choice`
 * has a model to try. Whatever happens, the last try's cost is left in `open.ended.charge`.
 */
export async function paidCall<M extends Payee, Reply extends Billed>(
  open: OpenStep,
  choice: Choice<M>,
  requestFor: (model: M) => PaidRequest<Reply>,
): Promise<Reply> {
  const { scope, ended } = open;
  const { session, signal } = scope;

  for (;;) {
    const priced = await session.whileBusy(choice.next());
    const request = requestFor(priced.model);
    if (priced.model.prepare) await session.whileBusy(priced.model.prepare(signal));

    const reservation = await reserve(scope, priced, request);
    try {
      const reply = await send(open, priced, request, reservation);
      choice.answered();
      return reply;
    } catch (error) {
      if (!signal.aborted) choice.failed(error);

      const { charge } = ended;
      ended.charge = undefined;
      session.journal.append("step.reopened", scope.key, { error: toErrorData(error), charge });
      if (signal.aborted) throw error;
    } finally {
      priced.throttle.slots.give();
    }
  }
}

/** Waits until the request may leave. The caller gives back the slot that this takes. */
async function reserve(
  scope: Scope,
  priced: Priced<Payee>,
  request: PaidRequest<Billed>,
): Promise<Reservation> {
  const { session, signal, balance } = scope;
  const { throttle } = priced;
  const worstCase = (): WorstCase => worstCaseOf(scope, priced, request);

  for (;;) {
    let reservation: Reservation | undefined;
    await scope.admit();
    await session.whileBusy(throttle.slots.take(signal));
    try {
      reservation = await session.ledger.reserve(balance, worstCase, signal);
      for (const limit of request.rateLimits ?? []) await session.whileBusy(limit.pace(signal));
      await session.whileBusy(throttle.pace(signal));
      if (!scope.isClosed() && !signal.aborted) return reservation;
    } catch (error) {
      if (reservation) session.ledger.settle(reservation);
      throttle.slots.give();
      throw error;
    }
    // The branch failed meanwhile. Let go of everything, and stop at `admit`.
    session.ledger.settle(reservation);
    throttle.slots.give();
  }
}

export function worstCaseOf(
  { session }: Scope,
  { model, tariff }: Omit<Priced<Payee>, "throttle">,
  { input, cap }: PaidRequest<Billed>,
): WorstCase {
  const billing = billingOf(session.history.billing, model.id);
  const hiddenInputTokens = input.counted ? 0 : billing.hiddenInputTokens;
  const inputTokens = input.tokens + hiddenInputTokens;
  return {
    inputTokens,
    hiddenInputTokens,
    maxOutputTokens: cap.most,
    minOutputTokens: cap.least,
    usualOutputTokens: billing.shortestReplyTokens,
    uncappedOutputTokens: billing.ignoresCap && billing.longestReplyTokens,
    cost: tariff && worstCost(tariff(inputTokens), inputTokens),
  };
}

/** What the journal keeps of how a request was priced. */
export function termsOf(
  { model, tariff }: Omit<Priced<Payee>, "throttle">,
  { cap, charge, worstCase: { hiddenInputTokens = 0 } }: Reservation,
): Partial<StepStarted> {
  return {
    model: model.id,
    maxOutputTokens: cap,
    price: tariff?.(charge.inputTokens),
    settings: hiddenInputTokens > 0 ? { hiddenInputTokens } : undefined,
  };
}

/** What a request cost. The run learns from it how this model bills. */
export function bill(
  { session }: Scope,
  { model, tariff }: Omit<Priced<Payee>, "throttle">,
  { charge: reserved, worstCase: { hiddenInputTokens = 0 } }: Reservation,
  usage: TokenUsage,
): Charge {
  const charge = chargeOf(tariff?.(usage.inputTokens), usage);
  learn(billingOf(session.history.billing, model.id), reserved, charge, hiddenInputTokens);
  return charge;
}

async function send<Reply extends Billed>(
  open: OpenStep,
  priced: Priced<Payee>,
  request: PaidRequest<Reply>,
  reservation: Reservation,
): Promise<Reply> {
  const { session, signal, balance } = open.scope;
  const { model } = priced;
  const { charge: reserved, cap: maxOutputTokens } = reservation;
  let charge: Charge | undefined;

  const endWork = session.beginWork();
  session.reservations.add(reserved);
  try {
    const started = { ...termsOf(priced, reservation), reserved, ...request.started() };
    const committed = session.journal.committed(open.start(started, true));
    if (committed) await abortable(committed, signal);

    charge = assumed(reserved);
    const seconds = secondsAllowed(model, maxOutputTokens);
    const reply = await withDeadline(model.id, seconds, signal, (until) =>
      request.send(maxOutputTokens, until),
    );
    if (reply.usage) charge = bill(open.scope, priced, reservation, reply.usage);
    return reply;
  } catch (error) {
    const { rejected, usage } = faultOf(error);
    if (rejected) charge = undefined;
    else if (usage) charge = bill(open.scope, priced, reservation, usage);
    throw error;
  } finally {
    endWork();
    session.reservations.delete(reserved);
    session.ledger.settle(reservation, charge);
    open.ended.charge = charge;
    const overspent = overspentError(balance);
    if (overspent) session.halt(overspent);
  }
}
