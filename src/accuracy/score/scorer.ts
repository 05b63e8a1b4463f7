import { type Schema, spellingOf } from "../../api.js";
import { invalidInput, messageOf, valueAt } from "../../kit.js";
import { type Comparison, isJudged } from "./comparison.js";
import { type Field, fieldTree, WHOLE } from "./fields.js";
import { bestPairs } from "./pairing.js";
import { isNothing, likeness, sameFor } from "./same.js";

/** One value that is not as labelled. A missing item has no `got`, and an extra no `expected`. */
export interface Mistake {
  /** Such as `lines[2].price`, by the item's place in the label. */
  path: string;
  /** Such as `lines[].price`. */
  field: string;
  expected?: unknown;
  got?: unknown;
  /** A judge's reason. */
  reason?: string;
}

export interface Count {
  right: number;
  of: number;
}

/** How one answer compares with its label. */
export interface Score {
  /** Every labelled field is right. */
  right: boolean;
  mistakes: Mistake[];
  /** By field. One inside a list counts once for each item, missing and extra ones too. */
  fields: Map<string, Count>;
  /** All single values, and those of them where the label or the answer is not nothing. */
  values: Count;
  filled: Count;
  /** By list: the items that were labelled, given, paired with each other, and wholly right. */
  lists?: Map<string, { expected: number; got: number; paired: number; right: number }>;
}

/** Says whether a value that differs from its label is right all the same. */
export type Verdicts = (field: Field, expected: unknown, got: unknown) => Verdict;
export type Verdict = { right: boolean; reason?: string };

/** The options of `scorer()`. */
export interface ScorerOptions {
  /** By field, such as `total` or `lines[].price`. These overrule the schema's `x-compare`. */
  compare?: Record<string, Comparison>;
  /** All the labels. They settle whether `03/04/2027` in a field of text is in March or April. */
  labels?: readonly { expected: unknown }[];
}

export interface Scorer {
  /** The schema's fields, as a tree. */
  root: Field;
  /** `got` is undefined for a row that failed, whose labelled fields are then all wrong. */
  score(expected: unknown, got: unknown, verdicts?: Verdicts): Score;
}

interface Sheet extends Score {
  failed: boolean;
  verdicts?: Verdicts;
}

type Walk = (expected: unknown, got: unknown, path: string, sheet: Sheet) => void;

const LABELS_SAMPLED = 1000;
/** Among pairings with as many right values, the one with more wholly right items wins. */
const WHOLE_ITEM = 1e-3;

/**
 * Compares answers with labels as their schema suggests: text loosely, numbers and dates by
 * value, enums and identifiers exactly, and lists in any order.
 *
 * @example
 * const { score } = scorer(z.object({ shop: z.string(), total: z.number() }));
 * score({ shop: "Café Nord", total: 9.5 }, { shop: "CAFÉ NORD", total: 9.5 }).right; // true
 */
export function scorer(schema: Schema, { compare, labels = [] }: ScorerOptions = {}): Scorer {
  const root = fieldTree(schema, compare);
  const sample = labels.slice(0, LABELS_SAMPLED).map(({ expected }) => expected);
  const walk = walkOf(root, undefined, sample);

  return {
    root,
    score(expected, got, verdicts) {
      const sheet = newSheet(got === undefined, verdicts);
      walk(expected, got, "", sheet);
      const { mistakes, fields, values, filled, lists, failed } = sheet;
      return { right: !failed && mistakes.length === 0, mistakes, fields, values, filled, lists };
    },
  };
}

function newSheet(failed: boolean, verdicts?: Verdicts): Sheet {
  const [values, filled] = [0, 0].map(() => ({ right: 0, of: 0 })) as [Count, Count];
  return { right: false, mistakes: [], fields: new Map(), values, filled, failed, verdicts };
}

function add(count: Count, isRight: boolean): void {
  count.of++;
  if (isRight) count.right++;
}

function tally({ fields }: Sheet, name: string, isRight: boolean): void {
  const count = fields.get(name);
  if (count) add(count, isRight);
  else fields.set(name, { right: Number(isRight), of: 1 });
}

/** A tolerance or a likeness that is named for an object or a list holds for all inside it. */
function walkOf(field: Field, outer: Comparison | undefined, sample: unknown[]): Walk {
  const comparison = field.comparison ?? outer;
  if (comparison === "ignore") return () => {};

  const isWhole = typeof comparison === "function" || isJudged(comparison);
  if (field.properties && !isWhole) return objectWalk(field, comparison, sample);
  // An exact list has its items in the label's order.
  const item = isWhole || comparison === "exact" ? undefined : field.item;
  return item ? listWalk(field, item, comparison, sample) : valueWalk(field, comparison, sample);
}

function objectWalk(field: Field, comparison: Comparison | undefined, sample: unknown[]): Walk {
  const walks = [...(field.properties ?? [])].map(([key, inner]) => {
    const values = sample.map((value) => valueAt(value, [key]));
    return { key, walk: walkOf(inner, comparison, values) };
  });
  const other = sameFor(field, comparison, {});

  return (expected, got, path, sheet) => {
    const at = (key: string) => (path ? `${path}.${key}` : key);
    // A union may hold a plain value where another of its branches is an object.
    if ([expected, got].some((value) => !isNothing(value) && typeof value !== "object")) {
      const isRight = other(expected, got);
      add(sheet.values, isRight);
      if (!isRight) sheet.mistakes.push({ path: path || WHOLE, field: field.name, expected, got });
      return;
    }

    for (const { key, walk } of walks) {
      const label = isNothing(expected) ? null : valueAt(expected, [key]);
      if (label !== undefined) walk(label, valueAt(got, [key]), at(key), sheet);
    }
    for (const [key, label] of field.open ? Object.entries(expected ?? {}) : []) {
      const value = valueAt(got, [key]);
      if (field.properties?.has(key) || other(label, value)) continue;
      sheet.mistakes.push({
        path: at(key),
        field: field.name,
        expected: label,
        got: value ?? null,
      });
    }
  };
}

function valueWalk(field: Field, comparison: Comparison | undefined, sample: unknown[]): Walk {
  const texts = sample.filter((value) => typeof value === "string");
  const same = sameFor(field, comparison, spellingOf(texts));

  function verdictOn(expected: unknown, got: unknown, { verdicts }: Sheet): Verdict {
    if (isNothing(expected) || isNothing(got)) {
      return { right: isNothing(expected) && isNothing(got) };
    }
    if (typeof comparison === "function") return { right: own(field, comparison, got, expected) };

    const right = same(expected, got);
    if (right || !isJudged(comparison)) return { right };
    if (verdicts) return verdicts(field, expected, got);
    throw invalidInput(`${field.name} is compared by a judge, which only evaluate() can ask.`);
  }

  return (expected, got, path, sheet) => {
    const { right, reason }: Verdict = sheet.failed
      ? { right: false }
      : verdictOn(expected, got, sheet);
    tally(sheet, field.name, right);
    add(sheet.values, right);
    if (!isNothing(expected) || !isNothing(got)) add(sheet.filled, right);
    if (right) return;

    const mistake = { path: path || WHOLE, field: field.name, expected, got: got ?? null };
    sheet.mistakes.push(reason ? { ...mistake, reason } : mistake);
  };
}

function own(field: Field, compare: Comparison & object, got: unknown, expected: unknown): boolean {
  let verdict: unknown;
  try {
    verdict = (compare as (got: unknown, expected: unknown) => unknown)(got, expected);
  } catch (error) {
    throw invalidInput(`The comparison of ${field.name} threw: ${messageOf(error)}`, error);
  }
  if (typeof verdict === "boolean") return verdict;
  throw invalidInput(`The comparison of ${field.name} must return true or false, without waiting.`);
}

function listWalk(
  field: Field,
  item: Field,
  outer: Comparison | undefined,
  sample: unknown[],
): Walk {
  if (item.comparison === "ignore") return () => {};
  const walk = walkOf(item, outer, sample.flat());
  const listOf = (value: unknown): unknown[] => (isNothing(value) ? [] : [value].flat());

  /** Zero for two items that share nothing. No judge is paid to compare all with all. */
  function likenessOf(expected: unknown, got: unknown): number {
    let doubt = 0;
    const trial = newSheet(false, (_field, label, value) => {
      doubt += (1 - likeness(label, value)) * (1 - WHOLE_ITEM);
      return { right: true };
    });
    walk(expected, got, "", trial);
    const isWhole = trial.mistakes.length === 0;
    return trial.filled.right - doubt + (isWhole && doubt === 0 ? WHOLE_ITEM : 0);
  }

  /** Each value of an item that has no partner is wrong. */
  function unpaired(value: unknown, mistake: Mistake, sheet: Sheet): void {
    walk(value, undefined, "", { ...sheet, failed: true, mistakes: [], lists: undefined });
    sheet.mistakes.push(mistake);
  }

  return (label, value, path, sheet) => {
    const [expected, got] = [listOf(label), listOf(value)];
    const partners = bestPairs(expected.map((one) => got.map((other) => likenessOf(one, other))));
    const extra = new Set(got.keys());
    const before = sheet.mistakes.length;
    let right = 0;

    for (const [index, one] of expected.entries()) {
      const [partner = -1, at] = [partners[index], `${path || WHOLE}[${index}]`];
      if (partner < 0 || likenessOf(one, got[partner]) === 0) {
        unpaired(one, { path: at, field: item.name, expected: one }, sheet);
        continue;
      }
      extra.delete(partner);
      const earlier = sheet.mistakes.length;
      walk(one, got[partner], at, sheet);
      if (sheet.mistakes.length === earlier) right++;
    }
    for (const index of extra) {
      const mistake = { path: `${path || WHOLE}[${index}]`, field: item.name, got: got[index] };
      unpaired(got[index], mistake, sheet);
    }

    tally(sheet, field.name, !sheet.failed && sheet.mistakes.length === before);
    sheet.lists ??= new Map();
    const sum = sheet.lists.get(field.name) ?? { expected: 0, got: 0, paired: 0, right: 0 };
    sheet.lists.set(field.name, {
      expected: sum.expected + expected.length,
      got: sum.got + got.length,
      paired: sum.paired + got.length - extra.size,
      right: sum.right + right,
    });
  };
}
