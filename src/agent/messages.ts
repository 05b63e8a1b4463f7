import type { Message, ModelReply } from "../core/model.js";
import { wordsOf } from "./files.js";
import type { TranscriptMessage } from "./types.js";

export function user(text: string): Message {
  return { role: "user", parts: [{ type: "text", text }] };
}

export function assistant({
  text,
  toolCalls,
  carry,
}: Pick<ModelReply, "text" | "toolCalls" | "carry">): Message {
  // Some providers refuse a turn that is empty.
  return {
    role: "assistant",
    text: text.trim() || toolCalls?.length ? text : "(nothing)",
    toolCalls,
    carry,
  };
}

/** A message's words. Tool calls are written as a model without native ones writes them. */
export function textOf(message: Message): string {
  switch (message.role) {
    case "system":
      return message.text;
    case "user":
      return message.parts.map(wordsOf).join("\n\n");
    case "assistant": {
      const calls = (message.toolCalls ?? []).map(
        (call) => `{"tool":${JSON.stringify(call.name)},"arguments":${call.arguments || "{}"}}`,
      );
      return [message.text, ...calls].filter(Boolean).join("\n");
    }
    case "tool":
      return message.results
        .map(({ name, text, failed }) => `${failed ? "Error from" : "Result of"} ${name}:\n${text}`)
        .join("\n\n");
  }
}

/** A conversation as plain text, one message for each turn and each tool result. */
export function transcriptOf(messages: Message[]): TranscriptMessage[] {
  return messages.flatMap((message): TranscriptMessage[] =>
    message.role === "tool"
      ? message.results.map(({ name, text, failed }) => ({
          role: "tool",
          content: text,
          tool: name,
          ...(failed && { failed }),
        }))
      : [{ role: message.role, content: textOf(message) }],
  );
}

/** Keeps the start and the end of a long text, and says how much is left out. */
export function abridge(text: string, most: number): string {
  if (text.length <= most) return text;
  const head = Math.ceil(most * 0.8);
  const note = `\n[… ${text.length - most} of ${text.length} characters left out …]\n`;
  // A cut may fall inside a surrogate pair, which providers refuse.
  return (text.slice(0, head) + note + text.slice(text.length - (most - head))).toWellFormed();
}
