// The same typed call in each library. One with no `batch` of its own is run in a plain pool.
import { z } from "zod";

const baseURL = process.env.OPENAI_BASE_URL;
const Mail = z.object({
  sender: z.string(),
  summary: z.string(),
  amount: z.number(),
  urgent: z.boolean(),
});
const Mails = z.object({ records: z.array(Mail) });

async function baseline() {
  const json_schema = { name: "Mail", strict: true, schema: z.toJSONSchema(Mail) };
  return {
    async call(content) {
      const response = await fetch(`${baseURL}/chat/completions`, {
        method: "POST",
        headers: { "content-type": "application/json", authorization: "Bearer bench" },
        body: JSON.stringify({
          model: "mock",
          messages: [{ role: "user", content }],
          response_format: { type: "json_schema", json_schema },
        }),
      });
      return Mail.parse(JSON.parse((await response.json()).choices[0].message.content));
    },
  };
}

async function surety() {
  const { ask, createEngine, workflow } = await import("surety");
  const model = "openai/mock";
  return {
    call: (prompt) => ask({ model, prompt, output: Mail }),
    stream: (prompt, onPartial) => ask({ model, prompt, output: Mails, onPartial }),
    batch(file, concurrency) {
      const engine = createEngine({ store: `sqlite:${file}`, model });
      const each = (ctx, prompt) => ctx.ask({ name: "read", prompt, output: Mail });
      const batch = workflow({
        name: "batch",
        input: z.array(z.string()),
        run: (ctx, prompts) => ctx.map("mails", prompts, each, { concurrency }),
      });
      return async (prompts) => (await engine.run(batch, prompts)).output;
    },
  };
}

async function compatibleModel() {
  const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
  return createOpenAICompatible({ name: "mock", baseURL, supportsStructuredOutputs: true })("mock");
}

async function aiSdk() {
  const { generateText, Output, streamText } = await import("ai");
  const model = await compatibleModel();
  const output = Output.object({ schema: Mail });
  return {
    call: async (prompt) => (await generateText({ model, prompt, output })).output,
    async stream(prompt, onPartial) {
      const result = streamText({ model, prompt, output: Output.object({ schema: Mails }) });
      for await (const partial of result.partialOutputStream) onPartial(partial);
      return result.output;
    },
  };
}

async function langgraph() {
  const { Annotation, MemorySaver, Send, START, StateGraph } = await import("@langchain/langgraph");
  const { ChatOpenAI } = await import("@langchain/openai");
  const chat = new ChatOpenAI({ model: "mock", configuration: { baseURL } });
  const model = chat.withStructuredOutput(Mail);
  return {
    call: (prompt) => model.invoke(prompt),
    // Checkpoints stay in memory, which favours it: its SQLite add-on must be compiled.
    batch(_file, maxConcurrency) {
      const answers = Annotation({ reducer: (all, more) => all.concat(more), default: () => [] });
      const graph = new StateGraph(Annotation.Root({ prompts: Annotation(), answers }))
        .addNode("read", async ({ prompt }) => ({ answers: [await model.invoke(prompt)] }))
        .addConditionalEdges(START, (all) =>
          all.prompts.map((prompt) => new Send("read", { prompt })),
        )
        .compile({ checkpointer: new MemorySaver() });
      const config = { maxConcurrency, configurable: { thread_id: "batch" } };
      return async (prompts) => (await graph.invoke({ prompts }, config)).answers;
    },
  };
}

async function mastra() {
  const { Mastra } = await import("@mastra/core");
  const { Agent } = await import("@mastra/core/agent");
  const { createStep, createWorkflow } = await import("@mastra/core/workflows");
  const { LibSQLStore } = await import("@mastra/libsql");
  const model = await compatibleModel();
  const agent = new Agent({ id: "reader", name: "reader", instructions: "Read mail.", model });
  const call = async (prompt) =>
    (await agent.generate(prompt, { structuredOutput: { schema: Mail } })).object;
  return {
    call,
    async batch(file, concurrency) {
      const execute = ({ inputData }) => call(inputData);
      const read = createStep({ id: "read", inputSchema: z.string(), outputSchema: Mail, execute });
      const schemas = { inputSchema: z.array(z.string()), outputSchema: z.array(Mail) };
      const batch = createWorkflow({ id: "batch", ...schemas })
        .foreach(read, { concurrency })
        .commit();
      const storage = new LibSQLStore({ id: "runs", url: `file:${file}` });
      const app = new Mastra({ workflows: { batch }, storage, logger: false });
      const run = await app.getWorkflow("batch").createRun();
      return async (inputData) => (await run.start({ inputData })).result;
    },
  };
}

async function baml() {
  const { b } = await import("./baml-client.js");
  return { call: (text) => b.Read(text) };
}

export const contenders = { baseline, surety, "ai-sdk": aiSdk, langgraph, mastra, baml };
