import { parse } from "surety";
import { describe, expect, test } from "vitest";
import { z } from "zod";

const REFUSED = Symbol("refused");
const raw = String.raw;

const Note = z.object({ text: z.string(), tag: z.string().optional() });
const Tags = z.array(z.string());
const Numbers = z.array(z.number());
const Task = z.object({
  name: z.string(),
  get children() {
    return z.array(Task).optional();
  },
});
const Action = z.discriminatedUnion("type", [
  z.object({ type: z.literal("move"), steps: z.int() }),
  z.object({ type: z.literal("say"), words: Tags }),
]);
const object = (properties, rest) => ({ type: "object", properties, ...rest });
const Both = { allOf: [object({ a: { type: "integer" } }), object({ b: { type: "boolean" } })] };
const Either = { anyOf: [object({ a: { type: "integer" } }), object({ b: { type: "integer" } })] };
const Sizes = z.union([z.object({ w: z.int() }), z.object({ w: z.int(), h: z.int() })]);

const Counts = z.array(z.int());

const groups = {
  "fractions that a double loses": [
    [Counts, "[4.0000000000000000001]", REFUSED],
    [Counts, '["-0.99999999999999999999"]', REFUSED],
    [Counts, "[9007199254740990.5]", REFUSED],
    [Numbers, "[1e-400]", REFUSED],
    [Counts, "[4.000000000, -1.25e2, 1500e-2]", [4, -125, 15]],
    [Numbers, "[1.0000001, 1234567890.5]", [1.0000001, 1234567890.5]],
  ],
  "LaTeX commands that no list has": [
    [Note, raw`{"text": "$a \triangleq \alpha$"}`, { text: raw`$a \triangleq \alpha$` }],
    [Note, raw`{"text": "\textcolor{red}{x}"}`, { text: raw`\textcolor{red}{x}` }],
    [Note, raw`{"text": "\lbrace x \rbrace"}`, { text: raw`\lbrace x \rbrace` }],
    [Note, raw`{"text": "if x:\n\tfind(\d)"}`, { text: "if x:\n\tfind(\\d)" }],
  ],
  "unusual separators and keys": [
    [Note, '{"text":"a"，"tag"："b"}', REFUSED],
    [Note, '{"text":"他说"好"，就走了"}', { text: '他说"好"，就走了' }],
    [Tags, '["a"、"b"]', REFUSED],
    [Tags, "['a''b']", REFUSED],
    [z.object({ "first name": z.string() }), '{first name: "a"}', { "first name": "a" }],
  ],
  "lists and what only looks like one": [
    [Tags, '["a", /* b, c, ... y */ "z"]', REFUSED],
    [Tags, '["a", // hmm... maybe\n "b"]', ["a", "b"]],
    [Tags, '"[draft] The plan"', ["[draft] The plan"]],
    [Tags, '"[a, b] and c"', REFUSED],
    [Tags, '["a", /* 12 more */]', REFUSED],
    [Tags, '["a", // rest of the list\n]', REFUSED],
  ],
  strings: [
    [Note, '{"text": "print("}")"}', { text: 'print("}")' }],
    [
      Note,
      '{"text": "gives {"a": "b", "c": "d"} back", "tag": "x"}',
      { text: 'gives {"a": "b", "c": "d"} back', tag: "x" },
    ],
    [Note, '{"text": "use "#fff" here",\n"tag": "x"}', { text: 'use "#fff" here', tag: "x" }],
    [
      Note,
      '{"text": "said "no", then "yes"", "tag": "x"}',
      { text: 'said "no", then "yes"', tag: "x" },
    ],
    [Note, '{"text": "open\n  "tag": "x"}', { text: "open", tag: "x" }],
    [Note, "{'text': 'it's the dogs' bowl'}", { text: "it's the dogs' bowl" }],
    [Note, '{"text": """two\nlines"""}', { text: "two\nlines" }],
    [Note, '{"text": "open, "tag": "x"}', REFUSED],
    [Note, '{"text": "a", "b"}', REFUSED],
    [Note, '{"text": "a" + "b"}', REFUSED],
    [Note, '{"text": "a" (note), "tag": "b"}', REFUSED],
    [Note, '{"text": "said "hi"', REFUSED],
    [Note, '{"text": "","ta"', REFUSED],
    [Note, '{"text": "","}', REFUSED],
    [Tags, '["the "big" dog", "cat"]', ['the "big" dog', "cat"]],
    [Tags, '["said "a", "b" and left"]', REFUSED],
  ],
  backslashes: [
    [Note, raw`{"text": "\frac{1}{2} \times \beta"}`, { text: raw`\frac{1}{2} \times \beta` }],
    [Note, raw`{"text": "\(a \neq b\)"}`, { text: raw`\(a \neq b\)` }],
    [Note, raw`{"text": "C:\Users\new"}`, { text: raw`C:\Users\new` }],
    [Note, raw`{"text": "\bcat\d\b"}`, { text: raw`\bcat\d\b` }],
    [Note, raw`{"text": "import re\nre.match('\d')"}`, { text: "import re\nre.match('\\d')" }],
    [Note, raw`{"text": "a\tto\neq\\frac\b\f"}`, { text: "a\tto\neq\\frac\b\f" }],
  ],
  surroundings: [
    [Tags, 'As [1] and [2, 3] say: ["a"]', ["a"]],
    [Tags, '- [ ] check row["id"]\n["a"]', ["a"]],
    [Tags, "I cannot say [1].", REFUSED],
    [Tags, "Nothing matched, so the list is [].", []],
    [Numbers, "See [1] on the range [0, 1).\n[3, 4]", [3, 4]],
    [Numbers, "Either [1] or [2].", REFUSED],
    [Note, 'Format: {"text": <string>}\n{"text": "a"}', { text: "a" }],
    [Note, 'Try {"text": "x\n</think>\n{"text": "a"}', { text: "a" }],
    [Note, '{"text": "a"}\n{"text": "b', REFUSED],
    [Note, '{"text": "a"}, "tag": "b"}', REFUSED],
    [Note, '{"text": "a"} or {text: 5,}', REFUSED],
    [Note, '[{"text": "a"}, ...]', REFUSED],
    [Note, '{"other": oops, "inner": {"text": "a"}}', REFUSED],
    [Note, '```json\n{"text": "a"\n```\nDone.', { text: "a" }],
    [Note, '{"text": "a",', REFUSED],
    [Note, '{"text": "a"}\n{"te', REFUSED],
    [Note, raw`It is "{\"text\": \"a\"}", I think.`, { text: "a" }],
    [Numbers, "Per [1] and [2], they are [3, 4].", [3, 4]],
    [Tags, '["a", // ... and more\n]', REFUSED],
    [Tags, '["a" /* … */]', REFUSED],
    [Numbers, "[1 2\n3]", [1, 2, 3]],
    [Numbers, "[1 234]", REFUSED],
  ],
  "scalar roots": [
    [z.int(), "```json\n4.0\n```", 4],
    [z.int(), '<think>3?</think>"42"', 42],
    [z.int(), "Answer: 42", 42],
    [z.int(), "I cannot answer question 3", REFUSED],
    [z.boolean(), "True", true],
    [z.string(), '"see [1] and {x}"', "see [1] and {x}"],
    [z.string(), "1.50", "1.50"],
    [z.string(), "Sorry, no.", REFUSED],
    [z.enum(["spam", "ham"]), "Spam\n", "spam"],
    [Note.nullable(), "null", null],
  ],
  shapes: [
    [
      Task,
      "{Name: 1, children: {name: 'b', children: null, x: 1}}",
      { name: "1", children: [{ name: "b" }] },
    ],
    [Task, '{"name": "make_task", "arguments": "{\\"name\\": \\"a\\"}"}', { name: "a" }],
    [Note, '{"type": "object", "properties": {"text": "a"}}', { text: "a" }],
    [Note, JSON.stringify(JSON.stringify('{"text": "a"}')), { text: "a" }],
    [Note, '{"text": "a", "Text": "b"}', REFUSED],
    [Note, '{"text": "a", "t\\u0065xt" : "b"}', REFUSED],
    [Note, '{"text": "a", "text": "a"}', { text: "a" }],
    [Note, '{"text": 12345678901234567890}', { text: "12345678901234567890" }],
    [
      z.array(Action),
      '[{Type: "MOVE", steps: "2"}, {type: "say", words: "hi"}]',
      [
        { type: "move", steps: 2 },
        { type: "say", words: ["hi"] },
      ],
    ],
    [z.tuple([z.int(), z.string(), z.boolean()]), '["1", 2, "TRUE"]', [1, "2", true]],
    [z.record(z.string(), z.int().nullable()), '{a: "1", b: None}', { a: 1, b: null }],
    [z.object({ a: z.union([z.int(), z.string()]) }), '{a: "1"}', { a: "1" }],
    [z.object({ a: z.union([z.int(), Numbers]) }), '{a: "1"}', { a: 1 }],
    [z.object({ a: Tags.nullable() }), '{"a": "[\'x\']"}', { a: ["x"] }],
    [z.object({ a: Tags }), '{"a": "x, y"}', REFUSED],
    [z.object({ a: Tags }), '{"a": "[\\"x\\", "}', REFUSED],
    [z.object({ a: z.boolean() }), '{"a": "yes"}', REFUSED],
    [z.array(Numbers), "[1, 2]", REFUSED],
    [Numbers, "[1e999]", REFUSED],
    [Tags, '{"error": ["no"]}', REFUSED],
    [Sizes, '{"w": "1", "h": 2, "d": 3}', { w: 1 }],
    [Both, '{"a": "1", "b": "false", "c": 0}', { a: 1, b: false }],
    [Either, '{"a": 1, "b": 2}', { a: 1, b: 2 }],
    [
      object({ a: {} }, { patternProperties: { "^x": { type: "integer" } } }),
      '{"a": 1, "x1": "2", "y": 3}',
      { a: 1, x1: 2 },
    ],
    [
      { type: "array", items: { type: "string" } },
      '{"type": "array", "items": {"type": "string"}}',
      REFUSED,
    ],
  ],
};

describe.each(Object.entries(groups))("%s", (_, cases) => {
  test.each(cases.map(([schema, reply, wanted]) => [reply, schema, wanted]))(
    "%j",
    async (reply, schema, wanted) => {
      const result = await parse(schema, reply);
      expect(result.ok ? result.value : REFUSED).toEqual(wanted);
    },
  );
});

test("each repair is listed with its path", async () => {
  const { repairs } = await parse(
    z.array(Action),
    'Sure:\n```json\n[{"type": "Move", "steps": "2", "why": 0,}]\n```',
  );
  expect(repairs.map(({ kind, path }) => `${kind} ${path}`.trim())).toEqual([
    "fence",
    "prose",
    "trailing_comma [0]",
    "enum_case [0].type",
    "number [0].steps",
    "extra_key [0].why",
  ]);
});

test("a whole value stands when only prose was cut off, and a bare number does not", async () => {
  expect((await parse(Note, '{"text": "a"}\nThis is beca', { finish: "length" })).ok).toBe(true);
  expect((await parse(z.int(), "12", { finish: "length" })).error.code).toBe("truncated");
});

test("replies past a limit are refused", async () => {
  const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
  expect((await parse({}, nested(256))).ok).toBe(true);
  expect((await parse({}, nested(257))).error.message).toMatch(/256/);
  expect((await parse({}, `So: ${nested(100_000)}`)).error.message).toMatch(/256/);
  expect((await parse({}, `["${"é".repeat(9_000_000)}"]`)).error.message).toMatch(/16 MB/);
});

test.each(["{ ", '"', "```\n", "<think></think>", "[a ", "{x} "])(
  "a value is found after many %j",
  async (noise) => {
    expect((await parse(Note, `${noise.repeat(20_000)}\n{"text": "a"}`)).value).toEqual({
      text: "a",
    });
  },
);
