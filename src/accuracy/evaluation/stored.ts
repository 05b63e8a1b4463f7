import { type Engine, RunError, workflow } from "../../api.js";
import { fromErrorData, invalidInput } from "../../kit.js";
import type { LabelOptions } from "../labels/types.js";
import type { EvalReport, EvalResult, EvalRow, Summary } from "./types.js";

/** The name under which `engine.list` finds stored evaluations. */
export const EVALUATION = "eval-report";

const ROWS_IN_A_STEP = 500;

/** A stored report with all its rows, the right ones too. */
export interface Evaluation {
  report: EvalReport;
  rows: EvalRow[];
  /** Where the labels came from a file: what `saveLabel` takes to correct one. */
  labels?: { path: string; options: LabelOptions };
}

/**
 * Scores are a run of their own. The runs that hold the answers go on growing with the labels,
 * and what was once reported must stay as it was.
 */
export async function storeEvaluation(
  engine: Engine,
  summary: Summary,
  { rows, labels }: Omit<Evaluation, "report">,
  meta: unknown,
) {
  const keep = workflow({
    name: EVALUATION,
    async run(ctx) {
      for (let from = 0; from < rows.length; from += ROWS_IN_A_STEP) {
        await ctx.step("rows", from, () => JSON.stringify(rows.slice(from, from + ROWS_IN_A_STEP)));
      }
      return summary;
    },
  });

  const result = await engine.run(keep, { labels }, { meta });
  if ("error" in result) throw fromErrorData(result.error);
  return reportOf(result.id, summary, rows);
}

/**
 * A stored evaluation with all its rows. `id` is a report's `run`. Given that of one of its
 * results, this reads the latest evaluation that used that run.
 *
 * @example
 * const { report, rows } = await readEvaluation(engine, "4f0c2a91be");
 * console.log(report.results[0]?.accuracy, rows.filter((row) => !row.answers[0]?.[0]?.right));
 */
export async function readEvaluation(engine: Engine, id: string): Promise<Evaluation> {
  const [latest] = await evaluationsOf(engine, id);
  return read(engine, latest as string);
}

/** The evaluation with this id, or else those that used this run's answers, newest first. */
export async function evaluationsOf(engine: Engine, id: string): Promise<string[]> {
  if ((await engine.started(id)).runnable === EVALUATION) return [id];

  const found: string[] = [];
  const query = { runnable: EVALUATION, status: "completed", limit: Infinity } as const;
  for (const stored of await engine.list(query)) {
    const { results } = await summaryOf(engine, stored.id);
    if (results?.some(({ run }) => run === id)) found.push(stored.id);
  }
  if (found.length > 0) return found;
  throw new RunError("not_found", `Run ${id} is no part of a finished evaluation.`);
}

async function summaryOf(engine: Engine, id: string): Promise<Summary> {
  const result = await engine.get(id);
  if (result.status === "completed") return (result.output ?? {}) as Summary;
  throw invalidInput(
    `The evaluation ${id} was not stored whole. Run it again: that costs nothing.`,
  );
}

async function read(engine: Engine, id: string): Promise<Evaluation> {
  const summary = await summaryOf(engine, id);
  const rows: EvalRow[] = [];
  for await (const entry of engine.events(id, { type: "step.ended", follow: false })) {
    if (entry.type === "step.ended") rows.push(...JSON.parse(entry.data.value as string));
  }
  const { labels } = (await engine.started(id)).input as Pick<Evaluation, "labels">;
  return { report: reportOf(id, summary, rows), rows, labels };
}

function reportOf(run: string, summary: Summary, rows: EvalRow[]): EvalReport {
  const results = summary.results.map((figures, at) => {
    const result: EvalResult = { ...figures, wrong: [], answers: {} };
    for (const { label, answers } of rows) {
      const own = answers[at] ?? [];
      result.answers[label.key] = own.filter(({ error }) => !error).map(({ output }) => output);

      const { key, line, id, input, expected } = label;
      for (const { right, output: got, error, mistakes, step } of own) {
        if (!right)
          result.wrong.push({ key, line, id, input, expected, got, error, mistakes, step });
      }
    }
    return result;
  });
  return { run, ...summary, results };
}
