import type { JsonSchema } from "../../api.js";
import { isRecord, setOwn } from "../../kit.js";
import { type Field, fieldTree } from "../score/fields.js";

/** A field that has a confidence of its own. A list is one, whatever it holds. */
export interface Part {
  name: string;
  keys: string[];
  /** All the values that it can take, for an enum or a boolean. */
  choices?: unknown[];
  /** Its value for nothing: null where the schema has that. */
  nothing: null | undefined;
}

export function partsOf(schema: JsonSchema): Part[] {
  function within(field: Field, keys: string[]): Part[] {
    if (field.properties && !field.item) {
      return [...field.properties].flatMap(([key, inner]) => within(inner, [...keys, key]));
    }
    const nothing = field.types.has("null") ? null : undefined;
    return [{ name: field.name, keys, choices: choicesOf(field), nothing }];
  }
  return within(fieldTree(schema), []);
}

function choicesOf({ members, types, optional }: Field): unknown[] | undefined {
  const isBoolean = types.has("boolean") && types.size === 1 + Number(types.has("null"));
  const listed = members ?? (isBoolean ? [true, false] : undefined);
  return listed && [...new Set([...listed, ...(optional ? [null] : [])])];
}

/** Undefined where it is left out. Inside an object that is null, it is null. */
export function valueOfPart({ keys }: Pick<Part, "keys">, whole: unknown): unknown {
  let value = whole;
  for (const key of keys) {
    if (value === null) return null;
    value = isRecord(value) && Object.hasOwn(value, key) ? value[key] : undefined;
  }
  return value;
}

/** The whole value that has these parts. */
export function assembled(values: [Part, unknown][]): unknown {
  const root: Record<string, unknown> = {};
  for (const [{ keys }, value] of values) {
    if (keys.length === 0) return value;
    let holder = root;
    for (const key of keys.slice(0, -1)) {
      if (!Object.hasOwn(holder, key)) setOwn(holder, key, {});
      holder = holder[key] as Record<string, unknown>;
    }
    if (value !== undefined) setOwn(holder, keys.at(-1) as string, value);
  }
  return root;
}

/** True if a path, such as `lines[2].price`, lies in the part or holds it. */
export function touches({ name, keys }: Part, path: string): boolean {
  const holds = (outer: string, inner: string) =>
    inner.startsWith(outer) && /^(?:$|[.[])/.test(inner.slice(outer.length));
  return keys.length === 0 || holds(name, path) || holds(path, name);
}
