import { join } from "node:path";
import { DOMParser } from "linkedom";
import { createEngine, RunError, workflow } from "surety";
import {
  evaluate,
  formatEvaluation,
  judge,
  readEvaluation,
  saveLabel,
  wilson,
} from "surety/accuracy";
import { scripted } from "surety/testing";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { project } from "../support/cli.js";

const output = z.object({ mood: z.enum(["good", "bad"]), total: z.number() });
const target = { prompt: "Read order {order}", output };
const truth = (order) => ({ mood: order % 2 ? "good" : "bad", total: order });
const labelsFor = (count) =>
  Array.from({ length: count }, (_, order) => ({
    input: { order, region: order < 10 ? "north" : "south" },
    expected: truth(order),
  }));

/** Answers each order rightly, but for what `slip` gives. */
function modelWith(id, slip = () => undefined, usd = 1) {
  const answer = ({ messages }) => {
    const order = Number(/order (\d+)/.exec(JSON.stringify(messages))[1]);
    const reply = slip(order) ?? truth(order);
    const usage = { inputTokens: 10, outputTokens: 10 };
    return reply instanceof Error ? reply : scripted.reply({ text: JSON.stringify(reply), usage });
  };
  return scripted(answer, { id, price: { input: usd, output: usd } });
}
const wrongBelow = (limit) => (order) => (order < limit ? { mood: "good", total: -1 } : undefined);

function newEngine() {
  const engine = createEngine({ store: "memory" });
  onTestFinished(() => engine.close());
  return engine;
}

test("rows, fields, confusions, slices and cost, with a failed row counted as wrong", async () => {
  const model = modelWith("a/small", (order) => (order === 19 ? "No." : wrongBelow(4)(order)));
  const engine = newEngine();
  const report = await evaluate(target, labelsFor(20), { engine, models: [model], by: ["Region"] });

  const [result] = report.results;
  expect(result).toMatchObject({
    model: "a/small",
    failed: 1,
    usage: { calls: 22 },
    usdPerRow: expect.closeTo(0.000022, 9),
    accuracy: wilson(15, 20),
    fields: { mood: wilson(17, 20), total: wilson(15, 20) },
    confusions: [{ field: "mood", expected: "bad", got: "good", count: 2 }],
    slices: { region: { north: { value: 0.6, rows: 10 }, south: { value: 0.9, rows: 10 } } },
  });
  expect(result.wrong.map(({ line }) => line)).toEqual([1, 2, 3, 4, 20]);
  expect(await engine.export(result.run)).toContain(`"key":"${result.wrong[0].step}/ask`);

  const stored = await readEvaluation(engine, result.run);
  expect(stored.report).toEqual(JSON.parse(JSON.stringify(report)));
  expect(stored.rows[1].answers[0][0].mistakes).toEqual([
    { path: "total", field: "total", expected: 1, got: -1 },
  ]);
});

test("lists have precision and recall, and a report names a missing item", async () => {
  const lines = (...items) => ({ lines: items.map((item) => ({ item })) });
  const schema = z.object({ lines: z.object({ item: z.string() }).array() });
  const models = [scripted(() => lines("tea", "tip", "tax", "bun"))];
  const labels = [{ input: "a", expected: lines("bun", "jam", "tea") }];
  const report = await evaluate({ prompt: "Read", output: schema }, labels, { models });

  expect(report.results[0].lists.lines).toMatchObject({
    precision: { value: 2 / 4 },
    recall: { value: 2 / 3 },
    missing: 1,
    extra: 2,
  });
  expect(formatEvaluation(report)).toContain('lines[1]: missing, expected {"item":"jam"}');
});

describe("comparing", () => {
  test("a real difference and a beaten model are put in words", async () => {
    const models = [
      modelWith("a/dear", wrongBelow(21), 10),
      modelWith("a/cheap", (order) => (order >= 44 ? {} : undefined)),
    ];
    const report = await evaluate(target, labelsFor(50), { models });
    expect(report.comparison).toMatchObject({ better: 21, worse: 6, p: expect.closeTo(0.0059, 4) });
    expect(report.passed).toBe(true);

    const text = formatEvaluation(report);
    expect(text).toContain(
      "a/cheap against a/dear: better on 21, worse on 6: unlikely to be chance.",
    );
    expect(text).toContain("a/dear is beaten on both accuracy and cost by a/cheap.");
  });

  test("a small one is too close to call", async () => {
    const models = [
      modelWith("a/one", wrongBelow(6)),
      modelWith("a/two", (order) => (order > 46 ? {} : undefined)),
    ];
    const { comparison } = await evaluate(target, labelsFor(50), { models });
    expect(comparison.words).toBe(
      "better on 6, worse on 3: too close to call with 50 rows; about 430 would tell",
    );
  });

  test("a saved report gates a later one, under today's labels and in any order", async () => {
    const saved = JSON.parse(
      JSON.stringify(await evaluate(target, labelsFor(20), { models: [modelWith("a/m")] })),
    );
    const options = { models: [modelWith("a/m", wrongBelow(7))], against: saved };
    const worse = await evaluate(target, labelsFor(25).reverse(), options);
    expect(worse).toMatchObject({ passed: false, comparison: { better: 0, worse: 7, rows: 20 } });

    const corrected = labelsFor(20).with(0, { ...labelsFor(1)[0], expected: wrongBelow(1)(0) });
    const unclear = await evaluate(target, corrected, options);
    expect(unclear).toMatchObject({ passed: true, comparison: { better: 1, worse: 6 } });
    expect(unclear.gates[0].message).toContain("Its loss of 5 rows may be chance.");
    const junit = formatEvaluation(unclear, "junit");
    expect([junit.includes("<failure"), junit.match(/Line \d/g).length]).toEqual([false, 6]);
    expect(formatEvaluation(worse)).not.toContain("surety show");

    const others = labelsFor(30).slice(20);
    await expect(evaluate(target, others, options)).rejects.toThrow("nothing to compare");
  });

  test("a gate that could not fail does not pass", async () => {
    const saved = (rows, fault) =>
      evaluate(target, labelsFor(rows), { models: [modelWith("a/m", fault)] });
    const against = await saved(20);
    let calls = 0;
    const models = [
      modelWith("a/m", () => {
        calls++;
        return {};
      }),
    ];
    const gate = (labels, more) => evaluate(target, labels, { models, against, ...more });

    await expect(gate(labelsFor(50).slice(19))).rejects.toThrow("share only 1 row with");
    await expect(gate(labelsFor(20), { limit: 5 })).rejects.toThrow("could never fail");
    await expect(gate(labelsFor(50).slice(11))).rejects.toThrow("lack 11 of the 20 rows");
    expect(calls).toBe(0);

    expect((await gate(labelsFor(20), { limit: 6 })).comparison.verdict).toBe("worse");
    const half = await gate(labelsFor(50).slice(10));
    expect(half).toMatchObject({ passed: false, comparison: { rows: 10, worse: 10 } });
    expect(half.warnings.join()).toContain("lack 10 rows");

    const poor = { against: await saved(20, wrongBelow(15)) };
    expect((await gate(labelsFor(20), poor)).gates).toMatchObject([
      { passed: false, message: expect.stringContaining("right on only 5 shared rows") },
    ]);
    expect((await gate(labelsFor(20), { ...poor, models: [modelWith("a/m")] })).passed).toBe(true);
  });

  test("changed code is compared with what the run gave before", async () => {
    const engine = newEngine();
    const adding = (extra) =>
      workflow({ name: "sum", run: (_ctx, { order }) => truth(order + extra) });
    const before = await evaluate(adding(0), labelsFor(8), { engine });
    const against = before.results[0].run;

    expect((await evaluate(adding(1), labelsFor(8), { engine, against })).comparison.worse).toBe(8);
    await expect(evaluate(adding(1), labelsFor(8), { engine, against })).rejects.toThrow(
      before.run,
    );
    expect((await evaluate(adding(1), labelsFor(8), { engine, against: before.run })).passed).toBe(
      false,
    );
  });
});

describe("as a run", () => {
  test("it pays only for new rows and models, and never again for a failed row", async () => {
    const engine = newEngine();
    const [one, two] = [
      modelWith("a/one", (order) => (order === 9 ? "No." : wrongBelow(2)(order))),
      modelWith("a/two"),
    ];
    const accuracyOf = async (asked, labels, options) =>
      (await evaluate(asked, labels, { engine, models: [one], ...options })).results[0].accuracy
        .value;

    expect(await accuracyOf(target, labelsFor(10))).toBe(0.7);
    const corrected = labelsFor(10).with(0, { ...labelsFor(1)[0], expected: { mood: "good" } });
    expect(await accuracyOf(target, corrected)).toBe(0.8);
    const loose = output.extend({ total: z.number().meta({ "x-compare": { tolerance: 5 } }) });
    expect(await accuracyOf({ ...target, output: loose }, labelsFor(10))).toBe(0.8);
    expect(await accuracyOf(target, labelsFor(10), { limit: 4 })).toBe(0.5);
    expect(one.requests).toHaveLength(12);

    await accuracyOf({ ...target, output: loose }, labelsFor(15).reverse(), { models: [one, two] });
    expect([one, two].map(({ requests }) => requests.length)).toEqual([17, 15]);
    expect(JSON.stringify(two.requests)).not.toContain("x-compare");

    await accuracyOf({ ...target, instructions: "Be exact." }, labelsFor(2));
    await accuracyOf(target, labelsFor(2), { fresh: true });
    expect(one.requests).toHaveLength(21);
  });

  test("the same inputs are scored with no call, and a changed one is asked", async () => {
    const [engine, model] = [newEngine(), modelWith("a/m", wrongBelow(1))];
    const plain = { ...target, output: { ...z.toJSONSchema(output) } };
    const run = async (labels) =>
      (await evaluate(plain, labels, { engine, models: [model] })).results[0];

    const first = await run(labelsFor(3));
    expect(await run(labelsFor(3))).toEqual({ ...first, reused: 3 });
    expect((await run(labelsFor(4).slice(1))).accuracy.value).toBe(1);
    expect(model.requests).toHaveLength(4);
  });

  test("a wrong label is corrected from the stored evaluation", async () => {
    const [engine, model] = [newEngine(), modelWith("a/m")];
    const path = join(project({ "l.csv": "order,mood,total\n1,good,1\n2,bad,7\n" }), "l.csv");
    const run = () => evaluate(target, path, { engine, models: [model] });

    const { rows, labels } = await readEvaluation(engine, (await run()).run);
    const { label, answers } = rows.find(({ answers }) => !answers[0][0].right);
    await saveLabel(labels.path, { ...label, expected: answers[0][0].output }, labels.options);
    expect([(await run()).results[0].accuracy.value, model.requests.length]).toEqual([1, 2]);
  });

  test("an outage is no score, and the next run goes on", async () => {
    const engine = newEngine();
    let isDown = true;
    const outage = () =>
      new RunError("provider", "Down.", { details: { kind: "server", retryable: false } });
    const model = modelWith("a/m", (order) =>
      order === 2 ? "No." : isDown && order === 5 ? outage() : undefined,
    );
    const run = () => evaluate(target, labelsFor(10), { engine, models: [model], concurrency: 1 });

    await expect(run()).rejects.toMatchObject({ code: "provider", message: /no score yet/ });
    isDown = false;
    expect((await run()).results[0]).toMatchObject({ failed: 1, accuracy: { value: 0.9 } });
    expect(model.requests).toHaveLength(10 + 2 + 1);
  });

  test("one budget covers every model, however often it is run", async () => {
    const engine = newEngine();
    const models = ["a/one", "a/two"].map((id) => modelWith(id, undefined, 1000));
    const run = (usd) =>
      evaluate(target, labelsFor(40), { engine, models, maxOutputTokens: 20, budget: { usd } });
    const spent = async () => (await engine.list()).reduce((sum, { usage }) => sum + usage.usd, 0);

    for (const _ of [1, 2]) await expect(run(1.4)).rejects.toMatchObject({ code: "budget" });
    expect(await spent()).toBeGreaterThan(0.8);
    expect(await spent()).toBeLessThanOrEqual(1.4);

    await run(5);
    expect(models.map(({ requests }) => requests.length)).toEqual([40, 40]);
  });
});

test("repeats show how often answers change, and do not narrow the interval as new rows would", async () => {
  const seen = new Set();
  const model = modelWith("a/m", (order) =>
    seen.has(order) ? wrongBelow(5)(order) : void seen.add(order),
  );
  const [result] = (await evaluate(target, labelsFor(20), { models: [model], repeat: 3 })).results;

  expect(model.requests).toHaveLength(60);
  expect(result.changed).toEqual(wilson(5, 20));
  expect(result.accuracy.value).toBe(50 / 60);
  expect(result.accuracy.low).toBeLessThan(wilson(50, 60).low);
});

test("chosen rows are neither asked nor scored", async () => {
  const model = modelWith("a/m", wrongBelow(2));
  const labels = labelsFor(6).map((label, at) => ({ ...label, chosen: at < 2 }));
  const report = await evaluate(target, labels, { models: [model], minAccuracy: 1 });
  expect([report.rows, model.requests.length, report.passed]).toEqual([4, 4, true]);
});

test("a row that is shown as an example is not scored", async () => {
  const model = modelWith("a/m");
  const examples = [labelsFor(1)[0].input, "Read order 1"].map((input) => ({
    input,
    output: truth(0),
  }));
  const report = await evaluate({ ...target, examples }, labelsFor(5), { models: [model] });
  expect([report.rows, model.requests.length]).toEqual([3, 3]);
  expect(report.warnings).toEqual([expect.stringContaining("2 rows among the examples")]);
});

test("one price is for the models that have none, and an unknown option is refused", async () => {
  const unpriced = { ...modelWith("a/unpriced"), price: undefined };
  const options = { models: [modelWith("a/m"), unpriced], price: { input: 100, output: 100 } };
  const { results } = await evaluate(target, labelsFor(2), options);
  expect(results.map(({ usdPerRow }) => usdPerRow)).toEqual([0.00002, 0.002]);
  await expect(evaluate(target, labelsFor(2), { minAcuracy: 1 })).rejects.toThrow("minAccuracy");
});

test("a prompt is given each row's document, and a runnable the types of its input", async () => {
  const folder = project({
    "files.csv": "file,total\na.txt,7\n",
    "a.txt": "This is order 7.",
    "rows.csv": "Order;Total\n1,5;3\n",
  });
  const asked = await evaluate({ prompt: "Read it.", output }, join(folder, "files.csv"), {
    models: [modelWith("a/m")],
  });
  expect(asked.results[0].accuracy.value).toBe(1);

  const input = z.object({ order: z.number() });
  const doubling = workflow({
    name: "double",
    input,
    output,
    run: (_ctx, { order }) => truth(order + order),
  });
  expect((await evaluate(doubling, join(folder, "rows.csv"))).results[0].accuracy.value).toBe(1);
});

test("a runnable that states no output is compared with the column `expected`, by value", async () => {
  const echo = workflow({ name: "echo", run: (_ctx, { json }) => JSON.parse(json) });
  const path = join(
    project({ "l.csv": "json;expected\n1.5;1,50\ntrue;Yes\n[1];[1]\n7;007\n" }),
    "l.csv",
  );
  const { wrong } = (await evaluate(echo, path)).results[0];
  expect(wrong.map(({ expected }) => expected)).toEqual(["007"]);
});

describe("a judge", () => {
  const rubric = "It names the same fault.";
  const summary = z.object({ fault: z.string().meta({ "x-compare": { judge: rubric } }) });
  const labels = ["Will not start", "Too loud", "No power"].map((fault, at) => ({
    input: `${at}`,
    expected: { fault },
  }));
  const marking = () =>
    scripted(
      ({ messages }) => ({
        reason: "By the rubric.",
        right: !messages.at(-1).content.includes("loud"),
      }),
      {
        id: "a/judge",
        price: { input: 1, output: 1 },
      },
    );

  test("marks what differs, once for all models, on record and under the budget", async () => {
    const [engine, marker] = [newEngine(), marking()];
    const models = ["a/one", "a/two"].map((id) => scripted(() => ({ fault: "no power" }), { id }));
    const run = (budget) =>
      evaluate({ prompt: "Sum up", output: summary }, labels, {
        engine,
        models,
        judge: marker,
        budget,
      });

    await expect(run({ usd: 0.000001 })).rejects.toMatchObject({ code: "budget" });
    await run({ usd: 1 });
    const report = await run({ usd: 1 });
    expect(report.results.map(({ accuracy }) => accuracy.value)).toEqual([2 / 3, 2 / 3]);
    expect(report.results[0].wrong[0].mistakes[0].reason).toBe("By the rubric.");
    expect([marker.requests.length, report.judge.usage.calls]).toEqual([2, 2]);
    expect(JSON.stringify(models[0].requests)).not.toContain(rubric);
  });

  test("can itself be evaluated", async () => {
    const verdicts = ["Too loud", "Dead", "Leaks"].map((expected) => ({
      input: { expected, got: "No power" },
      expected: { right: expected === "Dead" },
    }));
    const [result] = (await evaluate(judge({ rubric }), verdicts, { models: [marking()] })).results;
    expect(result.confusions).toEqual([{ field: "right", expected: false, got: true, count: 1 }]);
  });
});

test("what a model or a label says stays text in every format", async () => {
  const hostile = "</details><b>|[x](http://a.test) @ann \u001b[2J\u0000\ud800]]>";
  const labels = [{ id: hostile, input: { order: hostile }, expected: { note: "fine" } }];
  const options = {
    models: [scripted(() => ({ note: hostile }))],
    by: ["order"],
    minAccuracy: 0.5,
  };
  const report = await evaluate(
    { ...target, output: z.object({ note: z.string() }) },
    labels,
    options,
  );

  for (const format of ["text", "markdown", "junit"]) {
    expect(formatEvaluation(report, format).replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);
  }
  expect(formatEvaluation(report, "markdown")).not.toMatch(/<b>|[^\\]\]\(|:\/\/|@ann/);

  const junit = formatEvaluation(report, "junit");
  expect(junit).not.toMatch(/\p{Cs}|<b>/u);
  const failures = new DOMParser().parseFromString(junit, "text/xml").querySelectorAll("failure");
  expect([...failures].map((failure) => failure.getAttribute("message"))).toEqual([
    expect.stringContaining("note: expected"),
    expect.stringContaining("below the minimum of 50%"),
  ]);
});
