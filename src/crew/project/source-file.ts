import { LineCounter } from "yaml";
import { isRunError } from "../../base/errors.js";
import { readText } from "../../documents/file.js";
import type { Findings } from "./findings.js";
import type { Place } from "./values.js";

const MAX_SOURCE_BYTES = 1024 * 1024;

export interface SourceFile {
  path: string;
  text: string;
  place(offset: number): Place;
}

export function topOf(file: string): Place {
  return { file, line: 1, column: 1 };
}

/** Reports a file that cannot be read at `from`, the place that names it. */
export function openSource(
  path: string,
  findings: Findings,
  from = topOf(path),
): SourceFile | undefined {
  let text: string;
  try {
    text = readText(path, MAX_SOURCE_BYTES).replaceAll(/\r\n?/g, "\n");
  } catch (error) {
    if (!isRunError(error)) throw error;
    findings.error("unreadable", from, error.message);
    return undefined;
  }

  const lines = new LineCounter();
  lines.addNewLine(0);
  for (const { index } of text.matchAll(/\n/g)) lines.addNewLine(index + 1);

  const place = (offset: number) => {
    const { line, col } = lines.linePos(offset);
    return { file: path, line, column: col };
  };
  return { path, text, place };
}
