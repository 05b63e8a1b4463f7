import { setupError } from "../../core/base/errors.js";
import type { EmbeddingSpec, LanguageModelObject, ModelSpec, Price } from "../../core/model.js";
import type { Endpoint } from "./wire.js";

export interface Host {
  url: string;
  /** The variables that may hold the key and the base URL. The first that is set counts. */
  keys: [string, ...string[]];
  urls: [string, ...string[]];
  keyless?: boolean;
}

function host(prefix: string, url: string, differences: Partial<Host> = {}): Host {
  const urls: Host["urls"] = [`${prefix}_BASE_URL`, `${prefix}_API_BASE`];
  return { url, keys: [`${prefix}_API_KEY`], urls, ...differences };
}

/** All but `openai`, `anthropic`, `google` and `ollama` speak OpenAI's Chat Completions. */
export const HOSTS = new Map(
  Object.entries({
    openai: host("OPENAI", "https://api.openai.com/v1"),
    anthropic: host("ANTHROPIC", "https://api.anthropic.com/v1"),
    google: host("GEMINI", "https://generativelanguage.googleapis.com/v1beta", {
      keys: ["GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "GOOGLE_API_KEY"],
      urls: ["GEMINI_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "GEMINI_API_BASE"],
    }),
    openrouter: host("OPENROUTER", "https://openrouter.ai/api/v1"),
    ollama: host("OLLAMA", "http://127.0.0.1:11434", {
      urls: ["OLLAMA_HOST", "OLLAMA_BASE_URL", "OLLAMA_API_BASE"],
      keyless: true,
    }),
    cerebras: host("CEREBRAS", "https://api.cerebras.ai/v1"),
    deepinfra: host("DEEPINFRA", "https://api.deepinfra.com/v1/openai"),
    deepseek: host("DEEPSEEK", "https://api.deepseek.com/v1"),
    fireworks: host("FIREWORKS", "https://api.fireworks.ai/inference/v1"),
    groq: host("GROQ", "https://api.groq.com/openai/v1"),
    lmstudio: host("LMSTUDIO", "http://127.0.0.1:1234/v1", { keyless: true }),
    mistral: host("MISTRAL", "https://api.mistral.ai/v1"),
    moonshot: host("MOONSHOT", "https://api.moonshot.ai/v1"),
    together: host("TOGETHER", "https://api.together.xyz/v1"),
    vllm: host("VLLM", "http://127.0.0.1:8000/v1", { keyless: true }),
    xai: host("XAI", "https://api.x.ai/v1"),
  }),
);

const OLLAMA_PORT = "11434";

/** Other spellings, most of them LiteLLM's, which crews use. */
const ALIASES = new Map([
  ["gemini", "google"],
  ["ollama_chat", "ollama"],
  ["together_ai", "together"],
  ["togetherai", "together"],
  ["fireworks_ai", "fireworks"],
  ["lm_studio", "lmstudio"],
  ["hosted_vllm", "vllm"],
]);

/** A provider's own name, however it was spelt. */
export function providerNamed(spelling: string): string {
  const name = spelling.toLowerCase();
  return ALIASES.get(name) ?? name;
}

/** Whether `provider/name` would find its provider. */
export function hasProvider(spec: string): boolean {
  const { provider } = splitSpec(spec);
  return provider === "local" || HOSTS.has(provider);
}

/** The names that may stand before the slash in `provider/name`. */
export const PROVIDERS: readonly string[] = ["local", ...HOSTS.keys()];

export function splitSpec(spec: string): { provider: string; name: string } {
  const trimmed = spec.trim();
  const first = providerOf(trimmed);
  return { provider: providerNamed(first), name: trimmed.slice(first.length + 1) };
}

export function providerOf(id: string): string {
  const slash = id.indexOf("/");
  return slash < 0 ? id : id.slice(0, slash);
}

/** The id that a model will have. Plain `local` stays, since it is chosen only on first use. */
export function modelId(spec: ModelSpec | EmbeddingSpec): string {
  if (typeof spec === "string") {
    const { provider, name } = splitSpec(spec);
    return name ? `${provider}/${name}` : provider;
  }
  if ("id" in spec && !("modelId" in spec)) return spec.id;
  const { provider = "", modelId: name } = spec as LanguageModelObject;
  return provider === "gateway" ? name : `${provider.split(".")[0]}/${name}`;
}

/** Ollama's `/v1` drops the start of a long input, with no error. Its own API is beside it. */
export function ollamaBehind(endpoint: Endpoint): Endpoint | undefined {
  const { port, pathname } = endpoint.url;
  const isOllama = port === OLLAMA_PORT && pathname === "/v1";
  return isOllama ? { ...endpoint, url: new URL("/", endpoint.url) } : undefined;
}

/** Ollama costs nothing, but for the models that it runs in its own cloud. */
export function ollamaPrice(name: string, { url }: Endpoint): Price | undefined {
  const inCloud = /[-:]cloud$/.test(name) || /(^|\.)ollama\.com$/.test(url.hostname);
  return inCloud ? undefined : { input: 0, output: 0 };
}

export interface Setting {
  variable: string;
  value?: string;
}

export function firstSet(variables: [string, ...string[]]): Setting {
  for (const variable of variables) {
    const value = process.env[variable]?.trim();
    if (value) return { variable, value };
  }
  return { variable: variables[0] };
}

export function endpointOf(provider: string, host: Host, url: Setting, key: Setting): Endpoint {
  // A server of the user's own may need no key.
  if (!key.value && !host.keyless && !url.value) {
    throw setupError(
      `${key.variable} is not set. Set it to your ${provider} key, or use the model "local", which needs none.`,
    );
  }
  if (key.value && /[^ -~]/.test(key.value)) {
    throw setupError(`${key.variable} holds a character that no key has. Copy the key again.`);
  }
  return {
    url: baseUrl(provider, host, url),
    key: key.value,
    keyVariable: key.variable,
    urlVariable: url.variable,
  };
}

function baseUrl(provider: string, host: Host, { variable, value = host.url }: Setting): URL {
  // Ollama's own tools take a bare host or port.
  const bare = provider === "ollama" && !value.includes("://");
  const text = bare ? `http://${value.replace(/^(0\.0\.0\.0)?(?=:|$)/, "127.0.0.1")}` : value;
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) {
    throw setupError(`${variable} must be a URL that starts with http:// or https://.`);
  }

  const url = new URL(text);
  const path = url.pathname.replace(/(\/chat\/completions)?\/*$/, "");
  if (bare && !/:\d+/.test(value)) url.port = OLLAMA_PORT;

  // The makers' own SDKs take these two without the version, and the AI SDK takes them with it.
  if (provider === "anthropic") url.pathname = path.replace(/(\/v1)?$/, "/v1");
  else if (provider === "google") url.pathname = /\/v1\w*$/.test(path) ? path : `${path}/v1beta`;
  else if (provider === "ollama") url.pathname = path.replace(/\/(v1|api)$/, "");
  else url.pathname = path;
  return url;
}
