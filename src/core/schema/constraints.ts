import { unescape as unescapeUri } from "node:querystring";
import type { JsonSchema } from "./types.js";
import { valueAt } from "./wording.js";

/** Keywords that narrow a value without changing its shape. */
const CONSTRAINTS = [
  "format",
  "pattern",
  "minLength",
  "maxLength",
  "minimum",
  "maximum",
  "exclusiveMinimum",
  "exclusiveMaximum",
  "multipleOf",
  "minItems",
  "maxItems",
  "uniqueItems",
  "minProperties",
  "maxProperties",
  "default",
] as const;

export type Constraint = (typeof CONSTRAINTS)[number];

/** The constraints of a schema, less those that tell a model nothing. */
export function constraintsOf(node: JsonSchema): Constraint[] {
  return CONSTRAINTS.filter((keyword) => {
    const value = node[keyword];
    if (value === undefined) return false;

    // Zod bounds every integer by the safe range, and spells out each format as a long pattern.
    if (typeof value === "number") return Math.abs(value) !== Number.MAX_SAFE_INTEGER;
    return keyword !== "pattern" || node.format === undefined || String(value).length < 60;
  });
}

/** Small models do not know these formats by name. */
const SHAPES = new Map<unknown, string>([
  ["date", "YYYY-MM-DD"],
  ["date-time", "YYYY-MM-DDThh:mm:ssZ"],
  ["time", "hh:mm:ssZ"],
]);

export function constraintNotes(node: JsonSchema, keywords = constraintsOf(node)): string[] {
  return keywords.map((keyword) => {
    const value = node[keyword];
    if (keyword === "format" && SHAPES.has(value)) {
      return `format: ${value}, as ${SHAPES.get(value)}`;
    }

    const plain = typeof value === "string" && keyword !== "default";
    return `${keyword}: ${plain ? value : JSON.stringify(value)}`;
  });
}

/** What a local `$ref` points at. Undefined for an anchor, another document or a dead pointer. */
export function resolveRef(root: JsonSchema, ref: string): unknown {
  if (ref !== "#" && !ref.startsWith("#/")) return undefined;

  return valueAt(root, pointerKeys(ref));
}

/** The keys of a JSON Pointer such as `#/properties/a~1b`. */
export function pointerKeys(pointer: string): string[] {
  const decode = (part: string) => unescapeUri(part).replaceAll("~1", "/").replaceAll("~0", "~");
  return pointer.split("/").slice(1).map(decode);
}
