// What one briefing hands to the next: the mail that it has read, and every action with its state.

import { isFrom } from "../../sources/index.js";
import { isSameRequest } from "./actions.js";
import type { Letter } from "./letter.js";
import type { Action, BriefingRequest, Kept, Memory, Summary } from "./schemas.js";

const TICKED = { status: "ticked", quote: null, sender: null, sender_name: null } as const;

export function tickedOff(kept: Kept[], ids: string[]): Kept[] {
  return kept.map((one) =>
    !one.closed && ids.includes(one.action.id) ? { ...one, closed: TICKED } : one,
  );
}

export function keptOf(action: Action, letter: Letter): Kept {
  const { messageId, references, people = [], thread, time } = letter;
  const ids = [...references.slice(0, 1), ...(messageId ? [messageId] : [])];
  return { action, time, ids, people, thread, heard: [] };
}

/**
 * The earlier actions and today's. Where a mail was read again, as by another model, its new actions
 * take over the state of its old ones.
 */
export function merged(earlier: Kept[], fresh: Kept[], done: string[]): Kept[] {
  const ticked = tickedOff(earlier, done).map((one) => {
    return { ...one, action: { ...one.action, new: false } };
  });

  const renewed = fresh.map((one) => {
    const old = ticked.find(({ action }) => isSameRequest(action, one.action));
    return old ? { ...old, action: { ...one.action, id: old.action.id, new: false } } : one;
  });
  const isReplaced = ({ action }: Kept) => fresh.some((one) => isSameRequest(action, one.action));
  return [...ticked.filter((one) => !isReplaced(one)), ...renewed];
}

/** The open actions of the senders that were asked for, and those that have just been closed. */
export function actionsToShow(kept: Kept[], { sender_emails, earlier }: BriefingRequest) {
  const wanted = kept.filter(
    ({ action }) =>
      sender_emails.length === 0 || sender_emails.some((one) => isFrom(action.sender, one)),
  );
  const told = new Set(earlier?.actions.flatMap(({ action, closed }) => (closed ? action.id : [])));
  return {
    actions: wanted.flatMap(({ action, closed }) => (closed ? [] : action)),
    closed: wanted.flatMap(({ action, closed }) =>
      closed && !told.has(action.id) ? { ...action, closed } : [],
    ),
  };
}

export function summariesOf(earlier: Memory | undefined, today: Summary[]): Map<string, Summary> {
  const summaries = new Map(earlier?.mails.map((mail) => [mail.id, { ...mail, new: false }]));
  for (const mail of today) summaries.set(mail.id, { ...mail, new: !summaries.has(mail.id) });
  return summaries;
}

/** Those in this briefing and, if they were made as its own were, other recent ones. */
export function mailsToKeep(
  summaries: Map<string, Summary>,
  letters: Letter[],
  since: number,
): Summary[] {
  const shown = new Set(letters.map(({ id }) => id));
  return [...summaries.values()].filter(
    ({ id, timestamp }) => shown.has(id) || Date.parse(timestamp) > since,
  );
}
