import { deferred, onAbort } from "../base/async.js";
import type { RunError } from "../base/errors.js";
import type { Allowance } from "./allowance.js";
import { type Balance, budgetError, nanoUsdLeft, tokensLeft, withAncestors } from "./balance.js";
import {
  affordable,
  chargeFor,
  leastCap,
  type Reservation,
  type WorstCase,
} from "./reservation.js";
import { addCharge, type Budget, type Charge, NANO_PER_USD } from "./spend.js";

interface Waiter {
  balance: Balance;
  worstCase: () => WorstCase;
  resolve(reservation: Reservation): void;
  reject(error: unknown): void;
}

/** Holds the worst case of every call in flight, so that no balance can pass its limit. */
export class Ledger {
  readonly #waiting = new Set<Waiter>();
  /** Set where the run names an account, which every call must then fit as well. */
  allowance?: Allowance;
  /** The calls in providers' batches. */
  readonly parked: { calls: number; nanoUsd: number; at?: number } = { calls: 0, nanoUsd: 0 };

  /**
   * Waits while calls in flight hold the room that this one needs, since they give most back.
   * The worst case is taken afresh at each try, as those calls may teach us more about the model.
   * The wait is no work of the run's: those calls may be in a provider's batch for hours.
   */
  reserve(balance: Balance, worstCase: () => WorstCase, signal: AbortSignal): Promise<Reservation> {
    const reserved = this.#reserve(balance, worstCase, signal);
    const { allowance } = this;
    return allowance ? reserved.then((wanted) => this.#cover(wanted, allowance, signal)) : reserved;
  }

  /** Frees a reservation, and books what the call cost, if anything. */
  settle(reservation: Reservation, charge?: Charge): void {
    if (reservation.parked) this.countParked(reservation.charge, -1);
    this.#settle(reservation, charge);
    this.allowance?.give(reservation, charge?.nanoUsd ?? 0);
  }

  park(reservation: Reservation): void {
    if (reservation.parked) return;
    reservation.parked = true;
    this.parked.at = Date.now();
    this.countParked(reservation.charge, 1);
    this.allowance?.park(reservation);
  }

  countParked({ nanoUsd }: Charge, sign: 1 | -1): void {
    this.parked.calls += sign;
    this.parked.nanoUsd += sign * (nanoUsd ?? 0);
  }

  /** A parked call is always held. But others wait for it only while a step waits for its answer. */
  attend({ balance }: Reservation, change: 1 | -1): void {
    for (const each of withAncestors(balance)) each.holders += change;
    this.allowance?.countCall(change);
    if (change < 0) this.#serveWaiting();
  }

  async #cover(wanted: Reservation, allowance: Allowance, signal: AbortSignal) {
    try {
      const cap = await allowance.take(wanted, signal);
      if (cap === wanted.cap) return wanted;

      const lowered = { ...wanted, cap, charge: chargeFor(wanted.worstCase, cap) };
      hold(wanted, -1);
      hold(lowered, 1);
      return lowered;
    } catch (error) {
      this.#settle(wanted);
      throw error;
    }
  }

  #reserve(balance: Balance, worstCase: () => WorstCase, signal: AbortSignal) {
    const { promise, resolve, reject } = deferred<Reservation>();
    const waiter = { balance, worstCase, resolve, reject };
    if (!serve(waiter)) return promise;

    this.#waiting.add(waiter);
    const stopListening = onAbort(signal, () => {
      this.#waiting.delete(waiter);
      reject(signal.reason);
    });
    return promise.finally(stopListening);
  }

  #settle(reservation: Reservation, charge?: Charge): void {
    hold(reservation, -1);
    if (charge) {
      for (const balance of withAncestors(reservation.balance)) addCharge(balance.spent, charge);
    }
    this.#serveWaiting();
  }

  #serveWaiting(): void {
    // Those behind a call that must still wait stay behind it, or a long queue would cost its square.
    const full = new Set<Balance>();
    for (const waiter of this.#waiting) {
      if (full.size > 0 && withAncestors(waiter.balance).some((each) => full.has(each))) continue;

      const blocking = serve(waiter);
      if (!blocking) this.#waiting.delete(waiter);
      else if (blocking.parent) full.add(blocking);
      else return;
    }
  }
}

/** Grants or refuses, or gives the balance in which that depends on calls still in flight. */
function serve({ balance, worstCase: worstCaseNow, resolve, reject }: Waiter): Balance | undefined {
  const worstCase = worstCaseNow();
  const { maxOutputTokens, uncappedOutputTokens: uncapped = 0 } = worstCase;
  let cap = maxOutputTokens;
  let refusal: RunError | undefined;

  for (const each of withAncestors(balance)) {
    const byTokens = tokensLeft(each) - each.heldTokens - worstCase.inputTokens;
    const byDollars = affordable(worstCase, nanoUsdLeft(each) - each.heldNanoUsd);
    const room = Math.floor(Math.min(byTokens, byDollars));
    if (room >= Math.max(maxOutputTokens, uncapped)) continue;
    if (each.holders > 0) return each;

    cap = Math.min(cap, room);
    // What other steps' replies took says nothing about a budget that has bought none.
    const floor = leastCap(worstCase, each.spent.calls > 0);
    if (room < floor) {
      const least = chargeFor(worstCase, floor);
      refusal ??=
        byDollars < byTokens
          ? budgetError(each, "usd", least.nanoUsd ?? 0)
          : budgetError(each, "tokens", least.inputTokens + least.outputTokens);
      if (refusal.details.scope === null) refusal.details.enough ??= enoughFor(each, worstCase);
    }
  }

  if (refusal) {
    reject(refusal);
  } else {
    const charge = chargeFor(worstCase, Math.max(cap, uncapped));
    const reservation = { balance, worstCase, charge, cap };
    hold(reservation, 1);
    resolve(reservation);
  }
  return undefined;
}

/** The limits under which this call would leave with its whole output cap. */
function enoughFor({ spent }: Balance, worstCase: WorstCase): Budget {
  const { maxOutputTokens, uncappedOutputTokens = 0 } = worstCase;
  const whole = chargeFor(worstCase, Math.max(maxOutputTokens, uncappedOutputTokens));
  return {
    usd: (spent.nanoUsd + (whole.nanoUsd ?? 0)) / NANO_PER_USD,
    tokens: spent.inputTokens + spent.outputTokens + whole.inputTokens + whole.outputTokens,
  };
}

function hold({ balance, charge }: Reservation, sign: 1 | -1): void {
  for (const each of withAncestors(balance)) {
    each.heldNanoUsd += sign * (charge.nanoUsd ?? 0);
    each.heldTokens += sign * (charge.inputTokens + charge.outputTokens);
    each.holders += sign;
  }
}
