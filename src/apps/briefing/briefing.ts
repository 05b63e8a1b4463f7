import { type Context, type Runnable, workflow } from "../../api.js";
import { checkOptions, invalidInput } from "../../kit.js";
import { mailboxAt } from "../../sources/index.js";
import { settingOf } from "./actions.js";
import { analyse } from "./analysis.js";
import { assemble, gather, type Worked } from "./assemble.js";
import { cleanup } from "./cleanup.js";
import type { ImageLimits } from "./find-images.js";
import { followUp } from "./follow-up.js";
import { actionsToShow, mailsToKeep, merged, summariesOf } from "./memory.js";
import { datesOf } from "./mentions.js";
import { type Post, readPost, type Source } from "./read.js";
import { briefingMarkdown, fallbackText } from "./render/markdown.js";
import { BriefingInput, BriefingOutput, type BriefingRequest } from "./schemas.js";
import { DAY_MS, isTimeZone } from "./time-zone.js";
import { tokenUsage } from "./usage.js";
import { vision } from "./vision.js";

/** The mailbox that `briefing()` reads, and how. */
export interface BriefingOptions {
  /** An `.eml` file, an mbox, a Maildir or folder, `imaps://user@host`, or `gmail`. */
  mailbox: string;
  /** For IMAP. Default: `IMAP_PASSWORD`. It is never recorded. */
  password?: string | (() => string | Promise<string>);
  /** Such as `Europe/Berlin`. Default: this machine's. */
  timeZone?: string;
  /** Reads the text in images. Off by default: fetching one tells its sender that it was seen. */
  images?: boolean | Partial<ImageLimits>;
}

const OPTIONS = { mailbox: true, password: true, timeZone: true, images: true } as const;

/** A summary is kept this long after its mail, in case a wider briefing brings that back. */
const KEEP_DAYS = 30;
const IMAGE_LIMITS = { maxPerEmail: 5, maxMegabytes: 10, timeoutSeconds: 60 };

/**
 * A workflow that briefs on one mailbox. The mailbox is fixed here, so a run's input cannot
 * choose another.
 *
 * @example
 * const run = await engine.run(briefing({ mailbox: "./mail" }), { days: 3 });
 * if (run.status === "completed") console.log(run.output.result);
 */
export function briefing(options: BriefingOptions): Runnable<BriefingInput, BriefingOutput> {
  if (typeof options?.mailbox !== "string") {
    throw invalidInput('briefing needs a mailbox, as in briefing({ mailbox: "./mail" }).');
  }
  checkOptions("briefing()", options, OPTIONS);
  const mailbox = mailboxAt(options.mailbox, options.password);
  const images = options.images ? imageLimits(options.images) : undefined;

  const { timeZone = new Intl.DateTimeFormat().resolvedOptions().timeZone ?? "UTC" } = options;
  if (!isTimeZone(timeZone)) {
    throw invalidInput(`"${timeZone}" is not a time zone. Write one such as Europe/Berlin.`);
  }

  return workflow({
    name: "briefing",
    description: "Summarises unread mail, with actions and deadlines",
    input: BriefingInput,
    output: BriefingOutput,
    run: (ctx, request) => brief(ctx, request, { mailbox, timeZone, images }),
  }) as Runnable<BriefingInput, BriefingOutput>;
}

async function brief(
  ctx: Context,
  request: BriefingRequest,
  source: Source,
): Promise<BriefingOutput> {
  const { earlier, language, done } = request;
  const model = earlier && (await ctx.model()).id;

  // The clock and the zone are recorded with the mail, so that any machine can replay a run.
  const post = await ctx.step("read", null, ({ signal }) =>
    readPost(source, request, model, signal),
  );
  const { letters, replies = [], timeZone, now } = post;
  const unread = { ...post, letters: letters.filter(({ isKnown }) => !isKnown) };

  const { worked, notes, ...stages } = await readNew(ctx, unread, language, source.images);
  const today = gather(worked, timeZone);
  const later = [...letters, ...replies].sort((a, b) => a.time - b.time);
  const kept = merged(earlier?.actions ?? [], today.kept, done);
  const followed = await followUp(ctx, kept, later, timeZone);

  const summaries = summariesOf(earlier, today.summaries);
  const shown = assemble(post, {
    ...today,
    ...actionsToShow(followed.kept, request),
    summaries,
    language,
    notes: [...notes, ...followed.notes],
  });
  const token_usage = await tokenUsage(ctx);

  if (letters.length > 0 && shown.total_count === 0 && followed.kept.length === 0) {
    ctx.note({ warning: "No mail could be analysed, so the briefing is the mail's own text." });
    return { result: fallbackText(shown), structured_result: null, token_usage };
  }

  const { mailbox = "", settings = "" } = post;
  const writer = model ?? (letters.length > 0 ? (await ctx.model()).id : "");
  const isAlike = earlier?.settings === settings && earlier.model === writer;
  const mails = mailsToKeep(summaries, letters, isAlike ? now - KEEP_DAYS * DAY_MS : now);
  const memory = { mailbox, model: writer, settings, mails, actions: followed.kept };

  const result = briefingMarkdown(shown);
  return {
    result,
    structured_result: { ...shown, summary_text: result, ...stages, memory },
    token_usage,
  };
}

/** The three stages: cleanup, the text in images, and analysis. */
async function readNew(
  ctx: Context,
  post: Post,
  language: string,
  images: ImageLimits | undefined,
) {
  const { letters, timeZone } = post;
  const cleaned = await ctx.step("cleanup", null, () => cleanup(post));
  const seen = images && (await ctx.scope("vision", {}, (ctx) => vision(ctx, letters, images)));

  const mails = letters.map((letter, index) => {
    const body = cleaned.emails[index]?.body ?? "";
    const { text = "", notes = [] } = seen?.byLetter[index] ?? {};
    return { letter, notes, text: text ? `${body}\n\nText in its images:\n${text}` : body };
  });

  const dates = await ctx.step("dates", null, () =>
    Promise.all(mails.map(({ letter, text }) => datesOf(letter, text, timeZone))),
  );

  const { outcomes, usage } = await ctx.scope("analysis", {}, async (ctx) => {
    const texts = mails.map(({ letter, text }) => {
      const { id, subject, sender, attached = [] } = letter;
      const files = attached.map((file) => `\n\n[Attachment: ${file.name}]\n${file.text}`);
      const setting = settingOf(letter, timeZone);
      return { id, subject, sender, text: text + files.join(""), setting };
    });
    return { outcomes: await analyse(ctx, texts, language), usage: await tokenUsage(ctx) };
  });

  const worked = mails.map((mail, at) => ({ ...mail, dates: dates[at], outcome: outcomes[at] }));
  const stages = { token_usage: usage, cleanup: cleaned, vision: seen?.output ?? null };
  return { worked: worked as Worked[], notes: seen?.notes ?? [], ...stages };
}

function imageLimits(given: true | Partial<ImageLimits>): ImageLimits {
  const { allowedDomains = [], ...numbers } = given === true ? {} : given;
  const limits = { ...IMAGE_LIMITS, allowedDomains };

  for (const name of Object.keys(IMAGE_LIMITS) as (keyof typeof IMAGE_LIMITS)[]) {
    const value = numbers[name] ?? IMAGE_LIMITS[name];
    if (!(value > 0)) throw invalidInput(`The image limit ${name} must be a number above 0.`);
    limits[name] = value;
  }
  return limits;
}
