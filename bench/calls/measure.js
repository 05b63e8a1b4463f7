// Does one piece of work with one contender, checks the answers, and prints what it cost.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { cpuMs, peakMegabytes } from "../support.js";

const [name, work] = process.argv.slice(2);
const prompts = Array.from({ length: 1000 }, (_, index) => `Summarise mail number ${index}`);
const WARM_UPS = 20;
const CONCURRENCY = 50;

const load = async () => (await import("./contenders.js")).contenders[name]();

async function warmedUp() {
  const contender = await load();
  for (const prompt of prompts.slice(0, WARM_UPS)) await contender.call(prompt);
  return contender;
}

async function pool(call) {
  const answers = [];
  const queue = prompts.values();
  const drain = async () => {
    for (const prompt of queue) answers.push(await call(prompt));
  };
  await Promise.all(Array.from({ length: CONCURRENCY }, drain));
  return answers;
}

async function streamed(bytes) {
  const { stream } = await load();
  await stream("size 100", () => {});

  return cpuMs(async () => {
    let partials = 0;
    const { records } = await stream(`size ${bytes}`, () => partials++);
    assert(JSON.stringify(records).length >= bytes && partials >= records.length);
  });
}

const WORK = {
  import: () => cpuMs(() => import(name === "surety" ? "surety" : "ai")),

  async call() {
    const { call } = await warmedUp();
    return cpuMs(async () => {
      for (const prompt of prompts) assert.equal((await call(prompt)).amount, 42);
    });
  },

  async batch() {
    const { call, batch } = await warmedUp();
    const folder = mkdtempSync(join(tmpdir(), "surety-bench-"));
    process.on("exit", () => rmSync(folder, { recursive: true }));

    const run = (await batch?.(join(folder, "runs.db"), CONCURRENCY)) ?? (() => pool(call));
    return cpuMs(async () => {
      const answers = await run(prompts);
      assert.equal(answers.filter((answer) => answer.amount === 42).length, prompts.length);
    });
  },

  stream100k: () => streamed(100_000),
  stream1m: () => streamed(1_000_000),
};

console.log(JSON.stringify({ cpuMs: await WORK[work](), megabytes: peakMegabytes() }));
process.exit();
