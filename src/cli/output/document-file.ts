import { extname } from "node:path";
import { checkOutFile } from "../../batch/index.js";
import { invalidInput } from "../../kit.js";

const FORMATS = new Map<string, "markdown" | "html" | "json">([
  [".md", "markdown"],
  [".html", "html"],
  [".htm", "html"],
  [".json", "json"],
]);

/** The format that the name of a briefing's or a report's file asks for, if any. */
export function formatOf(path = "") {
  return FORMATS.get(extname(path).toLowerCase());
}

export function checkDocumentFile(path: string, inputs: string[]): void {
  if (/\.(pdf|docx?|odt)$/i.test(path)) {
    throw invalidInput(`${path} cannot be written. Use .md, .json, or .html, which prints well.`);
  }
  checkOutFile(path, inputs);
}
