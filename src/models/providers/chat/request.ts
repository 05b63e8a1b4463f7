import type { FilePart, Message, TextPart } from "../../../core/model.js";
import { merged } from "../pass-through.js";
import { openAiEffort } from "../reasoning.js";
import { argumentsOf, carryFor, textToSend } from "../sdk/prompt.js";
import type { Call } from "../wire.js";

const CACHE = { type: "ephemeral" };

/** The body of a request to Chat Completions. */
export function chatBody(provider: string, name: string, call: Call, stream: boolean): object {
  const { format, reasoning } = call;
  const id = `${provider}/${name}`;
  const body: Record<string, unknown> = {
    model: name,
    // With a computed key, V8 builds the object field by field at every call.
    max_tokens: call.newCapName ? undefined : call.maxOutputTokens,
    max_completion_tokens: call.newCapName ? call.maxOutputTokens : undefined,
    temperature: call.temperature,
    response_format: format && responseFormat(format),
    messages: call.messages.flatMap((message) => toChat(message, id, call.cacheAfter)),
    tools: call.tools?.map(({ name, description, input: { $schema, ...parameters } }) => ({
      type: "function",
      function: { name, description, parameters },
    })),
    logprobs: call.probabilities || undefined,
    stream: stream || undefined,
    // Mistral reports usage unasked, and rejects fields that it does not know.
    stream_options: stream && provider !== "mistral" ? { include_usage: true } : undefined,
  };

  if (provider === "openrouter") {
    // Without this, a route that lacks schemas or tools ignores them.
    body.provider = { require_parameters: true };
    if (reasoning) body.reasoning = { effort: reasoning };
    if (call.cacheAll) body.cache_control = CACHE;
  } else if (reasoning) {
    body.reasoning_effort = openAiEffort(name, reasoning);
  }
  return call.providerOptions ? merged(body, call.providerOptions) : body;
}

function responseFormat({ name, schema, strict = true }: NonNullable<Call["format"]>): object {
  return schema
    ? { type: "json_schema", json_schema: { schema, strict, name } }
    : { type: "json_object" };
}

function toChat(message: Message, id: string, cacheAfter: object | undefined): object[] {
  const content = (text: string): unknown =>
    message === cacheAfter ? [{ type: "text", text, cache_control: CACHE }] : text;

  switch (message.role) {
    case "system":
      return [{ role: "system", content: content(message.text) }];
    case "user": {
      const [first, second] = message.parts;
      const isPlain = first?.type === "text" && !second && first !== cacheAfter;
      const parts = isPlain ? first.text : message.parts.map((part) => toPart(part, cacheAfter));
      return [{ role: "user", content: parts }];
    }
    case "assistant": {
      const text = textToSend(message);
      return [{ role: "assistant", content: text ? content(text) : null, ...turnOf(message, id) }];
    }
    default:
      return message.results.map(({ id, text }) => ({
        role: "tool",
        tool_call_id: id,
        content: text,
      }));
  }
}

function toPart(part: TextPart | FilePart, cacheAfter: object | undefined): object {
  const cache_control = part === cacheAfter ? CACHE : undefined;
  if (part.type === "text") return { type: "text", text: part.text, cache_control };

  const url = `data:${part.mediaType};base64,${Buffer.from(part.data).toString("base64")}`;
  return part.mediaType === "application/pdf"
    ? {
        type: "file",
        file: { filename: part.name ?? "document.pdf", file_data: url },
        cache_control,
      }
    : { type: "image_url", image_url: { url }, cache_control };
}

/** A turn's calls, and the reasoning and signatures that its server wants back. */
function turnOf(message: Message & { role: "assistant" }, modelId: string): object {
  const carry = carryFor(message, modelId);
  const calls = message.toolCalls?.map((call) => {
    const thought_signature = carry?.calls[call.id]?.google?.thoughtSignature;
    return {
      id: call.id,
      type: "function",
      function: { name: call.name, arguments: JSON.stringify(argumentsOf(call)) },
      extra_content: thought_signature && { google: { thought_signature } },
    };
  });
  return {
    reasoning_content: carry?.reasoning.map(({ text }) => text).join("") || undefined,
    tool_calls: calls?.length ? calls : undefined,
    ...carry?.message?.openaiCompatible,
  };
}
