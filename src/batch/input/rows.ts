import { readdirSync, realpathSync, statSync } from "node:fs";
import { extname, join } from "node:path";
import { fileError, readText, withLongIdsAsText } from "../../documents/index.js";
import { checkOptions, invalidInput, isRecord, messageOf } from "../../kit.js";
import { type List, listOf } from "../list.js";
import { Spool } from "../spool.js";

/** One item of a batch, as it was read. */
export interface InputRow {
  /** A table's cells by column, as text. A JSON value. A file's path. */
  input: unknown;
  /** Its row as a spreadsheet numbers them, its line, or its place in a JSON array, from 1. */
  line?: number;
  /** By column, the numbers that a workbook stores. Its cells may show them rounded. */
  numbers?: Record<string, number>;
  /** Why this row could not be read. The others stand. */
  fault?: string;
}

/** A batch's items, with what is known of their source. */
export interface InputRows extends List<InputRow> {
  /** The path, for messages. */
  name: string;
  kind: "table" | "json" | "files" | "values";
  columns: string[];
  /** What stands between the cells of a text table. */
  separator?: string;
  /** Where a table's header stands: its row from 1, each column's place from 0, and its sheet. */
  header?: { line: number; places: Map<string, number>; sheet?: string };
  /** What the user should know about how the file was read. */
  notes: string[];
}

/** The options of `readRows()`. */
export interface ReadRowsOptions {
  /** Columns that the table should have. They settle which row is its header. */
  columns?: string[];
  /** Of a workbook, by name. Default: the first that has the columns. */
  sheet?: string;
}

const MAX_TABLE_BYTES = 256 * 1024 * 1024;
const NOT_CONTENT = /^(?:\.|~\$|node_modules$|__MACOSX$|thumbs\.db$|desktop\.ini$)/i;

/**
 * The rows of a CSV, TSV, xlsx, JSON or JSONL file as people save them, or the files in a folder
 * and the folders inside it.
 *
 * @example
 * import { readRows } from "surety/batch";
 * for (const { input, line } of await readRows("reviews.csv")) console.log(line, input);
 */
export async function readRows(path: string, options: ReadRowsOptions = {}): Promise<InputRows> {
  checkOptions("readRows()", options, { columns: true, sheet: true });
  try {
    if (statSync(path).isDirectory()) return fileRows(path, filesUnder(path, new Set()));
  } catch (error) {
    throw fileError((error as NodeJS.ErrnoException).path ?? path, error);
  }

  return readRowsAs(extname(path).toLowerCase(), path, options);
}

export async function readRowsAs(
  extension: string,
  path: string,
  { columns = [], sheet, maxBytes = MAX_TABLE_BYTES }: ReadRowsOptions & { maxBytes?: number },
): Promise<InputRows> {
  if (/^\.(?:xls[xmb]?|ods)$/.test(extension)) {
    return (await import("./workbook.js")).readWorkbook(path, columns, sheet);
  }
  if (sheet !== undefined) throw invalidInput(`${path} is not a workbook, so it has no sheets.`);
  if (!/^(?:\.(?:csv|tsv|tab|txt|jsonl?|ndjson))?$/.test(extension)) {
    throw invalidInput(
      `${path} is not a CSV, TSV, xlsx or JSONL file, or a folder. For one document, use --file.`,
    );
  }

  const text = withoutFence(readText(path, maxBytes));
  if (extension.includes("json") && isOneArray(text)) return jsonRows(path, elements(text, path));
  if (extension.includes("json") || /^\s*\{"/.test(text)) return jsonRows(path, lines(text, path));
  return (await import("./table.js")).readTable(text, path, columns);
}

export function fileRows(name: string, paths: unknown[]): InputRows {
  const rows = listOf(paths.length, (index) => ({ input: paths[index] }));
  return { ...rows, name, kind: "files", columns: ["file"], notes: [] };
}

/** Data that was copied from a chat comes in a code fence. Line numbers stay as they are. */
function withoutFence(text: string): string {
  const opening = /^```\w*(?=\r?\n)/.exec(text);
  return opening ? text.slice(opening[0].length).replace(/\n```\s*$/, "") : text;
}

/** In JSONL whose values are arrays, a line that ends one is followed by a line that starts one. */
function isOneArray(text: string): boolean {
  return /^\s*\[/.test(text) && !/\][ \r]*\n\s*\[/.test(text);
}

function filesUnder(folder: string, visited: Set<string>): string[] {
  // A link may lead back to a folder above it.
  const real = realpathSync(folder);
  if (visited.has(real)) return [];
  visited.add(real);

  const { compare } = new Intl.Collator("en", { numeric: true });
  return readdirSync(folder)
    .filter((name) => !NOT_CONTENT.test(name))
    .sort(compare)
    .flatMap((name) => {
      const path = join(folder, name);
      const stats = statSync(path, { throwIfNoEntry: false });
      if (stats?.isDirectory()) return filesUnder(path, visited);
      return stats === undefined || stats.isFile() ? path : [];
    });
}

function elements(text: string, path: string): InputRow[] {
  try {
    const values: unknown[] = JSON.parse(withLongIdsAsText(text));
    return values.map((input, at) => ({ input, line: at + 1 }));
  } catch (error) {
    throw invalidInput(`${path} is not valid JSON: ${messageOf(error)}`, error);
  }
}

function* lines(text: string, path: string): Iterable<InputRow> {
  let line = 0;
  for (const [, source = ""] of text.matchAll(/([^\r\n]*)(?:\r\n?|\n|$)/g)) {
    line++;
    if (source.trim() === "") continue;
    try {
      yield { input: JSON.parse(withLongIdsAsText(source)), line };
    } catch (error) {
      const fault = `Line ${line} of ${path} is not JSON: ${messageOf(error)}`;
      yield { input: source, line, fault };
    }
  }
}

function jsonRows(name: string, found: Iterable<InputRow>): InputRows {
  const spool = new Spool();
  const columns = new Set<string>();
  let hasObjects = false;
  for (const row of found) {
    spool.add(JSON.stringify(row));
    hasObjects ||= isRecord(row.input);
    if (!row.fault) for (const column of columnsOf(row.input)) columns.add(column);
  }

  // A value that is spread over lines leaves a few that parse, such as a list's last string.
  const rows = listOf(spool.length, (index): InputRow => JSON.parse(spool.get(index)));
  const fault = rows.at(0)?.fault;
  if (fault && !hasObjects) {
    throw invalidInput(`${fault}. A JSONL file has one whole JSON value on each line.`);
  }
  return { ...rows, name, kind: "json", columns: [...columns], notes: [] };
}

/** A value that has no fields goes by the name `input`. */
export function columnsOf(input: unknown): string[] {
  return isRecord(input) ? Object.keys(input) : ["input"];
}
