import { terminalText } from "../../documents/escape.js";
import { analyze } from "../../sr/check/analyze.js";
import { formatDiagnostics } from "../../sr/check/format.js";
import { readSource } from "../../sr/read.js";
import type { Diagnostic } from "../../sr/syntax/findings.js";

export type { Diagnostic };

/** What `check --format json` prints for one file. */
export interface FileReport {
  version: "1.0";
  file: string;
  valid: boolean;
  errors: Diagnostic[];
  warnings: Diagnostic[];
  /** Counts, each under a plural. */
  stats: Record<string, number>;
}

/** Throws `invalid_input` if the file cannot be read. */
export function checkSr(file: string): FileReport {
  const { program, diagnostics } = analyze(readSource(file));
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  const warnings = diagnostics.filter(({ severity }) => severity === "warning");
  const stats = {
    models: program.model.size,
    agents: program.agent.size,
    flows: program.flow.size,
    handlers: program.handlers.length,
  };
  return { version: "1.0", file, valid: errors.length === 0, errors, warnings, stats };
}

export function strictReport(report: FileReport): FileReport {
  const promoted = report.warnings.map((each): Diagnostic => ({ ...each, severity: "error" }));
  const errors = [...report.errors, ...promoted];
  return { ...report, valid: errors.length === 0, errors, warnings: [] };
}

export function formatReport({ file, valid, errors, warnings, stats }: FileReport): string {
  const findings = [...errors, ...warnings].sort(
    ({ location: a }, { location: b }) => a.file.localeCompare(b.file) || a.line - b.line,
  );
  const found = counts({ errors: errors.length, warnings: warnings.length });
  const held = counts(stats);

  const verdict = valid ? `valid${held && ` (${held})`}${found && `, with ${found}`}` : found;
  const summary = terminalText(`${file}: ${verdict}`);
  return findings.length > 0 ? `${formatDiagnostics(findings)}\n\n${summary}` : summary;
}

function counts(numbers: Record<string, number>): string {
  return Object.entries(numbers)
    .filter(([, count]) => count > 0)
    .map(([plural, count]) => `${count} ${count === 1 ? plural.slice(0, -1) : plural}`)
    .join(", ");
}
