// Intl.Segmenter ends a sentence after "Dr." and "J.", which would part a name from its claim.
const BREAK = /(?<=[.!?…]["'”’)]?(?:\[\d{1,3}\]){0,4})\s+(?=[^\s\p{Ll}])|(?<=[。！？])|\s*\n\s*/gu;
const ABBREVIATION =
  /(?:^|[\s(.])(?:\p{Lu}|Mrs?|Ms|Dr|Prof|St|[JS]r|Inc|No|Fig|vs|al|e\.g|i\.e|(?<=\b(?:zum|am|bis|dem|den|vom) )\d\d?)\.$/u;

/**
 * Sentences in order, each word for word as in the text. A line break ends one too.
 *
 * @example
 * sentences("Dr. Lee came. She sat down."); // ["Dr. Lee came.", "She sat down."]
 */
export function sentences(text: string): string[] {
  const found: string[] = [];
  let start = 0;

  for (const { 0: gap, index } of text.matchAll(BREAK)) {
    const ending = text.slice(Math.max(start, index - 8), index);
    if (!gap.includes("\n") && ABBREVIATION.test(ending)) continue;

    found.push(text.slice(start, index).trim());
    start = index + gap.length;
  }
  found.push(text.slice(start).trim());
  return found.filter((sentence) => sentence !== "");
}
