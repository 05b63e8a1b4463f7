// Every score is from 0 to 1 here.

import { citationsOf, proseOf, sentencesOf, textOf, wordsIn } from "./draft.js";
import { evidenceById } from "./library.js";
import type { Brief, Tone } from "./schemas/brief.js";
import { coverage, keywords, terms, wordCount, words } from "./text/words.js";
import type { Draft, Knowledge, StoredSource } from "./types.js";

export const DESCRIPTION_LENGTH = 160;
/** A text is short below this share of its target. */
export const LONG_ENOUGH = 0.9;

/** In the checker's measurement, about 0.7 of what it was unsure of was supported in whole or part. */
const HOLDS = { supported: 1, unsure: 0.7, doubtful: 0, unchecked: 0 };

const WEIGHTS = {
  accuracy: 0.35,
  completeness: 0.25,
  citations: 0.2,
  readability: 0.15,
  seo: 0.05,
};

/** The Flesch Reading Ease that earns full marks. */
const EASY_ENOUGH: Record<Tone, number> = {
  academic: 30,
  technical: 30,
  professional: 40,
  conversational: 60,
  casual: 60,
};

type Counted = "overall" | "completeness" | "citations" | "readability" | "seo";
export type Scores = Record<Counted, number> & { accuracy: number | null };

/** A run of format 1 keeps the scores by which it chose its rounds. */
export function scoresOf(knowledge: Knowledge, draft: Draft, isFormat1: boolean): Scores {
  const { brief, sources } = knowledge;
  const parts = {
    accuracy: accuracy(draft),
    completeness: completeness(knowledge, draft),
    citations: citations(brief, draft, sources),
    readability: readability(brief, draft),
    seo: seoScore(brief, draft),
  };

  const counted = { ...parts, seo: wantsSeo(brief) ? parts.seo : null };
  let [sum, weights] = [0, 0];
  for (const [name, weight] of Object.entries(WEIGHTS)) {
    const score = counted[name as keyof typeof WEIGHTS];
    if (score === null) continue;
    sum += score * weight;
    weights += weight;
  }
  // Good form must not make up for sentences that their sources do not bear out.
  const inDoubt = shareOf(sentencesOf(draft.sections), ({ verdict }) => verdict === "doubtful");
  return { ...parts, overall: (sum / weights) * (isFormat1 ? 1 : 1 - inDoubt) };
}

/** Reports, manuals and summaries are not written for search engines, unless given keywords. */
export function wantsSeo({ enable_seo_optimization, content_type, keywords }: Brief): boolean {
  const isForTheWeb = ["article", "blog_post", "tutorial"].includes(content_type);
  return enable_seo_optimization && (isForTheWeb || keywords.length > 0);
}

function mean(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / Math.max(1, values.length);
}

function shareOf<Item>(items: Item[], test: (item: Item) => unknown): number {
  return mean(items.map((item) => (test(item) ? 1 : 0)));
}

/** What code can judge alone is the easy part, so with any sentence unjudged there is no score. */
function accuracy(draft: Draft): number | null {
  const cited = sentencesOf(draft.sections).filter(({ citation }) => citation);
  if (cited.some(({ verdict }) => verdict === "unchecked")) return null;
  return mean(cited.map(({ verdict }) => HOLDS[verdict]));
}

export function missingPoints({ key_points }: Brief, draft: Draft): string[] {
  const said = new Set(terms(textOf(draft.sections)));
  return key_points.filter((point) => coverage(terms(point), said) < 0.6);
}

function completeness({ brief, outline }: Knowledge, draft: Draft): number {
  const written = draft.sections.map(({ heading }) => heading);
  const missing = missingPoints(brief, draft);

  const length = Math.min(1, wordsIn(draft.sections) / (LONG_ENOUGH * brief.target_length));
  const planned: { heading: string }[] = outline?.sections ?? draft.sections;
  const sections = shareOf(planned, ({ heading }) => written.includes(heading));
  const points = 1 - missing.length / Math.max(1, brief.key_points.length);
  return length * sections * points;
}

/** The source of each citation, in the order of the text. */
export function citedSources(draft: Draft, sources: StoredSource[]): StoredSource[] {
  const evidence = evidenceById(sources);
  return citationsOf(draft).flatMap(({ passage_id }) => evidence.get(passage_id)?.source ?? []);
}

function citations({ min_sources }: Brief, draft: Draft, sources: StoredSource[]): number {
  const cited = citedSources(draft, sources);
  const distinct = [...new Set(cited)];
  const largest = Math.max(0, ...distinct.map((source) => shareOf(cited, (one) => one === source)));

  return mean([
    Math.min(1, distinct.length / min_sources),
    shareOf(sentencesOf(draft.sections), ({ citation }) => citation),
    min_sources === 1 ? 1 : Math.min(1, 2 * (1 - largest)),
  ]);
}

function syllables(word: string): number {
  const voiced = word.replace(/(?<=[^aeiouylt])ed$|(?<=[^aeiouyl])e$/, "");
  return Math.max(1, voiced.match(/[aeiouy]+/g)?.length ?? 0);
}

function readability({ tone_style }: Brief, draft: Draft): number {
  const prose = proseOf(draft.sections);
  const lengths = sentencesOf(prose).map(({ text }) => wordCount(text));
  const ease = 206.835 - 1.015 * mean(lengths) - 84.6 * mean(words(textOf(prose)).map(syllables));

  const paragraphs = prose.flatMap((section) => section.paragraphs);
  const structure = mean([
    shareOf(lengths, (length) => length <= 35),
    shareOf(paragraphs, ({ kind, sentences }) => kind !== "text" || sentences.length <= 8),
  ]);
  return 0.7 * Math.min(1, Math.max(0, ease / EASY_ENOUGH[tone_style])) + 0.3 * structure;
}

export function mentions(text: string, keyword: string): boolean {
  const sought = terms(keyword).join(" ");
  return sought !== "" && ` ${terms(text).join(" ")} `.includes(` ${sought} `);
}

export function keywordsOf(brief: Brief, draft: Draft): string[] {
  const chosen = draft.keywords?.length ? draft.keywords : brief.keywords;
  return chosen.length > 0 ? chosen : keywords(brief.topic, 5);
}

export function seoScore(brief: Brief, draft: Draft): number {
  const { title, sections, description = "" } = draft;
  const sought = keywordsOf(brief, draft);
  const text = textOf(sections);
  const hasOne = (place: string) => sought.some((keyword) => mentions(place, keyword));

  return mean([
    shareOf(sought, (keyword) => mentions(text, keyword)),
    shareOf(sections, (section) => hasOne(`${section.heading} ${textOf([section])}`)),
    Number(hasOne(title) && title.length <= 70),
    Number(hasOne(description) && description.length >= 50),
  ]);
}
