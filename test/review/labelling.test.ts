import { readFileSync, writeFileSync } from "node:fs";
import { listReviews, readLabels, startLabelling } from "surety/accuracy";
import { belongsToBatch } from "surety/batch";
import { scripted } from "surety/testing";
import { expect, test } from "vitest";
import { z } from "zod";
import { lastText } from "../support/scenes.js";
import { linesOf, Mood, opened, place, table } from "./support.js";

const TEXTS = Array.from({ length: 40 }, (_, at) => `message ${at}`);
const prompt = "Which mood? {text}";

async function textsOf(review, taking = {}) {
  const { rows } = await review.take({ seat: "a", count: 20, ...taking });
  const shown = await Promise.all(rows.map(review.row));
  return { rows, shown, texts: shown.map((row) => row.shown.text) };
}

test("the sample is random, grows in place, and is prefilled once for each model", async () => {
  const { at, engine } = place({ "in.csv": table([...TEXTS, "message 3", ""]) });
  const options = { prompt, output: Mood, each: at("in.csv"), out: at("labels.jsonl") };
  const first = await startLabelling(engine, { ...options, sample: 5 });
  expect(first.notes.join(" ")).toMatch(/1 row that had nothing.* 1 row that repeated/);
  const review = await opened(engine, first.id);
  const small = await textsOf(review);
  expect(small.texts).toHaveLength(5);
  expect(small.texts).not.toEqual(TEXTS.slice(0, 5));
  expect(small.shown[0].start).toBeUndefined();
  expect(await review.decide(small.rows[0], { value: { mood: "bad" }, by: "Ana" })).toMatchObject({
    labels: { random: 1, chosen: 0 },
    needed: { maxError: 0.05, least: 120 },
  });

  writeFileSync(at("in.csv"), table(TEXTS.toReversed()));
  const larger = await startLabelling(engine, { ...options, sample: 8 });
  const model = scripted((request) => ({
    mood: lastText(request).includes(small.texts[1]) ? "bad" : "good",
  }));
  await larger.suggest({ model });
  await larger.suggest({ model });
  expect(model.requests).toHaveLength(7);

  const { texts, shown } = await textsOf(review);
  expect([texts.length, ...texts.slice(0, 4)]).toEqual([7, ...small.texts.slice(1)]);
  expect(shown[0].start.value).toEqual({ mood: "bad" });
  expect((await listReviews(engine)).map(({ id }) => id)).toEqual([first.id]);
  expect((await engine.list()).filter((run) => !belongsToBatch(run))).toMatchObject([
    { id: first.id },
  ]);
});

test.each(["jsonl", "csv"])(
  "in %s, taught rows are chosen, and an undo takes a label out",
  async (format) => {
    const output = z.object({
      topic: z.string(),
      tags: z.array(z.string()),
      due: z.iso.date().optional(),
    });
    const { at, engine } = place({ "in.csv": table(TEXTS.slice(0, 6)) });
    const out = at(`labels.${format}`);
    const options = { prompt, output, each: at("in.csv"), out, sample: 2 };
    const review = await opened(engine, (await startLabelling(engine, options)).id);
    const labels = async () => (await readLabels(out, { schema: output, prompt })).rows;
    const value = { topic: "=1+1", tags: ["a, b", "c"] };

    const { rows } = await textsOf(review);
    await review.decide(rows[0], { value, by: "Ana", stamp: "1" });
    expect((await review.decide(rows[0], { by: "Ana", replacing: "1" })).done).toBe(0);
    expect(readFileSync(out, "utf8")).not.toMatch(/^,+$/m);
    for (const row of rows) await review.decide(row, { value, by: "Ana" });
    expect((await labels()).map(({ expected }) => expected)).toEqual(
      Array(2).fill({ ...value, due: null }),
    );

    const more = await textsOf(review, { more: true });
    expect(more.shown.map(({ reason }) => reason)).toEqual(Array(4).fill("chosen"));
    await review.decide(more.rows[0], { value, by: "Ana" });
    expect((await labels()).map(({ chosen }) => chosen)).toEqual([undefined, undefined, true]);

    // Once the draw comes to it, it is asked again and counts.
    await startLabelling(engine, { ...options, sample: 6 });
    expect((await textsOf(review)).rows).toContain(more.rows[0]);
    expect((await review.decide(more.rows[0], { value, by: "Ana" })).labels).toMatchObject({
      random: 3,
      chosen: 0,
    });
    expect(await labels()).toHaveLength(3);
  },
);

test("what is typed is read as people write it, or questioned in plain words", async () => {
  const line = { type: "object", properties: { amount: { type: "number" } }, required: ["amount"] };
  const properties = {
    name: { type: "string", maxLength: 12 },
    due: { type: ["string", "null"], format: "date" },
    count: { type: "integer", minimum: 1 },
    lines: { type: "array", items: { $ref: "#/$defs/line" } },
    total: { anyOf: [{ type: "number" }, { type: "null" }] },
  };
  const output = { type: "object", properties, required: Object.keys(properties), $defs: { line } };
  const { at, engine } = place({ "inbox/a.txt": "Larkfield bills 1.249,50 by 3 March 2027" });
  const checks = ["the lines sum to the total", "The name is the seller's"];
  const options = {
    output,
    checks,
    quoted: ["name"],
    each: at("inbox"),
    out: at("out/labels.jsonl"),
  };
  const review = await opened(engine, (await startLabelling(engine, options)).id);
  const {
    rows: [row],
    shown,
  } = await textsOf(review);
  expect(shown[0].rules).toEqual(["The name is the seller's"]);

  const typed = {
    name: " Larkfield ",
    due: "3. März 2027",
    count: "1,200",
    lines: [{ amount: "1.249,50 €" }],
    total: "$1,249.50",
  };
  const value = {
    name: "Larkfield",
    due: "2027-03-03",
    count: 1200,
    lines: [{ amount: 1249.5 }],
    total: 1249.5,
  };
  expect(await review.check(row, typed)).toMatchObject({
    value,
    problems: [],
    evidence: { count: null, due: { text: "3 March 2027" } },
  });

  const problemsOf = async (change) => (await review.check(row, { ...typed, ...change })).problems;
  for (const [change, problem] of [
    [
      { due: "03/04/2027" },
      { path: "due", message: "Which do you mean?", candidates: ["2027-04-03", "2027-03-04"] },
    ],
    [{ due: "31 February 2027" }, { path: "due", message: expect.stringContaining("not a date") }],
    [{ lines: [{ amount: "1,234" }] }, { path: "lines[0].amount", candidates: [1234, 1.234] }],
    [{ lines: [{}] }, { path: "lines[0].amount", message: "Fill this in." }],
    [{ total: "lots" }, { path: "total", message: expect.stringContaining("not a number") }],
    [{ count: "0" }, { path: "count", message: "This must be at least 1, not 0." }],
    [{ count: "2,5" }, { path: "count", message: "This must be a whole number, not 2.5." }],
    [{ name: "Acme" }, { path: "name", canStand: true }],
    [
      { total: "0,50" },
      {
        path: "total",
        message: expect.stringContaining("is 1249.5, but total is 0.5"),
        canStand: true,
      },
    ],
  ]) {
    expect(await problemsOf(change)).toMatchObject([problem]);
  }
  expect((await review.check(row, { ...typed, due: " " })).value.due).toBeNull();

  const decide = (change, anyway) =>
    review.decide(row, { value: { ...typed, ...change }, by: "Ana", anyway });
  await expect(decide({ count: "0" }, true)).rejects.toThrow("at least 1");
  await expect(decide({ total: "7" })).rejects.toThrow("does not hold");
  await decide({ total: "7" }, true);
  expect(linesOf(at("out/labels.jsonl"))).toMatchObject([
    { input: { file: "../inbox/a.txt" }, expected: { ...value, total: 7 } },
  ]);
});

test("a file that is no labels file is refused, and left as it is", async () => {
  const { at, engine } = place({
    "in.csv": table(TEXTS),
    "notes.jsonl": '{"input":"a","note":1}\n',
  });
  const start = (more) =>
    startLabelling(engine, {
      prompt,
      output: Mood,
      each: at("in.csv"),
      out: at("labels.jsonl"),
      ...more,
    });
  await expect(start({ out: at("notes.jsonl") })).rejects.toThrow('no "expected"');
  await expect(start({ out: at("in.csv") })).rejects.toThrow("which is input");
  await expect(start({ out: at("labels.txt") })).rejects.toThrow(".jsonl, .csv or .tsv");
  await expect(start({ prompt: "{body}" })).rejects.toThrow("The prompt has {body}");
  expect(readFileSync(at("in.csv"), "utf8")).toBe(table(TEXTS));
  expect(await engine.list()).toEqual([]);
});
