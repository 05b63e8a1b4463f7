import { checkOptions, invalidInput } from "../../kit.js";
import { dot, factorRow, solve } from "../learned/cholesky.js";

/** What is known of an answer, as numbers by name. One that is left out counts as average. */
export type Signals = Record<string, number | undefined>;

/** A logistic regression, as plain JSON. */
export interface ConfidenceFit {
  /** The log-odds of being right where every signal is at its mean. */
  base: number;
  signals: Record<string, { mean: number; weight: number }>;
}

export interface FitOptions {
  /**
   * The weight of each signal, for one standard deviation, until the rows show otherwise. Default
   * 0. If more always means better, 0.5 ranks answers even where hardly any row is wrong.
   */
  expect?: number;
}

/** How firmly the weights and the base are held to what is expected, in rows' worth of evidence. */
const PULL = { weights: 4, base: 0.1 };
const MOST_STEPS = 50;

/**
 * Learns from answers that are known to be right or wrong how far to trust others. Certify its
 * scores on rows that it was not fitted to.
 *
 * @example
 * import { confidenceOf, fitConfidence } from "surety/accuracy";
 * const fit = fitConfidence([
 *   { signals: { overlap: 0.9 }, right: true },
 *   { signals: { overlap: 0.2 }, right: false },
 * ]);
 * confidenceOf(fit, { overlap: 0.8 }); // above 0.5
 */
export function fitConfidence(
  rows: readonly { signals: Signals; right: boolean }[],
  options: FitOptions = {},
): ConfidenceFit {
  checkOptions("fitConfidence()", options, { expect: true });
  const { expect = 0 } = options;
  const names = [...new Set(rows.flatMap(({ signals }) => Object.keys(signals)))];
  const scales = names.map((name) => scaleOf(name, rows)).filter(({ spread }) => spread > 1e-9);
  const inputs = rows.map(({ signals }) =>
    Float64Array.of(
      1,
      ...scales.map(({ name, mean, spread }) => ((signals[name] ?? mean) - mean) / spread),
    ),
  );

  const size = scales.length + 1;
  const pull = (at: number) => (at === 0 ? PULL.base : PULL.weights);
  const weights = new Float64Array(size);

  for (let step = 0; step < MOST_STEPS; step++) {
    const slope = weights.map((weight, at) => pull(at) * ((at === 0 ? 0 : expect) - weight));
    const curve = Array.from(weights, (_, at) => new Float64Array(at + 1).fill(pull(at), at));

    for (const [index, input] of inputs.entries()) {
      const chance = chanceOf(dot(input, weights, 0, size));
      const miss = Number(rows[index]?.right) - chance;
      for (const [at, row] of curve.entries()) {
        const value = input[at] as number;
        slope[at] = (slope[at] as number) + miss * value;
        for (let other = 0; other <= at; other++) {
          row[other] =
            (row[other] as number) + chance * (1 - chance) * value * (input[other] as number);
        }
      }
    }

    for (const at of curve.keys()) factorRow(curve, at);
    const change = solve(curve, slope);
    // Newton's steps can overshoot from afar, so long ones are shortened.
    const length = Math.hypot(...change);
    weights.set(weights.map((weight, at) => weight + (change[at] as number) / Math.max(1, length)));
    if (length < 1e-6) break;
  }

  const signals = scales.map(({ name, mean, spread }, at) => {
    return [name, { mean, weight: (weights[at + 1] as number) / spread }] as const;
  });
  return { base: weights[0] as number, signals: Object.fromEntries(signals) };
}

function scaleOf(name: string, rows: readonly { signals: Signals }[]) {
  const values = rows.flatMap(({ signals }) => signals[name] ?? []);
  if (!values.every(Number.isFinite)) {
    throw invalidInput(`The signal "${name}" must be a finite number, or be left out.`);
  }
  const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
  const squares = values.reduce((sum, value) => sum + (value - mean) ** 2, 0);
  return { name, mean, spread: Math.sqrt(squares / values.length) };
}

/** The estimated chance, from 0 to 1, that an answer with these signals is right. */
export function confidenceOf(fit: ConfidenceFit, signals: Signals): number {
  let sum = fit.base;
  for (const [name, { mean, weight }] of Object.entries(fit.signals)) {
    sum += ((signals[name] ?? mean) - mean) * weight;
  }
  return chanceOf(sum);
}

function chanceOf(logOdds: number): number {
  return 1 / (1 + Math.exp(-logOdds));
}

/** Near 1 the order of probabilities lies in their last digits, which this spreads out. */
export function logOddsOf(chance: number): number {
  const tiny = 1e-9;
  return Math.log((chance + tiny) / (1 - chance + tiny));
}
