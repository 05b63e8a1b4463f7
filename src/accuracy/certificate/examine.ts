import { partsOf } from "../confidence/parts.js";
import { LEARNED } from "../learned/classifier.js";
import { isFamiliar, type Look, looker, teach } from "../nearest/memory.js";
import { type Stages, stagesOf } from "../policy/stages.js";
import type { Certificate, Stage, StoredMemory, Task } from "../policy/types.js";
import type { Asked } from "./asking.js";
import { curveOf, fewestAccepted, type Goal, type Tally, walk } from "./cascade.js";
import type { Case } from "./cases.js";
import { choose } from "./choose.js";
import { acceptedLike, figuresOf, pointsOf, sharesOf, tradeOf } from "./figures.js";
import { forecaster } from "./forecast.js";
import type { CertifyOptions } from "./options.js";
import {
  type Arrangement,
  answer,
  arrangementsOf,
  type Draft,
  type Subject,
  trialOf,
  tryOut,
} from "./planning.js";
import { needOf, type Shortfall } from "./shortfall.js";
import { comfortable, labelsUntil, MOST_PLANNED, split } from "./split.js";

export interface Exam {
  task: Task;
  cases: Case[];
  fields: string[];
  models: Asked[];
  learns: boolean;
  goal: Goal;
}

type Found = { fallbacks: number } & (
  | { shortfall: Omit<Shortfall, keyof Goal> }
  | {
      figures: Omit<Certificate, keyof Goal | "fields" | "unchecked">;
      stages: Stage[];
      memory: StoredMemory;
    }
);

const SAMPLES = 3;
/** With fewer random rows to plan on, the chosen ones are used too. */
const FEWEST_PLANNED = 20;

/** Teaches and plans on some rows, and only then looks at the others, once. */
export async function examine(exam: Exam, options: CertifyOptions): Promise<Found> {
  const { task, cases, fields, models, learns, goal } = exam;
  const { signal, onSetup: onProgress, examples, samples = SAMPLES } = options;
  const { supply, teaching, calibration } = split(cases, learns, goal);
  const calibrationRows = calibration.length;
  const nothing = { calibrationRows, accepted: 0, stages: [] };
  if (calibrationRows < fewestAccepted(0, goal)) {
    const moreLabels = labelsUntil(supply, goal, (rows) => rows >= comfortable(goal));
    return {
      fallbacks: 0,
      shortfall: { ...nothing, reason: "labels", moreLabels, trade: [], curve: [] },
    };
  }

  const parts = partsOf(task.schema);
  const encoder = options.encoder === "none" ? undefined : (options.encoder ?? "english");
  const known = teaching.map((one) => one.known);
  const { memory, looks } = await teach(known, parts, { encoder, learns, signal, onProgress });
  if (teaching.some(({ warnings }) => warnings.length > 0)) memory.hasWarnings = true;
  const stages = stagesOf(task, memory, fields);
  const subjectOf = (one: Case, look: Look): Subject => {
    return { ...one, look, isFamiliar: isFamiliar(memory, look, one.warnings), answers: new Map() };
  };

  const taught = teaching.map((one, at) => subjectOf(one, looks[at] as Look));
  const random = taught.filter(({ counts }) => counts);
  const planning = random.length < FEWEST_PLANNED ? taught : random;
  const common = models.length > 0 ? planning.slice(0, MOST_PLANNED) : planning;

  const tried: Omit<Draft, "trust">[] = learns ? [{ model: LEARNED }] : [];
  // Chosen rows are harder or easier than the rest, which their signals mostly show.
  if (learns) await answer(taught, { model: LEARNED }, undefined, stages);
  for (const model of models)
    tried.push(await tryOut(common, model, stages, { examples, samples }));

  const arrangements = arrangementsOf(tried, taught, common, stages);
  const forecastOf = forecaster(calibrationRows, goal);
  const best = choose(arrangements, forecastOf);
  const curve = wholeCurve(best, planning, stages);
  const { sequence } = forecastOf(curve);

  const lookAt = looker(memory, parts, { onProgress });
  const tested: Subject[] = [];
  for (const one of calibration) tested.push(subjectOf(one, await lookAt(one.known.text, signal)));
  await answerAll(tested, best.stages, sequence[0] as number[], models, stages);
  const trials = tested.map((row) => trialOf(row, best.stages, stages));
  const passed = walk(sequence, trials, goal);

  const isFallback = ({ answers }: Subject) =>
    [...answers].some(([id, all]) => all.some(({ model = id }) => model !== id));
  const fallbacks = [...common, ...tested].filter(isFallback).length;
  const estimates = {
    trade: tradeOf(arrangements, { rows: calibrationRows, goal, passed }),
    curve: pointsOf(curve),
  };
  if (!passed) {
    return { fallbacks, shortfall: { ...nothing, ...needOf(exam, supply, curve), ...estimates } };
  }

  // A stage that accepted nothing still stays: those behind it were tested with its answers.
  const kept = best.stages.map(({ model, ...stage }, at) => ({
    model,
    spec: models.find(({ id }) => id === model)?.spec,
    threshold: passed.thresholds[at] as number,
    ...stage,
  }));
  const last = kept.at(-1) as Stage;
  const alone = arrangements.find(
    ({ family, stages }) => family === best.family && stages.length === 1,
  );
  const figures = {
    calibrationRows,
    acceptedRows: passed.accepted,
    wrongRows: passed.wrong,
    teachingRows: teaching.length,
    ...figuresOf(passed),
    unfamiliar: tested.filter((row) => !row.isFamiliar).length / calibrationRows,
    ...acceptedLike(trials, passed, parts),
    stages: sharesOf(best.stages, passed),
    dropped: tried.flatMap(({ model }) =>
      kept.some((stage) => stage.model === model) ? [] : model,
    ),
    ...(alone &&
      kept.length > 1 && {
        alone: {
          model: last.model,
          ...figuresOf(forecastOf(alone.curve).likely ?? alone.curve[0]),
        },
      }),
    ...estimates,
  };
  return { fallbacks, figures, stages: kept, memory: trimmed(memory, kept) };
}

/** On every row that all its stages have answered, which for `learned` alone is every row. */
function wholeCurve(
  { stages: drafts, caution }: Arrangement,
  rows: Subject[],
  stages: Stages,
): Tally[] {
  const isOneStage = drafts.length === 1 && drafts[0]?.model === LEARNED;
  const some = isOneStage ? rows : rows.slice(0, MOST_PLANNED);
  return curveOf(
    some.map((row) => trialOf(row, drafts, stages)),
    drafts.length,
    caution,
  );
}

/** A stage is paid only for the rows that reach it at the strictest thresholds that will be tested. */
async function answerAll(
  rows: Subject[],
  drafts: Draft[],
  strictest: number[],
  models: Asked[],
  stages: Stages,
) {
  let open = rows;
  for (const [at, draft] of drafts.entries()) {
    await answer(
      open,
      draft,
      models.find(({ id }) => id === draft.model),
      stages,
    );
    open = open.filter(
      (row) =>
        row.isFamiliar &&
        Number(trialOf(row, drafts, stages)[at]?.confidence) < Number(strictest[at]),
    );
  }
}

/** Without what only a dropped stage would need. */
function trimmed(memory: StoredMemory, stages: Stage[]): StoredMemory {
  const learns = stages.some(({ model }) => model === LEARNED);
  const shows = stages.some(({ examples }) => examples);
  const trim = (rows: StoredMemory["rows"]) =>
    rows.map((row) => ({
      ...row,
      asked: shows ? row.asked : undefined,
      weights: learns ? row.weights : undefined,
    }));
  return { ...memory, rows: trim(memory.rows), names: trim(memory.names) };
}
