// Later mail in a request's own thread may withdraw it, move it or answer it.

import { z } from "zod";
import { type Context, isRunError } from "../../api.js";
import { messageOf, stopsAllWork } from "../../kit.js";
import { actionOf, isSameRequest } from "./actions.js";
import { cleanBody } from "./cleanup.js";
import { Said } from "./deadline/deadline.js";
import { isQuoteOf } from "./digest.js";
import type { Letter } from "./letter.js";
import { FOLLOW_UP_EXAMPLES, FOLLOW_UP_INSTRUCTIONS, followUpPrompt } from "./prompt.js";
import { plainWithdrawal } from "./requests.js";
import type { Kept } from "./schemas.js";
import { answersBySubject } from "./threads.js";

const Change = z.object({
  quote: z.string().max(400),
  change: z.enum(["none", "withdrawn", "moved", "done"]),
});
const DatedChange = Change.extend({ deadline: Said.nullish() }).meta({ title: "FollowUp" });

const REQUOTE = "Copy the quote word for word from the later email.";

/** A reply says what it changes at its top. */
const MOST_CHARACTERS = 4000;

/** Each open action as its thread leaves it. A moved one is followed by what takes its place. */
export async function followUp(ctx: Context, kept: Kept[], later: Letter[], zone: string) {
  const notes: string[] = [];

  async function hear(ctx: Context, first: Kept): Promise<Kept[]> {
    let one = first;
    for (const letter of later) {
      if (!canChange(one, letter)) continue;
      const people = [...new Set([...one.people, ...(letter.people ?? [])])];
      const ids = [...one.ids, ...(letter.messageId ? [letter.messageId] : [])];

      const text = cleanBody(letter).slice(0, MOST_CHARACTERS);
      const said = await changeIn(ctx, one, letter, text).catch((error: unknown) => {
        if (stopsAllWork(error) || !isRunError(error)) throw error;
        notes.push(
          `A later mail on "${one.action.subject}" was not understood, so its request may have changed. ${messageOf(error)}`,
        );
      });
      one = { ...one, people, ids, heard: said ? [...one.heard, letter.id] : one.heard };
      if (!said || said.change === "none") continue;

      // The reader can answer a request, and cannot give themselves more time.
      const isReader = letter.own;
      if (isReader && said.change === "moved") continue;
      const status = isReader ? "done" : said.change;
      const { sender, senderName: sender_name = null } = letter;
      const closed = { ...one, closed: { status, quote: said.quote, sender, sender_name } };
      if (status !== "moved") return [closed];

      const request = { ...said, task: one.action.text };
      const action = actionOf(request, one.action.priority, { letter, text }, zone);
      if (kept.some((other) => isSameRequest(other.action, action))) return [closed];
      return [closed, ...(await hear(ctx, { ...one, action, time: letter.time }))];
    }
    return [one];
  }

  const asked = kept.filter((one) => !one.closed && later.some((letter) => canChange(one, letter)));
  if (asked.length === 0) return { kept, notes };

  const heard = await ctx.map("threads", asked, hear, {
    key: ({ action }) => action.id + action.email_id,
  });
  return {
    kept: kept.flatMap((one) => heard[asked.indexOf(one)] ?? one),
    notes: [...new Set(notes)].sort(),
  };
}

/** Anyone can name a thread in their headers, so the writer must be one of its people too. */
function canChange({ action, time, ids, people, thread, heard }: Kept, letter: Letter): boolean {
  const isInThread =
    letter.references.some((id) => ids.includes(id)) ||
    (thread !== undefined && letter.thread === thread) ||
    answersBySubject(letter, action.subject);

  return (
    isInThread &&
    letter.time >= time &&
    letter.id !== action.email_id &&
    !heard.includes(letter.id) &&
    letter.kind !== "bounce" &&
    (letter.own || people.includes(letter.sender.toLowerCase()))
  );
}

/** A change counts only with a quote that is in the later mail's own words. */
async function changeIn(ctx: Context, { action, heard }: Kept, letter: Letter, text: string) {
  const { small } = await ctx.model();
  const sender = letter.own ? "the reader" : letter.sender;
  const said: z.output<typeof DatedChange> = await ctx.ask({
    name: "follow up",
    identity: [action.quote, letter.id],
    instructions: FOLLOW_UP_INSTRUCTIONS,
    ...(small && { examples: FOLLOW_UP_EXAMPLES }),
    prompt: followUpPrompt(action, { sender, subject: letter.subject, text }),
    output: small ? Change : DatedChange,
    checks: [({ change, quote }) => (change === "none" || isQuoteOf(text, quote) ? [] : [REQUOTE])],
    attempts: 2,
  });

  // Further down a thread, "my last mail" may be another one.
  const mayBeMissed = small && said.change === "none" && heard.length === 0 && !letter.own;
  const quote = mayBeMissed && plainWithdrawal(action.quote, text);
  return quote ? { change: "withdrawn" as const, quote } : said;
}
