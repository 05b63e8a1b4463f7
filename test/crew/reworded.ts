import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { packageRoot, project } from "../support/cli.js";

/**
 * Runs `test/AREA/stored.js` on a copy of the package that says each phrase otherwise, as another
 * release might. Gives the exports that it writes.
 */
export function storedByAnotherRelease(area, phrases) {
  const folder = project({ "package.json": '{ "type": "module" }' });
  const copy = join(folder, "node_modules/surety");
  rmSync(copy);
  for (const name of ["package.json", "dist"]) {
    cpSync(join(packageRoot, name), join(copy, name), { recursive: true });
  }
  symlinkSync(join(packageRoot, "node_modules"), join(copy, "node_modules"));
  for (const name of ["stored.js", "fixtures"]) {
    cpSync(join(packageRoot, "test", area, name), join(folder, name), { recursive: true });
  }

  const reword = (text, phrase) => text.replaceAll(phrase, phrase.toUpperCase());
  for (const file of filesIn(join(copy, "dist"), ".js", { recursive: true })) {
    writeFileSync(file, phrases.reduce(reword, readFileSync(file, "utf8")));
  }
  const script = [join(folder, "stored.js"), join(folder, "other")];
  execFileSync(process.execPath, script, { cwd: packageRoot });

  const exports = filesIn(folder, ".jsonl").map((file) => readFileSync(file, "utf8"));
  const unsaid = (phrase) => !exports.some((text) => text.includes(phrase.toUpperCase()));
  expect(phrases.filter(unsaid)).toEqual([]);
  return exports;
}

export function filesIn(folder, ending, options = {}) {
  const names = readdirSync(folder, options).filter((name) => name.endsWith(ending));
  return names.map((name) => join(folder, name));
}
