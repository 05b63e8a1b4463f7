import { readFileSync } from "node:fs";
import { sharedPath } from "../support/needs.js";

export const SPECS = {
  anthropic: "anthropic/claude-sonnet-4-6",
  gemini: "google/gemini-3-flash",
  gpustack: "openai/qwen3",
  ollama: "openai/llama",
  "openai-chat": "openai/gpt-4o",
  "openai-responses": "responses/gpt-5",
  openrouter: "openrouter/maker/model",
};

export function exchanges() {
  return Object.keys(SPECS).flatMap((api) =>
    readFileSync(sharedPath(`provider-http/${api}.jsonl`), "utf8")
      .trim()
      .split("\n")
      .map((line, index) => ({ ...JSON.parse(line), name: `${api} ${index}`, index })),
  );
}

export function isStream(exchange) {
  return exchange.tags.includes("stream");
}

/** What a recorded reply says, read straight from its bytes by the makers' documentation. */
export function meaningOf(exchange) {
  const events = isStream(exchange)
    ? [...exchange.body.matchAll(/^data: ?(\{.*)/gm)].map((match) => JSON.parse(match[1]))
    : [JSON.parse(exchange.body)];
  const { text, tools, stop, usage } = (READERS[exchange.api] ?? chat)(events);

  const [inputTokens, outputTokens, cached, written, reasoning] = usage;
  return {
    text,
    tools,
    finish: FINISHES[stop] ?? (tools.length > 0 ? "tool_calls" : "stop"),
    usage: {
      inputTokens,
      outputTokens,
      cachedInputTokens: cached || undefined,
      cacheWriteTokens: written || undefined,
      reasoningTokens: Math.min(reasoning, outputTokens) || undefined,
    },
  };
}

const FINISHES = {
  length: "length",
  max_tokens: "length",
  MAX_TOKENS: "length",
  max_output_tokens: "length",
  SAFETY: "content_filter",
  MODEL_ARMOR: "content_filter",
};

const READERS = { anthropic, gemini, "openai-responses": responses };

const sum = (...counts) => counts.reduce((total, count) => total + (count ?? 0), 0);
const lastOf = (values) => values.findLast(Boolean);

function chat(events) {
  const choices = events.flatMap((event) => event.choices);
  const messages = choices.map((choice) => choice.message ?? choice.delta);
  const usage = lastOf(events.map((event) => event.usage));
  return {
    text: messages.map((message) => message.content ?? "").join(""),
    tools: messages.flatMap((m) => m.tool_calls ?? []).flatMap((call) => call.function.name || []),
    stop: lastOf(choices.map((choice) => choice.finish_reason)),
    usage: [
      usage.prompt_tokens,
      usage.completion_tokens,
      usage.prompt_tokens_details?.cached_tokens,
      usage.prompt_tokens_details?.cache_write_tokens,
      usage.completion_tokens_details?.reasoning_tokens,
    ],
  };
}

function anthropic(events) {
  const blocks = events.flatMap((e) => e.content ?? e.content_block ?? e.delta ?? []);
  const usage = Object.assign({}, ...events.map((e) => e.usage ?? e.message?.usage));
  const { cache_read_input_tokens: cached, cache_creation_input_tokens: written } = usage;
  // Compaction is billed as an iteration of its own.
  const billed = usage.iterations ?? [usage];
  return {
    text: blocks.map((block) => block.text ?? "").join(""),
    tools: blocks.filter((block) => block.type === "tool_use").map((block) => block.name),
    stop: lastOf(events.map((event) => event.stop_reason ?? event.delta?.stop_reason)),
    usage: [
      sum(...billed.map((each) => each.input_tokens), cached, written),
      sum(...billed.map((each) => each.output_tokens)),
      cached,
      written,
      usage.output_tokens_details?.thinking_tokens,
    ],
  };
}

function gemini(events) {
  const candidates = events.flatMap((event) => event.candidates ?? []);
  const parts = candidates.flatMap((candidate) => candidate.content?.parts ?? []);
  const usage = lastOf(events.map((event) => event.usageMetadata));
  return {
    text: parts.map((part) => (part.thought ? "" : (part.text ?? ""))).join(""),
    tools: parts.flatMap((part) => part.functionCall?.name ?? []),
    stop: lastOf(candidates.map((candidate) => candidate.finishReason)),
    usage: [
      sum(usage.promptTokenCount, usage.toolUsePromptTokenCount),
      sum(usage.candidatesTokenCount, usage.thoughtsTokenCount),
      usage.cachedContentTokenCount,
      0,
      usage.thoughtsTokenCount,
    ],
  };
}

function responses(events) {
  const { output, usage, incomplete_details } = events.at(-1).response ?? events.at(-1);
  const parts = output.flatMap((item) => (item.type === "message" ? item.content : []));
  return {
    text: parts.map((part) => part.text).join(""),
    tools: output.filter((item) => item.type === "function_call").map((item) => item.name),
    stop: incomplete_details?.reason,
    usage: [
      usage.input_tokens,
      usage.output_tokens,
      usage.input_tokens_details?.cached_tokens,
      usage.input_tokens_details?.cache_write_tokens,
      usage.output_tokens_details?.reasoning_tokens,
    ],
  };
}
