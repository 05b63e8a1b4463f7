import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { missingShared, sharedPath } from "../support/needs.js";
import { exchanges, isStream, meaningOf, SPECS } from "./recorded.js";
import {
  failureOf,
  modelAt,
  request,
  sendEvents,
  sendInPieces,
  sendJson,
  serve,
} from "./support.js";

const ERRORS = {
  "anthropic 3": "context",
  "anthropic 4": "auth",
  "gemini 2": "context",
  "gemini 3": "model",
  "gemini 4": "rate_limit",
  "ollama 0": "context",
  "openai-chat 3": "request",
  "openai-chat 4": "request",
  "openai-chat 5": "model",
  "openai-chat 6": "model",
  "openai-responses 2": "context",
  "openai-responses 3": "request",
  "openai-responses 4": "auth",
  "openrouter 1": "context",
  "openrouter 2": "auth",
};

async function replaying(exchange, body = exchange.body) {
  const { url, requests } = await serve((response) => {
    response.writeHead(exchange.status, exchange.headers);
    return sendInPieces(response, body, exchange.index);
  });
  const model = await modelAt(url, SPECS[exchange.api]);
  const deltas = [];
  const onText = isStream(exchange) ? (delta) => deltas.push(delta) : undefined;
  return { deltas, requests, generate: (more) => model.generate(request({ onText, ...more })) };
}

const skip = missingShared("provider-http");
const all = skip ? [] : exchanges();
const answered = all.filter(({ status }) => status === 200);
const fixture = (name) => readFileSync(sharedPath(`provider-http/bodies/${name}`), "utf8");
const fixtureEvents = (name) => fixture(name).trim().split("\n").map(JSON.parse);

describe.skipIf(skip)("recorded exchanges", () => {
  test.each(answered)("$name gives its text, calls, stop reason and usage", async (exchange) => {
    const { generate, deltas } = await replaying(exchange);
    const { text, toolCalls = [], finish, usage } = await generate();

    const tools = toolCalls.map((call) => call.name);
    expect({ text, tools, finish, usage }).toEqual(meaningOf(exchange));
    for (const call of toolCalls) expect(JSON.parse(call.arguments)).toBeTypeOf("object");
    if (isStream(exchange)) expect(deltas.join("")).toBe(text);
  });

  test.each(all.filter(({ status }) => status !== 200))("$name is classified", async (exchange) => {
    const { generate } = await replaying(exchange);
    const error = await failureOf(generate());

    const kind = ERRORS[exchange.name];
    expect(error.code).toBe(kind === "context" ? "context_overflow" : "provider");
    expect(error.details).toEqual({
      kind,
      status: exchange.status,
      rejected: true,
      retryable: kind === "rate_limit",
      setup: kind === "auth" || kind === "model" || undefined,
    });
  });

  test.each(answered.filter(isStream))("$name fails without its last event", async (exchange) => {
    const terminal = /"finish_?[rR]eason": ?"|"stop_reason":"|response\.completed/;
    const before = exchange.body.slice(0, exchange.body.search(terminal));
    const { generate } = await replaying(exchange, before.slice(0, before.lastIndexOf("\n") + 1));

    const error = await failureOf(generate());
    expect(error.details).toEqual({ kind: "network", retryable: true, rejected: false });
  });

  test.each([
    ["anthropic 8", undefined],
    ["gemini 14", /"thoughtSignature": ?"([^"]+)"/],
    ["gemini 19", /"thoughtSignature": ?"([^"]+)"/],
    ["openrouter 14", /"signature":"([^"]+)"/],
  ])("%s: the next turn holds the call, its result and any signature", async (name, signed) => {
    const exchange = all.find((each) => each.name === name);
    const { generate, requests } = await replaying(exchange);
    const { text, toolCalls, carry } = await generate();

    const results = toolCalls.map(({ id, name }) => ({ id, name, text: "the result" }));
    const turn = { role: "assistant", text, toolCalls, carry };
    await generate({ messages: [...request().messages, turn, { role: "tool", results }] });

    const sent = JSON.stringify(requests[1].body);
    expect(sent).toContain(toolCalls[0].name);
    expect(sent).toContain("the result");
    if (signed) expect(sent).toContain(exchange.body.match(signed)[1]);
  });

  test.each([false, true])("Anthropic's refusal gives its reason (stream: %s)", async (stream) => {
    const { url } = await serve((response) =>
      stream
        ? sendEvents(response, fixtureEvents("anthropic-refusal.chunks.txt"))
        : sendJson(response, fixture("anthropic-refusal.json")),
    );
    const model = await modelAt(url, SPECS.anthropic);

    const reply = await model.generate(request({ onText: stream ? () => {} : undefined }));
    expect(reply).toMatchObject({ finish: "refusal", text: expect.stringMatching(/Usage Policy/) });
  });

  test("spent quota inside a 200 stream is never retried", async () => {
    const events = fixtureEvents("openai-error.1.chunks.txt");
    const { url } = await serve((response) => sendEvents(response, events));
    const model = await modelAt(url, SPECS["openai-responses"]);

    const { details } = await failureOf(model.generate(request({ onText() {} })));
    expect(details).toMatchObject({ kind: "quota", retryable: false, rejected: true, setup: true });
  });
});
