import { execFile } from "node:child_process";
import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { packageRoot, project, surety } from "../support/cli.js";
import { modelServer } from "../support/model-server.js";

const schema = JSON.stringify({
  type: "object",
  properties: { total: { type: "number" } },
  required: ["total"],
});
const rows = Array.from({ length: 10 }, (_, order) => `order ${order},${order}`);
const files = { "total.json": schema, "labels.csv": `text,total\n${rows.join("\n")}\n` };
const PROMPT = ["eval", "Read {text}", "--schema", "total.json", "--labels", "labels.csv"];

/** The model `weak` is off by one on orders 0 to 7. */
async function setUp(own = {}, fault = () => undefined) {
  const server = await modelServer(({ model, messages }) => {
    const order = Number(/order (\d+)/.exec(JSON.stringify(messages))[1]);
    return fault(order) ?? JSON.stringify({ total: order + Number(model === "weak" && order < 8) });
  });
  const cwd = project({ ...files, ...own });
  const run = (...args) => surety(args, { cwd, env: server.env });
  return { cwd, run, requests: server.requests };
}

test("it scores each model, saves its reports, and gates on them with no database", async () => {
  const { cwd, run, requests } = await setUp();
  const models = ["--model", "openai/weak", "--model", "openai/strong", "--price", "1,2"];
  const first = await run(...PROMPT, ...models, "--json", "--out", "base.json", "--out", "r.xml");
  const share = { value: 0.2, low: expect.closeTo(0.057), high: expect.closeTo(0.51) };
  expect(first.code).toBe(0);
  expect(JSON.parse(first.stdout)).toMatchObject({
    rows: 10,
    results: [
      {
        model: "openai/weak",
        failed: 0,
        usage: { calls: 10 },
        accuracy: share,
        fields: { total: share },
      },
      { model: "openai/strong", accuracy: { value: 1 } },
    ],
    comparison: { better: 8, worse: 0, p: expect.closeTo(0.0078, 4) },
  });
  expect(readFileSync(join(cwd, "r.xml"), "utf8")).toContain('tests="20" failures="8"');

  const weak = [...PROMPT, "--model", "openai/weak"];
  const [, strong] = JSON.parse(first.stdout).results;
  const worse = await run(...weak, "--against", strong.run);
  expect(worse.code).toBe(1);
  expect(worse.stdout).toContain("better on 0, worse on 8: unlikely to be chance");

  expect(worse.stdout).toMatch(/^Failed: .*significantly worse.* No answer is new.*--fresh/);
  const [, id, step] = /surety show (\w+) --step.*?step (\/\S+)/s.exec(worse.stderr + worse.stdout);
  expect((await run("show", id, "--step", step)).stdout).toMatch(/order 0(?!.*order 1)/s);
  expect((await run(...weak, "--min-accuracy", "21%")).code).toBe(1);
  expect((await run(...weak, "--min-accuracy", "1", "--compare", "total=tolerance:1")).code).toBe(
    0,
  );
  expect(requests).toHaveLength(20);

  const inCi = await run(
    ...PROMPT,
    "--model",
    "openai/new",
    "--against",
    "base.json",
    "--store",
    "memory",
  );
  expect([inCi.code, inCi.stdout]).toEqual([
    0,
    expect.stringContaining("openai/strong in base.json"),
  ]);
  expect(inCi.stdout + inCi.stderr).not.toMatch(/No answer is new|surety show|Stored as/);
});

test("faulty labels, and a report that would replace its input, stop it before any call", async () => {
  const { run, requests } = await setUp({ "labels.csv": "text,total\norder 1,1\norder 2,two\n" });
  const faulty = await run(...PROMPT, "--model", "openai/weak");
  expect([faulty.code, faulty.stderr]).toEqual([
    2,
    expect.stringContaining("Line 3 of labels.csv: total"),
  ]);
  expect((await run(...PROMPT, "--model", "openai/weak", "--out", "total.json")).stderr).toContain(
    "overwrite",
  );
  expect(requests).toHaveLength(0);
});

test("an outage gives no score; resume goes on, and the export replays", async () => {
  let isDown = true;
  const down = { status: 503, headers: { "x-should-retry": "false" } };
  const { cwd, run, requests } = await setUp({}, (order) =>
    order === 1 ? { status: 400 } : isDown && order > 4 ? down : undefined,
  );
  const stopped = await run(
    ...PROMPT,
    "--model",
    "openai/strong",
    "--concurrency",
    "1",
    "--id",
    "e",
  );
  expect(stopped).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("no score yet"),
  });

  isDown = false;
  const before = requests.length;
  const resumed = await run("resume", "e", "--json");
  expect(JSON.parse(resumed.stdout).results[0]).toMatchObject({
    run: "e",
    failed: 1,
    accuracy: { value: 0.9 },
  });
  // The five that met the outage, and the one that the provider turned down.
  expect(requests.length - before).toBe(6);

  writeFileSync(join(cwd, "e.jsonl"), (await run("export", "e")).stdout);
  expect((await run("replay", "e.jsonl")).stderr).not.toMatch(/no longer|cannot/);
});

test("a warning about the labels is said once, and a report's own run has nothing to replay", async () => {
  const { cwd, run } = await setUp({ "labels.csv": "text,total\norder 1,1\norder 2,\n" });
  const { stdout, stderr } = await run(...PROMPT, "--model", "openai/strong", "--out", "r.txt");
  expect(`${stderr}${stdout}`.match(/Left out 1 row/g)).toHaveLength(1);
  expect(readFileSync(join(cwd, "r.txt"), "utf8")).toContain("Left out 1 row");

  const exported = await run("export", /Stored as (\w+)/.exec(stderr)[1]);
  writeFileSync(join(cwd, "r.jsonl"), exported.stdout);
  expect((await run("replay", "r.jsonl")).stderr).toContain("no calls to replay");
});

test("a workflow is asked anew when a file of its code changes", async () => {
  const { cwd, run } = await setUp({
    "model.js": 'export const model = "openai/weak";',
    "read.ts": `import { workflow } from "surety";
      import { model } from "./model.js";
      const output = ${schema};
      export default workflow({ name: "read", input: { type: "string" }, output,
        run: (ctx, prompt) => ctx.ask({ model, prompt, output }) });`,
  });
  const result = async () =>
    JSON.parse((await run("eval", "read.ts", "-l", "labels.csv", "--json")).stdout).results[0];
  expect(await result()).toMatchObject({ model: "openai/weak", accuracy: { value: 0.2 } });

  writeFileSync(join(cwd, "model.js"), 'export const model = "openai/strong";');
  expect(await result()).toMatchObject({ model: "openai/strong", accuracy: { value: 1 } });
});

test("the Vitest example saves a baseline, and fails once the answers are worse", async () => {
  const [cwd, vitest] = [project(), join(packageRoot, "node_modules/vitest")];
  cpSync(join(packageRoot, "examples/evaluation"), cwd, { recursive: true });
  symlinkSync(vitest, join(cwd, "node_modules/vitest"));
  writeFileSync(
    join(cwd, "vitest.config.mjs"),
    "export default { test: { server: { deps: { external: [/dist/] } } } };",
  );

  const rows = readFileSync(join(cwd, "labels.csv"), "utf8").trim().split("\n");
  const server = await modelServer(({ model, messages }) => {
    const asked = rows
      .map((row) => row.split(","))
      .find(([text]) => messages.at(-1).content.includes(`: ${text}`));
    return JSON.stringify({
      kind: model === "gpt-6.1-sol" ? "bug" : asked[2],
      order: asked[3] || null,
    });
  });
  const run = (env) =>
    promisify(execFile)(process.execPath, [join(vitest, "vitest.mjs"), "run"], {
      cwd,
      env: { ...server.env, ...env },
    });

  await run({ SURETY_MODEL: "openai/gpt-6-luna", SAVE_BASELINE: "1" });
  await expect(run({ SURETY_MODEL: "openai/gpt-6.1-sol" })).rejects.toThrow(
    /below the minimum of 75%.*is significantly worse/s,
  );
});
