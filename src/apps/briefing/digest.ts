import { z } from "zod";
import { type Context, isRunError, type ModelInfo } from "../../api.js";
import { chunk } from "../../documents/index.js";
import { findQuote, stopsAllWork } from "../../kit.js";
import type { Request } from "./actions.js";
import { Said } from "./deadline/deadline.js";
import type { MailText, Turn } from "./prompt.js";
import { complaint, examples, exchange, instructionsIn, marked } from "./prompt.js";
import { Priority } from "./schemas.js";

/** What a model is asked for. Everything else in a briefing comes from code. */
function digestSchema(limits: { points: number; actions: number; length: number }, dated: boolean) {
  const line = z.string().min(1).max(limits.length);
  const request = z.object({ quote: line, task: line });
  const action: z.ZodType<Request> = dated ? request.extend({ deadline: Said.nullish() }) : request;
  return z
    .object({
      key_points: z.array(line).min(1).max(limits.points),
      actions: z.array(action).max(limits.actions),
      needs_reply: z.boolean(),
      priority: Priority,
    })
    .meta({ title: "MailDigest" });
}

const FULL_DIGEST = digestSchema({ points: 5, actions: 10, length: 600 }, true);

/** Small models fill any room that they are given, and write slowly. Code alone reads their deadlines. */
const SHORT_DIGEST = digestSchema({ points: 3, actions: 3, length: 240 }, false);

type Answer = z.output<typeof FULL_DIGEST>;
export type Digest = Answer & { dropped: number };

export interface Reader {
  instructions: string;
  isSmall: boolean;
  examples: Turn[];
  output: typeof FULL_DIGEST;
  partBytes: number;
}

const MAX_PART_BYTES = 48_000;
const MIN_PART_BYTES = 1000;
const MIN_QUOTE_LETTERS = 4;

export function readerFor(language: string, model: ModelInfo): Reader {
  const { contextTokens = MAX_PART_BYTES, small: isSmall = false } = model;
  return {
    isSmall,
    instructions: instructionsIn(language, !isSmall),
    // English examples would pull the answer into English.
    examples: isSmall && language === "en" ? examples() : [],
    output: isSmall ? SHORT_DIGEST : FULL_DIGEST,
    // At two bytes or more to a token, half of the context is left for the answers.
    partBytes: Math.max(MIN_PART_BYTES, Math.min(contextTokens, MAX_PART_BYTES)),
  };
}

/** One call for most mail. A long one is read in parts, and in smaller ones if the model objects. */
export async function digestMail(ctx: Context, mail: MailText, reader: Reader): Promise<Digest[]> {
  const digests: Digest[] = [];
  const parts = chunk(mail.text, { size: reader.partBytes, measure: Buffer.byteLength });
  for (const { text } of parts.length > 0 ? parts : [{ text: "" }]) {
    try {
      digests.push(await digestPart(ctx, { ...mail, text }, reader));
    } catch (error) {
      const partBytes = Math.ceil(Buffer.byteLength(text) * 0.6);
      const overflowed = isRunError(error) && error.code === "context_overflow";
      if (!overflowed || partBytes < MIN_PART_BYTES) throw error;
      digests.push(...(await digestMail(ctx, { ...mail, text }, { ...reader, partBytes })));
    }
  }
  return digests;
}

async function digestPart(ctx: Context, mail: MailText, reader: Reader): Promise<Digest> {
  const { instructions, examples, output } = reader;
  const asked = { instructions, output, identity: mail.id };
  const prompt: Turn[] = [...examples, { role: "user", content: marked(mail) }];
  const isQuoted = ({ quote }: Request) => isQuoteOf(`${mail.subject}\n\n${mail.text}`, quote);

  // A quote is no check on this ask, since a failed one must not cost the summary.
  const answer = await ctx.ask({ ...asked, name: "summarise", prompt, attempts: 2 });
  const proposed = distinct(answer.actions);
  const verified = proposed.filter(isQuoted);
  const doubted = proposed.filter((action) => !verified.includes(action));
  if (doubted.length === 0) return { ...answer, actions: verified, dropped: 0 };

  const again = [
    ...examples,
    ...exchange(mail, answer),
    complaint(doubted.map(({ quote }) => quote)),
  ];
  const second = await ctx
    .ask({ ...asked, name: "requote", reask: true, prompt: again, attempts: 1 })
    .catch((error: unknown) => {
      if (stopsAllWork(error)) throw error;
    });

  const mended = second?.actions.filter(isQuoted) ?? [];
  const actions = distinct([...verified, ...mended], verified.length).slice(0, proposed.length);
  return { ...answer, actions, dropped: proposed.length - actions.length };
}

/** Without repeats. From position `reworded` on, a known quote under a new task is a repeat too. */
function distinct(actions: Request[], reworded = actions.length): Request[] {
  return actions.filter(({ task, quote }, index) =>
    actions.slice(0, index).every((earlier, at) => {
      const isRewording = at < reworded && index >= reworded;
      return earlier.quote !== quote || (earlier.task !== task && !isRewording);
    }),
  );
}

export function isQuoteOf(source: string, quote: string): boolean {
  const letters = quote.match(/[\p{L}\p{N}]/gu)?.length ?? 0;
  return letters >= MIN_QUOTE_LETTERS && Boolean(findQuote(source, quote));
}
