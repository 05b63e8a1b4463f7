import type { FilePart, Message, ModelRequest } from "../core/model.js";

// No tokenizer makes more tokens than there are bytes. The rest allows for what providers add.
const PER_REQUEST = 24;
const PER_MESSAGE = 8;
const PER_TOOL = 32;
const TOOL_PREAMBLE = 700;

/** Pictures are scaled down before they are sent, since some models would keep their full size. */
const PER_IMAGE = 8_000;
/** This family counts about 33 times the tokens for an image, at a 33rd of the price. */
const PER_IMAGE_4O_MINI = 48_200;
/** A PDF page is read as a picture and as its text. */
const TEXT_PER_PAGE = 3_000;

const schemaBytes = new WeakMap<object, number>();

function jsonBytes(schema: object): number {
  let bytes = schemaBytes.get(schema);
  if (bytes === undefined) {
    bytes = Buffer.byteLength(JSON.stringify(schema));
    schemaBytes.set(schema, bytes);
  }
  return bytes;
}

function fileBound(file: FilePart, modelId: string): number {
  const perImage = modelId.includes("gpt-4o-mini") ? PER_IMAGE_4O_MINI : PER_IMAGE;
  return file.pages === undefined ? perImage : file.pages * (perImage + TEXT_PER_PAGE);
}

function messageBound(message: Message, modelId: string): number {
  switch (message.role) {
    case "system":
      return Buffer.byteLength(message.text);
    case "user":
      return sum(message.parts, (part) =>
        part.type === "text" ? Buffer.byteLength(part.text) : fileBound(part, modelId),
      );
    case "assistant": {
      const { text, toolCalls, carry } = message;
      const rest = toolCalls || carry ? JSON.stringify([toolCalls, carry]) : "";
      return Buffer.byteLength(text) + Buffer.byteLength(rest);
    }
    case "tool":
      return sum(message.results, (r) => PER_TOOL + Buffer.byteLength(r.id + r.name + r.text));
  }
}

/** The most tokens that these messages can take. */
export function messagesBound(messages: Message[], modelId: string): number {
  return sum(messages, (message) => PER_MESSAGE + messageBound(message, modelId));
}

/** The most tokens that a request can take apart from its messages. */
export function frameBound({ schema, tools = [] }: Pick<ModelRequest, "schema" | "tools">): number {
  const toolBytes = sum(
    tools,
    (tool) => PER_TOOL + Buffer.byteLength(tool.name + tool.description) + jsonBytes(tool.input),
  );
  return (
    PER_REQUEST +
    (schema ? PER_MESSAGE + jsonBytes(schema.json) : 0) +
    (tools.length > 0 ? TOOL_PREAMBLE + toolBytes : 0)
  );
}

/** For what has to fit. Ordinary text has about four; code and other scripts have fewer. */
export const BYTES_PER_TOKEN = 3;

/** A guess on the high side, for a request that has to fit a context. */
export function ampleTokens(request: Pick<ModelRequest, "messages" | "schema" | "tools">): number {
  return (frameBound(request) + messagesBound(request.messages, "")) / BYTES_PER_TOKEN;
}

const LIKELY_BYTES_PER_TOKEN = 3.7;
/** And for a picture. */
const LIKELY_PER_PAGE = 2_000;

/** A guess at what a provider will count, where the bounds above give the most. */
export function likelyTokens(request: Pick<ModelRequest, "messages" | "schema" | "tools">): number {
  const parts = request.messages.flatMap((each) => (each.role === "user" ? each.parts : []));
  const files = parts.filter((part) => part.type === "file");
  const bound = frameBound(request) + messagesBound(request.messages, "");
  const text = (bound - sum(files, (file) => fileBound(file, ""))) / LIKELY_BYTES_PER_TOKEN;
  return Math.ceil(text + sum(files, ({ pages = 1 }) => pages * LIKELY_PER_PAGE));
}

function sum<T>(items: T[], size: (item: T) => number): number {
  return items.reduce((total, item) => total + size(item), 0);
}
