import { once } from "node:events";
import { finished } from "node:stream/promises";
import { Parser } from "csv-parse";
import { type CsvError, parse } from "csv-parse/sync";
import { invalidInput } from "../../kit.js";
import { extent, Grid, headerByName, headerByShape, SAMPLE_ROWS } from "./grid.js";
import type { InputRows } from "./rows.js";

const SEPARATORS = [",", ";", "\t", "|"];
const SAMPLE_CHARACTERS = 2 ** 18;
const LENIENT = {
  record_delimiter: "\n",
  relax_column_count: true,
  relax_quotes: true,
  ltrim: true,
};

interface Layout {
  separator: string;
  /** Rows above the header. */
  skipped: number;
  header: string[];
  /** The header has every column that the prompt names. */
  named: boolean;
  /** The share of the sampled rows that are as wide as the header. */
  fit: number;
}

/**
 * Reads a table as spreadsheets save it: with any usual separator, empty rows and columns,
 * and a title above the header. `wanted` names the prompt's columns, which settle most doubt.
 */
export async function readTable(
  source: string,
  path: string,
  wanted: string[],
): Promise<InputRows> {
  // Excel takes the separator from a first line such as `sep=;`.
  const unified = source.replaceAll(/\r\n?/g, "\n");
  const stated = /^"?sep=(.)"?(?=\n)/i.exec(unified);
  const text = unified.slice(stated?.[0].length ?? 0);

  const usual = /\.t(?:sv|ab)$/i.test(path) ? ["\t", ...SEPARATORS] : SEPARATORS;
  const sample = text.slice(0, SAMPLE_CHARACTERS);

  // Every separator that does not occur gives the same single column.
  const absent = usual.find((one) => !sample.includes(one));
  const possible = usual.filter((one) => one === absent || sample.includes(one));
  const separators = stated?.[1] ? [stated[1]] : possible;
  const layouts = separators.map((separator) => layoutOf(sample, separator, wanted));
  const { separator, skipped } = layouts.reduce((best, other) =>
    score(other) > score(best) ? other : best,
  );

  const grid = new Grid(path, skipped, separator);
  // `on_record` would take twice as long, and a list of all rows too much memory.
  const parser = new Parser({ ...LENIENT, delimiter: separator }).on("data", (cells) =>
    grid.add(cells),
  );
  try {
    await once(parser, "resume");
    await finished(parser.end(text));
  } catch (error) {
    const { code, message } = error as CsvError;
    if (!code?.startsWith("CSV_")) throw error;
    const cause =
      code === "CSV_QUOTE_NOT_CLOSED" ? "a double quote opens and never closes" : message;
    throw invalidInput(`Row ${grid.line + 1} of ${path} cannot be read: ${cause}.`, error);
  }
  return grid.rows(wanted);
}

function score({ named, fit, header }: Layout): number {
  // Any text is a table of one column, so several columns win unless most rows are ragged.
  const wide = header.length > 1;
  return (named ? 10 : 0) + (wide ? fit + Math.min(header.length, 20) / 1000 : fit * 0.45);
}

function layoutOf(sample: string, separator: string, wanted: string[]): Layout {
  const sampling = { to: SAMPLE_ROWS, skip_records_with_error: true };
  const rows: string[][] = parse(sample, { ...LENIENT, delimiter: separator, ...sampling });

  const byName = headerByName(rows, wanted);
  const isSentence = (cells: string[]) =>
    cells.length > 1 && `\n${sample}`.includes(`\n${cells.join(`${separator} `)}\n`);
  const skipped = byName >= 0 ? byName : headerByShape(rows, isSentence);

  const header = rows[skipped] ?? [];
  const body = rows.slice(skipped + 1).filter((cells) => extent(cells) > 0);
  const fitting = body.reduce((sum, { length }) => {
    if (length === header.length) return sum + 1;
    return sum + (length > 1 && length < header.length ? 0.6 : 0);
  }, 0);

  // A comma and a space make a sentence: what looks like a title is then the only column's name.
  const isProse = byName < 0 && skipped > 0 && isSentence(header);
  const fit = isProse ? 0 : (fitting + 0.5) / (body.length + 1);
  return { separator, skipped, header, named: byName >= 0, fit };
}
