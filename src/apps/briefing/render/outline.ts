import { oneLine } from "../../one-line.js";
import { isAhead } from "../mentions.js";
import type { Action, MailDate, Shown, Skipped, Summary } from "../schemas.js";
import { highest, PRIORITIES } from "../schemas.js";
import { isDay } from "../time-zone.js";
import { type Labels, labelsFor } from "./labels.js";

/** A briefing as every format shows it. Each string is one line of plain, unescaped text. */
export interface Outline {
  labels: Labels;
  language: string;
  date: string;
  counts: string;
  isEmpty: boolean;
  tasks: Section<Task>[];
  threads: Section<Thread>[];
  skipped: { subject: string; reason: string; excerpt?: string }[];
  notes: string[];
}

export interface Section<Item> {
  title: string;
  items: Item[];
}

export interface Task {
  /** Ticks it off. Empty for one that is closed. */
  id: string;
  isClosed: boolean;
  text: string;
  due?: string;
  overdue: boolean;
  quote?: string;
  source: string;
  /** Absent if its mail is not in this briefing. */
  threadId?: string;
}

export interface Thread {
  id: string;
  subject: string;
  byline: string;
  link?: string;
  tags: { text: string; loud: boolean }[];
  points: string[];
  dates: string[];
  notes: string[];
}

const DATES_SHOWN = 4;

export function outline(briefing: Shown): Outline {
  const { counts, email_summaries, actions, language } = briefing;
  const labels = labelsFor(language);
  const view = { labels, ...dateWriter(briefing) };
  const mails = new Map(email_summaries.map((mail) => [mail.id, mail]));
  const taskOf = (action: Action) => task(action, mails.get(action.email_id), view);
  const threadsThatAre = (isNew: boolean) =>
    byThread(email_summaries)
      .filter((members) => members.some((mail) => mail.new) === isNew)
      .map((members) => thread(members, view));

  return {
    labels,
    language,
    date: `${view.moment(briefing.generated_at, true)} (${briefing.time_zone})`,
    counts: (["found", "summarised", "skipped"] as const)
      .map((key) => `${labels[key]} ${counts[key]}`)
      .join(" · "),
    isEmpty: counts.skipped === 0 && !email_summaries.some((mail) => mail.new),
    tasks: [
      { title: labels.todo, items: actions.filter((one) => one.new).map(taskOf) },
      { title: labels.open, items: actions.filter((one) => !one.new).map(taskOf) },
      { title: labels.closed, items: briefing.closed.map((one) => closedTask(one, taskOf(one))) },
    ],
    threads: [
      { title: labels.mail, items: threadsThatAre(true) },
      { title: labels.earlier, items: threadsThatAre(false) },
    ],
    skipped: briefing.skipped.map(skipped),
    notes: briefing.notes.map(oneLine),
  };
}

type View = ReturnType<typeof dateWriter> & { labels: Labels };

function task(action: Action, mail: Summary | undefined, view: View): Task {
  const { id, text, quote, deadline, deadline_words: words, attachment, page } = action;
  const overdue = deadline !== null && view.hasPassed(deadline);
  const when = deadline ? view.span(deadline) : words && `“${oneLine(words)}”`;
  // Actions of format 1 do not name their mail's sender.
  const from = action.subject ? action : (mail ?? action);
  const file = attachment && (page ? `${attachment}, ${view.labels.page} ${page}` : attachment);

  return {
    id,
    isClosed: false,
    text: oneLine(text),
    due: when ? `${overdue ? view.labels.overdue : view.labels.due}: ${when}` : undefined,
    overdue,
    quote: oneLine(quote) === oneLine(text) ? undefined : oneLine(quote),
    source: oneLine([senderOf(from), from.subject, file].filter(Boolean).join(" · ")),
    threadId: mail?.thread_id,
  };
}

/** It shows the words that closed it, so that the reader can see whether they were understood. */
function closedTask({ closed, subject }: Shown["closed"][number], open: Task): Task {
  const { sender } = closed;
  const source = sender ? oneLine(`${senderOf({ ...closed, sender })} · ${subject}`) : open.source;
  const quote = closed.quote ? oneLine(closed.quote) : undefined;
  return { ...open, id: "", isClosed: true, due: undefined, overdue: false, quote, source };
}

/** The address always shows, since anyone can take any name. */
function senderOf({ sender, sender_name: name }: Pick<Summary, "sender" | "sender_name">): string {
  return name && name !== sender ? `${name} <${sender}>` : sender;
}

/** By priority, then those that wait for a reply, then the newest. */
function byThread(mails: Summary[]): Summary[][] {
  const threads = new Map<string, Summary[]>();
  for (const mail of mails) {
    const members = threads.get(mail.thread_id) ?? [];
    members.push(mail);
    // Setting it anew moves the thread to the place of its latest mail.
    threads.delete(mail.thread_id);
    threads.set(mail.thread_id, members);
  }

  const rank = (members: Summary[]) =>
    PRIORITIES.indexOf(highest(members)) * 2 + (members.some((m) => m.needs_reply) ? 0 : 1);
  return [...threads.values()].reverse().sort((a, b) => rank(a) - rank(b));
}

function thread(members: Summary[], view: View): Thread {
  const { labels } = view;
  const [first, last] = [members[0], members.at(-1)] as [Summary, Summary];
  const all = (pick: (mail: Summary) => string | string[]) => [
    ...new Set(members.flatMap(pick).map(oneLine)),
  ];

  const dates = all((mail) => mail.dates.map(view.span));
  const more = dates.length - DATES_SHOWN;
  const size = members.length > 1 ? ` · ${labels.mail}: ${members.length}` : "";

  return {
    id: first.thread_id,
    subject: oneLine(first.subject),
    byline: `${all(senderOf).join(", ")} · ${view.moment(last.timestamp)}${size}`,
    link: /^https:\/\/[\w./#%-]+$/.test(last.link ?? "") ? (last.link ?? undefined) : undefined,
    tags: [
      highest(members) === "high" && { text: labels.urgent, loud: true },
      members.some((mail) => mail.needs_reply) && { text: labels.reply, loud: true },
      last.kind !== "personal" && { text: labels[last.kind], loud: last.kind === "bounce" },
    ].filter((tag) => tag !== false),
    points: all((mail) => mail.key_points),
    dates: more > 1 ? [...dates.slice(0, DATES_SHOWN), `+${more}`] : dates,
    notes: all((mail) => mail.notes),
  };
}

function skipped({ subject, sender, reason, excerpt }: Skipped): Outline["skipped"][number] {
  return {
    subject: oneLine(sender ? `${subject} (${sender})` : subject),
    reason: oneLine(reason),
    excerpt: excerpt ? oneLine(excerpt) : undefined,
  };
}

function dateWriter({ language, time_zone, generated_at }: Shown) {
  const locale = language === "en" ? "en-GB" : language;
  const formats = new Map<string, Intl.DateTimeFormat>();

  function format(date: string, withYear: boolean): Intl.DateTimeFormat {
    const year = withYear || date.slice(0, 4) !== generated_at.slice(0, 4);
    const key = `${isDay(date)} ${year}`;
    const found =
      formats.get(key) ??
      new Intl.DateTimeFormat(locale, {
        weekday: "short",
        day: "numeric",
        month: "short",
        year: year ? "numeric" : undefined,
        ...(isDay(date)
          ? { timeZone: "UTC" }
          : { timeZone: time_zone, hour: "2-digit", minute: "2-digit", hourCycle: "h23" }),
      });
    formats.set(key, found);
    return found;
  }

  const moment = (date: string, withYear = false) => format(date, withYear).format(new Date(date));

  function span({ start, end, text, guessed }: MailDate): string {
    const sameDay = end && !isDay(end) && end.slice(0, 10) === start.slice(0, 10);
    const until = end ? ` – ${sameDay ? end.slice(11, 16) : moment(end)}` : "";
    return `${moment(start)}${until}${guessed ? ` (“${oneLine(text)}”?)` : ""}`;
  }

  const hasPassed = (date: MailDate) => !isAhead(date, Date.parse(generated_at), time_zone);

  return { moment, span, hasPassed };
}
