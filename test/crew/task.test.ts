import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { agent, SchemaValidationError, tool, workflow } from "surety";
import { task } from "surety/crew";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { project } from "../support/cli.js";
import { calling, desk, gate, job, model, workIn, writer } from "./support.js";

const Score = z.object({ score: z.number() }).meta({ title: "Score" });
const summarise = (fields = {}) =>
  task({ description: "Summarise {topic}", expectedOutput: "Three bullets", ...fields });

const lookup = tool({
  name: "lookup",
  input: z.object({ id: z.number() }),
  onCrash: "retry",
  run(_ctx, { id }) {
    if (id === 0) throw new Error("no such record");
    return `record ${id}`;
  },
});

describe("a task's definition", () => {
  test("has CrewAI's defaults, and serialises without its functions", () => {
    const made = summarise({ callback() {}, guardrails: ["Be kind", () => [true]] });

    expect(JSON.parse(JSON.stringify(made))).toEqual({
      id: expect.stringMatching(/^[\da-f]{8}-[\da-f]{4}-4/),
      description: "Summarise {topic}",
      expected_output: "Three bullets",
      name: null,
      agent: null,
      async_execution: false,
      tools: [],
      context: null,
      prompt_context: null,
      config: null,
      output_json: null,
      output_pydantic: null,
      response_model: null,
      output_file: null,
      create_directory: true,
      markdown: false,
      guardrail: null,
      guardrails: ["Be kind"],
      guardrail_max_retries: 3,
      input_files: {},
      security_config: {
        fingerprint: { uuid: expect.any(String), createdAt: expect.any(String), metadata: {} },
      },
      human_input: false,
      allow_crewai_trigger_context: null,
      tool_failure_policy: "warn",
      budget: null,
      start_time: null,
      end_time: null,
      used_tools: 0,
      tools_errors: 0,
      delegations: 0,
      retry_count: 0,
      processed_by_agents: [],
      output: null,
    });
    expect(made.executionDuration()).toBeNull();
  });

  test("config fills only the fields that are not given", () => {
    const config = {
      description: "A",
      expected_output: "B",
      max_retries: 1,
      markdown: true,
      own: 7,
    };
    const made = task({ config, description: "Given" });

    expect(made).toMatchObject({
      description: "Given",
      expectedOutput: "B",
      guardrailMaxRetries: 1,
    });
    expect(made.prompt()).toMatch(/^Given\nExpected output: B\nWrite the answer in Markdown/);
    expect(made.config.own).toBe(7);
  });

  test("a copy has a new id and the same key, which interpolation leaves alone", () => {
    const made = summarise();
    made.interpolateInputs({ topic: "tides" });
    made.interpolateInputs({ topic: "wind" });

    expect(made.prompt()).toBe("Summarise wind\nExpected output: Three bullets");
    expect([made.key(), made.copy().key()]).toEqual(
      Array(2).fill("05b173bf5024806ff244fa1b9e387419"),
    );
    expect(made.copy().id).not.toBe(made.id);
  });

  test("counts errors and delegations", () => {
    const made = summarise();
    made.incrementToolsErrors();
    made.incrementDelegations();
    made.incrementDelegations("Editor");

    expect([made.toolsErrors, made.delegations, [...made.processedByAgents]]).toEqual([
      1,
      2,
      ["Editor"],
    ]);
  });

  test.each([
    [{ id: "mine" }, /id is generated/],
    [{ expectedOutput: undefined }, /needs expectedOutput/],
    [{ outputFlie: "a" }, /Did you mean outputFile/],
    [{ outputJson: Score, outputPydantic: Score }, /not both/],
    [{ context: "text" }, /use promptContext/],
    [{ guardrailMaxRetries: -1 }, /whole number/],
    [{ agent: { role: "Writer" } }, /role and a goal/],
    ...["../a", "a|b", "a>b", "a;b", "~/a", "$HOME/a"].map((path) => [
      { outputFile: path },
      /may not hold/,
    ]),
  ])("refuses %j", (fields, message) => {
    expect(() => summarise(fields)).toThrow(message);
  });
});

describe("placeholders", () => {
  test.each([
    ['{"a": 1} {} { x } {a.b} {0} {x}', { x: "v" }, '{"a": 1} {} { x } {a.b} {0} v'],
    ["{{x}}", { x: "v" }, "{v}"],
    ["{x} {y}", { x: "{y} $& $1", y: "{x}" }, "{y} $& $1 {x}"],
    [
      "{x}",
      { x: ["a", "it's", 1.5, true, null, { k: [false] }] },
      `['a', "it's", 1.5, True, None, {'k': [False]}]`,
    ],
    ["{first-name}", { "first-name": 0, unused: 1 }, "0"],
    ["{x}", {}, "{x}"],
  ])("%s with %j", (description, inputs, expected) => {
    const made = summarise({ description });
    made.interpolateInputs(inputs);
    expect(made.description).toBe(expected);
  });

  test("a missing name, or a value that is not data, is an error", () => {
    expect(() => summarise().interpolateInputs({ topik: "a" })).toThrow(
      /topic: is required.*topik/,
    );
    expect(() => summarise().interpolateInputs({ topic: new Date() })).toThrow(/must be text/);
    expect(() => summarise({ description: "{constructor}" }).interpolateInputs({ a: 1 })).toThrow(
      /missing/,
    );
  });
});

describe("a task alone", () => {
  test("gives its output, times and counters", async () => {
    const { calls } = await desk({
      One: [calling("lookup", { id: 0 }), calling("lookup", { id: 1 }), "The answer"],
    });
    const seen = [];
    const made = task({
      description: "One two three four five six seven eight nine ten {more}",
      expectedOutput: "Text",
      agent: { ...writer, role: "Expert on {more}\n", tools: [lookup] },
      promptContext: "House style",
      callback: (output) => seen.push(output),
    });
    made.interpolateInputs({ more: "eleven" });
    const output = await made.executeSync({ model, context: "Earlier notes" });

    expect(output).toMatchObject({
      raw: "The answer",
      name: "One two three four five six seven eight nine ten eleven",
      summary: "One two three four five six seven eight nine ten...",
      agent: "Expert on eleven",
      outputFormat: "raw",
      pydantic: null,
      jsonDict: null,
      usedTools: 2,
      toolsErrors: 1,
      toolFailures: [{ tool: "lookup", message: expect.stringContaining("no such record") }],
    });
    expect(output.messages.at(-1)).toEqual({ role: "assistant", content: "The answer" });
    expect(calls[0].system).toMatch(/Expert on eleven\n.*Write well\n.*Has written before/);
    expect(calls[0].prompt).toMatch(/House style[\s\S]*Earlier notes/);
    expect(seen).toEqual([output]);
    expect(made).toMatchObject({
      lastOutput: output,
      usedTools: 2,
      promptContext: "Earlier notes",
    });
    expect(made.executionDuration()).toBe(
      (Date.parse(output.endTime) - Date.parse(output.startTime)) / 1000,
    );
  });

  test("the agent and tools given beat the fields, and with no agent it fails", async () => {
    const { calls } = await desk();
    const agent = { role: "Editor", goal: "Cut" };

    expect((await job("a").executeSync({ model, agent, tools: [lookup] })).agent).toBe("Editor");
    expect(calls[0].tools.map(({ name }) => name)).toEqual(["lookup"]);
    await expect(summarise().executeSync({ model })).rejects.toThrow(/has no agent/);
    expect(calls).toHaveLength(1);
  });

  test("is given the latest outputs of its context", async () => {
    const { to } = await desk();
    const first = job("first");
    await first.executeSync({ model });
    await job("second", { context: [first, job("never")] }).executeSync({ model });

    expect(to("second")[0].prompt).toMatch(/:\n<first done>$/);
  });

  test("executeAsync keeps a failure for the handle, and can be cancelled", async () => {
    const arrived = gate();
    await desk({ slow: [() => new Promise(arrived.open)] });

    const failing = summarise().executeAsync({ model });
    const slow = job("slow").executeAsync({ model });
    await arrived.opened;
    slow.cancel();

    await expect(slow).rejects.toMatchObject({ code: "cancelled" });
    await expect(failing).rejects.toMatchObject({ code: "invalid_input" });
  });

  test("runs inside a workflow, under its own budget", async () => {
    const { engine, calls } = await desk();
    const run = (made) =>
      engine.run(workflow({ name: "outer", run: (ctx) => ctx.run(made, { x: 1 }) }), null);

    expect((await run(job("a"))).output.raw).toBe("<a done>");
    expect((await run(job("b", { budget: { tokens: 5 } }))).error.code).toBe("budget");
    expect(calls).toHaveLength(1);
  });

  test.each([
    ["a tool", (made) => made],
    ["a toolset", (made) => ({ name: "set", tools: async () => [made] })],
  ])("under the policy raise, %s that fails ends the task at once", async (_, offered) => {
    const { engine, calls } = await desk({ a: [calling("flaky", {})] });
    const run = vi.fn(() => "found").mockRejectedValueOnce(new Error("no such record"));
    const tools = [offered(tool({ name: "flaky", onCrash: "retry", run }))];

    const { id, error } = await engine.run(job("a", { tools, toolFailurePolicy: "raise" }), {});
    expect(error.message).toBe("The tool flaky failed in the task a: no such record");
    expect(calls).toHaveLength(1);

    expect((await engine.resume(id)).output).toMatchObject({ raw: "<a done>", toolsErrors: 0 });
    expect(calls).toHaveLength(2);
  });

  test("an agent that calls such a task is told of the failure, and goes on", async () => {
    const { engine, to } = await desk({
      go: [calling("a", {})],
      a: [calling("lookup", { id: 0 })],
    });
    const tools = [job("a", { tools: [lookup], toolFailurePolicy: "raise" })];

    expect((await engine.run(agent({ name: "outer", tools }), "go")).output).toBe("<go done>");
    expect(to("go")[1].all).toContain("The tool lookup failed in the task a");
  });

  test("an agent can be told the date, plan first, and go without a system prompt", async () => {
    const { calls } = await desk({ Your: ["1. Think", "Done"] });
    const agent = {
      ...writer,
      injectDate: true,
      dateFormat: "%Y!",
      planning: true,
      useSystemPrompt: false,
    };
    await job("a", { agent }).executeSync({ model });

    expect(calls.map(({ system }) => system)).toEqual(["", ""]);
    expect(calls[1].all).toMatch(/^Your role: Writer[\s\S]*date: 2\d{3}![\s\S]*1\. Think/);
  });
});

describe("schemas and files", () => {
  test.each([
    [
      "outputJson",
      { outputFormat: "json", jsonDict: { score: 4 }, pydantic: null },
      '{\n  "score": 4\n}',
    ],
    [
      "outputPydantic",
      { outputFormat: "pydantic", jsonDict: null, pydantic: { score: 4 } },
      '{"score":4}',
    ],
    ["responseModel", { outputFormat: "raw", pydantic: { score: 4 } }, '{"score":4}'],
  ])("%s gives a valid value, and saves it", async (field, expected, saved) => {
    workIn();
    const { calls } = await desk({ a: ['{"points": 4}', 'Here:\n```json\n{"score": "4",}\n```'] });
    const made = job("a", { [field]: Score, outputFile: "/out/{name}.json" });
    made.interpolateInputs({ name: "first" });

    expect(await made.executeSync({ model })).toMatchObject({
      ...expected,
      raw: '{"score":4}',
      retryCount: 1,
    });
    expect(calls[0].schema.required).toEqual(["score"]);
    expect(readFileSync("out/first.json", "utf8")).toBe(saved);
  });

  test("without a valid value there is no output, callback or file", async () => {
    workIn();
    await desk({ a: Array(3).fill('{"score": "high"}') });
    const seen = [];
    const made = job("a", {
      outputJson: Score,
      outputFile: "a.json",
      callback: () => seen.push(1),
    });

    await expect(made.executeSync({ model })).rejects.toBeInstanceOf(SchemaValidationError);
    expect([made.lastOutput, seen, existsSync("a.json")]).toEqual([null, [], false]);
  });

  test.each(["../up", "a/../../up", "/tmp/abs", "..\\up", "C:\\abs", "a\0b", "x".repeat(300)])(
    "the input %j cannot move the output file",
    async (name) => {
      const { engine, calls } = await desk();
      const run = engine.run(job("a", { outputFile: "{name}.md" }), { name });

      await expect(run).rejects.toThrow(/outside the working folder|not a usable file name/);
      expect(calls).toEqual([]);
    },
  );

  test.each([".env", ".git/hooks/pre-commit", ".surety/runs.db"])(
    "an input cannot make %s the output file",
    async (name) => {
      const { engine } = await desk();
      const run = engine.run(job("a", { outputFile: "{name}" }), { name });
      await expect(run).rejects.toThrow(/keys or private records/);
    },
  );

  test.each([
    [{ outputFile: "away/a.md" }, /by a link/],
    [{ outputFile: "dangling.md" }, /by a link/],
    [{ outputFile: "new/a.md", createDirectory: false }, /does not exist/],
    [{ outputFile: "notes" }, /is a folder/],
    [{ outputFile: "notes/a.txt/b" }, /lies under the file/],
    [{ inputFiles: { brief: "none.txt" } }, /no file none.txt/],
  ])("%j fails before any call", async (fields, message) => {
    const elsewhere = project();
    workIn({ "notes/a.txt": "" });
    symlinkSync(elsewhere, "away");
    symlinkSync(`${elsewhere}/new.md`, "dangling.md");
    const { calls } = await desk();

    await expect(job("a", fields).executeSync({ model })).rejects.toThrow(message);
    expect(calls).toEqual([]);
  });

  test("input files reach the model, and saveFile writes where the inputs say", async () => {
    workIn({ "brief.txt": "Keep {braces} as they are" });
    const { calls } = await desk();
    const made = job("a", { inputFiles: { brief: "brief.txt" }, outputFile: "{name}.md" });
    made.interpolateInputs({ name: "Wait... café" });
    await made.executeSync({ model });
    await made.saveFile("mine");

    expect(calls[0].all).toMatch(/"brief"[\s\S]*Keep \{braces\} as they are/);
    expect(readFileSync("Wait... café.md", "utf8")).toBe("mine");
    await expect(job("b").saveFile("x")).rejects.toThrow(/no outputFile/);
  });
});
