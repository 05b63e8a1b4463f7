import { createAnthropic } from "@ai-sdk/anthropic";
import { describe, expect, test } from "vitest";
import {
  failureOf,
  KEY,
  modelAt,
  replies,
  request,
  resolve,
  sendJson,
  serve,
  setEnv,
} from "./support.js";

const json = { type: "object", properties: { a: { type: "string" } }, required: ["a"] };
const schema = { name: "An answer!", json };
const tools = [{ name: "find", description: "Finds", input: json }];
const file = (mediaType) => ({ type: "file", mediaType, data: Buffer.from("bytes"), name: "f" });
const BASE64 = Buffer.from("bytes").toString("base64");

/** A compatible server that answers 400 wherever `complaint` gives words for it. */
async function fussy(complaint, spec = "openai/m") {
  const { url, requests } = await serve((response, { body }) => {
    const message = complaint(body);
    if (message) sendJson(response, { error: { message } }, 400);
    else sendJson(response, replies.chat("{}"));
  });
  return {
    model: await modelAt(url, spec),
    sent: (read) => requests.map(({ body }) => read(body)),
  };
}

describe("stepping down", () => {
  const formatOf = (body) => body.response_format?.type;

  test("goes from native to JSON to the prompt, once for each schema", async () => {
    const { model, sent } = await fussy((body) => formatOf(body) && "Bad response_format");

    expect((await model.generate(request({ schema }))).mode).toBe("prompt");
    await model.generate(request({ schema: structuredClone(schema) }));
    expect(sent(formatOf)).toEqual(["json_schema", "json_object", undefined, undefined]);

    await model.generate(request({ schema: { name: "Other", json: { type: "string" } } }));
    expect(sent(formatOf).slice(4)).toEqual(["json_schema", undefined]);
  });

  test("works for calls that were all rejected at once", async () => {
    const { model } = await fussy((body) => formatOf(body) === "json_schema" && "Invalid schema");
    const all = await Promise.all([1, 2, 3].map(() => model.generate(request({ schema }))));
    expect(all.map((reply) => reply.mode)).toEqual(["json", "json", "json"]);
  });

  test("is not remembered where it did not help", async () => {
    const { model, sent } = await fussy(() => "Invalid schema");
    await failureOf(model.generate(request({ schema })));
    await failureOf(model.generate(request({ schema })));
    expect(sent(formatOf)[3]).toBe("json_schema");
  });

  test("drops a rejected temperature", async () => {
    const { model, sent } = await fussy((body) => "temperature" in body && "No temperature");
    for (const temperature of [0, 1]) await model.generate(request({ temperature }));
    expect(sent((body) => body.temperature)).toEqual([0, undefined, undefined]);
  });

  test.each([
    ["openai/m", "max_tokens", "max_completion_tokens"],
    ["openai/gpt-5", "max_completion_tokens", "max_tokens"],
  ])("%s switches from a rejected %s, and always has a cap", async (spec, from, to) => {
    const { model, sent } = await fussy((body) => body[from] && `Unsupported: '${from}'`, spec);
    await model.generate(request());
    expect(sent((body) => [body[from], body[to]])).toEqual([
      [100, undefined],
      [undefined, 100],
    ]);
  });

  test("moves a rejected system message into the user's", async () => {
    const roles = (body) => body.messages.map((message) => message.role).join();
    const { model, sent } = await fussy(
      (b) => /system/.test(roles(b)) && "System role not supported",
    );
    await model.generate(request({ schema }));
    expect(sent(roles)).toEqual(["system,user", "user"]);
  });
});

describe("what is sent", () => {
  test.each([
    ["openai/m", replies.chat, "/chat/completions", "authorization"],
    ["groq/m", replies.chat, "/chat/completions", "authorization"],
    ["responses/gpt-5", replies.responses, "/responses", "authorization"],
    ["anthropic/m", replies.anthropic, "/v1/messages", "x-api-key"],
    [
      "google/gemini-3",
      replies.gemini,
      "/v1beta/models/gemini-3:generateContent",
      "x-goog-api-key",
    ],
  ])("%s gets the key, the cap, files and tools", async (spec, reply, path, header) => {
    const { url, origin, requests } = await serve((response) => sendJson(response, reply("Hi")));
    const messages = [{ role: "user", parts: [file("image/png"), file("application/pdf")] }];
    await (await modelAt(url, spec)).generate(request({ messages, tools, schema }));

    const [seen] = requests;
    const body = JSON.stringify(seen.body);
    expect(origin + seen.url).toBe(url + path);
    expect(seen.headers[header]).toContain(KEY);
    expect(body).toMatch(/okens":100\b/);
    expect(body.split(BASE64)).toHaveLength(3);
    expect(body).toMatch(/"name":"find".*"required":\["a"\]/);
    expect(body).not.toContain(schema.name);
  });

  test("a server of one's own needs no key, and is sent none", async () => {
    const { url, requests } = await serve((response) => sendJson(response, replies.chat("Hi")));
    setEnv({ OPENAI_BASE_URL: ` ${url}/ `, OPENAI_API_KEY: "" });
    await (await resolve("OpenAI/a/b")).generate(request());

    expect(requests[0].headers.authorization).toBeUndefined();
    expect(requests[0].body.model).toBe("a/b");
  });

  test("OpenRouter may use only routes that take every parameter", async () => {
    const { model, sent } = await fussy(() => false, "openrouter/maker/m");
    await model.generate(request());
    expect(sent((body) => body.provider)).toEqual([{ require_parameters: true }]);
  });

  test("OpenAI stores nothing, and gets its encrypted reasoning back", async () => {
    const output = [
      { type: "reasoning", id: "rs_1", encrypted_content: "sealed", summary: [] },
      { type: "function_call", id: "fc_1", call_id: "c1", name: "find", arguments: "{}" },
    ];
    const { url, requests } = await serve((r) => sendJson(r, { ...replies.responses(""), output }));
    const model = await modelAt(url, "responses/gpt-5");

    const turn = { role: "assistant", ...(await model.generate(request({ tools }))) };
    await model.generate(request({ messages: [...request().messages, turn] }));
    expect(requests[0].body).toMatchObject({ store: false, tools: [{ strict: false }] });
    expect(requests[1].body.input.slice(1)).toMatchObject([
      { encrypted_content: "sealed" },
      { call_id: "c1" },
    ]);
  });

  test.each([
    ["openai/m", false],
    ["openrouter/openai/gpt-5", false],
    ["google/gemini-2.5-pro", false],
    ["google/gemini-3-pro", true],
    ["anthropic/claude-sonnet-4-5", true],
    ["anthropic/claude-sonnet-4-20250514", false],
  ])("%s takes tools with a schema: %s", async (spec, toolsWithSchema) => {
    const model = await modelAt((await serve(() => {})).url, spec);
    expect(model).toMatchObject({ id: spec, abilities: { toolsWithSchema } });
  });
});

test.each([
  [{ message: { refusal: "I will not" } }, { finish: "refusal", text: "I will not" }],
  [{ finish_reason: "content_filter" }, { finish: "content_filter" }],
  [{ finish_reason: "model_length" }, { finish: "length" }],
  [{ finish_reason: "eos" }, { finish: "stop" }],
])("the choice %j is read as %j", async (choice, expected) => {
  const { url } = await serve((response) => sendJson(response, replies.chat("", choice)));
  expect(await (await modelAt(url, "openai/m")).generate(request())).toMatchObject(expected);
});

test.each([undefined, {}, { prompt_tokens: 0, completion_tokens: 0 }])(
  "usage is not made up from %j",
  async (usage) => {
    const { url } = await serve((response) => sendJson(response, { ...replies.chat("Hi"), usage }));
    expect((await (await modelAt(url, "openai/m")).generate(request())).usage).toBeUndefined();
  },
);

test("a server that cannot stream gives its whole reply as one piece", async () => {
  const { url } = await serve((response) => sendJson(response, replies.chat("Hi")));
  const deltas = [];
  const model = await modelAt(url, "openai/m");
  const reply = await model.generate(request({ onText: (delta) => deltas.push(delta) }));

  expect(deltas).toEqual(["Hi"]);
  expect(reply).toMatchObject({ finish: "stop", usage: { outputTokens: 3 } });
});

describe("a model object", () => {
  const totals = { inputTokens: { total: 5 }, outputTokens: { total: 3 } };

  test.each([
    ["v2", "stop", { inputTokens: 5, outputTokens: 3 }, file().data],
    ["v3", { unified: "stop" }, totals, file().data],
    ["v4", { unified: "stop" }, totals, { type: "data", data: file().data }],
  ])("of specification %s generates and streams", async (version, finishReason, usage, data) => {
    const prompts = [];
    const parts = [
      { type: "text-delta", id: "1", delta: "Hi" },
      { type: "finish", finishReason, usage },
    ];
    const model = await resolve({
      specificationVersion: version,
      provider: "maker.chat",
      modelId: "m",
      async doGenerate({ prompt }) {
        prompts.push(prompt);
        return { content: [{ type: "text", text: "Hi" }], finishReason, usage };
      },
      doStream: async () => ({ stream: ReadableStream.from(parts) }),
    });

    const reply = { text: "Hi", finish: "stop", usage: { inputTokens: 5, outputTokens: 3 } };
    const messages = [{ role: "user", parts: [file("image/png")] }];
    expect(await model.generate(request({ messages }))).toEqual(reply);
    expect(await model.generate(request({ onText() {} }))).toEqual(reply);
    expect(prompts[0][0].content[0].data).toEqual(data);
    expect(model.id).toBe("maker/m");
  });

  test("has its errors classified, and its key hidden", async () => {
    const apiKey = "sk-ant-abcdefghijkl";
    const body = { type: "error", error: { type: "rate_limit_error", message: `Slow ${apiKey}` } };
    const { url } = await serve((r) => sendJson(r, body, 429, { "retry-after": "3" }));
    const model = await resolve(createAnthropic({ apiKey, baseURL: url })("claude-opus-4-5"));

    const error = await failureOf(model.generate(request()));
    expect(error.message).toBe(
      "anthropic/claude-opus-4-5 is rate limited (HTTP 429: Slow [hidden]).",
    );
    expect(error.details).toMatchObject({ retryable: true, retryAfterSeconds: 3 });
  });
});
