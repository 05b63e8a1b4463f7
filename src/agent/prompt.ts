import { setupError } from "../core/base/errors.js";
import { isRecord } from "../core/base/json.js";
import type { FilePart, Message, TextPart } from "../core/model.js";
import type { Scope } from "../core/steps/scope.js";
import type { ChatMessage, Prompt, PromptItem } from "../core/steps/types.js";
import { attach } from "./files.js";
import { functionName } from "./toolbox.js";
import { asPlainText } from "./written-calls.js";

type Part = TextPart | FilePart;

/** Providers need a user turn, even where the instructions say everything. */
const NO_PROMPT = "Begin.";

export function promptItems(prompt: Prompt): PromptItem[] {
  const items = Array.isArray(prompt) ? prompt : [prompt];
  const fits = (item: unknown): boolean =>
    typeof item === "string" ||
    (isRecord(item) && (item.data instanceof Uint8Array || typeof item.content === "string"));
  if (!items.every(fits)) {
    throw setupError("A prompt is text, or a list of texts, files and { role, content } messages.");
  }
  for (const item of items) if (typeof item !== "string" && isChat(item)) checkRole(item.role);
  return items;
}

/** A system turn is refused too: whoever writes a served agent's input must not instruct it. */
function checkRole(role: string): void {
  if (role === "user" || role === "assistant") return;
  throw setupError(
    `A message in a prompt has the role "user" or "assistant", not ${JSON.stringify(role)}. ` +
      "Give a system message as instructions, and a tool's result as the user's text.",
  );
}

/** The opening messages of a conversation. Earlier calls are text, unless it `callsTools`. */
export async function openingMessages(
  scope: Scope,
  instructions: string | undefined,
  items: PromptItem[],
  callsTools = false,
): Promise<Message[]> {
  const messages: Message[] = instructions ? [{ role: "system", text: instructions }] : [];

  function addPart(part: Part): void {
    if (part.type === "text" && part.text.trim() === "") return;
    const last = messages.at(-1);
    if (last?.role === "user") last.parts.push(part);
    else messages.push({ role: "user", parts: [part] });
  }

  for (const item of items) {
    if (typeof item === "string") addPart({ type: "text", text: item });
    else if (isChat(item) && item.role === "user") addPart({ type: "text", text: item.content });
    else if (isChat(item)) {
      const said = saidBy(item, messages.length);
      messages.push(...(callsTools ? said : asPlainText(said)));
    } else addPart(await attach(scope, item));
  }
  if (messages.at(-1)?.role !== "user") addPart({ type: "text", text: NO_PROMPT });
  return messages;
}

function saidBy({ content: text, toolCalls = [] }: ChatMessage, at: number): Message[] {
  if (!Array.isArray(toolCalls)) throw setupError("Give a message's toolCalls as a list.");
  if (toolCalls.length === 0) return [{ role: "assistant", text }];

  const each = toolCalls.map(({ name, input, result, failed }, index) => {
    // Nine letters and digits, which is all that Mistral takes.
    const id = `h${String(at * 1000 + index).padStart(8, "0")}`;
    const head = { id, name: functionName(String(name)) };
    const given = JSON.stringify(isRecord(input) ? input : { input });
    return {
      call: { ...head, arguments: given },
      result: { ...head, text: String(result), failed },
    };
  });
  return [
    { role: "assistant", text, toolCalls: each.map(({ call }) => call) },
    { role: "tool", results: each.map(({ result }) => result) },
  ];
}

export function isFile(item: PromptItem): item is FilePart {
  return typeof item !== "string" && "data" in item;
}

function isChat(item: FilePart | ChatMessage): item is ChatMessage {
  return "content" in item;
}
