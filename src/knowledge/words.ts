import { sentences } from "../documents/index.js";

/** They are in most English passages and questions, so they say nothing about which one is meant. */
const EMPTY_WORDS = `a an and are as at be by can could did do does for from had has have how i if
  in is it its me my of on or our s should so that the their there these they this to was we were
  what when where which who whom whose why will with would you your`;

const MOST_QUERY_WORDS = 48;

/** In lower case and without accents. Chinese and Japanese have no spaces, so each sign is a word. */
export function wordsOf(text: string): string[] {
  const plain = /^[\0-\x7f]*$/.test(text)
    ? text
    : text
        .normalize("NFKD")
        .replaceAll(/[\u0300-\u036f]/g, "")
        .normalize("NFC")
        .replaceAll(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/gu, " $& ");
  return plain.toLowerCase().match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu) ?? [];
}

/** What a query is searched by. A word in capitals, such as IT, is a name and stays. */
export function queryWords(query: string): string[] {
  const all = [...new Set(wordsOf(query))];
  const empty = new Set(EMPTY_WORDS.split(/\s+/));
  for (const name of query.match(/\b[A-Z]{2,}\b/g) ?? []) empty.delete(name.toLowerCase());

  const telling = all.filter((word) => !empty.has(word));
  return (telling.length > 0 ? telling : all).slice(0, MOST_QUERY_WORDS);
}

/** A line's end also ends one, unless the next line goes on in lower case. */
export function sentencesOf(text: string): string[] {
  return sentences(text.replaceAll(/\n(?=\p{Ll})|[^\S\n]+/gu, " "));
}
