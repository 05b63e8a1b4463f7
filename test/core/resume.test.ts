import { ask, RunError, tool, workflow } from "surety";
import { replay, scripted } from "surety/testing";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import {
  cutExport,
  entriesOf,
  flow,
  lastText,
  latch,
  testEngine,
  turns,
} from "../support/scenes.js";

const Count = z.object({ n: z.number() });
const echo = () => scripted((request) => `<${lastText(request)}>`);
const outage = () =>
  new RunError("provider", "Down", { details: { retryable: false, rejected: true } });

/** Runs the body and then pauses, so that there is a journal to resume with other code. */
async function paused(engine, body) {
  const withPause = (run) =>
    flow(async (ctx) => [await run(ctx), await ctx.human({ question: "Go?" })][0]);
  const { id, questions } = await engine.run(withPause(body), null);
  await engine.answer(id, questions[0].id, "yes");
  return {
    id,
    resumeWith: (run, options) => engine.resume(id, { runnable: withPause(run), ...options }),
  };
}

describe("after a failure", () => {
  test("an outage that failed many calls at once is over after one resume", async () => {
    let down = false;
    const model = scripted(async (request) => {
      down ||= lastText(request) === "4" && model.requests.length < 9;
      await turns(3);
      return down ? outage() : lastText(request);
    });
    const items = [..."0123456789"];
    const job = flow((ctx) =>
      ctx.map("all", items, (ctx, prompt) => ctx.ask({ prompt }), { concurrency: 4 }),
    );
    const engine = testEngine({ model });
    const failed = await engine.run(job, null);
    expect(failed.error.code).toBe("provider");

    down = false;
    const other = echo();
    const result = await engine.resume(failed.id, { model: other });
    expect(result.output).toEqual(items.map((item) => (item < "4" ? item : `<${item}>`)));
    expect(result.usage.calls).toBe(10);
  });

  test("an ask that used up its attempts gets new ones, and the old are not bought again", async () => {
    const model = scripted(["a", "b", "c", "d", { n: 5 }]);
    const engine = testEngine({ model });
    const failed = await engine.run(
      flow((ctx) => ctx.ask({ prompt: "Count", output: Count })),
      null,
    );
    expect(failed.error.code).toBe("json_parse");
    expect(await engine.resume(failed.id)).toMatchObject({ output: { n: 5 }, usage: { calls: 5 } });
  });

  test("a failure that was caught stays a failure, unless retryFailed is given", async () => {
    const model = scripted({ first: [outage(), "late"], second: [outage(), "two"] });
    const job = flow(async (ctx) => [
      await ctx.ask({ name: "first", prompt: "1" }).catch(() => "fallback"),
      await ctx.ask({ name: "second", prompt: "2" }).catch(() => Promise.reject(new Error("Mine"))),
    ]);
    const engine = testEngine({ model });
    const { id, error } = await engine.run(job, null);
    expect(error).toEqual({ code: "error", message: "Mine" });
    expect((await engine.resume(id)).output).toEqual(["fallback", "two"]);
    expect((await engine.resume(id, { retryFailed: true })).output).toEqual(["late", "two"]);
  });

  test("calls in flight when a branch fails are recorded, and nothing new starts", async () => {
    const failed = latch();
    const model = scripted({
      slow: [() => failed.then(() => turns(30)).then(() => "kept")],
      next: ["more"],
    });
    let broken = true;
    const job = flow((ctx) =>
      Promise.all([
        ctx.ask({ name: "slow", prompt: "a" }).then(() => ctx.ask({ name: "next", prompt: "b" })),
        ctx.step("breaks", null, async () => {
          await vi.waitUntil(() => model.requests.length > 0, { interval: 1 });
          failed.open();
          if (broken) throw new Error("Broken");
        }),
      ]),
    );
    const engine = testEngine({ model });
    const result = await engine.run(job, null);
    expect(result).toMatchObject({ status: "failed", usage: { calls: 1 } });

    broken = false;
    expect(await engine.resume(result.id)).toMatchObject({
      output: ["more", null],
      usage: { calls: 2 },
    });
  });

  test("reopened items keep to today's concurrency", async () => {
    let [now, most, down] = [0, 0, true];
    const model = scripted(async () => {
      most = Math.max(most, ++now);
      await turns(5);
      now--;
      return down ? outage() : "ok";
    });
    const job = (concurrency) =>
      flow((ctx) =>
        ctx.map("m", [..."abcdefghijkl"], (ctx, prompt) => ctx.ask({ prompt }).catch(() => null), {
          concurrency,
        }),
      );
    const engine = testEngine({ model });
    const { id } = await engine.run(job(6), null);

    [most, down] = [0, false];
    const result = await engine.resume(id, { runnable: job(2), retryFailed: true });
    expect(result.output).toEqual(Array(12).fill("ok"));
    expect(most).toBe(2);
  });
});

describe("changed code", () => {
  const two = (second) => async (ctx) => [
    await ctx.ask({ name: "one", prompt: "a" }),
    await ctx.ask({ name: "two", prompt: second }),
  ];

  test("stops before it spends and shows the difference; accepting reuses what matches", async () => {
    const model = echo();
    const { resumeWith } = await paused(testEngine({ model }), two("the old prompt"));
    const stopped = await resumeWith(two("the new prompt"));
    expect(stopped.error.code).toBe("changed");
    expect(stopped.error.message).toMatch(/"two"[\s\S]*the old prompt[\s\S]*the new prompt/);
    expect(model.requests).toHaveLength(2);

    const accepted = await resumeWith(two("the new prompt"), { acceptChanges: true });
    expect(accepted.output).toEqual(["<a>", "<the new prompt>"]);
    expect(model.requests).toHaveLength(3);
  });

  test("undoing the change is enough, and so is a slow timer of the code's own", async () => {
    const { resumeWith } = await paused(testEngine({ model: echo() }), two("b"));
    expect((await resumeWith(() => "a step is gone")).error.code).toBe("changed");
    const slow = async (ctx) =>
      new Promise((resolve) => setTimeout(resolve, 1200)).then(() => two("b")(ctx));
    expect((await resumeWith(slow)).output).toEqual(["<a>", "<b>"]);
  });

  test("a recorded value that fails today's schema is a change, which the model is then asked to mend", async () => {
    const model = scripted([{ n: 1 }, { n: 20 }]);
    const counting = (output) => (ctx) => ctx.ask({ prompt: "Count", output });
    const { resumeWith } = await paused(testEngine({ model }), counting(Count));
    const stricter = counting(z.object({ n: z.number().min(10) }));

    expect((await resumeWith(stricter)).error).toMatchObject({ code: "changed" });
    expect((await resumeWith(stricter, { acceptChanges: true })).output).toEqual({ n: 20 });
    expect(lastText(model.requests[1])).toContain("n:");
  });

  test("a person is asked before a side effect is left behind", async () => {
    const sent = [];
    const send = tool({ name: "send", run: (_ctx, text) => sent.push(text) });
    const engine = testEngine();
    const { id, resumeWith } = await paused(engine, (ctx) => ctx.run(send, "old"));
    const changed = (ctx) => ctx.run(send, "new");

    for (const yes of [false, true]) {
      const { questions } = await resumeWith(changed, { acceptChanges: true });
      expect(questions[0].show).toEqual([{ tool: "send", input: "old" }]);
      expect(sent).toEqual(["old"]);
      await engine.answer(id, questions[0].id, yes);
      expect((await resumeWith(changed)).status).toBe(yes ? "completed" : "failed");
    }
    expect(sent).toEqual(["old", "new"]);
  });

  test("a map with keys reuses its items wherever they move", async () => {
    const model = echo();
    const rows = (items) => (ctx) =>
      ctx.map("rows", items, (ctx, prompt) => ctx.ask({ prompt }), { key: String });
    const { resumeWith } = await paused(testEngine({ model }), rows(["a", "b", "c"]));
    const result = await resumeWith(rows(["new", "c", "a"]), { acceptChanges: true });
    expect(result.output).toEqual(["<new>", "<c>", "<a>"]);
    expect(model.requests).toHaveLength(4);
  });
});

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
    expect(dated.error.message).toContain("a Date at rows[0].at");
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

describe("replay", () => {
  const send = vi.fn(() => "sent");
  const job = ({ prompt = "Count", output = Count, checks, after = (n) => n } = {}) =>
    flow(async (ctx) => {
      const { n } = await ctx.ask({ name: "count", prompt, output, checks });
      await ctx.run(tool({ name: "send", run: send }), n);
      return after(n, ctx);
    });

  async function recording() {
    const engine = testEngine({ model: scripted(["no", { n: 7 }]) });
    const result = await engine.run(job(), null);
    send.mockClear();
    return { result, jsonl: await engine.export(result.id) };
  }

  test("gives the same result with no model and no tools, also from a file saved on Windows", async () => {
    const { result, jsonl } = await recording();
    expect(await replay(job(), `\ufeff${jsonl.replaceAll("\n", "\r\n")}`)).toEqual(result);
    expect(send).not.toHaveBeenCalled();
  });

  test.each([
    ["a prompt", { prompt: "Tally" }, /Count[\s\S]*Tally/],
    ["a schema", { output: Count.extend({ note: z.string().optional() }) }, /schema of "count"/],
    [
      "a check",
      { checks: [({ n }) => (n > 5 ? "too many" : undefined)] },
      /no longer satisfy "count"/,
    ],
    ["the output", { after: (n) => n + 1 }, /7[\s\S]*8/],
    ["a new step", { after: (n, ctx) => ctx.step("extra", null, () => n) }, /"extra"/],
    ["a new bug", { after: () => null.field }, /now fails/],
  ])("fails at a difference in %s", async (_what, change, message) => {
    const replaying = replay(job(change), (await recording()).jsonl);
    await expect(replaying).rejects.toMatchObject({
      code: "changed",
      message: expect.stringMatching(message),
    });
  });

  test("a failed run fails the same way, and a crashed one ends where its recording does", async () => {
    const engine = testEngine({ model: scripted(["a", "b", "c"]) });
    const failed = await engine.run(job(), null);
    expect(await replay(job(), await engine.export(failed.id))).toEqual(failed);
    expect((await replay(job(), cutExport((await recording()).jsonl, 5).jsonl)).error.code).toBe(
      "crashed",
    );
  });

  test("a newer, cut-off or foreign file is refused by name", async () => {
    const { jsonl } = await recording();
    await expect(replay(job(), jsonl.replace('"version":1', '"version":99'))).rejects.toThrow(
      "Upgrade",
    );
    await expect(replay(job(), jsonl.split("\n").slice(0, 4).join("\n"))).rejects.toThrow(
      "cut off",
    );
    await expect(replay(job(), '{"a":1}')).rejects.toThrow("not an exported run");
  });
});
