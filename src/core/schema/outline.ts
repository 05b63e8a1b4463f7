import { isRecord, type JsonSchema } from "../base/json.js";
import { resolveRef } from "./constraints.js";

// What a JSON Schema says at a glance, for code that fills a value in from text or lays one out.

/** The alternatives of a union. */
export function branchesOf(schema: JsonSchema): JsonSchema[] {
  const branches = schema.anyOf ?? schema.oneOf;
  return Array.isArray(branches) ? branches.filter(isRecord) : [];
}

/** The JSON types that the schema names. None means that it takes anything. */
export function typesOf(schema: JsonSchema): string[] {
  if (schema.type !== undefined) return [schema.type].flat() as string[];
  return isRecord(schema.properties) ? ["object"] : branchesOf(schema).flatMap(typesOf);
}

/** Every value that the schema allows, if it lists them. */
export function choicesOf(schema: JsonSchema): unknown[] | undefined {
  if (Array.isArray(schema.enum)) return schema.enum;
  if ("const" in schema) return [schema.const];

  const lists = branchesOf(schema).map(choicesOf);
  return lists.length > 0 && lists.every((list) => list !== undefined) ? lists.flat() : undefined;
}

/** A property of an object schema. */
export interface Field {
  name: string;
  schema: JsonSchema;
  required: boolean;
}

/** An object's fields, also where it may be null. References into `root` are followed. */
export function fieldsOf(given: JsonSchema, root = given): Field[] {
  const outer = resolved(given, root);
  const [only, other] = branchesOf(outer).filter(({ type }) => type !== "null");
  const schema = only && !other && !outer.properties ? resolved(only, root) : outer;
  const required = Array.isArray(schema.required) ? schema.required : [];
  return Object.entries(isRecord(schema.properties) ? schema.properties : {}).map(
    ([name, field]) => ({
      name,
      schema: isRecord(field) ? resolved(field, root) : {},
      required: required.includes(name),
    }),
  );
}

/** The schema with a reference replaced by what it names, and so for its branches and items. */
function resolved(schema: JsonSchema, root: JsonSchema, depth = 0): JsonSchema {
  if (depth > 3) return schema;
  const inner = (one: unknown) => (isRecord(one) ? resolved(one, root, depth + 1) : one);

  const { $ref, ...own } = schema;
  if (typeof $ref === "string" && $ref.startsWith("#")) {
    return { ...(inner(resolveRef(root, $ref)) as object), ...own };
  }
  const branches = branchesOf(schema).map(inner);
  if (branches.length > 0) return { ...schema, anyOf: branches };
  return schema.items ? { ...schema, items: inner(schema.items) } : schema;
}
