import { type Part, valueOfPart } from "../confidence/parts.js";
import { percent } from "../report/words.js";
import { binomialAtMost } from "../stats/binomial.js";

/** How often a field that is a choice took each of its values, in the order of `choices`. */
export interface Mix extends Pick<Part, "name" | "keys"> {
  choices: unknown[];
  counts: number[];
}

const sum = (counts: number[]) => counts.reduce((a, b) => a + b, 0);

/**
 * Work on a nearby topic looks familiar row by row, and its answers can be sure. What gives it
 * away is that they crowd into the few choices which the topics share.
 */
export function emptyMix(parts: Pick<Part, "name" | "keys" | "choices">[]): Mix[] {
  return parts.flatMap(({ name, keys, choices }) =>
    choices ? { name, keys, choices, counts: choices.map(() => 0) } : [],
  );
}

export function addToMix(mix: Mix[], output: unknown): void {
  for (const field of mix) {
    const at = field.choices.indexOf(valueOfPart(field, output) ?? null);
    if (at >= 0) field.counts[at] = (field.counts[at] as number) + 1;
  }
}

/** In words, the choice that has grown most surely. Equal mixes give one with the chance `falseAlarm`. */
export function crowding(tested: Mix[], found: Mix[], falseAlarm: number): string | undefined {
  const all = tested.flatMap(({ name, keys, choices, counts }, field) => {
    const later = found[field]?.counts ?? [];
    const [rows, laterRows] = [sum(counts), sum(later)];
    return choices.map((choice, at) => {
      const [was, is] = [counts[at] as number, later[at] as number];
      // If nothing has changed, the rows with this choice fall on each side as all rows do.
      const chance = is === 0 ? 1 : binomialAtMost(was, was + is, rows / (rows + laterRows));
      return { chance, name, keys, choice, now: is / laterRows, before: was / rows };
    });
  });
  const [surest] = all.sort((a, b) => a.chance - b.chance);
  if (!surest || surest.chance * all.length >= falseAlarm) return undefined;

  const { name, keys, choice, now, before } = surest;
  const what = `${keys.length > 0 ? `${name} ` : ""}${JSON.stringify(choice)}`;
  return `${percent(now)} of its accepted rows have ${what}, against ${percent(before)} in the test`;
}
