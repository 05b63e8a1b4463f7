import { isRecord } from "../../core/base/json.js";
import { retryAfterSeconds } from "../../core/base/retry.js";
import type { ProviderFault } from "../../core/model.js";
import type { Facts, ResponseHeaders } from "./failure.js";

type Kind = ProviderFault["kind"];

const CONTEXT =
  /context_length_exceeded|exceed_context_size|(prompt|input) (is )?too long|maximum (context|prompt) length|input token count.*exceeds|exceed(s|ed)? (the |max )?(available |model's )?context|context (length|window|size) (has been |is )?exceeded|longer than the (context|maximum model) length|greater than the context length|reduce the length of the messages/i;

const SPENT =
  /insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_(exceeded|reached)|billing_(error|hard_limit|not_active)|credit balance is too low|specified (workspace )?API usage limits|insufficient (balance|credits)|"quotaId":"[^"]*PerDay|limit: 0\b/i;

const BAD_KEY = /API_KEY_INVALID|invalid_api_key|API key (not valid|expired)|incorrect API key/i;
const NO_MODEL = /model_not_found|not a valid model|invalid[ _]model|model not exist/i;

/** OpenRouter's types for an input that a model or a filter would not take. */
const DECLINED = /"error_type":\s*"(refusal|content_policy_violation)"/;

/** Groq answers 400 after the model has written something that it cannot parse. */
const MISWRITTEN = /json_validate_failed|tool_use_failed/;

/** Inside a 200 response, an error has a name but no status of its own. */
const STATUS_BY_NAME: [RegExp, number][] = [
  [/rate_limit|slow_down|RESOURCE_EXHAUSTED/, 429],
  [/overloaded|UNAVAILABLE/, 503],
  [/authentication|permission/, 401],
  [/not_found/, 404],
  [/invalid|bad_request/i, 400],
];

/** A gateway that gave up cannot say whether the model behind it went on working. */
const OUTCOME_UNKNOWN = new Set([408, 502, 504, 520, 524]);

/** Says what kind of failure this is, and gives the provider's own words for it. */
export function classify(facts: Facts): { fault: ProviderFault; said: string } {
  if (facts.type === "too_large") {
    return { fault: { kind: "request", retryable: false, rejected: false }, said: "" };
  }
  if (facts.type !== "answered") return { fault: UNANSWERED[facts.type], said: facts.reason };

  const { body, headers = {} } = facts;
  const error = errorIn(body);
  const whole = typeof body === "string" ? body : (JSON.stringify(body) ?? "");
  const said = wording(error) ?? whole;

  const miswritten = MISWRITTEN.test(whole);
  const began = facts.began || miswritten;
  const status = facts.status ?? impliedStatus(error);
  const retryAfterSeconds = waitIn(headers, whole);
  const kind = miswritten
    ? "server"
    : kindOf(status ?? 500, whole, retryAfterSeconds !== undefined);

  const passing = kind === "rate_limit" || (kind === "server" && status !== 501);
  const advice = headers["x-should-retry"];
  const setup = kind === "auth" || kind === "quota" || kind === "model";
  const fault: ProviderFault = {
    kind,
    retryable: advice && !setup && kind !== "context" ? advice === "true" : passing,
    rejected: !began && (status ? !OUTCOME_UNKNOWN.has(status) : kind !== "server"),
    ...(status && { status }),
    ...(passing && retryAfterSeconds !== undefined && { retryAfterSeconds }),
    ...(setup && { setup }),
    ...(facts.usage && { usage: facts.usage }),
  };
  return { fault, said };
}

/** The code for an error that is about this one input, and says nothing of the key or the server. */
export function declineIn(facts: Facts): "refused" | "content_filter" | undefined {
  const type = facts.type === "answered" && JSON.stringify(facts.body)?.match(DECLINED)?.[1];
  return type ? (type === "refusal" ? "refused" : "content_filter") : undefined;
}

const UNANSWERED = {
  unreachable: { kind: "network", retryable: true, rejected: true },
  broken: { kind: "network", retryable: true, rejected: false },
  unreadable: { kind: "server", retryable: false, rejected: false },
  unsendable: { kind: "request", retryable: false, rejected: true },
} satisfies Record<string, ProviderFault>;

function kindOf(status: number, body: string, hasWait: boolean): Kind {
  if (DECLINED.test(body)) return "request";
  if (SPENT.test(body)) return "quota";
  // OpenRouter's 402 with a wait means that too much credit is held by calls in flight.
  if (status === 402) return hasWait ? "rate_limit" : "quota";
  // No wait cures one request that is larger than the limit for a whole minute.
  if (status === 429) return /request too large/i.test(body) ? "request" : "rate_limit";
  if (status === 401 || BAD_KEY.test(body)) return "auth";
  if (CONTEXT.test(body)) return "context";
  if (status === 403) return /moderation|flagged|guardrail/i.test(body) ? "request" : "auth";
  if (status === 404 && /No endpoints found that/i.test(body)) return "request";
  if (status === 404 || NO_MODEL.test(body)) return "model";
  // llama.cpp answers 500 to a picture that its model cannot read, and so may vLLM.
  if (/input is not supported|not a multimodal model/.test(body)) return "request";
  return status >= 500 || status === 408 || status === 409 ? "server" : "request";
}

function errorIn(body: unknown): unknown {
  const outer: unknown = Array.isArray(body) ? body[0] : body;
  if (!isRecord(outer)) return outer;
  return outer.error ?? (isRecord(outer.response) ? outer.response.error : undefined) ?? outer;
}

function wording(error: unknown): string | undefined {
  if (!isRecord(error)) return typeof error === "string" ? error : undefined;

  // OpenRouter keeps the upstream provider's words apart from its own.
  const upstream = isRecord(error.metadata) ? error.metadata.raw : undefined;
  const parts = [error.message ?? error.detail, upstream].filter((p) => typeof p === "string");
  if (parts.length === 0) return undefined;

  const text = parts.join(": ");
  const { param } = error;
  return typeof param === "string" && !text.includes(param) ? `${text} (${param})` : text;
}

function impliedStatus(error: unknown): number | undefined {
  if (!isRecord(error)) return undefined;

  const code = Number(error.code);
  if (code >= 400 && code < 600) return code;
  const names = `${error.code} ${error.type} ${error.status}`;
  return STATUS_BY_NAME.find(([pattern]) => pattern.test(names))?.[1];
}

function waitIn(headers: ResponseHeaders, body: string): number | undefined {
  // The server's own clock is the one that its date goes by.
  const now = Date.parse(String(headers.date)) || Date.now();
  const waits = [
    Number(headers["retry-after-ms"] || undefined) / 1000,
    retryAfterSeconds(headers["retry-after"]?.toString(), now),
    Number(body.match(/"retryDelay":\s*"([\d.]+)s"/)?.[1]),
  ];
  const seconds = waits.find(Number.isFinite);
  return seconds === undefined ? undefined : Math.max(0, seconds);
}
