// The command line on large batches, against a model on loopback that answers at once.
// Usage: node bench/batch.js [ROWS]
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { median, report } from "./support.js";

const ROWS = Number(process.argv[2] ?? 100_000);
const KILLED_ROWS = 10_000;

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
let answer = () => GOOD;
let requests = 0;

const server = createServer(async (request, response) => {
  const body = await text(request);
  requests++;
  const message = { role: "assistant", content: answer(body) };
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

async function runBatch(name, expected) {
  const [began, before] = [performance.now(), requests];
  const [code] = await once(startBatch(name), "exit");
  const seconds = (performance.now() - began) / 1000;

  const lines = readFileSync(join(folder, "out.jsonl"), "utf8").trimEnd().split("\n");
  const answers = lines.filter((line) => line.includes('"output":')).length;
  const found = JSON.stringify({ code, answers, requests: requests - before });
  if (found !== JSON.stringify(expected)) throw new Error(`The batch went wrong: ${found}`);

  const used = JSON.parse(readFileSync(join(folder, "used.json"), "utf8"));
  const cpuSeconds = (used.userCPUTime + used.systemCPUTime) / 1e6;
  return { seconds, cpuSeconds, megabytes: used.maxRSS / 1024 };
}

function reportMemory(name, { megabytes }) {
  report(name, `${megabytes.toFixed(0)} MB`, { target: "under 400 MB", met: megabytes < 400 });
}

async function largeBatch() {
  const name = `--each, ${ROWS.toLocaleString("en")} rows`;
  writeRows("large.csv", ROWS);

  // One row fails all three attempts, so that the same command has a run to go on with.
  answer = (body) => (body.includes("Order 7,") ? "no" : GOOD);
  const first = await runBatch("large.csv", { code: 1, answers: ROWS - 1, requests: ROWS + 2 });
  reportMemory(`${name}: peak memory`, first);
  report(`${name}: CPU for each row`, `${((first.cpuSeconds / ROWS) * 1000).toFixed(2)} ms`);

  answer = () => GOOD;
  const again = await runBatch("large.csv", { code: 0, answers: ROWS, requests: 1 });
  const took = `${again.seconds.toFixed(1)} s (${again.cpuSeconds.toFixed(1)} s of CPU)`;
  report(`${name}: resumed and rewritten`, took, { target: "under 10 s", met: again.seconds < 10 });
  reportMemory(`${name}: peak memory on resume`, again);
}

/** Kills the batch at its `count`th request, and gives the milliseconds until its first. */
async function killAfter(count) {
  const began = performance.now();
  const child = startBatch("killed.csv");
  let first;
  let seen = 0;
  answer = () => {
    first ??= performance.now() - began;
    if (++seen === count) child.kill("SIGKILL");
    return GOOD;
  };
  await once(child, "exit");

  // Requests of the dead process must not be taken for the next one's.
  server.closeAllConnections();
  await new Promise((resolve) => setTimeout(resolve, 200));
  return first;
}

async function killedBatch() {
  writeRows("killed.csv", KILLED_ROWS);
  const fresh = await killAfter(KILLED_ROWS / 2);

  const waits = [];
  for (let round = 0; round < 5; round++) waits.push(await killAfter(1));
  const wait = median(waits);

  report("--each, 10,000 rows: first request of a new run", `${fresh.toFixed(0)} ms`);
  report("--each, 10,000 rows: first request after kill -9 half-way", `${wait.toFixed(0)} ms`, {
    target: "under 1,000 ms",
    met: wait < 1000,
  });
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
  startUp();
  await killedBatch();
  await largeBatch();
} finally {
  server.close();
  rmSync(folder, { recursive: true, force: true });
}
