import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packageRoot, project, surety } from "../support/cli.js";
import { modelServer } from "../support/model-server.js";
import { latch } from "../support/scenes.js";

const example = join(packageRoot, "examples/digest/digest.ts");
const numbers = Array.from({ length: 20 }, (_item, n) => n);
const mails = Object.fromEntries(
  numbers.map((n) => [`mail/${n}.eml`, `Subject: Mail ${n}\n\nNumber ${n}.`]),
);
const usage = { prompt_tokens: 1000, completion_tokens: 200 };

/** Each call costs $0.004. Two mails first break the schema, and two the rule: 25 calls in all. */
function reply({ messages }) {
  const number = JSON.stringify(messages).match(/Number (\d+)/)?.[1];
  const first = !messages.some(({ role }) => role === "assistant");
  let value = { summary: "Fine", urgency: "low" };
  if (number === undefined) value = { headline: "All read", todo: [] };
  else if (first && ["0", "11"].includes(number)) value = { summary: "Fine", urgency: "mild" };
  else if (first && ["1", "17"].includes(number)) value = { summary: "Fine", urgency: "high" };
  return { text: JSON.stringify(value), usage };
}

const command = (...flags) => [
  "run",
  example,
  "mail",
  "--model",
  "openai/mock",
  "--price",
  "2,10",
  "--json",
  ...flags,
];

test("the example takes at most 20 lines", () => {
  const lines = readFileSync(example, "utf8").split("\n");
  expect(
    lines.filter((line) => line.trim() !== "" && !line.startsWith("//")).length,
  ).toBeLessThanOrEqual(20);
});

test("it stops under $0.05, and a larger budget finishes it in 25 requests", async () => {
  const { env, requests } = await modelServer(reply);
  const cwd = project(mails);
  const stopped = await surety(command("--budget-usd", "0.05"), { cwd, env });
  expect(stopped.code).toBe(3);
  expect(requests).toHaveLength(12);

  const finished = await surety(command("--budget-usd", "1"), { cwd, env });
  expect(JSON.parse(finished.stdout)).toMatchObject({
    output: { headline: "All read" },
    usage: { usd: 0.1 },
  });
  expect(requests).toHaveLength(25);
});

test("after kill -9, no answered request is sent again", async () => {
  const answered = [];
  const stalled = latch();
  let answering = 12;
  const { env, requests } = await modelServer((body, index) => {
    if (index >= answering) return (index === answering + 4 && stalled.open()) || latch();
    answered.push(JSON.stringify(body.messages));
    return reply(body);
  });

  const cwd = project(mails);
  const first = surety(command(), { cwd, env });
  await stalled;
  first.child.kill("SIGKILL");
  await first;

  answering = Number.POSITIVE_INFINITY;
  const { stdout } = await surety(command(), { cwd, env });
  expect(JSON.parse(stdout)).toMatchObject({ status: "completed", usage: { calls: 30 } });
  expect(requests).toHaveLength(30);
  expect(new Set(answered).size).toBe(25);
  expect(answered).toHaveLength(25);
});
