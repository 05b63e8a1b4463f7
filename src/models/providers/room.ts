import type { ModelRequest } from "../../core/model.js";
import { ampleTokens } from "../size.js";
import type { Quirks } from "./wire.js";

/** With less room than this, it is the input that is too long, and not the cap. */
const LEAST_ROOM = 1024;

const OUTPUT_LIMIT =
  /(?:supports at most |max_tokens: \d+ > |range of max_tokens is \[1, |tokens`? must be less than or equal to `?)(\d+)/;
const TOTAL_LIMIT =
  /(?:max_model_len=|max_total_tokens=|maximum context length is |context limit: \d+ \+ \d+ > )(\d+)/;
const MINUTE_LIMIT = /\(TPM\): Limit (\d+)/;
const INPUT = /(\d+)(?= in the messages| input tokens| of text input| \+ \d+ > )/;

/** The request's cap, within the limits that the server has named before. */
export function capWithin({ mostOutput, mostTokens }: Quirks, request: ModelRequest): number {
  const room = mostTokens && Math.max(LEAST_ROOM, Math.floor(mostTokens - ampleTokens(request)));
  return Math.min(request.maxOutputTokens, mostOutput ?? Infinity, room ?? Infinity);
}

/** Where a server has refused the cap and named its limit: that limit, and a cap within it. */
export function lowerCap(
  said: string,
  cap: number,
  request: ModelRequest,
): { cap: number; limit: Quirks } | undefined {
  const numberAt = (pattern: RegExp): number => Number(said.match(pattern)?.[1] ?? 0);
  const mostOutput = numberAt(OUTPUT_LIMIT);
  if (mostOutput) return mostOutput < cap ? { cap: mostOutput, limit: { mostOutput } } : undefined;

  const [mostTokens, aMinute] = [numberAt(TOTAL_LIMIT), numberAt(MINUTE_LIMIT)];
  const input = numberAt(INPUT) || ampleTokens(request);
  // Half of a minute's tokens, so that one request does not take them all.
  const room = mostTokens ? mostTokens - input : (aMinute - input) / 2;
  // Halved where the count was wrong, so that the tries come to an end.
  const lower = Math.floor(room < cap * 0.9 ? room : Math.min(room, cap / 2));
  if (lower < LEAST_ROOM) return undefined;
  return { cap: lower, limit: mostTokens ? { mostTokens } : { mostOutput: lower } };
}
