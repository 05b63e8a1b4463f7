import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packageRoot, project } from "../support/cli.js";
import { echo, jsonLines, never, STEPS, setUp } from "./fixtures.js";

const TYPED = `
import { workflow } from "surety";
import { z } from "zod";
export const Reply = z.object({ echo: z.string().transform((text) => text.toUpperCase()) });
const input = z.object({
  zip: z.string(), count: z.number(), loud: z.boolean(), tags: z.array(z.number()),
  deep: z.object({ level: z.number() }),
});
await Promise.resolve();
export default workflow({ name: "typed", input, run: (ctx, given: z.infer<typeof input>) => {
  setInterval(() => {}, 1000);
  ctx.note({ warning: "Mind the gap" });
  return given;
} });`;

const REVIEW = `
import { workflow } from "surety";
const output = { type: "object", properties: { approved: { type: "boolean" } }, required: ["approved"] };
export default workflow({ name: "review", async run(ctx) {
  const draft = await ctx.ask({ prompt: "Draft" });
  return ctx.human({ question: "Publish?", show: draft, output });
} });`;

/** The model answers all but its second request, which stays in flight. */
const stallSecond = (body, index) => (index === 1 ? never() : echo(body));

test("runs TypeScript where nothing is installed, with input typed by its schema", async () => {
  const { cli, cwd } = await setUp({ "typed.ts": TYPED, "in.yaml": "count: 1\nloud: false\n" });
  rmSync(join(cwd, "node_modules"), { recursive: true });

  const pairs = ["zip=01234", "loud=yes", "tags=1", "tags=2", "deep.level=3"];
  const flags = pairs.flatMap((pair) => ["--input", pair]);
  const ran = await cli(["run", "typed.ts", "--input-file", "in.yaml", ...flags]);

  expect(ran.stderr).toContain("warning: Mind the gap");
  expect(JSON.parse(ran.stdout)).toEqual({
    zip: "01234",
    count: 1,
    loud: true,
    tags: [1, 2],
    deep: { level: 3 },
  });

  const [asked, wrong] = await Promise.all([
    cli(["ask", "hi", "--schema", "typed.ts:Reply"]),
    cli(["run", "typed.ts", ...flags, "--input", "count=many"]),
  ]);
  expect(JSON.parse(asked.stdout)).toEqual({ echo: "HI" });
  expect(wrong.code).toBe(2);
  expect(wrong.stderr).toMatch(/^error: .*count.*\n$/);
});

test("after kill -9 the run shows as crashed, and the same command finishes it", async () => {
  const { cli, prompts, untilRequests } = await setUp({ "steps.mjs": STEPS }, stallSecond);
  const first = cli(["run", "steps.mjs"]);
  await untilRequests(2);
  first.child.kill("SIGKILL");
  await first;

  expect((await cli(["runs"])).stdout).toContain("failed: crashed");
  const second = await cli(["run", "./steps.mjs", "--json"]);

  expect(second.stderr).toMatch(/Resuming run \w+, which crashed/);
  expect(JSON.parse(second.stdout)).toMatchObject({ output: 3, usage: { calls: 4 } });
  expect(prompts()).toEqual(["Topic one", "Topic two", "Topic two", "Topic three"]);
});

test("another process cannot take a run but can cancel it, and changed code is stopped", async () => {
  const { cli, cwd, prompts, untilRequests } = await setUp({ "steps.mjs": STEPS }, stallSecond);
  const first = cli(["run", "steps.mjs", "--id", "r"]);
  await untilRequests(2);

  const rival = await cli(["resume", "r"]);
  expect(rival.code).toBe(2);
  expect(rival.stderr).toMatch(/running/);

  expect((await cli(["cancel", "r"])).code).toBe(0);
  expect((await first).code).toBe(130);

  writeFileSync(join(cwd, "steps.mjs"), STEPS.replace('"Topic "', '"Theme "'));
  const stopped = await cli(["resume", "r"]);
  expect(stopped.code).toBe(1);
  expect(stopped.stderr).toMatch(/Topic one.*Theme one.*--accept-changes/s);
  expect(prompts()).toHaveLength(2);

  expect(await cli(["resume", "r", "--accept-changes"])).toMatchObject({ code: 0, stdout: "3\n" });
});

test("a question exits 4, and the printed line answers it from another folder", async () => {
  const { cli, cwd, prompts } = await setUp({ "review.mjs": REVIEW });
  const env = { npm_lifecycle_script: "'surety'" };
  const first = await cli(["run", "review.mjs", "--id", "r"], { env });
  expect(first.code).toBe(4);
  expect(first.stderr).toContain(`npx surety answer r '{"approved":true}'`);

  const elsewhere = { cwd: project(), env: { SURETY_STORE: `sqlite:${cwd}/.surety/runs.db` } };
  expect((await cli(["answer", "r", '{"approved": 3}'], elsewhere)).code).toBe(2);

  const answered = await cli(["answer", "r", '{"approved":true}'], elsewhere);
  expect(JSON.parse(answered.stdout)).toEqual({ approved: true });
  expect(prompts()).toHaveLength(1);
});

test("the printed line names a store that was given by its full path", async () => {
  const { cli, cwd } = await setUp({ "review.mjs": REVIEW });
  const { stderr } = await cli(["run", "review.mjs", "--store", `sqlite:${cwd}/other.db`]);
  expect(stderr).toContain(`--store sqlite:${cwd}/other.db`);
  const listed = await cli(["runs", "--json", "--store", "sqlite://other.db"]);
  expect(JSON.parse(listed.stdout)).toHaveLength(1);
});

test("a run can be forked, exported, replayed, deleted and imported", async () => {
  const { cli, cwd, server } = await setUp({ "steps.mjs": STEPS });
  await cli(["run", "steps.mjs", "--id", "r"]);

  const forked = await cli(["fork", "r", "--at", "three", "--model", "openai/other", "--id", "f"]);
  expect(forked.code).toBe(0);
  expect(server.requests.map((body) => body.model)).toEqual(["mock", "mock", "mock", "other"]);

  await cli(["export", "r", "--out", "r.jsonl"]);
  expect(await cli(["replay", "r.jsonl"])).toMatchObject({ code: 0, stdout: "3\n" });

  writeFileSync(join(cwd, "steps.mjs"), STEPS.replace('"two"', '"deux"'));
  const differing = await cli(["replay", "r.jsonl"]);
  expect(differing.code).toBe(1);
  expect(differing.stderr).toContain("deux");
  expect(server.requests).toHaveLength(4);

  expect((await cli(["delete", "--older-than", "1d"])).stderr).toContain("Deleted 0 runs");
  expect((await cli(["delete", "--older-than", "0s"])).stderr).toContain("Deleted 2 runs");
  const imported = await cli(["import", "r.jsonl", "--json"]);
  expect(JSON.parse(imported.stdout)).toMatchObject({ id: "r", status: "completed", output: 3 });
});

test("dropping a --model that was wrong does not resume onto it", async () => {
  const { cli } = await setUp({ "steps.mjs": STEPS });

  expect((await cli(["run", "steps.mjs", "--model", "anthropic/no-key"])).code).toBe(2);
  expect((await cli(["run", "steps.mjs"])).code).toBe(0);
});

test("a bug in the user's code is reported with its line", async () => {
  const bug = `import { workflow } from "surety";
export default workflow({ name: "bug", run(): string {
  throw new TypeError("Not a number");
} });`;
  const { cli } = await setUp({ "bug.ts": bug });
  const { code, stderr } = await cli(["run", "bug.ts"]);

  expect(code).toBe(1);
  expect(stderr).toMatch(/bug\.ts:3:.*\nerror: Not a number/);
});

test("spans that an SDK still holds are sent before the command exits", async () => {
  const from = (name) => JSON.stringify(join(packageRoot, "node_modules/@opentelemetry", name));
  const tracing = `
const sdk = require(${from("sdk-trace-base")});
const print = (spans, done) => done({ code: 0 }, console.error(spans.map((s) => s.name).join()));
const spanProcessors = [new sdk.BatchSpanProcessor({ export: print }, { scheduledDelayMillis: 1e6 })];
require(${from("api")}).trace.setGlobalTracerProvider(new sdk.BasicTracerProvider({ spanProcessors }));`;
  const { cli } = await setUp({ "steps.mjs": STEPS, "tracing.cjs": tracing });

  const { stderr } = await cli(["run", "steps.mjs"], { env: { NODE_OPTIONS: "-r ./tracing.cjs" } });
  expect(stderr).toContain("chat mock,invoke_agent three,invoke_workflow steps");
});

test("check exits 1 for a faulty .sr file, and searches a folder", async () => {
  const { cli } = await setUp({
    "flows/good.sr": "flow main:\n    return 1\n",
    "flows/in/bad.sr": "flow main:\n    return (1\n",
    "flows/model.sr": "model main = opnai/gpt-5\nmodel b = gemini/flash\n",
  });
  const { code, stdout } = await cli(["check", "flows", "--format", "json"]);

  expect(code).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject([
    { file: "flows/good.sr", valid: true },
    { file: "flows/in/bad.sr", valid: false },
    { warnings: [{ code: "W0103", help: "did you mean 'openai'?", location: { line: 1 } }] },
  ]);
});

test("show leaves out the time that a run stood still, and calls no resumed call a retry", async () => {
  const { cli, cwd, untilRequests } = await setUp({ "steps.mjs": STEPS }, stallSecond);
  const first = cli(["run", "steps.mjs", "--id", "r"]);
  await untilRequests(2);
  first.child.kill("SIGINT");
  expect(await first).toMatchObject({ code: 130, stderr: expect.stringContaining("resume r") });

  // The same run, interrupted five hours earlier.
  const recording = jsonLines((await cli(["export", "r"])).stdout);
  for (const line of recording) if (line.at) line.at -= 5 * 3_600_000;
  writeFileSync(
    join(cwd, "r.jsonl"),
    recording.map((line) => `${JSON.stringify(line)}\n`).join(""),
  );
  await cli(["delete", "r"]);
  await cli(["import", "r.jsonl"]);
  await cli(["resume", "r"]);

  const { stdout } = await cli(["show", "r", "--step", "two"]);
  expect(stdout).toMatch(/^✓ #\d+ two .* · [\d.]+s\n/);
  expect(stdout).toMatch(/stopped +│ /);
  expect(stdout).not.toMatch(/retr|5h/);
});
