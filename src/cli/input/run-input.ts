import type { JsonSchema, Runnable } from "../../api.js";
import { decodeText, readDocument, readText } from "../../documents/index.js";
import { compile, fieldsOf, invalidInput, isRecord, setOwn, typesOf } from "../../kit.js";
import { say } from "../output/print.js";
import { parseJson, readDataFile } from "./data-file.js";
import { fromTyped, jsonOrText } from "./schema-shape.js";
import { readStdin } from "./stdin.js";
import type { TargetKind } from "./target.js";

export interface InputFlags {
  input?: string[];
  inputFile?: string;
}

/** Makes a runnable's input from TEXT, `--input-file` and `--input`, guided by its schema. */
export async function runInput(
  runnable: Runnable,
  text: string | undefined,
  { input: pairs = [], inputFile }: InputFlags,
  kind: TargetKind,
): Promise<unknown> {
  // An agent with no input schema takes a prompt.
  const fallback = runnable.kind === "agent" && pairs.length === 0 ? { type: "string" } : {};
  const schema: JsonSchema = runnable.input ? compile(runnable.input).json : fallback;
  const types = typesOf(schema);

  if (text !== undefined) {
    if (inputFile !== undefined || pairs.length > 0) {
      throw invalidInput("Give the input either as text or with --input and --input-file.");
    }
    const value = fromTyped(text, schema);
    if (types.join() !== "object" || isRecord(value)) return value;

    const example = fieldsOf(schema).map(({ name }) => `--input ${name}=…`);
    throw invalidInput(
      `${runnable.name} takes named fields, not text: ${example.join(" ") || "--input key=value"}`,
    );
  }

  if (types.join() === "string") {
    if (pairs.length > 0) {
      throw invalidInput(
        `${runnable.name} takes one text: put it after the target, with no --input.`,
      );
    }
    if (inputFile !== undefined && inputFile !== "-") return documentText(inputFile);

    // An agent or a `.sr` file may need nothing but its instructions.
    const piped = await stdinText({ optional: inputFile === undefined });
    if (piped !== "" || kind !== "module" || !runnable.input) return piped;
    if ((await compile(runnable.input).validate(undefined)).ok) return undefined;
    throw invalidInput(`${runnable.name} takes one text: put it after the target, or pipe it in.`);
  }

  const base = inputFile === undefined ? {} : await readInputFile(inputFile);
  if (pairs.length === 0) return base;
  if (!isRecord(base)) throw invalidInput(`--input sets fields, but ${inputFile} holds no object.`);

  const lists = new Set<string>();
  for (const pair of pairs) setField(base, pair, schema, lists);
  return base;
}

async function documentText(path: string): Promise<string> {
  const { text, warnings } = await readDocument(path);
  for (const warning of warnings) say(`warning: ${warning}`, "yellow");
  return text;
}

async function stdinText(options: { optional: boolean }): Promise<string> {
  const bytes = await readStdin(options);
  return bytes ? decodeText(bytes, "Stdin").trimEnd() : "";
}

async function readInputFile(path: string): Promise<unknown> {
  if (path === "-") return parseJson(await stdinText({ optional: false }), "Stdin");
  return /\.(?:json|ya?ml|toml)$/i.test(path) ? readDataFile(path) : jsonOrText(readText(path));
}

export function splitPair(pair: string): [key: string, text: string] {
  const [, key, text = ""] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
  if (key === undefined) throw invalidInput(`--input takes key=value, but got "${pair}".`);
  return [key, text];
}

/** `a.b=1` reaches into an object, and a list's key may be given once for each of its items. */
function setField(
  input: Record<string, unknown>,
  pair: string,
  schema: JsonSchema,
  lists: Set<string>,
): void {
  const [key, text] = splitPair(pair);
  const names = fieldsOf(schema).some(({ name }) => name === key) ? [key] : key.split(".");
  const last = names.pop() as string;

  let [target, shape] = [input, schema];
  for (const name of names) {
    if (!Object.hasOwn(target, name) || !isRecord(target[name])) setOwn(target, name, {});
    [target, shape] = [target[name] as Record<string, unknown>, fieldSchema(shape, name, key)];
  }

  const value = fromTyped(text, fieldSchema(shape, last, key));
  const earlier = lists.has(key) ? (target[last] as unknown[]) : [];
  if (Array.isArray(value)) lists.add(key);
  setOwn(target, last, Array.isArray(value) ? [...earlier, ...value] : value);
}

function fieldSchema(schema: JsonSchema, name: string, key: string): JsonSchema {
  const fields = fieldsOf(schema);
  const field = fields.find((one) => one.name === name);
  if (field) return field.schema;

  // Most schemas drop a field that they do not know, and a misspelt one would be lost in silence.
  const { additionalProperties: others } = schema;
  if (fields.length === 0 || others) return isRecord(others) ? others : {};
  const names = fields.map((one) => one.name).join(", ");
  throw invalidInput(`The input has no field "${key}". Its fields are: ${names}.`);
}
