import { ask, tool, workflow } from "surety";
import { replay, scripted } from "surety/testing";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { entriesOf, flow, testEngine } from "../support/scenes.js";
import { Count, echo, paused } from "./shared.js";

describe("the engine", () => {
  test("cancel reaches requests, tools and waits, and the run can go on later", async () => {
    const aborted = [];
    let stuck = true;
    const hang = (name, signal) =>
      stuck
        ? new Promise((_resolve, reject) =>
            signal.addEventListener("abort", () => reject(aborted.push(name))),
          )
        : name;
    const model = scripted(({ signal }) => hang("request", signal));
    const read = tool({ name: "read", onCrash: "retry", run: (ctx) => hang("tool", ctx.signal) });
    const job = flow((ctx) =>
      ctx.scope("inner", { budget: { seconds: 100 } }, (ctx) =>
        Promise.all([ctx.ask({ prompt: "a" }), ctx.run(read, 1)]),
      ),
    );
    const engine = testEngine({ model });
    const running = engine.run(job, null, { id: "r" });
    await vi.waitUntil(() => model.requests.length > 0, { timeout: 20_000 });

    await expect(engine.resume("r")).rejects.toMatchObject({ code: "conflict" });
    await expect(engine.delete("r")).rejects.toMatchObject({ code: "conflict" });
    expect((await engine.cancel("r")).status).toBe("cancelled");
    expect(await running).toMatchObject({ status: "cancelled", usage: { calls: 1 } });
    expect(aborted.sort()).toEqual(["request", "tool"]);

    stuck = false;
    expect((await engine.resume("r")).output).toEqual(["request", "tool"]);
  });

  test("the same id gives the same run, and with other input a conflict", async () => {
    const model = echo();
    const job = workflow({
      name: "w",
      input: z.string(),
      run: (ctx, prompt) => ctx.ask({ prompt }),
    });
    const engine = testEngine({ model });
    const first = await engine.run(job, "a", { id: "r" });
    expect(await engine.run(job, "a", { id: "r" })).toEqual(first);
    await expect(engine.run(job, "b", { id: "r" })).rejects.toMatchObject({ code: "conflict" });
    await expect(engine.run(job, { not: "text" })).rejects.toMatchObject({ code: "invalid_input" });
    expect(model.requests).toHaveLength(1);
    expect(await engine.list()).toHaveLength(1);
  });

  test("a fork keeps what came before a step, and pays only for the rest", async () => {
    const job = flow(async (ctx) => {
      const plan = await ctx.ask({ name: "plan", prompt: "p".repeat(3000) });
      return ctx.ask({ name: "write", prompt: `${plan.length}` });
    });
    const engine = testEngine({ model: echo() });
    const original = await engine.run(job, null);
    const fork = await engine.fork(original.id, { at: "write", model: scripted(["another"]) });

    expect(fork).toMatchObject({ output: "another", usage: { calls: 1 } });
    expect(await engine.get(original.id)).toEqual(original);
    await engine.delete(original.id);
    expect(await replay(job, await engine.export(fork.id))).toEqual(fork);
    await expect(engine.fork(fork.id, { at: "wirte" })).rejects.toThrow("plan, write");
  });

  test("values come back from the journal exactly, and others are refused with their path", async () => {
    const value = JSON.parse(
      '{"__proto__":{"a":1},"ref":{"$text":"x"},"nul":"\\u0000","z":1,"a":2}',
    );
    Object.assign(value, {
      bytes: new Uint8Array([0, 255]),
      none: new Uint8Array(),
      long: "\ud800é".repeat(900),
    });
    const engine = testEngine();
    const { resumeWith } = await paused(engine, (ctx) => ctx.step("s", null, () => value));
    const { id, output } = await resumeWith((ctx) => ctx.step("s", null, () => "not run again"));
    expect(Object.entries(output)).toEqual(Object.entries(value));

    const elsewhere = testEngine();
    expect((await elsewhere.import(await engine.export(id))).output).toEqual(output);

    const dated = await engine.run(
      flow((ctx) => ctx.step("s", null, () => ({ rows: [{ at: new Date() }] }))),
      null,
    );
    expect(dated.error.message).toContain('a Date at "rows[0].at"');
  });

  test("transforms run on the recorded answer, the first time and on resume", async () => {
    const output = z.object({ day: z.string().transform((day) => new Date(day)) });
    const year = async (ctx) => (await ctx.ask({ prompt: "When?", output })).day.getUTCFullYear();
    const { resumeWith } = await paused(
      testEngine({ model: scripted([{ day: "2031-02-03" }]) }),
      year,
    );
    expect((await resumeWith(year)).output).toBe(2031);
  });

  test("an outer ctx, or a lone ask, cannot dodge a budget", async () => {
    const model = echo();
    const engine = testEngine({ model });
    const outer = flow((ctx) =>
      ctx.map("m", [1], () => ctx.ask({ prompt: "a" }), { budget: { tokens: 1 } }),
    );
    expect((await engine.run(outer, null)).error.message).toContain("outer ctx");
    expect(
      (
        await engine.run(
          flow(() => ask({ model, prompt: "a" })),
          null,
        )
      ).error.message,
    ).toContain("ctx.ask");
    expect(model.requests).toEqual([]);
  });

  test("a note is written once, however often the code runs", async () => {
    const engine = testEngine();
    const noting = (ctx) => ctx.note({ message: "hello" });
    const { id, resumeWith } = await paused(engine, noting);
    await resumeWith(noting);
    expect((await entriesOf(engine, id)).filter(({ type }) => type === "note")).toHaveLength(1);
  });

  test("a worker takes queued runs, and an answer wakes a waiting one", async () => {
    const job = flow(async (ctx) => ctx.ask({ prompt: await ctx.human({ question: "What?" }) }));
    const engine = testEngine({ model: echo(), runnables: [job] });
    const { id, status } = await engine.start(job, null);
    expect(status).toBe("queued");

    const stop = new AbortController();
    const working = engine.work({ signal: stop.signal });
    const untilStopped = async () => {
      for await (const _entry of engine.events(id));
      return engine.get(id);
    };
    await engine.answer(id, (await untilStopped()).questions[0].id, "this");
    expect((await untilStopped()).output).toBe("<this>");
    stop.abort();
    await working;
  });

  test("a context's functions work when they are taken off it", async () => {
    const job = flow(({ map }) => map("m", ["a"], ({ ask }, prompt) => ask({ prompt })));
    expect((await testEngine({ model: echo() }).run(job, null)).output).toEqual(["<a>"]);
  });

  test("stats count first tries, repairs, re-asks and failures", async () => {
    const model = scripted([{ n: 1 }, "```json\n{n: 2,}\n```", "no", { n: 3 }, "no"]);
    const one = (ctx, attempts) =>
      ctx.ask({ prompt: "a", output: Count.meta({ title: "Count" }), attempts }).catch(() => null);
    const engine = testEngine({ model });
    await engine.run(
      flow((ctx) => ctx.map("m", [3, 3, 3, 1], one, { concurrency: 1 })),
      null,
    );
    expect(await engine.stats()).toMatchObject([
      {
        model: "scripted/model",
        schema: "Count",
        mode: "native",
        total: 4,
        firstTry: 1,
        repaired: 1,
        reasked: 1,
        failed: 1,
      },
    ]);
  });
});
