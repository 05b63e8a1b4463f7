import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { invalidInput, messageOf } from "../base/errors.js";
import type { Source } from "./syntax/source.js";

const MAX_FILE_BYTES = 4_000_000;

export function readSource(file: string): Source {
  let bytes: Buffer;
  try {
    const found = statSync(file, { throwIfNoEntry: false });
    if (!found?.isFile()) throw new Error(found ? "it is not a file" : "there is no such file");
    if (found.size > MAX_FILE_BYTES) throw new Error("it is larger than 4 MB");
    bytes = readFileSync(file);
  } catch (error) {
    throw invalidInput(`Cannot read ${file}: ${messageOf(error)}`, error);
  }
  return { file, text: bytes.toString("utf8"), notUtf8: !isUtf8(bytes) };
}
