import { isRunError, messageOf, stopsAllWork } from "../../base/errors.js";
import type { Context } from "../../index.js";
import { type Digest, digestMail, readerFor } from "./digest.js";
import type { MailText } from "./prompt.js";

export type Outcome = { digests: Digest[] } | { fault: string; outage: boolean };

type Item = MailText & { id: string };

/** The third stage's model calls: an outcome for each mail, in the same order. */
export async function analyse(ctx: Context, mails: Item[], language: string): Promise<Outcome[]> {
  if (mails.length === 0) return [];
  const model = await ctx.model();
  const reader = readerFor(language, model.contextTokens);

  async function attempt(ctx: Context, mail: Item): Promise<Outcome> {
    try {
      return { digests: await digestMail(ctx, mail, reader) };
    } catch (error) {
      if (stopsAllWork(error)) throw error;
      return { fault: `The model gave no summary. ${messageOf(error)}`, outage: isOutage(error) };
    }
  }

  // A local model answers one call at a time, and rereads a mail if another came in between.
  const concurrency = model.id.startsWith("local/") ? 1 : undefined;
  const options = { concurrency, key: ({ id }: Item) => id };
  const outcomes = await ctx.map("mails", mails, attempt, options);
  const [first, ...rest] = mails;
  if (!first || !outcomes.every((outcome) => "fault" in outcome && outcome.outage)) return outcomes;

  // A model that answered nothing is not bad mail. If it is still down, the run fails and can be
  // resumed, where it would otherwise complete with every mail skipped.
  const digests = await ctx.scope("probe", {}, (ctx) => digestMail(ctx, first, reader));
  return [{ digests }, ...(await ctx.map("again", rest, attempt, options))];
}

function isOutage(error: unknown): boolean {
  return isRunError(error) && (error.code === "provider" || error.code === "timeout");
}
