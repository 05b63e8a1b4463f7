import { type ModelSpec, workflow } from "../../api.js";
import { type Batch, type BatchResult, batch } from "../../batch/index.js";
import { fromErrorData, shortHash } from "../../kit.js";
import type { Label } from "../labels/types.js";
import { isJudged } from "../score/comparison.js";
import { allFields } from "../score/fields.js";
import type { Scorer, Verdict, Verdicts } from "../score/scorer.js";
import { type JudgeInput, judge } from "./judge.js";
import { nameOf } from "./parts.js";

interface Question extends JudgeInput {
  field: string;
  rubric: string;
  model?: string;
}

/**
 * Scoring runs twice where a field is judged: once to collect the questions, and again with
 * their verdicts. So a value that several models gave is judged once, and alike for all.
 */
export function judging({ root, score }: Scorer, usual: ModelSpec | undefined) {
  const judges = new Map(
    allFields(root).flatMap(({ name, comparison }) => {
      if (!isJudged(comparison)) return [];
      return [[name, { rubric: comparison.judge, model: comparison.model ?? usual }] as const];
    }),
  );
  if (judges.size === 0) return undefined;

  const questions = new Map<string, Question>();
  const verdicts = new Map<string, Verdict>();

  function questionOf({ input }: Label, ...[{ name }, expected, got]: Parameters<Verdicts>) {
    const { rubric = "", model } = judges.get(name) ?? {};
    return { field: name, rubric, model: model && nameOf(model), input, expected, got };
  }

  const ask = workflow({
    name: "verdict",
    run(ctx, given) {
      const { field, rubric, input, expected, got } = given as Question;
      return ctx.run(judge({ rubric, model: judges.get(field)?.model }), { input, expected, got });
    },
  });

  return {
    models: [...new Set([...judges.values()].map(({ model }) => model))],

    collect(label: Label, output: unknown): void {
      score(label.expected, output, (...compared) => {
        const question = questionOf(label, ...compared);
        questions.set(shortHash(question), question);
        return { right: true };
      });
    },

    async settle(run: (work: Batch) => Promise<BatchResult>, concurrency?: number) {
      if (questions.size === 0) return false;
      const { rows } = await run(batch(ask, [...questions.values()], { concurrency }));
      for (const [index, key] of [...questions.keys()].entries()) {
        const { output, error } = rows.at(index) ?? {};
        if (error) {
          const message = `The judge gave no verdict, so there is no score yet. ${error.message}`;
          throw fromErrorData({ code: error.code, message });
        }
        verdicts.set(key, output as Verdict);
      }
      return true;
    },

    verdictsOn(label: Label): Verdicts {
      return (...compared) => verdicts.get(shortHash(questionOf(label, ...compared))) as Verdict;
    },
  };
}
