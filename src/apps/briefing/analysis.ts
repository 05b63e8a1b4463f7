import { type Context, isRunError } from "../../api.js";
import { messageOf, stopsAllWork } from "../../kit.js";
import type { Setting } from "./deadline/deadline.js";
import { type Digest, digestMail, readerFor } from "./digest.js";
import type { MailText } from "./prompt.js";
import { missedRequests, tempered } from "./requests.js";

export type MailAnalysis = { digests: Digest[] } | { fault: string; outage: boolean };

type Item = MailText & { setting: Setting };

/** The third stage's model calls: an outcome for each mail, in the same order. */
export async function analyse(
  ctx: Context,
  mails: Item[],
  language: string,
): Promise<MailAnalysis[]> {
  if (mails.length === 0) return [];
  const model = await ctx.model();
  const reader = readerFor(language, model);

  const isLocal = model.id.startsWith("local/");
  if (isLocal && mails.length > 1) {
    const message = `Summarising ${mails.length} mails. On ${model.id}, each can take a minute or more.`;
    ctx.note({ message });
  }

  async function read(ctx: Context, mail: Item): Promise<Digest[]> {
    const digests = await digestMail(ctx, mail, reader);
    if (!reader.isSmall) return digests;

    const taken = digests.flatMap(({ actions }) => actions);
    const missed = missedRequests(mail.text, taken, mail.setting);
    digests[0]?.actions.push(...missed);
    return digests.map((digest) => tempered(digest, `${mail.subject}\n${mail.text}`));
  }

  async function attempt(ctx: Context, mail: Item, isProbe = false): Promise<MailAnalysis> {
    try {
      return { digests: await read(ctx, mail) };
    } catch (error) {
      if (stopsAllWork(error) || (isProbe && isOutage(error))) throw error;
      return { fault: `The model gave no summary. ${messageOf(error)}`, outage: isOutage(error) };
    }
  }

  // A local model answers one call at a time, and rereads a mail if another came in between.
  const concurrency = isLocal ? 1 : undefined;
  const attemptAll = (name: string, items: Item[]) =>
    ctx.map(name, items, (ctx, mail) => attempt(ctx, mail), { concurrency, key: ({ id }) => id });

  const outcomes = await attemptAll("mails", mails);
  const [first, ...rest] = mails;
  if (!first || !outcomes.every((outcome) => "fault" in outcome && outcome.outage)) return outcomes;

  // A model that answered nothing is not bad mail. If it is still down, the run fails and can be
  // resumed, where it would otherwise complete with every mail skipped.
  const probed = await ctx.scope("probe", {}, (ctx) => attempt(ctx, first, true));
  return [probed, ...(await attemptAll("again", rest))];
}

function isOutage(error: unknown): boolean {
  return isRunError(error) && (error.code === "provider" || error.code === "timeout");
}
