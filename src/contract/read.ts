import { JSONParseError, messageOf, RunError, SchemaValidationError } from "../base/errors.js";
import type { CompiledSchema } from "../schema/types.js";

export interface Repair {
  kind: string;
  path: string;
  message: string;
}

export type Reading =
  { ok: true; value: unknown; json: unknown; repairs: Repair[] } | { ok: false; error: RunError };

export async function read(
  schema: CompiledSchema,
  reply: string,
  options: { finish?: string } = {},
): Promise<Reading> {
  let json: unknown;
  try {
    json = JSON.parse(/^\s*```\w*(.*)```\s*$/s.exec(reply)?.[1] ?? reply);
  } catch (cause) {
    const error =
      options.finish === "length"
        ? new RunError("truncated", "The reply was cut off.", { details: { rawResponse: reply } })
        : new JSONParseError({ rawResponse: reply, parseError: messageOf(cause) });
    return { ok: false, error };
  }
  const result = await schema.validate(json);
  if (result.ok) return { ok: true, value: result.value, json, repairs: [] };
  return {
    ok: false,
    error: new SchemaValidationError({
      schemaName: schema.name,
      errors: result.issues,
      rawResponse: reply,
    }),
  };
}
