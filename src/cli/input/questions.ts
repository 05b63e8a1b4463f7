import { confirm, isCancel, log, select, text } from "@clack/prompts";
import type { JsonSchema, Question } from "../../api.js";
import { terminalText } from "../../documents/index.js";
import {
  branchesOf,
  choicesOf,
  compile,
  describeIssues,
  fieldsOf,
  onAbort,
  oneLine,
  typesOf,
} from "../../kit.js";
import { valueText } from "../output/format.js";
import { exampleOf, fromTyped } from "./schema-shape.js";

interface Prompting {
  signal: AbortSignal;
  /** While a prompt is open, Ctrl-C reaches it as a key and not the process as a signal. */
  onInterrupt(): void;
}

const output = process.stderr;

/** Asks on the terminal, field by field, until the answer fits the question's schema. */
export async function askPerson(
  question: Question,
  signal: AbortSignal,
  onInterrupt: () => void,
): Promise<unknown> {
  const schema = compile(question.schema);
  const message = terminalText(question.question);
  if (question.show !== undefined) log.message(terminalText(valueText(question.show)), { output });

  for (;;) {
    const value = await askValue(message, question.schema, true, { signal, onInterrupt });
    const checked = await schema.validate(value);
    if (checked.ok) return value;
    log.error(terminalText(describeIssues(checked.issues)), { output });
  }
}

async function askValue(
  message: string,
  schema: JsonSchema,
  required: boolean,
  prompting: Prompting,
): Promise<unknown> {
  const types = typesOf(schema);
  const choices = choicesOf(schema) ?? (types.join() === "boolean" ? [true, false] : undefined);
  const branches = branchesOf(schema);

  if (required && choices?.length === 1) return choices[0];
  if (required && types.join() === "boolean") {
    // Enter, pressed without reading, must not approve anything.
    const initialValue = schema.default === true;
    return prompt((io) => confirm({ ...io, message, initialValue }), prompting);
  }

  if (choices) {
    const values = required ? choices : [undefined, ...choices];
    const labels = values.map((value) => (value === undefined ? "(skip)" : valueText(value)));
    return values[await pick(message, labels, prompting)];
  }

  if (required && branches.length > 1 && types.every((type) => type === "object")) {
    const labels = branches.map((one) => String(one.description ?? JSON.stringify(exampleOf(one))));
    const branch = branches[await pick(message, labels, prompting)] ?? {};
    return askFields(branch, prompting);
  }

  if (required && fieldsOf(schema).length > 0) {
    log.step(message, { output });
    return askFields(schema, prompting);
  }

  const json = types.includes("object") || types.includes("array");
  const placeholder = [json && "as JSON", !required && "Enter skips"].filter(Boolean).join("; ");
  const typed = (await prompt((io) => text({ ...io, message, placeholder }), prompting)) ?? "";
  return typed === "" && !required ? undefined : fromTyped(typed, schema);
}

async function askFields(schema: JsonSchema, prompting: Prompting): Promise<unknown> {
  const entries: [string, unknown][] = [];
  for (const field of fieldsOf(schema)) {
    const { description } = field.schema;
    const label = oneLine(description ? `${field.name}: ${description}` : field.name, 400);
    const value = await askValue(label, field.schema, field.required, prompting);
    if (value !== undefined) entries.push([field.name, value]);
  }
  return Object.fromEntries(entries);
}

async function pick(message: string, labels: string[], prompting: Prompting): Promise<number> {
  const options = labels.map((label, value) => ({ value, label: oneLine(label) }));
  return prompt((io) => select({ ...io, message, options }), prompting);
}

async function prompt<T>(
  open: (io: { output: typeof output; signal: AbortSignal }) => Promise<T>,
  { signal, onInterrupt }: Prompting,
): Promise<Exclude<T, symbol>> {
  // A prompt that has closed still listens to its signal, and would print a line on abort.
  const own = new AbortController();
  const unlink = onAbort(signal, () => own.abort());
  const value = await open({ output, signal: own.signal }).finally(unlink);

  if (!isCancel(value)) return value as Exclude<T, symbol>;
  if (!signal.aborted) onInterrupt();
  throw signal.reason ?? new Error("The question was not answered.");
}
