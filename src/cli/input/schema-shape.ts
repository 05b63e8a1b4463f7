import type { JsonSchema } from "../../api.js";
import { choicesOf, fieldsOf, isRecord, typesOf } from "../../kit.js";

/** A value in the schema's shape, for a person to edit. */
export function exampleOf(schema: JsonSchema): unknown {
  const [choice] = choicesOf(schema) ?? [];
  if (schema.default !== undefined) return schema.default;
  if (choice !== undefined) return choice;

  switch (typesOf(schema)[0]) {
    case "object":
      return Object.fromEntries(
        fieldsOf(schema)
          .filter((field) => field.required)
          .map((field) => [field.name, exampleOf(field.schema)]),
      );
    case "array":
      return [];
    case "boolean":
      return true;
    case "integer":
    case "number":
      return schema.minimum ?? 0;
    default:
      return "...";
  }
}

/** Reads typed text as the schema's type. What does not fit stays text, for validation to name. */
export function fromTyped(text: string, schema: JsonSchema): unknown {
  const types = typesOf(schema);
  const choice = choicesOf(schema)?.find((value) => String(value) === text);
  if (choice !== undefined) return choice;
  if (types.length === 0 || types.includes("string")) return text;

  if (types.includes("boolean") && /^(?:true|yes|y)$/i.test(text)) return true;
  if (types.includes("boolean") && /^(?:false|no|n)$/i.test(text)) return false;

  const value = jsonOrText(text);
  if (!types.includes("array") || Array.isArray(value)) return value;
  return [fromTyped(text, isRecord(schema.items) ? schema.items : {})];
}

export function jsonOrText(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
