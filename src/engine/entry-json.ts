import { hasReferences, unpack } from "../core/journal/blobs.js";
import type { JournalSource, StoredEntry } from "../core/journal/store.js";
import type { JournalPage } from "./follow.js";

/** A quote inside a string is escaped, so no text can look like this. */
const REFERENCE = /(\{"\$(?:text|bytes)":"\w+"\})/;
const NOT_A_PLAIN_REFERENCE = /\{"\$(?:plain"|text":[[{])/;
const MOST_REMEMBERED = 100;

/**
 * Gives the entries of one run as JSON, one after another. Their data is stored as JSON already,
 * and to parse it and write it again would be half the cost of sending a long run.
 */
function entryWriter(): (stored: StoredEntry, source: JournalSource) => Promise<string> {
  const known = new Map<string, string>();
  const texts = new Map<unknown, string>();

  async function load(reference: string, source: JournalSource): Promise<string> {
    const json = jsonText(await unpack(reference, source));
    if (known.size >= MOST_REMEMBERED) known.clear();
    known.set(reference, json);
    return json;
  }

  async function withBlobs(data: string, source: JournalSource): Promise<string> {
    if (NOT_A_PLAIN_REFERENCE.test(data)) return jsonText(await unpack(data, source, texts));

    // The references are at the odd places.
    let json = "";
    for (const [at, part] of data.split(REFERENCE).entries()) {
      json += at % 2 === 0 ? part : (known.get(part) ?? (await load(part, source)));
    }
    return json;
  }

  return async (stored, source) => {
    const { data } = stored;
    return withData(stored, hasReferences(data) ? await withBlobs(data, source) : data);
  };
}

/** For a short text, looking is quicker than `JSON.stringify`. */
function quoted(text: string): string {
  return /[^\w./@~ -]/.test(text) ? JSON.stringify(text) : `"${text}"`;
}

function withData({ seq, at, type, key }: StoredEntry, data: string): string {
  return `{"seq":${seq},"at":${at},"type":${quoted(type)},"key":${quoted(key)},"data":${data}}`;
}

/** The entries of `engine.pages` as JSON text, without the cost of parsing them. */
export async function* entriesAsJson(pages: AsyncIterable<JournalPage>) {
  const jsonOf = entryWriter();
  for await (const { page, source } of pages) {
    for (const stored of page) yield { seq: stored.seq, json: await jsonOf(stored, source) };
  }
}

/** Gives an entry's data as it is to be sent, still packed, or undefined to leave the entry out. */
type Choose = (stored: StoredEntry) => string | undefined;

/** As `entriesAsJson`, but with the chosen entries of each page as one JSON array. */
export async function* pagesAsJson(pages: AsyncIterable<JournalPage>, choose: Choose) {
  const jsonOf = entryWriter();
  for await (const { page, source } of pages) {
    const texts: string[] = [];
    for (const stored of page) {
      const data = choose(stored);
      if (data === undefined) continue;
      texts.push(
        hasReferences(data) ? await jsonOf({ ...stored, data }, source) : withData(stored, data),
      );
    }
    yield { seq: (page.at(-1) as StoredEntry).seq, json: `[${texts.join(",")}]` };
  }
}

/** JSON text with bytes as base64. Looking first is several times quicker than a replacer. */
export function jsonText(value: unknown): string {
  if (!holdsBytes(value)) return JSON.stringify(value);
  return JSON.stringify(value, (_, item) =>
    item instanceof Uint8Array ? Buffer.from(item).toString("base64") : item,
  );
}

function holdsBytes(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (value instanceof Uint8Array) return true;

  for (const key in value) if (holdsBytes(value[key as never])) return true;
  return false;
}
