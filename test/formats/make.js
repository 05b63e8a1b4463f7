// Writes the fixtures of the current format, once: node test/formats/make.js FOLDER
// Those of a released format are never made again.
import { spawnSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createEngine } from "surety";
import { scripted } from "surety/testing";
import { model, report } from "./stored.js";

const [script, folder, crash] = process.argv.slice(1);
const store = `sqlite:${join(folder, "runs.db")}`;
const die = () => process.kill(process.pid, "SIGKILL");
const start = (id, publish, options) =>
  createEngine({ store, model: model() }).run(report(publish), "heat pumps", { id, ...options });

if (crash === "crashed-in-tool") await start(crash, die, { onQuestion: () => true });
if (crash === "crashed-in-call") {
  await start(crash, die, {
    model: scripted(["Not JSON", die], { price: { input: 1, output: 2 } }),
  });
}

mkdirSync(folder, { recursive: true });
await start("finished", () => "online", { onQuestion: () => true });
await start("waiting", () => "online");
for (const id of ["crashed-in-tool", "crashed-in-call"])
  spawnSync(process.execPath, [script, folder, id]);

const engine = createEngine({ store });
for (const { id } of await engine.list())
  writeFileSync(join(folder, `${id}.jsonl`), await engine.export(id));
await engine.close();
for (const rest of ["owners", "wal", "shm"])
  rmSync(join(folder, `runs.db-${rest}`), { recursive: true, force: true });
