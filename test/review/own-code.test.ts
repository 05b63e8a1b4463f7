import { agent, workflow } from "surety";
import { askReview } from "surety/accuracy";
import { batch } from "surety/batch";
import { scripted } from "surety/testing";
import { expect, test } from "vitest";
import { z } from "zod";
import { server } from "../server/support.js";
import { linesOf, opened, place, table } from "./support.js";

const output = z.object({
  net: z.number(),
  total: z.number().refine((total) => total !== 13, "Thirteen is no total."),
});
const noLoss = ({ net, total }) => (total < net ? "The Total is below the net." : undefined);
const written = ({ net }, _ctx, { source }) => (source.includes(net) ? [] : "net: Not written.");
const paid = (_value, ctx) => ctx.ask({ prompt: "Is it fine?" }).then(() => undefined);

const THIRTEEN = { path: "total", message: "Thirteen is no total." };
const LOSS = { path: "total", message: "The Total is below the net.", canStand: true };

test("a batch's checks and refinements run on a correction, and none of them spends", async () => {
  const { at, engine } = place({ "in.csv": table(["net 10"]) });
  const model = scripted(() => '{"net": 10, "total": 12}');
  const target = { prompt: "{text}", output, checks: [noLoss, written, paid] };
  await batch(target, at("in.csv")).run(engine, { id: "bills", model });
  const calls = model.requests.length;

  const review = await opened(engine, "bills", { target });
  const [row] = (await review.take({ seat: "a", count: 1, more: true })).rows;
  const problemsOf = async (net, total) => (await review.check(row, { net, total })).problems;
  expect(await problemsOf("10", "11")).toEqual([]);
  expect(await problemsOf("10", "13")).toEqual([THIRTEEN]);
  expect(await problemsOf("9", "8")).toEqual([
    LOSS,
    { path: "net", message: "Not written.", canStand: true },
  ]);

  const decide = (total, anyway) =>
    review.decide(row, { value: { net: 10, total }, by: "A", anyway });
  await expect(decide(13, true)).rejects.toThrow("Thirteen");
  await expect(decide(8)).rejects.toThrow("below the net");
  expect(await decide(8, true)).toMatchObject({ done: 1 });
  expect(model.requests).toHaveLength(calls);

  // Nobody could fill in a field that the form does not have.
  const since = { output: output.extend({ tax: z.number() }) };
  const later = await opened(engine, "bills", { target: since });
  expect((await later.check(row, { net: 10, total: 11 })).problems).toEqual([]);
});

test("a check that returns false is refused in a review, as it is in an ask", async () => {
  const { at, engine } = place({ "in.csv": table(["net 10"]) });
  const model = scripted(() => '{"net": 10, "total": 12}');
  const target = { prompt: "{text}", output, checks: [({ total }) => (total > 10 ? null : false)] };
  await batch(target, at("in.csv")).run(engine, { id: "bills", model });

  const review = await opened(engine, "bills", { target });
  const [row] = (await review.take({ seat: "a", count: 1, more: true })).rows;
  const decided = review.decide(row, { value: { net: 10, total: 8 }, by: "A" });
  await expect(decided).rejects.toThrow("A check returned false");
});

test("a server checks corrections with the agent that it serves", async () => {
  const { at, engine, store } = place({ "in.csv": "text\nnet 10\n" });
  const model = scripted(() => '{"net": 10, "total": 12}');
  const reader = agent({ name: "reader", model, output, checks: [noLoss] });
  await batch(reader, at("in.csv")).run(engine, { id: "bills" });

  const api = await server({ runnables: [reader], store });
  const { rows } = (await api.post("/api/reviews/bills/take", { seat: "a", count: 1, more: true }))
    .body;
  const value = { net: 10, total: 8 };
  const checked = await api.post(`/api/reviews/bills/rows/${rows[0]}/check`, { value });
  expect(checked.body.problems).toEqual([LOSS]);
});

test("a workflow sends back a value that fails in its code, until it is mended or overruled", async () => {
  const { engine } = place({});
  const checks = [noLoss, written];
  const pay = workflow({
    name: "pay",
    run: (ctx) => askReview(ctx, { input: "net 10", output, checks }),
  });
  await engine.run(pay, null, { id: "pay" });
  const review = await opened(engine, "pay");

  async function round(total, anyway) {
    const [row] = (await review.take({ seat: "a", count: 1 })).rows;
    const { start } = await review.row(row);
    await review.decide(row, { value: { net: 10, total }, by: "Ana", anyway });
    return [start?.problems, await engine.resume("pay")];
  }
  expect(await round(13)).toMatchObject([undefined, { status: "waiting" }]);
  await expect(round(13, true)).rejects.toThrow("Thirteen");
  expect(await round(8)).toMatchObject([[THIRTEEN], { status: "waiting" }]);
  await expect(round(8)).rejects.toThrow("below the net");
  expect(await round(8, true)).toMatchObject([[LOSS], { output: { output: { total: 8 } } }]);
});

test("a row that failed a check starts from the answer that was turned down", async () => {
  const { at, engine } = place({ "in.csv": table(["net 10"]) });
  const model = scripted(() => 'Here: {"net": "10", "total": 8}');
  const target = { prompt: "{text}", output, checks: [noLoss] };
  await batch(target, at("in.csv"), { out: at("out.jsonl") }).run(engine, { id: "bills", model });
  expect(Object.keys(linesOf(at("out.jsonl"))[0])).toEqual(["index", "input", "error"]);

  const review = await opened(engine, "bills", { target });
  const [row] = (await review.take({ seat: "a", count: 1 })).rows;
  expect(await review.row(row)).toMatchObject({
    reason: "failed",
    warnings: [expect.stringMatching(/^This was turned down.*below the net/)],
    start: { value: { net: 10, total: 8 }, problems: [LOSS] },
  });
});
