// What code can tell about a claim without a model: numbers and names that its evidence lacks.

import { isCommon, stem, words } from "../text/words.js";

/** A dash is a minus only at the start of a word, and not in 1969-1974. */
const NUMBER = /(?:(?<![^\s(])[-−])?(?:\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)*)/g;
const NAME = /\p{Lu}[\p{L}\p{M}\p{N}]+(?:[ -]\p{Lu}[\p{L}\p{M}\p{N}]+)*/gu;

const SPELLED =
  `zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
  fifteen sixteen seventeen eighteen nineteen twenty`.split(/\s+/);
const ORDINAL = "zeroth first second third fourth fifth sixth seventh eighth ninth tenth".split(
  " ",
);
const MAGNITUDES = ["million", "billion", "trillion"];

/** Figures as values, so that "1,200", "1200" and "1200.0" are one, and so are "four" and "4". */
function numbers(text: string): Set<string> {
  const written = (text.replace(/\bminus (?=\d)/gi, "-").match(NUMBER) ?? []).map((figure) => {
    const plain = figure.replaceAll(",", "").replace("−", "-");
    return /^-?\d{1,15}(\.\d+)?$/.test(plain) ? String(Number(plain)) : plain;
  });
  // "One" is more often a pronoun than a count.
  const spelled = words(text).flatMap((word) => {
    if (MAGNITUDES.includes(word)) return [word];
    return SPELLED.indexOf(word) > 1 ? [String(SPELLED.indexOf(word))] : [];
  });
  return new Set([...written, ...spelled]);
}

export function missingNumbers(claim: string, evidence: string): string[] {
  const known = numbers(evidence);
  const said = new Set(words(evidence));

  for (const [value, word] of ORDINAL.entries()) if (said.has(word)) known.add(String(value));
  if (said.has("one")) known.add("1");
  if (/\d\s?(m|mn)\b/i.test(evidence)) known.add("million");
  if (/\d\s?(b|bn)\b/i.test(evidence)) known.add("billion");
  return [...numbers(claim)].filter((figure) => !known.has(figure));
}

/** Names of which the evidence has no part: a surname alone stands for the whole name. */
export function missingNames(claim: string, evidence: string): string[] {
  const known = new Set(words(evidence).map(stem));

  return [...claim.matchAll(NAME)].flatMap(({ 0: name, index }) => {
    // Any word has a capital at the start of a sentence.
    const opens = /^\P{L}*$|[.!?:]\P{L}*$/u.test(claim.slice(0, index));
    const parts = words(name).filter((word) => !isCommon(word));
    if (parts.length === 0 || (opens && /^\p{Lu}\p{Ll}+$/u.test(name))) return [];

    const initials = parts.map((part) => part[0]).join("");
    const found = parts.some((part) => known.has(stem(part))) || known.has(initials);
    return found ? [] : [name];
  });
}
