import { EventEmitter, once } from "node:events";
import { codeAgent, createEngine, quoted } from "surety";
import { replay, scripted } from "surety/testing";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { doubler, js, solve } from "./support.ts";

const json = (code) => JSON.stringify({ thought: "Next.", code });
const Total = z.object({ total: z.number() });

describe.each([
  ["text", false, js, /```js/],
  ["structured", true, json, /one JSON object/],
])("%s steps", (format, useStructuredOutputs, step, prompt) => {
  test("a wrong answer goes back, and the right one is repaired and counted", async () => {
    const { output, told, engine } = await solve(
      [
        "I think it is six.",
        step("const parts = await Promise.all([double({ n: 1 }), double(2)]); parts"),
        step("final_answer({ sum: 6 })"),
        step("final_answer({ total: 5 })"),
        step("final_answer({ total: String(parts[0] + parts[1]) })"),
      ],
      {
        useStructuredOutputs,
        tools: [doubler().double],
        output: Total,
        checks: [({ total }) => (total % 2 ? "must be even" : undefined)],
      },
    );

    expect(output).toEqual({ total: 6 });
    expect(told[0]).toMatch(prompt);
    expect(told[0]).toContain("async function double(input: { n: number }): Promise<number>;");
    expect(told.slice(2)).toEqual([
      expect.stringContaining("Nothing was run"),
      "Observation:\n[2,4]",
      expect.stringMatching(/total: .*required.*call final_answer again\.$/s),
      expect.stringContaining("must be even"),
    ]);
    expect(await engine.stats()).toMatchObject([{ format, turns: 5, malformed: 1, reasked: 1 }]);
  });

  test("the answer at the step limit is still checked, and may call no tool", async () => {
    const { double, calls } = doubler();
    const options = { useStructuredOutputs, maxSteps: 1, output: Total, tools: [double] };
    const last = (code) => solve([step("const total = 3"), step(code)], options);

    expect((await last("final_answer({ total })")).output).toEqual({ total: 3 });
    expect((await last("final_answer('unsure')")).error.code).toBe("max_steps");
    expect((await last("final_answer({ total: await double(1) })")).error.code).toBe("max_steps");
    expect(calls).toEqual([]);
  });
});

test.each([
  ["two blocks", "```js\nconst a = 1\n```\nThen:\n```javascript\nfinal_answer(a)\n```"],
  ["an open fence", "Code:\r\n```JS\r\nfinal_answer(1)"],
  ["code tags", "Thought: x\n<code>final_answer(1)</code>"],
  ["a fence on one line", "So: ```js final_answer(1)```"],
  ["bare code", "final_answer(1)"],
  ["a fence in a string", '```\nconst s = "```"\nfinal_answer(s.length - 2)```'],
  ["reasoning", "<think>```js\nfinal_answer(2)\n```</think>```js\nfinal_answer(1)\n```"],
])("reads a text step with %s", async (_, reply) => {
  expect((await solve([reply])).output).toBe(1);
});

test("code after a made-up observation is not run, nor is Python", async () => {
  const { output, steps } = await solve([
    `${js("console.log(1)")}\nObservation: 2\n${js("final_answer(2)")}`,
    "```python\nfinal_answer(3)\n```",
    js("final_answer(1)"),
  ]);
  expect(output).toBe(1);
  expect(steps[1].error).toBe("The code is python, not JavaScript");
});

test("code that was cut off is not run", async () => {
  const cutOff = scripted.reply({ text: "```js\nfinal_answer(1)", finish: "length" });
  expect((await solve([cutOff, js("final_answer(2)")])).output).toBe(2);
});

test("auto takes text for a model that enforces no schema", async () => {
  const model = scripted([js("final_answer(1)")], { abilities: { nativeSchema: false } });
  const agent = codeAgent({ name: "coder", planningInterval: 0, useStructuredOutputs: "auto" });

  expect((await createEngine({ model }).run(agent, "Go")).output).toBe(1);
  expect(model.requests[0].schema).toBeUndefined();
});

test("auto drops to text after two faults, with the text prompts", async () => {
  const { output, steps, told, warnings } = await solve(["{", "{{", js("final_answer(1)")], {
    useStructuredOutputs: "auto",
  });
  expect(output).toBe(1);
  expect(steps.map(({ format }) => format)).toEqual([
    "structured",
    "structured",
    "text",
    undefined,
  ]);
  expect(told.findLast((text) => text.startsWith("You solve"))).toContain("```js");
  expect(warnings).toEqual([expect.stringContaining("goes on in text")]);
});

test("grammar with structured steps warns, and keeps the grammar in text", async () => {
  const { output, told, warnings } = await solve(
    [js("final_answer('three')"), js("final_answer({ total: 3 })")],
    { grammar: Total, useStructuredOutputs: true },
  );
  expect(output).toEqual({ total: 3 });
  expect(told[0]).toContain("```js");
  expect(warnings).toEqual([expect.stringContaining("text steps are used")]);
});

test("a step can have fields of the user's own", async () => {
  const step = { thought: "Done.", code: "```js\nfinal_answer(1)\n```" };
  const { steps } = await solve([step, { ...step, confidence: 0.9 }], {
    useStructuredOutputs: true,
    stepFields: z.object({ confidence: z.number() }),
  });
  expect(steps).toMatchObject([
    { error: expect.stringContaining("confidence") },
    { fields: { confidence: 0.9 } },
    { kind: "answer", output: 1 },
  ]);
});

test("plans come before steps 1 and 6, from the planning model", async () => {
  const { steps, told } = await solve(["1", "2", "3", "4", "5", "final_answer(6)"].map(js), {
    planningInterval: undefined,
    planningModel: scripted({ plan: ["Count up.", "Finish."] }),
  });
  expect(steps.map(({ kind }) => kind[0]).join("")).toBe("paaaaapaa");
  expect(told).toContainEqual(expect.stringMatching(/Observation:\n5.*20 steps left/s));
  expect(told.at(-1)).toContain("Plan:\nFinish.");
});

test("the wording of a plan's prompt is not in its key", async () => {
  const planKey = async (maxSteps) => {
    const options = { maxSteps, planningInterval: 5, planningModel: scripted({ plan: ["Go."] }) };
    const { engine, id } = await solve([js("final_answer(1)")], options);
    return (await engine.export(id)).match(/plan@\w+/)[0];
  };
  expect(await planKey(3)).toBe(await planKey(4));
});

test("onStep can replace an observation, and onText streams", async () => {
  let streamed = "";
  const replies = [js("'card 1234'"), js("final_answer(1)")];
  const { told } = await solve(replies, {
    onStep: ({ output }) => (output === "card 1234" ? "card ****" : undefined),
    onText: (delta) => {
      streamed += delta;
    },
  });
  expect(told.at(-1)).toBe("card ****");
  expect(streamed).toBe(`${replies.join("\n")}\n`);
});

test("a quote must come from a tool, not from what the code printed", async () => {
  const { double } = doubler({ output: z.string(), run: () => 'It says "pumps save".' });
  const { output } = await solve(
    [
      "console.log('pumps waste power'); await double(1)",
      "final_answer({ quote: 'pumps waste power' })",
      "final_answer({ quote: 'It says \"pumps save\"' })",
    ].map(js),
    { tools: [double], output: z.object({ quote: z.string() }), checks: [quoted("quote")] },
  );
  expect(output.quote).toBe('It says "pumps save"');
});

test("a managed agent spends from the parent's budget, which code cannot catch", async () => {
  const helper = codeAgent({ name: "sub-agent", description: "Adds", planningInterval: 0 });
  const replies = () => ({
    coder: [js("try { final_answer(await sub_agent('Add', { a: 1 })) } catch { final_answer(0) }")],
    "sub-agent": [js("final_answer(2)")],
  });

  const free = await solve(replies(), { tools: [helper] });
  expect([free.output, free.usage.calls]).toEqual([2, 2]);
  expect(free.told).toContain('Add\n\n{"a":1}');

  const dear = doubler({ name: "sub-agent", input: z.string(), usd: 2 }).double;
  const poor = await solve(replies(), { tools: [dear] }, { budget: { usd: 1 } });
  expect(poor.error.code).toBe("budget");
});

test("a pause for approval inside a step keeps its variables, and the order of results", async () => {
  const second = new EventEmitter();
  const calls = [];
  const { double } = doubler({
    async run(_ctx, { n }) {
      calls.push(n);
      if (n === 1) await once(second, "ended");
      else setTimeout(() => second.emit("ended"), 20);
      return n * 2;
    },
  });
  const pay = doubler({ name: "pay", approve: true });

  const { id, questions, engine, agent, steps } = await solve(
    [
      "const order = []; await Promise.all([1, 2].map(async (n) => order.push(await double(n))))",
      "const random = Math.random(); console.log(random)",
      "order.push('lost'); for (;;) console.log('flood')",
      `const denied = await pay(4).catch((error) => error.message);
      final_answer({ order, random, denied, paid: await pay(5) })`,
    ].map(js),
    { tools: [double, pay.double], maxToolOutput: 100 },
  );
  await engine.answer(id, questions[0].id, false);
  await engine.answer(id, (await engine.resume(id)).questions[0].id, true);
  const { output } = await engine.resume(id);

  const denied = expect.stringContaining("did not allow");
  expect(output).toEqual({ order: [4, 2], random: Number(steps[1].output), denied, paid: 10 });
  expect([calls, pay.calls, steps.length]).toEqual([[1, 2], [5], 5]);
  expect((await replay(agent, await engine.export(id))).output).toEqual(output);
});

test("a resume and a replay rebuild variables that JSON could not hold", async () => {
  const { double, calls } = doubler({ approve: ({ n }) => n === 9 });
  const cells = [
    "class Box { n = 2n ** 70n }; const box = new Box(); box.self = box",
    "class Box {}; const later = double({ n: 4 }); double({ n: -1 })",
    "await double({ n: 9 }); final_answer([String(box.self.n), await later, box instanceof Box])",
  ];
  const { agent, engine, id, questions } = await solve(cells.map(js), { tools: [double] });
  await engine.answer(id, questions[0].id, true);

  const expected = ["1180591620717411303424", 8, false];
  expect((await engine.resume(id)).output).toEqual(expected);
  expect((await replay(agent, await engine.export(id))).output).toEqual(expected);
  expect(calls).toEqual([4, -1, 9]);
});

test("an old history is summarised, and the variables stay", async () => {
  const long = [1, 2, 3].map((n) => js(`const v${n} = ${n}; "x".repeat(3000)`));
  const { output, told } = await solve(
    { coder: [...long, js("final_answer(v1 + v3)")], summary: () => "Set some variables." },
    { contextTokens: 2500 },
  );
  expect(output).toBe(4);
  expect(told).toContainEqual(expect.stringContaining("Set some variables."));
});

test("variables do not leak from one run into the next", async () => {
  const agent = codeAgent({ name: "coder", planningInterval: 0, variables: { list: [] } });
  const reply = js("final_answer(list.push(1))");
  const engine = createEngine({ model: scripted({ coder: [reply, reply] }) });
  const runs = [await engine.run(agent, "One"), await engine.run(agent, "Two")];
  expect(runs.map(({ output }) => output)).toEqual([1, 1]);
});
