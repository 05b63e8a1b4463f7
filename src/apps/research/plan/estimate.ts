// Guesses, used to fit a plan and to hold money back. No figure from here reaches the output.

import { callsAtOnce, type ModelFacts, type Models, runsHere } from "../models.js";
import type { ResearchWorker } from "../types.js";
import { evidenceAWord } from "../workers/writer.js";
import type { Design } from "./design.js";

export type Estimate = { usd: number; tokens: number; seconds: number };

/** Tokens a second that a model reads and writes, and its seconds of delay for each call. */
const HOSTED = { read: 5000, write: 60, delay: 0.7 };
const LOCAL = { read: 60, write: 10, delay: 0 };
/** With no judge, a model only rewrites about this share of the text. */
const REWRITTEN = 0.25;
const ENTAILMENT_SECONDS_A_WORD = 0.015;
const REASONING_TOKENS_A_CALL = 400;

function modelWork(id: string, { words, depth }: Design, model: ModelFacts) {
  const sentences = Math.ceil(words / 20);
  const parts = Math.ceil(words / 300);

  switch (id) {
    case "content_synthesizer":
      return { calls: 1, input: runsHere(model) ? 900 : 3500, output: 250 };
    case "article_writer": {
      const input = (words * evidenceAWord(depth, model)) / 3.5 + parts * 400;
      return { calls: parts, input, output: words * 3.6 };
    }
    case "editor":
      return { calls: Math.ceil(sentences / 30), input: words * 1.8, output: words * 0.3 };
    case "fact_checker":
      // A local model reads the examples once.
      return {
        calls: sentences,
        input: sentences * (runsHere(model) ? 170 : 520),
        output: sentences * 14,
      };
    case "seo_optimizer":
      return { calls: 1, input: 350, output: 90 };
    default:
      return undefined;
  }
}

export function estimateOf(worker: ResearchWorker, design: Design, models: Models): Estimate {
  const { id, estimate: { usd = 0, seconds: own = 0 } = {} } = worker;
  const model =
    (id === "fact_checker" && models.judge) ||
    (design.cheap.includes(id) && models.cheap) ||
    models.main;

  const entails = id === "fact_checker" && !models.judge;
  const seconds = own + (entails ? design.words * ENTAILMENT_SECONDS_A_WORD : 0);
  const work = modelWork(id, { ...design, words: design.words * (entails ? REWRITTEN : 1) }, model);
  if (!work) return { usd, tokens: 0, seconds };

  const { calls, input } = work;
  const output = work.output + (model.reasoning ? calls * REASONING_TOKENS_A_CALL : 0);
  const price = model.price ?? { input: 0, output: 0 };
  const speed = runsHere(model) ? LOCAL : HOSTED;
  const busy = input / speed.read + output / speed.write + calls * speed.delay;

  return {
    usd: usd + (input * price.input + output * price.output) / 1e6,
    tokens: input + output,
    seconds: seconds + busy / Math.max(1, Math.min(calls, callsAtOnce(model))),
  };
}

/** Work done side by side takes the longest time and the sum of the costs. */
export function total(estimates: Estimate[], parallel = false): Estimate {
  const sum = (unit: keyof Estimate) => estimates.reduce((all, one) => all + one[unit], 0);
  const longest = Math.max(0, ...estimates.map(({ seconds }) => seconds));
  return { usd: sum("usd"), tokens: sum("tokens"), seconds: parallel ? longest : sum("seconds") };
}
