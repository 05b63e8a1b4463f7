import { formatPath, isRecord, leavesOf } from "../../core/base/json.js";
import { resolveRef } from "../../core/schema/constraints.js";
import { definitionsOf } from "../../core/schema/nest.js";
import { type Shape, shapeOf } from "../../core/schema/shape.js";
import type { CompiledSchema, JsonSchema, Validation } from "../../core/schema/types.js";
import { valueAt } from "../../core/schema/wording.js";

/** A schema down to its lists: what is joined across parts, and what they must agree on. */
export interface Outline {
  kind: "list" | "object" | "value";
  path: string[];
  json: JsonSchema;
  shape: Shape;
  isRequired: boolean;
  fields: Outline[];
}

const DEEPEST = 4;

export function outlineOf(root: JsonSchema): Outline {
  function outline(given: unknown, shape: Shape, path: string[], isRequired: boolean): Outline {
    const json = unwrapped(root, given);
    const node = { path, json, shape, isRequired, fields: [] };
    if ([json.type].flat().includes("array") && !json.prefixItems) return { ...node, kind: "list" };
    if (!isRecord(json.properties) || path.length >= DEEPEST) return { ...node, kind: "value" };

    const object = shape.branches.find(({ kinds }) => kinds.has("object")) ?? shape;
    const fields = Object.entries(json.properties).map(([name, child]) =>
      outline(child, object.field(name) ?? shape, [...path, name], object.required.has(name)),
    );
    return { ...node, kind: "object", fields };
  }
  return outline(root, shapeOf(root), [], true);
}

/** Past references, and past a choice between one thing and null. */
function unwrapped(root: JsonSchema, node: unknown): JsonSchema {
  if (!isRecord(node)) return {};
  const { $ref, anyOf, oneOf, allOf, ...rest } = node;
  const target = typeof $ref === "string" ? resolveRef(root, $ref) : undefined;
  const branches = [anyOf ?? oneOf ?? allOf ?? []]
    .flat()
    .filter((each) => !isRecord(each) || each.type !== "null");

  const inner = target ?? (branches.length === 1 && !node.properties ? branches[0] : undefined);
  return inner === undefined ? node : { ...unwrapped(root, inner), ...rest };
}

export function listsIn(outline: Outline): Outline[] {
  return outline.kind === "list" ? [outline] : outline.fields.flatMap(listsIn);
}

export function orNull({ description, ...json }: JsonSchema): JsonSchema {
  return { anyOf: [json, { type: "null" }], ...(description !== undefined && { description }) };
}

function relaxed(outline: Outline): JsonSchema {
  const { minItems, contains, default: _, ...json } = outline.json;
  if (outline.kind === "list") return json;
  if (outline.kind === "value") return outline.path.length === 0 ? json : orNull(json);

  const { fields } = outline;
  const { title, description, additionalProperties } = json;
  const properties = Object.fromEntries(fields.map((field) => [field.path.at(-1), relaxed(field)]));
  const required = fields.filter(({ isRequired }) => isRequired).map(({ path }) => path.at(-1));
  return JSON.parse(
    JSON.stringify({
      title,
      description,
      type: "object",
      properties,
      required,
      additionalProperties,
    }),
  );
}

/**
 * The schema for one part, which may lack any single value and have no rows. The user's own
 * schema still judges each row and each value that is there.
 */
export function partSchema(schema: CompiledSchema, outline: Outline): CompiledSchema {
  if (outline.kind === "value") return schema;
  const lists = listsIn(outline);

  async function validate(value: unknown): Promise<Validation> {
    const result = await schema.validateReply(value);
    const given = new Set(
      [...leavesOf(value)].flatMap(([path, leaf]) =>
        leaf === null && path.length > 0 ? [] : formatPath(path),
      ),
    );
    // A list that is left out is not an empty one: its rows may have gone under another name.
    const lacking = lists
      .filter(({ path }) => !Array.isArray(valueAt(value, path)))
      .map(({ path }) => formatPath(path));
    const counts = ({ path, rule }: { path: string; rule: string }) =>
      rule === "timeLimit" ||
      path.includes("[") ||
      given.has(path) ||
      lacking.some((list) => list === path || list.startsWith(`${path}.`));

    const issues = result.ok ? [] : result.issues.filter(counts);
    return issues.length === 0 ? { ok: true, value } : { ok: false, issues };
  }

  const json = { ...relaxed(outline), ...definitionsOf(schema.json) };
  return { name: schema.name, json, validate, validateReply: validate };
}
