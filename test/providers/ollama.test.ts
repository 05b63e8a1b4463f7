import { expect, test } from "vitest";
import {
  failureOf,
  modelAt,
  request,
  resolve,
  sendInPieces,
  sendJson,
  serve,
  setEnv,
} from "./support.js";

const shown = {
  capabilities: ["completion", "tools"],
  model_info: { "general.architecture": "llama", "llama.context_length": 40_000 },
};
const done = { done: true, done_reason: "stop", prompt_eval_count: 5, eval_count: 3 };
const said = (content) => ({ message: { content } });
const saying = (text) => ({ messages: [{ role: "user", parts: [{ type: "text", text }] }] });

/** `answer` gives the lines of a chat reply, or the words of a 400. */
async function ollama(answer) {
  const chats = [];
  const server = await serve((response, { url, body }) => {
    if (url.endsWith("/api/show")) return sendJson(response, shown);

    chats.push(body);
    const lines = answer(body);
    if (typeof lines === "string") return sendJson(response, { error: lines }, 400);
    return sendInPieces(response, lines.map((line) => `${JSON.stringify(line)}\n`).join(""), 1);
  });
  return { ...server, chats, model: await modelAt(`${server.url}/v1`, "ollama/llama") };
}

test("a reply streams without its thinking, and truncation is off", async () => {
  const { model, chats } = await ollama(() => [{ message: { thinking: "Hm" } }, said("é😀"), done]);
  const deltas = [];
  const schema = { name: "Answer", json: { type: "string" } };
  const reply = await model.generate(request({ schema, onText: (delta) => deltas.push(delta) }));

  expect(deltas).toEqual(["é😀"]);
  expect(reply).toMatchObject({ text: "é😀", usage: { inputTokens: 5, outputTokens: 3 } });
  expect(chats[0]).toMatchObject({
    format: { type: "string" },
    truncate: false,
    shift: false,
    options: { num_ctx: 8192, num_predict: 100 },
  });
  expect(model.abilities).toMatchObject({ vision: false, tools: true, contextTokens: 40_000 });
});

test("the context grows with the input, and does not shrink", async () => {
  const { model, chats } = await ollama(() => [done]);
  await model.generate(request(saying("word ".repeat(10_000))));
  await model.generate(request());
  expect(chats.map((chat) => chat.options.num_ctx)).toEqual([32_768, 32_768]);
});

test("input that no context holds is a named error", async () => {
  const { model, chats } = await ollama(() => "the input length exceeds the context length");
  expect((await failureOf(model.generate(request()))).code).toBe("context_overflow");
  expect(chats.map((chat) => chat.options.num_ctx)).toEqual([8192, 16_384, 32_768, 40_000]);
});

test("input that an old server cut down is a named error too", async () => {
  const { model } = await ollama(() => [{ ...done, prompt_eval_count: 8192 }]);
  expect((await failureOf(model.generate(request()))).code).toBe("context_overflow");
});

test("a tool call and its result make the round trip", async () => {
  const call = { function: { name: "find", arguments: { a: 1 } } };
  const { model, chats } = await ollama(() => [{ message: { tool_calls: [call] } }, done]);

  const reply = await model.generate(request());
  const results = [{ ...reply.toolCalls[0], text: "Found" }];
  const messages = [
    { role: "assistant", ...reply },
    { role: "tool", results },
  ];
  await model.generate(request({ messages }));

  expect(reply.finish).toBe("tool_calls");
  expect(chats[1].messages).toMatchObject([
    { tool_calls: [call] },
    { role: "tool", content: "Found", tool_name: "find" },
  ]);
});

test.each([
  [[said("a")], "network"],
  [[said("a"), { error: "The runner stopped" }], "server"],
])("the lines %j are a failure", async (lines, kind) => {
  const { model } = await ollama(() => lines);
  const { details } = await failureOf(model.generate(request()));
  expect(details).toEqual({ kind, retryable: true, rejected: false });
});

test("a missing model says how to get it, on a host written as Ollama takes it", async () => {
  const { origin } = await serve((response) => sendJson(response, { error: "not found" }, 404));
  setEnv({ OLLAMA_HOST: `0.0.0.0:${new URL(origin).port}` });

  const error = await failureOf((await resolve("ollama/qwen3:8b")).generate(request()));
  expect(error.message).toContain("ollama pull qwen3:8b");
});
