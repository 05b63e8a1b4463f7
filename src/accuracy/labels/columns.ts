import { columnKey, findColumn, type InputRows } from "../../batch/index.js";
import { closest, invalidInput } from "../../kit.js";
import { type Field, WHOLE } from "../score/fields.js";
import { batchRoles, isBatchOutput } from "./batch-columns.js";

/** A column that holds a field's right answer. `keys` lead to the field from the whole value. */
export interface AnswerColumn {
  column: string;
  keys: string[];
  field: Field;
}

/** What each column of a table of labels is for. */
export interface Layout {
  answers: AnswerColumn[];
  /** Lists whose items stand one to a row, as `--lines` writes them. */
  lists: (AnswerColumn & { items: AnswerColumn[] })[];
  /** Some lists have a sheet of their own. */
  hasItemSheets?: true;
  /** Fields that have no column. */
  absent: Omit<AnswerColumn, "column">[];
  /** Each input's name, by its column. */
  inputs: Map<string, string>;
  /** In a batch's table: inputs that may be answers, and columns that are kept but are no input. */
  unsure: string[];
  aside: string[];
  id?: string;
  chosen?: string;
  isBatch: boolean;
}

/** `used` names the inputs that the prompt or the runnable takes. */
export function layoutOf(table: InputRows, root: Field, used: string[]): Layout {
  const { columns } = table;
  const isBatch = isBatchOutput(table);
  const isUsed = (column: string) => used.some((name) => columnKey(name) === columnKey(column));
  const free = new Set(columns);
  const inputs = new Map<string, string>();
  const layout: Layout = {
    answers: [],
    lists: [],
    absent: [],
    inputs,
    unsure: [],
    aside: [],
    isBatch,
  };

  function take(...names: string[]): string | undefined {
    const candidates = [...free].filter((column) => !isUsed(column));
    const column = names.map((name) => findColumn(name, candidates)).find(Boolean);
    if (column !== undefined) free.delete(column);
    return column;
  }

  function place(field: Field, keys: string[], prefix: string[], into: AnswerColumn[]): void {
    const name = [...prefix, ...keys].join(".");
    // A batch writes `output.total` where the input has a `total` too.
    const column = name
      ? take(`output.${name}`, `expected.${name}`, name)
      : take("expected", WHOLE);
    if (column !== undefined) return void into.push({ column, keys, field });

    for (const [key, inner] of field.properties ?? []) place(inner, [...keys, key], prefix, into);
    if (field.properties || prefix.length > 0) return;

    const items: AnswerColumn[] = [];
    if (field.item?.properties && isBatch) place(field.item, [], [name || WHOLE], items);
    if (items.length > 0) layout.lists.push({ column: name, keys, field, items });
    else if (field.comparison !== "ignore") layout.absent.push({ keys, field });
  }
  place(root, [], [], layout.answers);

  layout.chosen = take("chosen");
  layout.id = take("id");
  const answers = [...layout.answers, ...layout.lists.flatMap(({ items }) => items)];
  const scored = answers.map(({ column }) => column);
  const roleOf = isBatch ? batchRoles(table, scored, isUsed) : undefined;
  for (const column of free) {
    const role = roleOf?.(column) ?? "input";
    if (role === "aside" || role === "unsure") layout[role].push(column);
    if (role === "input" || role === "unsure") {
      inputs.set(column, isBatch ? column.replace(/^input\./i, "") : column);
    }
  }
  return layout;
}

/** A misspelt column would leave its field unscored, and might show the model its answer. */
export function checkLayout(layout: Layout, used: string[], header: string): string[] {
  const absent = layout.absent.map(({ field }) => field.name);
  const unused = [...layout.inputs.values()].filter((name) => !findColumn(name, used));
  const listed = (names: string[]) => names.slice(0, 20).join(", ");

  for (const column of unused.filter((name) => !/^(?:file|input|text)$/i.test(name))) {
    const meant = closest(column, absent);
    if (!meant) continue;
    throw invalidInput(`${header}: the column "${column}" matches nothing. Did you mean ${meant}?`);
  }
  if (layout.answers.length + layout.lists.length === 0) {
    const columns = listed([...layout.inputs.keys()]);
    const wanted = layout.absent.some(({ keys }) => keys.length > 0)
      ? `The schema's fields are ${listed(absent)}.`
      : 'Name one "expected", or give a schema whose fields are named as the columns.';
    throw invalidInput(`${header}: no column holds an answer, among ${columns}. ${wanted}`);
  }
  if (layout.inputs.size === 0) throw invalidInput(`${header}: no column is left for the input.`);

  const strays = used.length > 0 && unused.length > 0;
  const rest = strays ? ` These match neither a field nor an input: ${listed(unused)}.` : "";
  const unscored = `${header} has no column for ${listed(absent)}, so that is not scored.${rest}`;
  const unshown =
    `${header} has ${listed(layout.aside)} among a batch's answers, so that is neither scored nor ` +
    `shown to the model. To make it an input, name the column input.${layout.aside[0]}.`;
  return [...(absent.length > 0 ? [unscored] : []), ...(layout.aside.length > 0 ? [unshown] : [])];
}
