// Real worker processes and a Postgres that syncs to disk, all on this machine.
// BENCH_RUNS sets the number of runs, and BENCH_CONCURRENCY how many each worker has at once.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { createEngine } from "surety";
import { postgresFolder, sql, startPostgres } from "../test/cluster/postgres-server.js";
import steps, { STEPS } from "./cluster/steps.js";
import { report } from "./support.js";

const RUNS = Number(process.env.BENCH_RUNS ?? 1000);
const CALLS = RUNS * STEPS;
const MODEL_MS = 200;
/** Low, so that four workers wait on the model, and not on cores that they would have to share. */
const CONCURRENCY = Number(process.env.BENCH_CONCURRENCY ?? 4);
const KILL_EVERY_MS = 3000;

const pathOf = (path) => fileURLToPath(new URL(path, import.meta.url));
const WORKER = [pathOf("../dist/cli/main.js"), "worker", pathOf("cluster/steps.js"), "--quiet"];

if (!postgresFolder) {
  console.log("Skipped: it needs PostgreSQL (apt-get install postgresql).");
  process.exit();
}

/** Answers each prompt with its first word and the number of times that it has been asked. */
async function startModel() {
  const counts = new Map();
  const server = createServer(async (request, response) => {
    const { messages } = await json(request).catch(() => ({ messages: [{ content: "cut" }] }));
    const [name] = messages.at(-1).content.split(" ");
    const count = (counts.get(name) ?? 0) + 1;
    counts.set(name, count);

    await delay(MODEL_MS);
    const message = { role: "assistant", content: `${name}#${count} ${"reply ".repeat(50)}` };
    const choices = [{ index: 0, message, finish_reason: "stop" }];
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ choices, usage: { prompt_tokens: 150, completion_tokens: 50 } }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { counts, server, url: `http://127.0.0.1:${server.address().port}/v1` };
}

function startWorker(store, model) {
  const env = { ...process.env, OPENAI_BASE_URL: model.url, OPENAI_API_KEY: "none" };
  const args = [...WORKER, "--store", store, "--concurrency", CONCURRENCY];
  const child = spawn(process.execPath, args, { env, stdio: ["ignore", "ignore", "pipe"] });
  return { child, ready: once(child.stderr, "data"), exited: once(child, "exit") };
}

/** What the server has done so far. Its CPU time counts only connections that have ended. */
async function counters(store) {
  const [row] = await sql(
    store,
    `SELECT pg_current_xact_id()::text::float8 AS commits,
       (pg_current_wal_lsn() - '0/0')::float8 AS log,
       sum(n_tup_ins + n_tup_upd + n_tup_del)::float8 AS rows,
       sum(pg_total_relation_size(relid)) FILTER (WHERE schemaname = 'surety')::float8 AS size
     FROM pg_stat_user_tables`,
  );
  return { ...row, cpuMs: cpuMsOf(postgres.pid()) };
}

/** Of a process and its ended children. Zero on a system other than Linux. */
function cpuMsOf(pid) {
  const stat = `/proc/${pid}/stat`;
  const ticks = existsSync(stat) ? readFileSync(stat, "utf8").split(" ").slice(13, 17) : [];
  return 10 * ticks.reduce((sum, each) => sum + Number(each), 0);
}

/** From the first run's start, with the workers ready, to the last run's end. */
async function trial(count, { kill = false } = {}) {
  const store = await postgres.newDatabase();
  const model = await startModel();
  const workers = Array.from({ length: count }, () => startWorker(store, model));
  await Promise.all(workers.map(({ ready }) => ready));

  const engine = createEngine({ store });
  const workerMs = () => workers.reduce((sum, { child }) => sum + cpuMsOf(child.pid), 0);
  const before = { ...(await counters(store)), workerMs: workerMs() };
  const began = Date.now();

  let kills = 0;
  const over = new AbortController();
  async function killInTurn() {
    for (;;) {
      await delay(KILL_EVERY_MS, undefined, { signal: over.signal });
      workers.shift().child.kill("SIGKILL");
      kills++;
      workers.push(startWorker(store, model));
      await workers.at(-1).ready;
    }
  }
  if (kill) killInTurn().catch(() => {});

  for (let n = 0; n < RUNS; n++) {
    await engine.start(steps, `r${n}`, { id: `r${n}`, model: "openai/mock" });
  }
  const has = async (status) => (await engine.list({ status, limit: 1 })).length > 0;
  while ((await has("queued")) || (await has("running")) || (await has("queued"))) await delay(200);
  over.abort();

  const runs = await engine.list({ limit: RUNS });
  const seconds = (Math.max(...runs.map(({ updatedAt }) => updatedAt)) - began) / 1000;
  const spent = { workerMs: workerMs() };
  for (const { child } of workers) child.kill("SIGKILL");
  await Promise.all(workers.map(({ exited }) => exited));
  await engine.close();
  await delay(500);
  const after = { ...(await counters(store)), ...spent };

  model.server.closeAllConnections();
  model.server.close();
  const perCall = (name) => (after[name] - before[name]) / CALLS;
  return { store, seconds, kills, runs, perCall, counts: model.counts };
}

/** A recorded reply that was asked for again is not the last one that the model gave. */
async function audit({ store, runs, counts }) {
  const engine = createEngine({ store });
  let [right, repeated] = [0, 0];
  for (const { id } of runs) {
    const { output = [] } = await engine.get(id);
    const replies = output.map((reply) => reply.split("#"));
    const isOwn = ([name], step) => name === `${id}.${step}`;
    if (replies.length === STEPS && replies.every(isOwn)) right++;
    repeated += replies.filter(([name, count]) => counts.get(name) > Number(count)).length;
  }
  await engine.close();

  const sent = [...counts.values()].reduce((sum, count) => sum + count, 0);
  const billed = runs.reduce((sum, { usage }) => sum + usage.calls, 0);
  return { right, repeated, sent, billed };
}

const postgres = await startPostgres({ durable: true });
try {
  const [one, four] = [await trial(1), await trial(4)];
  const what = `${RUNS} runs of ${STEPS} calls of ${MODEL_MS} ms, ${CONCURRENCY} at once`;
  report(`${what}, one worker`, `${one.seconds.toFixed(1)} s`);
  report(`${what}, four workers`, `${four.seconds.toFixed(1)} s`);

  const speedUp = one.seconds / four.seconds;
  const allDone = [...one.runs, ...four.runs].every(({ status }) => status === "completed");
  report("Four workers against one", `${speedUp.toFixed(2)} times as fast`, {
    target: "3.2 or more",
    met: allDone && speedUp >= 3.2,
  });

  const { perCall } = four;
  report("Transactions that write, per model call", perCall("commits").toFixed(1));
  report("Rows written, per model call", perCall("rows").toFixed(1));
  report("Write-ahead log, per model call", `${(perCall("log") / 1000).toFixed(1)} kB`);
  report(
    "Growth of the journal's tables, per model call",
    `${(perCall("size") / 1000).toFixed(1)} kB`,
  );
  if (perCall("cpuMs")) {
    report("Postgres's CPU, per model call", `${perCall("cpuMs").toFixed(1)} ms`);
  }

  if (perCall("workerMs")) {
    report("The workers' CPU, per model call", `${perCall("workerMs").toFixed(1)} ms`);
  }

  const killed = await trial(4, { kill: true });
  const { right, repeated, sent, billed } = await audit(killed);
  report(
    `Four workers, one killed every ${KILL_EVERY_MS / 1000} s`,
    `${killed.seconds.toFixed(1)} s, ${killed.kills} kills, ${right} of ${RUNS} runs right, ` +
      `${repeated} recorded calls repeated, ${sent - CALLS} in flight sent again`,
    { target: "nothing lost", met: right === RUNS && repeated === 0 && billed >= sent },
  );
} finally {
  await postgres.remove();
}
