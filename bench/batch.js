// The command line on large batches, against a model on loopback that answers at once.
// Usage: node bench/batch.js [ROWS]. With ROWS, such as 1000000, it only compares that size with
// 100,000, by the CPU time of the batch's process, and then runs it again with every row done.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import {
  createReadStream,
  existsSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { median, report } from "./support.js";

const ROWS = Number(process.argv[2]);

const main = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "surety-bench-"));

const schema = {
  type: "object",
  properties: { mood: { enum: ["good", "bad"] }, reason: { type: "string" } },
  required: ["mood", "reason"],
};
writeFileSync(join(folder, "mood.json"), JSON.stringify(schema));
writeFileSync(
  join(folder, "meter.cjs"),
  `process.on("exit", () => require("fs").writeFileSync("used.json", JSON.stringify(process.resourceUsage())));`,
);

const GOOD = JSON.stringify({ mood: "good", reason: "It came early and works as described." });
let onRequest = () => {};
let requests = 0;

const server = createServer(async (request, response) => {
  // A killed process leaves requests half sent.
  if (!(await text(request).catch(() => ""))) return;
  requests++;
  onRequest();
  const message = { role: "assistant", content: GOOD };
  const choices = [{ index: 0, message, finish_reason: "stop" }];
  response.setHeader("content-type", "application/json");
  response.end(JSON.stringify({ choices, usage: { prompt_tokens: 60, completion_tokens: 20 } }));
});
await once(server.listen(0, "127.0.0.1"), "listening");

function writeRows(name, count) {
  const row = (_, id) => `${id},"Order ${id}, which came two days early, works as described."`;
  writeFileSync(join(folder, name), `id,text\n${Array.from({ length: count }, row).join("\n")}\n`);
}

function startBatch(name) {
  const args = ["ask", "How does this buyer feel? {text}", "--schema", "mood.json", "--each", name];
  const flags = ["--out", "out.jsonl", "--model", "openai/mock", "--price", "1,4"];
  const env = {
    ...process.env,
    OPENAI_BASE_URL: `http://127.0.0.1:${server.address().port}/v1`,
    OPENAI_API_KEY: "unused",
    SURETY_STORE: `sqlite:${name}.db`,
  };
  const command = ["--require", "./meter.cjs", main, ...args, ...flags, "--concurrency", "32"];
  return spawn(process.execPath, command, { cwd: folder, env, stdio: "ignore" });
}

/** Runs the batch to its end, and checks its output. */
async function finish(name, rows) {
  onRequest = () => {};
  const [began, before] = [performance.now(), requests];
  const [code] = await once(startBatch(name), "exit");
  const seconds = (performance.now() - began) / 1000;

  let answers = 0;
  for await (const line of createInterface(createReadStream(join(folder, "out.jsonl")))) {
    if (line.startsWith(`{"index":${answers},`) && line.includes('"output":')) answers++;
  }
  if (code !== 0 || answers !== rows) throw new Error(`Exit ${code}, with ${answers} answers.`);

  const used = JSON.parse(readFileSync(join(folder, "used.json"), "utf8"));
  const cpuSeconds = (used.userCPUTime + used.systemCPUTime) / 1e6;
  return { seconds, cpuSeconds, megabytes: used.maxRSS / 1024, calls: requests - before };
}

/** On Linux, the CPU that a process's main thread has used. Other work on the machine adds none. */
function cpuMsOf({ pid }) {
  const file = `/proc/${pid}/schedstat`;
  return existsSync(file) ? Number.parseInt(readFileSync(file, "utf8"), 10) / 1e6 : NaN;
}

/** Kills the batch at its `count`th request, and gives the time until its first. */
async function killAfter(name, count) {
  const began = performance.now();
  const child = startBatch(name);
  let first;
  let seen = 0;
  onRequest = () => {
    first ??= { ms: performance.now() - began, cpuMs: cpuMsOf(child) };
    if (++seen === count) child.kill("SIGKILL");
  };
  await once(child, "exit");

  // Requests of the dead process must not be taken for the next one's.
  server.closeAllConnections();
  await new Promise((resolve) => setTimeout(resolve, 200));
  return first;
}

const count = (number) => number.toLocaleString("en");
const megabytes = ({ megabytes }) => `${megabytes.toFixed(0)} MB`;

async function killedBatch(done) {
  const [name, rows] = [`killed-${done}.csv`, done + 5000];
  writeRows(name, rows);
  await killAfter(name, done);

  const waits = [];
  for (let round = 0; round < 3; round++) waits.push(await killAfter(name, 1));
  const [ms, cpuMs] = ["ms", "cpuMs"].map((unit) => median(waits.map((wait) => wait[unit])));
  report(
    `--each: first request after kill -9, ${count(done)} rows done`,
    `${ms.toFixed(0)} ms (${cpuMs.toFixed(0)} ms of CPU)`,
    { target: "under 1,000 ms", met: ms < 1000 },
  );

  const rest = await finish(name, rows);
  if (rest.calls > 5200) throw new Error(`It went on with ${rest.calls} calls.`);
  const took = `${rest.seconds.toFixed(1)} s (${rest.cpuSeconds.toFixed(1)} s of CPU)`;
  report("  its last 5,000 rows, and the whole output", `${took}, ${megabytes(rest)}`);
}

/** Gives the CPU of each row, in milliseconds. */
async function wholeBatch(name, rows, calls = rows) {
  writeRows(name, rows);
  const used = await finish(name, rows);
  if (used.calls !== calls) throw new Error(`${rows} rows took ${used.calls} calls.`);

  const [ms, cpuMs] = [used.seconds, used.cpuSeconds].map((seconds) => (seconds / rows) * 1000);
  const title = `--each, ${count(rows)} rows${calls === 0 ? ", all done before" : ""}`;
  const memory = { target: "under 500 MB", met: used.megabytes < 500 };
  report(`${title}: peak memory`, megabytes(used), memory);
  report(`${title}: each row`, `${cpuMs.toFixed(2)} ms of CPU (${ms.toFixed(2)} ms in all)`);
  return cpuMs;
}

async function growth() {
  const small = await wholeBatch("small.csv", 100_000);
  const ratio = (await wholeBatch("large.csv", ROWS)) / small;
  report("  CPU against a row of 100,000", `${ratio.toFixed(2)}×`, {
    target: "at most 1.2×",
    met: ratio <= 1.2,
  });
  await wholeBatch("large.csv", ROWS, 0);
}

function startUp() {
  const time = (args) => {
    const began = performance.now();
    spawnSync(process.execPath, args, { stdio: "ignore" });
    return performance.now() - began;
  };
  const extra = median(Array.from({ length: 15 }, () => time([main, "--help"]) - time(["-e", ""])));
  report("surety --help, beyond bare Node", `${extra.toFixed(0)} ms`, {
    target: "under 100 ms",
    met: extra < 100,
  });
}

try {
  if (ROWS) await growth();
  else {
    startUp();
    for (const done of [5000, 100_000]) await killedBatch(done);
  }
} finally {
  server.close();
  rmSync(folder, { recursive: true, force: true });
}
