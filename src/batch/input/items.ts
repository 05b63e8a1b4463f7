import { existsSync } from "node:fs";
import { invalidInput, isRecord } from "../../kit.js";
import { listOf } from "../list.js";
import { namesFor } from "../output/deliver.js";
import { countAnswers } from "../output/held.js";
import { isSameFile } from "../output/out-file.js";
import type { BatchOptions } from "../types.js";
import { columnsOf, fileRows, type InputRow, type InputRows, readRows } from "./rows.js";
import { findColumn } from "./template.js";

export type Source<Item> = string | InputRows | Iterable<Item> | AsyncIterable<Item>;

/** A batch's items. `wanted` names the columns that its target needs. */
export async function readItems(
  source: Source<unknown>,
  wanted: string[],
  options: BatchOptions<never>,
): Promise<InputRows> {
  const { limit = Infinity, sheet, columns = {} } = options;
  if (typeof source === "object" && source && "kind" in source) return source as InputRows;
  if (typeof source !== "string") return valueRows(source, limit);

  const own = wanted.filter((name) => !findColumn(name, Object.keys(columns)));
  const rows = await withoutResults(await readRows(source, { columns: own, sheet }), options.out);
  if (rows.length === 0) {
    throw invalidInput(`${source} has no ${rows.kind === "files" ? "files" : "rows of data"}.`);
  }

  const twice = Object.keys(columns).find((name) => findColumn(name, rows.columns));
  if (twice) throw invalidInput(`"${twice}" is given for every row, but ${source} has it too.`);
  return rows;
}

export function firstItems(rows: InputRows, limit = Infinity): InputRows {
  return { ...rows, ...listOf(Math.min(limit, rows.length), (at) => rows.at(at) as InputRow) };
}

/** The row's cells with those that every row gets. A file's one cell is its path. */
export function cellsOf(input: unknown, rows: InputRows, shared?: Record<string, string>): unknown {
  if (rows.kind === "files") return { ...shared, file: input };
  return shared ? { ...shared, ...(isRecord(input) ? input : { input }) } : input;
}

async function valueRows(source: Exclude<Source<unknown>, string>, limit: number) {
  const values: unknown[] = [];
  const columns = new Set<string>();
  if (!(Symbol.iterator in Object(source) || Symbol.asyncIterator in Object(source))) {
    throw invalidInput("The items of a batch are an array, an async iterable or a path.");
  }

  for await (const value of source) {
    for (const column of columnsOf(value)) columns.add(column);
    if (values.push(value) === limit) break;
  }
  const rows = listOf(values.length, (index) => ({ input: values[index] }));
  return { ...rows, name: "the input", kind: "values" as const, columns: [...columns], notes: [] };
}

/** Results that an earlier run wrote into the folder are not among its items. */
async function withoutResults(rows: InputRows, out?: string): Promise<InputRows> {
  if (rows.kind !== "files" || out === undefined) return rows;

  let paths = Array.from(rows, ({ input }) => input as string);
  for (const written of namesFor(out).filter((path) => existsSync(path))) {
    const own = paths.find((path) => isSameFile(written, path));
    if (own && (await countAnswers(own)) === undefined) {
      throw invalidInput(`--out would overwrite ${own}, which is input. Name another file.`);
    }
    paths = paths.filter((path) => path !== own);
  }
  return fileRows(rows.name, paths);
}
