import { invalidInput } from "../../kit.js";
import { seeded } from "./random.js";

/** A share from 0 to 1, with its 95% interval. */
export interface Share {
  value: number;
  low: number;
  high: number;
}

/** 95% of a normal distribution lies within this many standard deviations. */
export const Z_95 = 1.959963984540054;

const RESAMPLES = 2000;
/** With more rows than this, a formula gives what the resamples would come close to. */
const MOST_ROWS_RESAMPLED = 1000;

/**
 * The share of independent rows that are right, with Wilson's interval.
 *
 * @example
 * wilson(90, 100); // { value: 0.9, low: 0.826, high: 0.945 }
 */
export function wilson(right: number, rows: number): Share {
  if (!(right >= 0 && right <= rows && Number.isFinite(rows))) {
    throw invalidInput("wilson takes the number that are right, then the number of all.");
  }
  return rows === 0 ? { value: 0, low: 0, high: 1 } : around(right / rows, rows);
}

function around(value: number, rows: number): Share {
  const pull = Z_95 ** 2 / rows;
  const middle = (value + pull / 2) / (1 + pull);
  const reach = (Z_95 * Math.sqrt((value * (1 - value) + pull / 4) / rows)) / (1 + pull);
  return { value, low: value === 0 ? 0 : middle - reach, high: value === 1 ? 1 : middle + reach };
}

/**
 * The share that is right of values that come several to a row, and so tend to fail together.
 * Row `i` has `totals[i]` values, of which `rights[i]` are right.
 *
 * Whole rows are resampled to learn how many independent values these are worth, and that number
 * goes into Wilson's interval. The resamples' own percentiles would shrink to a point near 100%.
 *
 * @example
 * bootstrap([4, 4, 0, 3], [4, 4, 4, 4]).value; // 0.6875
 */
export function bootstrap(rights: ArrayLike<number>, totals: ArrayLike<number>): Share {
  const counted: number[] = [];
  let [right, total, squares] = [0, 0, 0];
  for (let row = 0; row < totals.length; row++) {
    const size = totals[row] as number;
    if (size === 0) continue;
    counted.push(row);
    right += rights[row] as number;
    total += size;
    squares += size * size;
  }
  const rows = counted.length;
  if (total === rows) return wilson(right, rows);

  // Without a spread to go by, the values of a row may as well be one.
  const value = right / total;
  const variance = resampledVariance(counted, rights, totals, value);
  if (variance < 1e-18) return around(value, total ** 2 / squares);

  // A few rows understate the spread: this is close to the ratio of the normal to Student's t.
  const caution = (rows / (rows + 4)) ** 1.5;
  return around(value, Math.min(total, Math.max(1, (caution * value * (1 - value)) / variance)));
}

function resampledVariance(
  rows: number[],
  rights: ArrayLike<number>,
  totals: ArrayLike<number>,
  value: number,
): number {
  let squares = 0;
  if (rows.length > MOST_ROWS_RESAMPLED) {
    for (const row of rows)
      squares += ((rights[row] as number) - value * (totals[row] as number)) ** 2;
    return squares / rows.reduce((sum, row) => sum + (totals[row] as number), 0) ** 2;
  }

  const random = seeded(1);
  for (let resample = 0; resample < RESAMPLES; resample++) {
    let [right, total] = [0, 0];
    for (let draw = 0; draw < rows.length; draw++) {
      const row = rows[Math.floor(random() * rows.length)] as number;
      right += rights[row] as number;
      total += totals[row] as number;
    }
    squares += (right / total - value) ** 2;
  }
  return squares / RESAMPLES;
}
