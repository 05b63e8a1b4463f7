import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { project, surety } from "../support/cli.js";
import { modelServer } from "../support/model-server.js";

const moduleOf = (body) => `
  import { existsSync } from "node:fs";
  import { setTimeout as delay } from "node:timers/promises";
  import { workflow } from "surety";
  export default workflow({ name: "job", async run(ctx) { ${body} } });`;

function setUp(body) {
  const cwd = project({ "job.mjs": moduleOf(body) });
  return {
    cli: (...args) => surety(args, { cwd }),
    write: (name, text = "") => writeFileSync(join(cwd, name), text),
  };
}

test("after a failure, changed code is still stopped until the change is accepted", async () => {
  const { cli, write } = setUp('await ctx.step("a", 1, () => 1); throw new Error("No");');
  expect((await cli("run", "job.mjs")).code).toBe(1);

  write("job.mjs", moduleOf('return ctx.step("a", 2, () => 2);'));
  expect(JSON.parse((await cli("run", "job.mjs", "--json")).stdout).error.code).toBe("changed");
  expect((await cli("run", "job.mjs", "--accept-changes")).stdout).toBe("2\n");
});

test("a question is answered while another branch of its run still works", async () => {
  const { cli, write } = setUp(`
    const work = ctx.step("work", null, async () => { while (!existsSync("go")) await delay(20); });
    return (await Promise.all([ctx.human({ question: "Well?" }), work]))[0];`);
  const running = cli("run", "job.mjs", "--id", "r");

  const answer = async () => expect((await cli("answer", "r", "fine")).code).toBe(0);
  await vi.waitFor(answer, { timeout: 30_000 }).finally(() => write("go"));
  expect((await running).stdout).toBe("fine\n");
});

test("questions of one wording are told apart by what they show", async () => {
  const { cli } = setUp(
    'return ctx.map("m", [17, 18], (ctx, order) => ctx.human({ question: "Pay?", show: { order } }));',
  );
  await cli("run", "job.mjs", "--id", "r");
  expect((await cli("answer", "r", "yes")).stderr).toMatch(/Pay\? .*17.*\n.*Pay\? .*18/);
});

test("resume --retry-failed retries a failure that the code caught", async () => {
  const { cli, write } = setUp(`
    const read = () => { if (!existsSync("there")) throw new Error("Not yet"); return "found"; };
    return ctx.step("read", null, read).catch(() => "missing");`);
  expect((await cli("run", "job.mjs", "--id", "r")).stdout).toBe("missing\n");

  write("there");
  expect((await cli("resume", "r", "--retry-failed")).stdout).toBe("found\n");
});

test("a stopped briefing is resumed the same day, and not on the next", async () => {
  const cwd = project({
    "a.eml": "From: billing@example.com\nSubject: Invoice\n\nPay by Friday.",
    "tomorrow.cjs": "const { now } = Date; Date.now = () => now() + 25 * 3_600_000;",
  });
  const { env } = await modelServer(() => "{}");
  const args = ["briefing", "a.eml", "--all", "--model", "openai/mock", "--budget-tokens", "1"];

  expect((await surety(args, { cwd, env })).code).toBe(3);
  expect((await surety(args, { cwd, env })).stderr).toContain("Resuming run");

  const later = await surety(args, { cwd, env: { ...env, NODE_OPTIONS: "-r ./tomorrow.cjs" } });
  expect(later.stderr).toMatch(/Starting anew.*surety resume/);
});
