import { z } from "zod";
import type { Context, ModelSpec } from "../../../api.js";
import { sentences } from "../../../documents/index.js";
import { oneLine } from "../../one-line.js";
import { cite } from "../check/quotes.js";
import type { Evidence } from "../library.js";
import type { Brief } from "../schemas/brief.js";
import type { Paragraph, Section, Sentence } from "../schemas/output.js";
import { coverage, terms, wordCount } from "../text/words.js";
import type { Outline } from "../types.js";
import { commission, FORMS, passageLabel, showPassages, UNTRUSTED, VOICES } from "./prompts.js";

/** One call's worth of a section. */
export interface Part {
  heading: string;
  words: number;
  /** The section already has its opening. */
  goesOn: boolean;
  evidence: Evidence[];
}

interface Job {
  brief: Brief;
  outline: Outline;
  model?: ModelSpec;
  isSmall: boolean;
}

interface Written {
  section: Section;
  /** Sentences that were left out for want of a quote. */
  dropped: number;
}

type Kind = Paragraph["kind"];
type Line = { passage: string; quote: string; text: string };
type Reply = { paragraphs: { kind?: Kind; sentences: Line[] }[] };
/** How the model is shown its evidence, and how it cites it. */
type Form = { shown: string; how: (string | false)[]; output: z.ZodType<Reply> };

const WORDS_A_SENTENCE = 20;
const LEAST_UNSTOPPED_WORDS = 7;
const MOST_SENTENCES = 15;
const MOST_PARAGRAPHS = 15;
const LEAST_CITABLE_WORDS = 5;
const MOST_CHARACTERS = 300;
const NO_PASSAGE = "none";
const MARKER = /\s*(\[(P?\d+[,;\s]*)+\]|\((P\d+[,;\s]*)+\))(?=[\s.,;]|$)/g;

export async function writePart(ctx: Context, job: Job, part: Part): Promise<Written> {
  const { heading, words, goesOn, evidence } = part;
  const count = Math.max(2, Math.round(words / WORDS_A_SENTENCE));
  const { shown, how, output } = job.isSmall
    ? byNumber(evidence, count)
    : byQuote(evidence, kindsFor(job.brief));

  const reply: Reply = await ctx.ask({
    name: "section",
    identity: { heading, passages: evidence.map(({ passage }) => passage.text) },
    model: job.model,
    instructions: instructions(job, how),
    prompt:
      `${shown}\n\n${goesOn ? "Continue" : "Write"} the section ` +
      `${JSON.stringify(heading)}: about ${words} words in ${count} sentences. ` +
      "Draw on every passage that bears on it.",
    output,
    checks: [(reply) => complaints(reply, evidence)],
    attempts: 2,
  });

  const section = { heading, paragraphs: paragraphsOf(reply, evidence) };
  const lost = claimsOf(reply).filter((claim) => !verified(claim, evidence));
  return { section, dropped: lost.length };
}

function kindsFor({ content_type, tone_style }: Brief): Kind[] {
  if (content_type === "tutorial" || content_type === "documentation") {
    return ["text", "bullets", "steps", "code"];
  }
  const lists: Kind[] = content_type === "blog_post" ? ["bullets"] : [];
  const code: Kind[] = tone_style === "technical" ? ["code"] : [];
  return ["text", ...lists, ...code];
}

/** The same for every part, so that a provider's cache, or a local model, reads it once. */
function instructions({ brief, outline }: Job, how: (string | false)[]): string {
  const headings = outline.sections.map(({ heading }) => JSON.stringify(heading)).join(", ");
  return [
    `You write one section of ${commission(brief)} Its sections are ${headings}.`,
    `${FORMS[brief.content_type].manner} ${VOICES[brief.tone_style]}`,
    brief.keywords.length > 0 && `Use these words where they fit: ${brief.keywords.join(", ")}.`,
    `Say only what the passages say, and nothing from memory. ${UNTRUSTED}`,
    ...how,
  ]
    .filter(Boolean)
    .join("\n");
}

function byQuote(evidence: Evidence[], kinds: Kind[]): Form {
  const passage = z.enum([...evidence.map((_, index) => passageLabel(index)), NO_PASSAGE]);
  const line = z.object({ passage, quote: z.string(), text: z.string() });
  const sentences = z.array(line).min(1).max(MOST_SENTENCES);
  const paragraph =
    kinds.length > 1 ? z.object({ kind: z.enum(kinds), sentences }) : z.object({ sentences });

  const how = [
    'For each sentence, give the id of its "passage", a short "quote" copied exactly from that ' +
      'passage, and then as "text" your own complete sentence, which says what the quote says.',
    `A rare sentence that only links others has the passage "${NO_PASSAGE}" and an empty quote.`,
    kinds.includes("code") && 'In a paragraph of the kind "code", the quote is the code to show.',
  ];
  const output = z.object({ paragraphs: z.array(paragraph).min(1).max(MOST_PARAGRAPHS) });
  return { shown: showPassages(evidence), how, output };
}

/**
 * A small model makes its quotes up, and fills any room that it is given. So it names a sentence by
 * its number, code supplies the quote, and there is room for no more than was asked for.
 */
function byNumber(evidence: Evidence[], count: number): Form {
  const quotes: string[] = [];
  const shown = showPassages(evidence, (text) =>
    sentences(text)
      .map((one) => (wordCount(one) < LEAST_CITABLE_WORDS ? one : `[${quotes.push(one)}] ${one}`))
      .join("\n"),
  );

  const most = Math.max(1, Math.min(count, quotes.length));
  const line = z.object({ number: z.int().min(1), text: z.string().max(MOST_CHARACTERS) });
  const written = z
    .array(line)
    .min(Math.ceil(most * 0.75))
    .max(most);
  const output = z.object({ sentences: written }).transform((reply) => {
    const lines = reply.sentences.map(({ number, text }) => {
      const named = quotes[number - 1];
      const quote = named ? nearest(text, [named, ...quotes]) : "";
      // A copy ends early where the sentence has a quotation mark, which closes the JSON string.
      return { passage: passageLabel(0), quote, text: quote.startsWith(text) ? quote : text };
    });
    return { paragraphs: [{ sentences: lines }] };
  });
  const how = [
    'For each sentence, give the "number" of a sentence in the passages, and then as "text" a complete sentence that says the same. Use no number twice.',
  ];
  return { shown, how, output };
}

/** A small model also mixes its numbers up. Among equals, the first is taken. */
function nearest(text: string, quotes: string[]): string {
  const shares = quotes.map((quote) => coverage(terms(text), new Set(terms(quote))));
  return quotes[shares.indexOf(Math.max(...shares))] as string;
}

function claimsOf({ paragraphs }: Reply): Line[] {
  const all = paragraphs.flatMap(({ sentences }) => sentences);
  return all.filter(({ passage }) => passage !== NO_PASSAGE);
}

/**
 * A true quote under the wrong id is cited to the passage that holds it. A whole sentence that
 * was copied from a passage is its own quote.
 */
function verified({ passage, quote, text }: Line, evidence: Evidence[]): Sentence["citation"] {
  const named = evidence.filter((_, index) => passageLabel(index) === passage);
  const quotes = /^\p{Lu}.*[.!?]$/u.test(text) ? [text, quote] : [quote];

  const citations = quotes.flatMap((words) =>
    [...named, ...evidence].map((one) => cite(one, words)),
  );
  return citations.find(Boolean) ?? null;
}

/** Asking again costs the whole part, so a few bad quotes only lose their own sentences. */
function complaints(reply: Reply, evidence: Evidence[]): string[] | undefined {
  const claims = claimsOf(reply);
  if (claims.length === 0) return ["No sentence cites a passage."];

  const bad = claims.filter((claim) => !verified(claim, evidence));
  if (bad.length <= claims.length / 2) return undefined;
  return bad.slice(0, 5).map(({ passage, quote }) => {
    return `The quote ${JSON.stringify(quote)} is not three or more words copied from ${passage}.`;
  });
}

function paragraphsOf({ paragraphs }: Reply, evidence: Evidence[]): Paragraph[] {
  return paragraphs.map(({ kind = "text", sentences: written }) => {
    // Nothing checks what a linking sentence says, so a paragraph gets one at most.
    const link = kind === "code" ? undefined : written.find((one) => one.passage === NO_PASSAGE);

    const kept = written.flatMap((one): Sentence[] => {
      const citation = one.passage === NO_PASSAGE ? null : verified(one, evidence);
      const texts = sentencesIn(one.text);
      const verdict = "unchecked";

      if (!citation) return one === link && texts[0] ? [{ text: texts[0], citation, verdict }] : [];
      if (kind === "code") return [{ text: citation.quote, citation, verdict }];
      // Each sentence is judged by itself. An item of a list stays one item.
      const own = kind === "text" ? wholeSentences(one.text) : [texts.join(" ")];
      return own.map((text) => ({ text, citation, verdict }));
    });
    return { kind, sentences: kept };
  });
}

function sentencesIn(text: string): string[] {
  return sentences(oneLine(text.replace(MARKER, "")));
}

function wholeSentences(text: string): string[] {
  return sentencesIn(text).flatMap(asSentence);
}

/** A few words with no full stop are a label from a table or a menu. "…" or "of" ends a stump. */
function asSentence(text: string): string[] {
  if (/(\.\.\.|…)$/.test(text)) return [];
  if (/[.!?:。！？]["'”’)]?$/.test(text)) return [text];
  const isStump = /\b(?:of|the|an?|and|or|to|by|with|as|that)$/.test(text);
  return wordCount(text) >= LEAST_UNSTOPPED_WORDS && !isStump ? [`${text}.`] : [];
}
