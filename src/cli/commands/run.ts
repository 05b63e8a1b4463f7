import { relative } from "node:path";
import type { Command } from "commander";
import { forBatch, isCrewResult } from "../../compat/index.js";
import { invalidInput } from "../../kit.js";
import {
  addBatchFlags,
  type BatchFlags,
  batchIdentity,
  batchOptionsOf,
  type StoredBatchOptions,
} from "../batch/flags.js";
import { addRunFlags, addTargetFlags, type RunFlags, repeated } from "../flags.js";
import { type InputFlags, runInput, splitPair } from "../input/run-input.js";
import {
  loadTarget,
  type TargetKind,
  type TargetOptions,
  targetKind,
  targetOptions,
} from "../input/target.js";
import { isInteractive, printValue } from "../output/print.js";
import type { Job, JobOrigin } from "../run/job.js";
import { startRun } from "../run/start.js";
import { addThreadFlags, type ThreadFlags, userOf } from "../run/thread.js";
import { sayingWhereItThrows } from "../run/thrown-at.js";

type RunOptions = TargetOptions & { target: string; batch?: StoredBatchOptions };

const EXAMPLES = `
Examples:
  surety run report.ts --input topic="heat pumps" --budget-usd 2
  surety run support.sr "My order never came"
  surety run helper.ts "And on Sunday?" --thread trip
  surety run ./my_crew --input topic=batteries
  surety run triage.ts --each tickets.csv --out sorted.xlsx`;

const KEPT_PRINTED_CHARS = 1_000_000;

const FLAGS_BY_KIND: Record<TargetKind, (keyof TargetOptions)[]> = {
  module: [],
  policy: [],
  sr: ["tools", "flow", "agent", "python", "allowCommand", "allowPrivate"],
  crew: ["tools", "crew", "python", "skipUnsupported", "allowPrivate"],
};

export function define(command: Command): void {
  command
    .argument(
      "<target>",
      "a module with a default export, a .sr file, a policy, or a crew's folder or script",
    )
    .argument("[text]", "the whole input, where that is a string")
    .option("-i, --input <key=value>", "one field of the input (repeatable)", repeated)
    .option("--input-file <path>", "the input as JSON or YAML, or as text; - reads stdin");

  addThreadFlags(command, "make it the next turn of this stored conversation");
  addTargetFlags(command)
    .option("--flow <name>", "start at this flow of a .sr file")
    .option("--agent <name>", "start at this agent of a .sr file")
    .addHelpText("after", EXAMPLES);

  addRunFlags(addBatchFlags(command))
    .option("--detach", "queue the run for a worker, and print its id")
    .action(run);
}

async function run(
  path: string,
  text: string | undefined,
  flags: RunFlags & InputFlags & TargetOptions & BatchFlags & ThreadFlags,
): Promise<void> {
  const kind = targetKind(path);
  for (const name of Object.values(FLAGS_BY_KIND).flat()) {
    if (flags[name] === undefined || FLAGS_BY_KIND[kind].includes(name)) continue;
    const flag = name.replace(/[A-Z]/, (letter) => `-${letter.toLowerCase()}`);
    throw invalidInput(`--${flag} does not apply to ${path}.`);
  }

  const thread = flags.thread === undefined ? undefined : { id: flags.thread, user: userOf(flags) };
  if (!thread && flags.user !== undefined) throw invalidInput("--user goes with --thread.");
  if (thread && (flags.each !== undefined || flags.onPlan)) {
    throw invalidInput("--thread takes one message now, so not a batch or a schedule.");
  }

  const hasInput = [text, flags.input, flags.inputFile, flags.each].some(
    (given) => given !== undefined,
  );
  const attended = isInteractive() && !flags.detach && !flags.onPlan && !thread;
  const conversation = kind === "sr" && !hasInput && attended ? true : undefined;

  const { tools, flow, agent, crew } = flags;
  const identity = { target: relative(".", path) || ".", flow, agent, crew, conversation };
  const options: RunOptions = { ...targetOptions(flags), ...identity };

  const each = batchOptionsOf(flags, [path, tools ?? []].flat());
  if (each) {
    const batch = { ...each, columns: sharedColumns(text, flags) };
    const start = {
      options: { ...options, batch },
      identity: { ...identity, ...batchIdentity(batch) },
    };
    return startRun({ command: "run", ...start, input: null }, flags);
  }

  if (flags.evidence) throw invalidInput("--evidence is for ask, or for a batch: add --each.");
  const input = ({ runnable }: Job) => runInput(runnable, text, flags, kind);
  await startRun({ command: "run", options, identity, input, thread }, flags);
}

/** In a batch, `--input` gives every row one more column. */
function sharedColumns(text: string | undefined, { input, inputFile }: InputFlags) {
  if (text !== undefined || inputFile !== undefined) {
    throw invalidInput(
      "With --each, the rows are the input. Add to every row with --input key=value.",
    );
  }
  return input && Object.fromEntries(input.map(splitPair));
}

export async function job({ batch, ...options }: RunOptions, origin: JobOrigin): Promise<Job> {
  const { hasModel } = origin;
  let printed = "";
  const relay = (text: string) => {
    printed = (printed + text).slice(-KEPT_PRINTED_CHARS);
    process.stdout.write(text);
  };
  const own = batch || origin.json ? undefined : relay;
  const runnable = await loadTarget(options.target, { ...options, hasModel, print: own });
  if (batch) {
    return (await import("../batch/job.js")).batchJob(forBatch(runnable), batch, origin);
  }

  const print = (output: unknown) => {
    const value = isCrewResult(output) ? output.raw : output;
    // A project's own Python has often printed its answer already.
    const isShown = typeof value === "string" ? printed.includes(value.trim()) : value === null;
    if (!printed || !isShown) printValue(value);
  };
  if (!options.conversation) return { ...sayingWhereItThrows(runnable), print };

  const { askTurn, isConversationTurn } = await import("../input/conversation.js");
  return {
    runnable,
    // Each reply was shown as it came.
    print() {},
    answer: (question, signal) =>
      isConversationTurn(question) ? askTurn(question, signal) : undefined,
  };
}
