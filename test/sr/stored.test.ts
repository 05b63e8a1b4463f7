import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { load } from "surety";
import { replay, scripted } from "surety/testing";
import { expect, test } from "vitest";
import { storedByAnotherRelease } from "../crew/reworded.js";
import { packageRoot } from "../support/cli.js";
import { filesIn } from "../support/reworded.js";
import { testEngine } from "../support/scenes.js";

const fixtures = join(packageRoot, "test/sr/fixtures");

const OUR_WORDS = ["The tool call that is about", "Should the run go on", "Result of"];

async function expectToGoOn(exported) {
  const model = scripted(["Sent"]);
  const program = await load(join(fixtures, "stored.sr"));
  const engine = testEngine({ model, runnables: [program] });
  await engine.import(exported);

  expect((await replay(program, exported)).status).toBe("waiting");
  await engine.answer("stored", (await engine.get("stored")).questions[0].id, true);
  expect(await engine.resume("stored")).toMatchObject({ status: "completed", output: "Sent" });

  expect(model.requests.map(({ messages }) => messages.at(-1).content)).toEqual([
    'Close: {"topic": "billing", "order": null}, Refund it, I do, ' +
      "Blocked by a guardrail (jailbreak)., 6",
  ]);
}

for (const file of filesIn(fixtures, ".jsonl")) {
  test(`the waiting run ${basename(file)} goes on, and pays only for its last call`, () =>
    expectToGoOn(readFileSync(file, "utf8")));
}

test("so does a run of a release that words its prompts otherwise", async () => {
  const [exported] = storedByAnotherRelease("sr", OUR_WORDS);
  await expectToGoOn(exported);
});
