import { isRecord, setOwn, valueAt } from "../../kit.js";
import type { Label } from "../labels/types.js";
import { allFields } from "../score/fields.js";
import type { Count, Score, Scorer } from "../score/scorer.js";
import { bootstrap, type Share, wilson } from "../stats/intervals.js";
import type { Confusion, EvalResult, ListScore, ScoredAnswer } from "./types.js";

const CONFUSIONS_KEPT = 200;

/** Counts by row, as the bootstrap takes them. */
class Tally {
  readonly #rights: Uint32Array;
  readonly #totals: Uint32Array;

  constructor(rows: number) {
    this.#rights = new Uint32Array(rows);
    this.#totals = new Uint32Array(rows);
  }

  add(row: number, { right, of }: Count): void {
    this.#rights[row] = (this.#rights[row] as number) + right;
    this.#totals[row] = (this.#totals[row] as number) + of;
  }

  share(rows?: number[]): Share {
    if (!rows) return bootstrap(this.#rights, this.#totals);
    const some = (counts: Uint32Array) => rows.map((row) => counts[row] as number);
    return bootstrap(some(this.#rights), some(this.#totals));
  }
}

function entry<Key, Value>(map: Map<Key, Value>, key: Key, make: () => Value): Value {
  if (!map.has(key)) map.set(key, make());
  return map.get(key) as Value;
}

/** A row's value in a column that the results are sliced by. */
function columnValue({ input, other, id }: Label, column: string): unknown {
  return valueAt(input, [column]) ?? valueAt({ id, ...other }, [column]);
}

/** Adds up one model's scores as they come, so that none needs to be kept. */
export function measurer(labels: Label[], { root }: Scorer, by: string[]) {
  const tally = () => new Tally(labels.length);
  const [accuracy, values, filled] = [tally(), tally(), tally()];
  const fields = new Map<string, Tally>();
  const newList = () => ({ got: tally(), expected: tally(), missing: 0, extra: 0 });
  const lists = new Map<string, ReturnType<typeof newList>>();
  const confusions = new Map<string, Confusion>();

  const known = allFields(root);
  const choices = known.filter(
    ({ members, types }) => members || (types.has("boolean") && !types.has("string")),
  );
  const choiceNames = new Set(choices.map(({ name }) => name));

  function add(row: number, score: Score, failed: boolean): void {
    accuracy.add(row, { right: Number(score.right), of: 1 });
    values.add(row, score.values);
    filled.add(row, score.filled);
    for (const [name, count] of score.fields) entry(fields, name, tally).add(row, count);

    for (const [name, { expected, got, paired, right }] of score.lists ?? []) {
      const list = entry(lists, name, newList);
      list.got.add(row, { right, of: got });
      list.expected.add(row, { right, of: expected });
      list.missing += expected - paired;
      list.extra += got - paired;
    }

    for (const { field, expected = null, got = null } of failed ? [] : score.mistakes) {
      if (!choiceNames.has(field)) continue;
      const key = JSON.stringify([field, expected, got]);
      entry(confusions, key, () => ({ field, expected, got, count: 0 })).count++;
    }
  }

  function slice(column: string): EvalResult["slices"][string] {
    const groups = new Map<string, number[]>();
    for (const [row, label] of labels.entries()) {
      const value = columnValue(label, column) ?? "";
      entry(groups, isRecord(value) ? JSON.stringify(value) : `${value}`, () => []).push(row);
    }
    const slices = {};
    for (const [value, rows] of [...groups].sort((a, b) => b[1].length - a[1].length)) {
      setOwn(slices, value, { ...accuracy.share(rows), rows: rows.length });
    }
    return slices;
  }

  function figures() {
    const named = known.flatMap(({ name }) => {
      const share = fields.get(name)?.share();
      return share ? [[name, share] as const] : [];
    });
    const listed = [...lists].map(([name, { got, expected, ...rest }]): [string, ListScore] => [
      name,
      { precision: got.share(), recall: expected.share(), ...rest },
    ]);
    const commonest = [...confusions.values()].sort((a, b) => b.count - a.count);

    return {
      accuracy: accuracy.share(),
      fields: Object.fromEntries(named),
      values: values.share(),
      filled: filled.share(),
      lists: Object.fromEntries(listed),
      confusions: commonest.slice(0, CONFUSIONS_KEPT),
      slices: Object.fromEntries(by.map((column) => [column, slice(column)])),
    };
  }

  return { add, figures };
}

/** Cost and time, from each row's answers. */
export function effortOf(rows: ScoredAnswer[][]) {
  const answers = rows.flat();
  const times = Float64Array.from(answers, ({ seconds }) => seconds).sort();
  const at = (share: number) => times[Math.ceil(times.length * share) - 1] ?? 0;
  const isPriced = answers.every(({ usd }) => usd !== null);
  const usd = answers.reduce((sum, answer) => sum + (answer.usd ?? 0), 0) / answers.length;

  return {
    failed: answers.filter(({ error }) => error).length,
    usdPerRow: isPriced ? Number(usd.toPrecision(9)) : null,
    seconds: { median: at(0.5), p95: at(0.95) },
  };
}

/** Answers are the same if one would be right with the other as its label, with no judge. */
export function changedShare(rows: ScoredAnswer[][], { score }: Scorer): Share {
  const differ = ({ output: one }: ScoredAnswer, { output: other }: ScoredAnswer) => {
    if (one === undefined || other === undefined) return one !== other;
    const noJudge = () => ({ right: false });
    return !score(one, other, noJudge).right || !score(other, one, noJudge).right;
  };
  const changed = rows.filter(([first, ...rest]) =>
    rest.some((next) => first && differ(first, next)),
  );
  return wilson(changed.length, rows.length);
}

type Rival = Pick<EvalResult, "model" | "accuracy" | "usdPerRow">;

export function beatenBy({ accuracy, usdPerRow }: Rival, rivals: Rival[]): string[] {
  const beats = (rival: Rival) => {
    if (usdPerRow === null || rival.usdPerRow === null) return false;
    const [gain, saving] = [rival.accuracy.value - accuracy.value, usdPerRow - rival.usdPerRow];
    return gain >= 0 && saving >= 0 && gain + saving > 0;
  };
  return rivals.filter(beats).map(({ model }) => model);
}
