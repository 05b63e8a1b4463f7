import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { packageRoot } from "./cli.js";

/** Copies the package to `copy` with each phrase in capitals, as another release might word it. */
export function copyReworded(copy, phrases) {
  for (const name of ["package.json", "dist"]) {
    cpSync(join(packageRoot, name), join(copy, name), { recursive: true });
  }
  symlinkSync(join(packageRoot, "node_modules"), join(copy, "node_modules"));

  const unseen = new Set(phrases);
  function reword(code, phrase) {
    if (code.includes(phrase)) unseen.delete(phrase);
    return code.replaceAll(phrase, phrase.toUpperCase());
  }
  for (const file of filesIn(join(copy, "dist"), ".js", { recursive: true })) {
    writeFileSync(file, phrases.reduce(reword, readFileSync(file, "utf8")));
  }
  expect([...unseen]).toEqual([]);
}

export function filesIn(folder, ending, options = {}) {
  const names = readdirSync(folder, options).filter((name) => name.endsWith(ending));
  return names.map((name) => join(folder, name));
}
