import { extname } from "node:path";
import type { Schema } from "../../api.js";
import { compile, invalidInput, isRecord, isRunnable, messageOf } from "../../kit.js";
import { parseJson, readDataFile } from "./data-file.js";
import { importUserModule, isModulePath } from "./user-module.js";

/** Loads `x.json` or `x.yaml`, `x.ts:Export`, `x.sr:Name`, or a JSON Schema that is typed in place. */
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

function isInline(reference: string): boolean {
  return reference.trimStart().startsWith("{");
}

async function find(reference: string): Promise<Schema> {
  if (isInline(reference)) return parseJson(reference, "--schema") as Schema;
  const { path, name } = splitReference(reference);

  if (isModulePath(path)) return exported(path, name ?? "default");

  if (extname(path).toLowerCase() === ".sr") {
    if (!name) throw invalidInput(`Name the schema in the file, as in --schema ${path}:Name`);
    return (await import("../../compat/index.js")).loadSrSchema(path, name);
  }

  const schema = await readDataFile(reference);
  if (!isRecord(schema)) throw invalidInput(`${reference} must hold a JSON Schema object.`);
  return schema;
}

async function exported(path: string, name: string): Promise<Schema> {
  const module = await importUserModule(path);
  const names = Object.keys(module).filter((one) => !isRunnable(module[one]));
  if (names.includes(name)) return module[name] as Schema;

  if (names.length === 0) throw invalidInput(`${path} exports no schema. Export one from it.`);
  throw invalidInput(
    `${path} has no schema ${name === "default" ? "as its default export" : `"${name}"`}. ` +
      `It exports ${names.join(", ")}: name one, as in --schema ${path}:${names[0]}`,
  );
}
