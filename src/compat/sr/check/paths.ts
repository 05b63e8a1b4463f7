import { BUILT_IN_VARIABLES, HANDLER_VARIABLES } from "../program.js";
import type { Name, Placeholder } from "../syntax/ast.js";
import { hint } from "../syntax/findings.js";
import { textOf } from "../syntax/source.js";
import type { Checker } from "./checker.js";
import { fieldsOf, NOTHING, showType, type Type, UNKNOWN } from "./types.js";

export function noteVariable({ references, variables }: Checker, at: Name, type: Type): void {
  references?.push({
    kind: "variable",
    at,
    type,
    definition: variables.all.get(at.text)?.definition,
    description: BUILT_IN_VARIABLES.get(at.text) ?? HANDLER_VARIABLES.get(at.text),
  });
}

/** The type at the end of `.a.b`, with a warning for a field that cannot be there. */
export function followFields(checker: Checker, start: Type, names: Name[]): Type {
  const { program, variables } = checker;
  let type = start;

  for (const name of names) {
    if (type.kind === "nothing") return NOTHING;

    const field = fieldsOf(program, type)?.get(name.text);
    if (field) {
      const { description, name: definition } = field;
      checker.references?.push({
        kind: "field",
        at: name,
        type: field.type,
        description,
        definition,
      });
    }

    // What `$x.key = …` stores is not followed.
    if (variables.addedKeys.has(name.text)) return UNKNOWN;
    if (field) {
      type = field.type;
      continue;
    }

    reportNoField(checker, type, name);
    return UNKNOWN;
  }
  return type;
}

function reportNoField({ program, findings }: Checker, owner: Type, name: Name): void {
  const fields = fieldsOf(program, owner);
  const isVague = ["unknown", "null"].includes(owner.kind) || (owner.kind === "schema" && !fields);
  if (isVague || program.lostNames.has(name.text)) return;

  findings?.warn("W0101", name, `${showType(owner)} has no field '${name.text}'`, () =>
    fields ? hint(name.text, "fields", fields.keys()) : fieldlessHelp(owner),
  );
}

function fieldlessHelp({ kind }: Type): string | undefined {
  if (kind === "list") return "go through it with 'for' or 'filter', or count it with len(…)";
  if (kind !== "string") return undefined;
  return "text has fields only if it happens to be JSON; 'expecting' on its prompt makes sure";
}

/** Reports a placeholder that names nothing, or an unknown function. */
export function checkPlaceholderForm({ findings }: Checker, { at, path, call }: Placeholder): void {
  if (!path) {
    const text = textOf(at);
    const help = text.includes("env:")
      ? "the environment is read only in a tool's address and headers"
      : "a placeholder holds a name, name.field or len(name)";
    findings?.warn("W0103", at, "this is not a placeholder, and is kept as written", help);
  } else if (call && !["len", "str", "process"].includes(call.text)) {
    const help = () => hint(call.text, "functions", ["len", "str"]);
    findings?.warn("E0001", call, `undefined reference to function '${call.text}'`, help);
  }
}
