import { mapSentences, sentencesOf, wordsIn } from "./draft.js";
import type { Section } from "./schemas/output.js";
import { citedSources, LONG_ENOUGH, missingPoints, type Scores, scoresOf } from "./scores.js";
import type { Draft, Knowledge } from "./types.js";
import type { Order } from "./workers/writer.js";

export interface Evaluation {
  scores: Scores;
  /** Where the draft falls short of the brief, as sentences. None means that it passes. */
  gaps: string[];
  /** What another round should write, and what it should keep. */
  orders: Order[];
  kept: Draft;
  sourcesLacking: number;
}

const LEAST_ORDER = 40;
/** A section with a larger share of doubtful sentences has those written anew. */
const MOST_DOUBT = 0.25;

export function evaluate(knowledge: Knowledge, draft: Draft, isFormat1: boolean): Evaluation {
  const { brief, sources, outline } = knowledge;
  const scores = scoresOf(knowledge, draft, isFormat1);
  const words = wordsIn(draft.sections);
  const cited = new Set(citedSources(draft, sources)).size;
  const sourcesLacking = Math.max(0, brief.min_sources - cited);
  const points = missingPoints(brief, draft);

  const isPoor = scores.accuracy !== null && scores.overall < brief.min_quality_score;
  const isShort = words < LONG_ENOUGH * brief.target_length;
  const [score, wanted] = [scores.overall, brief.min_quality_score].map(percent);
  const gaps = [
    isPoor && `The quality score is ${score}, and ${wanted} was asked for.`,
    isShort && `The text has ${words} words, and ${brief.target_length} were asked for.`,
    sourcesLacking > 0 && `The text cites ${cited} of the ${brief.min_sources} sources asked for.`,
    points.length > 0 && `These key points are not covered: ${points.join("; ")}.`,
  ].filter((gap) => gap !== false);

  const shaky = isPoor ? sentencesOf(draft.sections.filter(isShaky)) : [];
  const kept = mapSentences(draft, (sentence) => {
    return sentence.verdict === "doubtful" && shaky.includes(sentence) ? undefined : sentence;
  });

  const planned = outline?.sections ?? [];
  const share = brief.target_length / planned.length;
  const orders = planned.map(({ heading, focus }) => {
    const has = wordsIn(kept.sections.filter((section) => section.heading === heading));
    const isWanting = points.some((point) => focus === point);
    return { heading, words: Math.round(Math.max(share - has, isWanting ? LEAST_ORDER : 0)), has };
  });

  // More sources take more sentences, and the thinnest sections have the most room for them.
  const thinnest = orders.toSorted((a, b) => a.has - b.has).slice(0, sourcesLacking);
  for (const order of thinnest) order.words = Math.max(order.words, LEAST_ORDER);

  const worthwhile = orders
    .filter(({ words }) => words >= LEAST_ORDER / 2)
    .map(({ heading, words }) => ({ heading, words: Math.max(words, LEAST_ORDER) }));
  return { scores, gaps, orders: worthwhile, kept, sourcesLacking };
}

function isShaky(section: Section): boolean {
  const all = sentencesOf([section]);
  return all.filter(({ verdict }) => verdict === "doubtful").length > all.length * MOST_DOUBT;
}

export function percent(share: number): number {
  return Math.round(share * 1000) / 10;
}
