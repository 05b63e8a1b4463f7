import {
  type JsonSchema,
  readBoolean,
  readDate,
  readNumber,
  type Spelling,
  spellingOf,
  type Written,
} from "../../api.js";
import {
  branchesOf,
  choicesOf,
  type Field,
  fieldsOf,
  invalidInput,
  isRecord,
  messageOf,
  setOwn,
  typesOf,
} from "../../kit.js";
import type { InputRow, InputRows } from "./rows.js";
import { columnKey, findColumn } from "./template.js";

const ONE_READING = /^[1-9]\d{0,11}(?:\.\d\d?)?$/;

type Cells = Record<string, unknown>;
type Reader<T> = (cells: Cells, numbers: InputRow["numbers"]) => T;

/**
 * Gives the function that makes an object of the schema from a row. Columns meet fields by name,
 * `a.b` reaches into an object, and text becomes the field's type. Its errors name the column.
 */
export function rowFitter(schema: JsonSchema, columns: string[], rows: InputRows) {
  const used = new Set<string>();
  const missing: string[] = [];

  function objectReader(fields: Field[], prefix: string): Reader<Cells> {
    const readers = fields.map((field) => [field.name, fieldReader(field, prefix)] as const);
    return (cells, numbers) => {
      const object: Cells = {};
      for (const [name, read] of readers) {
        const value = read?.(cells, numbers);
        if (value !== undefined) setOwn(object, name, value);
      }
      return object;
    };
  }

  function fieldReader(field: Field, prefix: string): Reader<unknown> | undefined {
    const path = prefix + field.name;
    const column = findColumn(path, columns);
    if (column !== undefined) {
      used.add(column);
      return columnReader(field, column, rows);
    }

    if (columns.some((one) => columnKey(one).startsWith(columnKey(`${path}.`)))) {
      const read = objectReader(fieldsOf(field.schema, schema), `${path}.`);
      const isEmpty = (object: Cells) => Object.values(object).every((one) => (one ?? "") === "");
      return (cells, numbers) =>
        [read(cells, numbers)].find((object) => field.required || !isEmpty(object));
    }
    if (field.required) missing.push(`"${path}"`);
    return undefined;
  }

  const read = objectReader(fieldsOf(schema), "");
  if (missing.length > 0) {
    throw invalidInput(
      `The input needs ${missing.join(", ")}, but ${rows.name} has ${columns.join(", ")}. ` +
        "Rename a column, or give one value to every row with --input NAME=VALUE.",
    );
  }

  // An id or a note beside the fields is for the output, and a strict schema would refuse it.
  const others = schema.additionalProperties ? columns.filter((one) => !used.has(one)) : [];
  return (cells: Cells, numbers: InputRow["numbers"]): Cells => {
    if ([...used].every((column) => (cells[column] ?? "") === "") && used.size > 0) {
      throw invalidInput(`there is nothing in "${[...used].join('", "')}"`);
    }
    const rest = others
      .filter((column) => column in cells)
      .map((column) => [column, cells[column]]);
    return { ...Object.fromEntries(rest), ...read(cells, numbers) };
  };
}

/** Gives the function that reads one column of a row as a field's value. */
export function columnReader(
  { schema, required }: Omit<Field, "name">,
  column: string,
  rows: InputRows,
): Reader<unknown> {
  const types = typesOf(schema);
  const isNumber = types.includes("number") || types.includes("integer");
  const read = cellReader(schema, cellsIn(column, rows), rows.separator);

  return (cells, numbers) => {
    const cell = (isNumber ? numbers?.[column] : undefined) ?? cells[column];
    if (typeof cell !== "string") return cell;

    if (cell === "" && (rows.kind === "table" || !types.includes("string"))) {
      if (!required) return undefined;
      if (types.includes("null")) return null;
      if (types.length === 0 || types.includes("string")) return "";
      throw invalidInput(`column "${column}" is empty`);
    }
    try {
      return read(cell);
    } catch (error) {
      throw invalidInput(`column "${column}": ${messageOf(error)}`, error);
    }
  };
}

/**
 * Gives the function that reads a cell's text as the schema's type. The `column`'s other cells, and
 * the table's `separator`, settle a number or date that has two readings. If they do not, it throws.
 *
 * @example
 * import { cellReader } from "surety/batch";
 * cellReader({ type: "number" }, ["1.234", "12,50"])("1.234"); // 1234
 */
export function cellReader(
  schema: JsonSchema,
  column: Iterable<string> = [],
  separator?: string,
): (text: string) => unknown {
  let spelling: Spelling | undefined;
  const spelled = () => (spelling ??= spellingOfColumn(Array.from(column), separator));
  return textReader(schema, spelled);
}

/** What plainly is not of the schema's type is left for validation to name. */
function textReader(schema: JsonSchema, spelled: () => Spelling): (text: string) => unknown {
  const types = typesOf(schema);
  const choices = choicesOf(schema) ?? [];
  const names = choices.map(String);
  const format = [schema, ...branchesOf(schema)].find((one) => one.format)?.format;
  const items = isRecord(schema.items) ? schema.items : {};

  return (text) => {
    const choice = names.length > 0 ? findColumn(text, names) : undefined;
    if (choice !== undefined) return choices[names.indexOf(choice)];
    if (format === "date" || format === "date-time") return dateOf(text, format, spelled);
    if (types.length === 0 || types.includes("string")) return text;

    if (types.includes("number") || types.includes("integer")) {
      if (ONE_READING.test(text)) return Number(text);
      const read = settled((spelling) => readNumber(text, spelling), spelled);
      const whole =
        read.ok || types.includes("number") ? [] : read.candidates.filter(Number.isInteger);
      // Nobody gives a whole number three decimals, so its mark sets off thousands.
      const [largest] = whole.sort((a, b) => Math.abs(b) - Math.abs(a));
      if (largest !== undefined && !text.includes("%")) return largest;
      if (read.ok || !types.includes("boolean")) return mustRead(read);
    }
    if (types.includes("boolean")) return mustRead(readBoolean(text));

    if (/^[[{]/.test(text)) return JSON.parse(text);
    return types.includes("array") ? [textReader(items, spelled)(text)] : text;
  };
}

/** A time with no zone is taken as UTC, so that it means the same on every machine. */
function dateOf(text: string, format: string, spelled: () => Spelling): string {
  const iso = mustRead(settled((spelling) => readDate(text, spelling), spelled));
  if (format === "date") return iso.replace(/T00:00:00(?:\.0+)?Z?$/, "");
  if (!iso.includes("T")) return `${iso}T00:00:00Z`;
  return /(?:Z|[+-]\d\d:\d\d)$/.test(iso) ? iso : `${iso}Z`;
}

/** The rest of the column is looked at only for a text that has two readings. */
function settled<T>(read: (spelling?: Spelling) => Written<T>, spelled: () => Spelling) {
  const alone = read();
  return alone.ok || alone.candidates.length === 0 ? alone : read(spelled());
}

function mustRead<T>(read: Written<T>): T {
  if (read.ok) return read.value;
  throw invalidInput(read.message + (read.candidates.length > 0 ? "; write the one it means" : ""));
}

function* cellsIn(column: string, rows: InputRows): Iterable<string> {
  for (const { input } of rows) {
    const cell = isRecord(input) && input[column];
    if (typeof cell === "string") yield cell;
  }
}

function spellingOfColumn(cells: string[], separator?: string): Spelling {
  // Spreadsheets that write a decimal comma put semicolons between cells, so any other file means
  // a fraction by 1.234. By "1,234" it may still mean either.
  const found = spellingOf(cells);
  const isPlain = separator !== ";" && !cells.some((cell) => cell.includes(","));
  return { ...found, decimal: found.decimal ?? (isPlain ? "." : undefined) };
}
