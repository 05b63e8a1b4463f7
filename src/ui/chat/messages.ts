import type { ErrorData, Question, RunStatus, Usage } from "../../api.js";

/** A part of a message, as the chat routes write it. */
export interface Part {
  type: string;
  text?: string;
  filename?: string;
  mediaType?: string;
  url?: string;
  title?: string;
  toolCallId?: string;
  state?: string;
  input?: unknown;
  output?: unknown;
  errorText?: string;
  approval?: { id: string; approved?: boolean };
  data?: Question & { answered: boolean };
  providerMetadata?: { surety: { id?: string; text?: string; discarded?: true } };
}

export interface Message {
  id: string;
  role: "user" | "assistant";
  parts: Part[];
  metadata?: {
    run: string;
    status: RunStatus;
    usage?: Usage;
    warnings?: string[];
    error?: ErrorData;
  };
}

type Chunk = Part & { id?: string; delta?: string; toolName?: string; messageId?: string };

const STATES: Record<string, string> = {
  "tool-output-available": "output-available",
  "tool-output-error": "output-error",
  "tool-output-denied": "output-denied",
};

/** The messages with one more chunk of a stream. What ends a reply comes with the stored thread. */
export function withChunk(messages: Message[], chunk: Chunk): Message[] {
  if (chunk.type === "start") {
    const run = chunk.messageId as string;
    const metadata = { run, status: "running" } as const;
    const { parts = [] } = messages.find(({ id }) => id === run) ?? {};
    const others = messages.filter(({ id }) => id !== run);
    return [...others, { id: run, role: "assistant", parts, metadata }];
  }
  const last = messages.at(-1) as Message;
  return [...messages.slice(0, -1), { ...last, parts: partsWith(last.parts, chunk) }];
}

function partsWith(parts: Part[], chunk: Chunk): Part[] {
  const { type, id, toolCallId, providerMetadata } = chunk;
  const isIt = (part: Part) =>
    toolCallId ? part.toolCallId === toolCallId : part.providerMetadata?.surety.id === id;
  const changed = (change: (part: Part) => Partial<Part>) =>
    parts.map((part) => (isIt(part) ? { ...part, ...change(part) } : part));

  switch (type) {
    case "text-start":
      return [...parts, { type: "text", text: "", providerMetadata }];
    case "text-delta":
      return changed(({ text }) => ({ text: `${text}${chunk.delta}` }));
    case "text-end":
      return providerMetadata?.surety.discarded ? parts.filter((part) => !isIt(part)) : parts;
    case "tool-input-available": {
      const call = { ...chunk, type: `tool-${chunk.toolName}`, state: "input-available" };
      return parts.some(isIt) ? changed(() => call) : [...parts, call];
    }
    default: {
      const { output, errorText } = chunk;
      return STATES[type] ? changed(() => ({ state: STATES[type], output, errorText })) : parts;
    }
  }
}
