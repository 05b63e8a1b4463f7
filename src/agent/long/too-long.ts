import { isRunError } from "../../core/base/errors.js";
import { leavesOf } from "../../core/base/json.js";
import { IN_PARTS } from "../../core/steps/reopen.js";
import { Locator } from "../../reply/evidence/locate.js";
import { partialReader } from "../../reply/partial.js";
import { read } from "../../reply/read.js";
import type { Contract } from "../contract.js";
import type { Dialogue } from "../protocol.js";
import type { ModelTurn } from "../turns.js";
import { listsIn, outlineOf } from "./outline.js";
import { type Part, sizeOf, textsOf } from "./parts.js";

/** Below this many characters, the input is not what is too long. */
export const SMALLEST_PART = 200;
/** Rows differ in length, so a part is somewhat less than what one reply was seen to cover. */
const MARGIN = 0.85;
/** Where the rows cannot be traced, a shorter input gives no reason to expect a shorter reply. */
const SMALLEST_UNTRACED = 2000;

/** Ends a conversation whose input has to be read in parts of about `size` characters. */
export class TooLong extends Error {
  constructor(readonly size: number) {
    super("The input is too long for one reply");
  }
}

export function overflowed(error: unknown): boolean {
  return isRunError(error) && error.code === "context_overflow";
}

/** The longest list in a value, however deep: a provider may wrap it, and a group may hold it. */
export function rowsOf(value: unknown): unknown[] {
  if (typeof value !== "object" || value === null) return [];
  const inner = Object.values(value).map(rowsOf);
  const lists = Array.isArray(value) ? [value, ...inner] : inner;
  return lists.reduce((longest, list) => (list.length > longest.length ? list : longest), []);
}

/** Where rows begin and end in the texts, and how many of their values have places of their own. */
export function traceRows(
  rows: unknown[],
  texts: string[],
): { start: number; end: number; places: number } {
  const locator = new Locator(texts);
  locator.locate(rows, undefined);
  const places = [...locator.chosen.values()].sort((a, b) => a.start - b.start);

  // A stray match far ahead must not pass for progress.
  const [first, late] = [places[0], places[Math.floor((places.length - 1) * 0.9)]];
  const start = first?.start ?? 0;
  const end = late ? start + (late.end - start) / 0.9 : 0;
  return { start, end, places: new Set(places.map((place) => place.start)).size };
}

/** Throws `TooLong` if a reply was cut off in a list that parts would bring whole. */
export async function checkLength(
  turn: ModelTurn,
  { scope, turns, turn: number, attempt }: Dialogue,
  { schema, attempts }: Contract,
  material: () => Promise<Part>,
): Promise<void> {
  if (!schema || turn.finish !== "length" || turn.lowered) return;
  // What an earlier session did at this point stands, whatever the settings are now.
  if (scope.recordOf(`turn-${number + 1}`)) return;

  const text = turn.lifted ?? turn.text;
  const outline = outlineOf(schema.json);
  if (listsIn(outline).length === 0 || (await read(schema, text, { finish: "length" })).ok) return;

  const part = await material();
  const size = sizeOf(part);
  if (size < SMALLEST_PART) return;

  const rows = rowsOf(partialReader().push(text));
  const { start, end, places } = traceRows(rows, textsOf(part));
  const isTraced =
    rows.length > 1 && places >= Math.max(rows.length, [...leavesOf(rows)].length / 4) / 2;
  const isLooping = new Set(rows.map((row) => JSON.stringify(row))).size < rows.length / 2;
  if (!isTraced && (isLooping || size < SMALLEST_UNTRACED)) return;

  const mayGrow = turns.fixedCap === undefined && attempt < attempts && !scope.recordOf(IN_PARTS);
  if (mayGrow && (!isTraced || (attempt === 1 && end > size / 2))) return;
  throw new TooLong(
    Math.ceil(isTraced ? Math.min(MARGIN * (end - start), 0.6 * size) : 0.55 * size),
  );
}
