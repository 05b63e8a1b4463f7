// `surety eval` against a model on loopback that answers at once: beside promptfoo, and at size.
// Usage: node bench/eval.js [LARGE_ROWS] [KIND]. With a kind of target, `prompt` or `workflow`, it
// measures only that at size.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { median, newNode, peers, report } from "./support.js";

const ROWS = 1000;
const LARGE_ROWS = Number(process.argv[2] ?? 100_000);
const KIND = process.argv[3];
const ADDED_ROWS = 1000;
const ROUNDS = 3;
const PROMPTFOO = "promptfoo@0.126.0";
const PROMPT = "Read this order: {text}";

const main = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "surety-bench-"));
const write = (name, content) => writeFileSync(join(folder, name), content);
const read = (name) => JSON.parse(readFileSync(join(folder, name), "utf8"));

const properties = {
  shop: { type: "string" },
  mood: { type: "string", enum: ["good", "bad"] },
  total: { type: "number" },
};
const required = Object.keys(properties);
const schema = { type: "object", properties, required, additionalProperties: false };
write("order.json", JSON.stringify(schema));
write(
  "order.mjs",
  `import { workflow } from "${new URL("../dist/index.js", import.meta.url)}";
  import { z } from "${import.meta.resolve("zod")}";
  const output = z.object({ shop: z.string(), mood: z.enum(["good", "bad"]), total: z.number() });
  const run = (ctx, { text }) => ctx.ask({ prompt: "Read this order: " + text, output });
  export default workflow({ name: "order", input: z.object({ text: z.string() }), output, run });`,
);
const TARGETS = { prompt: [PROMPT, "--schema", "order.json"], workflow: ["order.mjs"] };

// Each process measures itself, and may reach nothing but loopback.
write(
  "meter.cjs",
  `const { Socket } = require("net");
  const { connect } = Socket.prototype;
  Socket.prototype.connect = function (...args) {
    if ([args[0]].flat()[0]?.host === "127.0.0.1") return connect.apply(this, args);
    throw new Error("The benchmark allows only loopback.");
  };
  const cpu = () => Object.values(process.cpuUsage()).reduce((user, system) => user + system) / 1e6;
  let first, last;
  require("diagnostics_channel").subscribe("http.client.request.start", () => {
    last = cpu();
    first ??= last;
  });
  process.on("exit", () => {
    const used = { cpu: cpu(), asking: last - first, megabytes: process.resourceUsage().maxRSS / 1024 };
    require("fs").writeFileSync("used.json", JSON.stringify(used));
  });`,
);

const labelOf = (id) => ({ shop: `Shop ${id % 97}`, mood: id % 3 ? "good" : "bad", total: id / 4 });
const textOf = (id) =>
  `Order ${id} from shop ${id % 97} came two days early and works as described.`;

let requests = 0;
const server = createServer(async (request, response) => {
  const id = Number(/Order (\d+) /.exec(await text(request))?.[1]);
  requests++;
  // Every tenth row has a wrong total.
  const content = JSON.stringify({ ...labelOf(id), ...(id % 10 === 0 && { total: -1 }) });
  const choices = [{ index: 0, message: { role: "assistant", content }, finish_reason: "stop" }];
  response.setHeader("content-type", "application/json");
  response.end(JSON.stringify({ choices, usage: { prompt_tokens: 60, completion_tokens: 20 } }));
});
await once(server.listen(0, "127.0.0.1"), "listening");
const url = `http://127.0.0.1:${server.address().port}/v1`;

function writeLabels(name, count) {
  const row = (_, id) => [textOf(id), ...Object.values(labelOf(id))].join(",");
  write(name, `text,${required}\n${Array.from({ length: count }, row).join("\n")}\n`);
}

async function measure(node, args, env, calls) {
  const before = requests;
  const child = spawn(node, ["--require", "./meter.cjs", ...args], {
    cwd: folder,
    env: {
      PATH: process.env.PATH,
      HOME: folder,
      OPENAI_BASE_URL: url,
      OPENAI_API_KEY: "unused",
      ...env,
    },
    stdio: ["ignore", "ignore", "pipe"],
  });
  const [errors] = await Promise.all([text(child.stderr), once(child, "exit")]);
  if (requests - before !== calls) {
    throw new Error(`${args[1]} made ${requests - before} calls, not ${calls}.\n${errors}`);
  }
  return read("used.json");
}

async function suretyEval(node, labels, store, calls) {
  const args = [main, "eval", ...TARGETS[KIND ?? "prompt"], "--labels", labels];
  const model = ["--model", "openai/mock", "--price", "1,4", "--concurrency", "32"];
  const kept = ["--store", `sqlite:${store}.db`, "--out", "report.json"];
  const used = await measure(node, [...args, ...model, ...kept], {}, calls);
  const { accuracy } = read("report.json").results[0];
  if (accuracy.value !== 0.9) throw new Error(`Surety scored ${accuracy.value}, not 0.9.`);
  return used;
}

async function promptfoo(node, installed) {
  const config = {
    apiBaseUrl: url,
    response_format: { type: "json_schema", json_schema: { name: "order", schema } },
  };
  const assert = required.map((field) => ({
    type: "javascript",
    value: `String(output.${field}).toLowerCase() === String(context.vars.${field}).toLowerCase()`,
  }));
  const settings = {
    prompts: [PROMPT.replace("{text}", "{{text}}")],
    providers: [{ id: "openai:chat:mock", config }],
    defaultTest: { assert },
    tests: "file://small.csv",
  };
  write("promptfooconfig.json", JSON.stringify(settings));

  const root = join(installed, "node_modules/promptfoo");
  const { bin } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  const flags = [
    "--max-concurrency",
    "32",
    "--no-table",
    "--no-progress-bar",
    "--output",
    "peer.json",
  ];
  const off = ["TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION"];
  const env = Object.fromEntries(off.map((what) => [`PROMPTFOO_DISABLE_${what}`, "1"]));
  env.PROMPTFOO_CONFIG_DIR = join(folder, "promptfoo");
  const used = await measure(node, [join(root, bin.promptfoo), "eval", ...flags], env, ROWS);

  const { successes } = read("peer.json").results.stats;
  if (successes !== ROWS * 0.9) throw new Error(`promptfoo passed ${successes} rows.`);
  return used;
}

async function besidePromptfoo() {
  writeLabels("small.csv", ROWS);
  const node = newNode();
  const installed = node && peers("eval", [PROMPTFOO], node);

  const [ours, theirs] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    ours.push(await suretyEval(node ?? process.execPath, "small.csv", `small-${round}`, ROWS));
    if (installed && round === 1) theirs.push(await promptfoo(node, installed));
  }

  const of = (runs, figure) => median(runs.map((used) => used[figure]));
  const words = (runs) =>
    `${of(runs, "cpu").toFixed(2)} s of CPU, ${of(runs, "megabytes").toFixed(0)} MB`;
  report("eval, 1,000 rows", words(ours));
  if (!installed) return;

  const ratio = of(theirs, "cpu") / of(ours, "cpu");
  report(`${PROMPTFOO}, the same rows`, words(theirs));
  report("eval, 1,000 rows: times less CPU", ratio.toFixed(1), { target: "5", met: ratio >= 5 });
}

async function atSize() {
  const name = `eval of a ${KIND ?? "prompt"}, ${LARGE_ROWS.toLocaleString("en")} rows`;
  const node = process.execPath;
  writeLabels("large.csv", LARGE_ROWS);
  const first = await suretyEval(node, "large.csv", "large", LARGE_ROWS);
  writeLabels("large.csv", LARGE_ROWS + ADDED_ROWS);
  const again = await suretyEval(node, "large.csv", "large", ADDED_ROWS);

  // All before the first call and after the last: reading labels, scoring, storing and reporting.
  if (!first.asking) throw new Error("The meter saw no request.");
  const added = first.cpu - first.asking;
  const figure = `${added.toFixed(1)} s of ${first.cpu.toFixed(1)} s`;
  report(`${name}: CPU beside the calls`, figure, { target: "under 10 s", met: added < 10 });
  report(`${name}: CPU with 1,000 rows added`, `${again.cpu.toFixed(1)} s`);
  for (const [when, { megabytes }] of [
    ["", first],
    [" with rows added", again],
  ]) {
    const met = megabytes < 400;
    report(`${name}: peak memory${when}`, `${megabytes.toFixed(0)} MB`, {
      target: "under 400 MB",
      met,
    });
  }
}

try {
  if (!KIND) await besidePromptfoo();
  if (LARGE_ROWS > 0) await atSize();
} finally {
  server.close();
  rmSync(folder, { recursive: true, force: true });
}
