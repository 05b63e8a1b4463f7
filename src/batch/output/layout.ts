import { extname } from "node:path";
import type { JsonSchema } from "../../api.js";
import { fieldsOf, invalidInput, typesOf } from "../../kit.js";
import type { List } from "../list.js";
import type { Format, OutputOptions, Row } from "../types.js";
import { WHOLE } from "./line-items.js";

/** All that it takes to write a batch's rows. It is stored with them. */
export interface Layout extends OutputOptions {
  format: Format;
  /** The inputs are the paths of files. */
  files?: boolean;
  /** That of the answers, which says what is a date. */
  schema?: JsonSchema;
}

export function layoutOf(options: OutputOptions, schema?: JsonSchema): Layout {
  const { out, format = formatOf(out ?? ""), lines } = options;
  if (lines === undefined) return { out, format, schema };

  if (format !== "csv" && format !== "tsv") {
    const why =
      format === "xlsx" ? "A workbook has a sheet for each list" : "JSON keeps lists whole";
    throw invalidInput(`--lines is for a CSV or TSV. ${why}.`);
  }
  const lists = schema && listPaths(schema, "", schema);
  if (lists && !lists.includes(lines)) {
    const known = lists.length > 0 ? `Its lists are: ${lists.join(", ")}.` : "It has none.";
    throw invalidInput(`The answer has no list "${lines}". ${known}`);
  }
  return { out, format, lines, schema };
}

function listPaths(schema: JsonSchema, path: string, root: JsonSchema): string[] {
  if (typesOf(schema).includes("array")) return [path || WHOLE];
  // A schema may refer to itself.
  const fields = path.split(".").length > 3 ? [] : fieldsOf(schema, root);
  return fields.flatMap(({ name, schema }) =>
    listPaths(schema, path ? `${path}.${name}` : name, root),
  );
}

export function formatOf(path: string): Format {
  const extension = extname(path).toLowerCase().slice(1);
  if (/^(?:xls[mb]?|ods|numbers)$/.test(extension)) {
    throw invalidInput(
      `${path} cannot be written. Name an .xlsx file: every spreadsheet opens those.`,
    );
  }
  return (["csv", "tsv", "json", "xlsx"] as const).find((one) => one === extension) ?? "jsonl";
}

/** The rows as the content of a file. */
export async function contentOf(
  rows: List<Row>,
  layout: Layout,
): Promise<Iterable<string | Uint8Array>> {
  const { format, lines, files } = layout;
  if (format === "xlsx") return [await (await import("./workbook.js")).workbookOf(rows, layout)];

  const pieces = (await import("./text.js")).rowsText(rows, { format, lines, files });
  return (function* () {
    // Without a byte order mark, Excel reads a file in the machine's old code page.
    if (!format.startsWith("json")) yield "\uFEFF";
    yield* pieces;
  })();
}
