// How much a policy accepts, and how often it is wrong, on rows that took no part in making it.
// `node bench/certify.js receipts` and `node bench/certify.js local` run SmolLM2-360M, for many minutes.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { createEngine } from "surety";
import {
  certify,
  certifyThreshold,
  evaluate,
  formatCertification,
  nearestExamples,
} from "surety/accuracy";
import { batch } from "surety/batch";
import { cpuMs, report } from "./support.js";

const LOCAL = "local/smollm2-360m";
const read = (path) => readFileSync(new URL(`../../shared/data/${path}`, import.meta.url), "utf8");
const rowsOf = (name) => read(`${name}/rows.jsonl`).trim().split("\n").map(JSON.parse);
const schemaOf = (name) => JSON.parse(read(`${name}/schema.json`));
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const engine = createEngine();

async function tried(policy, rows, options) {
  const inputs = rows.map(({ input }) => input);
  const began = performance.now();
  const result = await batch(policy, inputs).run(engine, options);
  const ms = performance.now() - began;
  const lines = [...result.rows];
  const accepted = lines.filter(({ status }) => status === "accepted");
  const isWrong = ({ index, output }) =>
    JSON.stringify(output) !== JSON.stringify(rows[index].expected);
  const [share, error] = [
    accepted.length / rows.length,
    accepted.filter(isWrong).length / accepted.length,
  ];
  const words = `accepts ${percent(share)}, ${percent(error)} of them wrong`;
  return {
    share,
    error,
    words,
    lines,
    usd: result.usage.usd,
    perSecond: (1000 * rows.length) / ms,
  };
}

async function learned() {
  for (const [name, labels, target, other] of [
    ["banking77", 2000, 0.8, "clinc150"],
    ["clinc150", 1500, 0.72],
  ]) {
    const rows = rowsOf(name);
    let result;
    const ms = await cpuMs(async () => {
      result = await certify({ output: schemaOf(name) }, rows.slice(0, labels), { maxError: 0.05 });
    });
    const { share, error, words, perSecond } = await tried(result.policy, rows.slice(labels));
    const met = share >= target && error <= 0.05;
    report(`${name}, learned, ${labels} labels, 5% ceiling`, words, {
      target: percent(target),
      met,
    });
    report("  certifying, in seconds of CPU", (ms / 1000).toFixed(1));
    report("  rows a second, in a batch", perSecond.toFixed(0), {
      target: 150,
      met: perSecond >= 150,
    });
    if (!other) continue;

    const strange = await tried(result.policy, rowsOf(other).slice(-300));
    const unfamiliar = strange.lines.filter(({ reason }) => reason === "unfamiliar").length;
    report(
      `  on rows of ${other}`,
      `accepts ${percent(strange.share)}; ${percent(unfamiliar / 300)} are unfamiliar`,
    );
  }
}

async function training() {
  const options = { maxError: 0.05 };
  const ms = await cpuMs(() =>
    certify({ output: schemaOf("banking77") }, rowsOf("banking77"), options),
  );
  report("certifying learned on 3,000 labels, in seconds of CPU", (ms / 1000).toFixed(1), {
    target: 60,
    met: ms < 60_000,
  });
}

/** The source kept no answers, so each question is given a right letter and one wrong one. */
async function recorded() {
  const all = rowsOf("recorded-answers");
  const letter = (id, isRight) => "ABCD"[(Number(id.split("-")[1]) + Number(!isRight)) % 4];
  const byId = new Map(all.map((row) => [row.id, row.models]));
  const server = createServer(async (request, response) => {
    const { model, messages, logprobs } = await json(request);
    const [id] = /hellaswag-\d+/.exec(messages.at(-1).content);
    const { correct, confidence } = byId.get(id)[model];
    const pieces = ['{"answer":"', letter(id, correct), '"}'];
    const content = pieces.map((token, at) => ({
      token,
      logprob: at === 1 ? Math.log(confidence) : 0,
    }));
    const message = { role: "assistant", content: pieces.join("") };
    const choices = [{ message, finish_reason: "stop", logprobs: logprobs && { content } }];
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ choices, usage: { prompt_tokens: 100, completion_tokens: 8 } }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  process.env.OPENAI_BASE_URL = `http://127.0.0.1:${server.address().port}/v1`;
  process.env.OPENAI_API_KEY = "none";

  const models = Object.keys(all[0].models).map((name) => `openai/${name}`);
  const prices = Object.fromEntries(
    models.map((id, at) => [id, { input: [1, 5, 50][at], output: 0 }]),
  );
  const output = {
    type: "object",
    properties: { answer: { enum: [..."ABCD"] } },
    required: ["answer"],
  };
  const rows = all.map(({ id }) => ({ input: id, expected: { answer: letter(id, true) } }));
  const result = await certify({ output }, rows.slice(0, 1000), { maxError: 0.1, models, prices });
  const { share, error, words, usd } = await tried(result.policy, rows.slice(1500), { prices });
  server.close();

  const cost = usd / (1500 * 100 * 50e-6);
  const met = share >= 0.75 && cost <= 0.65 && error <= 0.1;
  const figure = `${words}, at ${percent(cost)} of the strongest's cost`;
  report("recorded answers, 1,000 labels, 10% ceiling", figure, { target: "75% at 65%", met });
}

/** Each draw takes 1,000 rows with replacement, and is judged on all 3,000. */
function draws() {
  const all = rowsOf("recorded-answers").map(({ models }) => models);
  let state = 1;
  const random = () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
  for (const [name, model, maxError, scoreOf] of [
    ["with ties", "llama-3-70b", 0.1, ({ confidence }) => confidence],
    ["with a useless score", "gpt-4-turbo", 0.11, random],
  ]) {
    const rows = all.map((row) => ({ confidence: scoreOf(row[model]), right: row[model].correct }));
    const draw = (length) => Array.from({ length }, () => rows[Math.floor(random() * rows.length)]);
    let over = 0;
    for (let count = 0; count < 500; count++) {
      const passed = certifyThreshold({ fitting: draw(250), calibration: draw(750), maxError });
      const accepted = rows.filter(({ confidence }) => confidence >= passed?.threshold);
      if (accepted.filter(({ right }) => !right).length > maxError * accepted.length) over++;
    }
    report(`draws over the ceiling, of 500, ${name}`, percent(over / 500), {
      target: "5%",
      met: over <= 25,
    });
  }
}

async function receipts() {
  const [rows, output, prompt] = [rowsOf("receipts"), schemaOf("receipts"), "Read this receipt."];
  const examples = await nearestExamples(rows.toSpliced(40, 40), { prompt, output });
  const options = { models: [LOCAL], concurrency: 1 };
  const [{ values, accuracy }] = (
    await evaluate({ prompt, output, examples }, rows.slice(40, 80), options)
  ).results;
  const figure = `${percent(values.value)} of fields, ${percent(accuracy.value)} of rows`;
  report("40 receipts, SmolLM2-360M, with examples", figure, {
    target: "78%",
    met: values.value >= 0.78,
  });
}

/** Most labels are marked as chosen, so that they teach and the slow model is asked about fewer. */
async function local() {
  const rows = rowsOf("banking77");
  const labels = rows.slice(0, 2000).map((row, at) => ({ ...row, chosen: at >= 500 }));
  const target = { prompt: "Which intent?", output: schemaOf("banking77") };
  const result = await certify(target, labels, {
    maxError: 0.05,
    models: ["learned", LOCAL],
    concurrency: 1,
  });
  console.log(formatCertification(result));
  if (!result.policy) return;
  report(
    "banking77, learned and then SmolLM2-360M",
    (await tried(result.policy, rows.slice(2000, 2300))).words,
  );
}

const all = { learned, training, recorded, draws, receipts, local };
const named = process.argv.slice(2);
for (const name of named.length > 0 ? named : ["learned", "training", "recorded", "draws"])
  await all[name]();
await engine.close();
