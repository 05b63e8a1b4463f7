import { splitPassages } from "../../tools/sources/passages.js";
import type { Brief } from "./schemas/brief.js";
import { nearlySame, oneLine, shorten, terms, words } from "./text/words.js";
import type { FoundSource, Passage, StoredSource } from "./types.js";

const LEAST_RELEVANCE = 0.3;
/** A long topic is not expected word for word in any one source. */
const ENOUGH_TERMS = 6;
const TRACKING = /^(utm_|fbclid$|gclid$|ref$)/;

/** The same for every spelling of one page's address. */
export function addressKey(address: string): string {
  if (!/^https?:/i.test(address) || !URL.canParse(address)) return address;

  const { host, pathname, searchParams } = new URL(address);
  const query = [...searchParams].filter(([name]) => !TRACKING.test(name)).sort();
  return `${host.replace(/^www\./, "")}${pathname.replace(/\/+$/, "")}?${query.join("&")}`;
}

/** The sources of one run, cut into passages. A source never changes once it is here. */
export class Library {
  sources: StoredSource[] = [];
  /** Every address that has been handed in, whether it was kept or not. */
  readonly seen = new Set<string>();

  readonly #subjects: string[][];
  readonly #passageKeys = new Set<string>();
  readonly #vocabularies: Set<string>[] = [];

  constructor({ topic, key_points }: Brief) {
    this.#subjects = [topic, ...key_points].map((text) => [...new Set(terms(text))]);
  }

  /** Keeps what is new and bears on the topic. */
  add(found: FoundSource[]): StoredSource[] {
    return found.flatMap((source) => this.#admit(source) ?? []);
  }

  #admit({ text, ...about }: FoundSource): StoredSource | undefined {
    const address = addressKey(about.url);
    if (this.seen.has(address)) return undefined;
    this.seen.add(address);

    const id = `source_${this.sources.length + 1}`;
    const all = splitPassages(text);
    const unseen = new Map(all.map((passage) => [words(passage).join(" "), passage]));
    for (const key of unseen.keys()) if (this.#passageKeys.has(key)) unseen.delete(key);

    const passages = [...unseen.values()].map((text, index): Passage => {
      return { id: `${id}.${index + 1}`, sourceId: id, text };
    });
    const title = shorten(oneLine(about.title), 300) || about.url;
    const relevance = this.#relevance(title, passages);
    if (passages.length === 0 || relevance < LEAST_RELEVANCE) return undefined;

    // A mirror or a reprint has other words around the same text, so runs of words are compared.
    const vocabulary = phrases(all);
    if (this.#vocabularies.some((other) => nearlySame(vocabulary, other))) return undefined;
    this.#vocabularies.push(vocabulary);
    for (const key of unseen.keys()) this.#passageKeys.add(key);

    const source = { ...about, id, title, type: about.type ?? "web", relevance, passages };
    this.sources = [...this.sources, source];
    return source;
  }

  /** The share of the topic's words in the whole source and in its best passage, averaged. */
  #relevance(title: string, passages: Passage[]): number {
    const inTitle = new Set(terms(title));
    const sets = passages.map((passage) => new Set(termsOf(passage)));

    const shares = this.#subjects.map((subject) => {
      if (subject.length === 0) return 1;
      const shareIn = (some: Set<string>[]) => {
        const found = subject.filter((term) => [inTitle, ...some].some((set) => set.has(term)));
        return Math.min(1, found.length / Math.min(subject.length, ENOUGH_TERMS));
      };
      return (shareIn(sets) + Math.max(0, ...sets.map((set) => shareIn([set])))) / 2;
    });
    return Math.round(Math.max(...shares) * 100) / 100;
  }
}

const termsByPassage = new WeakMap<Passage, string[]>();

export function termsOf(passage: Passage): string[] {
  const found = termsByPassage.get(passage) ?? terms(passage.text);
  termsByPassage.set(passage, found);
  return found;
}

function phrases(passages: string[]): Set<string> {
  const all = passages.flatMap(terms);
  return new Set(all.map((term, index) => `${term} ${all[index + 1]} ${all[index + 2]}`));
}

export interface Evidence {
  passage: Passage;
  source: StoredSource;
}

export function evidenceById(sources: StoredSource[]): Map<string, Evidence> {
  return new Map(
    sources.flatMap((source) =>
      source.passages.map((passage) => [passage.id, { passage, source }]),
    ),
  );
}
