import { randomUUID } from "node:crypto";
import type { Abilities, Message, Model, ModelReply, ToolCall } from "../../core/model.js";
import { alignTokens, type ListedToken } from "../probabilities.js";
import { ampleTokens } from "../size.js";
import { isSmall } from "../small.js";
import { adapter } from "./adapter.js";
import { classify } from "./classify.js";
import { Failure, failureOf, unfinishedStream } from "./failure.js";
import { ollamaPrice } from "./hosts.js";
import {
  type HttpResponse,
  httpClient,
  jsonHeaders,
  linesOf,
  readAll,
  replyMeter,
} from "./http.js";
import { merged } from "./pass-through.js";
import { compatibleProfile } from "./profiles.js";
import { argumentsOf } from "./sdk/prompt.js";
import type { Call, Endpoint } from "./wire.js";

interface ChatLine {
  error?: unknown;
  message?: {
    content?: string;
    thinking?: string;
    tool_calls?: { id?: string; function: { name: string; arguments?: unknown } }[];
  };
  logprobs?: ListedToken[];
  done?: boolean;
  done_reason?: string;
  prompt_eval_count?: number;
  eval_count?: number;
}

interface Shown {
  capabilities?: string[];
  details?: { parameter_size?: string };
  model_info?: Record<string, number | string>;
}

type Ask = (path: string, body: object, signal?: AbortSignal) => Promise<HttpResponse>;

const SMALLEST_CONTEXT = 8192;
/** For a server that does not say how much the model takes. */
const ASSUMED_LARGEST_CONTEXT = 131_072;

const SHOW_MS = 5_000;

/** Ollama through its own API, since its `/v1` cannot set the context size and drops input. */
export async function ollamaModel(
  name: string,
  endpoint: Endpoint,
  signal?: AbortSignal,
): Promise<Model> {
  const post = httpClient(endpoint.url);
  const headers = jsonHeaders(endpoint.key);
  const ask: Ask = (path, body, signal) =>
    post(path, headers, JSON.stringify({ model: name, ...body }), signal);

  const abilities = await showAbilities(ask, signal);
  const largest = Math.min(
    abilities.contextTokens ?? Number.POSITIVE_INFINITY,
    Number(process.env.OLLAMA_CONTEXT_LENGTH) || abilities.contextTokens || ASSUMED_LARGEST_CONTEXT,
  );
  // Each change of size reloads the model, so it only ever doubles.
  let size = Math.min(SMALLEST_CONTEXT, largest);

  async function wire(call: Call): Promise<ModelReply> {
    let needed = ampleTokens(call) + call.maxOutputTokens;
    for (;;) {
      while (size < Math.min(needed, largest)) size = Math.min(size * 2, largest);
      const sent = size;
      try {
        return await readChat(
          await ask("/api/chat", chatBody(call, sent), call.signal),
          call,
          sent,
        );
      } catch (error) {
        const { fault } = classify(failureOf(error).facts);
        if (fault.kind !== "context" || !fault.rejected || sent >= largest) throw error;
        needed = sent * 2;
      }
    }
  }

  const profile = compatibleProfile(name, { small: isSmall(name) ?? true, ...abilities });
  return {
    ...adapter(`ollama/${name}`, profile, wire, endpoint),
    price: ollamaPrice(name, endpoint),
  };
}

async function showAbilities(ask: Ask, signal?: AbortSignal): Promise<Partial<Abilities>> {
  const limit = AbortSignal.any([AbortSignal.timeout(SHOW_MS), ...(signal ? [signal] : [])]);
  try {
    const shown: Shown = JSON.parse((await readAll(await ask("/api/show", {}, limit))).toString());
    const { capabilities, model_info: info = {} } = shown;
    const contextTokens = Number(info[`${info["general.architecture"]}.context_length`]);
    const small = isSmall(shown.details?.parameter_size ?? "");
    return {
      ...(small !== undefined && { small }),
      ...(contextTokens > 0 && { contextTokens }),
      ...(capabilities && {
        tools: capabilities.includes("tools"),
        vision: capabilities.includes("vision"),
        reasoning: capabilities.includes("thinking"),
        ...(!capabilities.includes("thinking") && { reasoningLevels: [] }),
      }),
    };
  } catch {
    signal?.throwIfAborted();
    // If the server is down or lacks the model, the call itself says so, and can be retried.
    return {};
  }
}

function chatBody(call: Call, size: number) {
  const { messages, tools, format, temperature, maxOutputTokens, reasoning } = call;
  const body = {
    messages: messages.flatMap(toOllama),
    tools: tools?.map(({ name, description, input }) => ({
      type: "function",
      function: { name, description, parameters: input },
    })),
    format: format && (format.schema ?? "json"),
    options: { num_ctx: size, num_predict: maxOutputTokens, temperature },
    truncate: false,
    shift: false,
    // Also when nobody listens: a slow model is then not taken for a dead connection.
    stream: true,
    think: reasoning && reasoning !== "none" && (reasoning === "max" ? "high" : reasoning),
    logprobs: call.probabilities || undefined,
  };
  return merged(body, call.providerOptions);
}

function toOllama(message: Message): object[] {
  switch (message.role) {
    case "system":
      return [{ role: "system", content: message.text }];
    case "user": {
      const texts = message.parts.flatMap((part) => (part.type === "text" ? [part.text] : []));
      const images = message.parts.flatMap((part) =>
        part.type === "file" ? [Buffer.from(part.data).toString("base64")] : [],
      );
      return [{ role: "user", content: texts.join("\n\n"), ...(images.length > 0 && { images }) }];
    }
    case "assistant": {
      const tool_calls = message.toolCalls?.map((call) => ({
        id: call.id,
        function: { name: call.name, arguments: argumentsOf(call) },
      }));
      const { thinking } = (message.carry ?? {}) as { thinking?: string };
      return [{ role: "assistant", content: message.text, thinking, tool_calls }];
    }
    default:
      return message.results.map(({ id, name, text }) => ({
        role: "tool",
        content: text,
        tool_name: name,
        tool_call_id: id,
      }));
  }
}

async function readChat(response: HttpResponse, call: Call, size: number): Promise<ModelReply> {
  const count = replyMeter();
  const toolCalls: ToolCall[] = [];
  const tokens: ListedToken[] = [];
  let text = "";
  let thinking = "";
  let last: ChatLine | undefined;

  for await (const json of linesOf(response)) {
    if (!json.trim()) continue;
    const line: ChatLine = JSON.parse(json);
    if (line.error) throw new Failure({ type: "answered", body: line, began: last !== undefined });
    last = line;

    const { content = "", thinking: thought = "", tool_calls } = line.message ?? {};
    count(content + thought);
    tokens.push(...(line.logprobs ?? []));
    text += content;
    thinking += thought;
    if (content) call.onText?.(content);

    for (const { id = `call_${randomUUID()}`, function: called } of tool_calls ?? []) {
      const written = JSON.stringify(called.arguments ?? {});
      count(written);
      toolCalls.push({ id, name: called.name, arguments: written });
    }
  }
  if (!last?.done) throw unfinishedStream();

  const { prompt_eval_count: inputTokens, eval_count: outputTokens = 0 } = last;
  // Older servers ignore `truncate`, and cut the input down to the context.
  if (inputTokens !== undefined && inputTokens >= size) {
    throw new Failure({ type: "answered", body: "the input exceeds the context", began: true });
  }

  const calls = toolCalls.length > 0;
  const probabilities = tokens.length > 0 && alignTokens(text, tokens);
  return {
    text,
    ...(probabilities && { probabilities }),
    finish: last.done_reason === "length" ? "length" : calls ? "tool_calls" : "stop",
    ...(calls && { toolCalls }),
    ...(calls && thinking && { carry: { thinking } }),
    ...(inputTokens !== undefined && { usage: { inputTokens, outputTokens } }),
  };
}
