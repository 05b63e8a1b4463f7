import { stringify } from "csv-stringify/sync";
import { terminalText } from "../../documents/index.js";
import { checkOptions } from "../../kit.js";
import { cellText } from "../input/template.js";
import type { List } from "../list.js";
import type { Format, Row } from "../types.js";
import { jsonLine, written } from "./json.js";
import { byLineItem } from "./line-items.js";
import { type Column, columnsFor } from "./table.js";

interface TextOptions {
  format: Exclude<Format, "xlsx">;
  /** As for a batch: a table then has one row for each item of this list. */
  lines?: string;
  /** The inputs are the paths of files. */
  files?: boolean;
}

/** A batch's rows as the pieces of a JSONL, JSON, CSV or TSV text. */
export function rowsText(rows: List<Row>, options: TextOptions): Iterable<string> {
  checkOptions("rowsText()", options, { format: true, lines: true, files: true });
  return pieces(rows, options);
}

function* pieces(rows: List<Row>, { format, lines, files }: TextOptions): Iterable<string> {
  if (format === "jsonl") {
    for (const row of rows) yield jsonLine(row);
  } else if (format === "json") {
    yield "[";
    for (const row of rows) yield `${row.index > 0 ? "," : ""}\n${jsonLine(row).trimEnd()}`;
    yield "\n]\n";
  } else {
    const shown = () => (lines ? byLineItem(writtenRows(rows), lines) : writtenRows(rows));
    const columns = columnsFor(shown(), files ? "file" : "input");
    const delimiter = format === "csv" ? "," : "\t";
    const line = (cellOf: (column: Column) => unknown) => tableLine(columns.map(cellOf), delimiter);
    yield line(({ name }) => name);
    for (const row of shown()) yield line(({ cell }) => cell(row));
  }
}

export function* writtenRows(rows: Iterable<Row>): Iterable<Row> {
  for (const row of rows) yield written(row);
}

/** One line of a CSV or TSV, in which no cell is a formula. Lists and objects are written as JSON. */
export function tableLine(cells: unknown[], delimiter = ","): string {
  // Some spreadsheets split at a semicolon or a tab too, which would start a new cell there.
  return stringify([cells.map(inertCell)], { delimiter, quoted_match: /[;,\t]/ });
}

/** A leading apostrophe keeps a spreadsheet from running a cell. A plain number needs none. */
function inertCell(value: unknown): string {
  const text = terminalText(cellText(value));
  const runs = /^(?:\t|\s*[=+\-@＝＋－＠])/.test(text);
  return runs && !/^-\d+(?:[.,]\d+)?(?:e[+-]?\d+)?$/.test(text) ? `'${text}` : text;
}
