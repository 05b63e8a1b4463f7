import type { Json, JsonSchema } from "./base/json.js";

export interface TextPart {
  type: "text";
  text: string;
}

/** An image, a PDF, a mail or another document. */
export interface FilePart {
  type: "file";
  mediaType: string;
  data: Uint8Array;
  name?: string;
  /** Set on a PDF that goes to the model as it is, to bound its cost. */
  pages?: number;
}

export interface ToolCall {
  id: string;
  name: string;
  /** As the model wrote them: the contract reads and repairs them. */
  arguments: string;
}

export interface ToolResult {
  id: string;
  name: string;
  text: string;
  failed?: boolean;
}

/** One turn of a conversation, as a `Model` is given it. */
export type Message =
  | { role: "system"; text: string }
  | { role: "user"; parts: (TextPart | FilePart)[] }
  | { role: "assistant"; text: string; toolCalls?: ToolCall[]; carry?: Json }
  | { role: "tool"; results: ToolResult[] };

/** Adds words to the end of the system message, or makes one of them. */
export function withInstructions(messages: Message[], instructions: string): Message[] {
  const [first, ...rest] = messages;
  return first?.role === "system"
    ? [{ role: "system", text: `${first.text}\n\n${instructions}` }, ...rest]
    : [{ role: "system", text: instructions }, ...messages];
}

/** How hard a model thinks before it answers. `max` is the most that it has. */
export type Reasoning = "none" | "low" | "medium" | "high" | "max";

/** Further settings, by provider and then in that provider's own spelling. */
export type ProviderOptions = Record<string, Record<string, Json>>;

/** One request to a `Model`. */
export interface ModelRequest {
  /** The name of the ask or agent that is calling. */
  stepName: string;
  messages: Message[];
  /** Reasoning included. */
  maxOutputTokens: number;
  temperature?: number;
  /** One of the model's `reasoningLevels`. Without it, the model does as it is used to. */
  reasoning?: Reasoning;
  /** Those that were given for this model's provider. */
  providerOptions?: Record<string, Json>;
  /** Asks for the probability of each token of the reply. */
  probabilities?: boolean;
  /** A later request will probably begin with all of this one, so it is worth caching. */
  continues?: boolean;
  /** The adapter picks the mode, lowers the schema, and words it in the prompt where needed. */
  schema?: { name: string; json: JsonSchema };
  tools?: { name: string; description: string; input: JsonSchema }[];
  signal: AbortSignal;
  /**
   * Takes the request to the provider in place of HTTP, as a provider's batch does, and gives the
   * provider's answer. What it throws is thrown on. Only a model named by a string uses it.
   */
  carrier?: (request: {
    path: string;
    body: Json;
    betas?: string;
  }) => Promise<{ status: number; body: Json }>;
  /** When set, the reply is streamed. Reasoning is left out. */
  onText?: (delta: string) => void;
  /** Told, before any text, how to turn a partial value of the lowered schema into ours. */
  onLift?: (lift: (partial: unknown) => unknown) => void;
}

/** Cached and written tokens are parts of the input; reasoning is part of the output. */
export interface TokenUsage {
  inputTokens: number;
  outputTokens: number;
  cachedInputTokens?: number;
  cacheWriteTokens?: number;
  reasoningTokens?: number;
}

/** Why a model stopped writing. `length` means that it reached the output cap. */
export type Finish = "stop" | "tool_calls" | "length" | "refusal" | "content_filter";

/** How the schema reached the model: enforced, JSON syntax only, or in the prompt alone. */
export type Mode = "native" | "json" | "prompt";

/** The tokens of a reply's `text`, in order: the length of each, and the log of its probability. */
export interface Probabilities {
  lengths: number[];
  logprobs: number[];
}

/** A piece of a reply. The text is empty where a token ends in the middle of a character. */
export interface Token {
  text: string;
  /** The natural logarithm of its probability. */
  logprob: number;
}

export const MAX_REPLY_BYTES = 16 * 1024 * 1024;

/** What a `Model` gives for one request. */
export interface ModelReply {
  /** Exactly what the model wrote. For a refusal, its reason. */
  text: string;
  /** The same answer as JSON text in the original schema's shape, if lowering changed it. */
  lifted?: string;
  toolCalls?: ToolCall[];
  /** Opaque signatures and reasoning that the provider wants back in the next turn. */
  carry?: Json;
  finish: Finish;
  /** Absent when the provider reported none. Never made up. */
  usage?: TokenUsage;
  probabilities?: Probabilities;
  /** Set where the server took only a lower output cap than the request's. */
  cap?: number;
  mode?: Mode;
  /** What the adapter appended to the system message, so that the exact prompt can be shown. */
  addedInstructions?: string;
}

/** What a model can do, which decides how it is asked. */
export interface Abilities {
  /** Has native tool calls. Without them, tools are offered through a schema. */
  tools: boolean;
  /** Takes tools and a schema in one request and still calls the tools. */
  toolsWithSchema: boolean;
  /** Enforces a schema while it writes. */
  nativeSchema: boolean;
  vision: boolean;
  /** Reads PDF files itself. Otherwise it is given their text. */
  pdf: boolean;
  /** The most pages that it reads so. */
  pdfPages?: number;
  /** Thinks before it answers, unless told not to. */
  reasoning: boolean;
  /** The levels that it can be set to. One that does not think also takes `none`. */
  reasoningLevels: Reasoning[];
  /** Can give the probabilities of its tokens. */
  probabilities: boolean;
  /** Has under 10 billion parameters, and so does better with short prompts and plain formats. */
  small: boolean;
  contextTokens?: number;
}

/** Dollars per million tokens. */
export interface Price {
  input: number;
  output: number;
}

/**
 * `details` of a `provider` or `context_overflow` error from `generate`.
 * Bad keys, spent quota and unknown models also carry `setup: true`.
 */
export interface ProviderFault {
  kind: "rate_limit" | "server" | "network" | "auth" | "quota" | "model" | "context" | "request";
  retryable: boolean;
  /** True when the provider clearly did no work. Otherwise the reservation is charged. */
  rejected: boolean;
  status?: number;
  retryAfterSeconds?: number;
  /** What a reply that had to be thrown away was billed. */
  usage?: TokenUsage;
  setup?: boolean;
}

/**
 * A model. Give one of your own wherever a model's name goes. It need not retry, count money or
 * check its replies. To have a call tried again, throw a `RunError` with the code `provider` and a
 * `ProviderFault` as its details.
 *
 * @example
 * const parrot: Model = {
 *   id: "mine/parrot",
 *   abilities: {},
 *   price: { input: 0, output: 0 },
 *   generate: async () => ({ text: "Hello", finish: "stop" }),
 * };
 * await ask({ model: parrot, prompt: "Say hello." });
 */
export interface Model {
  /** `provider/name`, as resolved: plain `local` becomes the model that was chosen. */
  readonly id: string;
  /** It lacks those that are left out. */
  readonly abilities: Partial<Abilities>;
  /** Set by models that know their own price, such as $0 on this machine. */
  readonly price?: Price;
  /** As an engine's model, it answers for every model that the code names, as a test needs. */
  readonly replacesAll?: boolean;
  /** The time that one call may take. Default: `SURETY_MODEL_TIMEOUT`, else ten minutes or more. */
  readonly timeoutSeconds?: number;
  /** Downloads or loads what the model needs, before anything is reserved. Safe to repeat. */
  prepare?(signal: AbortSignal): Promise<void>;
  generate(request: ModelRequest): Promise<ModelReply>;
}

/** Any AI SDK language model object, of specification v2 or later. */
export interface LanguageModelObject {
  readonly specificationVersion: string;
  readonly provider: string;
  readonly modelId: string;
}

/** What `modelAt()` gives. Its address and key are not among its fields, and so never stored. */
export interface AddressedModel {
  readonly id: string;
  readonly addressed: true;
}

/** `provider/name`, `modelAt()`, a model of your own, or an AI SDK model object. */
export type ModelSpec = string | AddressedModel | Model | LanguageModelObject;

/** What `rateLimit()` gives. */
export interface RateLimit {
  pace(signal: AbortSignal): Promise<void>;
}

/** How a step's model is called. A run takes these too, for the steps that have none of their own. */
export interface ModelControls {
  /** Take over, in this order, on an outage, a rate limit that lasts, or a context too small. */
  fallback?: ModelSpec[];
  /** A model that lacks this level is refused. */
  reasoning?: Reasoning;
  /** Such as `{ openai: { service_tier: "flex" } }`. Each model is sent its own provider's. */
  providerOptions?: ProviderOptions;
}

/** Turns texts into vectors. Give one of your own wherever an embedding model's name goes. */
export interface EmbeddingModel extends Pick<Model, "id" | "price" | "prepare" | "timeoutSeconds"> {
  /** Gives a vector for each text, in order. Without `inputTokens`, the worst case is charged. */
  embed(request: {
    texts: string[];
    dimensions?: number;
    signal: AbortSignal;
  }): Promise<{ vectors: ArrayLike<number>[]; inputTokens?: number }>;
}

/** `provider/name`, an embedding model of your own, or one of the AI SDK. */
export type EmbeddingSpec = string | EmbeddingModel | LanguageModelObject;

/** A message for the user while a model is set up. With `total`, it is a progress bar. */
export interface Progress {
  text: string;
  done?: number;
  total?: number;
}
