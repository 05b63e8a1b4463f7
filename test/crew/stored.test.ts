import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { replay, scripted } from "surety/testing";
import { expect, test, vi } from "vitest";
import { packageRoot } from "../support/cli.js";
import { filesIn } from "../support/reworded.js";
import { testEngine } from "../support/scenes.js";
import { storedByAnotherRelease } from "./reworded.js";
import { managed, notes } from "./stored.js";

const OUR_WORDS = [
  "Your role",
  "Your final reply",
  "Expected output",
  "Write the answer in Markdown",
  "Today's date",
  "The event that began",
  "The conversation so far",
  "A plan for this task",
  "Context from earlier work",
  "Your plan",
  "Do not do this task yet",
  "A team is about to",
  "Get each task done well",
  "You lead a team",
  "Decide whether the answer keeps",
  "The answer breaks the rule",
  "Review the answer to",
  "A reviewer read",
  " gave you",
];

async function expectToGoOn(exported) {
  const model = scripted(["Tides"]);
  const callback = vi.fn();
  const teams = { notes: notes(callback), managed: managed() };
  const engine = testEngine({ model, runnables: Object.values(teams) });
  await engine.import(exported);

  const [{ id }] = await engine.list();
  expect((await replay(teams[id], exported)).status).toBe("waiting");
  await engine.answer(id, (await engine.get(id)).questions[0].id, "");
  const run = await engine.resume(id);

  expect(run).toMatchObject({ status: "completed", output: { raw: "Tides" } });
  expect(model.requests).toHaveLength(1);
  expect(model.requests[0].messages.at(-1).content).toContain("Second draft");
  expect(callback.mock.calls.map(([{ name }]) => name)).toEqual(
    id === "notes" ? ["draft", "title"] : [],
  );
}

for (const file of filesIn(join(packageRoot, "test/crew/fixtures"), ".jsonl")) {
  test(`the waiting run ${basename(file)} goes on, and pays only for its last task`, () =>
    expectToGoOn(readFileSync(file, "utf8")));
}

test("so does a run of a release that words its prompts otherwise", async () => {
  const exports = storedByAnotherRelease("crew", OUR_WORDS);

  expect(exports).toHaveLength(2);
  for (const exported of exports) await expectToGoOn(exported);
});
