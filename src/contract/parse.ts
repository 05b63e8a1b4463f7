import { invalidInput, type RunError } from "../base/errors.js";
import { compile } from "../schema/compile.js";
import type { Infer, Schema } from "../schema/types.js";
import { type Repair, read } from "./read.js";

export interface ParseOptions {
  /** Why the model stopped. Default `"stop"`; with any other, nothing unfinished is accepted. */
  finish?: "stop" | "length" | (string & {});
}

export type ParseResult<T> =
  { ok: true; value: T; repairs: Repair[] } | { ok: false; error: RunError };

/**
 * Reads a model's reply: repairs what has one reading, lists each repair, and refuses the rest.
 * It calls no model, and throws only if the schema is broken or the reply is not a string.
 *
 * @example
 * const result = await parse(z.object({ count: z.number() }), "Sure! {count: '3'}");
 * if (result.ok) console.log(result.value.count, result.repairs);
 */
export async function parse<S extends Schema>(
  schema: S,
  reply: string,
  options?: ParseOptions,
): Promise<ParseResult<Infer<S>>> {
  if (typeof reply !== "string") throw invalidInput("parse takes a schema, then the reply's text.");

  const reading = await read(compile(schema), reply, options);
  return reading.ok
    ? { ok: true, value: reading.value as Infer<S>, repairs: reading.repairs }
    : reading;
}
