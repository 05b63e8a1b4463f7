import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { load, RunError } from "surety";
import { auditOf, evaluate, loadPolicy, watchBatch } from "surety/accuracy";
import { batch, readBatch } from "surety/batch";
import { beforeAll, expect, test } from "vitest";
import { project } from "../support/cli.js";
import {
  certify,
  fakeModel,
  labelsOf,
  linesOf,
  openEngine,
  question,
  rightFor,
  sureOf,
  textOf,
  wrongFor,
} from "./support.js";

const usual = sureOf((number) => number % 5 !== 0);
const options = { maxError: 0.1, examples: false, audit: 0.3 };
let certified;
beforeAll(async () => {
  certified = await certify(question, labelsOf(120), {
    ...options,
    models: [fakeModel("one", 1, usual)],
  });
});

function saved() {
  const path = join(project(), "colour.policy.json");
  certified.policy.save(path);
  return path;
}
const withModel = (model) => loadPolicy(saved(), { models: [model] });
const texts = (count) => Array.from({ length: count }, (_, at) => textOf(5000 + at));

test("a policy's file may be laid out anew, and any other change is refused", async () => {
  const path = saved();
  const text = readFileSync(path, "utf8");
  writeFileSync(
    path,
    `\uFEFF${JSON.stringify(JSON.parse(text), null, 4).replaceAll("\n", "\r\n")}`,
  );
  expect(await load(path)).toMatchObject({ name: "colour", seal: certified.policy.seal });

  for (const [from, to] of [
    ["Which colour?", "Which color?"],
    ['"blue"', '"teal"'],
    ["fake/one", "fake/two"],
    ["what shade", "what hue"],
    [/"threshold": [^,]+/, '"threshold": 0'],
    ['"maxError": 0.1', '"maxError": 0.01'],
  ]) {
    writeFileSync(path, text.replace(from, to));
    await expect(load(path)).rejects.toThrow("has been changed since it was certified");
  }
  writeFileSync(path, text.slice(0, 500));
  await expect(load(path)).rejects.toThrow("not a whole policy");
  writeFileSync(path, "{}");
  await expect(load(path)).rejects.toThrow("not a policy");
});

test("another model is refused, and a fallback's answer or one without probabilities is never accepted", async () => {
  const [engine, other] = [openEngine(), fakeModel("other", 1, usual)];
  const policy = withModel(fakeModel("one", 1, usual));
  const run = (policy, options) => engine.run(policy, { text: textOf(5001) }, options);
  expect((await run(policy)).output.status).toBe("accepted");
  expect((await run(policy, { model: other })).error.message).toContain(
    "certified for fake/one, and cannot run on fake/other",
  );
  expect((await run(policy, { reasoning: "none" })).error.message).toContain(
    "with other reasoning",
  );
  expect(other.requests).toEqual([]);

  const blind = fakeModel("one", 1, (number) => [rightFor(number)]);
  expect((await run(withModel(blind))).output.status).toBe("review");

  const down = fakeModel("one", 1, () => {
    throw new RunError("provider", "Out of credit.", {
      details: { kind: "quota", retryable: false, rejected: true },
    });
  });
  const { output } = await run(withModel(down), { fallback: [other] });
  expect(output).toMatchObject({
    status: "review",
    reason: "fallback",
    by: "fake/other",
    suggestion: { colour: "red" },
  });
  expect(output).not.toHaveProperty("output");
});

test("unlike work goes to review, and the batch says that the certificate may not apply", async () => {
  const [engine, model] = [openEngine(), fakeModel("one", 1, usual)];
  const like = await linesOf(withModel(model), texts(40), engine);
  expect(like.notes).toContain("Accepted 32 of 40 rows (80%); 8 for review.");
  expect(like.notes).not.toContain("may not apply");

  const german = texts(20).map((text) =>
    text.replace("what shade was the parcel in", "welche Farbe hatte das Paket von"),
  );
  const unlike = await linesOf(withModel(model), [...german, ...texts(20)], engine);
  expect(unlike.lines[1]).toMatchObject({
    status: "review",
    reason: "unfamiliar",
    confidence: 0,
    suggestion: { colour: rightFor(5001) },
  });
  expect(unlike.notes).toContain(
    "may not apply to this batch: 50% of its rows are unlike the labels",
  );

  // A nearby topic: each row looks familiar and is answered surely, but nearly all alike.
  const nearby = fakeModel("one", 1, () => [rightFor(1), 0.9999]);
  expect((await linesOf(withModel(nearby), texts(60), engine)).notes).toMatch(
    /may not apply.*100% of its accepted rows have colour "\w+", against \d\d% in the test/,
  );

  const hesitant = fakeModel("one", 1, (number) => [rightFor(number), 0.998]);
  expect((await linesOf(withModel(hesitant), texts(40), engine)).notes).toContain(
    "less sure of the rows that it accepted",
  );

  const harder = await linesOf(
    withModel(
      fakeModel(
        "one",
        1,
        sureOf((number) => number % 3 === 0),
      ),
    ),
    texts(40),
    engine,
  );
  expect(watchBatch(certified, harder.lines).doubts).toEqual([
    expect.stringContaining("it accepted 33%"),
  ]);
});

test("checked audit rows show a model that has got worse", async () => {
  const engine = openEngine();
  const policy = withModel(
    fakeModel("one", 1, (number) => [number % 2 ? rightFor(number) : wrongFor(number), 0.999]),
  );
  const { lines, id } = await linesOf(policy, texts(80), engine);
  const drawn = lines.filter(({ audit }) => audit);
  expect(drawn.length).toBeGreaterThan(12);
  expect(drawn.length).toBeLessThan(38);

  const stored = await readBatch(engine, id);
  expect(auditOf(policy, stored.rows)).toMatchObject({ checked: 0, verdict: "unclear" });
  for (const { index } of drawn)
    await stored.decide(index, { output: { colour: rightFor(5000 + index) }, by: "kim" });
  const wrong = drawn.filter(({ index }) => index % 2 === 0).length;
  expect(auditOf(policy, stored.rows)).toMatchObject({
    checked: drawn.length,
    wrong,
    verdict: "broken",
  });
});

test("a batch that runs again under a new policy judges its rows anew, with the answers that it has", async () => {
  const [engine, model] = [openEngine(), fakeModel("one", 1, usual)];
  const loose = await certify(question, labelsOf(120), {
    ...options,
    models: [model],
    maxError: 0.4,
  });
  const first = await linesOf(loose.policy, texts(10), engine);
  expect(first.lines[0].status).toBe("accepted");

  const strict = await certify(question, labelsOf(120), { ...options, models: [model] });
  const calls = model.requests.length;
  const second = await linesOf(strict.policy, texts(10), engine, { id: first.id });
  expect(second.lines[0].status).toBe("review");
  expect(model.requests).toHaveLength(calls);
});

test("an evaluation of a policy leaves out the rows that taught it", async () => {
  const report = await evaluate(withModel(fakeModel("one", 1, usual)), labelsOf(120));
  expect(report.rows).toBe(certified.calibrationRows);
  expect(report.warnings.join()).toContain("Left out 30 rows");
});

test("a dry run foresees a policy's cost, and calls no model", async () => {
  const model = fakeModel("one", 1, usual);
  const { usd } = await batch(withModel(model), texts(10)).estimate(openEngine());
  expect(usd.expected).toBeGreaterThan(100e-6);
  expect(usd.most).toBeGreaterThan(usd.expected);
  expect(model.requests).toEqual([]);
});
