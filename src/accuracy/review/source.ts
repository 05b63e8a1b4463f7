import { findColumn, placeholdersOf } from "../../batch/index.js";
import { type Document, readDocument, readFilePart } from "../../documents/index.js";
import { isRecord, messageOf, shortHash } from "../../kit.js";
import { markupOf } from "./markup.js";
import type { Item, Shown } from "./types.js";

export interface Source {
  /** Where evidence is looked for. */
  read: Document | string;
  shown: Shown;
  warnings: string[];
}

type Sourced = Pick<Item, "input" | "file" | "digest" | "question">;

const NOTHING = { text: "", spans: [], tables: [], attachments: [], pages: [], cells: [] };
const DRAWN = /\.(?:pdf|png|jpe?g|gif|webp|tiff?|bmp|heic|avif)$/i;

function cellsOf(input: unknown): [name: string, text: string][] {
  const text = (value: unknown) =>
    typeof value === "string" ? value : value == null ? "" : JSON.stringify(value);
  const cells = isRecord(input) ? Object.entries(input) : [["input", input] as const];
  return cells.map(([name, value]) => [name, text(value)]);
}

/** The columns that the prompt names, or all where it names none that the row has. */
export function askedCells(input: unknown, prompt = ""): [name: string, text: string][] {
  const cells = cellsOf(input);
  const columns = cells.map(([name]) => name);
  const named = placeholdersOf(prompt).map((name) => findColumn(name, columns));
  const asked = named.flatMap((column) => cells.filter(([name]) => name === column));
  return asked.length > 0 ? asked : cells;
}

export async function sourceOf(item: Sourced): Promise<Source> {
  if (item.file !== undefined) return documentOf(item, item.file);

  const asked = askedCells(item.input, item.question.prompt);
  const others = cellsOf(item.input).filter(([name]) => !asked.some(([one]) => one === name));
  let next = 0;
  const cells = asked.map(([name, { length }]) => {
    next += length + 1;
    return { name, start: next - length - 1, end: next - 1 };
  });
  const text = asked.map(([, cell]) => cell).join("\n");
  const shown = { ...NOTHING, mediaType: "text/plain", text, cells, others };
  return { read: text, shown, warnings: [] };
}

async function documentOf({ input, digest }: Sourced, path: string): Promise<Source> {
  const others = isRecord(input) ? cellsOf(input).filter(([name]) => !/^file$/i.test(name)) : [];
  try {
    const file = readFilePart(path);
    const read = await readDocument(file);
    const { text, spans, tables, attachments, mediaType } = read;

    const isDrawn = mediaType === "application/pdf" || mediaType.startsWith("image/");
    const pages = read.pages.filter(({ attachment, ocr }) =>
      attachment === undefined ? isDrawn : ocr !== undefined || DRAWN.test(attachment),
    );
    const hasChanged = digest !== undefined && digest !== shortHash(file);
    const changed = hasChanged ? ["This file has changed since it was answered."] : [];
    const markup = await markupOf(file, read);
    const shown = { mediaType, text, spans, tables, attachments, pages, markup, cells: [], others };
    return { read, shown, warnings: [...changed, ...read.warnings] };
  } catch (error) {
    // A person can often read a picture in which OCR finds nothing.
    const isPicture = DRAWN.test(path) && /no text/.test(messageOf(error));
    const pages = isPicture ? [{ number: 1, start: 0, end: 0 }] : [];
    const shown = { ...NOTHING, mediaType: "", pages, others };
    return { read: "", shown, warnings: [messageOf(error)] };
  }
}
