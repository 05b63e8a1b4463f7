import type { Schema } from "../../api.js";
import {
  type Batch,
  batch,
  findColumn,
  type InputRows,
  type PromptTarget,
  promptTemplate,
} from "../../batch/index.js";
import { compile, isRecord, shortHash } from "../../kit.js";
import { inputKey } from "../labels/drafts.js";
import type { Label, LabelOptions, Labels } from "../labels/types.js";
import type { Policy } from "../policy/policy.js";
import { fieldTree } from "../score/fields.js";
import { withoutComparisons } from "../score/unmarked.js";
import type { EvalOptions, EvalTarget } from "./options.js";

/** What it takes to read this target's labels. */
export function labelOptionsOf(target: EvalTarget, options: EvalOptions): LabelOptions {
  const { compare, sheet } = options;
  if (!("invoke" in target)) {
    const { prompt = "", output = { type: "string" } } = target;
    const taken = typeof prompt === "function" ? { inputs: [] } : { prompt };
    return { schema: options.schema ?? output, ...taken, compare, sheet };
  }

  const stated = target.inBatch ? target.inBatch.output : target.output;
  const inputs = target.input && fieldTree(target.input).properties?.keys();
  const schema = options.schema ?? (options.answer ? undefined : stated);
  return { schema, inputs: [...(inputs ?? [])], compare, sheet };
}

/** All that a recorded answer depends on, beside its model and its row. */
export function askedBy(target: EvalTarget): unknown {
  const schemaOf = (schema?: Schema) => schema && compile(withoutComparisons(schema)).json;
  if ("invoke" in target) return [target.name, schemaOf(target.input), schemaOf(target.output)];

  // A function is known by its code. The steps' own keys tell when it gives another prompt.
  const { output, model: _model, budget: _budget, ...terms } = target;
  const text = JSON.stringify(terms, (_key, value) => {
    if (value instanceof Uint8Array) return shortHash(value);
    return typeof value === "function" ? String(value) : value;
  });
  // As text, since the order of a schema's fields is that in which the model answers.
  return [JSON.parse(text), JSON.stringify(schemaOf(output))];
}

/** Tells the rows that the target shows to the model as examples, and so with their answers. */
export function exampleTest(target: EvalTarget, labels: Labels): (row: Label) => boolean {
  if ("wasTaught" in target) return ({ input, file }) => (target as Policy).wasTaught(input, file);
  if ("invoke" in target || !Array.isArray(target.examples)) return () => false;
  const shown = new Set(target.examples.map((example) => inputKey(example?.input)));
  const { prompt = "" } = target;
  const columns = [...labels.columns, "input"];
  const fill = typeof prompt === "string" && promptTemplate(prompt, columns, labels.path);

  return ({ input, file }) => {
    const asked = fill && !file ? fill(input) : undefined;
    const cells = isRecord(input) ? Object.values(input) : [];
    const forms = [input, ...cells, asked?.source, asked?.prompt[0]];
    return forms.some((form) => form && shown.has(inputKey(form)));
  };
}

/** The batch that asks every row, and then every row again for each repeat. */
export function batchOf(
  target: EvalTarget,
  labels: Labels,
  { repeat = 1, concurrency }: EvalOptions,
): Batch {
  const { rows } = labels;
  const all = Array.from({ length: repeat }, () => rows).flat();
  const column = findColumn("file", labels.columns);
  const hasFiles = column !== undefined && rows.some(({ file }) => file);

  if (!("invoke" in target)) {
    const { prompt = "", output, examples } = target;
    const asked = { ...target, output: output && withoutComparisons(output) } as PromptTarget;
    if (typeof examples === "function") asked.examples = (row) => examples(row, { heldOut: true });
    const inputs = all.map(({ input }) => input);
    if (!hasFiles || typeof prompt === "function") {
      const items = hasFiles ? all.map((row) => inputWithPath(row, column)) : inputs;
      return batch(asked, items, { concurrency });
    }

    const fill = promptTemplate(prompt, labels.columns, labels.path);
    const files = new Map(rows.map(({ input, file }) => [input, file]));
    const withFile = (input: unknown) => fill(input, files.get(input));
    return batch({ ...asked, prompt: withFile }, inputs, { concurrency, key: shortHash });
  }

  const isFiles = hasFiles && labels.columns.length === 1 && rows.every(({ file }) => file);
  const items = all.map((row) => ({
    line: row.line,
    input: isFiles ? row.file : inputWithPath(row, column),
  }));
  const source: InputRows = {
    length: items.length,
    at: (index) => items[index],
    [Symbol.iterator]: () => items.values(),
    name: labels.path ?? "the labels",
    kind: isFiles ? "files" : labels.table ? "table" : labels.path ? "json" : "values",
    columns: labels.columns.length > 0 ? labels.columns : ["input"],
    separator: labels.table?.separator,
    notes: [],
  };
  return batch(target, source as never, { concurrency });
}

/** Code opens a file from the working folder, and a label names it from the labels file. */
function inputWithPath({ input, file }: Label, column?: string): unknown {
  return column && file && isRecord(input) ? { ...input, [column]: file } : input;
}
