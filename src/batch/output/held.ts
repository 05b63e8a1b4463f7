import { copyFileSync, createReadStream, statSync } from "node:fs";
import { createInterface } from "node:readline";
import { isRecord } from "../../kit.js";
import { readRowsAs } from "../input/rows.js";
import type { List } from "../list.js";
import type { Format, Row } from "../types.js";
import { formatOf, type Layout } from "./layout.js";
import { numberedBeside } from "./out-file.js";

// What an output file holds already, which a run must not destroy.

/** The answers in a file of results. Undefined if the file holds something else. */
export async function countAnswers(
  path: string,
  { format = formatOf(path) }: Partial<Layout> = {},
): Promise<number | undefined> {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size === 0) return 0;

  const answered = new Set<unknown>();
  try {
    for await (const row of rowsIn(path, format)) {
      const isResult = isRecord(row) && "index" in row && ("error" in row || "input" in row);
      if (!isResult) return undefined;
      if (!row.error) answered.add(row.index);
    }
  } catch {
    return undefined;
  }
  return answered.size;
}

/** Copies the file if it has more reviewed rows than these, and gives the copy's path. */
export async function copyIfReviewed(
  out: string,
  rows: List<Row>,
  { format = formatOf(out) }: Layout,
) {
  if (!statSync(out, { throwIfNoEntry: false })?.isFile()) return undefined;
  // To parse a million rows takes seconds, and few files have the word at all.
  if (format !== "xlsx" && !(await hasWord(out, "reviewed"))) return undefined;

  const reviewed = new Set<unknown>();
  try {
    for await (const row of rowsIn(out, format)) {
      if (isRecord(row) && row.status === "reviewed" && "by" in row) reviewed.add(row.index);
    }
  } catch {
    // It is no file of results.
    return undefined;
  }

  let lost = reviewed.size;
  for (let at = 0; lost > 0 && at < rows.length; at++)
    if (rows.at(at)?.status === "reviewed") lost--;
  if (lost === 0) return undefined;

  const copy = numberedBeside(out, "reviewed").at(-1) as string;
  copyFileSync(out, copy);
  return copy;
}

async function hasWord(path: string, word: string): Promise<boolean> {
  let text = "";
  for await (const piece of createReadStream(path, "latin1")) {
    text = text.slice(-word.length) + piece;
    if (text.includes(word)) return true;
  }
  return false;
}

/** JSONL is read a line at a time, since that of a million rows would not fit in memory. */
async function* rowsIn(path: string, format: Format): AsyncIterable<unknown> {
  let isJsonl = false;
  if (format === "jsonl") {
    const input = createReadStream(path);
    try {
      for await (const line of createInterface(input)) {
        isJsonl ||= line.startsWith('{"');
        if (!isJsonl) break;
        if (line.trim() !== "") yield JSON.parse(line);
      }
    } finally {
      input.destroy();
    }
  }
  if (isJsonl) return;

  const extension = format === "jsonl" ? "" : `.${format}`;
  for (const { input } of await readRowsAs(extension, path, { maxBytes: Infinity })) yield input;
}
