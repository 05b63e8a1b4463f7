import { invalidInput } from "../../core/base/errors.js";
import type { FilePart, Message, TextPart } from "../../core/model.js";
import type { Source } from "./catalog.js";
import type {
  ChatItem,
  ChatWrapper,
  LlamaModel,
  LlamaModule,
  TokenId,
  Tokenizer,
} from "./llama.js";

/** Thinking is turned off: a reply that opens with `<think>` cannot follow a JSON grammar. */
export function chatFormat(library: LlamaModule, model: LlamaModel, source: Source): ChatWrapper {
  return library.resolveChatWrapper(model, {
    type: source.chatFormat ?? "auto",
    warningLogs: false,
    customWrapperSettings: {
      qwen: { thoughts: "discourage" },
      jinjaTemplate: { additionalRenderParameters: { enable_thinking: false } },
    },
  });
}

/** What all calls of a step share comes first, so that the model reads it once. */
export function chatItems(messages: Message[], addedInstructions?: string): ChatItem[] {
  const system = messages.flatMap((message) => (message.role === "system" ? [message.text] : []));
  if (addedInstructions) system.push(addedInstructions);

  const turns = messages.flatMap((message): ChatItem[] => {
    switch (message.role) {
      case "user":
        return [{ type: "user", text: message.parts.map(partText).join("\n\n") }];
      case "assistant": {
        // Native calls are met only in a run that began on another model.
        const calls = message.toolCalls?.map((call) => `${call.name}(${call.arguments})`) ?? [];
        return [{ type: "model", response: [[message.text, ...calls].join("\n")] }];
      }
      case "tool": {
        const results = message.results.map(({ name, text }) => `${name} returned: ${text}`);
        return [{ type: "user", text: results.join("\n\n") }];
      }
      default:
        return [];
    }
  });
  return system.length > 0 ? [{ type: "system", text: system.join("\n\n") }, ...turns] : turns;
}

function partText(part: TextPart | FilePart): string {
  if (part.type === "text") return part.text;
  throw invalidInput(
    `Local models read only text, and ${part.name ?? "a file"} is ${part.mediaType}. ` +
      "Use a model that can read it.",
  );
}

export function promptTokens(model: LlamaModel, chat: ChatWrapper, items: ChatItem[]): TokenId[] {
  // llama.cpp keeps control tokens out of plain text, but not added ones such as `</think>`.
  const asText = (token: TokenId): TokenId[] => {
    if (!model.getTokenAttributes(token).userDefined) return [token];
    const text = model.detokenize([token], true);
    if (!/^<.+>$/.test(text)) return [token];
    return ["<", text.slice(1)].flatMap((half) => model.tokenizer(half, false, "trimLeadingSpace"));
  };
  const tokenizer: Tokenizer = (text, special, trim) => {
    const tokens = model.tokenizer(text, special, trim);
    return special ? tokens : tokens.flatMap(asText);
  };

  const chatHistory: ChatItem[] = [...items, { type: "model", response: [] }];
  return chat.generateContextState({ chatHistory }).contextText.tokenize(tokenizer);
}
