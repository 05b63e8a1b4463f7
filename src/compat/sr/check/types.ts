import type { Program } from "../program.js";
import type { AgentDeclaration, FieldType, Name, PromptDeclaration } from "../syntax/ast.js";

/** What the checker knows of a value. It only ever warns about what is certain. */
export type Type =
  /** `nothing`: no value has been seen yet, as for the items of `[]`. */
  | { kind: "unknown" | "nothing" | "null" | "string" | "int" | "float" | "bool" }
  | { kind: "enum"; values: string[] }
  | { kind: "list"; item: Type }
  | { kind: "schema"; name: Name }
  | { kind: "object"; fields: Map<string, KnownField> };

export interface KnownField {
  name?: Name;
  type: Type;
  description?: string;
}

export const UNKNOWN: Type = { kind: "unknown" };
export const NOTHING: Type = { kind: "nothing" };
export const STRING: Type = { kind: "string" };
export const INT: Type = { kind: "int" };
export const FLOAT: Type = { kind: "float" };
export const BOOL: Type = { kind: "bool" };

/** Literals can nest one another without bound; past this, their types are not compared. */
const MAX_DEPTH = 4;

export function listOf(item: Type): Type {
  return { kind: "list", item };
}

export function objectOf(fields: Record<string, Type>): Type {
  const entries = Object.entries(fields).map(([name, type]) => [name, { type }] as const);
  return { kind: "object", fields: new Map(entries) };
}

export function isNumber({ kind }: Type): boolean {
  return kind === "int" || kind === "float";
}

export function isText({ kind }: Type): boolean {
  return kind === "string" || kind === "enum";
}

/** The type of a value that may be either. Null does not hide the fields of the other. */
export function either(a: Type, b: Type, depth = 0): Type {
  if (a === b || b.kind === "nothing") return a;
  if (a.kind === "nothing" || a.kind === "null") return b;
  if (b.kind === "null") return a;
  if (depth > MAX_DEPTH) return UNKNOWN;

  if (isText(a) && isText(b)) return STRING;
  if (isNumber(a) && isNumber(b)) return a.kind === b.kind ? a : FLOAT;
  if (a.kind === "bool" && b.kind === "bool") return a;
  if (a.kind === "list" && b.kind === "list") {
    const item = either(a.item, b.item, depth + 1);
    return item === a.item ? a : listOf(item);
  }
  if (a.kind === "schema" && b.kind === "schema" && a.name.text === b.name.text) return a;
  if (a.kind !== "object" || b.kind !== "object") return UNKNOWN;

  const fields = new Map(a.fields);
  for (const [key, field] of b.fields) {
    const other = fields.get(key);
    fields.set(key, other ? { ...other, type: either(other.type, field.type, depth + 1) } : field);
  }
  return { kind: "object", fields };
}

/** Undefined where the fields are not known for sure. */
export function fieldsOf(
  program: Program,
  type: Type,
): ReadonlyMap<string, KnownField> | undefined {
  if (type.kind === "object") return type.fields;
  return type.kind === "schema" ? program.schema.get(type.name.text)?.fields : undefined;
}

/** What `for` and `filter` take out of a value. */
export function itemOf(type: Type): Type {
  if (type.kind === "list") return type.item;
  if (type.kind === "nothing") return NOTHING;
  return isText(type) || type.kind === "object" || type.kind === "schema" ? STRING : UNKNOWN;
}

export function replyType({ expecting }: PromptDeclaration): Type | undefined {
  if (!expecting) return undefined;
  const type: Type = { kind: "schema", name: expecting.schema };
  return expecting.list ? listOf(type) : type;
}

export function instructionOf(
  program: Program,
  agent: AgentDeclaration | undefined,
): PromptDeclaration | undefined {
  return agent?.instruction && program.prompt.get(agent.instruction.text);
}

/** Without a schema a reply may be any JSON. */
export function resultType(program: Program, agent: AgentDeclaration | undefined): Type {
  const prompt = instructionOf(program, agent);
  return (prompt && replyType(prompt)) || UNKNOWN;
}

/** As it is written in a schema. */
export function showType(type: Type | FieldType, depth = 0): string {
  const optional = "optional" in type && type.optional ? "?" : "";
  if (depth > MAX_DEPTH) return "…";

  switch (type.kind) {
    case "enum": {
      const choices = type.values.map((value) => `"${value}"`).join(" | ");
      return optional ? `(${choices})?` : choices;
    }
    case "list":
      return `list[${showType(type.item, depth + 1)}]${optional}`;
    case "schema":
      return type.name.text + optional;
    case "object":
      return `{ ${[...type.fields.keys()].join(", ")} }`;
    case "nothing":
    case "unknown":
      return "any";
    default:
      return type.kind + optional;
  }
}
