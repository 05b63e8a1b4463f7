import { fitTrust } from "../confidence/weigh.js";
import { LEARNED } from "../learned/classifier.js";
import type { Look } from "../nearest/memory.js";
import type { Judged, Stages } from "../policy/stages.js";
import type { Stage } from "../policy/types.js";
import type { Asked, Paid } from "./asking.js";
import { curveOf, NEVER, type Tally, type Trial } from "./cascade.js";
import type { Case } from "./cases.js";
import type { Candidate } from "./choose.js";

/** A labelled input on its way through the stages. */
export interface Subject extends Case {
  look: Look;
  isFamiliar: boolean;
  /** By model: its answer, and then any further samples. */
  answers: Map<string, Paid[]>;
}

export type Draft = Omit<Stage, "threshold">;
export type Arrangement = Omit<Candidate, "stages"> & { stages: Draft[]; caution: number };

/** How many rows are asked both with examples and without. */
const TRIED_BOTH_WAYS = 100;
/** Examples cost tokens, so their gain must stand this many standard deviations above chance. */
const CLEAR_GAIN = 1.3;
const CAUTIONS = [1, 2, 4, 8];
/** Where prices are unknown or nothing, each model is taken to cost this many times the one before. */
const DEARER = 5;

/** Gets a stage's answers to these rows. */
export async function answer(
  rows: Subject[],
  stage: Omit<Draft, "trust">,
  model: Asked | undefined,
  { guessed, examplesFor }: Stages,
): Promise<void> {
  const samples = stage.samples ?? 1;
  const requests = (model ? rows : []).flatMap(({ row, look }) => {
    const examples = stage.examples && examplesFor(look);
    return Array.from({ length: samples }, (_, sample) => ({ ...row, examples, sample }));
  });
  const paid = await model?.ask(requests);

  for (const [at, { answers, look }] of rows.entries()) {
    const own = paid?.slice(at * samples, (at + 1) * samples);
    answers.set(stage.model, own ?? [{ ...(await guessed(look)), usd: 0 }]);
  }
}

/** Finds out whether a model gains from examples and gives probabilities, and gets its answers. */
export async function tryOut(
  rows: Subject[],
  model: Asked,
  stages: Stages,
  wanted: { examples?: boolean; samples: number },
): Promise<Omit<Draft, "trust">> {
  const first = (row: Subject) => row.answers.get(model.id)?.[0];
  async function mistakesOf(examples?: true): Promise<number[]> {
    const some = rows.slice(0, TRIED_BOTH_WAYS);
    await answer(some, { model: model.id, examples }, model, stages);
    return some.map((row) => row.wrongIn(first(row)?.value).length);
  }

  async function examplesHelp(): Promise<boolean> {
    const without = await mistakesOf();
    if (without.filter(Boolean).length < 2) return false;
    const gains = (await mistakesOf(true)).map((count, at) =>
      Math.sign(Number(without[at]) - count),
    );
    const gain = gains.reduce((sum, one) => sum + one, 0);
    return gain > CLEAR_GAIN * Math.sqrt(gains.filter(Boolean).length);
  }

  const examples = (wanted.examples ?? (await examplesHelp())) || undefined;
  const stage = { model: model.id, examples };
  await answer(rows, stage, model, stages);

  const answered = rows.map(first).filter((one) => one?.value !== undefined);
  const withTokens = answered.filter((one) => one?.probabilities).length;
  if (withTokens > answered.length / 2) return { ...stage, probabilities: true };
  if (wanted.samples === 1) return stage;

  const sampled = { ...stage, samples: wanted.samples };
  await answer(rows, sampled, model, stages);
  return sampled;
}

function answersTo({ answers }: Subject, { model, samples = 1 }: Omit<Draft, "trust">) {
  return answers.get(model)?.slice(0, samples);
}

/** The stages' verdicts on a row, as far as it has their answers. */
function judged(row: Subject, drafts: Draft[], { judge }: Stages): Judged[] {
  const all: Judged[] = [];
  for (const draft of drafts) {
    const answers = answersTo(row, draft);
    if (!answers) break;
    all.push(judge(draft, answers, row.look, all));
  }
  return all;
}

/** As a policy would treat it: a strange row, a fallback or a refused request is the end. */
export function trialOf(row: Subject, drafts: Draft[], stages: Stages): Trial {
  const trial: Trial = [];
  for (const [at, verdict] of judged(row, drafts, stages).entries()) {
    const answers = answersTo(row, drafts[at] as Draft) as Paid[];
    const isEnd =
      !row.isFamiliar || verdict.isFallback || answers.some(({ isRefused }) => isRefused);
    trial.push({
      confidence: isEnd ? NEVER : verdict.standing,
      value: verdict.value,
      right: row.wrongIn(verdict.value).length === 0,
      usd: answers.reduce((sum, { usd }) => sum + usd, 0),
      repeats: row.repeats,
    });
    if (isEnd) break;
  }
  return trial;
}

/** Adds a stage behind others, with a scorer that knows what they said. */
function followedBy(
  earlier: Draft[],
  stage: Omit<Draft, "trust">,
  rows: Subject[],
  stages: Stages,
): Draft[] {
  const fitting = rows.flatMap((row) => {
    const answers = answersTo(row, stage);
    const { value, model = stage.model } = answers?.[0] ?? {};
    if (!answers || value === undefined || model !== stage.model) return [];
    const signals = stages.signalsOf(answers, row.look, judged(row, earlier, stages));
    return { signals, wrong: row.wrongIn(value) };
  });
  return [...earlier, { ...stage, trust: fitTrust(stages.parts, fitting) }];
}

/** Every way to leave stages out, with further samples and without, each judged on the same rows. */
export function arrangementsOf(
  tried: Omit<Draft, "trust">[],
  rows: Subject[],
  common: Subject[],
  stages: Stages,
): Arrangement[] {
  function chains(all: typeof tried): Draft[][] {
    const found: Draft[][] = [];
    for (const stage of all) {
      found.push(...[[], ...found].map((chain) => followedBy(chain, stage, rows, stages)));
    }
    return found;
  }
  const isSampled = (chain: typeof tried) => chain.some(({ samples }) => samples);
  const once = chains(tried.map(({ samples: _samples, ...stage }) => stage));
  const sampled = isSampled(tried) ? chains(tried).filter(isSampled) : [];

  const prices = common.flatMap(({ answers }) =>
    [...answers.values()].flat().map(({ usd }) => usd),
  );
  const isPriced = prices.reduce((sum, usd) => sum + usd, 0) > 0;
  const rankOf = ({ model, samples = 1 }: Draft) =>
    model === LEARNED ? 0 : samples * DEARER ** tried.findIndex((one) => one.model === model);

  return [...once, ...sampled].flatMap((chain) => {
    const trials = common.map((row) => trialOf(row, chain, stages));
    const { model, samples } = chain.at(-1) as Draft;
    const costOf = (point: Tally) =>
      isPriced
        ? point.usd
        : chain.reduce(
            (sum, stage, at) => sum + rankOf(stage) * Number(point.stages[at]?.asked),
            0,
          );

    return (chain.length > 1 ? CAUTIONS : [1]).map((caution) => {
      const curve = curveOf(trials, chain.length, caution);
      return { family: `${model} ${samples}`, stages: chain, caution, curve, costOf };
    });
  });
}
