import { setupError } from "./errors.js";
import { formatPath, setOwn } from "./json.js";

const MAX_DEPTH = 512;
const USE_JSON = "Use JSON values or bytes: a date, for one, as its ISO string.";

/** A copy under way: what it is called in an error, and where in it the work stands. */
interface Copying {
  what: string;
  takesDates: boolean;
  path: PropertyKey[];
}

/**
 * A copy of the value as the journal would give it back, so that a first run and a resume see
 * the same. Anything but JSON and bytes is refused with its path.
 */
export function storable<T>(value: T, what: string): T {
  return copy(value, { what, takesDates: false, path: [] }) as T;
}

/** No step follows a run's output, so a date that a schema made can become its ISO text. */
export function storableOutput(value: unknown, runnable: string): unknown {
  return copy(value, { what: `The output of "${runnable}"`, takesDates: true, path: [] });
}

function copy(item: unknown, at: Copying): unknown {
  if (item === null || item === undefined) return item;
  if (typeof item === "string" || typeof item === "boolean") return item;
  if (typeof item === "number") return Number.isFinite(item) ? item + 0 : refuse(at, String(item));
  if (typeof item !== "object") return refuse(at, `a ${typeof item}`);
  if (item instanceof Uint8Array) return new Uint8Array(item);
  if (Array.isArray(item)) return Array.from(item, (each, index) => child(index, each, at) ?? null);

  if (at.takesDates && item instanceof Date) return item.toJSON() ?? refuse(at, "an invalid Date");
  if (item instanceof Promise) return refuse(at, "a Promise", "Add await.");
  const prototype = Object.getPrototypeOf(item);
  if (prototype !== null && Object.getPrototypeOf(prototype) !== null) {
    return refuse(at, `a ${item.constructor?.name ?? "class instance"}`);
  }
  const record: Record<string, unknown> = {};
  for (const key of Object.keys(item)) {
    const field = item[key as keyof object];
    if (field !== undefined) setOwn(record, key, child(key, field, at));
  }
  return record;
}

function child(key: PropertyKey, item: unknown, at: Copying): unknown {
  if (at.path.push(key) > MAX_DEPTH) refuse(at, "a cycle");
  const copied = copy(item, at);
  at.path.pop();
  return copied;
}

function refuse({ what, path }: Copying, found: string, advice = USE_JSON): never {
  const where = path.length > 0 ? ` at "${formatPath(path.slice(0, 12))}"` : "";
  throw setupError(`${what} holds ${found}${where}, which cannot be recorded. ${advice}`);
}
