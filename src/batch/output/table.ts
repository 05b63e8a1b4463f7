import { isRecord } from "../../kit.js";
import type { Row } from "../types.js";

export interface Column {
  name: string;
  /** The field of the answer that it holds, if any. */
  field?: string;
  cell(row: Row): unknown;
}

/** A field's name, or undefined for the column that holds values which have no fields. */
type Field = string | undefined;

const LAID_OUT = new Set(["index", "input", "output", "evidence", "warnings", "error"]);
const PLACES = ["page", "sheet", "cell"];

/** The columns that these rows need: index, input, answer, a policy's fields, evidence and error. */
export function columnsFor(rows: Iterable<Row>, inputName: string): Column[] {
  const [inputs, outputs] = [new Set<Field>(), new Set<Field>()];
  const others = new Map<string, Set<Field>>();
  const evidence = new Map<string, Set<string>>();
  let hasWarnings = false;

  for (const row of rows) {
    // A line that is not JSON stands as its own text, which has no place under the others' columns.
    if (!row.error || isRecord(row.input) || inputName === "file") addFields(inputs, row.input);
    if ("output" in row || "suggestion" in row)
      addFields(outputs, row.output ?? row.suggestion ?? null);
    hasWarnings ||= row.warnings !== undefined;

    for (const name in row) {
      if (!LAID_OUT.has(name))
        others.set(name, addFields(others.get(name) ?? new Set(), row[name]));
    }
    for (const [path, found] of Object.entries(row.evidence ?? {})) {
      const list = /^[^[]*(?=\[)/.exec(path)?.[0];
      const parts = evidence.get(list ?? path) ?? new Set();
      evidence.set(list ?? path, parts);
      if (list !== undefined) parts.add("list");
      else for (const part of Object.keys(found ?? {})) parts.add(part);
    }
  }
  if (inputs.size === 0 && inputName) inputs.add(undefined);

  const taken = new Set(["index", "error", ...others.keys(), ...(hasWarnings ? ["warnings"] : [])]);
  const columnsOf = (group: string, fields: Set<Field>, whole: string) =>
    Array.from(fields, (field): Column => {
      let name = field ?? whole;
      while (taken.has(name)) name = `${group}.${name}`;
      taken.add(name);
      const own = group === "output" ? (field ?? "") : undefined;
      return { name, field: own, cell: (row) => fieldOf(row[group], field) };
    });

  return [
    { name: "index", cell: (row) => row.index },
    ...columnsOf("input", inputs, inputName),
    ...columnsOf("output", outputs, "output"),
    ...[...others].flatMap(([group, fields]) =>
      Array.from(fields, (field) => ({
        name: field === undefined ? group : `${group}.${field}`,
        cell: (row: Row) => fieldOf(row[group], field),
      })),
    ),
    ...[...evidence].flatMap(([path, parts]) => evidenceColumns(path, parts)),
    ...(hasWarnings ? [{ name: "warnings", cell: (row: Row) => row.warnings?.join("\n") }] : []),
    { name: "error", cell: ({ error }) => error && `${error.code}: ${error.message}` },
  ];
}

function evidenceColumns(path: string, parts: Set<string>): Column[] {
  const prefix = path ? `evidence.${path}` : "evidence";
  if (parts.has("list")) {
    const inList = ({ evidence = {} }: Row) =>
      Object.entries(evidence).filter(([inner]) => inner.startsWith(`${path}[`));
    return [{ name: prefix, cell: (row) => Object.fromEntries(inList(row)) }];
  }

  return [...PLACES.filter((part) => parts.has(part)), "text"].map((part) => ({
    name: `${prefix}.${part === "text" ? "quote" : part}`,
    cell: (row) => fieldOf(row.evidence?.[path], part),
  }));
}

function addFields(fields: Set<Field>, value: unknown): Set<Field> {
  if (isRecord(value)) for (const field in value) fields.add(field);
  else if (value !== undefined) fields.add(undefined);
  return fields;
}

function fieldOf(value: unknown, field: Field): unknown {
  if (!isRecord(value)) return field === undefined ? value : undefined;
  return field !== undefined && Object.hasOwn(value, field) ? value[field] : undefined;
}
