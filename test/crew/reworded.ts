import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { packageRoot, project } from "../support/cli.js";
import { copyReworded, filesIn } from "../support/reworded.js";

/**
 * Runs `test/AREA/stored.js` on a copy of the package that says each phrase otherwise, as another
 * release might. Gives the exports that it writes.
 */
export function storedByAnotherRelease(area, phrases) {
  const folder = project({ "package.json": '{ "type": "module" }' });
  const copy = join(folder, "node_modules/surety");
  rmSync(copy);
  copyReworded(copy, phrases);
  for (const name of ["stored.js", "fixtures"]) {
    cpSync(join(packageRoot, "test", area, name), join(folder, name), { recursive: true });
  }

  const script = [join(folder, "stored.js"), join(folder, "other")];
  execFileSync(process.execPath, script, { cwd: packageRoot });

  const exports = filesIn(folder, ".jsonl").map((file) => readFileSync(file, "utf8"));
  const unsaid = (phrase) => !exports.some((text) => text.includes(phrase.toUpperCase()));
  expect(phrases.filter(unsaid)).toEqual([]);
  return exports;
}
