import type { Entry } from "../../api.js";
import { type RunRecord, type RunView, type StepView, usageOf } from "../../journal.js";
import { formatDuration, formatUsage, formatUsd, oneLine, plural } from "../../kit.js";
import { type Color, paint } from "../output/print.js";
import {
  MARKS,
  stepFacts,
  stepPath,
  stepTitle,
  visibleChildren,
  wasCutOff,
} from "../output/step-text.js";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const COLORS: Record<StepView["status"], Color> = {
  running: "cyan",
  waiting: "yellow",
  completed: "green",
  failed: "red",
  stopped: "dim",
};

/** Finished steps beyond this many, under one parent, are counted instead of listed. */
const FINISHED_SHOWN = 5;

/** The step tree, cut to fit the terminal. A finished step's insides are folded away. */
export function treeLines(record: RunRecord, { began, last }: { began: number; last: boolean }) {
  const { view } = record;
  const now = Date.now();
  const width = process.stderr.columns || 80;
  const height = Math.max(4, (process.stderr.rows || 24) - 4);
  const lines: string[] = [];

  function addChildren(parent: StepView, depth: number): void {
    const children = visibleChildren(parent);
    const finished = children.filter((step) => step.status === "completed");
    const folded = new Set(finished.slice(0, -FINISHED_SHOWN));
    if (folded.size > 0) {
      lines.push(paint("dim", `${"  ".repeat(depth)}… ${plural(folded.size, "finished step")}`));
    }

    for (const step of children) {
      if (folded.has(step)) continue;
      lines.push(stepLine(step, depth, width, record.span(step, now).length));
      if (step.status !== "completed") addChildren(step, depth + 1);
    }
  }

  addChildren(view.root, 0);
  if (lines.length > height) {
    const cut = lines.splice(height - 1);
    lines.push(paint("dim", `… ${plural(cut.length, "more step")}`));
  }

  if (last) return view.ended?.error?.code === "invalid_input" ? [] : lines;
  return [...lines, paint("dim", oneLine(spendLine(view, now - began), width - 1))];
}

function stepLine(step: StepView, depth: number, width: number, workedMs: number): string {
  const spinner = SPINNER.charAt(Math.floor(Date.now() / 100) % SPINNER.length);
  const mark = step.status === "running" ? spinner : MARKS[step.status];

  const room = Math.max(10, width - depth * 2 - 3);
  const title = oneLine(stepTitle(step), room);
  const facts = oneLine(
    stepFacts(step, workedMs).join(" · "),
    Math.max(1, room - title.length - 2),
  );
  return `${"  ".repeat(depth)}${paint(COLORS[step.status], mark)} ${title}  ${paint("dim", facts)}`;
}

function spendLine(view: RunView, milliseconds: number): string {
  const usage = usageOf(view.root.spend);
  const limit = view.settings.budget?.usd;
  const of = limit !== undefined && usage.calls > 0 ? ` of ${formatUsd(limit)}` : "";
  return `${formatUsage(usage)}${of} · ${formatDuration(milliseconds)}`;
}

const HAS_A_LINE = new Set(["ask", "agent", "tool", "map"]);

/** What a log gets for an entry, where no tree can be drawn. */
export function entryLine(record: RunRecord, entry: Entry): string | undefined {
  const step = record.view.steps.get(entry.key);
  if (!step) return undefined;

  if (entry.type === "step.reopened" && entry.data.error && !wasCutOff(entry.data.error)) {
    return oneLine(`! ${stepPath(step)}  ${entry.data.error.message}`, 300);
  }

  // Bad input gets one message, which the end of the run gives.
  if (entry.type !== "step.ended" || entry.data.error?.code === "invalid_input") return undefined;
  if (!HAS_A_LINE.has(step.kind)) return undefined;
  const facts = stepFacts(step, record.span(step, entry.at).length).join(" · ");
  return `${MARKS[step.status]} ${oneLine(stepPath(step))}  ${oneLine(facts)}`;
}
