// The cost of a durable step beside LangGraph and Mastra, and how an agent's journal grows.
import { execFileSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { agent, createEngine, tool } from "surety";
import { scripted } from "surety/testing";
import { median, newNode, peers, report } from "./support.js";

const PEER_PACKAGES = [
  "zod@4.6.7",
  "@langchain/langgraph@1.7.5",
  "@langchain/langgraph-checkpoint-sqlite@1.0.4",
  "@langchain/core@1.5.1",
  "@mastra/core@1.85.0",
  "@mastra/libsql@1.31.1",
];
const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 3);

const here = fileURLToPath(new URL(".", import.meta.url));
const node = newNode();

function msPerStep({ folder, name, steps }) {
  const env = { ...process.env, MASTRA_TELEMETRY_DISABLED: "1" };
  const args = [join(folder, "steps/measure.js"), name, String(steps)];
  const printed = execFileSync(node ?? process.execPath, args, { env, encoding: "utf8" });
  return Number(printed.trim().split("\n").at(-1));
}

const peerFolder = node && peers("steps", PEER_PACKAGES, node);
if (peerFolder) {
  cpSync(join(here, "steps"), join(peerFolder, "steps"), { recursive: true });
  cpSync(join(here, "support.js"), join(peerFolder, "support.js"));
}

const ours = [100, 1000, 10_000].map((steps) => ({ folder: here, name: "surety", steps, ms: [] }));
const peerNames = peerFolder ? ["langgraph", "mastra"] : [];
const theirs = peerNames.map((name) => ({ folder: peerFolder, name, steps: 1000, ms: [] }));
for (let round = 0; round < ROUNDS; round++) {
  for (const cell of [...ours, ...theirs]) cell.ms.push(msPerStep(cell));
}

for (const { steps, ms } of ours) {
  const verdict = { target: "at most 0.25 ms", met: median(ms) <= 0.25 };
  report(`One durable step, of ${steps}`, `${median(ms).toFixed(3)} ms CPU`, verdict);
}
for (const { name, ms } of theirs) {
  const times = median(ms) / median(ours[1].ms);
  const figure = `${median(ms).toFixed(2)} ms CPU, ${times.toFixed(0)}x ours`;
  report(`One durable step, of 1000: ${name}`, figure, {
    target: "at least 40x",
    met: times >= 40,
  });
}

async function agentBytes(turns) {
  let turn = 0;
  const model = scripted(() => (++turn < turns ? scripted.call("page", { n: turn }) : "Done"));
  const run = (_ctx, { n }) => `Page ${n}. ${"Some text. ".repeat(50)}`;
  const page = tool({ name: "page", input: { type: "object" }, onCrash: "retry", run });
  const engine = createEngine({ store: "memory", model });
  const { id } = await engine.run(
    agent({ name: "reader", tools: [page], maxSteps: turns }),
    "Read",
  );
  return Buffer.byteLength(await engine.export(id));
}

const [short, long] = [await agentBytes(100), await agentBytes(200)];
report(
  "Bytes journalled by an agent, 200 turns against 100",
  `${long} / ${short} = ${(long / short).toFixed(2)}x`,
  {
    target: "about 2x",
    met: long / short < 2.1,
  },
);
