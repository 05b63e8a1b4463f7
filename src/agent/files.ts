import type { FilePart, Message, Model, TextPart } from "../core/model.js";
import type { Scope } from "../core/steps/scope.js";
import { isImage } from "../documents/file.js";
import type { Document } from "../documents/types.js";

type Part = TextPart | FilePart;

/** One way to give a file to a model, and what is not read in that way. */
interface Form {
  parts: Part[];
  warnings: string[];
}

/** A prompt's file. The model that answers may change between turns, and the form with it. */
interface Attached {
  file: FilePart;
  /** A PDF as it is. */
  original?: Form & { pages: number };
  seen: Form;
  /** Absent until a model without vision needs it, since OCR is slow. */
  recognised?: Form;
}

const withPictures = new WeakMap<FilePart, Document>();
const asText = new WeakMap<FilePart, Document>();
const attached = new WeakMap<Part, Attached>();
const fitted = new WeakMap<Message, Message>();

async function read(scope: Scope, file: FilePart, vision: boolean): Promise<Document> {
  const readings = vision ? withPictures : asText;
  const anew = async () => {
    const { readDocument } = await import("../documents/read.js");
    return readDocument(file, { vision, signal: scope.signal });
  };
  const document = readings.get(file) ?? (await scope.session.ownWork(scope, anew()));
  readings.set(file, document);
  return document;
}

/** A file as text, by OCR where need be. The prompt, `quoted` and evidence share one reading. */
export async function readAsText(scope: Scope, file: FilePart): Promise<Document> {
  const seen = isImage(file) ? undefined : await read(scope, file, true);
  return seen?.images.length === 0 ? seen : read(scope, file, false);
}

export function fileText(name: string, text: string): string {
  return `<file name=${JSON.stringify(name)}>\n${text}\n</file>`;
}

/** The part that stands for a file in the conversation, until `forModel` gives it its form. */
export async function attach(scope: Scope, file: FilePart): Promise<Part> {
  const document = await read(scope, file, true);
  const text = textPart(fileText(file.name ?? "file", document.text));
  const part = isImage(file) ? { ...file } : text;

  const { images, warnings } = document;
  const pages = document.pages.length;
  const isPdf = file.mediaType === "application/pdf";
  const original = isPdf ? { parts: [{ ...file, pages }], warnings, pages } : undefined;
  const seen = { parts: images.length === 0 ? [text] : illustrated(file, document), warnings };
  const recognised = images.length === 0 ? seen : undefined;
  attached.set(part, { file, original, seen, recognised });
  return part;
}

function textPart(text: string): TextPart {
  return { type: "text", text };
}

/** The text, with each picture where it belongs. */
function illustrated(file: FilePart, { text, images }: Document): Part[] {
  const pictures = images.map(({ mediaType, data }) => ({ ...file, mediaType, data }));
  if (text.trim() === "") return pictures;

  const whole = fileText(file.name ?? "file", text);
  const cuts = [0, ...images.map(({ at }) => whole.indexOf("\n") + 1 + at)];
  return cuts.flatMap((start, index) => {
    const words = whole.slice(start, cuts[index + 1]).trim();
    return [...(words ? [textPart(words)] : []), ...pictures.slice(index, index + 1)];
  });
}

function attachedIn(messages: Message[]): Attached[] {
  const files: Attached[] = [];
  for (const message of messages) {
    if (message.role !== "user") continue;
    for (const part of message.parts)
      if (attached.has(part)) files.push(attached.get(part) as Attached);
  }
  return files;
}

/** The files of a message that its text does not stand for. */
export function filesWithPictures(message: Message): FilePart[] {
  return attachedIn([message]).flatMap((each) => (each.recognised === each.seen ? [] : each.file));
}

/** A part's words, for a judge or a summary. A scan has them once OCR has read it. */
export function wordsOf(part: Part): string {
  const file = attached.get(part)?.file;
  const recognised = file && asText.get(file);
  if (recognised) return fileText(file.name ?? "file", recognised.text);
  return part.type === "text" ? part.text : `[${part.name ?? part.mediaType}]`;
}

function formFor({ original, seen, recognised }: Attached, model: Model): Form | undefined {
  const { pdf, pdfPages = Number.POSITIVE_INFINITY, vision } = model.abilities;
  if (original && pdf && original.pages <= pdfPages) return original;
  return vision ? seen : recognised;
}

/** Reads scans and photos by OCR, if any of these models cannot see them. */
export async function recogniseFor(
  scope: Scope,
  messages: Message[],
  models: Model[],
): Promise<void> {
  for (const each of attachedIn(messages)) {
    if (models.every((model) => formFor(each, model))) continue;
    const { text, warnings } = await readAsText(scope, each.file);
    each.recognised = { parts: [textPart(fileText(each.file.name ?? "file", text))], warnings };
  }
}

/** Gives each file in the form that suits the model: the PDF itself, pictures, or text. */
export function forModel(
  messages: Message[],
  model: Model,
): { messages: Message[]; warnings: string[] } {
  const warnings: string[] = [];
  const inForm = (part: Part): Part[] => {
    const file = attached.get(part);
    // Another call may have shown since that the model cannot see. This one then learns it too.
    const form = file && (formFor(file, model) ?? file.seen);
    warnings.push(...(form?.warnings ?? []));
    return form?.parts ?? [part];
  };

  const sent = messages.map((message) => {
    if (message.role !== "user" || !message.parts.some((part) => attached.has(part)))
      return message;

    // A message that stays the same object is stored once.
    const parts = message.parts.flatMap(inForm);
    const last = fitted.get(message);
    if (last?.role === "user" && isSame(last.parts, parts)) return last;
    fitted.set(message, { role: "user", parts });
    return fitted.get(message) as Message;
  });
  return { messages: sent, warnings };
}

function isSame(a: Part[], b: Part[]): boolean {
  return a.length === b.length && a.every((part, index) => part === b[index]);
}
