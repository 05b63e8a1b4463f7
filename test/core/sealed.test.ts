import { RunError, tool } from "surety";
import { replay, scripted } from "surety/testing";
import { beforeEach, describe, expect, test } from "vitest";
import { z } from "zod";
import { entriesOf, flow, lastText, testEngine } from "../support/scenes.js";
import { hurryTimers } from "./shared.js";

beforeEach(hurryTimers);

const PRICE = { input: 1, output: 1 };
const rows = (count, from = 0) => Array.from({ length: count }, (_, row) => `${from + row}`);

/** A long map whose first session did 260 rows: a seal, and some rows that are in none. */
async function scene(options = {}) {
  const state = {
    rows: rows(260),
    words: "In euros",
    seen: [],
    fails: "7",
    price: PRICE,
    ...options,
  };
  const model = scripted(
    (request) => {
      const row = lastText(request);
      state.seen.push(`asked ${row}`);
      const usage = { inputTokens: 5000, outputTokens: 3 };
      if (row === "100") return scripted.reply({ text: '{"n":100}', usage });
      const details = { retryable: false, rejected: true };
      return row === state.fails ? new RunError("provider", "No", { details }) : { n: Number(row) };
    },
    { price: PRICE },
  );
  async function item(ctx, row) {
    await state.before?.(ctx, row);
    const output = { type: "object", properties: { n: { description: state.words } } };
    const answer = await ctx.ask({ prompt: row, output, maxOutputTokens: 20 }).catch((error) => {
      if (error.code !== "provider") throw error;
    });
    ctx.note({ row });
    state.seen.push(`done ${row}`);
    return [answer?.n ?? null, ctx.spent().calls];
  }
  const job = flow((ctx) => ctx.map("rows", state.rows, item, { key: String, independent: true }));
  const engine = testEngine({ model: { ...model, price: state.price } });
  const first = await engine.run(job, null);

  function again(change, more) {
    Object.assign(state, { seen: [], ...change });
    return engine.resume(first.id, { acceptChanges: true, ...more });
  }
  const asked = () => state.seen.filter((event) => event.startsWith("asked"));
  const replays = async (run) =>
    expect(await replay(job, await engine.export(run.id))).toEqual(run);
  return { engine, state, first, again, asked, replays };
}

describe("a long map of independent items", () => {
  test("starts new work before it has read the old, and pays for nothing twice", async () => {
    const { engine, state, first, again, asked, replays } = await scene({ rows: rows(520) });
    const grown = await again({ rows: rows(522), fails: "" }, { retryFailed: true });

    expect(asked().sort()).toEqual(["asked 520", "asked 521", "asked 7"]);
    expect(state.seen.indexOf("asked 520")).toBeLessThan(state.seen.indexOf("done 300"));
    expect(grown.output.map(([n]) => n)).toEqual(rows(522).map(Number));
    expect(grown.output.slice(8, 520)).toEqual(first.output.slice(8));
    expect(grown.usage.calls).toBe(first.usage.calls + 3);

    // A replay reads every entry, so it shows that the seals' sums are true.
    await replays(grown);
    const entries = await entriesOf(engine, first.id);
    expect(entries.filter(({ type }) => type === "note")).toHaveLength(522);

    // What row 100 showed of the provider's bills still holds.
    const { reserved } = entries.findLast(({ data }) => data.reserved).data;
    expect(reserved.inputTokens).toBeGreaterThanOrEqual(5000);

    const at = entries.findLast(({ data }) => data.kind === "ask").seq;
    const fork = await engine.fork(first.id, { at, acceptChanges: true });
    expect(fork.usage.calls).toBeLessThan(9);
  });

  test("keeps its budget, and hands out all that is paid for before it stops", async () => {
    const { state, first, again, asked } = await scene();
    const stopped = await again({ rows: rows(270) }, { budget: { usd: first.usage.usd } });
    expect(stopped.error.code).toBe("budget");
    expect(asked()).toEqual([]);
    expect(state.seen).toHaveLength(260);
  });

  test("takes a price that comes late for all its calls", async () => {
    const { again } = await scene({ price: undefined, fails: "" });
    const { usage } = await again({}, { price: PRICE });
    expect(usage.usd).toBeCloseTo((usage.inputTokens + usage.outputTokens) / 1e6, 9);
  });

  test("asks anew after a change of wording, once, and may lose rows", async () => {
    const { first, again, asked, replays } = await scene();
    const reworded = await again({ rows: rows(40, 220), words: "In cents" });
    expect(asked()).toHaveLength(40);
    await replays(reworded);

    expect(await again({})).toEqual(reworded);
    expect((await again({ rows: rows(260), words: "In euros" })).output).toEqual(first.output);
    expect(asked()).toEqual([]);
  });

  test("finds the record of work that an item did not await, however late it comes", async () => {
    let open = Promise.resolve();
    const late = [];
    const before = (ctx, row) =>
      void (row === "9" && late.push(open.then(() => ctx.ask({ prompt: "900" }))));
    const { again, asked, state } = await scene({ rows: rows(520), before, fails: "" });

    let release;
    open = new Promise((resolve) => {
      release = resolve;
    });
    state.before = async (ctx, row) => {
      before(ctx, row);
      if (row !== "400") return;
      release();
      await late.at(-1);
    };
    expect((await again({})).status).toBe("completed");
    expect(late).toHaveLength(2);
    expect(asked()).toEqual([]);
  });

  test("still asks before it leaves a side effect behind", async () => {
    const send = tool({ name: "send", input: z.string(), run: () => "sent" });
    const { again } = await scene({ before: (ctx, row) => row === "9" && ctx.run(send, row) });
    const { questions } = await again({ rows: rows(251, 10) });
    expect(questions[0].show).toEqual([{ tool: "send", input: "9" }]);
  });
});
