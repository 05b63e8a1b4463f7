import { columnKey, type InputRows, placeholdersOf, readRows } from "../../batch/index.js";
import { invalidInput, isRecord, shortHash } from "../../kit.js";
import { fieldTree } from "../score/fields.js";
import { type Layout, layoutOf } from "./columns.js";
import { draftsOfLines } from "./lines.js";
import { draftsOfTable } from "./table.js";
import type { Complain, Drafts, LabelInput, LabelOptions } from "./types.js";

/** `layout` is there where inputs and answers stand side by side, as in a table. */
export async function draftsOf(
  source: string | readonly LabelInput[],
  { schema, prompt, inputs, compare, sheet }: LabelOptions,
  complain: Complain,
): Promise<{ drafts: Drafts; file?: InputRows; layout?: Layout }> {
  if (Array.isArray(source)) {
    const lines = source.map((input, at) => ({ input, line: at + 1 }));
    return { drafts: draftsOfLines(lines, complain) };
  }
  if (typeof source !== "string") {
    throw invalidInput("Labels are a file's path, or a list of { input, expected }.");
  }

  const named = placeholdersOf(prompt ?? "");
  const file = await readRows(source, { columns: named, sheet });
  if (file.kind === "files") {
    throw invalidInput(`${source} is a folder. List its documents in a labels file, as "file".`);
  }

  const has = (column: string) => file.columns.includes(column);
  if (file.columns.length === 0 || (file.kind === "json" && (has("expected") || has("input")))) {
    return { drafts: draftsOfLines(file, complain), file };
  }
  const used = [...named, ...(inputs ?? [])];
  const layout = layoutOf(file, fieldTree(schema ?? {}, schema && compare), used);

  // A target that names none of its inputs is shown them all.
  const unsure = used.length === 0 && (prompt ?? inputs) !== undefined && layout.unsure.at(-1);
  if (unsure) {
    complain(
      file.header?.line ?? 1,
      `a batch wrote this table, and "${unsure}" may be one of its answers, which the model must ` +
        `not see. Name the column input.${unsure} or output.${unsure}, or name the inputs in the prompt`,
    );
  }
  return { drafts: await draftsOfTable(file, layout, used, complain), file, layout };
}

/**
 * What an input is known by. A table and a JSONL file with the same rows give the same keys.
 *
 * @example
 * inputKey({ Text: "Late", order: "7" }) === inputKey({ order: 7, text: "Late" }); // true
 */
export function inputKey(input: unknown): string {
  const cells = isRecord(input) ? Object.entries(input) : [["input", input] as const];
  const text = (value: unknown) =>
    typeof value === "object" ? (value ?? "") : `${value ?? ""}`.replaceAll("\r\n", "\n").trim();
  const named = cells.map(([column, value]) => [columnKey(column), text(value)]);
  return shortHash(Object.fromEntries(named.filter(([, value]) => value !== "")));
}
