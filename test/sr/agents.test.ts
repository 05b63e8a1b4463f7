import { join } from "node:path";
import { load, tool } from "surety";
import { replay, scripted } from "surety/testing";
import { describe, expect, test } from "vitest";
import { project } from "../support/cli.js";
import { agentOf, flow, runSr } from "./support.js";

const SCORE = "schema Score:\n    points: int\n    note: string?\n";
const never = ({ signal }) => new Promise((_, reject) => signal.addEventListener("abort", reject));

describe("every way to a model keeps the contract", () => {
  const scorer = SCORE + agentOf("scorer", { expecting: "Score" });
  const lead = (property) => agentOf("main", { properties: [property] });
  const viaTool = [
    scripted.call("scorer", { request: "x" }),
    ({ messages }) => messages.at(-1).content,
  ];
  const ways = [
    ["call llm", scorer + flow("call llm scorer_rules")],
    ["the entry", scorer],
    ["run agent", scorer + flow("run agent scorer")],
    ["parallel", scorer + flow("parallel do", "  x = run agent scorer", "end", "return x")],
    ["delegate", scorer + lead("delegate scorer"), [scripted.call("transfer_to_scorer")]],
  ];

  test.each([...ways, ["use", scorer + lead("use scorer"), viaTool]])(
    "%s asks again with the errors",
    async (way, text, main = []) => {
      const replies = ["No.", { points: "many" }, 'Here: {"extra": 1, "points": "7"}'];
      const { output, requests } = await runSr(text, { main, "*": replies });
      expect(way === "use" ? output : JSON.stringify(output)).toBe('{"points":7,"note":null}');
      const third = requests.filter(({ step }) => step !== "main")[2];
      expect(third.messages.at(-1).content).toMatch(/points.*must be integer/);
    },
  );

  test.each(ways)("%s fails after three attempts", async (_, text, main = []) => {
    const { error, requests } = await runSr(text, { main, "*": () => ({}) });
    expect(error.code).toBe("schema_validation");
    expect(requests.filter(({ step }) => step !== "main")).toHaveLength(3);
  });

  test("use tells the caller of the failure, and gives no empty value", async () => {
    const { output } = await runSr(scorer + lead("use scorer"), {
      main: viaTool,
      scorer: () => "No.",
    });
    expect(output).toMatch(/not usable JSON/);
  });

  test("a delegate with no schema owes that of the agent that handed over", async () => {
    const text =
      SCORE +
      agentOf("main", { expecting: "Score", properties: ["delegate other"] }) +
      agentOf("other");
    const script = { main: [scripted.call("transfer_to_other")], other: ["No.", { points: 1 }] };
    expect((await runSr(text, script)).output).toEqual({ points: 1, note: null });
  });
});

describe("what a model is sent", () => {
  test("call llm: the rendered prompt, then its input", async () => {
    const text = `prompt rules: """Be kind."""
prompt ask inherit $earlier: """
  \${rules} \${x.a} [\${x.gone}] \${len(x.list)} \${x.list} {x} $x
"""
flow main:
    earlier = ["hi", { role: "model", content: "yes?" }]
    x = { a: input_prompt, list: ["é", true] }
    reply = call llm ask with { n: 1 }
    return reply`;
    const { sent, output } = await runSr(text, ["42"], { input: `\${rules}` });
    expect(sent(0)).toEqual([
      "hi",
      "yes?",
      `Be kind. \${rules} [] 2 ["é", true] {x} $x\n\n{"n": 1}`,
    ]);
    expect(output).toBe("42");
  });

  test("run agent: instruction, history and input; a JSON reply is parsed", async () => {
    const text = `prompt shared: """Be brief."""
prompt rules: """\${shared} Say {word}."""
prompt task: """Do \${input_prompt}"""
agent a:
    instruction rules
    prompt task
    produces made
${flow("past = []", 'push "q" as user to past', 'push "r" as assistant to past', "run agent a history past", 'other = run agent a with "x"', "return [made, other, len(past)]")}`;
    const { requests, output } = await runSr(text, ['```json\n{"n": 1}\n```', " plain "]);
    expect(requests[0].messages.map(({ role, content }) => `${role}: ${content}`)).toEqual([
      "system: Be brief. Say {word}.",
      "user: q",
      "assistant: r",
      "user: Do hello",
    ]);
    expect(output).toEqual([{ n: 1 }, " plain ", 2]);
  });

  test("parallel: each its own input, all at once", async () => {
    const text =
      agentOf("echo") +
      flow(
        'a = "one"',
        "parallel do",
        "  a = run agent echo with 'two'",
        "  b = run agent echo with a",
        "end",
        "return [a, b]",
      );
    const arrived = [];
    const echo = async ({ messages }) => {
      arrived.push(1);
      await expect.poll(() => arrived.length).toBe(2);
      return `${messages.at(-1).content}!`;
    };
    expect((await runSr(text, echo)).output).toEqual(["two!", "one!"]);
  });

  test("an agent that uses itself goes three deep", async () => {
    const recurse = ({ tools, messages }) =>
      messages.at(-1).role === "tool"
        ? `${messages.at(-1).content}+`
        : tools.length > 0
          ? scripted.call("a", { request: "again" })
          : "leaf";
    expect((await runSr(agentOf("a", { properties: ["use a"] }), recurse)).output).toBe("leaf++");
  });

  test("a delegate gets the conversation, and may pass it to a sibling", async () => {
    const text = agentOf("main", { properties: ["delegate a, b"] }) + agentOf("a") + agentOf("b");
    const script = {
      main: [scripted.call("transfer_to_a")],
      a: [scripted.call("transfer_to_b")],
      b: ["done"],
    };
    const { output, sent } = await runSr(text, script);
    expect([output, sent(2)]).toEqual(["done", ["Be the b.", "hello"]]);
  });

  test("agents cannot pass a conversation back and forth for ever", async () => {
    const text = agentOf("main", { properties: ["delegate a"] }) + agentOf("a");
    const pass = ({ tools }) => (tools.length > 0 ? scripted.call(tools[0]) : "stuck with it");
    expect((await runSr(text, pass)).output).toBe("stuck with it");
  });
});

describe("escalation", () => {
  const polisher =
    'prompt p: """Polish."""\n    escalate if ~"All done"\nagent a:\n    instruction p\n';
  const looping = (action) =>
    polisher +
    flow(
      "kept = []",
      "loop max 3 do",
      `  d = run agent a, on escalate ${action}`,
      "  push d to kept",
      "end",
      "return kept",
    );
  const replies = ["one", "**All done.**", "three"];

  test("stores the reply first, and then acts", async () => {
    expect((await runSr(looping("return [d]"), replies)).output).toEqual(["**All done.**"]);
    expect((await runSr(looping("continue"), replies)).output).toEqual(["one", "three"]);
    expect((await runSr(looping("abort"), replies)).error.code).toBe("aborted");
  });

  test.each([
    [true, "completed"],
    ["Looks fine", "completed"],
    [false, "failed"],
    ["No, too risky", "failed"],
  ])("to a human pauses the run; the answer %s leaves it %s", async (answer, status) => {
    const text =
      agentOf("a") + flow("d = run agent a", `escalate to human "Send \${d}?"`, "return d");
    const { engine, id, questions, requests } = await runSr(text, ["draft"]);
    expect(questions).toMatchObject([{ question: "Send draft?", show: "draft" }]);

    await engine.answer(id, questions[0].id, answer);
    expect((await engine.resume(id)).status).toBe(status);
    expect(requests).toHaveLength(1);
  });
});

describe("policies", () => {
  const RESCUED = flow(
    "x = run agent a",
    "on failure:",
    '  x = "rescued"',
    'escalate to human "Go on?"',
    "return x",
  );

  test("a timeout is retried, then caught, and a resume takes the same path", async () => {
    const text = `retry once = 1 times\n${agentOf("a", { properties: ["retry once", "timeout 1 seconds"] })}${RESCUED}`;
    const { engine, id, questions, requests, notes, runnable } = await runSr(text, [
      never,
      new Error("down"),
    ]);
    expect(notes[0]).toMatch(/Retry 1 of 1 in 1 s.*timeout of 1 s/);

    await engine.answer(id, questions[0].id, true);
    expect(await engine.resume(id)).toMatchObject({ output: "rescued" });
    expect(await replay(runnable, await engine.export(id))).toMatchObject({ output: "rescued" });
    expect(requests).toHaveLength(2);
  });

  test("a run that timed out goes on under a longer timeout", async () => {
    const program = (seconds) =>
      agentOf("a", { properties: [`timeout ${seconds} seconds`] }) +
      flow("run agent a", "run agent a with 2");
    const { engine, id, error, requests } = await runSr(program(1), ["first", never, "second"]);
    expect(error.code).toBe("timeout");

    const runnable = await load(join(project({ "main.sr": program(60) }), "main.sr"));
    expect(await engine.resume(id, { runnable })).toMatchObject({ output: "second" });
    expect(requests).toHaveLength(3);
  });

  test("the run's budget is neither retried nor caught", async () => {
    const text = `retry often = 5 times\n${agentOf("a", { properties: ["retry often", "timeout 1 hours"] })}${RESCUED}`;
    const { error, requests } = await runSr(text, never, { budget: { seconds: 0.2 } });
    expect([error.code, requests.length]).toEqual(["budget", 1]);
  });

  test("history is shortened at the policy's trigger, keeping what it preserves", async () => {
    const program = (share) => `model main:
    provider: openai
    name: small
    max_input_tokens: 4000
tool page = mcp "https://example.com/mcp"
policy tight:
    strategy: summarize
    trigger: token_usage > ${share}
    preserve: [$goal, "no such label"]
${agentOf("a", { properties: ["tools page", "history tight"] })}${flow('goal = "find the key"', "run agent a")}`;
    const tools = [tool({ name: "page", run: () => "word ".repeat(1300) })];
    const script = { a: [scripted.call("page"), "done"], summary: ["It was long."] };

    const early = await runSr(program(0.5), script, { tools });
    expect(early.sent(-1).at(-1)).toMatch(/It was long\.\s+goal: find the key$/);
    const late = await runSr(program(0.6), script, { tools });
    expect(late.sent(-1).at(-1)).toMatch(/^word word/);
  });
});

test("a run stopped by its budget resumes without paying twice, and replays", async () => {
  const text =
    SCORE +
    agentOf("a", { expecting: "Score" }) +
    flow(
      "total = 0",
      "loop max 5 do",
      "  s = run agent a with total",
      "  total = total + s.points",
      "end",
      "return total",
    );
  const reply = scripted.reply({
    text: '{"points": 2}',
    usage: { inputTokens: 10, outputTokens: 1000 },
  });
  const options = { price: { input: 1, output: 1000 }, budget: { usd: 3.1 } };

  const { engine, id, error, usage, requests, runnable } = await runSr(text, () => reply, options);
  expect([error.code, requests.length]).toEqual(["budget", 3]);
  expect(usage.usd).toBeLessThanOrEqual(3.1);

  expect(await engine.resume(id, { budget: { usd: 20 } })).toMatchObject({ output: 10 });
  expect(await replay(runnable, await engine.export(id))).toMatchObject({ output: 10 });
  expect(requests).toHaveLength(5);
});
