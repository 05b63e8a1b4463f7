// How often the search finds the answer, and how it fares at 100,000 passages beside LanceDB.
// There both get 384-number vectors from a cheap stand-in, and LanceDB has an IVF index.
// Each index is made once and kept outside the project; each is searched by a fresh process.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { PASSAGES, PER_FILE, passage } from "./knowledge/corpus.js";
import { xquad } from "./knowledge/xquad.js";
import { median, newNode, peers, report } from "./support.js";

const LANCEDB = "0.40.0";
const here = fileURLToPath(new URL("knowledge", import.meta.url));
const folder = join(tmpdir(), "surety-bench-knowledge");

function writeDocuments() {
  mkdirSync(join(folder, "documents"), { recursive: true });
  for (let first = 0; first < PASSAGES; first += PER_FILE) {
    const path = join(folder, `documents/${first}.txt`);
    if (existsSync(path)) continue;
    writeFileSync(
      path,
      Array.from({ length: PER_FILE }, (_, at) => passage(first + at)).join("\n\n"),
    );
  }
}

function contest(name, node, script, targets = false) {
  const run = (step) =>
    JSON.parse(
      execFileSync(node, [script, step, folder], {
        encoding: "utf8",
        stdio: ["ignore", "pipe", "inherit"],
      }),
    );
  const made = join(folder, `${name}.json`);
  if (!existsSync(made)) {
    const began = performance.now();
    const { passages = PASSAGES } = run("index");
    if (passages !== PASSAGES) throw new Error(`${name} made ${passages} passages`);
    writeFileSync(made, JSON.stringify((performance.now() - began) / 1000));
  }

  const { openSeconds, times, cpuMs, found, megabytes } = run("search");
  const slow = times.toSorted((a, b) => a - b)[Math.floor(times.length * 0.95)];
  const goal = (target, met) => (targets ? { target, met } : {});
  report(
    `${name}: indexing 100,000 passages`,
    `${Number(readFileSync(made, "utf8")).toFixed(0)} s`,
  );
  report(
    `${name}: reopening, with the first search`,
    `${openSeconds.toFixed(2)} s`,
    goal("2 s", openSeconds < 2),
  );
  report(
    `${name}: a search, median and 95th percentile`,
    `${median(times).toFixed(0)} ms, ${slow.toFixed(0)} ms`,
    goal("100 ms", slow < 100),
  );
  report(`${name}: CPU for a search`, `${cpuMs.toFixed(0)} ms`);
  report(
    `${name}: peak memory while searching`,
    `${megabytes.toFixed(0)} MB`,
    goal("500 MB", megabytes < 500),
  );
  report(`${name}: the passage sought is in the first five`, `${(100 * found).toFixed(0)}%`);
}

const [both, words] = [await xquad(), await xquad({ embedder: "none" })];
if (both) {
  const figure = ({ first, five }) => `${first.toFixed(1)}% first, ${five.toFixed(1)}% in five`;
  const met = both.heldOut.first >= 95 && both.heldOut.five >= 98.5;
  report(`xquad, ${both.heldOut.count} held-out questions`, figure(both.heldOut), {
    target: "95% and 98.5%",
    met,
  });
  report("  by words alone", figure(words.heldOut));
  report(`xquad, all ${both.all.count} questions`, figure(both.all));
  report("  by words alone", figure(words.all));
} else {
  console.log("xquad was skipped: it needs ../shared/data/xquad.");
}

writeDocuments();
contest("surety", process.execPath, join(here, "surety.js"), true);

const node = newNode();
if (node) {
  // Its optional packages hold a whole model runtime, so only its own binary is named.
  const binary = `@lancedb/lancedb-${process.platform}-${process.arch}${process.platform === "linux" ? "-gnu" : ""}`;
  const packages = [
    `@lancedb/lancedb@${LANCEDB}`,
    `${binary}@${LANCEDB}`,
    "apache-arrow@18.1.0",
    "--omit=optional",
  ];
  const installed = peers("knowledge", packages, node);
  for (const file of ["lancedb.js", "corpus.js"]) cpSync(join(here, file), join(installed, file));
  contest(`LanceDB ${LANCEDB}`, node, join(installed, "lancedb.js"));
}
