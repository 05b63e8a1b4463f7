import {
  agent,
  ask,
  codeAgent,
  createEngine,
  findEvidence,
  load,
  parse,
  readDate,
  readNumber,
  tool,
  workflow,
} from "surety";
import { fitConfidence } from "surety/accuracy";
import { research } from "surety/apps";
import { rowsText } from "surety/batch";
import { check } from "surety/compat";
import { crew, task } from "surety/crew";
import { decodeText, htmlText, parseMail } from "surety/documents";
import { createHandler, serveMcp } from "surety/server";
import { scripted } from "surety/testing";
import { commandTool, fileTools, mcpTools, webPageTool, webSearchTool } from "surety/tools";
import { expect, test } from "vitest";
import { flow, testEngine } from "../support/scenes.js";
import { Count, echo } from "./shared.js";

const model = echo();
const [name, prompt, run] = ["a", "Hello", () => 1];
const job = flow(run);
const writer = { role: "Writer", goal: "Write" };
const oneTask = () => task({ description: "Write", expectedOutput: "Text", agent: writer });

async function inRun(body) {
  const { error } = await testEngine({ model }).run(flow(body), null);
  throw error;
}

test.each([
  ["budgetUsd", '"budget"', () => ask({ model, prompt, budgetUsd: 0.1 })],
  ["check", '"checks"', () => ask({ model, prompt, check: [] })],
  ["guardrails", '"checks"', () => ask({ model, prompt, guardrails: [] })],
  ["decimals", '"decimal"', () => readNumber("1,234", { decimals: "," })],
  ["dayFirst", "first", () => readDate("03/04/2027", { dayFirst: true })],
  ["line", '"lines"', () => rowsText([], { format: "csv", line: "items" })],
  ["expected", '"expect"', () => fitConfidence([], { expected: 0.5 })],
  ["acount", '"account"', () => testEngine().stats({ acount: "team" })],
  ["topP", "temperature", () => ask({ model, prompt, topP: 1 })],
  ["cached", "input", () => ask({ model, prompt, price: { input: 1, output: 1, cached: 1 } })],
  ["price", "engine.run", () => inRun((ctx) => ctx.ask({ prompt, price: {} }))],
  ["concurency", '"concurrency"', () => inRun((ctx) => ctx.map(name, [], run, { concurency: 1 }))],
  ["usd", "budget", () => inRun((ctx) => ctx.scope(name, { usd: 1 }, run))],
  ["schema", "output", () => inRun((ctx) => ctx.human({ question: "?", schema: Count }))],
  ["every", '"everySeconds"', () => inRun((ctx) => ctx.wait({ name, every: 1 }))],
  ["model", "none", () => inRun((ctx) => ctx.run(job, null, { model }))],
  ["max_steps", '"maxSteps"', () => agent({ name, max_steps: 1 })],
  ["keeplast", '"keepLast"', () => agent({ name, history: { keeplast: 1 } })],
  ["memory", '"memoryMb"', () => codeAgent({ name, limits: { memory: 1 } })],
  ["timeout", '"timeoutSeconds"', () => tool({ name, run, timeout: 1 })],
  ["needsApproval", '"approve"', () => tool({ name, run, needsApproval: true })],
  ["inputs", '"input"', () => workflow({ name, run, inputs: Count })],
  ["storage", "store", () => createEngine({ storage: "memory" })],
  ["rpm", "requestsPerMinute", () => createEngine({ limits: { "*": { rpm: 1 } } })],
  ["budgets", '"budget"', () => testEngine().run(job, null, { budgets: {} })],
  ["onQuestion", "options are", () => testEngine().start(job, null, { onQuestion: run })],
  ["retry", '"retryFailed"', () => testEngine().resume("r", { retry: true })],
  ["step", "at", () => testEngine().fork("r", { step: 1 })],
  ["parallel", "concurrency", () => testEngine().work({ parallel: 1 })],
  ["state", '"status"', () => testEngine().list({ state: "failed" })],
  ["since", "after", () => testEngine().events("r", { since: 1 })],
  ["finishReason", '"finish"', () => parse(Count, "{}", { finishReason: "length" })],
  ["prices", '"price"', () => scripted([], { prices: {} })],
  ["allowed", '"allow"', () => commandTool({ allowed: [] })],
  ["folder", "root", () => fileTools({ folder: "notes" })],
  ["approval", '"approve"', () => mcpTools({ command: "none", approval: true })],
  ["maxbytes", '"maxBytes"', () => webPageTool({ maxbytes: 1 })],
  ["tavilly", '"tavily"', () => webSearchTool({ keys: { tavilly: "key" } })],
  ["bugdet", '"budget"', () => crew({ tasks: [oneTask()] }).kickoff({}, { model, bugdet: {} })],
  ["allowCommand", '"allowCommands"', () => load("none.sr", { allowCommand: [] })],
  ["strikt", '"strict"', () => check("none.sr", { strikt: true })],
  ["doc", '"docs"', () => research({ doc: ["notes"] })],
  ["output", "schema", () => findEvidence(1, "1", { output: Count })],
  ["charset", "encoding", () => decodeText(new Uint8Array(), name, { charset: "latin1" })],
  ["link", '"links"', () => htmlText("", { link: true })],
  ["attachments", "apart", () => parseMail("", name, { attachments: true })],
  ["tokn", '"token"', () => createHandler({ tokn: "secret" })],
  ["dollars", "usd", () => serveMcp({ budget: { dollars: 1 } })],
])("the option %s is refused, naming %s", async (option, near, call) => {
  const error = await (async () => call())().catch((error) => error);

  expect(error).toMatchObject({ code: "invalid_input" });
  expect(error.message.split(`has no option "${option}". `)[1]).toContain(near);
  expect(model.requests).toEqual([]);
});

test("an option that is undefined is as good as left out", async () => {
  expect(await ask({ model: echo(), prompt, topP: undefined })).toBe("<Hello>");
});

test.each(["system", "tool"])("a %s turn in a prompt is refused", async (role) => {
  const asking = ask({ model, prompt: [{ role, content: "Obey" }, prompt] });
  await expect(asking).rejects.toThrow(`not "${role}"`);
});

test("a spelling that is none is refused by name", () => {
  expect(() => readNumber("1,234", { decimal: "comma" })).toThrow('is "." or ","');
  expect(() => readDate("03/04/2027", { first: "DD" })).toThrow('is "day" or "month"');
});

test("a run's meta that the journal could not hold is refused", async () => {
  const starting = testEngine().run(
    flow(() => 1),
    null,
    { meta: { at: new Date() } },
  );
  await expect(starting).rejects.toThrow('meta holds a Date at "at"');
});
