import { type Command, Option } from "commander";
import type { LabellingOptions, StartedLabelling } from "../../accuracy/index.js";
import type { SessionOptions } from "../../api.js";
import { formatUsage, invalidInput, messageOf } from "../../kit.js";
import {
  addContractFlags,
  addModelFlags,
  positiveInteger,
  type SessionFlags,
  sessionOptions,
  share,
} from "../flags.js";
import { loadSchema } from "../input/schema-file.js";
import { say } from "../output/print.js";
import { addPageFlags, type PageFlags } from "../review/flags.js";
import type { Meta } from "../run/job.js";
import { openEngine } from "../store.js";

type Flags = SessionFlags &
  PageFlags &
  Omit<LabellingOptions, "output" | "checks"> & { schema: string; check?: string[] };

const EXAMPLES = `
Examples:
  surety label "Which intent? {text}" --schema intent.json --each tickets.csv --sample 500 --out labels.jsonl
  surety label "Read this invoice" --schema invoice.json --each inbox --model openai/gpt-6-luna`;

export function define(command: Command): void {
  const encoder = new Option(
    "--encoder <name>",
    "finds the rows that teach most (default: english)",
  );
  command
    .argument("[prompt]", "what to ask; {name} stands for a column")
    .requiredOption("-s, --schema <schema>", "the answer's shape: x.json, x.ts:Export or x.sr:Name")
    .requiredOption("--each <path>", "draw from this CSV, TSV, xlsx or JSONL file, or folder")
    .option("--sheet <name>", "the sheet of that workbook")
    .option("--sample <count>", "rows to draw (default: as many as are advised)", positiveInteger)
    .option("-o, --out <file>", "the labels: JSONL, CSV or TSV", "labels.jsonl")
    .option("--max-error <share>", "the ceiling to gather labels for (default: 0.05)", share);
  addContractFlags(command, { attempts: false })
    .addOption(encoder.choices(["english", "multilingual"]))
    .addHelpText("after", EXAMPLES);

  addModelFlags(addPageFlags(command)).action(label);
  const model = command.options.find(({ long }) => long === "--model") as Option;
  model.description = "fills in a suggestion for each row; without it, no model is called";
}

async function label(prompt: string | undefined, flags: Flags): Promise<void> {
  const { openReview, startLabelling } = await import("../../accuracy/index.js");
  const { sayProgress, servePage } = await import("../review/page.js");
  const {
    each,
    sheet,
    sample,
    out,
    maxError,
    instructions,
    quoted,
    check: checks,
    encoder,
  } = flags;
  const asked = { prompt, output: await loadSchema(flags.schema), instructions, quoted, checks };
  const drawn = { each, sheet, sample, out, maxError, encoder };

  const engine = openEngine(flags);
  try {
    // A missing key is better told now than in the page.
    if (flags.model) await engine.model(flags.model);
    const labelling = await startLabelling(engine, { ...asked, ...drawn });
    for (const note of labelling.notes) say(note);
    sayProgress(await (await openReview(engine, labelling.id)).summary());

    const meanwhile = (signal: AbortSignal, onStart: () => void) =>
      suggest(labelling, flags, { signal, observe: onStart });
    const page = { ...flags, target: { output: asked.output } };
    await servePage(engine, labelling.id, page, flags.model ? meanwhile : undefined);
  } finally {
    await engine.close();
  }
}

/** People can label without suggestions, so nothing that goes wrong here stops the page. */
async function suggest(labelling: StartedLabelling, flags: Flags, own: SessionOptions) {
  const meta: Meta = { command: "label", options: {}, folder: process.cwd() };
  try {
    const result = await labelling.suggest({ ...sessionOptions(flags), ...own, meta });
    if (!result) return;
    const { done, failed, total } = result.counts;
    say(
      `${flags.model} suggested ${done - failed} of ${total}: ${formatUsage(result.usage)}`,
      "dim",
    );
    if (result.status === "failed") say(result.error.message, "yellow");
  } catch (error) {
    say(`No suggestions: ${messageOf(error)}`, "yellow");
  }
}

export async function resume(): Promise<void> {
  throw invalidInput("This run holds the suggestions for a sample. Repeat its label command.");
}
