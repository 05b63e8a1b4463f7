import { tableLine } from "../../batch/index.js";
import { readText, withLongIdsAsText } from "../../documents/index.js";
import { isRecord, setOwn, valueAt } from "../../kit.js";
import type { Layout } from "./columns.js";
import { BYTE_ORDER_MARK, type Written } from "./write.js";

/** New values of cells, by row from 1 and then by place from 0. */
export type CellEdits = Map<number, Map<number, unknown>>;

/** A CSV or TSV text in which only the edited rows are written anew. */
export async function editedTable(path: string, delimiter = ",", edits: CellEdits) {
  const { parse } = await import("csv-parse/sync");
  const text = readText(path, Number.POSITIVE_INFINITY);
  const bytes = Buffer.from(text);
  const newline = /\r\n?|\n/.exec(text)?.[0] ?? "\n";

  const rows: { cells: unknown[]; source: string }[] = [];
  let from = 0;
  parse(bytes, {
    ...{ delimiter, record_delimiter: ["\r\n", "\n", "\r"], ltrim: true },
    ...{ relax_column_count: true, relax_quotes: true },
    on_record(cells: string[], { bytes: to }) {
      rows.push({ cells, source: bytes.toString("utf8", from, to).replace(/\r?\n$|\r$/, "") });
      from = to;
      return null;
    },
  });

  // A new column is given to every row, since other programs want them all as wide.
  const width = rows[Math.min(...edits.keys()) - 1]?.cells.length ?? 0;
  const wider = Math.max(...[...edits.values()].flatMap((cells) => [...cells.keys()])) + 1;
  for (const row of width > 0 && wider > width ? rows : []) {
    if (row.cells.length === width) row.source += delimiter.repeat(wider - width);
  }

  for (const [line, values] of edits) {
    const { cells = rows[line - 2]?.cells.map(() => "") ?? [] } = rows[line - 1] ?? {};
    for (const [place, value] of values) cells[place] = value;
    rows[line - 1] = { cells, source: tableLine(Array.from(cells), delimiter).slice(0, -1) };
  }
  // A row that was added and then taken back leaves nothing behind.
  while (edits.has(rows.length) && rows.at(-1)?.cells.every((cell) => cell === "")) rows.pop();
  return BYTE_ORDER_MARK + rows.map(({ source }) => source + newline).join("");
}

/** A JSON or JSONL text with the label in these lines, or else after the last. */
export function editedJson(path: string, lines: number[], label: Written, layout?: Layout): string {
  const text = readText(path, Number.POSITIVE_INFINITY);
  if (/^\s*\[/.test(text)) {
    const rows: Record<string, unknown>[] = JSON.parse(withLongIdsAsText(text));
    for (const line of lines) rows[line - 1] = withLabel(rows[line - 1], label, layout);
    if (lines.length === 0) rows.push(withLabel(undefined, label, layout));
    return `${JSON.stringify(rows, null, 2)}\n`;
  }

  if (lines.length === 0) {
    const added = JSON.stringify(withLabel(undefined, label, layout));
    return `${text}${/(?:^|\n)$/.test(text.slice(-1)) ? "" : "\n"}${added}\n`;
  }
  let line = 0;
  return text.replaceAll(/([^\r\n]*)(\r\n?|\n|$)/g, (whole, source: string, ending: string) => {
    if (!lines.includes(++line)) return whole;
    return JSON.stringify(withLabel(JSON.parse(withLongIdsAsText(source)), label, layout)) + ending;
  });
}

/** A JSON or JSONL text without the labels in these lines. */
export function withoutLines(path: string, lines: number[]): string {
  const text = readText(path, Number.POSITIVE_INFINITY);
  const isKept = (_row: unknown, at: number) => !lines.includes(at + 1);
  if (!/^\s*\[/.test(text))
    return text
      .split(/(?<=\n|\r(?!\n))/)
      .filter(isKept)
      .join("");
  return `${JSON.stringify(JSON.parse(withLongIdsAsText(text)).filter(isKept), null, 2)}\n`;
}

function withLabel(row: Record<string, unknown> | undefined, label: Written, layout?: Layout) {
  const { id, input, expected, chosen, other } = label;
  const marks = { ...(chosen && { chosen }), ...other };
  if (layout) {
    const flat = { ...(row ?? { id, ...(input as object) }), ...(chosen && { chosen }) };
    for (const { column, keys } of layout.answers) {
      const value = valueAt(expected, keys);
      if (value !== undefined) setOwn(flat, column, value);
    }
    return flat;
  }
  if (!row) return { id, input, expected, ...marks };

  // A batch's line has its answer under `output`.
  const key = "output" in row && !("expected" in row) ? "output" : "expected";
  const old = row[key];
  const merged = isRecord(old) && isRecord(expected) ? { ...old, ...expected } : expected;
  return { ...row, [key]: merged, ...marks };
}
