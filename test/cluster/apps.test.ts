import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { digest, mail } from "../briefing/support.js";
import { project, surety } from "../support/cli.js";
import { modelServer } from "../support/model-server.js";
import { testEngine } from "../support/scenes.js";
import { noPostgres, startWorker, until, usePostgres } from "./support.js";

const PAUSING = `
  import { workflow } from "surety";
  export default workflow({ name: "pausing", run: (ctx) => ctx.human({ question: "Well?" }) });`;

describe.skipIf(noPostgres)("on Postgres", { timeout: 180_000 }, () => {
  const postgres = usePostgres();

  test("a scheduled briefing --new writes its file, and summarises a mail only once", async () => {
    const store = await postgres.newDatabase();
    const server = await modelServer(() => JSON.stringify(digest()));
    const cwd = project({ "inbox/one.eml": mail() });
    const options = { cwd, env: { ...server.env, SURETY_STORE: store } };

    const briefing = ["briefing", "inbox", "--new", "--out", "today.md", "-m", "openai/mock"];
    const added = await surety(
      ["schedule", "add", "mail", "*/2 * * * * *", "--", ...briefing],
      options,
    );
    expect(added.stderr).toContain("It needs a worker that has briefing.");
    await startWorker(["briefing", "--concurrency", "1"], options);

    // Ticks that come before the first briefing has ended still find the mail new.
    const engine = testEngine({ store });
    await until(async () => {
      const calls = (await engine.list({ status: "completed" })).map(({ usage }) => usage.calls);
      expect(calls[0]).toBe(0);
      expect(calls.at(-1)).toBeGreaterThan(0);
    });
    expect(existsSync(join(cwd, "today.md"))).toBe(true);
  });

  test("a server takes a scheduled run that it serves, and leaves the apps' to a worker", async () => {
    const store = await postgres.newDatabase();
    const model = await modelServer(() => JSON.stringify(digest()));
    const cwd = project({
      "pausing.mjs": PAUSING,
      "mine/one.eml": mail({ Subject: "Scheduled" }),
      "served/one.eml": mail({ Subject: "Served" }),
    });
    const options = {
      cwd,
      env: { ...model.env, SURETY_MODEL: "openai/mock", SURETY_STORE: store },
    };
    const add = (name, ...command) =>
      surety(["schedule", "add", name, "*/2 * * * * *", "--", ...command], options);
    await add("mail", "briefing", "mine");
    await add("pause", "run", "pausing.mjs");

    const server = surety(["serve", "pausing.mjs", "--mail", "served", "--port", "0"], options);
    onTestFinished(() => void server.child.kill("SIGKILL"));
    const engine = testEngine({ store });
    const count = async (query) => (await engine.list(query)).length;
    await until(async () => expect(await count({ status: "waiting" })).toBeGreaterThan(2));
    expect(await count({ runnable: "briefing" })).toBe(0);

    await startWorker(["briefing"], options);
    await until(async () => expect(await count({ status: "completed" })).toBeGreaterThan(2));
    expect(server.output.stderr).not.toContain("of briefing");
    expect(JSON.stringify(model.requests)).toContain("Scheduled");
    expect(JSON.stringify(model.requests)).not.toContain("Served");
  });

  test("a server that only queues follows a run in a worker, and tells of an outage", async () => {
    const env = { SURETY_STORE: await postgres.newDatabase() };
    const options = { cwd: project({ "pausing.mjs": PAUSING }), env };
    const server = surety(["serve", "pausing.mjs", "--port", "0", "--concurrency", "0"], options);
    onTestFinished(() => void server.child.kill("SIGKILL"));
    await startWorker(["pausing.mjs"], options);

    const runs = `${await until(() => /http:\S+/.exec(server.output.stderr)[0])}/api/runs`;
    const headers = { "content-type": "application/json" };
    const post = (url, body) => fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
    const reaches = (status) =>
      until(async () => {
        const run = await (await fetch(`${runs}/r`)).json();
        expect(run.status).toBe(status);
        return run;
      });

    expect((await post(runs, { runnable: "pausing", input: {}, id: "r" })).status).toBe(202);
    const { questions } = await reaches("waiting");
    await post(`${runs}/r/answer`, { question: questions[0].id, value: "fine" });
    expect((await reaches("completed")).output).toBe("fine");
    expect(await (await fetch(`${runs}/r/events`)).text()).toContain("run.ended");

    const ready = new URL("/ready", runs);
    await postgres.stop();
    const down = await fetch(ready).finally(postgres.start);
    expect([down.status, (await down.json()).checks.history_storage]).toEqual([503, false]);
    await until(async () => expect((await fetch(ready)).status).toBe(200));
  });
});
