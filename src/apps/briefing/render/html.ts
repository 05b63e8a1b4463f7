import { escapeHtml as safe } from "../../../documents/index.js";
import { page } from "../../page.js";
import type { BriefingOutput } from "../schemas.js";
import { labelsFor } from "./labels.js";
import { type Outline, outline, type Task, type Thread } from "./outline.js";
import { STYLE } from "./style.js";

/** A briefing as one page that loads nothing and runs no script. `ticks` is the route of its boxes. */
export function briefingHtml(
  { result, structured_result }: BriefingOutput,
  ticks?: string,
): string {
  const view = structured_result && outline(structured_result);
  const { title } = view?.labels ?? labelsFor("en");

  const main = `<h1>${title}</h1>\n${view ? content(view, ticks) : element("pre", result)}`;
  return page({ language: view?.language ?? "en", title, style: STYLE, main });
}

function content(view: Outline, ticks: string | undefined): string {
  const { labels, date, counts, isEmpty, tasks, threads, skipped, notes } = view;
  const todo = tasks.map(({ title, items }) =>
    section(
      title,
      items.map((task) => taskCard(task, Boolean(ticks && task.id))),
    ),
  );
  const unread = skipped.map(({ subject, reason, excerpt }) =>
    card([element("h3", subject), soft(reason), excerpt && element("blockquote", excerpt)]),
  );

  return [
    soft(date),
    soft(counts),
    isEmpty ? `<p class="empty">${labels.empty}</p>` : "",
    `<div${ticks ? ` data-ticks="${safe(ticks)}"` : ""}>${todo.join("\n")}</div>`,
    ...threads.map(({ title, items }) => section(title, items.map(threadCard))),
    section(labels.skipped, unread),
    `<footer>${notes.map(soft).join("")}</footer>`,
  ].join("\n");
}

function taskCard(task: Task, hasBox: boolean): string {
  const { id, isClosed, text, due, overdue, quote, source, threadId } = task;
  const box = hasBox ? `<input type="checkbox" value="${safe(id)}" disabled>` : "";
  const parts = [
    `<h3 dir="auto"><label>${box}${safe(text)}</label></h3>`,
    tagRow([due && tag(due, overdue ? "hot" : "warm"), id && tag(id, "id")]),
    quote && element("blockquote", quote),
    threadId
      ? `<p class="soft"><a href="#mail-${safe(threadId)}">${safe(source)}</a></p>`
      : soft(source),
  ];
  return card(parts, isClosed ? ' class="closed"' : "");
}

function threadCard({ id, subject, link, byline, tags, points, dates, notes }: Thread): string {
  const parts = [
    tagRow(tags.map(({ text, loud }) => tag(text, loud ? "warm" : ""))),
    link
      ? `<h3 dir="auto"><a href="${safe(link)}">${safe(subject)}</a></h3>`
      : element("h3", subject),
    soft(byline),
    `<ul>${points.map((point) => element("li", point)).join("")}</ul>`,
    tagRow(dates.map((date) => tag(date, "date"))),
    ...notes.map(soft),
  ];
  return card(parts, ` id="mail-${safe(id)}"`);
}

function section(title: string, cards: string[]): string {
  return cards.length > 0 ? `<section>\n<h2>${title}</h2>\n${cards.join("\n")}\n</section>` : "";
}

function card(parts: (string | undefined)[], attributes = ""): string {
  return `<article${attributes}>${parts.join("")}</article>`;
}

function element(name: string, text: string): string {
  return `<${name} dir="auto">${safe(text)}</${name}>`;
}

function soft(text: string): string {
  return `<p class="soft">${safe(text)}</p>`;
}

function tag(text: string, tone: string): string {
  return `<span class="tag ${tone}">${safe(text)}</span>`;
}

function tagRow(tags: (string | undefined)[]): string {
  return tags.some(Boolean) ? `<p class="tags">${tags.join("")}</p>` : "";
}
