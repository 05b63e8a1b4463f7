import { readdirSync } from "node:fs";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { codeAgent, createEngine, workflow } from "surety";
import { scripted } from "surety/testing";
import { cpuMs, median, report } from "./support.js";

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");

/** Runs one agent through the cells, and gives the time from each step's start to its end. */
async function stepTimes(cells, limits) {
  const replies = [...cells, "final_answer(0)"].map((code) => `\`\`\`js\n${code}\n\`\`\``);
  const times = [];
  let replied = 0;
  const agent = codeAgent({
    name: "coder",
    planningInterval: 0,
    verbosityLevel: 0,
    maxSteps: replies.length,
    limits,
    // The sandbox starts before the first reply, so the first step counts from the run's start.
    onText: () => {
      if (times.length > 0) replied = performance.now();
    },
    onStep: () => void times.push(performance.now() - replied),
  });

  const engine = createEngine({ model: scripted({ coder: replies }) });
  await engine.run(workflow({ name: "open-store", run: () => null }), null);
  replied = performance.now();
  const run = await engine.run(agent, "Go");
  if (run.status !== "completed") throw new Error(JSON.stringify(run));
  await engine.close();
  return times.slice(0, cells.length);
}

async function footprint() {
  await sleep(300);
  collectGarbage();
  const threads = process.platform === "linux" ? readdirSync("/proc/self/task").length : 0;
  const { rss, heapUsed } = process.memoryUsage();
  return { threads, rss: rss / 2 ** 20, heap: heapUsed / 2 ** 20 };
}

function reportMs(name, ms, limit) {
  report(name, `${ms.toFixed(1)} ms`, { target: `under ${limit} ms`, met: ms < limit });
}

const [first] = await stepTimes(["1"]);
reportMs("sandbox: first start in a process, with its first step", first, 250);

const trivial = await stepTimes(Array.from({ length: 200 }, (_, n) => `const n = ${n}; n`));
reportMs("sandbox: a trivial step, recorded (median of 200)", median(trivial), 5);

const starts = [];
const cpu = [];
for (let count = 0; count < 10; count++) {
  cpu.push(await cpuMs(async () => starts.push(...(await stepTimes(["1"])))));
}
reportMs("sandbox: a later start, with its first step (median of 10)", median(starts), 250);
report("sandbox: CPU for the whole run of such an agent", `${median(cpu).toFixed(0)} ms`);

const before = await footprint();
for (let count = 0; count < 100; count++) await stepTimes(["const data = 'x'.repeat(8e6)"]);
const after = await footprint();
const [threads, rss, heap] = ["threads", "rss", "heap"].map((key) => after[key] - before[key]);
report(
  "sandbox: growth over 100 agents, each holding 8 MB",
  `${threads} threads, ${heap.toFixed(1)} MB heap, ${rss.toFixed(1)} MB resident`,
  { target: "no leak", met: threads === 0 && heap < 2 && rss < 40 },
);

const delay = monitorEventLoopDelay();
delay.enable();
for (const [name, code] of [
  ["an endless loop", "for (;;);"],
  ["a slow built-in", "const s = 'a'.repeat(2e7); for (;;) s.indexOf('b')"],
]) {
  const [, ms] = await stepTimes(["1", code], { seconds: 1 });
  reportMs(`sandbox: ${name} ends after its limit by`, ms - 1000, 1000);
}
for (const [name, code] of [
  ["a memory bomb", "const all = []; for (;;) try { all.push(new Array(1e5).fill(1)) } catch {}"],
  ["endless recursion", "(function f() { f() })()"],
  ["a flood of output", "for (;;) console.log('flood')"],
]) {
  const [, ms] = await stepTimes(["1", code]);
  reportMs(`sandbox: ${name} ends in`, ms, 1000);
}
delay.disable();
report("sandbox: the host's longest pause meanwhile", `${(delay.max / 1e6).toFixed(0)} ms`);
