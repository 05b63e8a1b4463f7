import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { tool } from "surety";
import { replay, scripted } from "surety/testing";
import { beforeEach, describe, expect, test } from "vitest";
import { packageRoot } from "../support/cli.js";
import { entriesOf, flow, latch, testEngine, turns } from "../support/scenes.js";
import { echo, hurryTimers, outage } from "./shared.js";

beforeEach(hurryTimers);

function mutex() {
  let last = Promise.resolve();
  return (work) => {
    const mine = last.then(work);
    last = mine.catch(() => {});
    return mine;
  };
}

describe("a lock that a stopped branch holds", () => {
  test("does not keep a failed run from ending, nor code that caught the failure from going on", async () => {
    const engine = testEngine({ model: echo() });
    function job(catches) {
      const [locked, held, failed] = [mutex(), latch(), latch()];
      const write = tool({
        name: "write",
        onCrash: "retry",
        run: (ctx, prompt) =>
          locked(async () => {
            held.open();
            await failed;
            return ctx.ask({ prompt });
          }),
      });
      async function fail() {
        await held;
        void turns(20).then(failed.open);
        throw new Error("Broken");
      }
      const item = (ctx, name) => (name ? ctx.run(write, name) : fail());
      return flow(async (ctx) => {
        await ctx.map("items", ["a", "b", ""], item).catch((error) => {
          if (!catches) throw error;
        });
        return locked(() => ctx.ask({ prompt: "after" }));
      });
    }

    const [failed, caught] = await Promise.all(
      [false, true].map((way) => engine.run(job(way), null)),
    );
    expect(failed).toMatchObject({ error: { message: "Broken" }, usage: { calls: 0 } });
    expect(caught).toMatchObject({ output: "<after>", usage: { calls: 1 } });
  });
});

const PROGRAM = `
  import { createEngine, workflow } from "surety";
  const mutex = ${mutex};
  const engine = createEngine({ store: "memory" });

  const locksTwice = workflow({ name: "twice", run(ctx, _input, locked = mutex()) {
    const twice = (ctx) => locked(() => ctx.step("inner", null, () => locked(() => 1)));
    return ctx.map("items", [0], (ctx) => ctx.step("outer", null, twice));
  } });
  const twice = await engine.run(locksTwice, null);

  const paused = await engine.run(workflow({ name: "paused", run(ctx, _input, locked = mutex()) {
    const asking = locked(() => ctx.human({ question: "Go?" }));
    return Promise.all([asking, ctx.step("write", null, () => locked(() => "written"))]);
  } }), null);
  await engine.answer(paused.id, paused.questions[0].id, "yes");
  const { output } = await engine.resume(paused.id);

  // As in a server, which always has something to wait for. Its minutes pass in milliseconds.
  const every = setInterval;
  const server = every(() => {}, 1000);
  globalThis.setInterval = (callback, ms) => every(callback, Math.max(ms / 3000, 10));
  let open;
  const shared = new Promise((resolve) => (open = resolve));
  let isWarned;
  const warned = new Promise((resolve) => (isWarned = resolve));
  const observe = ({ type, data }) => type === "note" && isWarned(data.value.warning);
  const served = engine.run(locksTwice, null);
  const begin = (run, options) => engine.run(workflow({ name: "w", run }), null, options);
  const waitInStep = (ctx) => ctx.step("wait", null, () => shared);
  async function keepWorking() {
    while (!isOpen) await new Promise((resolve) => setTimeout(resolve, 50));
    return "worked";
  }
  let isOpen = false;
  const slow = [
    begin(() => shared, { observe, budget: { seconds: 100 } }),
    begin((ctx) => ctx.step("work", null, keepWorking)),
  ];
  const [{ error }, warning] = await Promise.all([served, warned]);
  // As a lock that all runs share, and that one of them took into a pause.
  const locked = await begin(waitInStep);
  isOpen = true;
  open("opened");
  const outputs = [...slow, engine.resume(locked.id)].map(async (run) => (await run).output);
  const told = [twice.error.message, output, error.message, warning, locked.error.message];
  console.log(JSON.stringify([...told, await Promise.all(outputs)]));
  clearInterval(server);`;

test("a lock taken twice or never given back fails by name, in a server too, and one held over a question lets the run wait", async () => {
  const args = ["--input-type=module", "-e", PROGRAM];
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: packageRoot });
  expect(JSON.parse(stdout)).toEqual([
    expect.stringMatching(/never go on.*lock/),
    ["yes", "written"],
    expect.stringMatching(/never go on.*lock/),
    expect.stringMatching(/outside any step.*lock/),
    expect.stringMatching(/for an hour.*lock/),
    ["opened", "worked", "opened"],
  ]);
});

describe("a step that is started and never awaited", () => {
  const careless = flow((ctx) => {
    ctx.ask({ name: "lost", prompt: "Hello" });
    return "done";
  });

  test("is seen to its end, and the run says so", async () => {
    const engine = testEngine({ model: echo() });
    const run = await engine.run(careless, null);
    expect(run).toMatchObject({ output: "done", usage: { calls: 1 } });

    const values = (await entriesOf(engine, run.id)).map(({ data }) => data.value);
    expect(values).toContain("<Hello>");
    expect(values).toContainEqual({ warning: expect.stringMatching(/"lost".*never awaited/) });
    expect(await replay(careless, await engine.export(run.id))).toEqual(run);
  });

  test("fails the run with its error, which a resume can mend", async () => {
    const engine = testEngine({ model: scripted([outage(), "Hi"]) });
    const run = await engine.run(careless, null);
    expect(run.error).toMatchObject({ code: "provider", step: expect.stringContaining("/lost") });
    expect((await engine.resume(run.id)).output).toBe("done");
  });

  test("is not one that is awaited late, or in any other way", async () => {
    const engine = testEngine({ model: echo() });
    const job = flow(async (ctx) => {
      const [a, b, c, d] = [..."abcd"].map((prompt) => ctx.ask({ prompt }));
      await Promise.all([a, b.then(String)]);
      await c;
      return d;
    });
    const { id } = await engine.run(job, null);
    expect(await engine.export(id)).not.toContain("never awaited");
  });

  test("is no fault where the code has caught the failure of one beside it", async () => {
    const job = flow(async (ctx) => {
      const [a, b] = ["a", "b"].map((prompt) => ctx.ask({ prompt }));
      try {
        return [await a, await b];
      } catch {
        return "fallback";
      }
    });
    expect((await testEngine({ model: scripted(outage) }).run(job, null)).output).toBe("fallback");
  });
});
