import type { Context, JsonSchema, Runnable } from "../api.js";
import { readDocument } from "../documents/index.js";
import {
  compile,
  describeIssues,
  fieldsOf,
  invalidInput,
  isRecord,
  messageOf,
  shortHash,
  typesOf,
} from "../kit.js";
import { evidenceIn, withFilePaths } from "./evidence.js";
import { cellReader, columnReader, rowFitter } from "./input/fit.js";
import { cellsOf } from "./input/items.js";
import type { InputRow, InputRows } from "./input/rows.js";
import { columnKey, documentAt, findColumn, rowText, valuesOf } from "./input/template.js";
import { plainJson } from "./output/json.js";
import { answerSchema, type Done, type Task, withWarnings } from "./task.js";
import type { BatchOptions, BatchRunnable } from "./types.js";

/** A file's text stands in this column, whose name no user's column has. */
const TEXT = "\0text";

/** The columns without which the runnable cannot start. */
export function requiredColumns({ input }: Runnable): string[] {
  const fields = input ? fieldsOf(compile(input).json) : [];
  const isCell = ({ schema }: { schema: JsonSchema }) => !typesOf(schema).includes("object");
  return fields.filter((field) => field.required && isCell(field)).map(({ name }) => name);
}

export function runnableTask(
  runnable: BatchRunnable,
  rows: InputRows,
  { columns: shared, evidence }: BatchOptions<never>,
): Task {
  const schema = runnable.input && compile(runnable.input);
  const columns = [...rows.columns, ...Object.keys(shared ?? {})];
  const isFile = rows.kind === "files";
  const textField = isFile ? fieldForText(runnable, columns) : undefined;
  const convert = fitterOf(runnable, textField ? [...columns, textField] : columns, rows);

  /** `text` is that of the row's file, where the runnable takes that and not its path. */
  function inputOf({ input, line, numbers, fault }: InputRow, text?: string): unknown {
    if (fault) throw invalidInput(fault);
    if (rows.kind === "values") return input;
    if (textField === TEXT) return text;

    const cells = cellsOf(input, rows, shared);
    try {
      return convert(textField ? { ...(cells as object), [textField]: text } : cells, numbers);
    } catch (error) {
      throw misfit(input, line, messageOf(error));
    }
  }

  function misfit(input: unknown, line: number | undefined, problem: string) {
    const row = `${rows.kind === "table" ? "Row" : "Line"} ${line} of ${rows.name}`;
    return invalidInput(`${isFile ? input : row} does not fit the input: ${problem}.`);
  }

  async function checked(row: InputRow, text?: string): Promise<unknown> {
    const input = inputOf(row, text);
    const result = rows.kind === "values" ? undefined : await schema?.validate(input);
    if (result?.ok !== false) return input;

    const issues = result.issues.map((issue) => {
      const column =
        findColumn(issue.path, columns) ?? findColumn(issue.path.replace(/[.[].*/, ""), columns);
      return column ? { ...issue, path: `column "${column}"` } : issue;
    });
    throw misfit(row.input, row.line, describeIssues(issues).replace(/\.$/, ""));
  }

  async function runWith(ctx: Context, input: unknown): Promise<Done["line"]> {
    const output = (await ctx.run(runnable, input as never)) ?? null;
    return runnable.inBatch?.line(output as never) ?? { output };
  }

  async function runOnFile(ctx: Context, row: InputRow): Promise<Done> {
    const file = documentAt(row.input as string);
    const digest = shortHash(file);
    if (runnable.kind === "agent" && !schema) {
      return { line: await runWith(ctx, [file]), digest };
    }
    if (textField) {
      const read = ({ signal }: Context) =>
        readDocument(file, { signal }).then(({ text, warnings }) => ({ text, warnings }));
      const { text, warnings } = await ctx.step("read", { file: row.input, digest }, read);
      const line = await runWith(ctx, await checked(row, text));
      return { line: withWarnings(line, warnings), digest };
    }

    // Its steps may know the file by its path alone, and must not answer for other content.
    const input = await checked(row);
    return { line: await ctx.scope(`file ${digest}`, {}, (ctx) => runWith(ctx, input)), digest };
  }

  /** It is a step, so that a later session need not read the file again. */
  async function withEvidence(ctx: Context, { input }: InputRow, done: Done): Promise<Done> {
    const value = plainJson(done.line.output ?? done.line.suggestion ?? null);
    const found = await ctx.step("evidence", shortHash([value, done.digest]), ({ signal }) => {
      const source = isFile ? documentAt(input as string) : valuesOf(input);
      return evidenceIn(value, [source], { schema: answerSchema(runnable), signal });
    });
    const evidence = withFilePaths(found, isFile ? [input as string] : []);
    return { ...done, line: { ...done.line, evidence } };
  }

  return {
    key: (row) => (isFile ? (row.input as string) : shortHash(inputOf(row))),
    async estimate(row, estimator) {
      const file = isFile ? documentAt(row.input as string) : undefined;
      const isRead = textField || (runnable.kind === "agent" && !schema);
      const text = file && isRead ? (await readDocument(file)).text : undefined;
      const input = await checked(row, text);
      return runnable.inBatch?.estimate?.(input as never, estimator);
    },
    async run(ctx, row) {
      const done = isFile
        ? await runOnFile(ctx, row)
        : { line: await runWith(ctx, await checked(row)) };
      return evidence && !done.line.evidence ? withEvidence(ctx, row, done) : done;
    },
  };
}

/** A runnable gets a file's path if it has a field `file` or no schema, and otherwise its text. */
function fieldForText({ input }: Runnable, columns: string[]): string | undefined {
  const schema = input ? compile(input).json : {};
  if (typesOf(schema).includes("string")) return TEXT;

  const fields = fieldsOf(schema);
  if (fields.some(({ name }) => columnKey(name) === "file")) return undefined;
  const open = fields.filter(({ name, required }) => required && !findColumn(name, columns));
  return open.length === 1 && !/path$/i.test(open[0]?.name ?? "") ? open[0]?.name : undefined;
}

function fitterOf(
  runnable: Runnable,
  columns: string[],
  rows: InputRows,
): (row: unknown, numbers: InputRow["numbers"]) => unknown {
  const fallback = runnable.kind === "agent" ? { type: "string" } : {};
  const schema = runnable.input ? compile(runnable.input).json : fallback;
  const types = typesOf(schema);
  if (rows.kind === "values") return (row) => row;

  if (fieldsOf(schema).length > 0 && !(types.includes("string") && rows.kind === "files")) {
    const convert = rowFitter(schema, columns, rows);
    return (row, numbers) => (isRecord(row) ? convert(row, numbers) : row);
  }
  if (types.length === 0 || types.includes("object")) return (row: unknown) => row;

  // The input is one value: the only column, the one named `input`, or the whole row as text.
  const column = columns.length === 1 ? columns[0] : findColumn("input", columns);
  const read =
    column === undefined ? undefined : columnReader({ schema, required: true }, column, rows);
  return (row, numbers) => {
    const cell = !isRecord(row) ? row : column === undefined ? rowText(row) : row[column];
    if ((cell ?? "") === "") throw invalidInput(`there is nothing in "${column}"`);
    if (read && isRecord(row)) return read(row, numbers);
    return typeof cell === "string" ? cellReader(schema, [cell])(cell) : cell;
  };
}
