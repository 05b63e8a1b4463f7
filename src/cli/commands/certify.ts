import { type Command, Option } from "commander";
import type { CertifyFlags } from "../certify/run.js";
import {
  addContractFlags,
  addSeveralRunsFlags,
  positiveInteger,
  repeated,
  share,
} from "../flags.js";
import type { Meta } from "../run/job.js";

const EXAMPLES = `
Examples:
  surety certify "Which intent? {text}" --schema intent.json --labels labels.csv \\
    --max-error 0.05 --model learned --model openai/gpt-6-luna --out intent.policy.json
  surety run intent.policy.json --each tickets.csv --out sorted.csv`;

export function define(command: Command): void {
  const encoder = new Option("--encoder <name>", "compares texts by meaning (default: english)");
  command
    .argument("[prompt]", "what to ask; {name} stands for a column")
    .requiredOption("-s, --schema <schema>", "the answer's shape: x.json, x.ts:Export or x.sr:Name")
    .requiredOption(
      "--max-error <share>",
      "of accepted rows that may be wrong, such as 0.05",
      share,
    )
    .option("-o, --out <file>", "write the policy here, as NAME.policy.json");
  addContractFlags(command)
    .optionsGroup("Labels:")
    .option(
      "-l, --labels <file>",
      "a random sample with its right answers: JSONL, CSV, TSV or xlsx",
    )
    .option("--teacher <model>", "with no labels: certify agreement with this model")
    .option("--each <path>", "the work from which the teacher labels a sample")
    .option("--sample <count>", "rows for the teacher to label (default: 1000)", positiveInteger)
    .option("--sheet <name>", "the sheet of a workbook")
    .option("--compare <field=how>", "what counts as right, as in eval (repeatable)", repeated)
    .optionsGroup("Policy:")
    .option("--assurance <share>", "that the ceiling holds (default: 0.95)", share)
    .option("--no-examples", "never show a model the nearest labelled rows")
    .option(
      "--samples <count>",
      "answers from a model without probabilities (default: 3)",
      positiveInteger,
    )
    .addOption(encoder.choices(["english", "multilingual", "none"]))
    .option("--audit <share>", "of accepted rows to mark for a check (default: 0.02)", share)
    .option("--concurrency <count>", "rows at once (default: 8)", positiveInteger)
    .addHelpText("after", EXAMPLES);

  addSeveralRunsFlags(command, {
    model: "a stage, cheapest first (repeatable); learned, the default, is trained on the labels",
    json: "print the certificate as JSON",
  }).action(async (prompt: string | undefined, flags: CertifyFlags) =>
    (await import("../certify/run.js")).runCertify({ ...flags, prompt }),
  );
}

/** It has a run for each model, so to resume any of them is to repeat its command. */
export async function resume(meta: Meta, given: object): Promise<void> {
  const { repeatedFlags } = await import("../run/several.js");
  return (await import("../certify/run.js")).runCertify(repeatedFlags(meta, given));
}
