import { terminalText } from "../../../documents/index.js";
import { plural } from "../../../kit.js";
import { FinalOutput } from "../schemas/output.js";
import type { Plan } from "../schemas/work.js";
import { researchHtml } from "./html.js";
import { planText } from "./plan.js";

/**
 * An article, or a plan, as the content of a file.
 *
 * @example
 * const page = renderResearch(FinalOutput.parse(JSON.parse(readFileSync("report.json", "utf8"))), "html");
 */
export function renderResearch(
  output: FinalOutput | Plan,
  format: "markdown" | "html" | "json",
): string {
  if (format === "json") return terminalText(`${JSON.stringify(output, null, 2)}\n`);
  if (!("article" in output)) return terminalText(`${planText(output)}\n`);
  return terminalText(
    format === "html" ? researchHtml(FinalOutput.parse(output)) : output.article.content,
  );
}

/**
 * An article's figures in one line.
 *
 * @example
 * researchSummary(FinalOutput.parse(JSON.parse(readFileSync("report.json", "utf8"))));
 */
export function researchSummary(output: FinalOutput): string {
  const { status, article, quality, sources, fact_check, warnings } = output;
  const figures = [
    plural(article.word_count, "word"),
    plural(sources.filter(({ number }) => number).length, "source"),
    `${fact_check.supported} of ${plural(article.citations_count, "cited sentence")} supported`,
    quality.overall === null ? "no grade" : `quality ${Math.floor(quality.overall)}`,
  ].join(", ");
  return status === "partial"
    ? `Partial, with ${plural(warnings.length, "warning")}: ${figures}.`
    : `${figures}.`;
}
