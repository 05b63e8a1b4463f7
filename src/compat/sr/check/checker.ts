import type { Kind, Namespaces, Program } from "../program.js";
import type { Declaration, Name } from "../syntax/ast.js";
import { type Findings, hint, type Severity } from "../syntax/findings.js";
import type { Span } from "../syntax/source.js";
import type { Type } from "./types.js";
import type { Variables } from "./variables.js";

/** A name in the text and what it stands for. Editors are served from these. */
export type Reference = { at: Name; definition?: Span } & (
  | { kind: "declaration"; declaration: Declaration }
  | { kind: "variable" | "field"; type: Type; description?: string }
);

/** What every part of the check shares. */
export interface Checker {
  program: Program;
  variables: Variables;
  /** Absent in the first passes, which only learn the types of variables. */
  findings?: Findings;
  references?: Reference[];
}

type Declared<K extends Kind> = Namespaces[K] extends Map<string, infer Value> ? Value : never;

const NOUNS: Partial<Record<Kind, [string, string]>> = {
  retry: ["retry policy", "retry policies"],
  timeout: ["timeout policy", "timeout policies"],
  policy: ["policy", "policies"],
};

/** Finds what a name refers to, and reports it if there is nothing. */
export function lookUp<K extends Kind>(
  checker: Checker,
  kind: K,
  name: Name,
  severity: Severity = "error",
): Declared<K> | undefined {
  const { program, references } = checker;
  const declaration: Declaration | undefined = program[kind].get(name.text);

  if (declaration) {
    references?.push({ kind: "declaration", at: name, declaration, definition: declaration.name });
  } else if (!program.lostNames.has(name.text)) {
    reportUndefined(checker, kind, name, severity);
  }
  return declaration as Declared<K> | undefined;
}

function reportUndefined(
  { program, findings }: Checker,
  kind: Kind,
  name: Name,
  severity: Severity,
): void {
  const [noun, plural] = NOUNS[kind] ?? [kind, `${kind}s`];
  const message = `undefined reference to ${noun} '${name.text}'`;
  findings?.add(severity, "E0001", name, message, () =>
    kind === "flow" && program.agent.has(name.text)
      ? `to run an agent, write 'run agent ${name.text}'`
      : hint(name.text, plural, program[kind].keys()),
  );
}
