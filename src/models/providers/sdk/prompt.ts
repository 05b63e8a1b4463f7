import { isRecord, type Json } from "../../../core/base/json.js";
import type { FilePart, Message, ToolCall } from "../../../core/model.js";
import type { Call } from "../wire.js";
import type { Metadata } from "./types.js";

type AssistantMessage = Message & { role: "assistant" };
type Said = { text: string; metadata?: Json };

/** What a reply holds, beside its text and calls, that the provider wants to see again. */
export type Carry = {
  /** Signatures mean nothing to another model, and a run may change models midway. */
  model: string;
  reasoning: Said[];
  /** The provider's options for the whole message, its text, and each call by id. */
  message?: Metadata;
  text?: Json;
  calls: Record<string, Metadata>;
  /** The texts one by one, where the turn's own is not the only one. */
  texts?: Said[];
  /** A letter for each block as it came: `r`easoning, `t`ext or `c`all. */
  order?: string;
  /** A hash of all that came before, for a model that binds its thinking to that. */
  before?: string;
};

const CACHE = {
  anthropic: { cacheControl: { type: "ephemeral" } },
  bedrock: { cachePoint: { type: "default" } },
};

/** Messages in the AI SDK's form. Versions v2 to v4 differ only in how a file holds its data. */
export function toPrompt({ messages, cacheAfter }: Call, version: string, id: string): object[] {
  return messages.map((message) => {
    const converted = toMessage(message, version, id, cacheAfter);
    return message === cacheAfter ? { ...converted, providerOptions: CACHE } : converted;
  });
}

function toMessage(message: Message, version: string, id: string, cacheAfter?: object): object {
  switch (message.role) {
    case "system":
      return { role: "system", content: message.text };
    case "user": {
      const content = message.parts.map((part) => ({
        ...(part.type === "text" ? part : toFile(part, version)),
        ...(part === cacheAfter && { providerOptions: CACHE }),
      }));
      return { role: "user", content };
    }
    case "assistant":
      return toAssistant(message, id);
    default:
      return {
        role: "tool",
        content: message.results.map(({ id, name, text, failed }) => ({
          type: "tool-result",
          toolCallId: id,
          toolName: name,
          output: { type: failed ? "error-text" : "text", value: text },
        })),
      };
  }
}

function toFile({ mediaType, data, name }: FilePart, version: string): object {
  const bare = version === "v2" || version === "v3";
  return { type: "file", mediaType, filename: name, data: bare ? data : { type: "data", data } };
}

export function carryFor({ carry }: AssistantMessage, modelId: string): Carry | undefined {
  return isRecord(carry) && carry.model === modelId ? (carry as Carry) : undefined;
}

/** Anthropic and Gemini refuse an empty turn, which is what a re-ask after an empty reply holds. */
export function textToSend({ text, toolCalls }: AssistantMessage): string {
  return text.trim() ? text : toolCalls?.length ? "" : "(no answer)";
}

function toAssistant(message: AssistantMessage, modelId: string): object {
  const carry = carryFor(message, modelId);
  const blocksOf = (type: string, said: Said[]): object[] =>
    said.map(({ text, metadata }) => ({ type, text, providerOptions: metadata }));

  const text = textToSend(message);
  const blocks: Record<string, object[]> = {
    r: blocksOf("reasoning", carry?.reasoning ?? []),
    t: blocksOf("text", carry?.texts ?? (text ? [{ text, metadata: carry?.text }] : [])),
    c: (message.toolCalls ?? []).map((call) => ({
      type: "tool-call",
      toolCallId: call.id,
      toolName: call.name,
      input: argumentsOf(call),
      providerOptions: carry?.calls[call.id],
    })),
  };

  const ordered = [...(carry?.order ?? "")].flatMap((letter) => blocks[letter]?.shift() ?? []);
  const content = [...ordered, ...Object.values(blocks).flat()];
  return { role: "assistant", content, providerOptions: carry?.message };
}

/** Providers take back only an object, whatever the model wrote. */
export function argumentsOf(call: ToolCall): Record<string, unknown> {
  try {
    const value: unknown = JSON.parse(call.arguments || "{}");
    return isRecord(value) ? value : { arguments: value };
  } catch {
    return { arguments: call.arguments };
  }
}
