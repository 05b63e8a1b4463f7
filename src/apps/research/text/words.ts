const WORD = /[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu;
/** Scripts written without spaces. Each of their characters counts as a word. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/gu;

const COMMON = new Set(
  `a about after all also an and any are as at be because been before being between both but by can
  could did do does during each for from had has have he her his how however i if in into is it its
  like many may more most much of on one or other our over s she should so some such t than that the
  their them then there these they this those through to under up use used using usually very was we
  were what when where which while who why will with within would you your`.split(/\s+/),
);

const STEM_LENGTH = 6;

export function isCommon(word: string): boolean {
  return COMMON.has(word.toLowerCase());
}

/** Lower-case words, without accents or soft hyphens. */
export function words(text: string): string[] {
  // Most text is plain ASCII, for which this is several times faster.
  if (!/[\u0080-\uffff]/.test(text)) return text.toLowerCase().match(/[a-z0-9]+/g) ?? [];

  const plain = text.normalize("NFKD").replace(/[\u0300-\u036f\u00ad]/g, "");
  return plain.toLowerCase().replace(UNSPACED, " $& ").match(WORD) ?? [];
}

/**
 * Crude, but it needs no language. Snowball's English stemmer tells supported claims from others no
 * better (AUC 0.785 against 0.793 on 1,783 pairs of Factcheck-GPT). And stems choose the passages
 * by which a writing step is known, so other stems would make stored runs pay again.
 */
export function stem(word: string): string {
  if (word.length <= 3 || /\d/.test(word)) return word;
  return word
    .replace(/(?<=\p{L}{3})(ies|ing|ed|es|ly|[sey])$/u, "")
    .replace(/(?<=\p{L}{3})[ey]$/u, "")
    .slice(0, STEM_LENGTH);
}

/** The stems of the words that carry meaning. */
export function terms(text: string): string[] {
  return words(text)
    .filter((word) => !COMMON.has(word))
    .map(stem);
}

/** The share of `sought` that occurs in `found`, from 0 to 1. */
export function coverage(sought: Iterable<string>, found: ReadonlySet<string>): number {
  const unique = [...new Set(sought)];
  return unique.filter((term) => found.has(term)).length / Math.max(1, unique.length);
}

/** Whether two texts say the same in nearly the same words. */
export function nearlySame(a: ReadonlySet<string>, b: ReadonlySet<string>): boolean {
  let shared = 0;
  for (const term of a) if (b.has(term)) shared++;
  return shared > 0 && shared >= 0.8 * (a.size + b.size - shared);
}

/** As a word processor counts them. */
export function wordCount(text: string): number {
  const tokens = text.replace(UNSPACED, " $& ").split(/\s+/);
  return tokens.filter((token) => /[\p{L}\p{N}]/u.test(token)).length;
}

/** Cuts at a word, with an ellipsis. */
export function shorten(text: string, most: number): string {
  if (text.length <= most) return text;
  return `${text.slice(0, most - 1).replace(/\s+\S*$|[\ud800-\udbff]$/, "")}…`;
}

/** The first words that carry meaning, whole, for a search engine that does its own stemming. */
export function keywords(text: string, most: number): string[] {
  const all = text.toLowerCase().match(WORD) ?? [];
  return [...new Set(all.filter((word) => !COMMON.has(word)))].slice(0, most);
}
