import { escapeHtml, escapeMarkdown, terminalText } from "../../documents/index.js";
import { formatCount, invalidInput, plural, table } from "../../kit.js";
import type { EvalReport, EvalResult, WrongRow } from "../evaluation/types.js";
import { faultsOf, headline, rowName, sectionsOf, shown } from "./sections.js";
import { shareText } from "./words.js";

/** What `formatEvaluation` can write. */
export type ReportFormat = "text" | "markdown" | "junit" | "json";

const WRONG_SHOWN = 50;
/** GitHub refuses a comment of more than 65,536 characters. */
const MARKDOWN_FOR_WRONG_ROWS = 40_000;

/**
 * A report for a terminal, a pull request, a CI server or a file. Text and Markdown list the
 * first `wrong` wrong rows of each model (default 50); the other two list all.
 *
 * @example
 * const stored = await readEvaluation(engine, "4f0c2a91be");
 * console.log(formatEvaluation(stored.report, "markdown"));
 */
export function formatEvaluation(
  report: EvalReport,
  format: ReportFormat = "text",
  { wrong = WRONG_SHOWN }: { wrong?: number } = {},
): string {
  if (format === "text") return terminalText(text(report, wrong));
  if (format === "markdown") return terminalText(markdown(report, wrong));
  if (format === "junit") return junit(report);
  if (format === "json") return `${JSON.stringify(report)}\n`;
  throw invalidInput("A report's format is text, markdown, junit or json.");
}

function leftOut({ wrong }: EvalResult, listed: number): string[] {
  const more = wrong.length - listed;
  return more > 0 ? [`The JSON report has ${formatCount(more)} more.`] : [];
}

function linesOf(row: WrongRow): string[] {
  return [`${rowName(row)}: ${shown(row.input, 80)}`, ...faultsOf(row), `step ${row.step}`];
}

/** The figures come last, where a terminal leaves the eye. A test runner shows the first line. */
function text(report: EvalReport, most: number): string {
  const wrongRows = report.results.flatMap((result) => {
    const rows = result.wrong.slice(0, most).map((row) => linesOf(row).join("\n    "));
    if (rows.length === 0) return [];
    return [`Wrong for ${result.model}`, ...rows, ...leftOut(result, rows.length)].join("\n  ");
  });

  const figures = sectionsOf(report).map(({ table: rows, lines = [] }) =>
    [...(rows ? [table(rows)] : []), ...lines].join("\n"),
  );
  const failed = wrongRows.length > 0 ? report.gates.filter(({ passed }) => !passed) : [];
  const verdicts = failed.map(({ message }) => `Failed: ${message}`);
  return `${[...verdicts, ...wrongRows, headline(report), ...figures].join("\n\n")}\n`;
}

/** Beside its markup, a pull request makes links of addresses, `@names` and `#numbers`. */
function inert(plain: string): string {
  return escapeMarkdown(plain).replaceAll(/[@#](?=\w)|:(?=\/\/)|(?<=\bwww)(?=\.)/gi, "$&\u200b");
}

function markdownTable(rows: string[][]): string {
  const [head = [], ...body] = rows.map((row) => row.map(inert));
  return [head, head.map(() => "---"), ...body].map((row) => `| ${row.join(" | ")} |`).join("\n");
}

/** The verdict comes first, and the wrong rows are folded away. */
function markdown(report: EvalReport, most: number): string {
  const sections = sectionsOf(report);
  const models = sections.findLastIndex(({ table }) => table);
  const figures = [...sections.slice(models), ...sections.slice(0, models)].flatMap(
    ({ table, lines = [] }) => [
      table ? markdownTable(table) : [],
      lines.length > 0 ? lines.map((line) => `- ${inert(line)}`).join("\n") : [],
    ],
  );

  const wrongRows = report.results.map((result) => {
    let room = MARKDOWN_FOR_WRONG_ROWS / report.results.length;
    const rows: string[] = [];
    for (const row of result.wrong.slice(0, most)) {
      const item = `- ${linesOf(row).map(inert).join("\n  - ")}`;
      room -= item.length;
      if (room >= 0) rows.push(item);
    }
    if (rows.length === 0) return [];

    const title = escapeHtml(`${plural(result.wrong.length, "wrong answer")} of ${result.model}`);
    const body = [rows.join("\n"), ...leftOut(result, rows.length)];
    return [`<details><summary>${title}</summary>`, ...body, "</details>"];
  });

  const outcome = report.gates.length === 0 ? "" : report.passed ? ": passed" : ": failed";
  const parts = [`### Evaluation${outcome}`, inert(headline(report)), figures, wrongRows];
  return `${parts.flat(2).join("\n\n")}\n`;
}

/** XML has no way to write control characters, half a pair of surrogates, or U+FFFF. */
function xml(plain: string): string {
  return escapeHtml(terminalText(plain).replaceAll(/[\p{Cs}\ufffe\uffff]/gu, "\ufffd"));
}

function tag(name: string, attributes: Record<string, string | number>, inside?: string): string {
  const written = Object.entries(attributes).map(([key, value]) => ` ${key}="${xml(`${value}`)}"`);
  return `<${name}${written.join("")}${inside ? `>${inside}</${name}>` : "/>"}`;
}

interface Suite {
  name: string;
  cases: { name: string; failure?: string[]; remark?: string[] }[];
  summary?: string;
}

/** A suite for each model, with a case for each row, and one for the gates. */
function junit({ results, gates, passed }: EvalReport): string {
  // Gates that pass allow for the wrong rows, which must then not turn CI red.
  const kind = gates.length > 0 && passed ? "remark" : "failure";
  const suites: Suite[] = results.map(({ model, accuracy, answers, wrong, run }) => {
    const faults = new Map(wrong.map((row) => [row.key, row]));
    // A case is named by its input's key, which stays the same when lines move.
    const cases = Object.keys(answers).map((key) => {
      const row = faults.get(key);
      const where =
        row && `${rowName(row)}: ${shown(row.input, 300)}\nRun ${run}, step ${row.step}`;
      return { name: `row ${key}`, [kind]: row && [...faultsOf(row), `${where}`] };
    });
    return { name: model, cases, summary: `Rows right: ${shareText(accuracy)}` };
  });
  if (gates.length > 0) {
    const cases = gates.map(({ name, passed, message }) => ({
      name,
      failure: passed ? undefined : [message],
    }));
    suites.push({ name: "gates", cases });
  }

  const countsOf = (cases: Suite["cases"]) => ({
    tests: cases.length,
    failures: cases.filter(({ failure }) => failure).length,
    errors: 0,
  });
  const written = suites.map(({ name: classname, cases, summary }) => {
    const lines = cases.map(({ name, failure, remark }) => {
      const inside = failure
        ? tag("failure", { message: failure[0] ?? "" }, xml(failure.join("\n")))
        : remark && tag("system-out", {}, xml(remark.join("\n")));
      return tag("testcase", { classname, name }, inside);
    });
    if (summary) lines.push(tag("system-out", {}, xml(summary)));
    return tag("testsuite", { name: classname, ...countsOf(cases) }, `\n${lines.join("\n")}\n`);
  });

  const all = { name: "surety eval", ...countsOf(suites.flatMap(({ cases }) => cases)) };
  const document = tag("testsuites", all, `\n${written.join("\n")}\n`);
  return `<?xml version="1.0" encoding="UTF-8"?>\n${document}\n`;
}
