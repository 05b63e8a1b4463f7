import { rmSync } from "node:fs";
import { briefing } from "surety/apps";
import { scripted } from "surety/testing";
import { describe, expect, test } from "vitest";
import { digest, folder, mail, modelThat } from "../briefing/support.js";
import { BRIEF, copying as replies, shelf } from "../research/support.js";
import { project } from "../support/cli.js";
import { testEngine } from "../support/scenes.js";
import { eventsOf } from "./events.js";
import { client, double, server } from "./support.js";

describe("Briefler's routes", () => {
  const FLOW = "/api/flows/gmail-read";
  const STREAM = `${FLOW}/stream?sender_emails=team@example.com,,%20desk@example.org&days=3`;
  const sender_emails = ["team@example.com"];

  async function briefler() {
    const mailbox = folder([mail({ Subject: "Invoice" }), mail({ From: "other@example.net" })]);
    const model = modelThat(() => digest({ key_points: ["A long point. ".repeat(12).trim()] }));
    return {
      ...(await server({ runnables: [double], briefing: { mailbox }, model })),
      mailbox,
      model,
    };
  }

  test("an analysis is returned, and history keeps all of it", async () => {
    const api = await briefler();
    const { status, body } = await api.post(FLOW, { sender_emails, days: "3", mailbox: "other" });
    expect(status).toBe(200);
    expect(body).toEqual({
      analysis_id: expect.stringMatching(/^[\da-f]{8}-[\da-f]{4}-4[\da-f-]{21}$/),
      result: expect.stringMatching(/^# .*Invoice/s),
      structured_result: expect.objectContaining({ total_count: 1 }),
      token_usage: { total_tokens: 30, prompt_tokens: 20, completion_tokens: 10 },
      parameters: { sender_emails, language: "en", days: 3 },
      timestamp: expect.stringMatching(/Z$/),
      execution_time_seconds: expect.any(Number),
    });
    expect((await api.get(`/api/history/${body.analysis_id}`)).body).toEqual(body);

    await api.post(FLOW, { sender_emails, language: "de" });
    const { analysis_id, timestamp } = body;
    const preview = `${body.result.slice(0, 200)}...`;
    expect((await api.get("/api/history?limit=1&offset=1")).body).toEqual({
      items: [{ analysis_id, timestamp, sender_count: 1, language: "en", days: 3, preview }],
      total: 2,
      limit: 1,
      offset: 1,
    });

    const other = await api.finish("double", { numbers: [] });
    for (const id of ["none", other.id]) {
      const missing = { status: 404, body: { detail: expect.any(String) } };
      expect(await api.get(`/api/history/${id}`)).toMatchObject(missing);
    }
  });

  test("errors have Briefler's shape", async () => {
    const api = await briefler();
    const { status, body } = await api.post(FLOW, {
      sender_emails: ["x"],
      language: "EN",
      days: 0,
    });
    expect([status, body.error, body.message]).toEqual([
      400,
      "ValidationError",
      "Invalid input parameters",
    ]);
    expect(body.details).toMatchObject([
      { type: "string_pattern_mismatch", loc: ["body", "sender_emails", 0], input: "x" },
      { loc: ["body", "language"], input: "EN" },
      { type: "greater_than_equal", loc: ["body", "days"], input: "0" },
    ]);

    expect((await api.get(`${FLOW}/stream`)).body.details).toMatchObject([
      { type: "missing", loc: ["query", "sender_emails"] },
    ]);
    expect((await api.post(FLOW, { sender_emails, language: "qq" })).status).toBe(400);
    expect((await api.get("/api/history?limit=101")).status).toBe(400);
    expect((await (await server()).post(FLOW, { sender_emails })).body.message).toContain("--mail");
  });

  test("the stream reports real progress under one id, and a reconnect pays nothing", async () => {
    const api = await briefler();
    const first = await eventsOf(await api.raw(STREAM), () => true);
    const from = ({ id }) => api.raw(STREAM, { headers: { "last-event-id": id } });
    const events = [...first, ...(await eventsOf(await from(first[0])))];

    const last = events.pop();
    expect(last.event).toBe("complete");
    expect(last.data.parameters.sender_emails).toEqual([...sender_emails, "desk@example.org"]);
    expect(events.map(({ data }) => data.status)).toEqual([
      "Queued",
      "Reading the mailbox",
      "Cleaning the mail",
      "Finding dates",
      "Analysing the mail",
      "Summarising a mail",
    ]);
    for (const { event, data } of events) {
      expect([event, data.analysis_id]).toEqual(["progress", last.data.analysis_id]);
    }

    expect((await from(last)).status).toBe(204);
    expect(api.model.prompts).toHaveLength(1);
  });

  test("a mailbox that cannot be read is an error, never an empty briefing", async () => {
    const api = await briefler();
    rmSync(api.mailbox, { recursive: true });

    const failed = { status: 500, body: { error: "InternalServerError" } };
    expect(await api.post(FLOW, { sender_emails })).toMatchObject(failed);
    expect((await eventsOf(await api.raw(STREAM))).at(-1)).toMatchObject({
      event: "error",
      data: { error: "InvalidInputError", analysis_id: expect.any(String) },
    });
    expect((await api.get("/api/history")).body.total).toBe(0);
    expect((await api.get("/ready")).body.checks.gmail_credentials).toBe(false);
  });

  test("the root and the probes answer as they did", async () => {
    const api = await briefler();
    expect((await api.get("/")).body).toMatchObject({ docs: "/docs", openapi: "/openapi.json" });
    expect((await api.get("/health")).body.status).toBe("healthy");
    expect(await api.get("/ready")).toMatchObject({ status: 200, body: { ready: true } });
  });
});

describe("AutoResearch's routes", () => {
  const research = { sources: [], workers: [shelf()] };

  test("a brief becomes an article", async () => {
    const api = await server({ research, model: scripted(replies) });
    const started = await api.post("/v1/research", { ...BRIEF, content_type: "Blog Post" });
    const id = started.body.execution_id;
    expect([started.status, id]).toEqual([202, expect.stringMatching(/^exec_\d{8}_\d{6}_/)]);

    const { output, usage } = await api.stopped(id);
    expect((await api.get(`/v1/research/${id}`)).body).toMatchObject({
      status: output.status,
      current_phase: "completed",
      progress: 1,
      metrics: { total_tokens: usage.inputTokens + usage.outputTokens },
      state: { brief: { topic: BRIEF.topic }, current_phase: "completed" },
    });
    expect((await api.get(`/v1/research/${id}/result`)).body).toEqual({
      ...output,
      execution_id: id,
    });
    expect((await api.send("DELETE", `/v1/research/${id}`)).body.status).toBe(output.status);
    expect((await api.get("/v1/metrics")).body).toMatchObject({
      total_executions: 1,
      success_rate: 1,
    });
    expect(await (await api.raw(`/api/runs/${id}/document`)).text()).toContain(
      output.article.title,
    );
  });

  test("one that has not ended has no result, and can be cancelled", async () => {
    const api = await server({ runnables: [double], research, concurrency: 0 });
    const path = `/v1/research/${(await api.post("/v1/research", BRIEF)).body.execution_id}`;

    expect((await api.get(path)).body).toMatchObject({
      status: "queued",
      progress: 0,
      state: null,
    });
    expect((await api.get(`${path}/result`)).status).toBe(202);
    expect((await api.send("DELETE", path)).body.status).toBe("cancelled");
    expect(await api.get(`${path}/result`)).toMatchObject({
      status: 409,
      body: { error_type: "cancelled", failed_at_phase: "initialized", completed_tasks: 0 },
    });

    await api.start("double", { numbers: [] }, { id: "other" });
    expect((await api.send("DELETE", "/v1/research/other")).status).toBe(404);
  });

  test("one that failed says where, in AutoResearch's fields", async () => {
    const empty = { sources: [], workers: [shelf([])], retryWaitSeconds: 0 };
    const api = await server({ research: empty, model: scripted(replies) });
    const id = (await api.post("/v1/research", { ...BRIEF, request_id: "q" })).body.execution_id;
    const { error } = await api.stopped(id);

    const { status, body } = await api.get(`/v1/research/${id}/result`);
    expect([status, body]).toEqual([
      409,
      {
        execution_id: id,
        status: "failed",
        request_id: "q",
        error_type: error.code,
        error_message: error.message,
        error_details: error.details ?? {},
        partial_output: null,
        failed_at_phase: "executing",
        attempted_iterations: 1,
        completed_tasks: expect.any(Number),
        failed_at: expect.stringMatching(/Z$/),
      },
    ]);
  });

  test("a brief is checked and estimated with no run", async () => {
    const api = await server({ research, price: { input: 3, output: 15 } });
    const { body } = await api.post("/v1/validate", BRIEF);
    expect(body.valid).toBe(true);
    expect(body.estimated_cost).toBeGreaterThan(0);

    const bad = { ...BRIEF, target_length: 5, docs: ["other"] };
    const { errors } = (await api.post("/v1/validate", bad)).body;
    expect(errors.map(({ field }) => field).sort()).toEqual(["docs", "target_length"]);
    const refused = await api.post("/v1/research", bad);
    const paths = refused.body.error.details.errors.map(({ path }) => path);
    expect([refused.status, paths.sort()]).toEqual([400, ["docs", "target_length"]]);
    expect((await api.get("/api/runs")).body.runs).toEqual([]);
  });
});

test("a briefing that was begun elsewhere is never made from the server's mailbox", async () => {
  const store = `sqlite:${project()}/runs.db`;
  const theirs = briefing({ mailbox: folder([mail()]) });
  const engine = testEngine({ store, model: modelThat() });
  await engine.run(theirs, {}, { id: "stopped", budget: { tokens: 1 } });
  await engine.start(theirs, {}, { id: "queued" });

  const model = modelThat();
  const api = await server({ store, model, briefing: { mailbox: folder([mail()]) } });
  const refused = await api.post("/api/runs/stopped/resume", { budget: { tokens: 1e6 } });
  expect(refused.status).toBe(409);
  expect(refused.body.error.message).toContain("surety resume stopped");
  expect((await api.stopped("queued")).error.message).toContain("surety resume queued");

  await engine.resume("stopped", { budget: { tokens: 1e6 }, detach: true });
  expect((await api.stopped("stopped")).error.message).toContain("surety resume stopped");
  expect(model.prompts).toEqual([]);
  for (const id of ["stopped", "queued"]) {
    expect((await engine.resume(id)).status).toBe("completed");
  }
});

test("a served briefing remembers its mail and its ticks, for each account apart", async () => {
  const mailbox = folder([mail({ body: "Please pay the rent. Please water the fern." })]);
  const actions = ["Please pay the rent.", "Please water the fern."].map((quote) => {
    return { task: quote, quote };
  });
  const model = modelThat(() => digest({ actions }));
  const price = { input: 1, output: 1 };
  const engine = testEngine({ model });
  for (const name of ["ann", "bob"]) await engine.accounts.set(name, { usd: 1 });
  const accountTokens = { ann: "token-a", bob: "token-b" };
  const owner = await server({ engine, price, briefing: { mailbox }, token: "own", accountTokens });
  const [ann, bob] = ["token-a", "token-b"].map((token) => client(owner.url, token));

  const open = async (who, id) =>
    (await who.finish("briefing", {}, { id })).output.structured_result.actions;
  const tick = async (who, method, id) =>
    (await who.send(method, `/api/briefings/a1/ticks/${id}`)).status;

  const [rent, fern] = await open(ann, "a1");
  for (const { id } of [rent, rent, fern]) expect(await tick(ann, "PUT", id)).toBe(204);
  expect(await tick(ann, "DELETE", fern.id)).toBe(204);
  expect([await tick(bob, "PUT", fern.id), await tick(ann, "PUT", "other")]).toEqual([404, 404]);

  expect(await open(ann, "a2")).toEqual([{ ...fern, new: false }]);
  expect(model.prompts).toHaveLength(1);
  // The memory has moved on, and a request that is sent twice is still the same run.
  expect(await open(ann, "a1")).toEqual([rent, fern]);
  expect(await open(bob, "b1")).toEqual([rent, fern]);
  expect(await open(owner, "o1")).toEqual([rent, fern]);

  const boxes = async () => (await ann.get("/api/briefings/a1/ticks")).body;
  expect(await boxes()).toEqual({ open: [fern.id], ticked: [rent.id] });
  expect(await tick(owner, "PUT", fern.id)).toBe(204);
  expect(await engine.list({ runnable: "briefing-tick" })).toHaveLength(1);
  expect(await open(ann, "a3")).toEqual([]);
  expect(await open(owner, "o2")).toHaveLength(2);
});
