import { oneLine } from "../one-line.js";
import type { Brief } from "./schemas/brief.js";
import { splitPassages } from "./text/passages.js";
import { coverage, shorten, terms } from "./text/words.js";
import type { FoundSource, Passage, StoredSource } from "./types.js";

type Piece = Pick<Passage, "text" | "terms" | "page">;

const LEAST_RELEVANCE = 0.25;
/** A passage is a copy if this share of its phrases is known. */
const A_COPY = 0.8;
/** A long topic is not expected word for word in any one source. */
const ENOUGH_TERMS = 6;
const DWELLING = { times: 3, share: 0.03 };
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
  /** Every run of three words so far. A reprint has other words around the same runs. */
  readonly #phrases = new Set<string>();

  readonly #isFormat1: boolean;

  constructor({ topic, key_points }: Brief, isFormat1: boolean) {
    this.#isFormat1 = isFormat1;
    this.#subjects = [topic, ...key_points].map((text) => [...new Set(terms(text))]);
  }

  get bestRelevance(): number {
    return Math.max(0, ...this.sources.map(({ relevance }) => relevance));
  }

  /** Keeps what is new and half as relevant as the best, or a user's file that dwells on the topic. */
  add(found: FoundSource[]): void {
    const candidates = found.flatMap(({ text, ...about }) => {
      const address = addressKey(about.url);
      if (this.seen.has(address)) return [];
      this.seen.add(address);

      const title = shorten(oneLine(about.title), 300) || about.url;
      const distinct = new Map(splitPassages(text).map((piece) => [piece.text, piece]));
      const pieces = [...distinct.values()].map((one) => ({ ...one, terms: terms(one.text) }));
      return [{ ...about, title, pieces, relevance: this.#relevance(title, pieces) }];
    });

    const best = Math.max(this.bestRelevance, ...candidates.map(({ relevance }) => relevance));
    for (const { pieces, ...about } of candidates.sort((a, b) => known(b) - known(a))) {
      const isChosen = about.type === "document" && !this.#isFormat1 && this.#dwells(pieces);
      if (about.relevance < Math.max(LEAST_RELEVANCE, isChosen ? 0 : best / 2)) continue;

      const fresh = this.#unseen(pieces);
      if (fresh.length === 0) continue;

      const id = `source_${this.sources.length + 1}`;
      const passages = fresh.map((one, at) => ({ ...one, id: `${id}.${at + 1}`, sourceId: id }));
      this.sources = [...this.sources, { ...about, id, type: about.type ?? "web", passages }];
    }
  }

  #dwells(pieces: Piece[]): boolean {
    const all = pieces.flatMap(({ terms }) => terms);
    const named = all.filter((term) => this.#subjects[0]?.includes(term));
    return named.length >= Math.max(DWELLING.times, DWELLING.share * all.length);
  }

  /** The pieces that no earlier source has. None, if most are copies. */
  #unseen(pieces: Piece[]): Piece[] {
    const phrases = pieces.map(({ terms }) =>
      terms.slice(2).map((term, index) => `${terms[index]} ${terms[index + 1]} ${term}`),
    );
    const fresh = pieces.filter((_, at) => coverage(phrases[at] ?? [], this.#phrases) < A_COPY);
    if (fresh.length < pieces.length / 2) return [];

    for (const phrase of phrases.flat()) this.#phrases.add(phrase);
    return fresh;
  }

  /** The share of the topic's words in the whole source and in its best passage, averaged. */
  #relevance(title: string, pieces: Piece[]): number {
    const inTitle = terms(title);

    const shares = this.#subjects.map((subject) => {
      if (subject.length === 0) return 1;
      const shareIn = (some: Piece[]) => {
        const has = (term: string) => some.some(({ terms }) => terms.includes(term));
        const found = subject.filter((term) => inTitle.includes(term) || has(term));
        return Math.min(1, found.length / Math.min(subject.length, ENOUGH_TERMS));
      };
      return (shareIn(pieces) + Math.max(0, ...pieces.map((piece) => shareIn([piece])))) / 2;
    });
    return Math.round(Math.max(...shares) * 100) / 100;
  }
}

/** Of two copies, the one that says more about itself is nearer the original, and is kept. */
function known({ title, url, authors, publisher, date }: Omit<FoundSource, "text">): number {
  return [!url.includes(title), authors?.length, publisher, date].filter(Boolean).length;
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
