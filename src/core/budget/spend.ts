import type { TokenUsage } from "../model.js";

/** Ceilings. Those of a step or scope hold beside those of everything around it. */
export interface Budget {
  usd?: number;
  tokens?: number;
  /** Working time. Downtime is free, and so is time in which the run only waits for a person. */
  seconds?: number;
}

/** What a run or a step has used. */
export interface Usage {
  /** Null where a model has no known price. */
  usd: number | null;
  inputTokens: number;
  outputTokens: number;
  calls: number;
  /** What prompt caching took off `usd`, where it took anything. */
  savedUsd?: number;
  /** The most that a run's requests in a provider's batch can add to `usd`, until they are collected. */
  reservedUsd?: number;
}

/** What one request cost, or at most could cost. */
export interface Charge extends TokenUsage {
  /** Billionths of a dollar. Null where no price is known. */
  nanoUsd: number | null;
  calls: number;
  /** What the prompt cache saved. Below zero for a call that only wrote it. */
  savedNanoUsd?: number;
  /** The outcome is unknown, so this is the whole reservation. */
  assumed?: true;
}

/** A sum of charges. Money is whole billionths of a dollar, so that it adds up exactly. */
export interface Spend {
  nanoUsd: number;
  inputTokens: number;
  outputTokens: number;
  cachedInputTokens: number;
  cacheWriteTokens: number;
  reasoningTokens: number;
  calls: number;
  /** Calls to a model with no known price, which `nanoUsd` leaves out. */
  unpriced: number;
  /** Calls of unknown outcome, charged at their whole reservation. */
  assumed: number;
  savedNanoUsd?: number;
}

/** The journal counts money in billionths of a dollar. */
export const NANO_PER_USD = 1e9;

export function noSpend(): Spend {
  return {
    nanoUsd: 0,
    inputTokens: 0,
    outputTokens: 0,
    cachedInputTokens: 0,
    cacheWriteTokens: 0,
    reasoningTokens: 0,
    calls: 0,
    unpriced: 0,
    assumed: 0,
  };
}

/** A request of unknown outcome may have been billed in full. */
export function assumed(reserved: Charge): Charge {
  return { assumed: true, ...reserved };
}

function addAmounts(spend: Spend, charge: Charge | Spend): void {
  spend.nanoUsd += charge.nanoUsd ?? 0;
  spend.inputTokens += charge.inputTokens;
  spend.outputTokens += charge.outputTokens;
  spend.cachedInputTokens += charge.cachedInputTokens ?? 0;
  spend.cacheWriteTokens += charge.cacheWriteTokens ?? 0;
  spend.reasoningTokens += charge.reasoningTokens ?? 0;
  spend.calls += charge.calls;
  if (charge.savedNanoUsd) spend.savedNanoUsd = (spend.savedNanoUsd ?? 0) + charge.savedNanoUsd;
}

export function addCharge(spend: Spend, charge: Charge): void {
  addAmounts(spend, charge);
  if (charge.nanoUsd === null) spend.unpriced++;
  if (charge.assumed) spend.assumed++;
}

export function addSpend(spend: Spend, more: Spend): void {
  addAmounts(spend, more);
  spend.unpriced += more.unpriced;
  spend.assumed += more.assumed;
}

export function sumSpend(a: Spend, b: Spend): Spend {
  const sum = { ...a };
  addSpend(sum, b);
  return sum;
}

/** A sum from the journal, in dollars and tokens. */
export function usageOf(spend: Spend): Usage {
  const { inputTokens, outputTokens, calls, savedNanoUsd = 0 } = spend;
  const usd = spend.unpriced > 0 ? null : spend.nanoUsd / NANO_PER_USD;
  const usage = { usd, inputTokens, outputTokens, calls };
  return savedNanoUsd > 0 ? { ...usage, savedUsd: savedNanoUsd / NANO_PER_USD } : usage;
}

export function withReserved(usage: Usage, nanoUsd: number | undefined): Usage {
  return nanoUsd ? { ...usage, reservedUsd: nanoUsd / NANO_PER_USD } : usage;
}
