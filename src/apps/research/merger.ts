import { oneLine } from "../one-line.js";
import { citationsOf, proseOf, sentencesOf, wordsIn } from "./draft.js";
import { evidenceById } from "./library.js";
import { noticeOf } from "./notice.js";
import { articleMarkdown } from "./render/markdown.js";
import type { FinalOutput, Quality, Sentence, Source } from "./schemas/output.js";
import { citedSources, DESCRIPTION_LENGTH, keywordsOf } from "./scores.js";
import { type Session, type Spent, totals } from "./session.js";
import { type Evaluation, percent } from "./supervisor.js";
import { shorten } from "./text/words.js";
import type { Draft } from "./types.js";
import { isoDate, reference } from "./workers/citations.js";

const WORDS_A_MINUTE = 240;
const WEAK_MATCH = 0.5;
const SUMMARY = { least: 50, most: 500 };

/** Builds the output, in code alone, so that it can still be done when a limit has been reached. */
export async function merge(
  session: Session,
  draft: Draft,
  evaluation: Evaluation,
): Promise<FinalOutput> {
  await session.enter("merging");
  const { ctx, brief, opening, outputs } = session;

  const sources = sourcesOf(session, draft);
  const evidence = evidenceById(session.library.sources);
  const citations = citationsOf(draft);
  const passages = [...new Set(citations.map(({ passage_id }) => passage_id))]
    .flatMap((id) => evidence.get(id)?.passage ?? [])
    .map(({ id, sourceId, text, page }) => {
      return { passage_id: id, source_id: sourceId, text, ...(page && { page }) };
    });

  if (session.library.bestRelevance < WEAK_MATCH) {
    session.warn("No source holds half of the topic's words, so the text may miss the point.");
  }

  const fact_check = factCheckOf(session, draft);
  const isUnjudged = fact_check.unchecked > 0 && brief.enable_fact_checking;
  const isWhole =
    !session.limitReached &&
    session.quoted.size === 0 &&
    !isUnjudged &&
    outputs.every(({ success }) => success);
  const status = isWhole && evaluation.gaps.length === 0 ? "completed" : "partial";
  const written_by = writerOf(session, draft);
  const warnings = [...new Set([...evaluation.gaps, ...session.warnings])];
  const copies = sentencesOf(proseOf(draft.sections)).filter(
    (one) => one.text === one.citation?.quote,
  );
  const borrowed = { quoted: session.quoted.size, copied: copies.length };
  const notice = noticeOf({ status, written_by, fact_check, warnings }, borrowed);

  const words = wordsIn(draft.sections);
  const summary = summaryOf(draft, brief.topic);
  const article = {
    title: draft.title,
    summary,
    meta_description: draft.description || shorten(summary, DESCRIPTION_LENGTH),
    content: articleMarkdown(
      { title: draft.title, body: draft.sections },
      { sources, passages, notice },
    ),
    word_count: words,
    reading_time_minutes: Math.ceil(words / WORDS_A_MINUTE),
    sections: draft.sections.map(({ heading }) => heading),
    keywords: keywordsOf(brief, draft),
    citations_count: citations.length,
    body: draft.sections,
  };

  const created_at = await ctx.step("finish", null, () => new Date().toISOString());
  const spent = await session.meter("completed");
  session.record({ agent_name: "merger", action: "merge", details: { status }, ...totals(spent) });

  return {
    notice,
    written_by,
    request_id: opening.requestId,
    execution_id: opening.executionId,
    brief_topic: brief.topic,
    status,
    article,
    quality: qualityOf(session, evaluation),
    fact_check,
    sources,
    passages,
    metrics: metricsOf(session, spent),
    system_notes: [
      written_by ? `Written by ${written_by}.` : "Put together by code.",
      ...new Set(session.notes),
    ].join(" "),
    warnings,
    created_at,
  };
}

/** Cited sources come first, numbered in the order in which the text first cites them. */
function sourcesOf({ library, references, brief }: Session, draft: Draft): Source[] {
  const cited = new Set(citedSources(draft, library.sources));

  return [...new Set([...cited, ...library.sources])].map((source, index) => ({
    source_id: source.id,
    number: cited.has(source) ? index + 1 : null,
    title: source.title,
    url: source.url,
    type: source.type,
    relevance: source.relevance,
    author: source.authors?.join("; ") || null,
    publication_date: isoDate(source.date) ?? null,
    snippet: shorten(oneLine(source.passages[0]?.text ?? ""), 300),
    reference: references[source.id] ?? reference(source, brief.citation_style),
  }));
}

/** The first sentence of each section that is not in doubt, so that it says nothing unchecked. */
function summaryOf(draft: Draft, topic: string): string {
  const leads = proseOf(draft.sections).flatMap((section) => {
    const sound = sentencesOf([section]).find((one) => one.citation && one.verdict !== "doubtful");
    return sound?.text ?? [];
  });

  let summary = "";
  for (const lead of leads) {
    if (summary.length < SUMMARY.least || summary.length + lead.length < SUMMARY.most) {
      summary = `${summary} ${lead}`.trim();
    }
  }
  if (summary.length < SUMMARY.least) {
    summary = `${summary} This text gathers what its sources say on the topic: ${topic}`.trim();
  }
  return shorten(summary, SUMMARY.most);
}

/** The models, or workers of the user's own, whose sentences are in the text. */
function writerOf({ outputs, staff, quoted }: Session, draft: Draft): string | null {
  const isQuoted = ({ text, citation }: Sentence) => text === `“${citation?.quote}”`;
  if (quoted.size > 0 && sentencesOf(draft.sections).every(isQuoted)) return null;

  const writers = outputs
    .filter(
      ({ success, worker_id }) => success && staff.workers.get(worker_id)?.phase === "writing",
    )
    .map(({ result, worker_id }) => String(result?.writer ?? worker_id));
  return [...new Set(writers)].join(" and ");
}

function factCheckOf(session: Session, draft: Draft): FinalOutput["fact_check"] {
  const cited = sentencesOf(draft.sections).filter(({ citation }) => citation);
  const count = (wanted: string) => cited.filter(({ verdict }) => verdict === wanted).length;
  const judge = session.outputs.map(({ result }) => result?.judge).findLast(Boolean);

  return {
    judge: typeof judge === "string" ? judge : null,
    supported: count("supported"),
    unsure: count("unsure"),
    doubtful: count("doubtful"),
    unchecked: count("unchecked"),
    rewritten: session.tally("rewritten"),
    removed: session.tally("removed") + session.removed,
  };
}

function qualityOf(session: Session, { scores, gaps }: Evaluation): Quality {
  // Quotations are accurate by nature, which says nothing of a text.
  const accuracy = session.quoted.size === 0 ? scores.accuracy : null;
  const read = session.tally("sentences_read");
  return {
    overall: accuracy === null ? null : percent(scores.overall),
    accuracy: accuracy === null ? null : percent(accuracy),
    completeness: percent(scores.completeness),
    readability: percent(scores.readability),
    citations: percent(scores.citations),
    seo: percent(scores.seo),
    grammar: read > 0 ? percent(1 - session.tally("grammar_faults") / read) : null,
    issues_found: gaps,
  };
}

function metricsOf(
  { outputs, byPhase, round, opening }: Session,
  spent: Spent,
): FinalOutput["metrics"] {
  const dollars = (usd: number | null) =>
    usd === null ? null : Math.max(0, Math.round(usd * 1e9) / 1e9);
  const time = (seconds: number) => Math.max(0, Math.round(seconds * 1000) / 1000);
  const phases = [...byPhase];
  const successful = outputs.filter(({ success }) => success).length;
  const limit = opening.dollarLimit;

  return {
    total_duration_seconds: time(spent.seconds),
    total_cost: spent.usd,
    total_tokens: totals(spent).tokens,
    input_tokens: spent.inputTokens,
    output_tokens: spent.outputTokens,
    budget_left: limit === undefined ? null : dollars(limit - (spent.usd ?? 0)),
    total_tasks: outputs.length,
    successful_tasks: successful,
    failed_tasks: outputs.length - successful,
    iteration_count: round,
    workers_used: [...new Set(outputs.map(({ worker_id }) => worker_id))],
    phase_durations: Object.fromEntries(phases.map(([name, { seconds }]) => [name, time(seconds)])),
    cost_breakdown: Object.fromEntries(phases.map(([name, { usd }]) => [name, dollars(usd)])),
  };
}
