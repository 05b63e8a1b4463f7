import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { scripted } from "surety/testing";
import { describe, expect, test } from "vitest";
import { project } from "../support/cli.js";
import { flow, testEngine } from "../support/scenes.js";
import { storeSuite } from "./suite.js";

const newFile = () => join(project(), ".surety", "runs.db");
const asking = flow((ctx, prompt) => ctx.ask({ prompt }));

describe("in memory", () => storeSuite(() => "memory", { shared: false }));
describe("in a file", () => storeSuite(() => `sqlite:${newFile()}`));

async function fileWithRun(prompt = "Hello") {
  const file = newFile();
  const engine = testEngine({ store: `sqlite:${file}`, model: scripted(["Hi"]) });
  const { id } = await engine.run(asking, prompt);
  return { file, engine, id };
}

test("the folder is private to its user, and ignores itself in git", async () => {
  const { file } = await fileWithRun();
  for (const path of [file, `${file}-wal`, join(file, "..")]) {
    expect(statSync(path).mode & 0o077).toBe(0);
  }
  expect(readFileSync(join(file, "../.gitignore"), "utf8")).toBe("*\n");
});

test("a deleted run leaves none of its text in the files", async () => {
  const { file, engine, id } = await fileWithRun(`confidential ${"confidential ".repeat(500)}`);
  const everything = () =>
    [file, `${file}-wal`].map((path) => readFileSync(path, "latin1")).join("");
  expect(everything()).toContain("confidential");
  await engine.delete(id);
  expect(everything()).not.toContain("confidential");
  expect(readdirSync(`${file}-owners`)).toEqual([]);
});

test.each([
  ["PRAGMA user_version = 99", /format 99.*Upgrade/],
  ["PRAGMA application_id = 7", /another program's database/],
])("a database after %s is refused untouched", async (change, message) => {
  const { file, engine } = await fileWithRun();
  await engine.close();
  const db = new DatabaseSync(file);
  db.exec(change);
  db.close();

  const before = readFileSync(file);
  await expect(testEngine({ store: `sqlite:${file}` }).list()).rejects.toThrow(message);
  expect(readFileSync(file).equals(before)).toBe(true);
});

test.each([0, 4096])("a file that is damaged from byte %i is named as damaged", async (from) => {
  const { file, engine } = await fileWithRun();
  await engine.close();
  writeFileSync(file, readFileSync(file).fill(0x5a, from));
  const listing = testEngine({ store: `sqlite:${file}` }).list();
  await expect(listing).rejects.toMatchObject({
    code: "storage",
    message: expect.stringContaining("is damaged"),
  });
});

test("when the disk fills, the run stops out of reach of any catch, and no call leaves unrecorded", () => {
  const cwd = project({
    "job.mjs": `
      import { createEngine, workflow } from "surety";
      import { scripted } from "surety/testing";
      process.on("SIGXFSZ", () => {});
      const model = scripted(() => "ok");
      const job = workflow({ name: "job", async run(ctx) {
        for (let n = 0; n < 100; n++) await ctx.ask({ prompt: "Item " + n }).catch(() => null);
      } });
      const engine = createEngine({ store: "sqlite:runs.db", model });
      const before = await engine.get("r").catch(() => undefined);
      const result = await engine.run(job, null, { id: "r" });
      console.log(JSON.stringify({ before, result, sent: model.requests.length }));`,
  });
  const run = (limit) => {
    const { stdout } = spawnSync(
      "sh",
      ["-c", `ulimit -f ${limit}; exec "$0" job.mjs`, process.execPath],
      { cwd },
    );
    return JSON.parse(stdout);
  };

  const full = run(1000);
  expect(full.result.error).toMatchObject({
    code: "storage",
    message: expect.stringContaining("disk is full"),
  });
  expect(full.sent).toBeGreaterThan(0);

  const resumed = run("unlimited");
  expect(resumed.before.usage.calls).toBe(full.sent);
  expect(resumed.result).toMatchObject({
    status: "completed",
    usage: { calls: full.sent + resumed.sent },
  });
  expect(full.sent + resumed.sent).toBeLessThanOrEqual(101);
});
