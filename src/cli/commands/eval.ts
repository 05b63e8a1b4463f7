import { type Command, Option } from "commander";
import type { EvalFlags } from "../eval/flags.js";
import {
  addContractFlags,
  addSeveralRunsFlags,
  addTargetFlags,
  positiveInteger,
  repeated,
  share,
  wholeNumber,
} from "../flags.js";
import { addExampleFlags } from "../input/examples.js";
import type { Job, Meta } from "../run/job.js";

const EXAMPLES = `
Examples:
  surety eval "Which intent? {text}" --schema intent.json --labels labels.csv \\
    --model openai/gpt-6-luna --model openai/gpt-6.1-sol
  surety eval invoice.ts --labels labels.jsonl --compare total=tolerance:0.01 --by country
  surety eval invoice.ts --labels labels.jsonl --against baseline.json --out junit.xml`;

const FORMATS = ["text", "markdown", "junit"];

export function define(command: Command): void {
  command
    .argument("[prompt or target]", "a prompt for --schema, or anything that `run` takes")
    .requiredOption(
      "-l, --labels <file>",
      "inputs with their right answers: JSONL, CSV, TSV or xlsx",
    )
    .option("--sheet <name>", "the sheet of that workbook")
    .option("-s, --schema <schema>", "the answer's shape: x.json, x.ts:Export or x.sr:Name");
  addContractFlags(command)
    .optionsGroup("Scoring:")
    .option(
      "--compare <field=how>",
      "exact, text, fuzzy, fuzzy:0.9, tolerance:0.01, ignore or judge:RUBRIC (repeatable)",
      repeated,
    )
    .option("--judge <model>", "marks judged fields (default: the first --model)")
    .option("--by <column>", "also give the accuracy for each of its values (repeatable)", repeated)
    .option("--repeat <count>", "ask each row this many times", positiveInteger)
    .option("--limit <count>", "only the first so many rows", positiveInteger)
    .option("--concurrency <count>", "rows at once (default: 8)", positiveInteger)
    .optionsGroup("Report and gates:")
    .addOption(new Option("--format <format>", "of the report").choices(FORMATS).conflicts("json"))
    .option("-o, --out <file>", "also save it as .json, .md, .xml or .txt (repeatable)", repeated)
    .option("--wrong <count>", "wrong rows to list for each model (default: 50)", wholeNumber)
    .option("--min-accuracy <share>", "exit with 1 if a model gets fewer rows right", share)
    .option("--against <run or report>", "compare, and exit with 1 if significantly worse")
    .addHelpText("after", EXAMPLES);

  addSeveralRunsFlags(addTargetFlags(addExampleFlags(command)), {
    model: "a model to score (repeatable)",
    json: "print the report as JSON",
  }).action(async (subject: string | undefined, flags: EvalFlags) =>
    (await import("../eval/run.js")).runEval({ ...flags, subject }),
  );
}

/** An evaluation is several runs, so to resume any of them is to repeat its command. */
export async function resume(meta: Meta, given: object): Promise<void> {
  const { repeatedFlags } = await import("../run/several.js");
  return (await import("../eval/run.js")).runEval(repeatedFlags(meta, given));
}

/** One model's answers, for `replay`. */
export async function job(flags: EvalFlags): Promise<Job> {
  const { evaluationBatch } = await import("../../accuracy/index.js");
  const { target, options } = await (await import("../eval/flags.js")).evaluationOf(flags);
  return { runnable: (await evaluationBatch(target, flags.labels, options)).runnable };
}
