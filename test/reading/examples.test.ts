import { agent, ask, createEngine, quoted } from "surety";
import { scripted } from "surety/testing";
import { expect, test } from "vitest";
import { z } from "zod";
import { flow } from "../support/scenes.js";

const output = z.object({ quote: z.string() });
const examples = [{ input: "Pay by Monday.", output: { quote: "by Monday" } }];
const terms = { instructions: "Find the deadline", output, examples, checks: [quoted("quote")] };
const copiesFirst = () => scripted([{ quote: "by Monday" }, { quote: "by Friday" }]);

test("an ask shows examples as turns after the instructions, and they are no source", async () => {
  const model = copiesFirst();
  expect(await ask({ ...terms, model, prompt: "Reply by Friday." })).toEqual({
    quote: "by Friday",
  });
  expect(model.requests[0].messages).toEqual([
    { role: "system", content: "Find the deadline" },
    { role: "user", content: "Pay by Monday." },
    { role: "assistant", content: '{"quote": "by Monday"}' },
    { role: "user", content: "Reply by Friday." },
  ]);
});

test("an agent has them in its instructions, and they are no source", async () => {
  const model = copiesFirst();
  const engine = createEngine({ model, store: "memory" });
  const result = await engine.run(agent({ ...terms, name: "finder" }), "Reply by Friday.");
  expect(result.output).toEqual({ quote: "by Friday" });
  expect(model.requests[0].messages[0].content).toMatch(/^Find the deadline.*Pay by Monday/s);
});

test.each([undefined, "row 1"])(
  "other examples make another step, with identity %j",
  async (identity) => {
    const engine = createEngine({ model: scripted(() => "ok"), store: "memory" });
    const stepOf = async (examples) => {
      const body = (ctx) => ctx.ask({ prompt: "Go", identity, examples, record: true });
      return (await engine.run(flow(body), null)).output.step;
    };
    expect(await stepOf([])).toBe(await stepOf(undefined));
    expect(await stepOf(examples)).not.toBe(await stepOf(undefined));
  },
);

test("a pair with another shape is refused", async () => {
  const asked = ask({
    model: scripted([]),
    prompt: "Go",
    examples: [{ input: "a", expected: "b" }],
  });
  await expect(asked).rejects.toThrow("{ input, output }");
});

test("an example's numbers keep the zeros that its input has, and its texts stay as they are", async () => {
  const model = scripted([{}]);
  const input = "Bill 9: 2 teas, 15.90. Total 9.00, of 1,200.00 and 12.05";
  const output = {
    bill: "9,a:b",
    count: 2,
    price: 15.9,
    total: 9,
    limit: 200,
    refund: -9,
    other: 12,
  };
  await ask({ model, prompt: "Go", output: { type: "object" }, examples: [{ input, output }] });
  expect(model.requests[0].messages[1].content).toBe(
    '{"bill": "9,a:b", "count": 2, "price": 15.90, "total": 9.00, "limit": 200, "refund": -9, "other": 12}',
  );
});
