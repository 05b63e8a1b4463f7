import { extname } from "node:path";
import { readText } from "../../documents/index.js";
import { invalidInput, messageOf, oneLine } from "../../kit.js";

/** The value in a YAML or TOML file, which go by their names. Any other file is read as JSON. */
export async function readDataFile(path: string, maxBytes?: number): Promise<unknown> {
  const text = readText(path, maxBytes).replaceAll(/\r\n?/g, "\n");
  if (!/^\.(?:ya?ml|toml)$/i.test(extname(path))) return parseJson(text, path);

  const isToml = /toml$/i.test(path);
  const parser: { parse(text: string): unknown } = isToml
    ? await import("smol-toml")
    : await import("yaml");
  try {
    return parser.parse(text);
  } catch (error) {
    const language = isToml ? "TOML" : "YAML";
    throw invalidInput(`${path} is not valid ${language}: ${messageOf(error)}`, error);
  }
}

export function parseJson(text: string, name: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    const position = /position (\d+)/.exec(messageOf(error))?.[1];
    const line = position && `, line ${text.slice(0, Number(position)).split("\n").length},`;
    const reason = oneLine(messageOf(error).replace(/ is not valid JSON$/, ""));
    throw invalidInput(`${name}${line ?? ""} is not valid JSON: ${reason}`, error);
  }
}
