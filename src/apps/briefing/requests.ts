import { oneLine } from "../one-line.js";
import type { FoundDate } from "./dates.js";
import type { Digest } from "./digest.js";

const ASKS = /\b(?:please|kindly|(?:can|could|would|will) you|you (?:must|need to|have to))\b/i;
const WANTS_REPLY =
  /[?？؟](?!\w)|\b(?:reply|respond|rsvp|confirm|let (?:me|us) know|get back to)\b/i;
const ONLY_INFORMS = /^(?:if|should)\b|\bplease (?:note|be)\b/i;

/**
 * Sentences that ask for something by a date, and that no action quotes. A small model often
 * overlooks them, and a missed deadline is the worst fault of a briefing.
 */
export function missedRequests(dates: FoundDate[], digests: Digest[]): Digest["actions"] {
  const taken = digests.flatMap(({ actions }) => actions.map(({ quote }) => oneLine(quote)));
  const sentences = dates.filter(({ due }) => due).map(({ sentence }) => oneLine(sentence));

  return [...new Set(sentences)]
    .filter((sentence) => ASKS.test(sentence) && !ONLY_INFORMS.test(sentence))
    .filter((sentence) => !taken.some((quote) => overlap(quote, sentence)))
    .map((sentence) => ({ quote: sentence, task: sentence }));
}

/** A small model says that nearly every mail needs a reply, so the mail must show a sign of it. */
export function mayWantReply(text: string): boolean {
  return WANTS_REPLY.test(text);
}

function overlap(a: string, b: string): boolean {
  return a.includes(b) || b.includes(a);
}
