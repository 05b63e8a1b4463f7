// JSON Schema to GBNF, llama.cpp's grammar format. The runtime's own translation turns `anyOf`
// into null and makes every field required.
//
// Formats, patterns and bounds are left to validation on purpose. Held to a date's digits, a model
// that set out to write "31 March" writes "3103-07-20", which is valid and wrong.

import { isRecord } from "../../core/base/json.js";
import type { JsonSchema } from "../../core/schema/types.js";
import { flatten, Inexpressible, impliedTypes } from "../flatten.js";

// One space follows each comma and colon, as models expect. It joins the next token, at no cost.
const COMMON = String.raw`
any ::= object | array | string | number | boolean | null
object ::= "{" (string ": " any (", " string ": " any)*)? "}"
array ::= "[" (any (", " any)*)? "]"
string ::= quote char* quote
quote ::= "\""
char ::= [^"\\\x00-\x1F] | "\\" (["\\/bfnrt] | "u" [0-9a-fA-F]{4})
integer ::= "-"? ("0" | [1-9] [0-9]{0,20})
number ::= integer ("." [0-9]{1,24})? ([eE] [-+]? [0-9]{1,3})?
boolean ::= "true" | "false"
null ::= "null"
`;

export const ANY_JSON = `root ::= any${COMMON}`;

/** llama.cpp refuses much longer counted repeats. */
const MOST_COUNTED = 1000;
const MOST_RULES = 20_000;

const ALL_TYPES = ["object", "array", "string", "number", "boolean", "null"];

export function toGrammar(root: JsonSchema): string {
  const rules: string[] = [];
  const names = new Map<unknown, string>();

  function define(body: () => string, schema?: unknown): string {
    if (rules.length > MOST_RULES) throw new RangeError("The schema is too large for a grammar");
    const index = rules.push("") - 1;
    // Named before its body is written, so that a schema can refer to itself.
    if (schema) names.set(schema, `r${index}`);
    rules[index] = `r${index} ::= ${body()}`;
    return `r${index}`;
  }

  function rule(schema: unknown): string {
    if (!isRecord(schema)) return "any";
    return names.get(schema) ?? define(() => alternatives(schema), schema);
  }

  function alternatives(given: JsonSchema): string {
    const schema = flattened(root, given);
    if ("const" in schema) return literal(schema.const);
    if (Array.isArray(schema.enum) && schema.enum.length > 0) {
      return schema.enum.map(literal).join(" | ");
    }

    const keyword = schema.anyOf ? "anyOf" : "oneOf";
    const { [keyword]: members, ...shared } = schema;
    if (Array.isArray(members)) {
      const narrows = impliedTypes(shared).length > 0 || shared.oneOf !== undefined;
      return members
        .filter((member) => member !== false)
        .map((member) => rule(narrows ? { allOf: [shared, member] } : member))
        .join(" | ");
    }

    const implied = impliedTypes(schema);
    if (implied.length === 0) return ALL_TYPES.map((type) => ofType(type, schema)).join(" | ");
    const types = schema.nullable === true ? [...implied, "null"] : implied;
    return types.map((type) => ofType(type, schema)).join(" | ");
  }

  function ofType(type: string, schema: JsonSchema): string {
    if (type === "object") return object(schema);
    if (type === "array") return array(schema);
    if (type !== "string") return type;

    return `quote char${count(schema.minLength, schema.maxLength)} quote`;
  }

  function array(schema: JsonSchema): string {
    const tuple = schema.prefixItems ?? schema.items;
    const slots = Array.isArray(tuple) ? tuple.map(rule) : [];
    const rest = Array.isArray(schema.items) ? schema.additionalItems : schema.items;
    const least = Number(schema.minItems ?? 0);
    const most = Math.min(
      Number(schema.maxItems ?? Infinity),
      rest === false ? slots.length : Infinity,
    );

    const head = (slots.length > 0 ? slots : [rule(rest)]).slice(0, most);
    const more = most - head.length;
    const tail = more > 0 ? `(", " ${rule(rest)})${count(least - head.length, more)}` : "";
    const items = head.reduceRight(
      (after, item, index) =>
        `(${index > 0 ? '", " ' : ""}${item} ${after})${index < least ? "" : "?"}`,
      tail,
    );
    return `"[" ${items} "]"`;
  }

  /** Fields come in the schema's order, and any that is optional may be left out. */
  function object(schema: JsonSchema): string {
    const properties = isRecord(schema.properties) ? schema.properties : {};
    const required = new Set(Array.isArray(schema.required) ? schema.required.map(String) : []);
    const keys = [...new Set([...Object.keys(properties), ...required])];

    const fields = keys
      .filter((key) => properties[key] !== false)
      .map((key) => ({
        pair: `${literal(key)} ": " ${rule(properties[key])}`,
        optional: !required.has(key),
      }));
    const extra = extraPair(schema, keys.length > 0);

    // Built from the end: `first` is the rest with no field before it, `later` with one.
    let later = extra ? `(", " ${extra})*` : "";
    let first = extra ? `(${extra} ${later})?` : "";
    for (const { pair, optional } of fields.toReversed()) {
      const [after, without] = [later, first];
      first = define(() => `${pair} ${after}${optional ? ` | ${without || '""'}` : ""}`);
      later = define(() => `(", " ${pair})${optional ? "?" : ""} ${after}`);
    }
    return `"{" ${first} "}"`;
  }

  /** Where fields are named, others are written only if the schema describes them. */
  function extraPair(schema: JsonSchema, hasFields: boolean): string | undefined {
    const { additionalProperties: others, patternProperties, propertyNames } = schema;
    const values = isRecord(patternProperties) ? Object.values(patternProperties) : [];
    const described = isRecord(others) && Object.keys(others).length > 0;
    const open = others !== false && !hasFields && values.length === 0;
    if (described || open) values.push(others);
    if (values.length === 0) return undefined;

    const key = isRecord(propertyNames) ? rule({ ...propertyNames, type: "string" }) : "string";
    return `${key} ": " (${values.map(rule).join(" | ")})`;
  }

  const start = rule(root);
  return `root ::= ${start}\n${rules.join("\n")}${COMMON}`;
}

/** What cannot be folded may be any value. The grammar still holds for all around it. */
function flattened(root: JsonSchema, schema: JsonSchema): JsonSchema {
  try {
    return flatten(root, schema);
  } catch (error) {
    if (error instanceof Inexpressible) return {};
    throw error;
  }
}

function count(least: unknown, most: unknown): string {
  const from = Math.min(Math.max(Number(least ?? 0), 0), MOST_COUNTED);
  return `{${from},${Number(most) <= MOST_COUNTED ? most : ""}}`;
}

/** Matches exactly the JSON of a value. */
function literal(value: unknown): string {
  return JSON.stringify(JSON.stringify(value));
}
