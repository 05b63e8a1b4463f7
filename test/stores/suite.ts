import { tool } from "surety";
import { scripted } from "surety/testing";
import { expect, test, vi } from "vitest";
import { entriesOf, flow, lastText, latch, testEngine } from "../support/scenes.js";

/**
 * What every store must do. `newStore()` gives the URL of an empty one. With `shared`, two
 * engines that open that URL see the same runs.
 */
export function storeSuite(newStore, { shared = true } = {}) {
  const echo = () => scripted(lastText);
  const asking = flow((ctx, prompt) => ctx.ask({ prompt }), "asking");
  const pausing = flow((ctx, show) => ctx.human({ question: "Well?", show }), "pausing");
  const failing = flow(() => Promise.reject(new Error("No")), "failing");

  async function engines() {
    const options = {
      store: await newStore(),
      model: echo(),
      runnables: [asking, pausing, failing],
    };
    const one = testEngine(options);
    return [one, shared ? testEngine(options) : one];
  }

  test("keeps any text and bytes, in their order", async () => {
    const [one, two] = await engines();
    const value = {
      z: "\0 \ud800 '; DROP TABLE runs; --",
      a: "é\0".repeat(4000),
      bytes: new Uint8Array([0, 200]),
    };
    const { id } = await one.run(tool({ name: "odd \0 / name'", run: () => value }), "\0");
    expect(Object.entries((await two.get(id)).output)).toEqual(Object.entries(value));
    expect((await entriesOf(two, id)).map(({ seq }) => seq)).toEqual([1, 2, 3, 4]);

    const failed = await one.run(
      flow(() => Promise.reject(new Error("a\0b"))),
      null,
    );
    expect((await two.get(failed.id)).error.message).toBe("a\0b");
  });

  test("lists newest first, by page, status and runnable", async () => {
    const [one, two] = await engines();
    for (const [index, runnable] of [asking, pausing, failing, asking].entries()) {
      await one.run(runnable, "x", { id: `r${index}` });
    }
    const ids = async (query) => (await two.list(query)).map(({ id }) => id);
    expect(await ids({ limit: 3 })).toEqual(["r3", "r2", "r1"]);
    expect(await ids({ before: "r1" })).toEqual(["r0"]);
    expect(await ids({ status: "failed" })).toEqual(["r2"]);
    expect(await ids({ status: "waiting" })).toEqual(["r1"]);
    expect(await ids({ runnable: "asking" })).toEqual(["r3", "r0"]);
    expect(await two.stats()).toMatchObject([{ total: 2, firstTry: 2 }]);
  });

  test("a run has one owner, whom others can follow and cancel", async () => {
    const [one, two] = await engines();
    const began = latch();
    const stuck = flow((ctx) => ctx.step("stuck", null, () => began.open() ?? latch()));
    const running = one.run(stuck, null, { id: "r" });
    await began;

    expect((await two.run(stuck, null, { id: "r" })).status).toBe("running");
    expect(await two.list({ status: "running" })).toHaveLength(1);
    await expect(two.resume("r")).rejects.toMatchObject({ code: "conflict" });

    const types = [];
    for await (const { type } of two.events("r")) {
      if (types.push(type) === 2) await two.cancel("r");
    }
    expect(types).toEqual(["run.started", "step.started", "run.ended"]);
    expect((await running).status).toBe("cancelled");
  });

  test("the same id started twice at once runs once", async () => {
    const run = vi.fn(() => "once");
    const once = tool({ name: "once", run });
    await Promise.all((await engines()).map((engine) => engine.run(once, 1, { id: "r" })));
    expect(run).toHaveBeenCalledTimes(1);
  });

  test("of two answers at once, one wins", async () => {
    const [one, two] = await engines();
    const { id, questions } = await one.run(pausing, "x".repeat(5000));
    expect((await two.get(id)).questions).toEqual(questions);

    const answers = await Promise.allSettled(
      [one, two].map((engine, n) => engine.answer(id, questions[0].id, `${n}`)),
    );
    const winner = answers.findIndex(({ status }) => status === "fulfilled");
    expect(answers[1 - winner].reason.code).toBe("conflict");
    expect((await two.resume(id)).output).toBe(`${winner}`);
  });

  test("a waiting run can be cancelled, exported, deleted and imported", async () => {
    const [one, two] = await engines();
    const { id } = await one.run(pausing, "x".repeat(5000));
    const jsonl = await two.export(id);
    expect((await two.cancel(id)).status).toBe("cancelled");

    await two.delete(id);
    await expect(one.get(id)).rejects.toMatchObject({ code: "not_found" });
    const { questions } = await one.import(jsonl);
    expect(await two.export(id)).toBe(jsonl);
    await expect(two.import(jsonl)).rejects.toMatchObject({ code: "conflict" });

    await two.answer(id, questions[0].id, "back");
    expect((await one.resume(id)).output).toBe("back");
  });

  test("a worker takes the queued runs whose code it has", async () => {
    const [one, two] = await engines();
    const foreign = await one.start(
      flow(() => 1, "foreign"),
      null,
    );
    const { id } = await one.start(asking, "queued");

    const stop = new AbortController();
    const working = two.work({ signal: stop.signal });
    for await (const _entry of one.events(id));
    stop.abort();
    await working;
    expect((await one.get(id)).output).toBe("queued");
    if (shared) expect((await one.get(foreign.id)).status).toBe("queued");
  });
}
