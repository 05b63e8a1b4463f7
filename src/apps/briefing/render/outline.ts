import { oneLine } from "../../one-line.js";
import { highest, PRIORITIES } from "../priority.js";
import type { Action, MailDate, Shown, Skipped, Summary } from "../schemas.js";
import { endOf, isDay } from "../time-zone.js";
import { type Labels, labelsFor } from "./labels.js";

/** A briefing as every format shows it. Each string is one line of plain, unescaped text. */
export interface Outline {
  labels: Labels;
  language: string;
  date: string;
  counts: string;
  isEmpty: boolean;
  tasks: Task[];
  threads: Thread[];
  skipped: { subject: string; reason: string; excerpt?: string }[];
  notes: string[];
}

export interface Task {
  text: string;
  due?: string;
  overdue: boolean;
  quote: string;
  source: string;
  threadId: string;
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
  const { counts, email_summaries, language } = briefing;
  const labels = labelsFor(language);
  const view = { labels, ...dateWriter(briefing) };
  const mails = new Map(email_summaries.map((mail) => [mail.id, mail]));

  return {
    labels,
    language,
    date: `${view.moment(briefing.generated_at, true)} (${briefing.time_zone})`,
    counts: (["found", "summarised", "skipped"] as const)
      .map((key) => `${labels[key]} ${counts[key]}`)
      .join(" · "),
    isEmpty: counts.found === 0,
    tasks: briefing.actions.flatMap((action) => {
      const mail = mails.get(action.email_id);
      return mail ? task(action, mail, view) : [];
    }),
    threads: byThread(email_summaries).map((members) => thread(members, view)),
    skipped: briefing.skipped.map(skipped),
    notes: briefing.notes.map(oneLine),
  };
}

type View = ReturnType<typeof dateWriter> & { labels: Labels };

function task({ text, quote, deadline }: Action, mail: Summary, view: View): Task {
  const overdue = deadline !== null && view.hasPassed(deadline);
  const label = overdue ? view.labels.overdue : view.labels.due;
  return {
    text: oneLine(text),
    due: deadline ? `${label}: ${view.span(deadline)}` : undefined,
    overdue,
    quote: oneLine(quote),
    source: oneLine(`${mail.sender} · ${mail.subject}`),
    threadId: mail.thread_id,
  };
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
    byline: `${all((mail) => mail.sender).join(", ")} · ${view.moment(last.timestamp)}${size}`,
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

  const hasPassed = ({ start, end }: MailDate) =>
    endOf(end ?? start, time_zone) < Date.parse(generated_at);

  return { moment, span, hasPassed };
}
