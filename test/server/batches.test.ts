import { existsSync, readdirSync } from "node:fs";
import { RunError, workflow } from "surety";
import { emptyView, fold } from "surety/journal";
import { scripted } from "surety/testing";
import { expect, test } from "vitest";
import { z } from "zod";
import { certify, fakeModel, labelsOf, question, sureOf } from "../certify/support.js";
import { project } from "../support/cli.js";
import { eventsOf } from "./events.js";
import { centModel, gated, server } from "./support.js";

const shout = workflow({
  name: "shout",
  input: z.string(),
  async run(ctx, text) {
    if (text.includes("bad")) throw new Error("That will not do.");
    await ctx.ask({ prompt: text, maxOutputTokens: 10 });
    return { loud: text.trim().toUpperCase() };
  },
});

const send = (api, id, name, body) =>
  api.raw(`/api/batches/${id}/files?name=${encodeURIComponent(name)}`, { method: "PUT", body });

test("files are sent, tried, run under the cap, listed, downloaded and deleted", async () => {
  const folder = project();
  const store = `sqlite:${folder}/runs.db`;
  const api = await server({ runnables: [shout], model: centModel(), store, budget: { usd: 1 } });

  for (const name of [
    "../out.txt",
    "a/../../out.txt",
    "/etc/x",
    "..\\x",
    ".env",
    "a\0b",
    "x".repeat(300),
  ]) {
    expect([name, (await send(api, "b", name, "x")).status]).toEqual([name, 400]);
  }
  expect((await send(api, "..%2Fb", "a.txt", "x")).status).toBe(400);
  expect((await api.post("/api/batches/b", { runnable: "shout" })).status).toBe(400);

  const files = {
    "1.txt": "one",
    "2.txt": "=two",
    "sub/3.txt": "bad",
    "sub/4.txt": "",
    "5.txt": "five",
  };
  for (const [name, text] of Object.entries(files)) await send(api, "b", name, text);
  await api.send("DELETE", "/api/batches/b/files?name=5.txt");

  const wanted = { runnable: "shout", budget: { usd: 0.5 } };
  const estimate = async () => (await api.post("/api/batches/b/estimate", wanted)).body;
  expect(await estimate()).toMatchObject({
    items: 4,
    usd: { expected: null, most: 0.5 },
    refused: [{ input: "sub/4.txt", error: { message: "sub/4.txt is empty." } }],
  });

  await api.finish("shout", "Before");
  expect(await estimate()).toMatchObject({ usd: { expected: 0.03 }, earlierItems: 1 });

  const trial = () => api.post("/api/batches/b", { ...wanted, limit: 1 });
  expect((await Promise.all([trial(), trial()])).map(({ status }) => status)).toEqual([202, 202]);
  await api.stopped("b");
  await trial();
  expect(await estimate()).toMatchObject({ usd: { expected: 0.02 }, reused: 1 });
  expect((await send(api, "b", "late.txt", "x")).status).toBe(409);

  await api.post("/api/batches/b", { runnable: "shout" });
  expect(await api.stopped("b")).toMatchObject({
    error: { code: "items_failed" },
    usage: { calls: 2 },
  });
  expect((await api.get("/api/runs/b/overview")).body).toMatchObject({
    budget: { usd: 0.5 },
    isServed: true,
  });

  const rows = async (query) => (await api.get(`/api/runs/b/rows?${query}`)).body;
  const inputs = async (query) => (await rows(query)).rows.map(({ input }) => input);
  expect(await rows("limit=1")).toMatchObject({
    total: 4,
    counts: { done: 2, failed: 2 },
    rows: [{ input: "1.txt" }],
  });
  expect(await inputs("status=failed&from=1")).toEqual(["sub/4.txt"]);
  expect(await inputs("search=TWO")).toEqual(["2.txt"]);
  expect(await inputs("search=runs.db")).toEqual([]);
  expect(await inputs("search=%233")).toEqual(["sub/3.txt"]);

  const csv = await (await api.raw("/api/runs/b/rows/download?format=csv")).text();
  expect(csv).toContain("0,1.txt,ONE");
  expect(csv).toContain("'=TWO");
  expect(csv).not.toContain(folder);

  await api.send("DELETE", "/api/runs/b");
  expect(readdirSync(`${folder}/runs.db-uploads`)).toEqual([]);
  expect(existsSync(`${folder}/out.txt`)).toBe(false);
  expect((await api.get("/api/runs/b/rows")).status).toBe(404);
});

test("a batch goes on after a restart and after an answer, but not after a cancel", async () => {
  const { runnable, open, calls } = gated();
  const asks = workflow({ name: "asks", run: (ctx) => ctx.human({ question: "Name?" }) });
  const options = { runnables: [runnable, asks], store: `sqlite:${project()}/runs.db` };
  const first = await server(options);
  for (const [id, name] of [
    ["kept", "gated"],
    ["cancelled", "gated"],
    ["asking", "asks"],
  ]) {
    await send(first, id, "rows.csv", "n\n1\n");
    await first.post(`/api/batches/${id}`, { runnable: name });
  }
  await expect.poll(() => calls.held, { timeout: 30_000 }).toBe(2);
  await first.post("/api/runs/cancelled/cancel");
  await first.stopped("asking");
  await first.handler.close({ drainSeconds: 0 });

  open();
  const api = await server(options);
  const status = async (id) => (await api.get(`/api/runs/${id}`)).body.status;
  await expect.poll(() => status("kept"), { timeout: 30_000 }).toBe("completed");
  expect([await status("cancelled"), calls.before]).toEqual(["cancelled", 2]);
  await api.post("/api/runs/cancelled/resume");
  expect((await api.stopped("cancelled")).status).toBe("completed");

  await api.post("/api/runs/asking/answer", { value: "Ada" });
  await api.stopped("asking");
  expect((await api.get("/api/runs/asking/rows")).body.rows).toMatchObject([{ output: "Ada" }]);
});

test("a policy reads the files that were sent, and none that a sheet names", async () => {
  const labels = labelsOf(90);
  const folder = project(
    Object.fromEntries(labels.map(({ input }, at) => [`${at}.txt`, input.text])),
  );
  const model = fakeModel(
    "m",
    1,
    sureOf(() => true),
  );
  const { generate } = model;
  model.generate = (request) => {
    const text = request.messages
      .at(-1)
      .parts.map((part) => part.text)
      .join(" ");
    return generate({ ...request, messages: [{ parts: [{ text }] }] });
  };
  const ofFiles = labels.map(({ expected }, at) => ({
    input: { file: `${folder}/${at}.txt` },
    expected,
  }));
  const asked = { ...question, prompt: "Which colour?" };
  const { policy } = await certify(asked, ofFiles, {
    models: [model],
    maxError: 0.1,
    examples: false,
  });
  const api = await server({ runnables: [policy] });

  await send(api, "sent", "a.txt", "what shade was the parcel in order 300");
  await send(api, "named", "a.csv", `file\n${folder}/1.txt\n`);
  const lines = [];
  for (const id of ["sent", "named"]) {
    await api.post(`/api/batches/${id}`, { runnable: "policy" });
    await api.stopped(id);
    lines.push(...(await api.get(`/api/runs/${id}/rows`)).body.rows);
  }
  expect(lines).toMatchObject([
    { input: "a.txt", status: "accepted", output: { colour: "red" } },
    { error: { message: expect.stringContaining("cannot name a file") } },
  ]);

  // Nor may its estimate tell which files exist.
  await send(api, "guess", "a.csv", `file\n${folder}/1.txt\n${folder}/none.txt\n`);
  const { refused } = (await api.post("/api/batches/guess/estimate", { runnable: "policy" })).body;
  expect(refused.map(({ error }) => error.message)).toEqual(Array(2).fill(lines[1].error.message));
});

test("a call that failed at the provider has its own prompt, and its row an assumed cost", async () => {
  const details = { kind: "network", retryable: false };
  function reply({ messages }) {
    if (!JSON.stringify(messages).includes("second")) return "ok";
    throw new RunError("provider", "The connection broke.", { details });
  }
  // Prompts with a long common start are stored in terms of each other.
  const start = "Read this with care. ".repeat(100);
  const read = workflow({
    name: "read",
    input: z.string(),
    run: (ctx, text) => ctx.ask({ prompt: start + text }),
  });
  const api = await server({ runnables: [read], model: scripted(reply) });
  await send(api, "b", "rows.csv", "input\nfirst\nsecond\nthird\n");
  await api.post("/api/batches/b", { runnable: "read" });
  await api.stopped("b");

  const { rows } = (await api.get("/api/runs/b/rows")).body;
  expect(rows.map(({ record }) => record.assumedCalls)).toEqual([undefined, 1, undefined]);

  const events = await eventsOf(await api.raw("/api/runs/b/events?outline=true"));
  const outline = events.flatMap(({ data }) => data);
  expect(JSON.stringify(outline)).not.toContain("with care");

  const whole = (await eventsOf(await api.raw("/api/runs/b/events"))).map(({ data }) => data);
  const shown = (entries) =>
    [...entries.reduce(fold, emptyView()).steps.values()].map((step) => {
      const { key, kind, name, status, spend, started, ended } = step;
      return [key, kind, name, status, spend, started?.model, started?.reserved, ended?.error];
    });
  expect(shown(outline)).toEqual(shown(whole));

  const { key } = outline.find(
    ({ key, data }) => data.kind === "ask" && key.startsWith(rows[1].record.step),
  );

  const { body } = await api.get(`/api/runs/b/step?key=${encodeURIComponent(key)}`);
  const sent = body.flatMap(({ data }) => data.messages?.add ?? []);
  expect(sent).toEqual([{ role: "user", parts: [{ type: "text", text: `${start}second` }] }]);
});
