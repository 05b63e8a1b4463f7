// node bench/replies.js [ZEROEVAL_CHECKOUT]
// Scores reply readers side by side, and times a clean reply and a streamed one.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { parse } from "surety";
import { z } from "zod";
import { compile } from "#internal/core/schema/compile.js";
import { partialReader } from "#internal/reply/partial.js";
import { cpuMs, median, peers, report } from "./support.js";

const ANSWER = {
  type: "object",
  properties: { reasoning: { type: "string" }, answer: { type: "string" } },
  required: ["reasoning", "answer"],
};

await speed();
await streaming();
const readers = await loadReaders();

const exam = lines(new URL("../test/reading/fixtures/exam.jsonl", import.meta.url));
await score("Exam", exam, (value, { value: wanted }) => isDeepStrictEqual(value, wanted));

const sameAnswer = (value, { answer }) => value.answer === answer;
const real = new URL("../../shared/data/model-replies/replies.jsonl", import.meta.url);
if (existsSync(real)) {
  const cases = lines(real).map((each) => ({
    ...each,
    schema: ANSWER,
    reject: each.answer === null,
  }));
  await score(
    "Real replies with an answer",
    cases.filter((each) => !each.reject),
    sameAnswer,
  );
  await score(
    "Real replies without one",
    cases.filter((each) => each.reject),
    sameAnswer,
  );
}
if (process.argv[2]) await score("ZeroEval", zeroEval(process.argv[2]), sameAnswer);

function lines(file) {
  return readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

async function speed() {
  const Line = z.object({
    id: z.number().int(),
    name: z.string(),
    paid: z.boolean(),
    note: z.string(),
  });
  const Invoice = z.object({ title: z.string(), lines: z.array(Line) });
  const json = { ...z.toJSONSchema(Invoice) };

  for (const count of [1, 100, 10_000]) {
    const line = (id) => ({
      id,
      name: `Item ${id}`,
      paid: id % 2 === 0,
      note: 'Sent at 09:30.\nMarked "fragile".',
    });
    const reply = JSON.stringify({
      title: "Invoice",
      lines: Array.from({ length: count }, (_, id) => line(id)),
    });

    for (const [name, schema, validate, bytes] of [
      ["Zod", Invoice, (value) => Invoice.safeParse(value), 5e6],
      ["JSON Schema", json, compile(json).validate, 1e6],
    ]) {
      const time = (work) =>
        cpuMs(async () => {
          for (let done = 0; done < bytes; done += reply.length) await work();
        });

      const ratios = [];
      for (let round = 0; round < 9; round++) {
        const baseline = await time(() => validate(JSON.parse(reply)));
        ratios.push((await time(() => parse(schema, reply))) / baseline);
      }
      const ratio = median(ratios);
      report(
        `Clean reply of ${reply.length} bytes, ${name}`,
        `${ratio.toFixed(2)}× JSON.parse and validation`,
        {
          target: "within 2×",
          met: ratio <= 2,
        },
      );
    }
  }
}

/** The readers alone, without HTTP: the AI SDK parses the whole text again for each piece. */
async function streaming() {
  const entry = join(peers("replies-ai", ["ai@7.1.5", "zod@4.6.7"]), "entry.js");
  writeFileSync(entry, 'export { parsePartialJson } from "ai";');
  const { parsePartialJson } = await import(pathToFileURL(entry));

  const piecesOf = (bytes) => {
    const record = (_, id) => ({ id: 100_000 + id, name: "Steel hinge", paid: true, note: "Sent" });
    const rows = Array.from({ length: bytes / JSON.stringify(record(0, 0)).length }, record);
    return JSON.stringify({ rows }).match(/.{1,16}/g);
  };
  const ours = (pieces) =>
    cpuMs(() => {
      const reader = partialReader();
      for (const piece of pieces) reader.push(piece);
    });

  // The sizes take turns, so that a change in the machine's load touches both.
  const sizes = [piecesOf(1e5), piecesOf(1e6)];
  const rounds = [];
  for (let round = 0; round < 21; round++) {
    rounds.push([await ours(sizes[0]), await ours(sizes[1])]);
  }
  const [small, large] = [0, 1].map((size) => median(rounds.map((round) => round[size])));

  const peer = await cpuMs(async () => {
    let text = "";
    for (const piece of piecesOf(1e5)) {
      text += piece;
      await parsePartialJson(text);
    }
  });

  report(
    "Partial values of 100 KB, reader alone",
    `${small.toFixed(1)} ms; AI SDK ${peer.toFixed(0)} ms`,
    { target: "under a twentieth", met: small * 20 < peer },
  );
  report("Partial values of 1 MB, reader alone", `${(large / small).toFixed(1)}× that of 100 KB`, {
    target: "at most 12×",
    met: large <= 12 * small,
  });
}

/** Each reader gives a value or throws. A peer's value must also pass the schema to count. */
async function loadReaders() {
  const folder = peers("replies", [
    "jsonrepair@3.15.0",
    "@langchain/core@1.5.1",
    "@boundaryml/baml@0.226.2",
  ]);
  const entry = join(folder, "entry.js");
  writeFileSync(
    entry,
    `export { jsonrepair } from "jsonrepair";
     export { parseJsonMarkdown } from "@langchain/core/output_parsers";
     export { BamlRuntime } from "@boundaryml/baml";`,
  );
  process.env.BAML_LOG = "off";
  const { jsonrepair, parseJsonMarkdown, BamlRuntime } = await import(pathToFileURL(entry));

  const validated =
    (read) =>
    ({ schema, reply }) => {
      const value = read(reply, schema);
      if (!compile(schema).validate(value).ok) throw new Error("invalid");
      return value;
    };
  const runtimes = new Map();

  return {
    async Surety({ schema, reply, finish }) {
      const result = await parse(schema, reply, { finish });
      if (!result.ok) throw result.error;
      return result.value;
    },
    "JSON.parse": validated((reply) => JSON.parse(reply)),
    jsonrepair: validated((reply) => JSON.parse(jsonrepair(reply))),
    LangChain: validated((reply) => parseJsonMarkdown(reply)),
    BAML: validated((reply, schema) => {
      if (!runtimes.has(schema)) {
        const runtime = BamlRuntime.fromFiles(
          "baml_src",
          { "baml_src/main.baml": toBaml(schema) },
          {},
        );
        runtimes.set(schema, [runtime, runtime.createContextManager()]);
      }
      const [runtime, context] = runtimes.get(schema);
      return withoutAbsent(
        runtime.parseLlmResponse("Read", reply, false, context, null, null, {}),
        schema,
      );
    }),
  };
}

function toBaml(schema) {
  const classes = [];
  function typeOf(node) {
    const members = node.enum ?? (node.const && [node.const]);
    if (members) return `(${members.map((member) => JSON.stringify(member)).join(" | ")})`;
    if (node.anyOf) return `(${node.anyOf.map(typeOf).join(" | ")})`;
    if (Array.isArray(node.type)) {
      return `(${node.type.map((type) => typeOf({ type })).join(" | ")})`;
    }
    if (node.type === "array") return `${typeOf(node.items)}[]`;
    if (node.type !== "object") {
      return { integer: "int", number: "float", boolean: "bool" }[node.type] ?? node.type;
    }
    if (!node.properties) return `map<string, ${typeOf(node.additionalProperties)}>`;

    const fields = Object.entries(node.properties).map(
      ([name, field]) => `  ${name} ${typeOf(field)}${node.required?.includes(name) ? "" : "?"}`,
    );
    return `Class${classes.push(`class Class${classes.length + 1} {\n${fields.join("\n")}\n}`)}`;
  }

  const type = typeOf(schema);
  return `${classes.join("\n")}\nfunction Read() -> ${type} {\n  client "openai/unused"\n  prompt #"-"#\n}`;
}

/** BAML gives null for an optional field that is absent. */
function withoutAbsent(value, schema) {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(
    Object.entries(value).filter(
      ([key, field]) => field !== null || schema.required?.includes(key),
    ),
  );
}

async function score(title, cases, isRight) {
  for (const [name, read] of Object.entries(readers)) {
    const tally = { right: 0, refused: 0, wrong: 0 };
    for (const each of cases) {
      let value;
      try {
        value = await read(each);
      } catch {
        tally[each.reject ? "right" : "refused"]++;
        continue;
      }
      tally[!each.reject && isRight(value, each) ? "right" : "wrong"]++;
    }

    const share = ((100 * tally.right) / cases.length).toFixed(2);
    const figure = `${tally.right} right (${share}%), ${tally.refused} refused, ${tally.wrong} silently wrong`;
    report(`${title} (${cases.length}): ${name}`, figure);
  }
}

/**
 * At commit 8c1485e, every reply of GSM8K, CRUXEval and MATH that names "answer" once, with a plain
 * string or number after it. Only that field is compared, and a peer's value must pass the schema.
 */
function zeroEval(checkout) {
  const cases = [];
  for (const task of ["gsm", "crux", "math-l5"]) {
    const folder = join(checkout, "result_dirs", task);
    for (const file of readdirSync(folder).filter((name) => name.endsWith(".json"))) {
      for (const { output } of JSON.parse(readFileSync(join(folder, file), "utf8"))) {
        const reply = String(output?.[0]);
        const plain = /"answer"\s*:\s*(?:"([^"\\\n]*)"|(-?\d+(?:\.\d+)?))\s*(?:[,}`]|$)/.exec(
          reply,
        );
        if (plain && reply.split(/"answer"\s*:/).length === 2) {
          cases.push({ schema: ANSWER, reply, answer: plain[1] ?? plain[2] });
        }
      }
    }
  }
  return cases;
}
