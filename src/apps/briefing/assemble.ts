import type { Outcome } from "./analysis.js";
import type { FoundDate } from "./dates.js";
import { deadlineOf, distinctDates, isAhead } from "./deadlines.js";
import type { Digest } from "./digest.js";
import { highest } from "./priority.js";
import { type Letter, type Post, skip } from "./read.js";
import { labelsFor } from "./render/labels.js";
import type { Action, Priority, Shown, Skipped, Summary } from "./schemas.js";
import { threadIds } from "./threads.js";
import { DAY_MS, endOf, isoInZone } from "./time-zone.js";

/** One mail, with what the stages made of it. */
export interface Worked {
  letter: Letter;
  text: string;
  dates: FoundDate[];
  notes: string[];
  outcome: Outcome;
}

const EXCERPT_LENGTH = 600;

/** How soon an action counts as due when its mail names no date. */
const DAYS_TO_ACT: Record<Priority, number> = { high: 1, medium: 7, low: 30 };

export function assemble(post: Post, mails: Worked[], language: string): Shown {
  const { now, timeZone } = post;
  const threads = threadIds(post.letters);

  const email_summaries: Summary[] = [];
  const allActions: Action[] = [];
  const skipped = [...post.skipped];
  let actions_dropped = 0;

  for (const mail of mails) {
    const { letter, text, outcome } = mail;
    if ("fault" in outcome) {
      const excerpt = text.length > EXCERPT_LENGTH ? `${text.slice(0, EXCERPT_LENGTH)}…` : text;
      skipped.push(skip(letter, outcome.fault, excerpt));
      continue;
    }

    const thread = threads.get(letter.id) ?? letter.id;
    const { summary, actions } = summarise(mail, outcome.digests, thread, timeZone);
    email_summaries.push(summary);
    allActions.push(...actions);
    for (const { dropped } of outcome.digests) actions_dropped += dropped;
  }

  const dueAt = ({ deadline, priority }: Action) =>
    deadline ? endOf(deadline.start, timeZone) : now + DAYS_TO_ACT[priority] * DAY_MS;
  const actions = allActions.sort((a, b) => dueAt(a) - dueAt(b));
  const summarised = email_summaries.length;

  return {
    total_count: summarised,
    email_summaries,
    action_items: actions.map(({ text }) => text),
    priority_assessment: assessment(email_summaries, skipped, language),
    actions,
    counts: {
      found: summarised + skipped.length,
      summarised,
      skipped: skipped.length,
      actions_dropped,
    },
    skipped,
    notes: [...post.notes, ...droppedNote(actions_dropped)],
    generated_at: isoInZone(now, timeZone),
    time_zone: timeZone,
    language,
  };
}

function summarise(mail: Worked, digests: Digest[], thread_id: string, zone: string) {
  const { letter } = mail;
  const { id, subject, sender, kind, link } = letter;
  const dates = distinctDates(mail.dates);
  const open = mail.dates.filter((date) => date.due || isAhead(date, letter.time, zone));

  const actions = digests.flatMap(({ actions, priority }) =>
    actions.map(({ task, quote }): Action => {
      return { text: task, quote, email_id: id, deadline: deadlineOf(quote, open), priority };
    }),
  );
  const canBeAnswered = !letter.answered && kind !== "bounce" && kind !== "automatic";

  const summary: Summary = {
    subject,
    sender,
    timestamp: isoInZone(letter.time, zone),
    key_points: [...new Set(digests.flatMap(({ key_points }) => key_points))],
    action_items: actions.map(({ text }) => text),
    has_deadline: open.length > 0,
    id,
    message_id: letter.messageId,
    thread_id,
    link,
    kind,
    priority: highest(digests),
    needs_reply: canBeAnswered && digests.some(({ needs_reply }) => needs_reply),
    dates,
    notes: [...letter.notes, ...mail.notes],
  };
  return { summary, actions };
}

/** The highest priority, and the newest mails that have it. */
function assessment(summaries: Summary[], skipped: Skipped[], language: string): string {
  const labels = labelsFor(language);
  const level = highest(summaries);
  const subjects = summaries.filter(({ priority }) => priority === level).map((s) => s.subject);
  const named = [...new Set(subjects.reverse())];

  const reason = named.slice(0, 3).join("; ") + (named.length > 3 ? ` (+${named.length - 3})` : "");
  const none = skipped.length > 0 ? `${labels.summarised} 0` : labels.empty;
  return `${labels[level]}: ${reason || none}`;
}

function droppedNote(count: number): string[] {
  if (count === 0) return [];
  const actions = count === 1 ? "1 suggested action was" : `${count} suggested actions were`;
  return [`${actions} dropped, for want of a quote that is in the mail.`];
}
