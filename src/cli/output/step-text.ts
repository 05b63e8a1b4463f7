import type { ErrorData } from "../../api.js";
import { itemTitle, type StepView, usageOf } from "../../journal.js";
import { formatCount, formatDuration, formatUsd, plural } from "../../kit.js";

export const MARKS: Record<StepView["status"], string> = {
  running: "…",
  waiting: "?",
  completed: "✓",
  failed: "✗",
  stopped: "■",
};

export function stepTitle(step: StepView): string {
  return step.kind === "item" ? `[${itemTitle(step)}]` : step.name;
}

/** Such as `research › [2] › search`. */
export function stepPath(step: StepView): string {
  const titles: string[] = [];
  for (let at: StepView | undefined = step; at?.parent; at = at.parent) {
    if (at.kind !== "model") titles.unshift(stepTitle(at));
  }
  return titles.join(" › ");
}

/** The steps inside this one, without its model calls, which its own facts sum up. */
export function visibleChildren(step: StepView): StepView[] {
  return step.children.filter((child) => child.kind !== "model");
}

/** Nothing was wrong with this request: its run was stopped while it was out. */
export function wasCutOff({ code }: ErrorData): boolean {
  return code === "cancelled" || code === "budget";
}

/** What is worth knowing about a step at a glance. */
export function stepFacts(step: StepView, workedMs: number): string[] {
  const facts: string[] = [];

  const count = step.started?.settings?.count;
  if (step.kind === "map" && typeof count === "number") {
    const done = step.children.filter((item) => item.status === "completed").length;
    facts.push(`${formatCount(step.status === "completed" ? count : done)}/${formatCount(count)}`);
  }

  if (step.ended?.error) facts.push(step.ended.error.code);
  const lastFault = step.children.at(-1)?.retries.at(-1);
  if (step.status === "running" && lastFault && !wasCutOff(lastFault)) facts.push("retrying");

  const attempts = step.ended?.report?.attempts.filter((one) => one.tool === undefined) ?? [];
  const repairs = attempts.at(-1)?.repairs?.length ?? 0;
  if (attempts.length > 1) facts.push(plural(attempts.length, "attempt"));
  if (repairs > 0) facts.push(plural(repairs, "repair"));

  const { usd, inputTokens, outputTokens, calls } = usageOf(step.spend);
  if (calls > 0) facts.push(plural(inputTokens + outputTokens, "token"));
  if (usd) facts.push(formatUsd(usd));

  facts.push(formatDuration(workedMs));
  return facts;
}
