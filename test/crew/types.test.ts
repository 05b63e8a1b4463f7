import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packageRoot, project } from "../support/cli.js";

test("a crew's results have the types of its tasks, and a wrong field does not compile", () => {
  const compilerOptions = {
    strict: true,
    exactOptionalPropertyTypes: true,
    noUncheckedIndexedAccess: true,
    declaration: true,
    module: "nodenext",
    skipLibCheck: true,
    types: [],
  };
  const cwd = project({
    "package.json": '{ "type": "module" }',
    "tsconfig.json": JSON.stringify({ compilerOptions }),
    "inference.ts": readFileSync(join(packageRoot, "test/crew/fixtures/inference.ts")),
  });
  const tsc = join(packageRoot, "node_modules/typescript/bin/tsc");

  expect(spawnSync(process.execPath, [tsc], { cwd, encoding: "utf8" })).toMatchObject({
    status: 0,
    stdout: "",
  });
});
