import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project, surety } from "../support/cli.js";
import { modelServer } from "../support/model-server.js";

test("the starter project runs as it says, and overwrites nothing", async () => {
  const cwd = project({ ".env": "MINE=1\n" });
  const made = await surety(["init"], { cwd });
  expect(made.stdout).toMatch(/Created triage\.ts[\s\S]*Kept +\.env/);
  expect(readFileSync(join(cwd, ".env"), "utf8")).toBe("MINE=1\n");

  const server = await modelServer(() => '{"kind": "billing", "quote": "charged twice"}');
  const options = { cwd, env: { ...server.env, SURETY_MODEL: "openai/mock" } };
  const [run, batch] = [...made.stdout.matchAll(/^ {2}surety (.*)$/gm)].map(([, line]) =>
    line.match(/"[^"]*"|\S+/g).map((word) => word.replaceAll('"', "")),
  );

  expect((await surety([...run, "--id", "first"], options)).code).toBe(4);
  const answered = await surety(["answer", "first", "true"], options);
  expect(JSON.parse(answered.stdout)).toEqual({
    kind: "billing",
    quote: "charged twice",
    refund: true,
  });
  expect((await surety(batch, options)).stdout.trim().split("\n")).toHaveLength(3);
});
