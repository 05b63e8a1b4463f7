import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { scripted } from "surety/testing";
import { expect, test, vi } from "vitest";
import { packageRoot } from "../support/cli.js";
import { testEngine } from "../support/scenes.js";
import { managed, notes } from "./stored.js";

const fixtures = join(packageRoot, "test/crew/fixtures");
const exports = readdirSync(fixtures).filter((name) => name.endsWith(".jsonl"));

test.each(exports)("the waiting run %s goes on, and pays only for its last task", async (file) => {
  const model = scripted(["Tides"]);
  const callback = vi.fn();
  const engine = testEngine({ model, runnables: [notes(callback), managed()] });
  await engine.import(readFileSync(join(fixtures, file), "utf8"));

  const [{ id }] = await engine.list();
  await engine.answer(id, (await engine.get(id)).questions[0].id, "");
  const run = await engine.resume(id);

  expect(run).toMatchObject({ status: "completed", output: { raw: "Tides" } });
  expect(model.requests).toHaveLength(1);
  expect(model.requests[0].messages.at(-1).content).toContain("Second draft");
  expect(callback.mock.calls.map(([{ name }]) => name)).toEqual(
    id === "notes" ? ["draft", "title"] : [],
  );
});
