import { readFileSync } from "node:fs";
import { agent } from "surety";
import { createHandler } from "surety/server";
import { describe, expect, test } from "vitest";
import { until } from "../cluster/support.js";
import { own } from "../models/support.js";
import { client, server } from "../server/support.js";
import { missing } from "../support/needs.js";
import { flow, testEngine } from "../support/scenes.js";
import { executablePath } from "../ui/browser.js";
import { MARKUP, useBrowser } from "../ui/open.js";

const model = () =>
  own(
    "mine/priced",
    ({ maxOutputTokens }) => ({
      usage: { inputTokens: 20, outputTokens: Math.min(50, maxOutputTokens) },
    }),
    { price: { input: 10, output: 100 } },
  );
const asking = flow((ctx, prompt) => ctx.ask({ prompt }), "asking");
const helper = agent({ name: "helper" });

/** An app that knows nothing of accounts. */
const app = {
  name: "Plain",
  routes: (host) =>
    [
      ["/plain", () => host.engine.list()],
      ["/plain/new", () => host.start("asking", "Hi")],
      ["/plain/summary/{id}", ({ id }) => host.engine.summary(id)],
      ["/plain/run/{id}", ({ id }) => host.engine.get(id)],
    ].map(([path, handle]) => ({
      id: path,
      method: "get",
      path,
      summary: path,
      responses: { 200: ["It"] },
      handle,
    })),
};

async function served(options) {
  const engine = testEngine({ model: model() });
  await engine.accounts.set("ann", { usd: 0.02, per: "day" });
  await engine.accounts.set("bob", { usd: 1 });
  const accountTokens = { ann: "token-a", bob: "token-b" };
  const runnables = [asking, helper];
  const owner = await server({
    engine,
    runnables,
    apps: [app],
    token: "own",
    accountTokens,
    ...options,
  });
  return { engine, owner, ann: client(owner.url, "token-a"), bob: client(owner.url, "token-b") };
}

const idsOf = async (who) => (await who.get("/api/runs")).body.runs.map(({ id }) => id);
const chat = (who) =>
  who.raw("/api/chat/helper", {
    method: "POST",
    body: JSON.stringify({
      id: "t",
      messages: [{ id: "m", role: "user", parts: [{ type: "text", text: "Hi" }] }],
    }),
  });

test("a token that is tied to an account sees only that account's runs, threads and spend", async () => {
  const { engine, owner, ann, bob } = await served();
  await ann.finish("asking", "Secret", { id: "a" });
  await owner.finish("asking", "Own", { id: "o" });
  expect([await idsOf(ann), await idsOf(bob), await idsOf(owner)]).toEqual([["a"], [], ["o", "a"]]);

  // Every route that names a run, those of later releases too.
  const { paths } = (await bob.get("/openapi.json")).body;
  for (const [path, methods] of Object.entries(paths)) {
    if (!/^\/(?:api\/(?:runs|reviews|evaluations|batches)|plain\/run)\/\{id\}/.test(path)) continue;
    for (const method of Object.keys(methods)) {
      const { status, body } = await bob.send(method.toUpperCase(), path.replace(/\{\w+\}/g, "a"));
      expect([path, status, body.error.message]).toEqual([
        path,
        404,
        "There is no run a in this store.",
      ]);
    }
  }
  expect((await bob.start("asking", "Secret", { id: "a" })).status).toBe(409);
  expect((await bob.get("/api/stats")).body).toEqual({ stats: [] });
  expect((await bob.get("/api/spend")).body).toEqual({ spend: [] });
  expect((await bob.get("/api/accounts")).body.accounts).toMatchObject([{ name: "bob" }]);
  expect((await bob.get("/plain")).body).toEqual([]);

  async function estimate(api, id) {
    await api.raw(`/api/batches/${id}/files?name=a.txt`, { method: "PUT", body: "Hi" });
    return (await api.post(`/api/batches/${id}/estimate`, { runnable: "asking" })).body;
  }
  expect(await estimate(ann, "anns")).toMatchObject({ earlierItems: 1 });
  expect(await estimate(bob, "bobs")).toMatchObject({ usd: { expected: null } });

  await (await chat(ann)).text();
  expect([
    (await ann.get("/api/threads/t")).status,
    (await bob.get("/api/threads/t")).status,
  ]).toEqual([200, 404]);

  const { id } = await bob.stopped((await bob.get("/plain/new")).body.id);
  for (const path of ["rows", "comparison"]) {
    const { body } = await bob.get(`/api/evaluations/${id}/${path}?against=a`);
    expect(body.error.message).toBe("There is no run a in this store.");
  }
  expect((await bob.get("/plain/summary/a")).status).toBe(404);
  await bob.raw("/api/batches/b/files?name=rows.txt", { method: "PUT", body: "Hi" });
  expect((await ann.post("/api/batches/b", { runnable: "helper" })).status).toBe(404);
  await bob.post("/api/batches/b", { runnable: "helper" });
  await bob.stopped("b");
  expect((await ann.get("/api/reviews")).body.reviews).toEqual([]);
  expect(
    (await engine.spend({ by: ["account"] }))
      .map(({ account, calls }) => `${account} ${calls}`)
      .sort(),
  ).toEqual(["ann 2", "bob 2", "null 1"]);
});

test("a spent account gets a clear refusal, and goes on once it is raised", async () => {
  const { engine, owner, ann } = await served({ account: "bob" });
  let last;
  for (let n = 0; n < 4; n++) last = await ann.finish("asking", "Hi");
  await until(async () => expect((await engine.accounts.get("ann")).reservedUsd).toBe(0));

  const refusal = await ann.start("asking", "Hi");
  expect(refusal).toMatchObject({ status: 402, body: { error: { code: "budget" } } });
  expect(refusal.body.error.message).toMatch(/"ann" cannot cover.*\$0.02 a day.*renews on/);
  expect((await chat(ann)).status).toBe(402);
  expect((await ann.get(`/api/runs/${last.id}`)).status).toBe(200);

  // The server's own token is tied by `account`.
  const { id } = await owner.finish("asking", "Hi");
  expect(await idsOf(owner)).toEqual([id]);
  await engine.accounts.set("ann", { usd: 1 });
  expect((await ann.finish("asking", "Hi")).status).toBe("completed");
  expect((await engine.accounts.get("bob")).spentUsd).toBe(0.0052);
});

test("tokens that would limit nobody are refused", () => {
  const handler = (options) => () => createHandler({ store: "memory", ...options });
  expect(handler({ token: "", accountTokens: { ann: "a" } })).toThrow(/SURETY_TOKEN/);
  expect(handler({ token: "a", accountTokens: { ann: "a" } })).toThrow(/its own/);
  expect(handler({ token: "x", accountTokens: { ann: "" } })).toThrow(/its own/);
});

describe.skipIf(missing("Chromium", executablePath !== undefined))("the page", () => {
  const open = useBrowser();

  test("shows the spend by each key, and exports it", async () => {
    const { engine, owner } = await served({ token: "", accountTokens: {} });
    await engine.run(asking, "Hi", { account: "ann" });
    await engine.run(
      flow((ctx) => ctx.ask({ prompt: "Hi" }), `=${MARKUP}`),
      null,
    );

    const { page, link, button, sees, isAccessible } = await open(`${owner.url}/#/spend`);
    await sees("$0.0148 left");
    for (const [key, name] of Object.entries({
      model: "mine/priced",
      runnable: MARKUP,
      account: "No account",
    })) {
      await link(`By ${key}`).click();
      await sees(name);
    }
    await sees("$0.0104");
    await isAccessible();

    const [saved] = await Promise.all([
      page.waitForEvent("download"),
      button("Export CSV").click(),
    ]);
    expect(readFileSync(await saved.path(), "utf8")).toContain(`mine/priced,"'=<img`);
  });
});
