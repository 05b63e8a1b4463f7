import { extname } from "node:path";
import { invalidInput, messageOf } from "../../base/errors.js";
import { isRecord } from "../../base/json.js";
import { readText } from "../../documents/file.js";
import { compile } from "../../schema/compile.js";
import type { Schema } from "../../schema/types.js";
import { oneLine } from "../output/format.js";
import { importUserModule, isModulePath } from "./user-module.js";

/** Loads `x.json`, `x.ts:Export`, `x.sr:Name`, or a JSON Schema that is typed in place. */
export async function loadSchema(reference: string): Promise<Schema> {
  const schema = await find(reference);
  try {
    compile(schema);
  } catch (error) {
    throw invalidInput(
      `${isInline(reference) ? "--schema" : reference}: ${messageOf(error)}`,
      error,
    );
  }
  return schema;
}

/** The file that a reference names, and the name within it. */
export function splitReference(reference: string): { path: string; name?: string } {
  const [, path = reference, name] = /^(.+\.\w+):([^:/\\]+)$/.exec(reference) ?? [];
  return { path, name };
}

export function parseJson(text: string, name: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    const position = /position (\d+)/.exec(messageOf(error))?.[1];
    const line = position && `, line ${text.slice(0, Number(position)).split("\n").length},`;
    const reason = oneLine(messageOf(error));
    throw invalidInput(`${name}${line ?? ""} is not valid JSON: ${reason}`, error);
  }
}

function isInline(reference: string): boolean {
  return reference.trimStart().startsWith("{");
}

async function find(reference: string): Promise<Schema> {
  if (isInline(reference)) return parseJson(reference, "--schema") as Schema;
  const { path, name } = splitReference(reference);

  if (isModulePath(path)) return exported(path, name ?? "default");

  if (extname(path).toLowerCase() === ".sr") {
    if (!name) throw invalidInput(`Name the schema in the file, as in --schema ${path}:Name`);
    return (await import("../../sr/load.js")).loadSrSchema(path, name);
  }

  const schema = parseJson(readText(reference), reference);
  if (!isRecord(schema)) throw invalidInput(`${reference} must hold a JSON Schema object.`);
  return schema;
}

async function exported(path: string, name: string): Promise<Schema> {
  const module = await importUserModule(path);
  if (module[name] !== undefined) return module[name] as Schema;

  const names = Object.keys(module);
  if (names.length === 0) throw invalidInput(`${path} exports nothing. Export the schema from it.`);
  throw invalidInput(
    `${path} has no export "${name}". It has ${names.join(", ")}: ` +
      `name one, as in --schema ${path}:${names[0]}`,
  );
}
