// `surety/documents`: reading files, and writing text safely.

export { type Chunk, type ChunkOptions, chunk } from "./chunk.js";
export { type DecodeOptions, decodeText, readText } from "./decode.js";
export { escapeHtml, escapeMarkdown, terminalText } from "./escape.js";
export {
  fileError,
  filePart,
  isImage,
  MAX_FILE_BYTES,
  readBytes,
  readFilePart,
} from "./file.js";
export { isText } from "./kinds.js";
export { withLongIdsAsText } from "./long-ids.js";
export type { DomNode } from "./markup/hidden.js";
export { type Article, articleText, htmlText, visibleDocument } from "./markup/html.js";
export { type Mail, parseMail } from "./markup/mail.js";
export { positionOf } from "./position.js";
export { readDocument, readSheets } from "./read.js";
export { renderPage } from "./render.js";
export { isOffLimits, locate, type Place } from "./root.js";
export { sentences } from "./sentences.js";
export type {
  Box,
  Document,
  DocumentSource,
  Page,
  Picture,
  Position,
  ReadOptions,
  Sheet,
  SheetRow,
  Span,
} from "./types.js";
export { walk } from "./walk.js";
