import writeExcelFile, { type Cell } from "write-excel-file/node";
import type { JsonSchema } from "../../api.js";
import { terminalText } from "../../documents/index.js";
import { branchesOf, fieldsOf, isRecord } from "../../kit.js";
import { cellText } from "../input/template.js";
import type { Row } from "../types.js";
import { flattened, takeList, WHOLE } from "./line-items.js";
import { type Column, columnsFor } from "./table.js";
import { writtenRows } from "./text.js";

/** Excel's own limits, less the header's row. */
const MOST_ROWS = 1_048_575;
const MOST_CHARACTERS = 32_767;
const CUT = "… (cut here: a cell holds no more. JSONL has all of it.)";

const WIDEST = 60;
const ISO_DATE = /^(?:19[1-9]\d|[2-9]\d{3})-\d\d-\d\d(T\d\d:\d\d:\d\d(?:\.\d+)?Z?)?$/;

/** The rows as a workbook: one sheet of results, and one for each list of objects in the answers. */
export async function workbookOf(
  given: Iterable<Row>,
  { files, schema }: { files?: boolean; schema?: JsonSchema },
): Promise<Uint8Array> {
  let rows = Array.from(writtenRows(given), (row) =>
    row.output === undefined ? row : { ...row, output: flattened(row.output) },
  );
  const dates = schema && new Set(datePaths(schema, "", schema));
  const isDate = (prefix: string) => (field: string) => dates?.has(prefix + field) ?? true;

  const sheets = [];
  const names = new Set(["results", "history"]);
  for (const list of listsOfObjects(rows)) {
    const taken = rows.map((row) => {
      const output = list === WHOLE && isRecord(row.output) ? row.output[WHOLE] : row.output;
      return takeList(row.output === undefined ? row : { ...row, output }, list, "");
    });
    rows = taken.map(({ rest }) => rest);

    // The user's own field keeps its name.
    const isUsed = taken.some(({ items }) => items.some(({ output }) => "item" in output));
    const counter = isUsed ? "position" : "item";
    const items = taken.flatMap(({ rest, items }) =>
      items.map((item, at): Row => {
        const input = { ...(files && { file: rest.input }), [counter]: at + 1 };
        return { index: rest.index, input, ...item };
      }),
    );
    const columns = columnsFor(items, "").slice(0, -1);
    sheets.push(...sheetsOf(list, items, columns, isDate(list === WHOLE ? "" : `${list}.`), names));
  }

  names.delete("results");
  const columns = columnsFor(rows, files ? "file" : "input");
  sheets.unshift(...sheetsOf("Results", rows, columns, isDate(""), names));
  return writeExcelFile(sheets).toBuffer();
}

function listsOfObjects(rows: Row[]): Set<string> {
  const lists = new Set<string>();
  for (const { output = {} } of rows) {
    for (const [path, value] of Object.entries(output as object)) {
      if (Array.isArray(value) && value.some(isRecord)) lists.add(path);
    }
  }
  return lists;
}

/** The paths of a schema's dates. Those in a list's items go by the list's own path. */
function datePaths(schema: JsonSchema, path: string, root: JsonSchema): string[] {
  // A schema may refer to itself.
  if (path.split(".").length > 4) return [];
  const inner = (name: string) => (path ? `${path}.${name}` : name);
  return [
    ...(schema.format === "date" || schema.format === "date-time" ? [path || WHOLE] : []),
    ...[...branchesOf(schema), schema.items]
      .filter(isRecord)
      .flatMap((one) => datePaths(one, path, root)),
    ...fieldsOf(schema, root).flatMap((field) => datePaths(field.schema, inner(field.name), root)),
  ];
}

/** Rows past the most that a sheet holds go on in another. */
function* sheetsOf(
  title: string,
  rows: Row[],
  columns: Column[],
  isDate: (field: string) => boolean,
  names: Set<string>,
) {
  for (let from = 0; from === 0 || from < rows.length; from += MOST_ROWS) {
    const header = columns.map(({ name }): Cell => ({ ...textCell(name), fontWeight: "bold" }));
    const body = rows
      .slice(from, from + MOST_ROWS)
      .map((row) =>
        columns.map(({ cell, field }) =>
          typedCell(cell(row), field !== undefined && isDate(field)),
        ),
      );

    const data = [header, ...body];
    const widths = columns.map((_, at) => ({
      width: widthOf(data.slice(0, 200).map((cells) => cells[at])),
    }));
    yield { sheet: sheetName(title, names), data, columns: widths, stickyRowsCount: 1 };
  }
}

function typedCell(value: unknown, mayBeDate: boolean): Cell {
  if (value === undefined || value === null || value === "") return null;
  if (typeof value === "boolean") return { type: Boolean, value };

  // A spreadsheet keeps fifteen digits, and shows twelve or more as 1.2E+11 unless it is told.
  if (typeof value === "number" && !(Number.isInteger(value) && Math.abs(value) >= 1e15)) {
    const isLong = Number.isInteger(value) && Math.abs(value) >= 1e11;
    return { type: Number, value, ...(isLong && { format: "0" }) };
  }

  // It has no time zones either, so a time with an offset stays text.
  const [iso, time] = (mayBeDate && typeof value === "string" && ISO_DATE.exec(value)) || [];
  const date = iso && new Date(time ? iso.replace(/Z?$/, "Z") : iso);
  if (!date || date.toJSON()?.slice(0, 10) !== iso.slice(0, 10)) return textCell(cellText(value));
  const format = date.getTime() % 86_400_000 === 0 ? "yyyy-mm-dd" : "yyyy-mm-dd hh:mm:ss";
  return { type: Date, value: date, format };
}

/** A cell of the type text is never run. The format keeps it so when someone edits it. */
function textCell(given: string) {
  const text = terminalText(given);
  const whole =
    text.length > MOST_CHARACTERS ? text.slice(0, MOST_CHARACTERS - CUT.length) + CUT : text;
  // The file format reads `_x0041_` as the letter A.
  const value = whole.replaceAll(/_(?=x[\da-f]{4}_)/gi, "_x005F_");
  return {
    type: String,
    value,
    ...(/^\s*[=+\-@\d]/.test(value) && value.length < 256 && { format: "@" }),
  };
}

function widthOf(cells: unknown[]): number {
  const lengths = cells.map((cell) => {
    const { value, format } = (cell ?? {}) as { value?: unknown; format?: string };
    return String(value instanceof Date ? format : (value ?? "")).length;
  });
  return Math.min(WIDEST, Math.max(6, ...lengths) + 2);
}

/** A sheet's name has at most 31 characters, none of a few marks, and is unique in any case. */
function sheetName(title: string, taken: Set<string>): string {
  const plain =
    title
      .replaceAll(/[[\]:*?/\\'\p{Cc}]/gu, " ")
      .trim()
      .slice(0, 27) || "list";
  let name = plain;
  for (let count = 2; taken.has(name.toLowerCase()); count++) name = `${plain} ${count}`;
  taken.add(name.toLowerCase());
  return name;
}
