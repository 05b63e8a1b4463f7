import type { Part } from "../confidence/parts.js";
import { addToMix, emptyMix } from "../policy/mix.js";
import type { Certificate, StageShare } from "../policy/types.js";
import type { Goal, Tally, Trial } from "./cascade.js";
import { choose } from "./choose.js";
import { forecaster, likelyError } from "./forecast.js";
import type { Arrangement, Draft } from "./planning.js";

const CEILINGS = [0.01, 0.02, 0.05, 0.1];

function perRow(usd: number, rows: number): number | null {
  return Number.isNaN(usd) ? null : Number((usd / rows).toPrecision(4));
}

export function figuresOf(point?: Tally): { accepted: number; usdPerRow: number | null } {
  if (!point) return { accepted: 0, usdPerRow: 0 };
  return { accepted: point.accepted / point.rows, usdPerRow: perRow(point.usd, point.rows) };
}

export function sharesOf(stages: Draft[], { rows, stages: counts }: Tally): StageShare[] {
  return stages.map(({ model, examples = false, probabilities = false, samples }, at) => {
    const { asked = 0, accepted = 0, usd = 0 } = counts[at] ?? {};
    return {
      model,
      accepted: accepted / rows,
      asked: asked / rows,
      usdPerRow: perRow(usd, rows),
      examples,
      probabilities,
      samples,
    };
  });
}

/** At the ceiling that was asked for, the test's own result stands in place of a forecast. */
export function tradeOf(
  all: Arrangement[],
  { rows, goal, passed }: { rows: number; goal: Goal; passed?: Tally },
): Certificate["trade"] {
  const ceilings = [...new Set([...CEILINGS, goal.maxError])].sort((a, b) => a - b);
  const own = figuresOf(passed);
  return ceilings.map((maxError) => {
    if (maxError === goal.maxError) return { maxError, ...own };
    const other = figuresOf(choose(all, forecaster(rows, { ...goal, maxError })).forecast.likely);
    // What has passed this ceiling has passed any looser one, and a stricter one accepts no more.
    const isOutOfOrder =
      maxError > goal.maxError ? other.accepted < own.accepted : other.accepted > own.accepted;
    return { maxError, ...(isOutOfOrder ? own : other) };
  });
}

/** The share of the accepted rows that `lowConfidence` marks off. */
export const LEAST_SURE = 0.2;

/** What the accepted calibration rows were like, for comparing a batch with them. */
export function acceptedLike(
  trials: Trial[],
  { thresholds }: Tally,
  parts: Part[],
): Pick<Certificate, "lowConfidence" | "mix"> {
  const accepted = trials.flatMap(
    (trial) => trial.find(({ confidence }, at) => confidence >= Number(thresholds[at])) ?? [],
  );
  const mix = emptyMix(parts);
  // A batch counts every repeat of an input.
  for (const { value, repeats = 1 } of accepted) {
    for (let count = 0; count < repeats; count++) addToMix(mix, value);
  }
  const sorted = accepted.map(({ confidence }) => confidence).sort((a, b) => a - b);
  return { lowConfidence: rounded(sorted[Math.floor(sorted.length * LEAST_SURE)] ?? 0), mix };
}

/** A confidence as it is shown: rounded down, so that no estimate reads as certain. */
export function rounded(confidence: number): number {
  return Math.min(0.9999, Math.floor(confidence * 10_000) / 10_000);
}

export function pointsOf(curve: Tally[]): Certificate["curve"] {
  const short = (share: number) => Number(share.toFixed(4));
  return curve.flatMap((point) => {
    const { accepted, usdPerRow } = figuresOf(point);
    return accepted > 0
      ? { accepted: short(accepted), error: short(likelyError(point)), usdPerRow }
      : [];
  });
}
