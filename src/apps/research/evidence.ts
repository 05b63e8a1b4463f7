import { citationsOf } from "./draft.js";
import { type Evidence, evidenceById } from "./library.js";
import { isTable } from "./text/passages.js";
import { terms } from "./text/words.js";
import type { Knowledge } from "./types.js";

/** How much evidence one piece of writing wants, and on what. */
export interface Need {
  about: string;
  characters: number;
}

const LEAST_TERMS = 4;
/** The topic counts for less than the section's own words, or all sections would get the same. */
const TOPIC_WEIGHT = 0.35;
const PREFERRED_WEIGHT = 1.3;
const UNCITED_WEIGHT = 2.5;

/**
 * Deals out the passages that the draft has not cited, so that no two needs share one. They take
 * turns, each picking its best by BM25, with a bonus for sources that nothing draws on yet.
 */
export function dealEvidence({ brief, sources, draft }: Knowledge, needs: Need[]): Evidence[][] {
  const all = evidenceById(sources);
  const cited = new Set(citationsOf(draft).map(({ passage_id }) => passage_id));
  const drawnOn = new Set([...cited].map((id) => all.get(id)?.source));

  const pool = [...all.values()].filter(({ passage }) => {
    return !cited.has(passage.id) && passage.terms.length >= LEAST_TERMS;
  });
  const rank = ranker(pool);
  const forTopic = rank(brief.topic);
  const preferred = brief.preferred_sources.map((kind) => (kind === "docs" ? "document" : kind));
  const weights = pool.map(({ passage, source }) => {
    const weight = preferred.includes(source.type) ? PREFERRED_WEIGHT : 1;
    return weight * source.relevance ** 2 * likeProse(passage.text);
  });

  const hands = needs.map(({ about, characters }) => {
    const own = rank(about);
    const scores = pool.map((_, index) => {
      // The small constant leaves every passage of a relevant source in reach, as a last resort.
      const match = (own[index] ?? 0) + TOPIC_WEIGHT * (forTopic[index] ?? 0) + 0.01;
      return match * (weights[index] ?? 0);
    });
    return { scores, room: characters, picked: [] as number[] };
  });

  const left = new Set(pool.keys());
  const worth = (scores: number[], index: number) => {
    const isWanted = drawnOn.size < brief.min_sources && !drawnOn.has(pool[index]?.source);
    return (scores[index] ?? 0) * (isWanted ? UNCITED_WEIGHT : 1);
  };

  while (left.size > 0 && hands.some(({ room }) => room > 0)) {
    for (const hand of hands.filter(({ room }) => room > 0)) {
      if (left.size === 0) break;
      const best = [...left].reduce((a, b) =>
        worth(hand.scores, b) > worth(hand.scores, a) ? b : a,
      );
      const { passage, source } = pool[best] as Evidence;

      left.delete(best);
      drawnOn.add(source);
      hand.picked.push(best);
      hand.room -= passage.text.length;
    }
  }

  // In the sources' own order, a story is told from its start.
  return hands.map(({ picked }) => picked.sort((a, b) => a - b).map((at) => pool[at] as Evidence));
}

/** Menus and lists of titles are full of the topic's words, and say nothing. Capitals tell them. */
function likeProse(text: string): number {
  if (isTable(text)) return 1;
  const words = text.match(/\S+/g) ?? [];
  const plain = words.filter((word) => /^[\p{Ll}\p{Lo}]/u.test(word));
  return Math.max(0.05, Math.min(1, plain.length / words.length / 0.6) ** 3);
}

/** `knowledge` ranks by other words, and a stored run is known by the passages that this one dealt. */
function ranker(pool: Evidence[]): (query: string) => number[] {
  const lengths = pool.map(({ passage }) => passage.terms.length);
  const meanLength = lengths.reduce((sum, length) => sum + length, 0) / lengths.length;

  /** For each term, how often each passage has it. */
  const index = new Map<string, Map<number, number>>();
  for (const [at, { passage }] of pool.entries()) {
    for (const term of passage.terms) {
      const counts = index.get(term) ?? new Map<number, number>();
      index.set(term, counts.set(at, (counts.get(at) ?? 0) + 1));
    }
  }

  return (query) => {
    const scores = pool.map(() => 0);
    for (const term of new Set(terms(query))) {
      const counts = index.get(term) ?? new Map<number, number>();
      const rarity = Math.log(1 + (pool.length - counts.size + 0.5) / (counts.size + 0.5));

      for (const [at, count] of counts) {
        const length = (lengths[at] ?? 0) / meanLength;
        const gain = (rarity * count * 2.2) / (count + 1.2 * (0.25 + 0.75 * length));
        scores[at] = (scores[at] ?? 0) + gain;
      }
    }
    return scores;
  };
}
