import { escapeHtml as text } from "../../../documents/index.js";
import { findQuote, formatCount, formatDuration, formatUsd, plural } from "../../../kit.js";
import { page } from "../../page.js";
import { checkStatement } from "../notice.js";
import type { FinalOutput, Paragraph, Sentence, Source } from "../schemas/output.js";
import { type Cited, citationFinder, MARKS } from "./markdown.js";
import { STYLE } from "./style.js";

const BANDS = [
  [90, "Outstanding"],
  [80, "Excellent"],
  [70, "Good"],
  [60, "Acceptable"],
] as const;

const SCORES = ["accuracy", "completeness", "citations", "readability", "seo", "grammar"] as const;

/** A page that needs no script and no network. A click on a citation shows its passage. */
export function researchHtml(output: FinalOutput): string {
  const { article, sources, metrics } = output;
  const cited = sources.filter(({ number }) => number !== null);
  const facts = [
    plural(article.word_count, "word"),
    `${article.reading_time_minutes} min read`,
    `${plural(cited.length, "source")} cited`,
    output.created_at.slice(0, 10),
  ];
  const markdown = Buffer.from(article.content).toString("base64");

  const main = `<article>
<h1 dir="auto">${text(article.title)}</h1>
<p class="facts">${text(facts.join(" · "))} ·
<a download="article.md" href="data:text/markdown;base64,${markdown}">Download Markdown</a></p>
${noticeBox(output)}
${body(output)}
<h2>References</h2>
<ol class="references">${cited.map((source) => `<li>${referenceHtml(source)}</li>`).join("\n")}</ol>
</article>
<aside>
${scoreCard(output)}
${sourceCard(sources)}
${costCard(metrics)}
<p class="soft">${text(output.system_notes)}</p>
</aside>`;

  const { title, meta_description: description } = article;
  return page({ language: "en", title, description, style: STYLE, main });
}

function noticeBox({ notice, warnings, status, fact_check }: FinalOutput): string {
  // An article of format 1 has no notice of its own.
  const old = [
    ...(status === "partial" ? ["This text is partial."] : []),
    checkStatement(fact_check),
    ...warnings,
  ];
  const lines = (notice.length > 0 ? notice : old).map((line) => `<p>${text(line)}</p>`);
  const isFlawed = status === "partial" || fact_check.unchecked > 0;
  return `<div class="notice${isFlawed ? " flawed" : ""}" role="note">${lines.join("")}</div>`;
}

function body(output: FinalOutput): string {
  const find = citationFinder(output);
  const popovers: string[] = [];

  function marker(sentence: Sentence): string {
    const found = find(sentence);
    if (!found) return "";

    const id = `citation-${popovers.length + 1}`;
    popovers.push(popover(id, sentence, found));
    const label = `${found.source.number}${MARKS[sentence.verdict] ?? ""}`;
    const name = text(`Show the passage from ${found.source.title}`);
    return `&#8288;<button class="cite ${text(sentence.verdict)}" popovertarget="${id}" title="${name}">${label}</button>`;
  }

  function paragraph({ kind, sentences }: Paragraph): string {
    if (kind === "code") {
      return sentences
        .map((one) => `<pre><code>${text(one.text)}</code> ${marker(one)}</pre>`)
        .join("");
    }

    const spans = sentences.map(
      (one) => `<span class="${text(one.verdict)}">${text(one.text)}</span>${marker(one)}`,
    );
    if (kind === "text") return `<p dir="auto">${spans.join(" ")}</p>`;
    const tag = kind === "steps" ? "ol" : "ul";
    return `<${tag}>${spans.map((span) => `<li>${span}</li>`).join("")}</${tag}>`;
  }

  const sections = output.article.body.map(({ heading, paragraphs }) => {
    return `<h2 dir="auto">${text(heading)}</h2>\n${paragraphs.map(paragraph).join("\n")}`;
  });
  return [...sections, ...popovers].join("\n");
}

function popover(id: string, sentence: Sentence, { passage, page, source }: Cited): string {
  const { start, end } = findQuote(passage, sentence.citation?.quote ?? "") ?? { start: 0, end: 0 };
  const verdict = {
    supported: "Supported",
    unsure: `Unsure. ${sentence.doubt ?? ""}`,
    doubtful: `In doubt. ${sentence.doubt ?? ""}`,
    unchecked: "The quote is verified. No model has judged the sentence.",
  }[sentence.verdict];

  return `<div popover id="${id}">
<button class="close" popovertarget="${id}" popovertargetaction="hide" aria-label="Close">×</button>
<p class="verdict ${text(sentence.verdict)}">${text(verdict)}</p>
<p class="claim" dir="auto">${text(sentence.text)}</p>
<blockquote dir="auto">${text(passage.slice(0, start))}<mark>${text(passage.slice(start, end))}</mark>${text(passage.slice(end))}</blockquote>
<p class="soft">[${source.number}${page ? `, p. ${Number(page)}` : ""}] ${referenceHtml(source)}</p>
</div>`;
}

/** Only a web address becomes a link. */
function referenceHtml({ reference, url }: Source): string {
  if (!/^https?:\/\//i.test(url)) return text(reference);
  const link = `<a href="${text(url)}" target="_blank" rel="noreferrer">${text(url)}</a>`;
  return reference.split(url).map(text).join(link);
}

function card(title: string, rows: (string | number)[][], note: string): string {
  const lines = rows.map(([name, ...cells]) => {
    const values = cells.map((cell) => `<td>${text(String(cell))}</td>`).join("");
    return `<tr><th scope="row">${text(String(name))}</th>${values}</tr>`;
  });
  const foot = `<p class="soft">${text(note)}</p>`;
  return `<section><h2>${title}</h2><table>${lines.join("")}</table>${foot}</section>`;
}

function label(name: string): string {
  return name === "seo" ? "SEO" : name.charAt(0).toUpperCase() + name.slice(1);
}

function scoreCard({ quality, status }: FinalOutput): string {
  const overall = quality.accuracy === null ? null : quality.overall;
  const earned = BANDS.find(([least]) => Number(overall) >= least)?.[1] ?? "Weak";
  const band = status === "partial" ? "Partial" : earned;
  const grade =
    overall === null
      ? "No grade, as accuracy was not measured."
      : `<b>${Math.floor(overall)}</b> of 100 · ${band}`;
  const rows = SCORES.map((name) => {
    const score = quality[name];
    const cells =
      score === null
        ? `<td colspan="2" class="soft">not measured</td>`
        : `<td><span class="bar"><span style="width:${Number(score)}%"></span></span></td><td>${Math.round(score)}</td>`;
    return `<tr><th scope="row">${label(name)}</th>${cells}</tr>`;
  });

  return `<section><h2>Quality</h2>
<p class="overall">${grade}</p>
<table>${rows.join("")}</table></section>`;
}

function sourceCard(sources: Source[]): string {
  const rows = [...new Set(sources.map(({ type }) => type))].map((type) => {
    const own = sources.filter((source) => source.type === type);
    const cited = own.filter(({ number }) => number);
    return [label(type), `${own.length} read`, `${cited.length} cited`];
  });
  const relevance = sources.reduce((sum, source) => sum + source.relevance, 0) / sources.length;
  return card("Sources", rows, `Mean relevance ${relevance.toFixed(2)}.`);
}

function costCard(metrics: FinalOutput["metrics"]): string {
  const { phase_durations, cost_breakdown, total_cost, budget_left, iteration_count } = metrics;
  const cost = (usd: number | null | undefined) =>
    total_cost === null ? "–" : formatUsd(usd ?? 0);
  const rows = Object.entries(phase_durations).map(([phase, seconds]) => {
    return [label(phase), formatDuration(seconds * 1000), cost(cost_breakdown[phase])];
  });

  const foot = [
    `${formatCount(metrics.input_tokens)} tokens in, ${formatCount(metrics.output_tokens)} out.`,
    `${metrics.successful_tasks} of ${metrics.total_tasks} tasks succeeded,`,
    `in ${plural(iteration_count, "round")}.`,
    total_cost === null ? "The model has no known price." : "",
    budget_left === null ? "" : `${formatUsd(budget_left)} of the budget is left.`,
  ];
  const total = ["Total", formatDuration(metrics.total_duration_seconds * 1000), cost(total_cost)];
  return card("Time and cost", [...rows, total], foot.join(" "));
}
