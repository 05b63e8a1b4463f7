import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { project, surety } from "../support/cli.js";
import { modelServer } from "../support/model-server.js";
import { latch, testEngine } from "../support/scenes.js";
import { noPostgres, startWorker, until, usePostgres } from "./support.js";

const ROWS = Array.from({ length: 220 }, (_row, n) => `row ${n}`);
const SCHEMA = { type: "object", properties: { n: { type: "integer" } }, required: ["n"] };
const CODE = `
  import { z } from "zod";
  export default z.object({
    n: z.number().int().refine((n) => n >= 0, "not below 0").transform((n) => "#" + n),
  });`;

const table = (rows) => `text\n${rows.join("\n")}\n`;
const rowOf = (body) => Number(/row (\d+)/.exec(JSON.stringify(body.messages))[1]);
const linesOf = (stdout) => stdout.trim().split("\n").map(JSON.parse);
const right = (body) => JSON.stringify({ n: rowOf(body) });

describe.skipIf(noPostgres)("a large --each on Postgres", { timeout: 180_000 }, () => {
  const postgres = usePostgres();

  async function cluster(answer = right, rows = ROWS) {
    const store = await postgres.newDatabase();
    const server = await modelServer(answer);
    const env = { ...server.env, SURETY_STORE: store };
    const cwd = project({
      "rows.csv": table(rows),
      "n.json": JSON.stringify(SCHEMA),
      "n.mjs": CODE,
    });
    const command = ["ask", "{text}", "--each", "rows.csv", "-s", "n.json", "-m", "openai/mock"];
    return {
      cwd,
      env,
      engine: testEngine({ store }),
      asked: () => server.requests.map(rowOf),
      ask: (...flags) => surety([...command, "--price", "1,1", ...flags], { cwd, env }),
      // In an empty folder, as on another machine.
      worker: () => startWorker(["--concurrency", "1"], { cwd: project(), env }),
    };
  }

  test("is shared by workers that have no files, and prints what SQLite does", async () => {
    const rows = [...ROWS, "row 3", "row 4,one cell too many"];
    const threeAtWork = latch();
    const parts = new Set();
    const { ask, asked, worker } = await cluster(async (body) => {
      if (parts.add(Math.floor(rowOf(body) / 50)).size >= 3) threeAtWork.open();
      await threeAtWork;
      return rowOf(body) === 7 ? '{"n": "seven"}' : right(body);
    }, rows);

    const workers = await Promise.all([worker(), worker()]);
    const shared = await ask("--json");
    const requests = asked().length;
    const alone = await ask("--json", "--store", "sqlite:runs.db");

    expect(shared.code).toBe(1);
    expect(shared.stdout.split("\n").slice(0, -2)).toEqual(alone.stdout.split("\n").slice(0, -2));
    expect(linesOf(shared.stdout).at(-1).usage).toEqual(linesOf(alone.stdout).at(-1).usage);
    expect(asked()).toHaveLength(2 * requests);
    for (const { output } of workers) expect(output.stderr).toContain("of ask-part completed");

    // The same command retries only the row that failed.
    await ask();
    expect(new Set(asked().slice(2 * requests))).toEqual(new Set([7]));
  });

  test.each([
    ["--budget-tokens", [3000, 5000, 20_000]],
    ["--budget-usd", [0.003, 0.005, 0.02]],
  ])("keeps to %s in all, also when it is raised", async (flag, budgets) => {
    const { ask, asked, worker } = await cluster();
    await worker();
    const perCall = flag === "--budget-usd" ? 30e-6 : 30;

    for (const budget of budgets) {
      const { code, stdout, stderr } = await ask(
        flag,
        `${budget}`,
        "--max-output-tokens",
        "50",
        "--json",
      );
      const lines = linesOf(stdout);
      expect(lines.pop().usage.calls).toBe(asked().length);
      expect(lines.filter(({ output }) => output)).toHaveLength(asked().length);
      expect(asked().length * perCall).toBeLessThanOrEqual(budget);

      // It stops only when what is left cannot cover one call's worst case.
      expect(code, stderr).toBe(budget === budgets.at(-1) ? 0 : 3);
      if (code === 3) expect((asked().length + 20) * perCall).toBeGreaterThan(budget);
    }
    expect(asked().toSorted((a, b) => a - b)).toEqual(ROWS.map((_row, n) => n));
  });

  test("needs no worker, pays only for new rows, and is deleted with its parts", async () => {
    const { cwd, env, engine, ask, asked } = await cluster();
    await ask("--id", "b", "--limit", "50");
    const dry = JSON.parse((await ask("--dry-run", "--json")).stdout);
    expect(dry).toMatchObject({ items: 220, reused: 50, measured: 50 });
    expect((await ask("--id", "b")).code).toBe(0);

    const edited = ["row 900", ...ROWS.slice(100).reverse()];
    writeFileSync(join(cwd, "rows.csv"), table(edited));
    const { stdout } = await surety(["resume", "b"], { cwd, env });
    expect(linesOf(stdout).map(({ output }) => `row ${output.n}`)).toEqual(edited);
    expect(asked().slice(ROWS.length)).toEqual([900]);

    const [part] = await engine.list({ runnable: "ask-part" });
    writeFileSync(join(cwd, "part.jsonl"), await engine.export(part.id));
    expect((await surety(["replay", "part.jsonl"], { cwd })).code).toBe(0);

    const shown = await surety(["show", "b"], { env });
    expect(shown.stdout).toContain(part.id);
    expect(shown.stdout).toContain(`${asked().length} calls`);
    expect((await engine.list({ runnable: "ask-each" }))[0].usage.calls).toBe(asked().length);
    expect((await surety(["export", "b"], { env })).stderr).toContain("split batch");

    expect((await surety(["delete", "b"], { env })).stderr).toContain("Deleted 7 runs.");
    expect(await engine.list()).toEqual([]);
  });

  test("keeps its parts when old runs are pruned, and the library deletes it whole", async () => {
    const { env, engine, ask, asked } = await cluster((body) =>
      rowOf(body) < 50 ? right(body) : latch(),
    );
    const first = ask("--id", "b");
    await until(() => expect(asked()).toHaveLength(50 + 8));

    expect(await engine.list({ status: "completed" })).toHaveLength(1);
    const pruned = await surety(["delete", "--older-than", "0s"], { env });
    expect(pruned.stderr).toContain("Deleted 0 runs.");

    first.child.kill("SIGKILL");
    await first;

    expect(await engine.list({ status: "queued" })).not.toEqual([]);
    await until(() => engine.delete("b"));
    expect(await engine.list()).toEqual([]);
  });

  test("stops when its provider is down, and later gives evidence with no call", async () => {
    let isDown = true;
    const { ask, asked } = await cluster((body) =>
      isDown ? { status: 500, headers: { "retry-after-ms": "1" } } : right(body),
    );
    expect((await ask()).stderr).toMatch(/failed 20 items in a row.*500/);
    expect(new Set(asked()).size).toBeLessThanOrEqual(100);

    isDown = false;
    expect((await ask("--limit", "60")).code).toBe(0);
    const calls = asked().length;
    const { stdout } = await ask("--limit", "60", "--evidence");
    expect(linesOf(stdout)[59].evidence).toEqual({ n: { start: 4, end: 6, text: "59" } });
    expect(asked()).toHaveLength(calls);
  });

  test("applies a schema's code, which no worker has", async () => {
    const { ask, asked } = await cluster((body) =>
      rowOf(body) === 5 && !JSON.stringify(body).includes("not below 0")
        ? '{"n": -1}'
        : right(body),
    );
    const { code, stdout } = await ask("--schema", "n.mjs");
    expect(code).toBe(0);
    expect(linesOf(stdout).map(({ output }) => output.n)).toEqual(ROWS.map((_row, n) => `#${n}`));
    expect(asked()).toHaveLength(ROWS.length + 2);
  });

  test("Ctrl-C stops its parts wherever they are, and the same command goes on", async () => {
    let stalled = true;
    const { engine, ask, asked, worker } = await cluster((body) =>
      stalled && rowOf(body) % 50 >= 10 ? latch() : right(body),
    );
    await worker();
    const first = ask();
    await until(() => expect(asked()).toHaveLength(2 * 18));
    first.child.kill("SIGINT");

    const { code, stdout } = await first;
    expect(code).toBe(130);
    expect(linesOf(stdout).filter(({ output }) => output)).toHaveLength(20);
    expect(new Set((await engine.list()).map(({ status }) => status))).toEqual(
      new Set(["cancelled"]),
    );

    stalled = false;
    expect((await ask()).code).toBe(0);
    expect(asked()).toHaveLength(ROWS.length + 2 * 8);
  });

  test("after a crash of the command, it takes up the parts that went on without it", async () => {
    const crashed = latch();
    const { engine, ask, asked, worker } = await cluster((body) => crashed.then(() => right(body)));
    await worker();
    const first = ask("--budget-tokens", "50000", "--max-output-tokens", "50");
    await until(() => expect(asked()).toHaveLength(2 * 8));
    first.child.kill("SIGKILL");
    await first;
    crashed.open();
    await until(async () => expect(await engine.list({ status: "failed" })).toHaveLength(1));

    const { code, stdout } = await ask("--json");
    expect(code).toBe(0);
    expect(asked()).toHaveLength(ROWS.length + 8);
    expect(linesOf(stdout).at(-1).usage.calls).toBe(asked().length);
  });
});
