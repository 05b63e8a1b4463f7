import { z } from "zod";
import { count, seconds, share, usd } from "./work.js";

const score = z.number().min(0).max(100);
const texts = z.array(z.string());

export const Sentence = z.object({
  text: z.string(),
  citation: z
    .object({ passage_id: z.string(), quote: z.string().describe("Word for word in the passage") })
    .nullable()
    .describe("Null for a sentence that only links others"),
  verdict: z.enum(["supported", "unsure", "doubtful", "unchecked"]),
  doubt: z.string().optional().describe("Why it is not marked supported"),
});
export type Sentence = z.output<typeof Sentence>;

export const Section = z.object({
  heading: z.string(),
  paragraphs: z.array(
    z.object({ kind: z.enum(["text", "bullets", "steps", "code"]), sentences: z.array(Sentence) }),
  ),
});
export type Section = z.output<typeof Section>;
export type Paragraph = Section["paragraphs"][number];

export const SourceType = z.enum(["web", "academic", "news", "document"]);

const Source = z.object({
  source_id: z.string(),
  number: z.int().min(1).nullable().describe("Its [n]. Null if it was read and not cited"),
  title: z.string(),
  url: z.string().describe("For a local document, its path from the folder that was given"),
  type: SourceType,
  relevance: share,
  author: z.string().nullable(),
  publication_date: z.string().nullable(),
  snippet: z.string(),
  reference: z.string().describe("Its entry in the reference list"),
});
export type Source = z.output<typeof Source>;

const Quality = z.object({
  overall: score.nullable().describe("Null without an accuracy"),
  accuracy: score
    .nullable()
    .describe("Null unless a model wrote every section and every cited sentence was judged"),
  completeness: score,
  readability: score,
  citations: score,
  seo: score,
  grammar: score.nullable().describe("Null if the editor did not run"),
  issues_found: texts,
});
export type Quality = z.output<typeof Quality>;

const Metrics = z.object({
  total_duration_seconds: seconds,
  total_cost: usd,
  total_tokens: count,
  input_tokens: count,
  output_tokens: count,
  budget_left: usd.describe("Null without a dollar limit"),
  total_tasks: count,
  successful_tasks: count,
  failed_tasks: count,
  iteration_count: count,
  workers_used: texts,
  phase_durations: z.record(z.string(), seconds),
  cost_breakdown: z.record(z.string(), usd),
});

/**
 * The output of a research run: the article, and all that is needed to check it.
 *
 * @example
 * const { article } = FinalOutput.parse(JSON.parse(readFileSync("report.json", "utf8")));
 */
export const FinalOutput = z.object({
  notice: texts.default([]).describe("Who wrote it, what was checked, and what is missing"),
  written_by: z.string().nullable().optional().describe("Null if code put it together"),
  request_id: z.string(),
  execution_id: z.string(),
  brief_topic: z.string(),
  status: z.enum(["completed", "partial", "failed"]),
  article: z.object({
    title: z.string(),
    summary: z.string().min(50).max(500),
    meta_description: z.string(),
    content: z.string().describe("Markdown, with [n] markers and a list of references"),
    word_count: count,
    reading_time_minutes: count,
    sections: texts.describe("The headings"),
    keywords: texts,
    citations_count: count,
    body: z.array(Section).describe("The same text, sentence by sentence"),
  }),
  quality: Quality,
  fact_check: z.object({
    judge: z.string().nullable().describe("The model that judged. Null if none did"),
    supported: count,
    unsure: count.default(0),
    doubtful: count,
    unchecked: count,
    rewritten: count,
    removed: count,
  }),
  sources: z.array(Source),
  passages: z.array(
    z.object({
      passage_id: z.string(),
      source_id: z.string(),
      text: z.string(),
      page: z.int().optional(),
    }),
  ),
  metrics: Metrics,
  system_notes: z.string(),
  warnings: texts.default([]),
  created_at: z.iso.datetime(),
});
export type FinalOutput = z.output<typeof FinalOutput>;
