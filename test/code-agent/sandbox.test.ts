import { setTimeout as sleep } from "node:timers/promises";
import { codeAgent } from "surety";
import { expect, onTestFinished, test } from "vitest";
import { project } from "../support/cli.ts";
import { doubler, js, runCells, solve } from "./support.ts";

test("variables last, and can be declared again", async () => {
  const outputs = await runCells(
    [
      "const a = 1; let b = 2; class C { n = 3 }; function f() { return a }",
      "const a = 10; let b; class C { n = 30 }\n[f(), b, new C().n]",
      "seen.add('y'); console.log(seen, new Map([['k', NaN]]), 'a\\0b')",
    ],
    { variables: { seen: new Set(["x"]) } },
  );
  expect(outputs).toEqual(["", "[10,null,30]", '["x","y"] {"k":"NaN"} a\0b']);
});

test("an error names its line, and keeps what ran before it", async () => {
  const { double } = doubler();
  const outputs = await runCells(
    [
      "const kept = 1;\nfunction g(x) { return x.y.z }\nmissing();",
      "g({})",
      "kept;\nawait double({ n: -1 });",
      "1;\nconst = 2",
      "const double = 2",
      "await double({ m: 1 })",
      "await new Promise(() => {})",
      "final_answer({ n: double(1) })",
      "final_answer(0 / 0)",
      "final_answer(Symbol())",
      "let deep = []; for (let n = 0; n < 3000; n++) deep = [deep]; await double(deep)",
    ],
    { tools: [double] },
  );
  expect(outputs).toEqual([
    "ReferenceError: 'missing' is not defined\nLine 3: missing();",
    expect.stringContaining("Line 2 of an earlier step: function g(x)"),
    "Error: double failed: No negatives\nLine 2: await double({ n: -1 });",
    "SyntaxError: Unexpected token\nLine 2: const = 2",
    expect.stringContaining('"double" is a tool'),
    expect.stringMatching(/arguments are not valid: .*n: is required/),
    "The code waits for a promise for ever",
    expect.stringContaining("await it first"),
    expect.stringContaining("NaN cannot leave"),
    expect.stringContaining("undefined"),
    expect.stringContaining("nested too deeply"),
  ]);
});

test("a failure that nobody awaits is still reported", async () => {
  const outputs = await runCells(
    [
      "double({ n: -1 }); console.log('sent')",
      "async function main() { (await double({ n: 1 })).a.b }\nmain()\nconsole.log('begun')",
      "[1, -2].forEach(async (n) => console.log(await double({ n })))",
      "if (!main) 0; else(async () => { throw new Error('inside') })(); 1",
      "double({ n: -1 }).then(print); 1",
      "double({ n: -1 }).catch(() => print('handled')); const later = double({ n: 2 })",
      "await later",
    ],
    { tools: [doubler().double] },
  );
  expect(outputs).toEqual([
    expect.stringContaining("double failed: No negatives\nLine 1"),
    expect.stringMatching(/^TypeError.*\nLine 1: async function main/),
    expect.stringContaining("No negatives"),
    expect.stringContaining("Error: inside"),
    expect.stringContaining("No negatives"),
    "handled",
    "4",
  ]);
});

test("awkward code gets its true result, or words that say what to change", async () => {
  const cells = [
    ["const { a, b: [c], ...r } = { a: 1, b: [2], d: 4 }; [a, c, r]", '[1,2,{"d":4}]'],
    ["const set = new Set([1]); set.add(set)", '[1,"[circular]"]'],
    ["const o = { r, again: r }; o.self = o", '{"r":{"d":4},"again":{"d":4},"self":"[circular]"}'],
    ["final_answer(set)", /holds itself/],
    ["new Map([[[0, 1], 'x'], [[0, 2], 'y']])", '[[[0,1],"x"],[[0,2],"y"]]'],
    ["print(await double({ n: 21n }), [2n ** 70n])", '42 ["1180591620717411303424"]'],
    ["final_answer(2n ** 70n)", /pass it as a string/],
    ["console.table([r]); console.assert(a > 1, 'small')", '[{"d":4}]\nAssertion failed small'],
    ["({ final_answer(x) { return x } }).final_answer(3)", "3"],
    ["double = 5", /"double" is a tool/],
    ["await double({ n: 1 })", "2"],
    ["const n: number = 1", /write plain JavaScript/],
    ["throw ''", /empty text/],
    ["'😀'.slice(0, 1)", "\ufffd"],
  ];
  const outputs = await runCells(
    cells.map(([code]) => code),
    { tools: [doubler().double] },
  );
  expect(outputs).toEqual(
    cells.map(([, seen]) => (seen instanceof RegExp ? expect.stringMatching(seen) : seen)),
  );
});

test("a variable cannot have a tool's name", async () => {
  const { error } = await solve([js("1")], { tools: [doubler().double], variables: { double: 2 } });
  expect(error.message).toMatch(/both called double/);
});

test("the code reaches nothing of the host", async () => {
  const names = "process, fetch, setTimeout, Buffer, WebAssembly, std, os".split(", ");
  const outputs = await runCells(
    [
      `${JSON.stringify(names)}.filter((name) => name in globalThis)`,
      "double.constructor('return typeof process')()",
      "await double({ n: -1 }).catch((e) => e.constructor.constructor('return typeof process')())",
      "import fs from 'node:fs'",
      "require('child_process')",
      "await eval('import(\"./package.json\")')",
    ],
    { tools: [doubler().double] },
  );
  expect(outputs.slice(0, 3)).toEqual(["[]", "undefined", "undefined"]);
  for (const output of outputs.slice(3)) expect(output).toMatch(/is not allowed/);
});

test.each([
  ["for (;;) try { for (;;); } catch {}", { limits: { seconds: 0.5 } }, /more than 0.5 s/],
  [
    "const s = 'a'.repeat(4e6); for (;;) s.indexOf('b')",
    { limits: { seconds: 0.5 } },
    /more than 0.5 s/,
  ],
  ["const all = []; for (;;) try { all.push(new Array(1e5).fill(1)) } catch {}", {}, /64 MB/],
  ["eval('('.repeat(1e5))", {}, /nested too deeply/],
  ["for (;;) console.log('flood')", { maxToolOutput: 200 }, /printed far too much/],
  ["for (;;) double({ n: 1 })", {}, /more than 500 tool calls/],
])("stops and undoes: %s", async (code, options, reason) => {
  const { double, calls } = doubler();
  const state = "console.log(kept, random, Date.now())";
  const [before, stopped, after] = await runCells(
    [`let kept = await double(4), random = Math.random(); ${state}`, `kept = 0; ${code}`, state],
    { tools: [double], ...options },
  );

  expect(before).toMatch(/^8 0\.\d+ \d+$/);
  expect(stopped).toMatch(reason);
  expect([after, calls]).toEqual([before, [4]]);
});

test("deep recursion is an ordinary error, and long output keeps both ends", async () => {
  const [recursion, long] = await runCells(
    ["function f() { f() } f()", "console.log('start' + 'x'.repeat(1e6) + 'end')"],
    { maxToolOutput: 200 },
  );
  expect(recursion).toMatch(/stack overflow/);
  expect(long).toMatch(/^startx+\n\[\d+ characters left out\]\nx+end$/);
  expect(long.length).toBeLessThanOrEqual(200);
});

test("variables that do not fit are refused", async () => {
  const options = { variables: { text: "x".repeat(7e6) }, limits: { memoryMb: 16 } };
  expect((await solve([js("1")], options)).error.message).toMatch(/do not fit in 16 MB/);
});

test("waiting for a tool is not running time", async () => {
  const { double } = doubler({ run: (_ctx, { n }) => sleep(900, n) });
  const options = { tools: [double], limits: { seconds: 0.5 } };
  expect(await runCells(["await double({ n: 7 })"], options)).toEqual(["7"]);
});

test("a cancel ends an endless loop", async () => {
  const stop = new AbortController();
  const { double } = doubler({
    run() {
      setTimeout(() => stop.abort(), 50);
      return 0;
    },
  });
  const replies = [js("await double({ n: 1 }); for (;;);")];
  const options = { tools: [double], limits: { seconds: 3600 } };
  expect((await solve(replies, options, { signal: stop.signal })).status).toBe("cancelled");
});

test("final_answer cannot be caught, not even by an async caller", async () => {
  const { double, calls } = doubler();
  const { output } = await solve(
    [
      `let marks = [];
      async function inner() { try { await 1; final_answer("first") } finally { marks.push(1) } }
      try { await inner() } catch { marks[0] = 2; await double({ n: 1 }); final_answer("second") }`,
      "const final_answer = marks; final_answer(final_answer)",
    ].map(js),
    { tools: [double], checks: [(value) => (value === "first" ? "Once more" : undefined)] },
  );
  expect(output).toEqual([]);
  expect(calls).toEqual([]);
});

test("allowed modules load inside the sandbox, and nothing beside them does", async () => {
  const folder = project({
    "node_modules/old/index.js": "exports.twice = (n) => n * require('./two.json')",
    "node_modules/old/package.json": "{}",
    "node_modules/old/two.json": "2",
    "node_modules/old/nosy.js": "module.exports = require('../../secret.json')",
    "node_modules/old/native.js": "require('fs')",
    "node_modules/new/package.json": '{"type":"module","exports":{"import":"./main.js"}}',
    "node_modules/new/main.js": "import { twice } from 'old'; export default twice(21)",
    "secret.json": '"secret"',
  });
  const start = process.cwd();
  onTestFinished(() => process.chdir(start));
  process.chdir(folder);

  const outputs = await runCells(
    [
      "import answer from 'new';\nimport { twice } from 'old';\n[answer, twice(2)]",
      "import { z } from 'zod'",
      "require('old/../../secret.json')",
      "require('old/nosy.js')",
      "require('old/native.js')",
    ],
    { additionalAuthorizedImports: ["new", "old/*"] },
  );
  expect(outputs).toEqual([
    "[42,4]",
    expect.stringContaining('Importing "zod" is not allowed. Allowed: new, old/*'),
    expect.stringContaining("is not allowed"),
    expect.stringContaining("not JavaScript inside an allowed module"),
    expect.stringContaining("part of Node.js"),
  ]);
});

test.each([
  [{ additionalAuthorizedImports: ["pandas"] }, /not installed JavaScript: pandas/],
  [{ variables: { db: { open() {} } } }, /db\.open is not plain data/],
  [{ limits: { memoryMb: 1 } }, /from 16/],
  [{ handoffs: [] }, /no option "handoffs"/],
  [{ useStructuredOutputs: "yes" }, /true, false or "auto"/],
])("refuses %j when it is defined", (options, message) => {
  expect(() => codeAgent({ name: "coder", ...options })).toThrow(message);
});
