// Learn-then-Test (Angelopoulos and others, arXiv 2110.01052), over all stages together.

import { binomialAtMost } from "../stats/binomial.js";

/** One stage's answer to a labelled row. */
export interface Try {
  /** `NEVER` for an answer that no threshold accepts. */
  confidence: number;
  right: boolean;
  value?: unknown;
  /** Not a number where the model has no known price. */
  usd: number;
  /** A wrong answer counts so many times, as its input is repeated. Default 1. */
  repeats?: number;
}

/** A row's tries, by stage. Past the last one, it goes to review. */
export type Trial = Try[];

export interface Goal {
  maxError: number;
  assurance: number;
}

/** What happens to some rows when each takes the first answer that reaches its stage's threshold. */
export interface Tally {
  thresholds: number[];
  rows: number;
  accepted: number;
  wrong: number;
  /** How many the confidences themselves expect to be wrong. */
  doubt: number;
  usd: number;
  stages: { asked: number; accepted: number; usd: number }[];
}

export const NEVER = -1;
/** Finer steps would give the walk more chances to stop by bad luck. */
const STEPS = 80;

function tally(trials: readonly Trial[], thresholds: number[]): Tally {
  const stages = thresholds.map(() => ({ asked: 0, accepted: 0, usd: 0 }));
  const sum = { thresholds, rows: trials.length, accepted: 0, wrong: 0, doubt: 0, usd: 0, stages };

  for (const trial of trials) {
    for (let at = 0; at < trial.length; at++) {
      const { confidence, right, usd, repeats = 1 } = trial[at] as Try;
      const stage = stages[at] as Tally["stages"][number];
      stage.asked++;
      stage.usd += usd;
      sum.usd += usd;
      if (!(confidence >= (thresholds[at] as number))) continue;

      stage.accepted++;
      sum.accepted++;
      sum.doubt += 1 - confidence;
      if (!right) sum.wrong += repeats;
      break;
    }
  }
  return sum;
}

/**
 * The rows at every set of thresholds worth trying, strictest first. The last accepts every answer
 * that was seen, and none that is far more doubtful.
 * A stage that has a better one behind it needs `caution` times the odds that the last one needs.
 */
export function curveOf(trials: readonly Trial[], stages = 1, caution = 1): Tally[] {
  const factor = (at: number) => (at < stages - 1 ? caution : 1);
  const scaled = (chance: number, by: number) =>
    by === 1 ? chance : (chance * by) / (chance * by + 1 - chance);

  // A row is accepted once the bar has sunk to its best answer.
  const bars = trials.flatMap((trial) => {
    let best = NEVER;
    return trial.flatMap(({ confidence }, at) => {
      const bar = confidence < 0 ? NEVER : scaled(confidence, 1 / factor(at));
      if (bar <= best) return [];
      best = bar;
      return bar;
    });
  });
  const sorted = Float64Array.from(bars).sort().reverse();
  const stride = Math.max(1, Math.floor(sorted.length / STEPS));
  const loosest = scaled(Math.min(0.999, sorted.at(-1) ?? 0), 1 / 4);
  // Halfway to the next row's, so that new rows like this one are not left just below.
  const below = (bar: number) => (bar + (sorted.find((other) => other < bar) ?? loosest)) / 2;
  const steps = sorted.filter((_, at) => at % stride === stride - 1).map(below);
  const tried = new Set([...steps, loosest]);

  return Array.from(tried, (bar) => {
    const thresholds = Array.from({ length: stages }, (_, at) => scaled(bar, factor(at)));
    return tally(trials, thresholds);
  });
}

/** So few wrong rows would be too unlikely if the true rate were over the ceiling. */
export function passes(wrong: number, accepted: number, { maxError, assurance }: Goal): boolean {
  return accepted > 0 && binomialAtMost(wrong, accepted, maxError) <= 1 - assurance;
}

/** The fewest accepted rows that pass with this many wrong. */
export function fewestAccepted(wrong: number, goal: Goal): number {
  let rows = Math.ceil(Math.log(1 - goal.assurance) / Math.log(1 - goal.maxError));
  while (!passes(wrong, rows, goal)) rows++;
  return rows;
}

/**
 * The last thresholds that pass before the first that fail. Since the order was fixed without
 * these rows, the chance of passing any that are over the ceiling is that of a single test.
 */
export function walk(
  sequence: number[][],
  calibration: readonly Trial[],
  goal: Goal,
): Tally | undefined {
  let passed: Tally | undefined;
  for (const thresholds of sequence) {
    const result = tally(calibration, thresholds);
    if (!passes(result.wrong, result.accepted, goal)) break;
    passed = result;
  }
  return passed;
}
