import { isRecord, setOwn } from "../core/base/json.js";
import { resolveRef } from "../core/schema/constraints.js";
import type { JsonSchema } from "../core/schema/types.js";

/** Thrown where a provider's rules, or a grammar, cannot express a schema. */
export class Inexpressible extends Error {}

const MAX_NESTING = 64;

/** Folds a node's own `$ref` and `allOf` into it. The result may accept more, never less. */
export function flatten(root: JsonSchema, node: unknown, nesting = 0): JsonSchema {
  if (node === true || node === undefined) return {};
  if (!isRecord(node) || nesting > MAX_NESTING) throw new Inexpressible();

  const { $ref, allOf, ...own } = node;
  const parts: unknown[] = Array.isArray(allOf) ? [...allOf] : [];
  if (typeof $ref === "string") parts.push(resolveRef(root, $ref) ?? false);
  return parts.reduce<JsonSchema>((all, part) => merge(all, flatten(root, part, nesting + 1)), own);
}

/** Both schemas as one. Where they differ on a constraint, the first one's stands. */
export function merge(first: JsonSchema, second: JsonSchema): JsonSchema {
  if (membersOf(first) && membersOf(second)) throw new Inexpressible();
  const merged: Record<string, unknown> = { ...second, ...first };

  if (isRecord(first.properties) && isRecord(second.properties)) {
    const properties = { ...first.properties };
    for (const [key, schema] of Object.entries(second.properties)) {
      const both = Object.hasOwn(properties, key);
      setOwn(properties, key, both ? { allOf: [schema, properties[key]] } : schema);
    }
    merged.properties = properties;
  }
  if (Array.isArray(first.required) && Array.isArray(second.required)) {
    merged.required = [...new Set([...first.required, ...second.required])];
  }
  if (Array.isArray(first.type) && second.type) merged.type = second.type;
  return merged;
}

export function membersOf(node: JsonSchema): unknown[] | undefined {
  const members = node.anyOf ?? node.oneOf;
  return Array.isArray(members) ? members : undefined;
}

/** The types that a schema names or implies. None means any. */
export function impliedTypes(node: JsonSchema): string[] {
  if (node.type) return [node.type].flat() as string[];
  const { properties, required, patternProperties, additionalProperties } = node;
  if (properties || required || patternProperties || additionalProperties) return ["object"];
  return node.items || node.prefixItems ? ["array"] : [];
}
