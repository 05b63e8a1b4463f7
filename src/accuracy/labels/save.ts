import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { RunError, spellingOf } from "../../api.js";
import { findColumn, type InputRows, writeOutFile } from "../../batch/index.js";
import { invalidInput, isRecord, valueAt } from "../../kit.js";
import type { Field } from "../score/fields.js";
import { isDate } from "../score/same.js";
import type { Layout } from "./columns.js";
import { draftsOf, inputKey } from "./drafts.js";
import { type CellEdits, editedJson, editedTable, withoutLines } from "./edit-text.js";
import { readLabels } from "./read.js";
import type { Draft, LabelOptions } from "./types.js";
import { asWrittenIn, type Written, writeLabels } from "./write.js";

const LOCK_RETRIES = { retries: 400, minTimeout: 5, maxTimeout: 100, randomize: true };

/**
 * Adds one label to a JSONL, JSON, CSV, TSV or xlsx file, or corrects the rows that have its
 * input. The answer is checked first. All else in the file stays as it is: fields that `expected`
 * leaves out, and whether a corrected row is `chosen`. Several processes may save at once.
 *
 * @example
 * const schema = z.object({ mood: z.enum(["good", "bad"]) });
 * const label = { input: { text: "Came late." }, expected: { mood: "bad" } };
 * await saveLabel("labels.csv", label, { schema });
 */
export async function saveLabel(
  path: string,
  label: Written,
  options: LabelOptions = {},
): Promise<"added" | "corrected"> {
  if (/\.(?:xlsb?|ods)$/i.test(path)) {
    throw invalidInput(`${path} cannot be changed in place. Save it as xlsx or CSV first.`);
  }
  const { schema, compare } = options;
  const { rows } = await readLabels([{ input: "", expected: label.expected }], {
    schema,
    compare,
  }).catch((error) => {
    throw invalidInput(error.message.replaceAll(/^Line 1 of the labels: /gm, ""), error);
  });
  const checked = { ...label, expected: rows[0]?.expected };

  return whileLocked(path, async () => {
    if (existsSync(path)) return saveIn(path, asWrittenIn(path, checked), options);
    writeLabels(path, [checked]);
    return "added";
  });
}

/** Takes out the rows that have this label's input. In a workbook, they are left empty. */
export function removeLabel(path: string, label: Written, options: LabelOptions): Promise<void> {
  return whileLocked(path, async () => {
    if (!existsSync(path)) return;
    const { drafts, file, layout } = await draftsOf(path, options, () => {});
    const written = asWrittenIn(path, label);
    const key = inputKey(layout ? inputFor(written, layout) : written.input);
    const lines = drafts.rows.flatMap(({ input, line }) => (inputKey(input) === key ? line : []));
    if (lines.length === 0) return;

    const table = file as InputRows;
    if (!layout || !table.header) return replace(path, withoutLines(path, lines));
    const blank = new Map(Array.from(table.header.places.values(), (place) => [place, ""]));
    replace(path, await editedCells(path, table, new Map(lines.map((line) => [line, blank]))));
  });
}

async function whileLocked<T>(path: string, work: () => Promise<T>): Promise<T> {
  const { lock } = (await import("proper-lockfile")).default;
  const unlock = await lock(resolve(path), { realpath: false, retries: LOCK_RETRIES });
  return work().finally(unlock);
}

async function editedCells(path: string, table: InputRows, edits: CellEdits) {
  return /\.xls[xm]$/i.test(path)
    ? (await import("./edit-workbook.js")).editedWorkbook(path, table.header?.sheet, edits)
    : editedTable(path, table.separator, edits);
}

function replace(path: string, content: string | Uint8Array): void {
  const written = writeOutFile(path, [content]);
  if (written === path) return;
  throw new RunError("conflict", `A program has ${path} open, so the label is in ${written}.`);
}

async function saveIn(path: string, label: Written, options: LabelOptions) {
  // A fault in another row must not keep this one from being mended.
  const { drafts, file, layout } = await draftsOf(path, options, () => {});
  const table = file as InputRows;
  const key = inputKey(layout ? inputFor(label, layout) : label.input);
  const same = ({ input }: Draft) => inputKey(input) === key;
  const labelled = drafts.rows.filter(same);
  const lines = (labelled.length > 0 ? labelled : drafts.unlabelled.filter(same)).map(
    ({ line }) => line,
  );
  const kept = labelled.length > 0 ? { ...label, chosen: undefined } : label;

  if (!layout || !table.header) replace(path, editedJson(path, lines, kept, layout));
  else replace(path, await editedCells(path, table, editsOf(table, layout, lines, kept)));
  return labelled.length > 0 ? "corrected" : "added";
}

/** A table's `id` column is no input, though the row that it was made from had it as one. */
function inputFor({ input }: Written, { inputs, id }: Layout): Record<string, unknown> {
  const names = [...inputs.values()];
  if (!isRecord(input)) return { [names.length === 1 ? `${names[0]}` : "input"]: input };
  return Object.fromEntries(Object.entries(input).filter(([name]) => !id || !/^id$/i.test(name)));
}

function editsOf(table: InputRows, layout: Layout, lines: number[], label: Written): CellEdits {
  const { name, header = { line: 1, places: new Map() } } = table;
  const { expected, chosen } = label;
  const absent = layout.absent.find(({ keys }) => valueAt(expected, keys) !== undefined);
  if (absent) throw invalidInput(`${name} has no column for ${absent.field.name}. Add one.`);
  if (layout.lists.length > 0 || layout.hasItemSheets) {
    throw invalidInput(`${name} has several rows for one answer. Correct it in a spreadsheet.`);
  }

  const cells = new Map<number, unknown>();
  const set = (column: string, value: unknown) => cells.set(header.places.get(column), value);
  for (const { column, keys, field } of layout.answers) {
    const value = valueAt(expected, keys);
    if (value !== undefined) {
      set(column, table.separator ? spelt(value, column, table) : dated(value, field));
    } else if (lines.length === 0 && field.optional && field.comparison !== "ignore") {
      throw invalidInput(`Give ${field.name} too: in ${name}, an empty cell means "nothing".`);
    }
  }

  const names = [...layout.inputs.values()];
  for (const [given, value] of lines.length > 0 ? [] : Object.entries(inputFor(label, layout))) {
    const [column] = [...layout.inputs].find(([, one]) => one === findColumn(given, names)) ?? [];
    if (column !== undefined) set(column, value);
    else if ((value ?? "") !== "") throw invalidInput(`${name} has no column for ${given}.`);
  }
  if (layout.id && lines.length === 0) set(layout.id, label.id ?? valueAt(label.input, ["id"]));

  const edits: CellEdits = new Map();
  if (chosen && layout.chosen) set(layout.chosen, true);
  else if (chosen) {
    const place = Math.max(...header.places.values()) + 1;
    edits.set(header.line, new Map([[place, "chosen"]]));
    cells.set(place, true);
  }
  const next = (table.at(-1)?.line ?? header.line) + 1;
  for (const line of lines.length > 0 ? lines : [next]) edits.set(line, cells);
  return edits;
}

/** A sheet's dates have no zone, and its usual formats no seconds. Any other stays text. */
function dated(value: unknown, field: Field): unknown {
  const fits =
    isDate(field) &&
    /^(?:19[1-9]\d|2\d{3})-\d\d-\d\d(?:T\d\d:\d\d:00(?:\.0+)?Z)?$/.test(`${value}`);
  return fits ? new Date(`${value}`) : value;
}

/** A number as its column writes them. Three decimals could pass for thousands, so it gets four. */
function spelt(value: unknown, column: string, table: InputRows): unknown {
  if (typeof value !== "number") return value;
  const cells = Array.from(table, ({ input }) => `${valueAt(input, [column])}`);
  const decimal = spellingOf(cells).decimal ?? (table.separator === ";" ? "," : ".");
  return `${value}`.replace(/^-?[1-9]\d{0,2}\.\d{3}$/, "$&0").replace(".", decimal);
}
