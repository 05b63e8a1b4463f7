import { agent, parse, quoted, RunError, tool } from "surety";
import { replay, scripted } from "surety/testing";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { modelServer } from "../support/model-server.js";
import { cutExport, entriesOf, lastText, latch, testEngine } from "../support/scenes.js";

const Sum = z.object({ sum: z.number() });
const add = tool({
  name: "add",
  description: "Adds two numbers",
  onCrash: "retry",
  input: z.object({ a: z.number(), b: z.number() }),
  run: (_ctx, { a, b }) => a + b,
});
const adder = agent({ name: "adder", instructions: "Add.", tools: [add], output: Sum });
const run = (runnable, model, input = "Go") => testEngine({ model }).run(runnable, input);
const toolResults = (request) => request.messages.filter(({ role }) => role === "tool");

test("arguments go through the repairing reader, and the repairs are listed", async () => {
  const model = scripted([scripted.call("add", "{a: '1', B: 2,}"), { sum: 3 }]);
  const engine = testEngine({ model });
  const { id, output } = await engine.run(adder, "1 + 2");
  expect(output).toEqual({ sum: 3 });
  expect(lastText(model.requests[1])).toBe("3");

  const { report } = (await entriesOf(engine, id)).at(-2).data;
  expect(report.attempts[0]).toMatchObject({
    tool: "add",
    repairs: expect.arrayContaining([expect.objectContaining({ path: "a" })]),
  });
});

test("calls of one turn run in parallel, and their results keep their order", async () => {
  const [first, second] = [latch(), latch()];
  const meet = tool({
    name: "meet",
    input: z.string(),
    async run(_ctx, who) {
      (who === "first" ? first : second).open();
      await (who === "first" ? second : first);
      return who;
    },
  });
  const toolCalls = ["first", "second"].map((input) => ({ name: "meet", input: { input } }));
  const model = scripted([scripted.reply({ toolCalls }), "met"]);
  await run(agent({ name: "a", tools: [meet] }), model);
  expect(toolResults(model.requests[1]).map(({ content }) => content)).toEqual(["first", "second"]);
});

test("a tool's error, bad arguments, an unknown tool and a refusal to approve go back to the model", async () => {
  const broken = tool({ name: "broken", run: () => Promise.reject(new Error("Disk on fire")) });
  const guarded = tool({ name: "guarded", approve: true, run: () => "done" });
  const toolCalls = [
    { name: "broken" },
    { name: "add", input: { a: 1 } },
    { name: "nope" },
    { name: "guarded" },
  ];
  const model = scripted([scripted.reply({ toolCalls }), "sorry"]);
  await testEngine({ model }).run(agent({ name: "a", tools: [broken, add, guarded] }), "Go", {
    onQuestion: () => false,
  });

  const expected = [
    /Disk on fire/,
    /not valid: b/,
    /no tool named nope.*broken, add/,
    /did not allow/,
  ];
  expect(toolResults(model.requests[1])).toMatchObject(
    expected.map((text) => ({ failed: true, content: expect.stringMatching(text) })),
  );
});

test("cut-off arguments never reach a tool, and a re-ask runs no tool again", async () => {
  const write = vi.fn(() => "written");
  const writer = agent({ name: "w", tools: [tool({ name: "write", run: write })], output: Sum });
  const cut = scripted.reply({ toolCalls: [{ name: "write" }], finish: "length" });
  expect(
    (await run(writer, scripted([cut, scripted.call("write"), "no JSON", { sum: 1 }]))).output,
  ).toEqual({ sum: 1 });
  expect(write).toHaveBeenCalledTimes(1);
});

test("long tool output is capped visibly, and can be quoted", async () => {
  const page = tool({ name: "page", run: () => `The start. ${"x".repeat(5000)} The end.` });
  const output = z.object({ quote: z.string() });
  const model = scripted([scripted.call("page"), { quote: "The end." }]);
  const result = await run(
    agent({ name: "a", tools: [page], maxToolOutput: 200, output, checks: [quoted("quote")] }),
    model,
  );
  expect(result.status).toBe("completed");
  expect(lastText(model.requests[1])).toMatch(
    /^The start\. x+\n\[… 4820 of 5020 characters left out …\]\nx+ The end\.$/,
  );
});

describe("tools and a typed answer together", () => {
  test("where a server cannot combine them, a closing turn gets the schema and no tools", async () => {
    const replies = [
      { toolCalls: [{ name: "add", input: { a: 1, b: 2 } }] },
      "It is three.",
      '{"sum": 3}',
    ];
    const server = await modelServer((_body, index) => replies[index]);
    for (const [name, value] of Object.entries(server.env)) vi.stubEnv(name, value);

    expect((await run(adder, "openai/mock")).output).toEqual({ sum: 3 });
    const sent = server.requests.map(({ tools, response_format }) => [
      !!tools,
      response_format?.type,
    ]);
    expect(sent).toEqual([
      [true, undefined],
      [true, undefined],
      [false, "json_schema"],
    ]);
  });

  test("no closing turn is paid for if the answer is already right", async () => {
    const model = scripted([scripted.call("add", { a: 1, b: 2 }), { sum: 3 }], {
      abilities: { toolsWithSchema: false },
    });
    expect(await run(adder, model)).toMatchObject({ output: { sum: 3 }, usage: { calls: 2 } });
  });

  test("a model without tool calls gets them through a schema, recursive ones too", async () => {
    const Tree = z.object({
      name: z.string(),
      get kids() {
        return z.array(Tree);
      },
    });
    const plant = tool({ name: "plant", input: Tree, run: (_ctx, tree) => tree.kids.length });
    const tree = { name: "a", kids: [{ name: "b", kids: [] }] };
    const replies = [
      { tool: "plant", arguments: tree },
      "Hmm",
      { tool: "final_answer", answer: { sum: "1" } },
    ];
    const model = scripted(replies, { abilities: { tools: false } });

    expect((await run(agent({ name: "a", tools: [plant], output: Sum }), model)).output).toEqual({
      sum: 1,
    });
    expect(model.requests[1].tools).toEqual([]);
    expect(lastText(model.requests[1])).toBe("Result of plant:\n1");

    const fits = async (value) => (await parse(model.requests[0].schema, JSON.stringify(value))).ok;
    expect(await fits(replies[0])).toBe(true);
    expect(
      await fits({ tool: "plant", arguments: { name: "a", kids: [{ name: "no kids" }] } }),
    ).toBe(false);
  });

  test("a run that began with native calls can go on with a model that has none", async () => {
    const first = testEngine({
      model: scripted([scripted.call("add", { a: 1, b: 2 }), { sum: 3 }]),
    });
    const { id } = await first.run(adder, "Go");
    const model = scripted([{ tool: "final_answer", answer: { sum: 3 } }], {
      abilities: { tools: false },
    });
    const second = testEngine({ model, runnables: [adder] });
    await second.import(cutExport(await first.export(id), 6).jsonl);
    expect((await second.resume(id)).output).toEqual({ sum: 3 });
  });
});

describe("limits", () => {
  test("the step limit ends in an error with the work so far, and a resume goes on from it", async () => {
    const model = scripted([1, 2, 3].map((a) => scripted.call("add", { a, b: 0 })).concat("done"));
    const engine = testEngine({ model });
    const { id, error } = await engine.run(agent({ name: "a", tools: [add], maxSteps: 2 }), "Go");
    expect(error).toMatchObject({ code: "max_steps", details: { reason: "limit" } });
    expect(error.details.messages.at(-1)).toEqual({ role: "tool", tool: "add", content: "2" });
    expect(await engine.resume(id)).toMatchObject({ output: "done", usage: { calls: 4 } });
  });

  test("the same call without progress is warned of and then stopped, but polling is not", async () => {
    const stuck = scripted(() => scripted.call("add", { a: 1, b: 1 }));
    expect((await run(adder, stuck)).error).toMatchObject({
      code: "max_steps",
      details: { reason: "no_progress" },
    });
    expect(stuck.requests).toHaveLength(4);
    expect(lastText(stuck.requests[2])).toContain("already did");

    let polls = 0;
    const poll = tool({ name: "poll", run: () => ++polls });
    const polling = scripted(() => (polls < 8 ? scripted.call("poll") : "ready"));
    expect((await run(agent({ name: "a", tools: [poll] }), polling)).output).toBe("ready");
  });

  function reading(options, contextTokens) {
    let pages = 0;
    const page = tool({
      name: "page",
      onCrash: "retry",
      run: () => `Page ${++pages}. ${"text ".repeat(150)}`,
    });
    const size = ({ messages }) => messages.map(({ content }) => content).join("").length / 4;
    const next = (request) => {
      if (size(request) > 1500) {
        return new RunError("context_overflow", "Too long", { details: { rejected: true } });
      }
      return pages < 20 ? scripted.call("page") : "read";
    };
    const model = scripted(
      { reader: next, summary: () => "THE GIST" },
      { abilities: { contextTokens } },
    );
    return {
      model,
      reader: agent({ name: "reader", instructions: "Read.", tools: [page], ...options }),
    };
  }

  test.each([
    ["summarize", "THE GIST"],
    ["truncate", "left out"],
  ])("history is cut down before it overflows: %s", async (history, mark) => {
    const { model, reader } = reading({ history }, 1500);
    const engine = testEngine({ model });
    const result = await engine.run(reader, "The task");
    expect(result.output).toBe("read");
    expect(result.usage.calls).toBe(model.requests.length);

    const { messages } = model.requests.at(-1);
    expect(messages.slice(0, 3).map(({ content }) => content)).toEqual([
      "Read.",
      "The task",
      expect.stringContaining(mark),
    ]);
    expect(messages[3].role).toBe("assistant");
    expect(await replay(reader, await engine.export(result.id))).toEqual(result);
  });

  test("where the context's size is unknown, an overflow shortens the history", async () => {
    const { model, reader } = reading({}, undefined);
    expect((await run(reader, model)).output).toBe("read");
  });

  test("twice the turns write about twice the bytes", async () => {
    async function bytes(turns) {
      let turn = 0;
      const model = scripted(() =>
        ++turn < turns ? scripted.call("add", { a: turn, b: 1 }) : { sum: 0 },
      );
      const engine = testEngine({ model });
      const { id } = await engine.run(
        agent({ name: "a", tools: [add], output: Sum, maxSteps: 500 }),
        "Go",
      );
      return (await engine.export(id)).length;
    }
    expect((await bytes(200)) / (await bytes(100))).toBeCloseTo(2, 1);
  });
});

describe("several agents", () => {
  test("an agent is a tool, and its spend counts in the caller's run", async () => {
    const model = scripted({
      boss: [scripted.call("adder", { input: "1 + 2" }), "three"],
      adder: [{ sum: 3 }],
    });
    expect(await run(agent({ name: "boss", tools: [adder] }), model)).toMatchObject({
      output: "three",
      usage: { calls: 3 },
    });
    expect(lastText(model.requests[1])).toBe("1 + 2");
    expect(lastText(model.requests[2])).toBe('{"sum":3}');
  });

  test("a hand-over passes the conversation on, and its answer still meets the first contract", async () => {
    const billing = agent({
      name: "billing",
      instructions: "Bills.",
      input: z.object({ account: z.string() }),
    });
    const triage = agent({
      name: "triage",
      instructions: "Sort.",
      handoffs: [billing],
      output: Sum,
    });
    const transfer = scripted.call("transfer_to_billing");
    const model = scripted({ triage: [transfer, transfer], billing: ["No sum", '{"sum": 9}'] });

    expect((await run(triage, model, "My bill")).output).toEqual({ sum: 9 });
    expect(model.requests[1].messages).toEqual([
      { role: "system", content: "Bills." },
      { role: "user", content: "My bill" },
    ]);
  });

  test("the transcript holds the conversation", async () => {
    const { output } = await run(
      adder.transcript,
      scripted([scripted.call("add", { a: 1, b: 2 }), "no", "{sum: 3}"]),
    );
    expect(output).toMatchObject({ output: { sum: 3 }, reply: "{sum: 3}", rejected: 1 });
    expect(output.messages.map(({ role }) => role).join()).toBe(
      "system,user,assistant,tool,assistant,user,assistant",
    );
  });
});
