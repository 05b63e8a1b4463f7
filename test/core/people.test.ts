import { tool } from "surety";
import { replay, scripted } from "surety/testing";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { cutExport, flow, latch, testEngine, turns } from "../support/scenes.js";
import { Count, echo, outage } from "./shared.js";

describe("people and side effects", () => {
  test("a pause cannot be caught, other branches go on, and the first valid answer wins", async () => {
    const caught = vi.fn();
    const job = flow((ctx) =>
      Promise.all([
        ctx.human({ name: "n", question: "How many?", output: Count }).finally(caught),
        ctx.ask({ prompt: "a" }),
      ]),
    );
    const engine = testEngine({ model: echo() });
    const { id, questions, usage } = await engine.run(job, null);
    await turns(5);
    expect(usage.calls).toBe(1);
    expect(caught).not.toHaveBeenCalled();
    expect((await engine.get(id)).questions).toEqual(questions);

    const answer = (value) => engine.answer(id, questions[0].id, value);
    await expect(answer({ n: "many" })).rejects.toMatchObject({ code: "invalid_input" });
    await answer({ n: 3 });
    await expect(answer({ n: 4 })).rejects.toMatchObject({ code: "conflict" });
    expect((await engine.resume(id)).output).toEqual([{ n: 3 }, "<a>"]);
  });

  test("an answer that only a refinement refuses reopens the question", async () => {
    const output = z.number().refine((n) => n % 2 === 0, "must be even");
    const engine = testEngine();
    const { id, questions } = await engine.run(
      flow((ctx) => ctx.human({ question: "Even?", output })),
      null,
    );
    await engine.answer(id, questions[0].id, 3);
    expect((await engine.resume(id)).questions).toEqual(questions);
    await engine.answer(id, questions[0].id, 4);
    expect((await engine.resume(id)).output).toBe(4);
  });

  test("an answer reaches a run that is still at work", async () => {
    const answered = latch();
    const job = flow((ctx) =>
      Promise.all([
        ctx.human({ question: "Now?" }).finally(answered.open),
        ctx.step("busy", null, () => answered),
      ]),
    );
    const engine = testEngine();
    const asked = latch();
    const running = engine.run(job, null, {
      id: "r",
      observe: ({ data }) => data.kind === "question" && asked.open(),
    });
    await asked;
    await turns(5);
    const { message } = await engine.answer("r", "?", "x").catch((error) => error);
    await engine.answer("r", message.match(/are: (\w+)/)[1], "now");
    expect((await running).output[0]).toBe("now");
  });

  test("a tool that needs approval does not start without a yes", async () => {
    const run = vi.fn(() => "gone");
    const remove = tool({ name: "remove", approve: true, run });
    const engine = testEngine();
    expect((await engine.run(remove, "a", { onQuestion: () => false })).error.code).toBe("denied");
    expect(run).not.toHaveBeenCalled();
    expect((await engine.run(remove, "a", { onQuestion: () => true })).output).toBe("gone");
  });

  test.each([
    [{ action: "retry" }, { output: "paid" }, 1],
    [{ action: "done", result: "found" }, { output: "found" }, 0],
    [{ action: "fail" }, { error: { code: "in_doubt" } }, 0],
  ])("a tool in doubt after a crash waits for a person: %j", async (answer, expected, runs) => {
    const run = vi.fn(() => "paid");
    const pay = tool({ name: "pay", run });
    const first = testEngine();
    const { id } = await first.run(pay, 5);
    const engine = testEngine({ runnables: [pay] });
    await engine.import(cutExport(await first.export(id), 2).jsonl);
    expect((await engine.get(id)).error.code).toBe("crashed");
    run.mockClear();

    await engine.answer(id, (await engine.resume(id)).questions[0].id, answer);
    expect(await engine.resume(id)).toMatchObject(expected);
    // Failing it settles nothing, so a resume asks again rather than paying.
    expect((await engine.resume(id)).status).toBe(expected.error ? "waiting" : "completed");
    expect(run).toHaveBeenCalledTimes(runs);
  });

  test("a timeout puts a side effect in doubt, and simply fails a retry tool", async () => {
    const slow = (onCrash) =>
      tool({ name: "slow", onCrash, timeoutSeconds: 0.02, run: () => latch() });
    const engine = testEngine();
    expect((await engine.run(slow("ask"), 1)).questions[0].name).toBe("in doubt: slow");
    expect((await engine.run(slow("retry"), 1)).error.code).toBe("timeout");
  });

  test("only a retry tool may pause half-way", async () => {
    const pausing = (onCrash) =>
      tool({ name: "t", onCrash, run: (ctx) => ctx.human({ question: "Sure?" }) });
    const engine = testEngine();
    expect((await engine.run(pausing("retry"), 1)).status).toBe("waiting");
    expect((await engine.run(pausing("ask"), 1)).error.code).toBe("invalid_input");
  });

  test("ctx.key is the same after a resume, and differs between runs", async () => {
    const keys = [];
    const write = tool({
      name: "write",
      onCrash: "retry",
      run: (ctx) => keys.push(ctx.key) === 1 && Promise.reject(new Error("Lost")),
    });
    const engine = testEngine();
    await engine.resume((await engine.run(write, 1)).id);
    await engine.run(write, 1);
    expect(keys[1]).toBe(keys[0]);
    expect(keys[2]).not.toBe(keys[0]);
  });
});

describe("a side effect is not repeated without a yes", () => {
  function sending(options = {}) {
    const sent = [];
    const run = (_ctx, text) => sent.push(text);
    return { sent, send: tool({ name: "send", run, ...options }) };
  }

  test("when a reopened failure gives it other input", async () => {
    const { sent, send } = sending();
    const job = flow(async (ctx) =>
      ctx.run(send, await ctx.ask({ prompt: "a" }).catch(() => "fallback")),
    );
    const engine = testEngine({ model: scripted([outage(), "real"]) });
    const { id } = await engine.run(job, null);

    const { questions } = await engine.resume(id, { retryFailed: true });
    expect(questions[0].question).toContain("already run here");
    expect(sent).toEqual(["fallback"]);

    await engine.answer(id, questions[0].id, { action: "retry" });
    const result = await engine.resume(id);
    expect(sent).toEqual(["fallback", "real"]);
    expect(await replay(job, await engine.export(id))).toEqual(result);
  });

  test("when a retry tool around it now gives it other input", async () => {
    const { sent, send } = sending();
    const run = (ctx) => ctx.run(send, sent.length).then(() => ctx.human({ question: "Go?" }));
    const engine = testEngine();
    const { id } = await engine.run(tool({ name: "outer", onCrash: "retry", run }), null);
    expect((await engine.resume(id)).questions[0].name).toBe("in doubt: send");
    expect(sent).toEqual([0]);
  });

  test("when a budget cut it short", async () => {
    const run = vi.fn((ctx) => ctx.ask({ prompt: "After the effect" }));
    const engine = testEngine({ model: echo() });
    const { id } = await engine.run(tool({ name: "pay", run }), null, { budget: { tokens: 1 } });
    expect((await engine.resume(id, { budget: { tokens: 9999 } })).status).toBe("waiting");
    expect(run).toHaveBeenCalledOnce();
  });

  test("when its result broke its schema, and a person's result must fit too", async () => {
    const { sent, send } = sending({ output: z.string() });
    const engine = testEngine();
    const { id, error } = await engine.run(send, "a");
    expect(error.message).toContain("ran, but");

    const answers = [{ action: "done" }, { action: "done", result: "id-7" }];
    expect((await engine.resume(id, { onQuestion: () => answers.shift() })).output).toBe("id-7");
    expect(sent).toEqual(["a"]);
  });

  test("when it is inside another one", async () => {
    const { sent, send } = sending();
    const outer = tool({ name: "outer", run: (ctx) => ctx.run(send, "a") });
    const first = testEngine();
    const { id } = await first.run(outer, null);
    const engine = testEngine({ runnables: [outer] });
    await engine.import(cutExport(await first.export(id), 3).jsonl);

    const onQuestion = ({ name }) =>
      name.endsWith("outer") ? { action: "retry" } : { action: "done", result: 9 };
    expect((await engine.resume(id, { onQuestion })).output).toBe(9);
    expect(sent).toEqual(["a"]);
  });
});
