import { SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import {
  BasicTracerProvider,
  InMemorySpanExporter,
  SimpleSpanProcessor,
} from "@opentelemetry/sdk-trace-base";
import { agent, createEngine, tool, workflow } from "surety";
import { afterEach, expect, test, vi } from "vitest";
import { z } from "zod";
import { modelServer } from "../support/model-server.js";

const exporter = new InMemorySpanExporter();
const spanProcessors = [new SimpleSpanProcessor(exporter)];
trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors }));

afterEach(() => {
  exporter.reset();
  vi.unstubAllEnvs();
});

async function engineOn(answer) {
  const server = await modelServer(answer);
  for (const [name, value] of Object.entries(server.env)) vi.stubEnv(name, value);
  return createEngine({ model: "openai/mock" });
}

const spans = () => exporter.getFinishedSpans();
const named = (name) => spans().find((span) => span.name === name);
const parentOf = (span) =>
  spans().find((other) => other.spanContext().spanId === span.parentSpanContext.spanId)?.name;
const everything = () => JSON.stringify(spans().map((span) => [span.attributes, span.status]));

const input = z.object({ city: z.string() });
const weather = tool({ name: "weather", input, run: () => "private result" });
const helper = agent({ name: "helper", tools: [weather] });
const useTool = (_, index) =>
  index === 0
    ? { toolCalls: [{ name: "weather", input: { city: "private city" } }] }
    : "private reply";

test("an embedding has the conventions' own operation", async () => {
  const model = { id: "mine/vectors", embed: async () => ({ vectors: [[1]], inputTokens: 3 }) };
  const run = async (ctx) => (await ctx.embed({ model, texts: ["tea"] })).length;
  await createEngine().run(workflow({ name: "index", run }), undefined);

  expect(named("embeddings vectors").attributes).toMatchObject({
    "gen_ai.operation.name": "embeddings",
    "gen_ai.usage.input_tokens": 3,
  });
});

test("an agent's calls and tools follow the GenAI conventions, without their content", async () => {
  await (await engineOn(useTool)).run(helper, "private prompt", { price: { input: 1, output: 2 } });

  const chat = named("chat mock");
  expect(chat.kind).toBe(SpanKind.CLIENT);
  expect(chat.attributes).toMatchObject({
    "gen_ai.operation.name": "chat",
    "gen_ai.provider.name": "openai",
    "gen_ai.request.model": "mock",
    "gen_ai.usage.input_tokens": 20,
    "gen_ai.usage.output_tokens": 10,
    "gen_ai.response.finish_reasons": ["tool_calls"],
    "surety.cost.usd": 0.00004,
  });
  expect(parentOf(chat)).toBe("invoke_agent helper");
  expect(parentOf(named("execute_tool weather"))).toBe("invoke_agent helper");
  expect(everything()).not.toContain("private");
});

test("the conventional variable adds prompts and replies", async () => {
  vi.stubEnv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true");
  await (await engineOn(useTool)).run(helper, "private prompt");

  const { attributes } = spans().findLast((span) => span.name === "chat mock");
  expect(JSON.parse(attributes["gen_ai.input.messages"]).slice(-3)).toMatchObject([
    { role: "user", parts: [{ type: "text", content: "private prompt" }] },
    { role: "assistant", parts: [{ type: "tool_call", name: "weather" }] },
    { role: "tool", parts: [{ type: "tool_call_response", response: "private result" }] },
  ]);
  expect(JSON.parse(attributes["gen_ai.output.messages"])).toEqual([
    {
      role: "assistant",
      parts: [{ type: "text", content: "private reply" }],
      finish_reason: "stop",
    },
  ]);
});

test("a resumed run stays in its trace, and a recorded call is not reported again", async () => {
  const flow = workflow({
    name: "flow",
    async run(ctx) {
      await ctx.ask({ prompt: "before" });
      await ctx.human({ question: "Go on?" });
      return ctx.ask({ prompt: "after" });
    },
  });
  const engine = await engineOn(() => "reply");
  const traces = () => new Set(spans().map((span) => span.spanContext().traceId));

  const { id, questions } = await engine.run(flow, {});
  await engine.answer(id, questions[0].id, "yes");
  await engine.resume(id);

  expect(traces().size).toBe(1);
  expect(spans().filter((span) => span.name === "chat mock")).toHaveLength(2);
  expect(spans().filter((span) => span.name === "invoke_workflow flow")).toHaveLength(2);

  await engine.run(flow, {});
  expect(traces().size).toBe(2);
});

test("a failure gives its code, and not its message, which may quote the reply", async () => {
  const strict = agent({ name: "strict", output: z.object({ a: z.enum(["x"]) }), attempts: 1 });
  await (await engineOn(() => '{"a": "private"}')).run(strict, "go");

  const span = named("invoke_agent strict");
  expect(span.status.code).toBe(SpanStatusCode.ERROR);
  expect(span.attributes["error.type"]).toBe("schema_validation");
  expect(everything()).not.toContain("private");
});
