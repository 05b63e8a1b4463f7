import { type Attributes, SpanKind } from "@opentelemetry/api";
import { NANO_PER_USD } from "../../core/budget/spend.js";
import type { StepEnded, StepStarted } from "../../core/journal/entries.js";
import type { Message, ModelReply } from "../../core/model.js";

/** Where the conventions' name for a provider differs from ours. */
const PROVIDER_NAMES = new Map([
  ["google", "gcp.gemini"],
  ["gemini", "gcp.gemini"],
  ["mistral", "mistral_ai"],
  ["xai", "x_ai"],
]);

const FINISH_REASONS = new Map([
  ["tool_calls", "tool_call"],
  ["refusal", "content_filter"],
]);

interface SpanStart {
  name: string;
  kind: SpanKind;
  attributes: Attributes;
}

export function describeStep(started: StepStarted): SpanStart {
  const { kind, name } = started;
  switch (kind) {
    case "model":
      return describeCall(started);
    case "tool":
      return operation("execute_tool", name, {
        "gen_ai.tool.name": name,
        "gen_ai.tool.type": "function",
      });
    case "ask":
    case "agent":
      return operation("invoke_agent", name, {
        "gen_ai.agent.name": name,
        "gen_ai.output.type": started.schema ? "json" : "text",
      });
    case "workflow":
      return operation("invoke_workflow", name, { "gen_ai.agent.name": name });
    default:
      return { name: `${kind} ${name}`, kind: SpanKind.INTERNAL, attributes: {} };
  }
}

function describeCall({ model: id = "", maxOutputTokens, settings }: StepStarted): SpanStart {
  const [provider = "", ...rest] = id.split("/");
  const model = rest.join("/") || id;
  const isEmbedding = settings?.texts !== undefined;
  const call = operation(isEmbedding ? "embeddings" : "chat", model, {
    "gen_ai.provider.name": PROVIDER_NAMES.get(provider) ?? provider,
    "gen_ai.request.model": model,
    "gen_ai.request.max_tokens": isEmbedding ? undefined : maxOutputTokens,
  });
  return provider === "local" ? call : { ...call, kind: SpanKind.CLIENT };
}

function operation(name: string, subject: string, attributes: Attributes): SpanStart {
  return {
    name: `${name} ${subject}`,
    kind: SpanKind.INTERNAL,
    attributes: { "gen_ai.operation.name": name, ...attributes },
  };
}

export function endAttributes({ kind }: StepStarted, ended: StepEnded): Attributes {
  const { charge, report } = ended;
  const reply = kind === "model" ? (ended.value as ModelReply | undefined) : undefined;
  const usage = reply?.usage;

  return {
    "gen_ai.response.finish_reasons": reply && [reply.finish],
    "gen_ai.usage.input_tokens": usage?.inputTokens,
    "gen_ai.usage.output_tokens": usage?.outputTokens,
    "gen_ai.usage.cache_read.input_tokens": usage?.cachedInputTokens,
    "gen_ai.usage.cache_write.input_tokens": usage?.cacheWriteTokens,
    "gen_ai.usage.reasoning.output_tokens": usage?.reasoningTokens,
    "surety.cost.usd": charge?.nanoUsd == null ? undefined : charge.nanoUsd / NANO_PER_USD,
    "surety.attempts": report?.attempts.length,
    "surety.repairs": report && (report.attempts.at(-1)?.repairs?.length ?? 0),
  };
}

/** Prompts, replies and a tool's arguments and result, which are recorded only on request. */
export function contentAttributes(
  started: StepStarted,
  messages: Message[] | undefined,
  { value }: StepEnded,
): Attributes {
  if (started.kind === "tool") {
    return {
      "gen_ai.tool.call.arguments": JSON.stringify(started.input),
      "gen_ai.tool.call.result": JSON.stringify(value),
    };
  }
  if (started.kind !== "model") return {};

  const reply = value as ModelReply | undefined;
  const output = reply && {
    ...chatMessage({ ...reply, role: "assistant" }),
    finish_reason: FINISH_REASONS.get(reply.finish) ?? reply.finish,
  };
  return {
    "gen_ai.input.messages": messages && JSON.stringify(messages.map(chatMessage)),
    "gen_ai.output.messages": output && JSON.stringify([output]),
  };
}

function chatMessage(message: Message): { role: string; parts: object[] } {
  return { role: message.role, parts: partsOf(message) };
}

function partsOf(message: Message): object[] {
  const text = (content: string) => (content === "" ? [] : [{ type: "text", content }]);
  switch (message.role) {
    case "system":
      return text(message.text);
    case "user":
      // A file's bytes would overflow most collectors, so it is only named.
      return message.parts.flatMap((part) =>
        text(part.type === "text" ? part.text : `[${part.name ?? part.mediaType}]`),
      );
    case "assistant": {
      const calls = (message.toolCalls ?? []).map((call) => ({ type: "tool_call", ...call }));
      return [...text(message.text), ...calls];
    }
    case "tool":
      return message.results.map(({ id, text }) => ({
        type: "tool_call_response",
        id,
        response: text,
      }));
  }
}
