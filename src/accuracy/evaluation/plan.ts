import { resolve } from "node:path";
import { type Engine, isRunError, type ModelSpec } from "../../api.js";
import { type Batch, findColumn } from "../../batch/index.js";
import { compile, invalidInput, plural } from "../../kit.js";
import { readLabels } from "../labels/read.js";
import type { LabelInput, Labels } from "../labels/types.js";
import { schemaOfValues } from "../score/inferred.js";
import { scorer } from "../score/scorer.js";
import { baselineOf, checkShared } from "./baseline.js";
import { judging } from "./judging.js";
import { checkEvaluation, type EvalOptions, type EvalTarget } from "./options.js";
import { nameOf, type Part, partFor } from "./parts.js";
import { askedBy, batchOf, exampleTest, labelOptionsOf } from "./target.js";

export type Plan = Awaited<ReturnType<typeof planOf>>;

/** Reads and checks all that an evaluation needs. It sends and writes nothing. */
export async function planOf(
  engine: Engine,
  target: EvalTarget,
  source: string | readonly LabelInput[],
  options: EvalOptions,
) {
  checkEvaluation(target, options);
  const reading = labelOptionsOf(target, options);
  const all = await readLabels(source, reading);
  const labels = scoredOf(all, target, options.limit);
  const by = (options.by ?? []).map((column) => sliceColumn(column, labels));

  const schema = reading.schema ?? schemaOfValues(all.rows.map(({ expected }) => expected));
  const scoring = scorer(schema, { compare: options.compare, labels: all.rows });
  const work = batchOf(target, labels, options);
  await work.check();

  const own = "invoke" in target ? undefined : target.model;
  const models = options.models?.length ? options.models : [own];
  const judges = judging(scoring, options.judge ?? models[0]);
  const prices = await pricesOf(engine, models, options);
  for (const model of judges?.models ?? []) await engine.model(model);

  const usual =
    models[0] && judges?.models.every(Boolean) !== false ? undefined : await usualModel(engine);
  const { id, fresh } = options;
  const asked = [askedBy(target), settingsOf(options)];

  const parts: Part[] = [];
  for (const [at, name] of namesOf(models, usual ?? "the default model").entries()) {
    const named = id && (models.length > 1 ? `${id}.${at + 1}` : id);
    const part = await partFor(engine, asked, { name, model: models[at], id: named, fresh });
    parts.push({ ...part, settings: { price: prices[at] } });
  }
  const judgeAsked = [asked, judges?.models.includes(undefined) ? usual : null];
  const judge = judges && (await partFor(engine, judgeAsked, { name: "the judge", fresh }));

  const last = parts.at(-1)?.name as string;
  const baseline = options.against ? await baselineOf(engine, options.against, last) : undefined;
  if (baseline) checkShared(baseline, labels, all);
  const { prompt, inputs, sheet } = reading;
  const stored = { schema: reading.schema && compile(reading.schema).json, prompt, inputs, sheet };
  const file = all.path === undefined ? undefined : { path: resolve(all.path), options: stored };
  return { labels, file, by, scoring, work, parts, judges, judge, baseline };
}

/** Those of a run's settings that change its answers. */
function settingsOf(options: EvalOptions) {
  const { version, maxOutputTokens, reasoning, providerOptions, fallback = [] } = options;
  const others = [fallback].flat().map(nameOf);
  return { version, maxOutputTokens, reasoning, providerOptions, fallback: others };
}

/** One `price` among several models is for those that have none. It would replace a known one. */
export async function pricesOf(
  engine: Engine,
  models: (ModelSpec | undefined)[],
  { price }: EvalOptions,
) {
  const known: boolean[] = [];
  // A key that is missing for the last model must not come to light after the first is paid.
  for (const model of models) known.push(Boolean(model && (await engine.model(model)).price));

  if (price && models.length > 1 && known.every(Boolean)) {
    throw invalidInput("Every model has a known price. Replace one with --price-of, or `prices`.");
  }
  return known.map((isKnown) => (isKnown && models.length > 1 ? undefined : price));
}

function scoredOf(labels: Labels, target: EvalTarget, limit?: number): Labels {
  const isExample = exampleTest(target, labels);
  const drawn = labels.rows.filter(({ chosen }) => !chosen);
  const rows = drawn.filter((row) => !isExample(row));
  if (rows.length === 0) {
    throw invalidInput("Every label is chosen, or an example. Only other rows can give a score.");
  }

  const leftOut = (count: number, what: string) =>
    count > 0 ? [`Left out ${plural(count, "row")} ${what}, which would bias the score.`] : [];
  const warnings = [
    ...labels.warnings,
    ...leftOut(labels.rows.length - drawn.length, "marked as chosen"),
    ...leftOut(drawn.length - rows.length, "among the examples"),
  ];
  return { ...labels, rows: rows.slice(0, limit), warnings };
}

function sliceColumn(name: string, { columns, rows }: Labels): string {
  const known = new Set(columns);
  for (const { other } of rows) for (const key in other) known.add(key);

  const column = findColumn(name, [...known]);
  if (column !== undefined) return column;
  const have = known.size > 0 ? `They have ${[...known].join(", ")}.` : "Their input is one text.";
  throw invalidInput(`The labels have no column "${name}" to slice by. ${have}`);
}

/** A runnable may name all its models, and so need no default. */
async function usualModel(engine: Engine): Promise<string | undefined> {
  try {
    return (await engine.model()).id;
  } catch (error) {
    if (!isRunError(error) || error.code !== "invalid_input") throw error;
    return undefined;
  }
}

/** A model that is given twice is asked twice, which shows what chance alone does. */
function namesOf(models: (ModelSpec | undefined)[], usual: string): string[] {
  const names = models.map((model) => (model ? nameOf(model) : usual));
  return names.map((name, at) => {
    const count = names.slice(0, at + 1).filter((other) => other === name).length;
    return count > 1 ? `${name} (${count})` : name;
  });
}

/**
 * The batch that an evaluation runs for each model. Its `runnable` replays a result's run.
 *
 * @example
 * const output = z.object({ mood: z.enum(["good", "bad"]) });
 * const { runnable } = await evaluationBatch({ prompt: "Which mood? {text}", output }, "labels.csv");
 */
export async function evaluationBatch(
  target: EvalTarget,
  source: string | readonly LabelInput[],
  options: EvalOptions = {},
): Promise<Batch> {
  const labels = await readLabels(source, labelOptionsOf(target, options));
  return batchOf(target, scoredOf(labels, target, options.limit), options);
}
