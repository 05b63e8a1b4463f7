import { extname } from "node:path";
import { invalidInput, messageOf } from "../../base/errors.js";
import { isRecord } from "../../base/json.js";
import { readText } from "../../documents/file.js";
import { parseJson } from "./data-file.js";

const MAX_BYTES = 1024 * 1024;

/** The fields of a JSON, YAML or TOML file, unchecked. They may stand under the key `brief`. */
export async function readBriefFile(path: string): Promise<Record<string, unknown>> {
  const value = await parse(readText(path, MAX_BYTES).replace(/\r\n?/g, "\n"), path);
  if (!isRecord(value)) throw invalidInput(`${path} must hold a brief's fields, such as topic.`);

  return isRecord(value.brief) && Object.keys(value).length === 1 ? value.brief : value;
}

async function parse(text: string, path: string): Promise<unknown> {
  const extension = extname(path).toLowerCase();
  if (extension === ".json") return parseJson(text, path);
  if (!/^\.(ya?ml|toml)$/.test(extension)) {
    throw invalidInput(`The name of a brief must end in .json, .yaml or .toml, unlike ${path}.`);
  }

  const isToml = extension === ".toml";
  const parser: { parse(text: string): unknown } = isToml
    ? await import("smol-toml")
    : await import("yaml");
  try {
    return parser.parse(text);
  } catch (error) {
    throw invalidInput(
      `${path} is not valid ${isToml ? "TOML" : "YAML"}: ${messageOf(error)}`,
      error,
    );
  }
}
