import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

export const packageRoot = fileURLToPath(new URL("../..", import.meta.url));

/** A user's folder holding `files`, with surety and zod installed. Removed after the test. */
export function project(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), "surety-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));

  mkdirSync(join(folder, "node_modules"));
  symlinkSync(packageRoot, join(folder, "node_modules/surety"));
  symlinkSync(join(packageRoot, "node_modules/zod"), join(folder, "node_modules/zod"));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

// The developer's own keys and settings must not reach the command under test.
const cleanEnv = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/_API_KEY$|_BASE_URL$|^SURETY_(?!CACHE)|^FORCE_COLOR$/.test(name),
  ),
);

/** Runs the command line. The promise has the `child`, for tests that signal it. */
export function surety(args, { cwd, env = {}, stdin } = {}) {
  const child = spawn(process.execPath, [join(packageRoot, "dist/cli/main.js"), ...args], {
    cwd,
    env: { ...cleanEnv, ...env },
    stdio: [stdin === undefined ? "ignore" : "pipe", "pipe", "pipe"],
  });
  child.stdin?.end(stdin);

  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  const done = new Promise((resolve) => {
    child.on("close", (code, signal) => resolve({ code, signal, ...output }));
  });
  return Object.assign(done, { child, output });
}
