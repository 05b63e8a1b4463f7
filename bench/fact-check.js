// Measures the fact checker against Factcheck-GPT's labels, which people gave.
//
//   node bench/fact-check.js [--model local/smollm2-1.7b] [--half report|tune] [--verdicts FILE]
//
// With --verdicts, each verdict is saved as it comes, and a later run goes on from the file.
// --minutes stops early, so that a slow model can be measured in several sittings.

import { createHash } from "node:crypto";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { createEngine, workflow } from "surety";
import { judge, judgeByCode } from "#internal/apps/research/check/judge.js";
import { report } from "./support.js";

const DATA = new URL("../../shared/data/claim-evidence/pairs.jsonl", import.meta.url);

const { values: flags } = parseArgs({
  options: {
    model: { type: "string", default: "local/smollm2-1.7b" },
    half: { type: "string", default: "report" },
    verdicts: { type: "string" },
    minutes: { type: "string", default: "Infinity" },
  },
});

if (!existsSync(DATA)) {
  console.log("The fact check was skipped: ../shared/data/claim-evidence is missing.");
  process.exit();
}

const rowsOf = (path) =>
  readFileSync(path, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

// By claim, since one claim comes with several passages.
const halfOf = ({ claim }) =>
  createHash("sha256").update(claim).digest()[0] % 2 ? "report" : "tune";
const pairs = rowsOf(DATA)
  .map((pair, line) => ({ ...pair, line }))
  .filter((pair) => halfOf(pair) === flags.half);
const claimOf = ({ claim, evidence }) => ({ text: claim, passage: evidence });

const saved = flags.verdicts && existsSync(flags.verdicts) ? rowsOf(flags.verdicts) : [];
const verdicts = new Map(saved.map(({ line, verdict }) => [line, verdict]));

const engine = createEngine({ model: flags.model });
const check = workflow({
  name: "check",
  run: async (ctx, pair) => judge(ctx, claimOf(pair), { facts: await ctx.model() }),
});

const deadline = Date.now() + Number(flags.minutes) * 60_000;
for (const pair of pairs.filter(({ line }) => !verdicts.has(line))) {
  if (Date.now() > deadline) {
    console.log(`Stopped after ${verdicts.size} of ${pairs.length} pairs.`);
    process.exit();
  }

  const { output, error } = await engine.run(check, pair);
  if (error) throw new Error(error.message);
  verdicts.set(pair.line, output.verdict);
  if (flags.verdicts) {
    appendFileSync(flags.verdicts, `${JSON.stringify({ line: pair.line, ...output })}\n`);
  }
}

function score(name, accepts, unsupported, target) {
  const good = pairs.filter(({ stance }) => stance === "completely-support");
  const bad = pairs.filter(({ stance }) => unsupported.includes(stance));
  const accepted = good.filter(accepts).length;
  const rejected = bad.length - bad.filter(accepts).length;

  const balanced = 50 * (accepted / good.length + rejected / bad.length);
  const counts = `accepts ${accepted} of ${good.length}, rejects ${rejected} of ${bad.length}`;
  report(
    name,
    `${balanced.toFixed(1)}% (${counts})`,
    target && { target: `${target}%`, met: balanced >= target },
  );
}

const byChecker = ({ line }) => verdicts.get(line) === "supported";
const byCode = (pair) => (judgeByCode(claimOf(pair))?.verdict ?? "supported") === "supported";
const WRONG = ["refute", "irrelevant"];

console.log(`Balanced accuracy of ${flags.model} on the ${flags.half} half`);
score("Supported against refuted and irrelevant", byChecker, WRONG, 75);
score("The same, with partial support counted as none", byChecker, [...WRONG, "partially-support"]);
score("Code alone, accepting what it cannot fault", byCode, WRONG);
await engine.close();
