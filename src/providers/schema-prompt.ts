import { isRecord } from "../base/json.js";
import type { JsonSchema } from "../schema/types.js";
import { constraintNotes, resolveRef } from "./schema/keywords.js";

/** Keywords that a type cannot show. A schema that uses one is shown as it is. */
const BEYOND_TYPES =
  /"(allOf|not|if|contains|patternProperties|dependen\w+|unevaluated\w+|\$dynamicRef)":/;

const worded = new WeakMap<JsonSchema, string>();

/**
 * Words a schema for a prompt. It is written as a type where it can be: that takes fewer tokens,
 * and small models that are shown JSON Schema tend to answer with JSON Schema.
 */
export function schemaInstructions({ json }: { name: string; json: JsonSchema }): string {
  let text = worded.get(json);
  if (text === undefined) {
    const raw = JSON.stringify(json);
    const type = BEYOND_TYPES.test(raw) ? undefined : asType(json);
    text = type
      ? `Answer with JSON of this type, and nothing else:\n${type}`
      : `Answer with JSON that is valid under this JSON Schema, and nothing else:\n${raw}`;
    worded.set(json, text);
  }
  return text;
}

function asType(root: JsonSchema): string | undefined {
  const names = new Map<unknown, string>();
  let expressible = true;

  function nameOf(ref: string): string {
    const target = resolveRef(root, ref);
    if (target === undefined) expressible = false;

    let name = names.get(target);
    if (name === undefined) {
      name = ref.match(/\/([A-Za-z]\w*)$/)?.[1] ?? "Type";
      if ([...names.values()].includes(name)) name += names.size;
      names.set(target, name);
    }
    return name;
  }

  function write(node: unknown, indent: string): string {
    if (!isRecord(node)) return node === false ? "never" : "any";
    if ("const" in node) return JSON.stringify(node.const);
    if (Array.isArray(node.enum)) return node.enum.map((v) => JSON.stringify(v)).join(" | ");

    const members = node.anyOf ?? node.oneOf;
    if ((members || node.$ref) && (node.properties || node.items)) expressible = false;
    if (typeof node.$ref === "string") return nameOf(node.$ref);
    if (Array.isArray(members)) return members.map((m) => annotated(m, indent)).join(" | ");

    const implied = node.properties ? "object" : node.items ? "array" : "any";
    return [node.type ?? implied]
      .flat()
      .map((type) => {
        if (type === "object") return writeObject(node, indent);
        return type === "array" ? writeArray(node, indent) : String(type);
      })
      .join(" | ");
  }

  function annotated(node: unknown, indent: string): string {
    const note = noteOn(node);
    return write(node, indent) + (note && ` /* ${note} */`);
  }

  function writeArray(node: JsonSchema, indent: string): string {
    const tuple = node.prefixItems ?? node.items;
    if (!Array.isArray(tuple)) return `Array<${annotated(node.items, indent)}>`;

    const rest = node.prefixItems ? node.items : node.additionalItems;
    const slots = tuple.map((item) => annotated(item, indent));
    if (isRecord(rest)) slots.push(`...Array<${annotated(rest, indent)}>`);
    return `[${slots.join(", ")}]`;
  }

  function writeObject(node: JsonSchema, indent: string): string {
    const inner = `${indent}  `;
    const required = Array.isArray(node.required) ? node.required : [];
    const properties = isRecord(node.properties) ? node.properties : {};

    const fields = [...new Set([...Object.keys(properties), ...required])].map((key) => ({
      label: JSON.stringify(key) + (required.includes(key) ? "" : "?"),
      schema: properties[key] ?? node.additionalProperties,
    }));
    if (isRecord(node.additionalProperties)) {
      const key = annotated(node.propertyNames ?? { type: "string" }, inner);
      fields.push({ label: `[key: ${key}]`, schema: node.additionalProperties });
    }
    if (fields.length === 0) return node.additionalProperties === false ? "{}" : "object";

    const lines = fields.map(({ label, schema }, index) => {
      const comma = index < fields.length - 1 ? "," : "";
      const note = noteOn(schema);
      return `${inner}${label}: ${write(schema, inner)}${comma}${note && ` // ${note}`}`;
    });
    return `{\n${lines.join("\n")}\n${indent}}`;
  }

  const blocks = [annotated(root, "")];
  // Writing one named type can add more, which this loop then reaches.
  for (const [node, name] of names) {
    blocks.push(`where ${name} is ${node === root ? "the whole type" : annotated(node, "")}`);
  }
  return expressible ? blocks.join("\n") : undefined;
}

function noteOn(node: unknown): string {
  if (!isRecord(node)) return "";
  const description = typeof node.description === "string" ? [node.description] : [];
  return [...description, ...constraintNotes(node)].join("; ").replace(/\s*\n\s*/g, " ");
}
