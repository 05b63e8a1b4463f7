import { createEngine, type Engine, isRunError } from "../../api.js";
import { type BatchResult, plainJson, type Row } from "../../batch/index.js";
import { plural } from "../../kit.js";
import type { LabelInput } from "../labels/types.js";
import { shareText } from "../report/words.js";
import { wilson } from "../stats/intervals.js";
import { accuracyGate, pairedTest, regressionGate, type Side } from "./compare.js";
import { beatenBy, changedShare, effortOf, measurer } from "./measure.js";
import type { EvalOptions, EvalTarget } from "./options.js";
import { nameOf, type Part, partRunner } from "./parts.js";
import { type Plan, planOf } from "./plan.js";
import { storeEvaluation } from "./stored.js";
import type { EvalReport, ScoredAnswer, Summary } from "./types.js";

/** One model's answers: for each row, one for each repeat. */
interface Answered {
  part: Part;
  model: string;
  reused: number;
  /** It was asked nothing this time, so a change in the model cannot show. */
  isOld: boolean;
  /** Answers for which a fallback stood in. */
  standIns: number;
  rows: ScoredAnswer[][];
}

const NO_MISTAKES = Object.freeze([]);
const NOTHING_NEW = "No answer is new: all were on record. --fresh asks again.";
const FOR_REVIEW = { code: "review", message: "It was marked for review." };

/**
 * How often a prompt or a runnable is right on labelled rows. The schema is the scorer. Answers
 * on record in the engine's store are reused, so it pays only for new rows and models.
 * It throws where there is no score: on faulty labels, an outage or a spent budget.
 *
 * @example
 * const output = z.object({ mood: z.enum(["good", "bad"]) });
 * const report = await evaluate({ prompt: "Which mood? {text}", output }, "labels.csv", {
 *   models: ["openai/gpt-6-luna", "openai/gpt-6.1-sol"],
 *   minAccuracy: 0.9,
 * });
 * console.log(report.passed, formatEvaluation(report));
 */
export async function evaluate(
  target: EvalTarget,
  labels: string | readonly LabelInput[],
  options: EvalOptions = {},
): Promise<EvalReport> {
  const engine = options.engine ?? createEngine();
  try {
    return await carryOut(engine, await planOf(engine, target, labels, options), options);
  } finally {
    if (!options.engine) await engine.close();
  }
}

async function carryOut(engine: Engine, plan: Plan, options: EvalOptions): Promise<EvalReport> {
  const { labels, parts, judges, judge, baseline } = plan;
  const { repeat: repeats = 1, minAccuracy, onNote } = options;
  for (const warning of labels.warnings) onNote?.({ warning });
  const run = partRunner(engine, judge ? [...parts, judge] : parts, options);

  const answered: Answered[] = [];
  let waiting: unknown;
  for (const part of parts) {
    try {
      const { calls } = part.usage;
      const answers = answersOf(part, await run(part, plan.work), labels.rows.length, options);
      answered.push({ ...answers, isOld: calls > 0 && calls === part.usage.calls });
    } catch (error) {
      // All the models' batches wait at once, unless one may need what another gives back.
      if (!isRunError(error) || error.code !== "waiting" || options.budget) throw error;
      waiting ??= error;
    }
  }
  if (waiting) throw waiting;

  for (const [at, label] of judges ? labels.rows.entries() : []) {
    const outputs = answered.flatMap(({ rows }) => rows[at]?.map(({ output }) => output) ?? []);
    for (const output of [...outputs, ...(baseline?.answers[label.key] ?? [])])
      judges?.collect(label, output);
  }
  // A judge's failure says nothing of the answer, so it is tried again.
  const isJudged =
    judge && (await judges?.settle((work) => run(judge, work, true), options.concurrency));

  const measured = answered.map((one) => resultOf(one, plan, repeats));
  const results = measured.map((result) => ({ ...result, beatenBy: beatenBy(result, measured) }));

  const [first, ...later] = answered.map(sideOf) as [Side, ...Side[]];
  const earlier = baseline ? baselineSide(plan) : later.length > 0 ? first : undefined;
  const comparison = earlier && pairedTest(later.at(-1) ?? first, earlier);
  const gates = answered.flatMap((one, at) => {
    const isCompared = baseline && earlier && comparison && one === answered.at(-1);
    return [
      ...(minAccuracy === undefined
        ? []
        : [accuracyGate(results[at] as Summary["results"][number], minAccuracy)]),
      ...(isCompared ? [regressionGate(comparison, earlier)] : []),
    ].map((gate) => (one.isOld ? { ...gate, message: `${gate.message} ${NOTHING_NEW}` } : gate));
  });

  const summary: Summary = {
    ...(labels.path && { labels: labels.path }),
    rows: labels.rows.length,
    repeats,
    results,
    ...(comparison && { comparison }),
    ...(isJudged && { judge: { run: judge.id, usage: judge.usage } }),
    gates,
    passed: gates.every(({ passed }) => passed),
    warnings: [
      ...labels.warnings,
      ...answered.flatMap(standInNote),
      ...answered.flatMap(acceptedNote),
    ],
  };
  const rows = labels.rows.map((label, at) => ({
    label,
    answers: answered.map(({ rows }) => rows[at] ?? []),
  }));
  return storeEvaluation(engine, summary, { rows, labels: plan.file }, options.meta);
}

function answersOf(part: Part, result: BatchResult, count: number, options: EvalOptions) {
  const rows = Array.from({ length: count }, (): ScoredAnswer[] => []);
  const models = new Set<string>();
  const fallbacks = [options.fallback ?? []].flat().map(nameOf);
  const isStandIn = (model: string) => model !== part.name && fallbacks.includes(model);
  let standIns = 0;
  for (const row of result.rows) {
    if (row.record?.models.some(isStandIn)) standIns++;
    rows[row.index % count]?.push(answerOf(row, options));
    for (const model of row.record?.models ?? []) models.add(model);
  }
  // Where no model was chosen, the target's own are only known now.
  const model = part.model ? part.name : [...models].sort().join(" + ") || "no model";
  return { part, model, reused: result.counts.reused, standIns, rows };
}

function answerOf({ output, error, status, record }: Row, { answer }: EvalOptions): ScoredAnswer {
  const { step = "", usage, seconds = 0 } = record ?? {};
  const usd = usage?.usd ?? null;
  const scored: ScoredAnswer = { right: false, mistakes: NO_MISTAKES, step, usd, seconds };
  if (error || status === "review") scored.error = error ?? FOR_REVIEW;
  // As JSON, which is how it is stored and how its label is written.
  else scored.output = plainJson(answer ? answer(output as never) : output) ?? null;
  return scored;
}

/** Scores one model's answers in place, and adds them up. */
function resultOf({ part, model, reused, rows }: Answered, plan: Plan, repeats: number) {
  const { labels, scoring, judges, by } = plan;
  const { add, figures } = measurer(labels.rows, scoring, by);

  for (const [at, label] of labels.rows.entries()) {
    for (const answer of rows[at] ?? []) {
      const score = scoring.score(label.expected, answer.output, judges?.verdictsOn(label));
      add(at, score, answer.error !== undefined);
      answer.right = score.right;
      if (!score.right && !answer.error) answer.mistakes = score.mistakes;
    }
  }

  const { id: run, usage } = part;
  const changed = repeats > 1 && { changed: changedShare(rows, scoring) };
  return { model, run, reused, usage, ...effortOf(rows), ...figures(), ...changed };
}

function sideOf({ model, rows }: Answered): Side {
  const share = (answers: ScoredAnswer[]) =>
    answers.filter(({ right }) => right).length / answers.length;
  return { name: model, rights: rows.map(share) };
}

function baselineSide({ baseline, labels, scoring, judges }: Plan): Side {
  const { name = "", answers = {}, repeats = 1 } = baseline ?? {};
  const rights = labels.rows.map((label) => {
    const isRight = (output: unknown) =>
      scoring.score(label.expected, output, judges?.verdictsOn(label)).right;
    const outputs = answers[label.key];
    return outputs && outputs.filter(isRight).length / repeats;
  });
  return { name, rights };
}

function standInNote({ model, standIns }: Answered): string[] {
  return standIns > 0 ? [`A fallback gave ${plural(standIns, "answer")} for ${model}.`] : [];
}

/** A policy gives no answer where it is in doubt, and what counts is how right the rest are. */
function acceptedNote({ model, rows }: Answered): string[] {
  const answers = rows.flat();
  const doubtful = answers.filter(({ error }) => error === FOR_REVIEW).length;
  if (doubtful === 0) return [];

  const accepted = answers.filter(({ error }) => !error);
  const share = wilson(accepted.filter(({ right }) => right).length, accepted.length);
  const marked = `${model} marked ${plural(doubtful, "row")} for review, and those count as failed.`;
  return [
    accepted.length > 0 ? `${marked} Of those it accepted, ${shareText(share)} are right.` : marked,
  ];
}
