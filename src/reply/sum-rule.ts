import { formatPath, type JsonSchema, leavesOf } from "../core/base/json.js";
import { type Shape, shapeOf } from "../core/schema/shape.js";
import { valueAt } from "../core/schema/wording.js";

/** A number of the answer. With `list`, it is the sum of that field over the list's rows. */
interface Term {
  list?: string[];
  path: string[];
}

const DEEPEST = 3;
const MUST = "(?:(?:must|should|has to|have to|needs? to|always|all|exactly) )*";
const EQUALS = new RegExp(
  String.raw`\s*==?=?\s*| ${MUST}(?:(?:sums?|adds?)(?: up)? to|(?:is |be |are )?equals?(?: to)?|match(?:es)?|is|be) `,
);
const FILLER = new Set(
  "the a of all each every in on s sum exactly stated printed invoice statement receipt order".split(
    " ",
  ),
);
/** Words for a list's rows, or for what is added up in them, whatever the schema calls those. */
const ANY_ROW = new Set("line item row entry transaction amount value".split(" "));

function wordsOf(text: string): string[] {
  const words =
    text
      .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
      .toLowerCase()
      .match(/[\p{L}\p{N}%]+|[*/<>×]/gu) ?? [];
  return words.map((word) => word.replace(/ies$/, "y").replace(/(?<=..)s$/, ""));
}

function termsIn(shape: Shape, path: string[] = [], list?: string[]): Term[] {
  return shape.branches.flatMap((branch): Term[] => {
    if (branch.kinds.has("number")) return [{ list, path }];
    if (path.length >= DEEPEST) return [];
    if (branch.kinds.has("array")) return list ? [] : termsIn(branch.item(0), [], path);
    return [...branch.names].flatMap((name) =>
      termsIn(branch.field(name) ?? branch, [...path, name], list),
    );
  });
}

/** The one number that a phrase names, if it has no word beyond that. */
function termOf(phrase: string, terms: Term[]): Term | undefined {
  const said = wordsOf(phrase);
  const ranked = terms.flatMap((term) => {
    const name = wordsOf(term.path.at(-1) ?? "");
    const around = wordsOf([...(term.list ?? []), ...term.path].join(" "));
    const isRowWord = (word: string) =>
      ANY_ROW.has(word) && (term.list || /amount|value/.test(word));
    if (!said.every((word) => around.includes(word) || FILLER.has(word) || isRowWord(word)))
      return [];

    const named = name.filter((word) => said.includes(word)).length;
    if (!term.list) return named === 0 ? [] : [{ term, rank: 3 + named / name.length }];
    if (said.every((word) => FILLER.has(word))) return [];

    const isListNamed = wordsOf(term.list.join(" ")).some((word) => said.includes(word));
    const isAmount = /^(?:line )?(?:amount|total)$/.test(name.join(" "));
    const isAlone = terms.filter(({ list }) => list === term.list).length === 1;
    if (named === 0 && !isAmount && !isAlone) return [];
    const isPlural = /s\b/.test(phrase) && named > 0;
    return [
      { term, rank: Number(isListNamed) + named / Math.max(1, name.length) + (isPlural ? 3 : 0) },
    ];
  });

  const [best, next] = ranked.sort((a, b) => b.rank - a.rank);
  return best?.rank === next?.rank ? undefined : best?.term;
}

function sum(numbers: unknown[]): number {
  const total = numbers.reduce<number>(
    (all, each) => all + (typeof each === "number" ? each : 0),
    0,
  );
  return Number(total.toFixed(6));
}

function amountOf({ list, path }: Term, answer: unknown): number | undefined {
  const found = valueAt(answer, list ?? path);
  if (list) return sum(Array.isArray(found) ? found.map((row) => valueAt(row, path)) : []);
  return typeof found === "number" ? found : undefined;
}

function nameOf({ list, path }: Term): string {
  return list ? `the sum of ${[`${formatPath(list)}[]`, ...path].join(".")}` : formatPath(path);
}

/**
 * For a rule that is an equation over the answer's numbers, such as "the lines sum to the total"
 * or "opening + sum(lines.amount) = closing", gives a test that does the arithmetic. Of several
 * that are joined by "or", one must hold. For a rule with a word that it cannot place, it gives nothing.
 *
 * @example
 * const properties = { net: { type: "number" }, tax: { type: "number" }, total: { type: "number" } };
 * sumRule("net + tax = total", { type: "object", properties })?.({ net: 5, tax: 1, total: 7 });
 */
export function sumRule(
  rule: string,
  schema: JsonSchema,
): ((answer: unknown) => string | undefined) | undefined {
  if (!/[=+]|\b(?:sums?|adds?|plus|minus)\b/i.test(rule)) return undefined;

  const terms = termsIn(shapeOf(schema));
  const equations = rule
    .trim()
    .replace(/\s+/g, " ")
    .replace(/\.$/, "")
    .split(/,? or /);
  const tests = equations.flatMap((equation) => testOf(equation, terms) ?? []);
  if (tests.length < equations.length) return undefined;

  return (answer) => {
    const faults = tests.map((test) => test(answer));
    return faults.includes(undefined) ? undefined : faults.join("; and ");
  };
}

function testOf(
  equation: string,
  terms: Term[],
): ((answer: unknown) => string | undefined) | undefined {
  const sides = equation.split(EQUALS).map((side) =>
    side.split(/(?= (?:\+|-|plus|minus|less|and) )/).map((phrase) => ({
      sign: /^ (?:-|minus|less) /.test(phrase) ? -1 : 1,
      term: termOf(phrase.replace(/^ \S+ /, ""), terms) as Term,
    })),
  );
  if (sides.length !== 2 || sides.flat().some(({ term }) => term === undefined)) return undefined;

  return (answer) => {
    // An absent tax or discount is none, but a total that is absent proves nothing.
    const lacking = sides.find((side) =>
      side.every(({ term }) => amountOf(term, answer) === undefined),
    );
    if (lacking) return `${lacking.map(({ term }) => nameOf(term)).join(" and ")} is missing`;

    const totals = sides.map((side) =>
      sum(side.map(({ sign, term }) => sign * (amountOf(term, answer) ?? 0))),
    );
    if (Math.abs((totals[0] as number) - (totals[1] as number)) < 0.005) return undefined;

    const said = sides.map((side, at) => {
      const names = side.map(
        ({ sign, term }, index) =>
          `${index === 0 ? "" : sign < 0 ? " minus " : " plus "}${nameOf(term)}`,
      );
      return `${names.join("")} is ${totals[at]}`;
    });
    return said.join(", but ");
  };
}

/** The count and sum of each number in a list, for a judge, which cannot add. */
export function sumsIn(answer: unknown): string[] {
  const columns = new Map<string, number[]>();
  for (const [path, leaf] of leavesOf(answer)) {
    if (typeof leaf !== "number" || !path.some((key) => typeof key === "number")) continue;
    const name = formatPath(path).replace(/\[\d+\]/g, "[]");
    const column = columns.get(name) ?? [];
    columns.set(name, column);
    column.push(leaf);
  }
  return [...columns].map(
    ([name, numbers]) => `${name}: ${numbers.length} values, which sum to ${sum(numbers)}`,
  );
}
