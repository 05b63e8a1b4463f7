// Runs every benchmark, or those named: npm run bench -- steps calls
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { cpus } from "node:os";
import { fileURLToPath } from "node:url";

const folder = new URL(".", import.meta.url);
const NOT_BENCHMARKS = ["run", "support"];
/** It runs a local model for over ten minutes, so it has to be named. */
const ONLY_BY_NAME = ["fact-check"];

const all = readdirSync(folder)
  .filter((file) => file.endsWith(".js"))
  .map((file) => file.slice(0, -".js".length))
  .filter((name) => !NOT_BENCHMARKS.includes(name));

const named = process.argv.slice(2);
const unknown = named.filter((name) => !all.includes(name));
if (unknown.length > 0) {
  console.error(`There is no benchmark ${unknown.join(", ")}. Choose from: ${all.join(", ")}.`);
  process.exit(2);
}

console.log(`Node ${process.version}, ${process.platform}, ${cpus().length} × ${cpus()[0]?.model}`);
for (const name of named.length > 0 ? named : all.filter((each) => !ONLY_BY_NAME.includes(each))) {
  console.log(`\n${name}`);
  const script = fileURLToPath(new URL(`${name}.js`, folder));
  if (spawnSync(process.execPath, [script], { stdio: "inherit" }).status !== 0) {
    process.exitCode = 1;
  }
}
