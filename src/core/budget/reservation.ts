import type { Balance } from "./balance.js";
import type { Charge } from "./spend.js";

/** The worst case of one call. */
export interface WorstCase {
  inputTokens: number;
  /** The part of the input that allows for what the provider adds unseen. */
  hiddenInputTokens?: number;
  maxOutputTokens: number;
  /** The cap is not lowered below these: less would only buy a reply that is cut off. */
  minOutputTokens: number;
  usualOutputTokens?: number;
  /** What a provider that ignores the cap was seen to write. It is held whatever the cap. */
  uncappedOutputTokens?: number;
  /** In billionths of a dollar. Absent where no price is known. */
  cost?: { fixed: number; perToken: number };
}

/** `charge` is what is held, and `cap` is the output cap that the request must carry. */
export interface Reservation {
  balance: Balance;
  worstCase: WorstCase;
  charge: Charge;
  cap: number;
  /** The call is in a provider's batch, and so is held beyond this session. */
  parked?: true;
}

/** The output tokens that this much money buys once the input is paid for. */
export function affordable({ cost }: WorstCase, nanoUsd: number): number {
  if (!cost) return Number.POSITIVE_INFINITY;
  if (cost.fixed > nanoUsd) return -1;
  return cost.perToken === 0 ? Number.POSITIVE_INFINITY : (nanoUsd - cost.fixed) / cost.perToken;
}

export function chargeFor({ inputTokens, cost }: WorstCase, outputTokens: number): Charge {
  const nanoUsd = cost ? cost.fixed + Math.round(outputTokens * cost.perToken) : null;
  return { nanoUsd, inputTokens, outputTokens, calls: 1 };
}

/** The lowest cap that is worth paying for. */
export function leastCap(worstCase: WorstCase, byUsualReply: boolean): number {
  const { maxOutputTokens, minOutputTokens, uncappedOutputTokens = 0 } = worstCase;
  const usual = byUsualReply ? (worstCase.usualOutputTokens ?? 0) : 0;
  const least = Math.min(maxOutputTokens, Math.max(minOutputTokens, usual));
  return Math.max(least, uncappedOutputTokens);
}
