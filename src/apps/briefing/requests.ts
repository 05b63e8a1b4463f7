import { sentences } from "../../documents/index.js";
import { findQuote } from "../../kit.js";
import { oneLine } from "../one-line.js";
import type { Request } from "./actions.js";
import { deadlineOf, type Setting } from "./deadline/deadline.js";
import type { Digest } from "./digest.js";

const ASKS =
  /\b(?:please|kindly|(?:can|could|would|will) you|you (?:must|need to|have to)|payment (?:is )?due|payable|bitte|merci de|veuillez|por favor)\b/i;
const WANTS_REPLY =
  /[?？؟](?!\w)|\b(?:reply|respond|rsvp|confirm|let (?:me|us) know|get back to)\b/i;
const ONLY_INFORMS = /^(?:if|should)\b|\bplease (?:note|be)\b/i;
const TAKES_BACK =
  /\b(?:ignore|disregard) my (?:last|previous|earlier) (?:e-?mail|mail|message|request)|^never ?mind[,.!]|\bhat sich erledigt\b/i;
const NO_NEED = /\b(?:no need to|no longer need to|inutile de) ([^,.!]+)/i;
const URGES = /\b(?:urgent\w*|asap|immediately|today|tonight|tomorrow|overdue|dringend|sofort)\b/i;
const MOST_LENGTH = 300;

/**
 * Sentences that ask for something by a date, and that no action quotes. A small model often
 * overlooks them, and a missed deadline is the worst fault of a briefing.
 */
export function missedRequests(text: string, taken: Request[], setting: Setting): Request[] {
  const unwrapped = text.replaceAll(/(?<=[^\n]{55})\n(?=\S)/g, " ");
  const isTaken = (sentence: string) =>
    taken.some(({ quote }) => findQuote(sentence, quote) ?? findQuote(quote, sentence));

  return [...new Set(sentences(unwrapped).map(oneLine))]
    .filter((one) => one.length < MOST_LENGTH && ASKS.test(one) && !ONLY_INFORMS.test(one))
    .filter((one) => !isTaken(one) && deadlineOf(one, { start: 0, end: one.length }, setting))
    .map((sentence) => ({ quote: sentence, task: sentence }));
}

/** A small model finds nearly every mail urgent and in need of a reply, so the mail must show a sign. */
export function tempered(digest: Digest, mail: string): Digest {
  const priority = digest.priority === "high" && !URGES.test(mail) ? "medium" : digest.priority;
  return { ...digest, priority, needs_reply: digest.needs_reply && WANTS_REPLY.test(mail) };
}

/**
 * The sentence that plainly withdraws a request, which a small model overlooks too. A mail with a
 * number in it may be a correction, and is left to the model.
 */
export function plainWithdrawal(request: string, later: string): string | undefined {
  if (/\d/.test(later)) return undefined;
  return sentences(later).find((one) => {
    const unwanted = NO_NEED.exec(one)?.[1];
    return TAKES_BACK.test(one) || (unwanted?.includes(" ") && findQuote(request, unwanted));
  });
}
