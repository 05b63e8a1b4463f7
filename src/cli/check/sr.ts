import { analyze } from "../../sr/check/analyze.js";
import { readSource } from "../../sr/read.js";
import type { FileReport } from "./report.js";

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
