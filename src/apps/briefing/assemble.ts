import { clip } from "../../kit.js";
import { actionOf, type Read } from "./actions.js";
import type { MailAnalysis } from "./analysis.js";
import type { FoundDate } from "./dates.js";
import type { Digest } from "./digest.js";
import { keptOf } from "./memory.js";
import { distinctDates, isAhead } from "./mentions.js";
import { type Post, skip } from "./read.js";
import { labelsFor } from "./render/labels.js";
import type { Action, Kept, Priority, Shown, Skipped, Summary } from "./schemas.js";
import { highest } from "./schemas.js";
import { threadIds } from "./threads.js";
import { DAY_MS, endOf, isoInZone } from "./time-zone.js";

/** One mail, with what the stages made of it. */
export interface Worked extends Read {
  dates: FoundDate[];
  notes: string[];
  outcome: MailAnalysis;
}

const EXCERPT_LENGTH = 600;

/** How soon an action counts as due when its mail names no date. */
const DAYS_TO_ACT: Record<Priority, number> = { high: 1, medium: 7, low: 30 };

/** The summaries and actions of the mail that was read today. */
export function gather(mails: Worked[], zone: string) {
  const [summaries, kept, skipped]: [Summary[], Kept[], Skipped[]] = [[], [], []];
  const found = { summaries, kept, skipped, dropped: 0 };

  for (const mail of mails) {
    const { letter, text, outcome } = mail;
    if ("fault" in outcome) {
      found.skipped.push(skip(letter, outcome.fault, clip(text, EXCERPT_LENGTH)));
      continue;
    }

    const actions = outcome.digests.flatMap(({ actions, priority }) =>
      actions.map((request) => actionOf(request, priority, mail, zone)),
    );
    found.summaries.push(summarise(mail, outcome.digests, actions, zone));
    found.kept.push(...actions.map((action) => keptOf(action, letter)));
    for (const { dropped } of outcome.digests) found.dropped += dropped;
  }
  return found;
}

export interface Findings
  extends Pick<Shown, "actions" | "closed" | "skipped" | "notes" | "language"> {
  /** Today's, and those that an earlier briefing made. */
  summaries: Map<string, Summary>;
  dropped: number;
}

export function assemble(post: Post, findings: Findings): Shown {
  const { now, timeZone, letters, replies = [] } = post;
  const { summaries, closed, dropped, language } = findings;
  const threads = threadIds(letters);
  const answered = new Set(replies.flatMap(({ own, references }) => (own ? references : [])));

  const dueAt = ({ deadline, priority }: Action) =>
    deadline ? endOf(deadline.start, timeZone) : now + DAYS_TO_ACT[priority] * DAY_MS;
  const actions = findings.actions.toSorted((a, b) => dueAt(a) - dueAt(b));

  const email_summaries = letters.flatMap((letter) => {
    const { id, messageId } = letter;
    const summary = summaries.get(id);
    if (!summary) return [];

    const action_items = actions.filter(({ email_id }) => email_id === id).map(({ text }) => text);
    // A point that only repeats a closed request would read as if that still stood.
    const gone = closed.flatMap(({ email_id, quote }) =>
      email_id === id ? quote.toLowerCase() : [],
    );
    const isOver = action_items.length === 0 && summary.action_items.length > 0;
    const isAnswered = letter.answered || answered.has(messageId ?? "") || isOver;
    return {
      ...summary,
      ...(isOver && { has_deadline: false, dates: [] }),
      key_points: summary.key_points.filter(
        (point) => !gone.some((one) => one.includes(point.toLowerCase())),
      ),
      action_items,
      thread_id: threads.get(id) ?? id,
      needs_reply: summary.needs_reply && !isAnswered,
    };
  });

  const skipped = [...post.skipped, ...findings.skipped];
  const summarised = email_summaries.length;
  const found = summarised + skipped.length;
  return {
    total_count: summarised,
    email_summaries,
    action_items: actions.map(({ text }) => text),
    priority_assessment: assessment(email_summaries, skipped, language),
    actions,
    closed,
    counts: { found, summarised, skipped: skipped.length, actions_dropped: dropped },
    skipped,
    notes: [...post.notes, ...droppedNote(dropped), ...findings.notes],
    generated_at: isoInZone(now, timeZone),
    time_zone: timeZone,
    language,
  };
}

function summarise(mail: Worked, digests: Digest[], actions: Action[], zone: string): Summary {
  const { letter } = mail;
  const { id, subject, sender, senderName = null, kind, link, time, messageId, notes } = letter;
  const isDated = mail.dates.some((date) => date.due || isAhead(date, time, zone));
  const canBeAnswered = kind !== "bounce" && kind !== "automatic";

  return {
    subject,
    sender,
    timestamp: isoInZone(time, zone),
    key_points: [...new Set(digests.flatMap(({ key_points }) => key_points))],
    action_items: actions.map(({ text }) => text),
    has_deadline: isDated || actions.some(({ deadline_words }) => deadline_words),
    id,
    sender_name: senderName,
    new: true,
    message_id: messageId,
    thread_id: id,
    link,
    kind,
    priority: highest(digests),
    needs_reply: canBeAnswered && digests.some(({ needs_reply }) => needs_reply),
    dates: distinctDates([...mail.dates, ...actions.flatMap(({ deadline }) => deadline ?? [])]),
    notes: [...notes, ...mail.notes],
  };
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
