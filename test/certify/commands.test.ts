import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { load } from "surety";
import { expect, test } from "vitest";
import { packageRoot, project, surety } from "../support/cli.js";
import { modelServer } from "../support/model-server.js";
import { openEngine } from "./support.js";

const example = (name) => join(packageRoot, "examples/certify", name);
const question = ["Which team? {text}", "--schema", example("team.json")];
const linesIn = (text) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

test("the example certifies learned with no key, and its policy sorts a table", async () => {
  const cwd = project();
  const labels = ["--labels", example("labels.csv"), "--json", "--out", "team.policy.json"];
  const strict = await surety(["certify", ...question, ...labels, "--max-error", "1%"], { cwd });
  expect([strict.code, JSON.parse(strict.stdout).certified]).toEqual([1, false]);
  expect(strict.stderr).toMatch(/about [\d,]+ more labels/);
  expect(existsSync(join(cwd, "team.policy.json"))).toBe(false);

  const made = await surety(["certify", ...question, ...labels, "--max-error", "0.05"], { cwd });
  const certificate = JSON.parse(made.stdout);
  expect(certificate).toMatchObject({
    certified: true,
    maxError: 0.05,
    assurance: 0.95,
    usdPerRow: 0,
  });
  expect(certificate.stages).toMatchObject([{ model: "learned", accepted: certificate.accepted }]);
  expect(certificate.accepted).toBeGreaterThan(0.5);

  const run = await surety(
    ["run", "team.policy.json", "--each", example("messages.csv"), "--out", "sorted.csv"],
    { cwd },
  );
  expect([run.code, run.stderr]).toEqual([
    0,
    expect.stringContaining("at most 5% of accepted rows"),
  ]);
  const sorted = readFileSync(join(cwd, "sorted.csv"), "utf8");
  expect(sorted).toMatch(/index,text,team,status,/);
  expect(sorted).toMatch(/Mastercard\?,billing,accepted,/);
  expect(sorted).toMatch(/zwei Wochen\.,,review,/);

  await expect(load(join(cwd, "team.policy.json"), { hasModel: true })).rejects.toThrow(
    "no language model",
  );
  const { output } = await openEngine().run(
    await load(join(cwd, "team.policy.json")),
    "I forgot my login",
  );
  expect(output).toMatchObject({ status: "accepted", output: { team: "account" }, by: "learned" });
}, 120_000);

test("--examples shows the nearest labels after a stable start, and an evaluation never a row's own", async () => {
  const server = await modelServer(() => '{"team":"billing"}');
  const cwd = project({
    "rows.csv": "text\nDo you take PayPal?\nMy password reset is broken\n",
    "labels.csv": "text,team\nDo you take PayPal?,billing\n",
  });
  const flags = [
    "--examples",
    example("labels.csv"),
    "--model",
    "openai/mock",
    "--instructions",
    "Sort mail.",
    "--concurrency",
    "1",
  ];
  const turns = () =>
    server.requests.splice(0).map(({ messages }) => messages.map(({ content }) => content));

  const asked = await surety(["ask", ...question, ...flags, "--each", "rows.csv", "--evidence"], {
    cwd,
    env: server.env,
  });
  expect(linesIn(asked.stdout)[0].evidence).toEqual({ team: null });
  const [paypal, password] = turns();
  expect(paypal).toHaveLength(18);
  expect(paypal[0]).toBe(password[0]);
  expect(paypal.slice(-3, -1)).toEqual(["Which team? Do you take PayPal?", '{"team": "billing"}']);
  expect(password.slice(-3, -1)).toEqual([
    expect.stringContaining("password"),
    '{"team": "account"}',
  ]);

  await surety(["eval", ...question, ...flags, "--labels", "labels.csv"], { cwd, env: server.env });
  expect(turns()[0].filter((text) => text.includes("take PayPal"))).toHaveLength(1);

  await surety(["ask", "Where is my parcel", ...question.slice(1), ...flags.slice(0, -2)], {
    cwd,
    env: server.env,
  });
  expect(turns()[0].slice(-3, -1)).toEqual([
    "Where is my parcel? It was due on Monday.",
    '{"team": "delivery"}',
  ]);
}, 120_000);
