import { unescape as unescapeUri } from "node:querystring";
import { RunError } from "../../core/base/errors.js";
import type { ProviderFault } from "../../core/model.js";
import { endOf } from "../names.js";
import { classify, declineIn } from "./classify.js";
import type { Facts } from "./failure.js";
import type { Endpoint, Wire } from "./wire.js";

const QUOTED_CHARACTERS = 500;

/**
 * The error for a failed call. It has no `cause`, since the original can hold the key.
 * `setting` names one of the user's own that was refused.
 */
export function explain(facts: Facts, id: string, endpoint?: Endpoint, setting?: string): RunError {
  const { fault, said } = classify(facts);
  const words = withoutSecrets(said, endpoint)
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim()
    .slice(0, QUOTED_CHARACTERS);
  const detail = [fault.status && `HTTP ${fault.status}`, words].filter(Boolean).join(": ");

  const [what, advice] = setting
    ? [`${id} refused the setting "${setting}"`, "Change it, or leave it out"]
    : describe(facts, fault, id, endpoint);
  const message = `${what}${detail && ` (${detail})`}.${advice ? ` ${advice}.` : ""}`;
  const code = fault.kind === "context" ? "context_overflow" : (declineIn(facts) ?? "provider");
  return new RunError(code, message, { details: { ...fault, ...(setting && { setup: true }) } });
}

function describe(
  facts: Facts,
  { kind, status = 0 }: ProviderFault,
  id: string,
  endpoint?: Endpoint,
): [what: string, advice?: string] {
  const at = endpoint ? `${id} at ${endpoint.url.origin}` : id;
  const address = endpoint?.urlVariable ?? "the base URL";

  switch (facts.type) {
    case "too_large":
      return [`The reply from ${id} is over the limit of 16 MB`];
    case "unreachable":
      return [`Cannot reach ${at}`, `Check that the server is up, the network, and ${address}`];
    case "broken":
      return [`The connection to ${at} broke`];
    case "unreadable":
      return [`${at} gave no usable reply`, endpoint && `Check ${address}`];
    case "unsendable":
      return [`The request cannot be sent to ${at}`];
  }

  switch (kind) {
    case "auth":
      return [`${id} refused the key`, `Check ${endpoint?.keyVariable ?? "the model's API key"}`];
    case "quota":
      return [`The quota or credit for ${id} is spent`, "Add to it, or choose another model"];
    case "model":
      if (endOf(id)) return [`${id} was not found`, `Its maker set its end for ${endOf(id)}`];
      return id.startsWith("ollama/")
        ? [`${at} was not found`, `Get it with: ollama pull ${id.slice("ollama/".length)}`]
        : [`${at} was not found`, `Check the model's name, and ${address} if you set it`];
    case "context":
      return [
        `The input does not fit the context of ${id}`,
        "Shorten it, lower the output cap, or choose a model with a larger context",
      ];
    case "rate_limit":
      return [`${id} is rate limited`];
    case "request":
      return status >= 300 && status < 400
        ? [`${at} has moved`, `Set ${address} to its new address`]
        : [`${id} rejected the request`];
    default:
      return [`${id} failed`];
  }
}

/** Shorter values are placeholders, such as `ollama` or `EMPTY`, and common words. */
const SHORTEST_SECRET = 7;

const LOOKS_SECRET =
  /\b(sk|gsk|xai|csk)[-_][\w*-]{8,}|\bAIza[\w-]{20,}|(?<=\b(Bearer|Basic) )[\w.~+/=-]{16,}|(?<=[?&][\w-]{0,20}(key|token)=)[^\s&"]+|(?<=:\/\/)[^\s/@]+(?=@)/gi;

/** Servers echo keys. A model object's key is unknown, so the environment's are hidden too. */
function withoutSecrets(text: string, endpoint?: Endpoint): string {
  const { username = "", password = "", searchParams } = endpoint?.url ?? {};
  const secrets = [
    endpoint?.key,
    unescapeUri(username),
    unescapeUri(password),
    ...(searchParams?.values() ?? []),
    ...Object.keys(process.env)
      .filter((name) => /(KEY|TOKEN|SECRET)$/.test(name))
      .map((name) => process.env[name]?.trim()),
  ].filter((secret): secret is string => (secret?.length ?? 0) >= SHORTEST_SECRET);

  let hidden = text;
  for (const secret of secrets.sort((a, b) => b.length - a.length)) {
    hidden = hidden.replaceAll(secret, "[hidden]");
    hidden = hidden.replaceAll(encodeURIComponent(secret), "[hidden]");
  }
  return hidden.replace(LOOKS_SECRET, "[hidden]");
}

/** A server may also echo the key in a reply, which would take it into the journal. */
export function hidingKey(wire: Wire, key = ""): Wire {
  // A placeholder such as `sk-no-key-required` may be part of a true answer.
  if (key.length < 16 || !/[\dA-Z]/.test(key)) return wire;

  return async (call) => {
    const reply = await wire(call);
    reply.text = reply.text.replaceAll(key, "[hidden]");
    for (const each of reply.toolCalls ?? []) {
      each.arguments = each.arguments.replaceAll(key, "[hidden]");
    }
    return reply;
  };
}
