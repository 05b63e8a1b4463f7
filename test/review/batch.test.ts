import { appendFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { workflow } from "surety";
import {
  askReview,
  certify,
  loadPolicy,
  openReview,
  readLabels,
  waitForReview,
} from "surety/accuracy";
import { batch, readBatch, readRows } from "surety/batch";
import { scripted } from "surety/testing";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { noPostgres, usePostgres } from "../cluster/support.js";
import { server } from "../server/support.js";
import { packageRoot } from "../support/cli.js";
import { testEngine } from "../support/scenes.js";
import { linesOf, Mood, opened, place, sorting, table } from "./support.js";

const BAD = { mood: "bad" };
const numbered = (count, word) => Array.from({ length: count }, (_, at) => `${word} ${at}`);

test.each(["jsonl", "csv", "xlsx"])(
  "decisions reach %s and the labels, and outlast a rerun",
  async (format) => {
    const texts = ["fine", "unsure", "broken", "audit"];
    const { at, folder, engine } = place({ "in.csv": table(texts) });
    const out = at(`out.${format}`);
    const written = async () =>
      Array.from(await readRows(out), ({ input: row }) =>
        [row.status || "", row.output?.mood ?? row.mood ?? ""].join(" "),
      );
    await sorting(engine, at("in.csv"), out);

    const review = await openReview(engine, "moods");
    const { rows, summary } = await review.take({ seat: "a", count: 9 });
    const shown = await Promise.all(rows.map(review.row));
    expect(shown.map(({ reason }) => reason)).toEqual(["doubtful", "failed", "audit"]);
    expect(shown[0]).toMatchObject({
      shown: { text: "unsure" },
      start: { value: { mood: "good" } },
    });
    expect(shown[1].warnings).toEqual(["This row has no answer. No idea."]);
    expect(summary).toMatchObject({ total: 3, done: 0, more: 1 });

    for (const row of rows) await review.decide(row, { value: BAD, by: "Ana", stamp: row });
    await review.close();
    expect(await written()).toEqual(["accepted good", ...Array(3).fill("reviewed bad")]);
    const { columns } = await readLabels(out, { schema: Mood });
    expect(columns.filter((column) => column !== "id")).toEqual(["text"]);
    expect(linesOf(at("out.labels.jsonl"))[0]).toEqual({
      ...{ input: { id: "1", text: "unsure" }, expected: BAD, chosen: true },
      ...{ by: "Ana", at: expect.stringMatching(/^20.*Z$/) },
    });

    // This one is never closed, as after a kill. The next to open it writes what is missing.
    const killed = await openReview(engine, "moods");
    await killed.decide(rows[1], { by: "Ana", replacing: rows[1] });
    await (await openReview(engine, "moods")).close();
    await killed.close();
    expect(await written()).toEqual(["accepted good", "reviewed bad", " ", "reviewed bad"]);
    expect(linesOf(at("out.labels.jsonl")).map(({ input }) => input.text)).toEqual([
      "unsure",
      "audit",
    ]);
    expect(readdirSync(folder).filter((name) => name.includes("partial"))).toEqual([]);

    // The rows move, and an answer that was on its way still finds its own.
    writeFileSync(at("in.csv"), table(["fine too", ...texts]));
    await sorting(engine, at("in.csv"), out);
    await review.decide(rows[1], { value: { mood: "good" }, by: "Bo" });
    await review.close();
    expect((await written()).slice(1)).toEqual([
      "accepted good",
      "reviewed bad",
      "reviewed good",
      "reviewed bad",
    ]);
  },
);

test("a reviewed row keeps its evidence, and its file is a labels file with the same inputs", async () => {
  const line = z.object({ item: z.string(), count: z.number() });
  const output = z.object({ shop: z.string(), total: z.number(), lines: line.array() });
  const text = "Corner Shop\nTea 1\nMilk 1\nNet 8,00\nTotal 9,50";
  const lines = ["Tea", "Milk"].map((item) => ({ item, count: 1 }));
  const answer = { shop: "Corner Shop", total: 8, lines };
  const corrected = { ...answer, total: 9.5, lines: lines.slice(1) };
  const items = ["accepted", "paid", "late"].map((status) => ({
    text: `${text}\n${status}`,
    status,
  }));

  const { at, engine } = place({});
  const target = { prompt: "Read {text}", output, model: scripted(() => answer), evidence: true };
  await batch(target, items, { out: at("out.jsonl") }).run(engine, { id: "bills" });
  const before = linesOf(at("out.jsonl"));
  const stored = await readBatch(engine, "bills");
  await stored.write(at("plain.csv"));

  const review = await openReview(engine, "bills");
  const { rows } = await review.take({ seat: "a", count: 2, more: true });
  await review.decide(rows[0], { value: answer, by: "Ana" });
  await review.decide(rows[1], { value: corrected, by: "Ana" });
  await review.close();

  const after = linesOf(at("out.jsonl"));
  expect(after[0]).toMatchObject({ status: "reviewed", evidence: before[0].evidence });
  expect(after[1].evidence).toEqual({
    shop: before[1].evidence.shop,
    total: { start: text.indexOf("9,50"), end: text.length, text: "9,50" },
    "lines[0].item": before[1].evidence["lines[1].item"],
    "lines[0].count": before[1].evidence["lines[1].count"],
  });
  await batch(target, items, { out: at("out.jsonl") }).run(engine, { id: "bills" });
  expect(linesOf(at("out.jsonl"))).toEqual(after);

  for (const name of ["out.csv", "out.xlsx"]) {
    await stored.write(at(name));
    const quotes = Array.from(
      await readRows(at(name)),
      ({ input }) => input["evidence.total.quote"],
    );
    expect(quotes).toEqual(["8,00", "9,50", "8,00"]);
  }
  for (const name of ["plain.csv", "out.jsonl", "out.csv", "out.xlsx"]) {
    const labels = await readLabels(at(name), { schema: output, prompt: "Read this" });
    expect(labels.rows.map(({ input }) => input)).toEqual(items);
    expect(labels.warnings).toEqual([]);
  }
  // An answer that is not scored is no input either.
  const fewer = await readLabels(at("out.csv"), { schema: output.pick({ total: true }) });
  expect(fewer.columns).toEqual(["text", "status"]);
});

test("a policy orders even a few choices, and a corrected value's offsets are as the batch's", async () => {
  const { engine } = place({});
  const output = z.object({ mood: z.enum(["good", "fair", "bad"]) });
  const line = { status: "review", suggestion: BAD, choices: { mood: ["bad", "fair"] } };
  const asked = { prompt: "Which mood? {text}", policy: { input: {} } };
  const sorter = {
    ...workflow({ name: "sorter", run: () => line }),
    inBatch: { line: (own) => own, output, asked },
  };
  await batch(sorter, [{ id: "17", text: "fair" }], { evidence: true }).run(engine, { id: "few" });

  const review = await opened(engine, "few");
  const { rows } = await review.take({ seat: "a", count: 1 });
  expect((await review.row(rows[0])).likeliest).toEqual({ mood: ["bad", "fair"] });
  await review.decide(rows[0], { value: { mood: "fair" } });
  const { evidence } = (await readBatch(engine, "few")).rows.at(0);
  expect(evidence).toEqual({ mood: { start: 3, end: 7, text: "fair" } });
});

test("a label that was there is corrected, stays random, and comes back on an undo", async () => {
  const { at, engine } = place({
    "in.csv": table(["unsure", "odd"]),
    "labels.csv": "text,mood\nunsure,good\n",
  });
  await sorting(engine, at("in.csv"), at("out.csv"));
  const review = await opened(engine, "moods", { labels: at("labels.csv") });
  const labels = async () =>
    (await readLabels(at("labels.csv"), { schema: Mood })).rows.map(
      ({ input, expected, chosen }) => [input.text, expected.mood, chosen],
    );

  const { rows } = await review.take({ seat: "a", count: 2 });
  for (const row of rows) await review.decide(row, { value: BAD, by: "Ana", stamp: row });
  expect(await labels()).toEqual([
    ["unsure", "bad", undefined],
    ["odd", "bad", true],
  ]);
  for (const row of rows) await review.decide(row, { by: "Ana", replacing: row });
  expect(await labels()).toEqual([["unsure", "good", undefined]]);

  // A fault in the labels loses no decision, and they catch up once it is mended.
  const sound = readFileSync(at("labels.csv"));
  appendFileSync(at("labels.csv"), "slip,glad,\n");
  const { done, problem } = await review.decide(rows[1], { value: BAD, by: "Ana" });
  expect([done, problem]).toEqual([1, expect.stringContaining("glad")]);
  writeFileSync(at("labels.csv"), sound);
  await review.close();
  expect(await labels()).toContainEqual(["odd", "bad", true]);
  expect((await review.summary()).problem).toBeUndefined();
});

test("a policy's reviews go to the labels that certified it, and the audit is told", async () => {
  const example = (name) => readFileSync(join(packageRoot, "examples/certify", name), "utf8");
  const { at, engine } = place({
    "data/labels.csv": example("labels.csv"),
    "in.csv": "text,channel\nMy card was charged twice for one order,mail\nzzz qqq,chat\n",
  });
  const target = { prompt: "Which team? {text}", output: JSON.parse(example("team.json")) };
  const options = { maxError: 0.3, encoder: "none", audit: 1, engine };
  (await certify(target, at("data/labels.csv"), options)).policy.save(at("team.policy.json"));
  await batch(loadPolicy(at("team.policy.json")), at("in.csv")).run(engine, { id: "teams" });

  const review = await opened(engine, "teams");
  const { rows } = await review.take({ seat: "a", count: 2 });
  expect((await Promise.all(rows.map(review.row))).map(({ reason }) => reason)).toEqual([
    "audit",
    "unfamiliar",
  ]);
  await review.decide(rows[0], { value: { team: "billing" }, by: "Ana" });
  expect(await review.decide(rows[1], { value: { team: "product" }, by: "Ana" })).toMatchObject({
    labels: { random: 400, chosen: 2 },
    audit: expect.stringMatching(/^0 of 1 audited row/),
  });
  const again = await certify(target, at("data/labels.csv"), options);
  expect(again.policy.wasTaught({ text: "zzz qqq" })).toBe(true);
});

function sharing(newStore) {
  test("people in two processes never get one row, nor overwrite each other", async () => {
    const { at, store, engine } = place(
      { "in.csv": table(numbered(12, "unsure")) },
      await newStore(),
    );
    await sorting(engine, at("in.csv"), at("out.jsonl"));
    const [here, there] = [
      await opened(engine, "moods"),
      await opened(testEngine({ store }), "moods"),
    ];

    const seats = [here, there, here, there].map((review, seat) =>
      review.take({ seat: `${seat}`, count: 4 }),
    );
    const taken = (await Promise.all(seats)).map(({ rows }) => rows);
    expect([taken.flat().length, new Set(taken.flat()).size]).toEqual([12, 12]);

    // A reload gets its own rows back, and what it lets go of is free.
    const was = `${taken.findIndex((rows) => rows.length > 0)}`;
    const [row, ...rest] = taken[was];
    expect((await there.take({ seat: "reloaded", was, count: 1 })).rows).toEqual([row]);
    expect(await here.take({ seat: "new", count: 9, keep: [row] })).toMatchObject({
      rows: rest,
      lost: [row],
    });

    for (const [one, other] of [
      [here, there],
      [here, here],
    ]) {
      const id = rest.pop();
      const both = await Promise.allSettled([
        one.decide(id, { value: BAD, by: "Ana", stamp: "Ana" }),
        other.decide(id, { value: { mood: "good" }, by: "Bo", stamp: "Bo" }),
      ]);
      const winner = ["Ana", "Bo"][both.findIndex(({ status }) => status === "fulfilled")];
      expect(both.flatMap(({ reason }) => reason?.code ?? [])).toEqual(["conflict"]);
      await there.summary();
      const { decision, start } = await there.row(id);
      expect(decision.by).toBe(winner);

      // The same request again changes nothing, and nobody undoes what they have not seen.
      await there.decide(id, { value: start.value, by: winner, stamp: winner });
      await expect(there.decide(id, { by: "Cy", replacing: "Cy" })).rejects.toThrow(
        `${winner} has already`,
      );
      expect((await there.row(id)).decision).toEqual(decision);
    }
    expect(linesOf(at("out.labels.jsonl"))).toHaveLength(2);
  });
}
describe("on SQLite", () => sharing(() => undefined));
describe.skipIf(noPostgres)("on Postgres", () => {
  const postgres = usePostgres();
  sharing(() => postgres.newDatabase());
});

test("a reviewer's token may review and nothing else, and lets a waiting workflow go on", async () => {
  const output = z.object({ total: z.number(), note: z.object({ due: z.iso.date() }).optional() });
  const pay = workflow({
    name: "pay",
    run: (ctx, text) => askReview(ctx, { input: text, output, suggestion: { total: 5 } }),
  });
  const api = await server({ runnables: [pay], token: "full", review: { token: "less" } });
  const { id, status } = await api.finish("pay", "Please pay 1.249,50 EUR");
  expect(status).toBe("waiting");

  const less = { authorization: "Bearer less" };
  const { paths } = (await api.get("/openapi.json")).body;
  const others = Object.keys(paths).filter((path) => !/^\/api\/reviews|health$|ready$/.test(path));
  expect(others.length).toBeGreaterThan(10);
  for (const path of others) {
    for (const method of Object.keys(paths[path])) {
      const { status } = await api.send(
        method.toUpperCase(),
        path.replaceAll(/\{\w+\}/g, id),
        undefined,
        less,
      );
      expect([method, path, status]).toEqual([method, path, 403]);
    }
  }
  expect((await api.get("/api/reviews", { authorization: "Bearer other" })).status).toBe(401);
  await expect(server({ review: { token: "less" } })).rejects.toThrow("limits nobody");

  expect((await api.get("/api/reviews", less)).body.reviews).toMatchObject([{ id }]);
  const { rows } = (await api.post(`/api/reviews/${id}/take`, { seat: "a", count: 1 }, less)).body;
  const decide = (total) =>
    api.post(
      `/api/reviews/${id}/rows/${rows[0]}/decision`,
      { value: { total }, by: "Ana", stamp: "1" },
      less,
    );
  expect((await decide("1,249")).body.error.details.errors).toMatchObject([{ path: "total" }]);
  expect((await decide("1.249,50")).body).toMatchObject({ done: 1, total: 1 });
  expect((await decide("1.249,50")).status).toBe(200);
  expect((await api.stopped(id)).output).toEqual({
    output: { total: 1249.5 },
    by: "Ana",
    at: expect.any(Number),
  });
});

test("a workflow waits, with no process, until a batch's review is done", async () => {
  const { at, engine } = place({ "in.csv": table(["fine", "unsure", "broken"]) });
  await sorting(engine, at("in.csv"));
  const book = workflow({ name: "book", run: (ctx) => waitForReview(ctx, engine, "moods") });
  const review = await opened(engine, "moods");

  for (const row of (await review.take({ seat: "a", count: 9 })).rows) {
    expect((await engine.run(book, null, { id: "book" })).status).toBe("waiting");
    await review.decide(row, { value: BAD, by: "Ana" });
  }
  expect((await engine.resume("book")).output).toEqual({ reviewed: 2 });
});

test.each(["jsonl", "csv", "xlsx"])(
  "another batch keeps a copy of a reviewed %s file, and the same batch needs none",
  async (format) => {
    const { at, folder, engine } = place({ "in.csv": table(["fine", "unsure"]) });
    const out = at(`out.${format}`);
    const copies = () => readdirSync(folder).filter((name) => name.includes("reviewed"));
    await sorting(engine, at("in.csv"), out);
    const review = await openReview(engine, "moods");
    const { rows } = await review.take({ seat: "a", count: 1 });
    await review.decide(rows[0], { value: BAD, by: "Ana" });
    await review.close();

    await sorting(engine, at("in.csv"), out);
    expect(copies()).toEqual([]);

    const [before, notes] = [readFileSync(out), []];
    const other = batch({ prompt: "Mood? {text}", output: Mood }, at("in.csv"), { out });
    const model = scripted(() => ({ mood: "good" }));
    await other.run(engine, { model, onNote: ({ warning }) => notes.push(warning) });
    await other.run(engine, { model });
    expect(copies()).toEqual([`out.reviewed.${format}`]);
    expect(readFileSync(at(`out.reviewed.${format}`))).toEqual(before);
    expect(notes).toContainEqual(expect.stringContaining("held rows that people reviewed"));
  },
);
