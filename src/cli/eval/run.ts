import { extname } from "node:path";
import {
  type EvalReport,
  evaluate,
  formatEvaluation,
  type ReportFormat,
} from "../../accuracy/index.js";
import { checkOutFile, writeOutFile } from "../../batch/index.js";
import { formatCount, formatUsage, invalidInput, plural } from "../../kit.js";
import { EXIT } from "../exit.js";
import { splitReference } from "../input/schema-file.js";
import { printJson, printText, say } from "../output/print.js";
import { withSeveralRuns } from "../run/several.js";
import { refuseStoreAsOut, storeUrl } from "../store.js";
import { type EvalFlags, evaluationOf } from "./flags.js";

const FORMAT_BY_EXTENSION: Record<string, ReportFormat> = {
  ".json": "json",
  ".md": "markdown",
  ".xml": "junit",
  ".txt": "text",
};

export async function runEval(flags: EvalFlags): Promise<void> {
  const { labels, schema = "", subject = "", out = [], against = [], wrong, json, quiet } = flags;
  refuseStoreAsOut(flags);
  const files = out.map((path) => {
    const format = FORMAT_BY_EXTENSION[extname(path).toLowerCase()];
    if (!format) throw invalidInput(`--out names a .json, .md, .xml or .txt file, not ${path}.`);
    // A baseline that each run replaced would let a slow decline through the gate.
    checkOutFile(
      path,
      [labels, splitReference(schema).path, subject, against, flags.examples ?? []].flat(),
    );
    return { path, format };
  });

  const { target, options } = await evaluationOf(flags);
  const told = new Set<string>();
  const report = await withSeveralRuns("eval", flags, ({ onNote, ...shared }) =>
    evaluate(target, labels, {
      ...shared,
      ...options,
      onNote(note) {
        if ("warning" in note && !quiet) told.add(note.warning);
        onNote?.(note);
      },
    }),
  );
  for (const { path, format } of files)
    writeOutFile(path, [formatEvaluation(report, format, { wrong })]);

  // The other formats are read elsewhere, so they keep the warnings that were told before the run.
  const { format = "text" } = flags;
  const warnings = report.warnings.filter((warning) => format !== "text" || !told.has(warning));
  if (json) printJson(report);
  else printText(formatEvaluation({ ...report, warnings }, format, { wrong }));

  const failed = report.gates.filter(({ passed }) => !passed);
  if (json || flags.format === "junit") for (const { message } of failed) say(message, "red");
  if (!quiet) say(closingWords(report, !/^memory|:memory:$/.test(storeUrl(flags))), "dim");
  if (failed.length > 0) process.exitCode = EXIT.failed;
}

function closingWords({ run, rows, repeats, results }: EvalReport, isKept: boolean): string {
  const lines = results.map(({ model, usage, reused }) => {
    const reuse = ` · reused ${formatCount(reused)} of ${plural(rows * repeats, "answer")}`;
    return `${model}: ${formatUsage(usage)}${reused > 0 ? `${reuse} (--fresh asks anew)` : ""}`;
  });
  const [erring] = results.filter(({ wrong }) => wrong.length > 0);
  if (isKept && erring) lines.push(`See a wrong row with: surety show ${erring.run} --step STEP`);
  if (isKept) lines.push(`Stored as ${run}. Compare a later evaluation with it: --against ${run}`);
  return lines.join("\n");
}
