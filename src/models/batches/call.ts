import { toErrorData } from "../../core/base/errors.js";
import type { Reservation } from "../../core/budget/reservation.js";
import type { SentBatch } from "../../core/journal/batches.js";
import type { StepStarted } from "../../core/journal/entries.js";
import type { Model } from "../../core/model.js";
import type { OpenStep } from "../../core/steps/step.js";
import { type Choice, faultOf, type Priced } from "../choice.js";
import { type Billed, type PaidRequest, paidCall, worstCaseOf } from "../paid-call.js";
import { halved, tariffOf } from "../prices.js";
import { carry, type Try } from "./carry.js";
import { Outbox } from "./outbox.js";
import { providerFor, providerWith } from "./provider.js";

/** For each model, across sessions. */
const TRIES = 3;

/** As `paidCall`, through the provider's batch API. The process may end while it waits. */
export async function batchedCall<Reply extends Billed>(
  open: OpenStep,
  choice: Choice<Model>,
  requestFor: (model: Model) => PaidRequest<Reply>,
): Promise<Reply> {
  const { scope, ended } = open;
  const { session } = scope;
  const models = choice.all;
  const outbox = Outbox.of(session);
  let earlier = scope.recorded && session.history.parked.get(scope.recorded);
  let tries = earlier?.batched?.tries ?? 0;

  async function adopt(started: StepStarted): Promise<Try<Reply>> {
    const { label, reserved } = started.batched as NonNullable<StepStarted["batched"]>;
    const batch = session.history.batches.get(label) as SentBatch;
    const provider = await providerWith(
      batch,
      models.map(({ model }) => model),
    );
    const { model } = provider;
    const named = models.find((each) => each.model === model);
    const tariff = halved(named ? named.tariff : await tariffOf(model, session.settings));

    const request = requestFor(model);
    const hiddenInputTokens = Number(started.settings?.hiddenInputTokens ?? 0);
    const worstCase = { ...worstCaseOf(scope, { model, tariff }, request), hiddenInputTokens };
    const cap = started.maxOutputTokens as number;
    const reservation: Reservation = {
      balance: scope.balance,
      worstCase,
      charge: reserved,
      cap,
      parked: true,
    };
    session.ledger.attend(reservation, 1);
    scope.tries = scope.recorded?.tries;
    if (scope.parent) scope.parent.turnModel = model.id;
    return { provider, tariff, request, reservation, tries, earlier: started };
  }

  async function reserve(): Promise<Try<Reply>> {
    for (const { model } of models) providerFor(model);
    const priced = models[Math.min(Math.floor(tries / TRIES), models.length - 1)] as Priced<Model>;
    const [{ model }, tariff] = [priced, halved(priced.tariff)];
    const request = requestFor(model);

    await outbox.begun;
    await scope.admit();
    const worstCase = () => worstCaseOf(scope, { model, tariff }, request);
    const reservation = await session.ledger.reserve(scope.balance, worstCase, scope.signal);
    return { provider: providerFor(model), tariff, request, reservation, tries };
  }

  for (; ; earlier = undefined) {
    if (!earlier && !session.settings.providerBatch) return paidCall(open, choice, requestFor);
    const next = await (earlier ? session.whileBusy(adopt(earlier)) : reserve());
    try {
      return await carry(open, outbox, next);
    } catch (error) {
      const { retryable, kind } = faultOf(error);
      const isStillOut = earlier && !ended.collected;
      const isFinal = isStillOut || faultOf(error).setup || !(retryable || kind === "context");
      tries = retryable ? tries + 1 : (Math.floor(tries / TRIES) + 1) * TRIES;
      if (isFinal || scope.signal.aborted || tries >= TRIES * models.length) throw error;

      const { charge, collected } = ended;
      [ended.charge, ended.collected] = [undefined, undefined];
      if (collected)
        session.journal.append("step.reopened", scope.key, {
          error: toErrorData(error),
          charge,
          collected,
        });
    }
  }
}
