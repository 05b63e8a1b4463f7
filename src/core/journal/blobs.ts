import { RunError } from "../base/errors.js";
import { sha256 } from "../base/hash.js";
import { isRecord, setOwn } from "../base/json.js";
import { type Piece, SharedTexts } from "./shared-text.js";
import type { JournalSource } from "./store.js";

/** Shorter strings cost less in the entry than as a row of their own. */
const BLOB_CHARS = 1024;

// A reference is an object with one of these keys alone. `$plain` wraps data that looks like one.
const TAGS = new Set(["$text", "$bytes", "$plain"]);

function tagOf(record: Record<string, unknown>): string | undefined {
  const keys = Object.keys(record);
  return keys.length === 1 && TAGS.has(keys[0] as string) ? keys[0] : undefined;
}

/** These fields are the same in every item of a batch, so they are worth a blob much sooner. */
const REPEATED_FIELDS = new Set(["schema", "addedInstructions", "instructions"]);
const REPEATED_CHARS = 100;
/** These lists may hold the same short examples in every item, so they are stored as one text. */
const REPEATED_LISTS = new Set(["examples", "prompt", "add"]);
const REPEATED_ITEMS = 3;
const MOST_REMEMBERED = 100;

/** What `$text` holds: a blob's hash, pieces to join, or either for a text that is then parsed. */
type TextReference = string | (Piece | { $text: string })[] | { json: TextReference };

/** The texts that a run has already stored, as far as one writer remembers them. */
export class StoredTexts {
  readonly hashes = new Map<string, string>();
  readonly shared = new SharedTexts();
}

/** JSON text of the data, with long strings and all bytes moved into `blobs`. */
export function pack(data: unknown, blobs: Map<string, Uint8Array>, stored?: StoredTexts): string {
  return JSON.stringify(staysWhole(data, "") ? data : withReferences(data, blobs, stored));
}

/** Most entries have nothing to move out, and need no copy. */
function staysWhole(value: unknown, field: string): boolean {
  if (typeof value === "string") {
    return value.length < (REPEATED_FIELDS.has(field) ? REPEATED_CHARS : BLOB_CHARS);
  }
  if (typeof value !== "object" || value === null) return true;
  if (Array.isArray(value)) {
    const isRepeated = value.length >= REPEATED_ITEMS && REPEATED_LISTS.has(field);
    return !isRepeated && value.every((item) => staysWhole(item, ""));
  }
  if (value.constructor !== Object) return false;
  for (const key in value) {
    if (TAGS.has(key) || !staysWhole(value[key as keyof object], key)) return false;
  }
  return true;
}

function withReferences(
  data: unknown,
  blobs: Map<string, Uint8Array>,
  { hashes, shared } = new StoredTexts(),
): unknown {
  function keep(content: Uint8Array): string {
    const hash = sha256(content);
    blobs.set(hash, content);
    return hash;
  }

  // As JSON, so that a lone surrogate survives the trip through UTF-8.
  const keepText = (text: string): string => keep(Buffer.from(JSON.stringify(text)));

  function keepLong(text: string): TextReference {
    const pieces = shared
      .piecesOf(text)
      ?.map((piece) =>
        typeof piece === "string" && piece.length >= BLOB_CHARS
          ? { $text: keepText(piece) }
          : piece,
      );
    if (pieces) return pieces;

    const hash = keepText(text);
    shared.remember(text, hash);
    return hash;
  }

  function visitField(key: string, value: unknown): unknown {
    if (Array.isArray(value) && value.length >= REPEATED_ITEMS && REPEATED_LISTS.has(key)) {
      const list = visit(value);
      const json = JSON.stringify(list);
      return json.length < BLOB_CHARS ? list : { $text: { json: keepLong(json) } };
    }
    const repeated =
      typeof value === "string" && value.length >= REPEATED_CHARS && REPEATED_FIELDS.has(key);
    if (!repeated) return visit(value);
    if (key === "instructions" && value.length >= BLOB_CHARS) return visit(value);

    const hash = hashes.get(value) ?? keepText(value);
    if (hashes.size < MOST_REMEMBERED) hashes.set(value, hash);
    return { $text: hash };
  }

  function visit(value: unknown): unknown {
    if (typeof value === "string") {
      return value.length < BLOB_CHARS ? value : { $text: keepLong(value) };
    }
    if (value instanceof Uint8Array) return { $bytes: keep(value) };
    if (Array.isArray(value)) return value.map(visit);
    if (!isRecord(value)) return value;

    const copy: Record<string, unknown> = {};
    for (const key of Object.keys(value)) {
      if (value[key] !== undefined) setOwn(copy, key, visitField(key, value[key]));
    }
    return tagOf(copy) ? { $plain: copy } : copy;
  }

  return visit(data);
}

export function damaged(what: string, cause?: unknown): RunError {
  const advice = "Restore the store from a copy, or start the run afresh.";
  return new RunError("storage", `The run's journal is damaged: ${what}. ${advice}`, { cause });
}

/** The data with its references left in place, for readers that need only its short fields. */
export function parsePacked<T>(text: string): T {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw damaged("an entry is not JSON", error);
  }
}

export function hasReferences(text: string): boolean {
  return text.includes('{"$');
}

/** `texts` remembers the latest texts by hash, for a reader of many entries. */
export async function unpack<T>(
  text: string,
  source: Pick<JournalSource, "blob">,
  texts = new Map<unknown, string>(),
): Promise<T> {
  const data = parsePacked<T>(text);
  if (!hasReferences(text)) return data;

  async function load(hash: unknown): Promise<Uint8Array> {
    const content = await source.blob(String(hash));
    if (!content || sha256(content) !== hash) throw damaged(`blob ${hash} is missing or changed`);
    return content;
  }

  async function loadText(hash: unknown): Promise<string> {
    const known = texts.get(hash);
    if (known !== undefined) return known;

    const loaded: string = JSON.parse(new TextDecoder().decode(await load(hash)));
    if (texts.size >= MOST_REMEMBERED) texts.clear();
    texts.set(hash, loaded);
    return loaded;
  }

  async function resolve(reference: TextReference): Promise<unknown> {
    if (typeof reference === "string") return loadText(reference);
    if (!Array.isArray(reference))
      return visit(parsePacked((await resolve(reference.json)) as string));

    let joined = "";
    for (const piece of reference) {
      if (typeof piece === "string") joined += piece;
      else if (Array.isArray(piece)) joined += (await loadText(piece[0])).slice(piece[1], piece[2]);
      else joined += await loadText(piece.$text);
    }
    return joined;
  }

  async function visitFields(holder: Record<string, unknown>): Promise<unknown> {
    for (const [key, field] of Object.entries(holder)) {
      if (typeof field === "object" && field !== null) setOwn(holder, key, await visit(field));
    }
    return holder;
  }

  async function visit(value: object): Promise<unknown> {
    const record = value as Record<string, unknown>;
    switch (isRecord(value) && tagOf(value)) {
      case "$text":
        return resolve(record.$text as TextReference);
      case "$bytes":
        return new Uint8Array(await load(record.$bytes));
      case "$plain":
        return visitFields(record.$plain as Record<string, unknown>);
      default:
        return visitFields(record);
    }
  }

  return (await visit(data as object)) as T;
}

/** The blobs that an entry refers to, by hash. It may leave out those that are in `texts`. */
export async function blobsOf(
  text: string,
  source: JournalSource,
  texts?: Map<unknown, string>,
): Promise<Map<string, Uint8Array>> {
  const found = new Map<string, Uint8Array>();
  await unpack(
    text,
    {
      async blob(hash) {
        const content = await source.blob(hash);
        if (content) found.set(hash, content);
        return content;
      },
    },
    texts,
  );
  return found;
}
