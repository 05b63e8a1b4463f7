import { expect, onTestFinished, test, vi } from "vitest";
// From the same build as the store's parts, since only they show what reaches the disk.
import { createEngine, tool, workflow } from "#internal/api.js";
import { commitOf, NEW_RUN } from "#internal/engine/runs.js";
import { Connection } from "#internal/engine/stores/sqlite/connection.js";
import { openSqlite } from "#internal/engine/stores/sqlite/store.js";
import { scripted } from "#internal/testing/index.js";
import { entriesOf } from "../support/scenes.js";

test("a paid call or a side effect is on disk before it acts, and a result before it is used", async () => {
  const transaction = vi.spyOn(Connection.prototype, "transaction");
  onTestFinished(() => transaction.mockRestore());

  const seen = [];
  async function look(moment) {
    const isSynced = transaction.mock.calls.some(([sync]) => sync);
    transaction.mockClear();
    seen.push([moment, (await entriesOf(engine, "r")).at(-1).type, isSynced]);
    return "done";
  }
  const model = scripted(() => look("call"), { price: { input: 1, output: 1 } });
  const send = tool({ name: "send", run: () => look("effect") });
  const engine = createEngine({ store: "memory", model });
  onTestFinished(() => engine.close());

  async function run(ctx) {
    transaction.mockClear();
    await ctx.step("read", null, () => 1);
    await look("result");
    await ctx.run(send, null);
    await ctx.ask({ prompt: "Hello" });
  }
  await engine.run(workflow({ name: "job", run }), null, { id: "r" });
  expect(seen).toEqual([
    ["result", "step.ended", false],
    ["effect", "step.started", true],
    ["call", "step.started", true],
  ]);
});

test("a run is not let go as waiting over an answer that has just come", async () => {
  const store = openSqlite();
  onTestFinished(() => store.close());
  const first = commitOf("run.started", { runnable: "job", settings: {} }, NEW_RUN);
  const lease = await store.create({ id: "r", runnable: "job", inputHash: "" }, first);
  const waiting = { ...first, entries: [], summary: { ...NEW_RUN, status: "waiting" } };

  await store.post("r", { subject: "question", body: "true" });
  expect(await lease.release(waiting, 0)).toBe(false);
  expect(await lease.release(waiting, 1)).toBe(true);
});
