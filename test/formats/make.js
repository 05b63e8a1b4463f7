// Writes the fixtures of the current format, once: node test/formats/make.js FOLDER
// Those of a released format are never made again.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createEngine } from "surety";
import { scripted } from "surety/testing";
import { postgresFolder, startPostgres } from "../cluster/postgres-server.js";
import { model, report } from "./stored.js";

const [script, place, crash] = process.argv.slice(1);
const die = () => process.kill(process.pid, "SIGKILL");

async function start(store, id, publish, options) {
  const engine = createEngine({ store, model: model() });
  await engine.run(report(publish), "heat pumps", { id, ...options });
  await engine.close();
}

// The script calls itself, with a store, to make each run that crashes.
if (crash === "crashed-in-tool") await start(place, crash, die, { onQuestion: () => true });
if (crash === "crashed-in-call") {
  const dying = scripted(["Not JSON", die], { price: { input: 1, output: 2 } });
  await start(place, crash, die, { model: dying });
}

async function fill(store) {
  await start(store, "finished", () => "online", { onQuestion: () => true });
  await start(store, "waiting", () => "online");
  for (const id of ["crashed-in-tool", "crashed-in-call"]) {
    spawnSync(process.execPath, [script, store, id]);
  }
}

async function makeSqlite() {
  const file = join(place, "runs.db");
  await fill(`sqlite:${file}`);

  const engine = createEngine({ store: `sqlite:${file}` });
  for (const { id } of await engine.list()) {
    writeFileSync(join(place, `${id}.jsonl`), await engine.export(id));
  }
  await engine.close();
  for (const rest of ["owners", "wal", "shm"]) {
    rmSync(`${file}-${rest}`, { recursive: true, force: true });
  }
}

async function makePostgres() {
  const server = await startPostgres();
  const url = await server.newDatabase();
  await fill(url);

  const flags = ["--schema=surety", "--inserts", "--no-owner", url];
  const dump = execFileSync(join(postgresFolder, "pg_dump"), flags, { encoding: "utf8" });
  await server.remove();

  // Without comments, and without what only psql or one version of the server takes.
  const statements = dump.split("\n").filter((line) => !/^(--|\\|SET |$)/.test(line));
  writeFileSync(join(place, "postgres.sql"), `${statements.join("\n")}\n`);
}

mkdirSync(place, { recursive: true });
await makeSqlite();
await makePostgres();
