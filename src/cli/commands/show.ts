import type { Command } from "commander";
import type { RunResult } from "../../api.js";
import { partsOf } from "../../batch/index.js";
import { RunRecord, type RunView, type StepView } from "../../journal.js";
import { formatUsage, formatUsd, invalidInput, plural } from "../../kit.js";
import type { StoreFlags } from "../flags.js";
import { formatTime, indent, valueText } from "../output/format.js";
import { printJson, printText } from "../output/print.js";
import { runsTable } from "../output/runs-table.js";
import { isLoneStep, labelled, noteLines, stepLines } from "../output/step-detail.js";
import { describeQuestions } from "../run/report.js";
import { withStore } from "../store.js";

interface ShowFlags extends StoreFlags {
  step?: string;
  failed?: boolean;
  all?: boolean;
  tree?: boolean;
  json?: boolean;
}

/** Steps listed under one parent, unless `--all` is given. */
const STEPS_SHOWN = 50;

export function define(command: Command): void {
  command
    .argument("<id>", "the run")
    .option("--step <step>", "only this step, by its name or number")
    .option("--failed", "only steps that failed")
    .option("--tree", "one line for each step, without prompts and replies")
    .option("--all", `every step, also where one has over ${STEPS_SHOWN} inside it`)
    .option("--json", "print the run result as JSON")
    .action(show);
}

async function show(id: string, flags: ShowFlags): Promise<void> {
  await withStore(flags, async (engine) => {
    // A split batch has its steps in its parts.
    const result = await engine.get(id);
    const parts = await partsOf(engine, id);
    if (flags.json) return printJson(result);

    const record = new RunRecord();
    for await (const entry of engine.events(id, { follow: false })) record.add(entry);
    const { view } = record;
    if (view.status === "running" && result.status !== "running") record.markCrashed();

    if (flags.step !== undefined) {
      return printSteps(record, stepsNamed(view, flags.step), "", flags);
    }

    printText(`${heading(view, result, flags).join("\n")}\n\n`);
    if (parts.length > 0) printText(`Its steps are in these runs:\n${runsTable(parts)}`);
    printSteps(record, view.root.children, "", flags);
    printText(`\n${ending(result, flags)}`);
  });
}

function heading(view: RunView, result: RunResult, flags: ShowFlags): string[] {
  const { budget = {}, model } = view.settings;
  const limits = [
    budget.usd === undefined ? [] : formatUsd(budget.usd),
    budget.tokens === undefined ? [] : plural(budget.tokens, "token"),
    budget.seconds === undefined ? [] : plural(budget.seconds, "second"),
  ].flat();

  const { assumed } = view.root.spend;
  const doubt =
    assumed > 0 ? ` (${plural(assumed, "call")} of unknown outcome, at full price)` : "";

  // An `ask` command's input is its prompt, which the step shows.
  const command = (view.started?.meta as { command?: string } | undefined)?.command;
  const input = flags.tree || command === "ask" ? undefined : view.started?.input;

  const facts = {
    started: formatTime(view.root.startedAt),
    "fork of": view.started?.forkOf,
    model,
    budget: limits.join(", "),
    spent: formatUsage(result.usage) + doubt,
    input: input === undefined ? undefined : valueText(input),
  };
  return [
    `Run ${result.id} · ${view.root.name} · ${result.status}`,
    ...Object.entries(facts).flatMap(([label, text]) => (text ? labelled(label, text) : [])),
    ...noteLines(view.root),
  ];
}

function ending(result: RunResult, flags: ShowFlags): string {
  if (result.status === "waiting") return describeQuestions(result, flags);
  if (result.status === "completed") return labelled("output", valueText(result.output));
  if ("error" in result) return labelled("error", `${result.error.code}: ${result.error.message}`);
  return `The run is ${result.status}.`;
}

function stepsNamed(view: RunView, name: string): StepView[] {
  const steps = [...view.steps.values()].filter(
    (step) =>
      step.parent &&
      (step.name === name ||
        step.key === name ||
        (step.kind !== "item" && String(step.seq) === name.replace(/^#/, ""))),
  );
  if (steps.length > 0) return steps;
  throw invalidInput(`This run has no step "${name}". --tree lists its steps with their numbers.`);
}

function printSteps(record: RunRecord, all: StepView[], margin: string, flags: ShowFlags): void {
  const steps = flags.failed ? all.filter(holdsFailure) : all;

  // Of a long list, the steps that went wrong are the ones worth the room.
  const byInterest = steps.toSorted((a, b) => Number(holdsFailure(b)) - Number(holdsFailure(a)));
  const isTurns = steps.some((step) => step.kind === "model");
  const shown = new Set(flags.all || isTurns ? steps : byInterest.slice(0, STEPS_SHOWN));

  for (const listed of steps) {
    if (!shown.has(listed) || (flags.tree && listed.kind === "model")) continue;

    const step = isLoneStep(listed) ? (listed.children[0] as StepView) : listed;
    const [title = "", ...details] = stepLines(step, record.span(step, Date.now()).length);
    const lines = flags.tree ? [title] : [title, ...details.map((detail) => indent(detail))];
    printText(indent(lines.join("\n"), margin));

    // All that is inside a failed step helps to explain it.
    const failed = flags.failed && !step.ended?.error;
    printSteps(record, step.children, `${margin}  `, { ...flags, failed });
  }

  const left = steps.length - shown.size;
  if (left > 0) printText(`${margin}… and ${plural(left, "more step")}; --all lists them`);
}

function holdsFailure(step: StepView): boolean {
  return step.status === "failed" || step.children.some(holdsFailure);
}
