import { stringify } from "csv-stringify/sync";
import type { ErrorData } from "../../base/errors.js";
import { isRecord } from "../../base/json.js";
import { terminalText } from "../../documents/escape.js";
import type { Items } from "./items.js";
import { cellText } from "./template.js";

export type Format = "jsonl" | "csv" | "tsv";
export type Outcome = { output: unknown } | { error: ErrorData };

export function jsonLine(index: number, input: unknown, outcome: Outcome): string {
  return `${terminalText(JSON.stringify({ index, input, ...outcome }))}\n`;
}

/** The results, one line at a time, in the order of the input. */
export function* resultLines(source: Items, outcomes: Outcome[], format: Format): Iterable<string> {
  const { items } = source;
  if (format === "jsonl") {
    for (const [index, outcome] of outcomes.entries()) {
      yield jsonLine(index, items[index]?.input, outcome);
    }
    return;
  }

  const inputs = columnsOf(items.flatMap(({ input, fault }) => (fault ? [] : [input])));
  const outputs = columnsOf(outcomes.flatMap((one) => ("output" in one ? [one.output] : [])));

  const taken = new Set(["index", "error"]);
  const header = (prefix: string, whole: string) => (column: Column) => {
    let name = column ?? whole;
    while (taken.has(name)) name = `${prefix}.${name}`;
    taken.add(name);
    return name;
  };

  // Some spreadsheets split at a semicolon or a tab too, which would start a new cell there.
  const options = { delimiter: format === "csv" ? "," : "\t", quoted_match: /[;,\t]/ };
  const line = (cells: unknown[]) => stringify([cells.map(inertCell)], options);

  yield line([
    "index",
    ...inputs.map(header("input", source.files ? "file" : "input")),
    ...outputs.map(header("output", "output")),
    "error",
  ]);
  for (const [index, outcome] of outcomes.entries()) {
    yield line([
      index,
      ...cellsOf(items[index]?.input, inputs),
      ...cellsOf("output" in outcome ? outcome.output : undefined, outputs),
      "error" in outcome ? `${outcome.error.code}: ${outcome.error.message}` : "",
    ]);
  }
}

/** A field's name, or undefined for the column that holds values which have no fields. */
type Column = string | undefined;

function columnsOf(values: unknown[]): Column[] {
  const columns = new Set<Column>();
  for (const value of values) {
    for (const column of isRecord(value) ? Object.keys(value) : [undefined]) columns.add(column);
  }
  return [...columns];
}

function cellsOf(value: unknown, columns: Column[]): unknown[] {
  if (!isRecord(value)) return columns.map((column) => (column === undefined ? value : undefined));
  return columns.map((column) =>
    column !== undefined && Object.hasOwn(value, column) ? value[column] : undefined,
  );
}

/** A leading apostrophe keeps a spreadsheet from running a cell. A plain number needs none. */
function inertCell(value: unknown): string {
  const text = terminalText(cellText(value));
  const runs = /^(?:\t|\s*[=+\-@＝＋－＠])/.test(text);
  return runs && !/^-\d+(?:[.,]\d+)?(?:e[+-]?\d+)?$/.test(text) ? `'${text}` : text;
}
