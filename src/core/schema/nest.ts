import { isRecord } from "../base/json.js";
import type { JsonSchema } from "./types.js";

/**
 * A schema fit to stand inside another. One with references moves into `defs`, the `$defs` of
 * the outer schema, and its references are pointed at their new places.
 */
export function nestSchema(
  json: JsonSchema,
  name: string,
  defs: Record<string, unknown>,
): JsonSchema {
  const { $schema: _dialect, $id: _id, ...schema } = json;
  const text = JSON.stringify(schema);
  if (!text.includes('"$ref":"#')) return schema;

  const moved = text.replace(
    /"\$ref":"#(\/(?:\$defs|definitions)\/)?/g,
    (_found, inDefs) => `"$ref":"#/$defs/${name}${inDefs ? "." : ""}`,
  );
  const { $defs, definitions, ...body } = JSON.parse(moved);
  for (const [key, value] of Object.entries({ ...definitions, ...$defs })) {
    defs[`${name}.${key}`] = value;
  }
  defs[name] = body;
  return { $ref: `#/$defs/${name}` };
}

/** What a schema's references may point at, for one that is made from its pieces. */
export function definitionsOf({ $defs, definitions }: JsonSchema): JsonSchema {
  return { ...(isRecord($defs) && { $defs }), ...(isRecord(definitions) && { definitions }) };
}
