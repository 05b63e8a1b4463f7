import { z } from "zod";

const count = z.number().int().min(0);
const text = z.string().min(1);
const timestamp = z.iso.datetime({ offset: true });
const dayOrTime = z.union([z.iso.date(), timestamp]);
const strings = z.array(z.string()).default([]);
const orNull = z.string().nullable().default(null);
const isNew = z.boolean().default(true).describe("No earlier briefing has shown it.");

const SENDER = /^(?:[\w.%+'=-]*@)?[a-z\d-]+(?:\.[a-z\d-]+)+$/i;
const SENDER_ADVICE = "must be an address such as billing@example.com, or a domain";
export const DEFAULT_DAYS = 7;
export const MAX_DAYS = 365;
const DAYS_ADVICE = `must be from 1 to ${MAX_DAYS}`;

function isLanguage(code: string): boolean {
  const names = new Intl.DisplayNames("en", { type: "language", fallback: "none" });
  return /^[a-z]{2}$/.test(code) && names.of(code) !== undefined;
}

export const TokenUsage = z.object({
  total_tokens: count.default(0),
  prompt_tokens: count.default(0),
  completion_tokens: count.default(0),
});

const token_usage = TokenUsage.nullable().default(null);

const CleanedEmail = z.object({
  subject: text,
  sender: text,
  timestamp,
  body: z.string(),
  image_urls: strings,
});

/**
 * The first stage: each mail without its template text and quoted history.
 *
 * @example
 * CleanupTaskOutput.parse({ emails: [], total_count: 0 });
 */
export const CleanupTaskOutput = z.object({
  emails: z.array(CleanedEmail),
  total_count: count,
  token_usage,
});

const ExtractedImageText = z.object({
  image_url: text,
  extracted_text: z.string(),
  has_text: z.boolean(),
});

/**
 * The second stage, which runs only when images are turned on: the text in each image.
 *
 * @example
 * VisionTaskOutput.parse({ total_images_processed: 0, images_with_text: 0 });
 */
export const VisionTaskOutput = z.object({
  extracted_texts: z.array(ExtractedImageText).default([]),
  total_images_processed: count,
  images_with_text: count,
  token_usage,
});

const EmailSummary = z.object({
  subject: text,
  sender: text,
  timestamp,
  key_points: strings,
  action_items: strings,
  has_deadline: z.boolean().default(false),
});

/**
 * The third stage, in the fields that every briefing has.
 *
 * @example
 * AnalysisTaskOutput.parse(JSON.parse(readFileSync("mail.json", "utf8")));
 */
export const AnalysisTaskOutput = z.object({
  total_count: count,
  email_summaries: z.array(EmailSummary),
  action_items: strings,
  priority_assessment: text,
  summary_text: z.string(),
  token_usage,
});

export const Priority = z.enum(["low", "medium", "high"]);
export const PRIORITIES = Priority.options.toReversed();

export function highest(items: { priority: Priority }[]): Priority {
  return PRIORITIES.find((level) => items.some(({ priority }) => priority === level)) ?? "low";
}

const MailKind = z.enum(["personal", "list", "automatic", "bounce"]);

const MailDate = z.object({
  start: dayOrTime,
  end: dayOrTime.nullable(),
  text: z.string().describe("As the mail writes it."),
  guessed: z.boolean().describe("True if day and month could be the other way round."),
});

const Action = z.object({
  id: z.string().default("").describe("Ticks it off, with `done`."),
  text,
  quote: text.describe("Words of the mail, verified to be there."),
  email_id: text,
  sender: z.string().default(""),
  sender_name: orNull,
  subject: z.string().default(""),
  attachment: orNull.describe("The file that holds the quote."),
  page: z.int().nullable().default(null),
  deadline: MailDate.nullable().describe("Null unless its words allow just one date."),
  deadline_words: orNull,
  priority: Priority,
  new: isNew,
});

const Summary = EmailSummary.extend({
  id: text,
  sender_name: orNull,
  new: isNew,
  message_id: z.string().nullable(),
  thread_id: text,
  link: z.string().nullable(),
  kind: MailKind,
  priority: Priority,
  needs_reply: z.boolean(),
  dates: z.array(MailDate),
  notes: z.array(z.string()),
});

const Skipped = z.object({
  subject: text.describe("Or where the mail lies, if it could not be opened."),
  sender: z.string().nullable(),
  reason: text,
  excerpt: z.string().nullable(),
});

const Closing = z.object({
  status: z.enum(["withdrawn", "moved", "done", "ticked"]),
  quote: orNull.describe("The words of the later mail that closed it."),
  sender: orNull,
  sender_name: orNull,
});

/** An action, and what is needed to follow its thread. */
const Kept = z.object({
  action: Action,
  time: z.number(),
  ids: strings.describe("The Message-IDs of its thread."),
  thread: z.string().optional(),
  people: strings.describe("The addresses that may change it."),
  heard: strings.describe("The later mails that have been read for it."),
  closed: Closing.optional(),
});

const Memory = z.object({
  mailbox: z.string().describe("A hash of its name."),
  model: z.string().describe("The model that wrote the summaries."),
  settings: z.string().describe("A hash of their language and zone."),
  mails: z.array(Summary),
  actions: z.array(Kept),
});

/** Callers only pass it on, so their forms and documents show it as any object. */
const PassedMemory = z.record(z.string(), z.unknown()).pipe(Memory).optional();

/**
 * What a briefing is asked for. It names no mailbox, path or server, so it is safe to serve.
 *
 * @example
 * BriefingInput.parse({ sender_emails: ["example.com"], days: 3 });
 */
export const BriefingInput = z
  .strictObject({
    sender_emails: z
      .array(z.string().trim().max(254).regex(SENDER, SENDER_ADVICE))
      .max(200)
      .default([])
      .meta({ title: "From", description: "Addresses or whole domains. Empty means everyone." }),
    days: z
      .number()
      .int()
      .min(1, DAYS_ADVICE)
      .max(MAX_DAYS, DAYS_ADVICE)
      .default(DEFAULT_DAYS)
      .meta({ title: "Days to look back" }),
    language: z
      .string()
      .trim()
      .toLowerCase()
      .refine(isLanguage, "must be a two-letter language code, such as en or de")
      .default("en")
      .describe("The language to write in, as an ISO 639-1 code."),
    all: z.boolean().default(false).meta({ title: "Also old and read mail" }),
    done: strings.describe("The ids of actions to tick off."),
    earlier: PassedMemory.describe("The last briefing's memory, so that only new mail is read."),
    skip_ids: strings.describe("The ids of mails that earlier briefings have summarised."),
  })
  .meta({ "x-first": ["sender_emails", "days"] });

const StructuredBriefing = AnalysisTaskOutput.extend({
  email_summaries: z.array(Summary),
  actions: z.array(Action).describe("Those that are open, most urgent first."),
  closed: z
    .array(Action.extend({ closed: Closing }))
    .default([])
    .describe("Since the last briefing."),
  counts: z.object({ found: count, summarised: count, skipped: count, actions_dropped: count }),
  skipped: z.array(Skipped),
  notes: z.array(z.string()),
  cleanup: CleanupTaskOutput,
  vision: VisionTaskOutput.nullable(),
  generated_at: timestamp,
  time_zone: text,
  language: text,
  memory: PassedMemory.describe("Give it to the next briefing as `earlier`."),
});

/**
 * A briefing: Markdown, the same as data (null if no mail could be analysed), and its tokens.
 *
 * @example
 * const { result } = BriefingOutput.parse(JSON.parse(readFileSync("today.json", "utf8")));
 */
export const BriefingOutput = z.object({
  result: z.string(),
  structured_result: StructuredBriefing.nullable(),
  token_usage,
});

export type BriefingInput = z.input<typeof BriefingInput>;
export type BriefingRequest = z.output<typeof BriefingInput>;
export type BriefingOutput = z.output<typeof BriefingOutput>;
export type CleanupTaskOutput = z.output<typeof CleanupTaskOutput>;
export type VisionTaskOutput = z.output<typeof VisionTaskOutput>;
export type AnalysisTaskOutput = z.output<typeof AnalysisTaskOutput>;
export type StructuredBriefing = z.output<typeof StructuredBriefing>;
export type TokenUsage = z.output<typeof TokenUsage>;
export type Priority = z.output<typeof Priority>;
export type MailKind = z.output<typeof MailKind>;
export type MailDate = z.output<typeof MailDate>;
export type Action = z.output<typeof Action>;
export type Kept = z.output<typeof Kept>;
export type Memory = z.output<typeof Memory>;
export type Summary = z.output<typeof Summary>;
export type Skipped = z.output<typeof Skipped>;

/** The part of a briefing that is shown to its reader. */
export type Shown = Omit<
  StructuredBriefing,
  "summary_text" | "token_usage" | "cleanup" | "vision" | "memory"
>;
