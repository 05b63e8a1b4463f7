import { realpath, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { fileError, walk } from "../../../documents/index.js";
import { invalidInput, messageOf } from "../../../kit.js";
import { knowledge, type Passage } from "../../../knowledge/index.js";
import { joinPassages, splitPassages } from "../text/passages.js";
import { DOCUMENT_NAME, type LocalDocument, readDocument } from "./read-document.js";

export interface FoundDocument extends LocalDocument {
  /** From the folder that was given, that folder's own name included. */
  name: string;
}

export interface DocumentIndex {
  size: number;
  /** What was not read. */
  warnings: string[];
  /** The best documents for all the queries together. A long one is cut to its best passages. */
  search(
    queries: string[],
    options: { count: number; except?: string[] },
  ): Promise<FoundDocument[]>;
  close(): Promise<void>;
}

const HIDDEN = /(^|\/)(\.|~\$|node_modules\/)/;
const MOST_FILES = 20_000;
const MOST_PASSAGES = 150;
const MATCHES_A_QUERY = 1000;

interface Entry extends Omit<FoundDocument, "text"> {
  /** Each with its place in the text that is indexed. */
  passages: { text: string; page?: number; start: number }[];
}

/** Reads folders, or single files, and indexes their text without markup and reference lists. */
export async function indexDocuments(
  paths: string[],
  { ignore = [], signal }: { ignore?: string[]; signal?: AbortSignal },
): Promise<DocumentIndex> {
  const files = await listFiles(paths);
  for (const path of ignore) files.delete(await realpath(path).catch(() => path));

  const warnings: string[] = [];
  const entries = new Map<string, Entry>();
  for (const [path, name] of files) {
    // Lets a time limit or Ctrl-C through.
    await nextTurn(undefined, { signal });
    try {
      const { text, warnings: own = [], ...about } = await readDocument(path, name, signal);
      warnings.push(...own);
      let end = 0;
      const passages = splitPassages(text).map((passage) => {
        const start = end;
        end += passage.text.length + "\n\n".length;
        return { ...passage, start };
      });
      // The index searches a file's name too, so the title stands in for it.
      const key = `${entries.size}/${about.title.replaceAll(/[/\\]/g, " ")}.txt`;
      entries.set(key, { ...about, name, passages });
    } catch (error) {
      signal?.throwIfAborted();
      warnings.push(messageOf(error).replaceAll(path, name));
    }
  }

  const texts = [...entries].map(([name, { passages }]) => ({
    name,
    text: passages.map(({ text }) => text).join("\n\n"),
  }));
  const index =
    texts.length > 0 ? knowledge({ texts, embedder: "none", onProgress() {} }) : undefined;
  await index?.update({ signal });

  const search: DocumentIndex["search"] = async (queries, { count, except = [] }) => {
    const hits = new Map<string, Passage>();
    for (const query of queries) {
      for (const hit of (await index?.search(query, { limit: MATCHES_A_QUERY })) ?? []) {
        const place = `${hit.start} ${hit.file}`;
        hits.set(place, { ...hit, score: hit.score + (hits.get(place)?.score ?? 0) });
      }
    }

    const best = [...hits.values()].sort((a, b) => b.score - a.score);
    return [...new Set(best.map(({ file }) => file))]
      .filter((key) => !except.includes((entries.get(key) as Entry).name))
      .slice(0, count)
      .map((key) => excerpt(entries.get(key) as Entry, key, best));
  };
  return { size: entries.size, warnings, search, close: async () => index?.close() };
}

/** `hits` are best first. */
function excerpt({ passages, ...about }: Entry, key: string, hits: Passage[]): FoundDocument {
  if (passages.length <= MOST_PASSAGES) return { ...about, text: joinPassages(passages) };

  const own = hits.filter(({ file }) => file === key);
  const found = own.flatMap((hit) =>
    passages.filter(({ start, text }) => start < hit.end && start + text.length > hit.start),
  );
  const kept = [...new Set(found)].slice(0, MOST_PASSAGES).sort((a, b) => a.start - b.start);
  return { ...about, text: joinPassages(kept) };
}

/** Names by real path, so that a file that is reached twice is read once. */
async function listFiles(paths: string[]): Promise<Map<string, string>> {
  const files = new Map<string, string>();

  for (const given of paths) {
    const root = await realpath(given).catch((error) => Promise.reject(fileError(given, error)));
    if (!(await stat(root)).isDirectory()) {
      files.set(root, basename(root));
      continue;
    }

    for await (const { name, kind } of walk({ root, path: root, name: "" }, true)) {
      if (kind !== "file" || !DOCUMENT_NAME.test(name) || HIDDEN.test(name)) continue;

      files.set(join(root, name), `${basename(root)}/${name}`);
      if (files.size > MOST_FILES) {
        throw invalidInput(
          `${given} holds more than ${MOST_FILES} documents. Name a smaller folder.`,
        );
      }
    }
  }
  return files;
}
