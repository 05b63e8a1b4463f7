import type { FilePart } from "../../core/model.js";
import type { Scope } from "../../core/steps/scope.js";
import type { PromptItem } from "../../core/steps/types.js";
import { isImage } from "../../documents/file.js";
import type { Source } from "../../reply/evidence/find.js";
import { readAsText } from "../files.js";
import { isFile } from "../prompt.js";
import { type Part, wholeOf } from "./parts.js";
import { SMALLEST_PART } from "./too-long.js";

/** A prompt, with the text in it that may be cut. The rest is the question, which each part gets. */
export interface Material {
  items: PromptItem[];
  text?: string;
}

/** Beside a document, a shorter `source` is a row's own values, such as a customer's name. */
const LEAST_BESIDE_A_DOCUMENT = 2000;

/** Of pictures, only a TIFF has pages. */
const isDocument = (item: PromptItem): item is FilePart =>
  isFile(item) && (!isImage(item) || item.mediaType === "image/tiff");

/** Only a document, or a `source` that stands in the prompt, can be told from the question. */
export function materialOf(items: PromptItem[], source = ""): Material | undefined {
  const hasDocument = items.some(isDocument);
  const least = hasDocument ? LEAST_BESIDE_A_DOCUMENT : SMALLEST_PART;
  const text = items
    .map((item) => (typeof item === "string" && source.length >= least ? shared(source, item) : ""))
    .find(({ length }) => length >= least);
  return hasDocument || text ? { items, text } : undefined;
}

/** The bulk of the source as it stands in the prompt, where a row's other cells may be elsewhere. */
function shared(source: string, prompt: string): string {
  if (prompt.includes(source)) return source;

  const middle = source.length >> 1;
  const at = prompt.indexOf(source.slice(middle, middle + 1000));
  if (at === -1) return "";

  let [start, end] = [middle, middle];
  while (start > 0 && source[start - 1] === prompt[at + start - 1 - middle]) start--;
  while (end < source.length && source[end] === prompt[at + end - middle]) end++;
  return source.slice(start, end);
}

export async function readWhole(scope: Scope, { items, text }: Material): Promise<Part> {
  const sources = new Set<Source>();
  for (const item of items) {
    if (isDocument(item)) sources.add(await readAsText(scope, item));
    else if (text && typeof item === "string" && item.includes(text)) sources.add(text);
  }
  return wholeOf([...sources]);
}

/** The prompt, with these texts where the material stood. */
export function promptWith({ items, text }: Material, texts: string[]): PromptItem[] {
  const left = [...texts];
  return items.flatMap((item) => {
    if (isDocument(item)) return left.splice(0);
    if (!text || typeof item !== "string" || !item.includes(text)) return [item];

    const [before = "", ...after] = item.split(text);
    return [before, ...left.splice(0), ...after];
  });
}
