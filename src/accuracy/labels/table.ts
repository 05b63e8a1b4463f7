import { isRunError, readBoolean } from "../../api.js";
import { findColumn, type InputRows, readRows } from "../../batch/index.js";
import { isRecord, setOwn, valueAt } from "../../kit.js";
import { type AnswerColumn, checkLayout, type Layout, layoutOf } from "./columns.js";
import type { Complain, Draft, Drafts } from "./types.js";

type Cells = Record<string, unknown>;

/** Labels from a table. Their answers are still text here. */
export async function draftsOfTable(
  table: InputRows,
  layout: Layout,
  used: string[],
  complain: Complain,
): Promise<Drafts> {
  const sheets = await itemSheets(table.name, layout);
  const warnings = checkLayout(layout, used, `Line ${table.header?.line ?? 1} of ${table.name}`);
  // The answers' columns have shown that the header is the right row.
  const notes = table.notes.filter((note) => !note.includes(" the header ("));
  const sheetNames = sheets.map(({ name }) => name);
  warnings.push(...notes.flatMap((note) => withoutSheets(note, sheetNames)));
  const drafts: Drafts = { rows: [], unlabelled: [], warnings, isBatch: layout.isBatch };
  const byIndex = new Map<unknown, unknown[][]>();
  const last = table.length > 1 ? table.at(-1)?.line : undefined;

  for (const { input, line = 0, numbers, fault } of table) {
    if (fault || !isRecord(input)) {
      const said = fault?.replace(/^.*? (?=has \d+ cells|is not JSON)/, "it ");
      complain(line, said ?? "it is no object");
      continue;
    }

    if (line === last && isRowOfTotals(input, layout)) {
      warnings.push(`Left out line ${line} of ${table.name}, which is a row of totals.`);
      continue;
    }

    const items = layout.lists.map(({ items }) =>
      isBlank(input, items) ? [] : [answerIn(input, items, numbers)],
    );
    const earlier = layout.lists.length > 0 ? byIndex.get(input.index) : undefined;
    for (const [at, list] of earlier?.entries() ?? []) list.push(...(items[at] ?? []));
    if (earlier) continue;
    if (layout.lists.length > 0) byIndex.set(input.index, items);

    const lists = [
      ...layout.lists.map(({ keys }, at) => ({ keys, items: items[at] ?? [] })),
      ...sheets.map(({ keys, byIndex }) => ({ keys, items: byIndex.get(input.index) ?? [] })),
    ];
    if (lists.every(({ items }) => items.length === 0) && hasNoAnswer(input, layout)) {
      drafts.unlabelled.push(draftOf(input, line, undefined, layout, complain));
      continue;
    }

    let expected = answerIn(input, layout.answers, numbers);
    for (const { keys, items } of lists) expected = put(expected, keys, items);
    drafts.rows.push(draftOf(input, line, expected, layout, complain));
  }
  return drafts;
}

/** A note on the sheets that were passed over must not name those that gave a list's items. */
function withoutSheets(note: string, read: string[]): string[] {
  const [, start, list, end] =
    /^(Read the sheet .*, and not )(".*")(\. --sheet.*)$/.exec(note) ?? [];
  if (!list) return [note];
  const left = list.split(/(?<="), (?=")/).filter((name) => !findColumn(name.slice(1, -1), read));
  return left.length > 0 ? [`${start}${left.join(", ")}${end}`] : [];
}

function draftOf(
  cells: Cells,
  line: number,
  expected: unknown,
  layout: Layout,
  complain: Complain,
) {
  const draft: Draft = { line, input: inputIn(cells, layout), expected };

  const [id, chosen] = [layout.id, layout.chosen].map((column) => `${cells[column ?? ""] ?? ""}`);
  if (id) draft.id = id;
  if (layout.aside.length > 0) {
    draft.other = Object.fromEntries(layout.aside.map((column) => [column, plain(cells[column])]));
  }
  const mark = chosen ? readBoolean(chosen) : undefined;
  if (mark?.ok === false) complain(line, `chosen: ${mark.message}`);
  if (mark?.ok && mark.value) draft.chosen = true;
  return draft;
}

function inputIn(cells: Cells, { inputs }: Layout): unknown {
  const input: Cells = {};
  for (const [column, name] of inputs) setOwn(input, name, plain(cells[column]) ?? "");
  return inputs.size === 1 && "input" in input ? input.input : input;
}

/** Takes off the apostrophe that keeps a spreadsheet from running a cell. */
function plain(cell: unknown): unknown {
  return typeof cell === "string" ? cell.replace(/^'(?=\t|\s*[=+\-@＝＋－＠])/, "") : cell;
}

function isBlank(cells: Cells, columns: AnswerColumn[]): boolean {
  return columns.every(({ column }) => (cells[column] ?? "") === "");
}

/** It has the word for its only input, and nothing else but numbers. */
function isRowOfTotals(cells: Cells, { inputs, answers }: Layout): boolean {
  const said = [...inputs.keys()].map((column) => cells[column] ?? "").join("");
  const others = answers.filter(({ field }) => !field.types.has("number"));
  return /^(?:(?:grand )?totals?|sum|summe|gesamt):?$/i.test(said) && isBlank(cells, others);
}

/** Empty cells are an answer only if every field may be nothing, and the row has not failed. */
function hasNoAnswer(cells: Cells, { answers, isBatch }: Layout): boolean {
  const isOpen = isBatch && (Boolean(cells.error) || cells.status === "review");
  return isBlank(cells, answers) && (isOpen || answers.some(({ field }) => !field.optional));
}

/** An empty cell says that there is nothing. Where the schema forbids that, it is not labelled. */
function answerIn(cells: Cells, columns: AnswerColumn[], numbers: Cells = {}): unknown {
  let value: unknown;
  for (const { column, keys, field } of columns) {
    // A workbook may show a number rounded.
    const stored = field.types.has("number") ? valueAt(numbers, [column]) : undefined;
    const cell = stored ?? plain(cells[column]);
    const isNull = cell === "" || (cell === "null" && !field.members?.includes(cell));
    if (isNull && field.optional) value = put(value, keys, null);
    else if (cell !== "" && cell !== undefined) value = put(value, keys, cell);
  }
  return value;
}

function put(whole: unknown, [key, ...rest]: string[], value: unknown): unknown {
  if (key === undefined) return value;
  const object = isRecord(whole) ? whole : {};
  setOwn(object, key, put(Object.hasOwn(object, key) ? object[key] : undefined, rest, value));
  return object;
}

/** A batch's workbook has a sheet for each list of objects, whose rows carry their row's index. */
async function itemSheets(path: string, layout: Layout) {
  const sheets = [];
  for (const absent of layout.isBatch && /\.xlsx$/i.test(path) ? [...layout.absent] : []) {
    const { keys, field } = absent;
    if (!field.item?.properties) continue;

    const sheet = await readRows(path, { sheet: field.name, columns: ["index"] }).catch((error) => {
      if (!isRunError(error) || error.code !== "invalid_input") throw error;
    });
    if (!sheet) continue;

    const { answers } = layoutOf(sheet, field.item, []);
    const byIndex = new Map<unknown, unknown[]>();
    for (const { input, numbers } of sheet) {
      const { index } = input as Cells;
      if (!byIndex.has(index)) byIndex.set(index, []);
      byIndex.get(index)?.push(answerIn(input as Cells, answers, numbers));
    }
    layout.absent.splice(layout.absent.indexOf(absent), 1);
    layout.hasItemSheets = true;
    sheets.push({ name: field.name, keys, byIndex });
  }
  return sheets;
}
