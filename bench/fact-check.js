// Fits, measures and certifies the fact checker on pairs of a claim and a passage, which people labelled.
//
//   node bench/fact-check.js FOLDER [--scores FILE]
//
// FOLDER holds these files, from GitHub:
//   yuxiaw/Factcheck-GPT  subtasks/subtask3_claim_evidence_stance.jsonl
//   W4ngatang/qags        data/mturk_cnndm.jsonl and mturk_xsum.jsonl
//   ryokamoi/wice         code_and_resources/entailment_inputs/oracle_chunks/claim/dev.jsonl and test.jsonl
// With --scores, the model's verdicts are kept in that file, and a later run reuses them.
// The calibration pairs have had their one test. A changed scorer needs others.

import { createHash } from "node:crypto";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { crossEncoder } from "surety";
import { certifyThreshold, confidenceOf, fitConfidence } from "surety/accuracy";
import { signalsOf } from "#internal/apps/research/check/entailment.js";
import { excerpt } from "#internal/apps/research/check/excerpt.js";
import { certainByCode, judgeByCode } from "#internal/apps/research/check/judge.js";
import { coverage, terms } from "#internal/apps/research/text/words.js";
import { report } from "./support.js";

const SEEN = new URL("../../shared/data/claim-evidence/pairs.jsonl", import.meta.url);
const FITTING_ROWS = 350;
const MEASURED_ROWS = 1750;
/** The longest passage that the writer is shown. */
const PASSAGE_LENGTH = 900;

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { scores: { type: "string" } },
});
if (!positionals[0] || !existsSync(SEEN)) {
  console.log("The fact check was skipped: it needs FOLDER and ../shared/data/claim-evidence.");
  process.exit();
}

const rowsOf = (path) => readFileSync(path, "utf8").trim().split("\n").map(JSON.parse);
const hash = (text) => createHash("sha256").update(text).digest("hex");

const scores = new Map(flags.scores && existsSync(flags.scores) ? rowsOf(flags.scores) : []);
const model = {
  async score([pair]) {
    const key = hash(JSON.stringify(pair)).slice(0, 16);
    if (!scores.has(key)) {
      scores.set(key, (await crossEncoder("entailment").score([pair]))[0]);
      if (flags.scores) appendFileSync(flags.scores, `${JSON.stringify([key, scores.get(key)])}\n`);
    }
    return [scores.get(key)];
  },
};

/** A threshold that passed would hold only for sentences that keep this close to their passage. */
const keepsClose = ({ text, passage }) => coverage(terms(text), new Set(terms(passage))) >= 0.7;

/** With `closeOnly`, the model is spared the pairs that cannot be marked supported. */
async function examined(pairs, closeOnly = false) {
  const rows = [];
  for (const { text, passage, ...label } of pairs) {
    const claim = { text, passage };
    const certain = certainByCode(claim)?.verdict;
    const isSpared = certain || (closeOnly && !keepsClose(claim));
    const signals = isSpared ? undefined : await signalsOf(claim, model);
    rows.push({ claim, certain, signals, ...label });
  }
  return rows;
}

const file = (name) => rowsOf(join(positionals[0], `${name}.jsonl`));
const pair = (set, text, source, right) => {
  return { set, text, passage: excerpt(source, text, PASSAGE_LENGTH), right };
};

const factcheck = file("subtask3_claim_evidence_stance").map(({ claim, evidence, stance }) => {
  const right = stance === "completely-support";
  return { set: "Factcheck-GPT", text: claim, passage: evidence, stance, right };
});

/** Each claim once, with its first evidence. */
const wice = (name) =>
  file(name)
    .filter((row, at, all) => all.findIndex(({ claim }) => claim === row.claim) === at)
    .map((row) => pair("WiCE", row.claim, row.evidence.join("\n"), row.label === "supported"));

/** Two articles in five plan the test, and the rest take it. A sentence has three votes. */
const qags = (isPlanning) =>
  [...file("mturk_cnndm"), ...file("mturk_xsum")]
    .filter(({ article }) => Number.parseInt(hash(article).slice(0, 2), 16) % 5 < 2 === isPlanning)
    .flatMap(({ article, summary_sentences }) =>
      summary_sentences.map(({ sentence, responses }) => {
        const votes = responses.filter(({ response }) => response === "yes");
        return pair("QAGS", sentence, article, votes.length >= 2);
      }),
    );

// The claims of the 200 shared pairs shaped code's rules, so only they may shape the fit.
// The others are taken in the order of their hashes.
const seen = new Set(rowsOf(SEEN).map(({ claim }) => claim));
const others = factcheck
  .filter(({ text }) => !seen.has(text))
  .sort((a, b) => hash(a.text).localeCompare(hash(b.text)));
const measured = new Set(others.slice(0, MEASURED_ROWS).map(({ text }) => text));
const untouched = others.filter(({ text }) => !measured.has(text));

const fitting = await examined(
  factcheck.filter(({ text }) => seen.has(text)).slice(0, FITTING_ROWS),
);
const fresh = await examined(others.slice(0, MEASURED_ROWS));
const planning = [...fitting, ...fresh, ...(await examined([...wice("dev"), ...qags(true)], true))];
const calibration = await examined([...untouched, ...wice("test"), ...qags(false)], true);

const taught = fitting.filter(({ signals }) => signals);
const fit = fitConfidence(taught);
for (const row of [...planning, ...calibration]) {
  row.confidence = row.signals
    ? confidenceOf(fit, row.signals)
    : Number(row.certain === "supported");
}

// Balanced accuracy is highest where the chance of support passes its share of all rows.
const likely = fitting.filter(({ right }) => right).length / fitting.length;

// A copied sentence is supported whatever the threshold, so it must not help one to pass.
const markable = (rows) => rows.filter(({ signals, claim }) => signals && keepsClose(claim));
const certificate = certifyThreshold({
  fitting: markable(planning),
  calibration: markable(calibration),
  maxError: 0.1,
});

function balanced(name, rows, accepts, target) {
  const [good, bad] = [true, false].map((right) => rows.filter((row) => row.right === right));
  const accepted = good.filter(accepts).length;
  const rejected = bad.length - bad.filter(accepts).length;
  const percent = 50 * (accepted / good.length + rejected / bad.length);
  const counts = `accepts ${accepted} of ${good.length}, rejects ${rejected} of ${bad.length}`;
  const goal = target && { target: `${target}%`, met: percent >= target };
  report(name, `${percent.toFixed(1)}% (${counts})`, goal);
}

const holds = ({ confidence }) => confidence >= likely;
const byCode = ({ claim }) => (judgeByCode(claim)?.verdict ?? "supported") === "supported";
const clear = fresh.filter(({ stance }) => stance !== "partially-support");

console.log(`Balanced accuracy on ${fresh.length} fresh pairs`);
balanced("Supported against refuted and irrelevant", clear, holds, 78);
balanced("The same, with partial support counted as none", fresh, holds);
balanced("Code alone, accepting what it cannot fault", clear, byCode);

const marks = certificate && `${certificate.wrong} of ${certificate.accepted} wrong`;
report("Marks of support, at most 10% wrong with 95% assurance", marks ?? "cannot be certified");

const wrongAmong = (rows) => `${rows.filter(({ right }) => !right).length} of ${rows.length} wrong`;
for (const count of [50, 100, 200]) {
  const surest = markable(calibration)
    .sort((a, b) => b.confidence - a.confidence)
    .slice(0, count);
  report(`The ${count} surest of ${calibration.length} pairs`, wrongAmong(surest));
}
report("Copied sentences", wrongAmong(calibration.filter((row) => row.certain === "supported")));
console.log(JSON.stringify({ fit, likely, supported: certificate?.threshold ?? null }));
