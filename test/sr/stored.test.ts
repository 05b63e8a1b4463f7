import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { load } from "surety";
import { scripted } from "surety/testing";
import { expect, test } from "vitest";
import { packageRoot } from "../support/cli.js";
import { testEngine } from "../support/scenes.js";

const fixtures = join(packageRoot, "test/sr/fixtures");
const exports = readdirSync(fixtures).filter((name) => name.endsWith(".jsonl"));

test.each(exports)("the waiting run %s goes on, and pays only for its last call", async (file) => {
  const model = scripted(["Sent"]);
  const engine = testEngine({ model, runnables: [await load(join(fixtures, "stored.sr"))] });
  await engine.import(readFileSync(join(fixtures, file), "utf8"));

  await engine.answer("stored", (await engine.get("stored")).questions[0].id, true);
  expect(await engine.resume("stored")).toMatchObject({ status: "completed", output: "Sent" });

  expect(model.requests.map(({ messages }) => messages.at(-1).content)).toEqual([
    'Close: {"topic": "billing", "order": null}, Refund it, I do, ' +
      "Blocked by a guardrail (jailbreak)., 6",
  ]);
});
