import { closest } from "../../../kit.js";
import { positionOf, type Span } from "./source.js";

/** The shape that StreetRace's `check --format json` prints. Lines and columns start at 1. */
export interface Diagnostic {
  severity: "error" | "warning";
  /**
   * Those below W0101 are StreetRace's. What it would accept is at most a warning, whatever the code.
   *
   * - E0001 to E0004: an undefined name, a variable not yet set, a duplicate, a wrong type.
   * - E0005, E0006: a missing import, an import cycle. Even as warnings, these prevent a run.
   * - E0007, E0008: syntax, indentation.
   * - E0009, E0012: a guardrail's action outside a handler, `continue` outside a loop.
   * - E0010, E0013, E0014: no instruction or address, no body, conflicting modifiers.
   * - E0011: a cycle of agents, prompts or required fields.
   * - E0015, E0016: a placeholder that names nothing, a variable in an instruction.
   * - W0002: both `use` and `delegate`.
   * - W0101, W0102: an unknown field, `on escalate return` of the escalating reply.
   * - W0103 to W0105: a malformed placeholder or model id, no effect, not implemented.
   */
  code: string;
  message: string;
  help?: string;
  location: { file: string; line: number; column: number; end_line?: number; end_column?: number };
}

export type Severity = Diagnostic["severity"];

/** Looking for a close spelling costs a pass over all names, so help may be put off. */
export type Help = string | undefined | (() => string | undefined);

const FINDINGS_WITH_SUGGESTIONS = 200;
const NAMES_IN_A_HINT = 8;

/** Collects what the lexer, the parser and the checker find. */
export class Findings {
  readonly all: Diagnostic[] = [];

  add(severity: Severity, code: string, at: Span, message: string, help?: Help): void {
    if (typeof help === "function") {
      help = this.all.length < FINDINGS_WITH_SUGGESTIONS ? help() : undefined;
    }
    const end = positionOf(at.source, at.end);
    const location = {
      file: at.source.file,
      ...positionOf(at.source, at.start),
      end_line: end.line,
      end_column: end.column,
    };
    this.all.push({ severity, code, message, ...(help && { help }), location });
  }

  error(code: string, at: Span, message: string, help?: Help): void {
    this.add("error", code, at, message, help);
  }

  warn(code: string, at: Span, message: string, help?: Help): void {
    this.add("warning", code, at, message, help);
  }
}

export function didYouMean(name: string, candidates: Iterable<string>): string | undefined {
  const match = closest(name, candidates);
  return match && `did you mean '${match}'?`;
}

/** A close spelling, or else what there is to choose from. */
export function hint(name: string, plural: string, candidates: Iterable<string>): string {
  const names = [...candidates];
  if (names.length === 0) return `no ${plural} are defined`;

  const shown = names.slice(0, NAMES_IN_A_HINT).join(", ");
  const more = names.length > NAMES_IN_A_HINT ? ", …" : "";
  return didYouMean(name, names) ?? `the ${plural} are: ${shown}${more}`;
}
