import { once } from "node:events";
import { inspect } from "node:util";
import { describe, expect, test } from "vitest";
import {
  asEvents,
  failureOf,
  KEY,
  modelAt,
  replies,
  request,
  resolve,
  sendEvents,
  sendJson,
  serve,
  setEnv,
} from "./support.js";

async function failing(spec, handle, differences) {
  const { url, requests } = await serve(handle);
  const error = await failureOf((await modelAt(url, spec)).generate(request(differences)));
  expect(requests.filter((seen) => !seen.url.endsWith("/api/show"))).toHaveLength(1);
  return error;
}

const streaming = { onText() {} };
const delta = (content) => ({ choices: [{ delta: { content } }] });
const EVENTS = { "content-type": "text/event-stream" };
const ALL = ["openai/m", "responses/m", "anthropic/m", "google/m", "openrouter/m", "ollama/m"];

describe("an error response", () => {
  test.each([
    [429, { type: "insufficient_quota" }, "quota"],
    [429, { code: "project_spend_limit_exceeded" }, "quota"],
    [429, { details: { error_code: "enforced_spend_limit_reached" } }, "quota"],
    [429, { details: [{ violations: [{ quotaId: "RequestsPerDayPerProject" }] }] }, "quota"],
    [400, { message: "Your credit balance is too low" }, "quota"],
    [402, { message: "Pay" }, "quota"],
    [400, { details: [{ reason: "API_KEY_INVALID" }] }, "auth"],
    [403, { message: "Forbidden" }, "auth"],
    [403, { message: "Your input was flagged" }, "request"],
    [429, { message: "Request too large for the model on tokens per min" }, "request"],
    [400, { type: "exceed_context_size_error" }, "context"],
    [400, { message: "No good" }, "request"],
    [200, { message: "No credit", code: 402 }, "quota"],
  ])("%i %j is %s, free and final", async (status, error, kind) => {
    const { details } = await failing("openai/m", (r) => sendJson(r, { error }, status));
    expect(details).toMatchObject({ kind, retryable: false, rejected: true });
  });

  test.each([
    [429, "rate_limit", true],
    [500, "server", true],
    [529, "server", true],
    [504, "server", false],
  ])("%i with a page for a body can be retried", async (status, kind, rejected) => {
    const { details } = await failing("anthropic/m", (r) => r.writeHead(status).end("<h1>No</h1>"));
    expect(details).toEqual({ kind, status, retryable: true, rejected });
  });

  test("about what the model wrote is not taken for a free rejection", async () => {
    const error = { code: "json_validate_failed", message: "It does not match the schema" };
    const schema = { name: "Any", json: { type: "object" } };
    const { details } = await failing("groq/m", (r) => sendJson(r, { error }, 400), { schema });
    expect(details).toMatchObject({ kind: "server", retryable: true, rejected: false });
  });

  const date = "Sun, 06 Nov 1994 08:49:37 GMT";
  test.each([
    [{ "retry-after": "7" }, {}, 7],
    [{ "retry-after": "0" }, {}, 0],
    [{ "retry-after": "7", "retry-after-ms": "250" }, {}, 0.25],
    [{ "retry-after": "Sun, 06 Nov 1994 08:50:07 GMT", date }, {}, 30],
    [{ "retry-after": "Sunday, 06-Nov-94 08:50:07 GMT", date }, {}, 30],
    [{ "retry-after": "Sun Nov  6 08:50:07 1994", date }, {}, 30],
    [{ "retry-after": date }, {}, 0],
    [{ "retry-after": "soon" }, {}, undefined],
    [{}, { details: [{ retryDelay: "48s" }] }, 48],
  ])("%j %j asks for a wait of %s", async (headers, error, seconds) => {
    const { details } = await failing("google/m", (r) => sendJson(r, { error }, 429, headers));
    expect(details.retryAfterSeconds).toBe(seconds);
  });

  test.each(ALL)("from %s never shows the key", async (spec) => {
    const message = `${"x".repeat(490)}${KEY}`;
    const error = await failing(spec, (r) => sendJson(r, { error: { message } }, 401));

    expect(error.message).toMatch(/refused the key.*Check \w+_API_KEY/);
    expect(inspect(error, { depth: 9 })).not.toContain(KEY.slice(0, 8));
  });

  test("never shows what the base URL holds", async () => {
    const { origin, requests } = await serve((response, { url }) =>
      sendJson(response, { error: `No ${url} for hunter2hunter2` }, 404),
    );
    const url = `${origin.replace("//", "//me:hunter2hunter2@")}/v1?code=open-sesame`;
    const error = await failureOf((await modelAt(url, "openai/m")).generate(request()));

    expect(requests[0].url).toBe("/v1/chat/completions?code=open-sesame");
    expect(inspect(error)).not.toMatch(/hunter2|sesame/);
  });
});

describe("a stream", () => {
  test.each([
    ["openai/m", [delta("a"), { error: { message: "Down" } }]],
    ["openrouter/m", [delta("a"), { ...delta(""), error: { code: 502, message: "Down" } }]],
    [
      "google/m",
      [
        { candidates: [{ content: { parts: [{ text: "a" }] } }] },
        { error: { code: 503, message: "Down" } },
      ],
    ],
    [
      "anthropic/m",
      [
        { type: "message_start", message: { usage: { input_tokens: 1 } } },
        { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
        { type: "error", error: { type: "overloaded_error", message: "Down" } },
      ],
    ],
  ])("from %s that fails midway may have been billed", async (spec, events) => {
    const error = await failing(spec, (response) => sendEvents(response, events), streaming);
    expect(error.message).toContain("Down");
    expect(error.details).toMatchObject({ kind: "server", retryable: true, rejected: false });
  });

  test("that is reset can be retried", async () => {
    const reset = (r) => r.writeHead(200, EVENTS).write(asEvents([delta("a")]), () => r.destroy());
    const { details } = await failing("openai/m", reset, streaming);
    expect(details).toEqual({ kind: "network", retryable: true, rejected: false });
  });

  test.each(["an abort", "a listener that throws"])("is closed by %s", async (cause) => {
    const closed = [];
    const controller = new AbortController();
    const reason = new Error("Mine");
    const onText = () => {
      if (cause !== "an abort") throw reason;
      controller.abort(reason);
    };
    const hang = (response) => {
      closed.push(once(response, "close"));
      response.writeHead(200, EVENTS).write(asEvents([delta("a")]));
    };

    expect(await failing("openai/m", hang, { onText, signal: controller.signal })).toBe(reason);
    await closed[0];
  });
});

describe("the connection", () => {
  test.each(ALL)("refused to %s costs nothing, and names the address", async (spec) => {
    const { server, url, origin } = await serve(() => {});
    await once(server.close(), "close");

    const error = await failureOf((await modelAt(url, spec)).generate(request()));
    expect(error.message).toContain(origin);
    expect(error.details).toEqual({ kind: "network", retryable: true, rejected: true });
  });

  test.each([
    ["before the response", () => {}],
    ["within it", (r) => r.writeHead(200, { "content-type": "application/json" }).write("{")],
  ])("times out when it goes dead %s", async (_when, handle) => {
    setEnv({ SURETY_MODEL_TIMEOUT: "0.2" });
    const error = await failing("openai/m", handle);
    expect(error.message).toContain("nothing came for 0.2 s");
    expect(error.details).toEqual({ kind: "network", retryable: true, rejected: false });
  });

  const megabyte = "x".repeat(2 ** 20);
  test.each([
    ["body", "application/json", megabyte, {}],
    ["page", "text/html", `${megabyte}\n`, {}],
    ["line", "text/event-stream", megabyte, streaming],
    ["stream", "text/event-stream", asEvents([delta(megabyte)]), streaming],
  ])("is dropped once an endless %s passes 16 MB", async (_what, type, piece, differences) => {
    const flood = (response) => {
      response.writeHead(200, { "content-type": type }).on("drain", () => response.write(piece));
      response.write(piece);
    };
    const error = await failing("openai/m", flood, differences);
    expect(error.message).toContain("16 MB");
    expect(error.details.retryable).toBe(false);
  });

  test("is kept for the next call", async () => {
    const { server, url } = await serve((response) => sendJson(response, replies.chat("Hi")));
    let connections = 0;
    server.on("connection", () => connections++);

    for (let call = 0; call < 3; call++) await (await modelAt(url, "openai/m")).generate(request());
    expect(connections).toBe(1);
  });

  test("goes through the proxy that the environment names", async () => {
    const { server, origin, requests } = await serve((r) => sendJson(r, replies.chat("Hi")));
    // The proxy is its own upstream, so the name is never looked up.
    server.on("connect", (_request, socket) => {
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      server.emit("connection", socket);
    });
    setEnv({ http_proxy: origin, no_proxy: "", NO_PROXY: "" });

    const reply = await (await modelAt("http://model.test/v1", "openai/m")).generate(request());
    expect(reply.text).toBe("Hi");
    expect(requests[0].headers.host).toBe("model.test");
  });
});

test.each([
  [
    "anthropic/m",
    { ANTHROPIC_API_KEY: "", ANTHROPIC_BASE_URL: "" },
    /ANTHROPIC_API_KEY is not set/,
  ],
  ["openai/m", { OPENAI_API_KEY: "a\nb" }, /OPENAI_API_KEY holds a character/],
  ["openai/m", { OPENAI_BASE_URL: "localhost:8080" }, /OPENAI_BASE_URL must be a URL/],
  ["vllm/m", { SURETY_MODEL_TIMEOUT: "10m" }, /SURETY_MODEL_TIMEOUT must be a number/],
  ["opnai/m", {}, /Unknown provider.*openai, anthropic/],
  ["gpt-4o", {}, /write openai\/gpt-4o/],
  ["ollama/", {}, /names no model/],
  [{ specificationVersion: "v1" }, {}, /v2 or later/],
])("%j with %j is a setup error that says what to do", async (spec, env, message) => {
  setEnv(env);
  const error = await failureOf(resolve(spec));
  expect(error).toMatchObject({ code: "invalid_input", details: { setup: true } });
  expect(error.message).toMatch(message);
});
