import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { binomialAtMost, bootstrap, mcnemar, scorer, wilson } from "surety/accuracy";
import { describe, expect, test } from "vitest";

const reference = JSON.parse(
  readFileSync(new URL("fixtures/statistics.json", import.meta.url), "utf8"),
);

describe("beside scipy and statsmodels", () => {
  test("Wilson's interval", () => {
    for (const [right, rows, low, high] of reference.wilson) {
      const share = wilson(right, rows);
      expect(share).toEqual({
        value: right / rows,
        low: expect.closeTo(low, 12),
        high: expect.closeTo(high, 12),
      });
    }
  });

  test("the binomial tail, also far out", () => {
    for (const [count, trials, chance, tail] of reference.binomial) {
      const found = binomialAtMost(count, trials, chance);
      expect(Math.abs(found - tail), `${count} of ${trials}`).toBeLessThan(tail * 1e-7 + 1e-300);
    }
  });

  test("McNemar's exact test", () => {
    for (const [better, worse, p] of reference.mcnemar) {
      expect(mcnemar(better, worse)).toBeCloseTo(p, 8);
    }
  });

  test("the bootstrap over rows, to within a point", () => {
    for (const { rights, totals, low, high } of reference.bootstrap) {
      const share = bootstrap(rights, totals);
      expect(Math.abs(share.low - low)).toBeLessThan(0.01);
      expect(Math.abs(share.high - high)).toBeLessThan(0.01);
    }
  });

  test("items pair up as well as they can", () => {
    const properties = Object.fromEntries([0, 1, 2, 3, 4].map((key) => [key, { type: "number" }]));
    const { score } = scorer({ type: "array", items: { type: "object", properties } });
    const items = (lists) => lists.map((list) => ({ ...list }));
    for (const { expected, got, right } of reference.pairings) {
      expect(score(items(expected), items(got)).values.right).toBe(right);
    }
  });
});

function uniform(count, seed) {
  const bytes = createHash("shake256", { outputLength: 4 * count })
    .update(`${seed}`)
    .digest();
  let at = 0;
  return () => bytes.readUInt32LE(4 * at++) / 2 ** 32;
}

const hits = (trials, chance, random) =>
  Array.from({ length: trials }, random).filter((draw) => draw < chance).length;

describe("in seeded simulations", () => {
  test.each([
    [40, 0.5],
    [40, 0.95],
    [100, 0.8],
  ])("the interval of %i rows covers an accuracy of %f", (rows, truth) => {
    const random = uniform(1000 * rows, 1);
    const shares = Array.from({ length: 1000 }, () => wilson(hits(rows, truth, random), rows));
    const covered = shares.filter(({ low, high }) => low <= truth && truth <= high).length;
    expect(covered).toBeGreaterThan(925);
    expect(covered).toBeLessThan(985);
  });

  // A hard row gets most of its values wrong, so values are far from independent.
  test.each([
    [30, 0.3],
    [60, 0.1],
  ])("the bootstrap of %i rows covers, where a share of %f are hard", (rows, hard) => {
    const random = uniform(400 * rows * 10, 2);
    const truth = hard * 0.2 + (1 - hard) * 0.98;
    const covers = ({ low, high }) => Number(low <= truth && truth <= high);
    const sum = (counts) => counts.reduce((all, count) => all + count);

    let [covered, naive] = [0, 0];
    for (let draw = 0; draw < 400; draw++) {
      const totals = Array.from({ length: rows }, () => 1 + Math.floor(random() * 8));
      const rights = totals.map((total) => hits(total, random() < hard ? 0.2 : 0.98, random));
      covered += covers(bootstrap(rights, totals));
      naive += covers(wilson(sum(rights), sum(totals)));
    }
    expect(covered / 400).toBeGreaterThan(0.925);
    expect(naive / 400).toBeLessThan(0.85);
  });

  test("two equal results are told apart in at most 5% of draws", () => {
    const random = uniform(2000 * 40, 3);
    const betters = Array.from({ length: 2000 }, () => hits(40, 0.5, random));
    const alarms = betters.filter((better) => mcnemar(better, 40 - better) < 0.05).length;
    expect(alarms).toBeGreaterThan(40);
    expect(alarms).toBeLessThan(100);
  });
});

test("the formula for many rows goes on where the resamples leave off", () => {
  const totals = Array.from({ length: 1001 }, (_, row) => 1 + (row % 7));
  const rights = totals.map((total, row) => (row % 5 ? total : row % 2));
  const width = ({ low, high }) => high - low;
  const resampled = width(bootstrap(rights.slice(1), totals.slice(1)));
  expect(width(bootstrap(rights, totals)) / resampled).toBeCloseTo(1, 1);
});

test("values that are all right still leave doubt, as much as their rows do", () => {
  expect(bootstrap(Array(20).fill(5), Array(20).fill(5))).toEqual(wilson(20, 20));
});

test("counts that cannot be are refused", () => {
  expect(() => wilson(5, 4)).toThrow("wilson takes");
  expect(() => binomialAtMost(1, 10, 5)).toThrow("a chance from 0 to 1");
});
