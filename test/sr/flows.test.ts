import { join } from "node:path";
import { load } from "surety";
import { describe, expect, test } from "vitest";
import { project } from "../support/cli.js";
import { agentOf, flow, runSr } from "./support.js";

const outputOf = async (...args) => {
  const result = await runSr(...args);
  return result.error ?? result.output;
};

describe("expressions", () => {
  test.each([
    ["(1 + 2) * 6 - 2", 16],
    ["[-7 % 3, 7 % -3, 7 / 2, 1 == 1.0, 1 == '1']", [2, -2, 3.5, true, false]],
    ["0 + [1, 2] + null + 3 + [[4]]", [0, 1, 2, 3, [4]]],
    ['["ab" * 2, 2 * [1], "a" + "b"]', ["abab", [1, 1], "ab"]],
    ['[not [], not {}, not "", not 0.0, not "0"]', [true, true, true, true, false]],
    ['[[] or "x", 1 and 2, 0 and 1 / 0, 1 or 1 / 0]', ["x", 2, 0, 1]],
    ['["**Yes,  please!**" ~ "yes please", "yes please" ~ "yes"]', [true, false]],
    ['["abc" contains "B", [[1]] contains [1], { a: null } contains "a"]', [false, true, true]],
    ['[[1, 2] < [1, 3], [1] < [1, 0], "b" >= "a", 2 <= 2, 2 > 2]', [true, true, true, true, false]],
    ["{ a: 1, b: [2] } == { b: [2], a: 1 }", true],
    ["filter [{ n: 1 }, { n: 4 }, { n: 9 }] where .n > 1 and not .n == 9", [{ n: 4 }]],
    ['[len("é😀"), len({ a: 1 }), str([1, "é"]), process(3)]', [2, 1, '[1, "é"]', 3]],
    ["[initial user prompt, initial_user_prompt(), turn_count]", ["hello", "hello", 1]],
    [
      `"\${conversation} $input_prompt \${ len($input_prompt) }\\n"`,
      '[{"role": "user", "content": "hello"}] $input_prompt 5\\n',
    ],
  ])("%s", async (expression, value) => {
    expect(await outputOf(flow(`return ${expression}`))).toEqual(value);
  });

  test.each([
    ['"a" + 1', /main\.sr:3:12: '\+' cannot be used on text and a number/],
    ["1 % 0", /division by zero/],
    ["x.totl", /3:14: there is no field 'totl'; did you mean 'total'/],
    ["x.constructor", /there is no field 'constructor'/],
    ["eval(1)", /there is no function 'eval'/],
    ['"x" * 99999999999', /at most 10,000,000 characters/],
  ])("%s fails, and says where", async (expression, message) => {
    const error = await outputOf(flow("x = { total: 1 }", `return ${expression}`));
    expect(error.message).toMatch(message);
  });

  test("__proto__ is a key like any other", async () => {
    const output = await outputOf(
      flow(
        "x = { __proto__: { a: 1 } }",
        "y = {}",
        "$y.__proto__ = 2",
        "$x.__proto__.b = 3",
        "return [x, y]",
      ),
    );
    expect(JSON.stringify(output)).toBe('[{"__proto__":{"a":1,"b":3}},{"__proto__":2}]');
    expect({}.b).toBeUndefined();
  });
});

describe("statements", () => {
  test("nested loops count apart, and continue skips a round", async () => {
    const text = flow(
      "n = 0",
      "loop max 2 do",
      "  loop max 3 do",
      "    n = n + 1",
      "    continue",
      "    n = 100",
      "  end",
      "end",
      "return n",
    );
    expect(await outputOf(text)).toBe(6);
  });

  test("for sees items that are pushed meanwhile, and lists are shared", async () => {
    const text = flow(
      "xs = [1]",
      "ys = xs",
      "for x in xs do",
      "  if x < 3: push x + 1 to ys",
      "end",
      "push x as tool to xs",
      "return ys",
    );
    expect(await outputOf(text)).toEqual([1, 2, 3, { role: "tool", content: 3 }]);
  });

  test("match compares exactly", async () => {
    const text = flow(
      "out = []",
      'for x in ["5", 5, "A"] do',
      "  match x",
      '    when "5" -> push "text" to out',
      '    when "a" -> abort',
      '    else -> push "else" to out',
      "  end",
      "end",
      "return out",
    );
    expect(await outputOf(text)).toEqual(["text", "else", "else"]);
  });

  test("a flow shares its variables, takes an input and gives its result", async () => {
    const inner =
      'flow inner:\n  seen = input_prompt + outer\n  return 7\nflow quiet:\n  log "x"\n';
    const text =
      inner +
      flow(
        'outer = "!"',
        'a = run inner with "hi"',
        "b = run quiet",
        "return [a, b, seen, input_prompt]",
      );
    expect(await outputOf(text)).toEqual([7, null, "hi!", "hello"]);
  });

  test("on failure guards what came before it, and nothing else", async () => {
    const lines = [
      "done = []",
      "push 1 / 0 to done",
      'push "skipped" to done',
      "on failure:",
      '  push "rescued" to done',
    ];
    const text = flow(
      ...lines,
      'push "after" to done',
      "on failure:",
      '  push "not needed" to done',
      "return done",
    );
    expect(await outputOf(text)).toEqual(["rescued", "after"]);
    expect(await outputOf(flow("abort", "on failure:", "  return 1"))).toMatchObject({
      code: "aborted",
    });
  });

  test("log and notify reach the journal", async () => {
    expect((await runSr(flow("log { a: true }", 'notify "done"'))).notes).toEqual([
      '{"a": true}',
      "done",
    ]);
  });
});

describe("what does not end by itself", () => {
  const RESCUE = ["on failure:", '  return "caught"'];

  test.each([
    ["a loop", flow("loop do", "  x = 1", "end", ...RESCUE), /has not ended after 100000 rounds/],
    ["a loop that logs", flow("loop do", "  log 1", "end"), /has not ended after 1000 rounds/],
    ["recursion", flow("run main", ...RESCUE), /nested more than 200 deep/],
    [
      "a list that doubles",
      flow("xs = [1]", "loop do", "  xs = xs + xs", "end"),
      /1,000,000 items/,
    ],
    [
      "filters in filters",
      flow("xs = [1] * 100000", "return filter xs where (filter xs where true)"),
      /too long to compute/,
    ],
    ["a list in itself", flow("xs = []", "push xs to xs", "return xs"), /holds itself/],
    ["a prompt in itself", `prompt p: """\${p}"""\n${flow("call llm p")}`, /p -> p/],
  ])("%s ends in a clear error", async (_, text, message) => {
    expect((await outputOf(text)).message).toMatch(message);
  });

  const BUSY = flow("loop max 999999999999 do", "  x = 1", "end", ...RESCUE);

  test("a loop with no step in it stops at the time budget", async () => {
    expect(await outputOf(BUSY, {}, { budget: { seconds: 0.2 } })).toMatchObject({
      code: "budget",
    });
  });

  test("and when it is cancelled", async () => {
    expect((await runSr(BUSY, {}, { signal: AbortSignal.timeout(200) })).status).toBe("cancelled");
  });
});

describe("imports", () => {
  test("bring in declarations, once, and the importing file has the last word", async () => {
    const files = {
      "lib/a.sr": `import ./b.sr\nprompt p: """theirs"""\n${flow("abort")}`,
      "lib/b.sr": `${agentOf("helper")}on start do\n  log "started"\nend`,
    };
    const text = `import ./lib/a.sr\nimport helper from ./lib/b.sr\nprompt p: """ours"""\n${flow("call llm p", "run agent helper")}`;
    const { output, sent, notes } = await runSr(text, ["one", "two"], { files });
    expect([sent(0), output, notes]).toEqual([["ours"], "two", ["started"]]);
  });

  test("a cycle or a missing file is refused before the run", async () => {
    const folder = project({ "a.sr": "import ./b.sr\nimport ./gone.sr", "b.sr": "import ./a.sr" });
    await expect(load(join(folder, "a.sr"))).rejects.toThrow(
      /import not found: \.\/gone\.sr[\s\S]*import cycle: .*a\.sr -> .*b\.sr -> .*a\.sr/,
    );
  });
});

describe("the entry", () => {
  const two = agentOf("first") + agentOf("second");
  const who = ({ step }) => step;

  test.each([
    [`${two}flow default:\n  return "default"\n${flow('return "main"')}`, {}, "main"],
    [`${two}flow other:\n  return "other"`, {}, "first"],
    [`${two}agent:\n  instruction first_rules`, {}, "default"],
    [`${two}flow other:\n  return "other"`, { flow: "other" }, "other"],
    [two + flow("abort"), { agent: "second" }, "second"],
  ])("%#", async (text, options, expected) => {
    expect(await outputOf(text, who, options)).toBe(expected);
  });

  test("is asked for when there is none", async () => {
    await expect(runSr("flow other:\n  log 1")).rejects.toThrow(/--flow: other/);
    await expect(runSr(two, {}, { agent: "secnod" })).rejects.toThrow(/did you mean 'second'/);
  });
});

test("a long whole number in a reply keeps every digit", async () => {
  const reply =
    '{"id": 12345678901234567891, "n": 7, "x": 0.12345678901234567, "s": "a \\" 12345678901234567891"}';
  const text = agentOf("a") + flow('r = run agent a with "go"', "return r");

  expect(await outputOf(text, [reply])).toEqual({
    ...JSON.parse(reply),
    id: "12345678901234567891",
  });
});

test("a fork keeps session_id, and so reuses the calls that name it", async () => {
  const text = `prompt p: """In \${session_id}"""\n${flow("call llm p", "escalate to human")}`;
  const { engine, id, requests } = await runSr(text, ["ok"]);

  expect(await engine.fork(id, { at: "escalation" })).toMatchObject({ status: "waiting" });
  expect(requests).toHaveLength(1);
});
