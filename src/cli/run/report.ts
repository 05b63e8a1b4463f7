import type { ErrorData, RunResult } from "../../api.js";
import { clip, formatDuration, formatUsage, PROVIDER_BATCH } from "../../kit.js";
import { sayError } from "../exit.js";
import type { SessionFlags, StoreFlags } from "../flags.js";
import { exampleOf } from "../input/schema-shape.js";
import { commandLine } from "../output/command-line.js";
import { formatTime, indent, shellWord, valueText } from "../output/format.js";
import { printJson, printText, say } from "../output/print.js";

/** Says on stderr how a session ended, and what to type next. */
export function reportResult(result: RunResult, flags: SessionFlags, milliseconds: number): void {
  const { id, status, usage } = result;

  if (result.status === "failed") sayError(result.error.message);
  if (result.status === "waiting") say(describeQuestions(result, flags));
  if (flags.quiet) return;

  // Bad input that stopped the run before any call gets its one message and no more.
  const code = "error" in result ? result.error.code : undefined;
  if (code === "invalid_input" && usage.calls === 0) return;

  const state = code === "budget" ? "stopped" : status;
  say(`Run ${id} ${state} · ${formatUsage(usage)} · ${formatDuration(milliseconds)}`, "dim");
  for (const line of worstCaseNote(result)) say(line, "dim");
  if ("error" in result) say(nextStep(id, result.error, flags));
}

/** A few interrupted calls can outweigh all the others, which looks like a wrong bill. */
export function worstCaseNote(run: RunResult): string[] {
  const wasInterrupted = "error" in run && ["crashed", "cancelled"].includes(run.error.code);
  if (!wasInterrupted || !run.usage.usd) return [];
  return ["Any call that was in flight is counted at its worst case, so the bill may be lower."];
}

/** For a run that is left to the workers: its id goes to stdout, for a script to keep. */
export function reportQueued(result: RunResult, runnable: string, flags: SessionFlags): void {
  const { id, status } = result;
  if (flags.json) printJson(result);
  else printText(id);
  if (flags.quiet) return;

  const state = status === "queued" ? `queued for a worker that has ${runnable}` : status;
  say(`Run ${id} is ${state}. See it with: ${commandLine("show", id, flags)}`, "dim");
}

export function describeQuestions(
  { id, questions, waits = [], lookAt }: RunResult & { status: "waiting" },
  flags: StoreFlags,
): string {
  const described = questions.map((question) => {
    const which = questions.length > 1 ? ` --question ${shellWord(question.id)}` : "";
    const example = shellWord(JSON.stringify(exampleOf(question.schema)));
    const shown = question.show === undefined ? [] : indent(clip(valueText(question.show), 4000));
    return [
      `Waiting for an answer: ${question.question}`,
      shown,
      `Answer with: ${commandLine("answer", id, flags)} ${example}${which}`,
    ];
  });
  const names = clip([...new Set(waits.map(({ name }) => name))].join(", "), 200);
  const when = lookAt === undefined ? "" : ` after ${formatTime(lookAt)}`;
  const look = [
    `Waiting for: ${names}`,
    `Look again${when} with${names.includes(PROVIDER_BATCH) ? " the same command, or" : ""}: ${commandLine("resume", id, flags)}`,
  ];
  return [...described, ...(names ? [look] : [])]
    .map((lines) => lines.flat().join("\n"))
    .join("\n\n");
}

function nextStep(id: string, error: ErrorData, flags: StoreFlags): string {
  const resume = commandLine("resume", id, flags);
  switch (error.code) {
    case "budget":
      if (error.details?.account) {
        const raise = commandLine("account set", String(error.details.account), flags);
        const [when, per] = error.details.renewsAt
          ? ["Wait, or raise", " --per day|month"]
          : ["Raise", ""];
        return `Finished work is kept. ${when} the ceiling: ${raise} --budget-usd N${per}\nThen go on with: ${resume}`;
      }
      if (error.details?.scope) {
        return `That limit is set in the code. Raise it there, then go on with: ${resume}`;
      }
      return `Finished work is kept. Go on with a larger budget: ${resume} ${budgetFlag(error)} N`;
    case "changed":
      return `To reuse what still matches and run the rest: ${resume} --accept-changes`;
    case "cancelled":
      return `Finished work is kept. Go on with: ${resume}`;
    case "items_failed": {
      // A split batch has its steps in its parts.
      const show = commandLine("show", String(error.details?.part ?? id), flags);
      const review = commandLine("review", id, flags);
      return `See what went wrong: ${show} --failed\nRetry only those:    ${resume}\nOr answer them:      ${review}`;
    }
    default:
      return `See each step: ${commandLine("show", id, flags)}\nTry again:     ${resume}`;
  }
}

function budgetFlag({ details }: ErrorData): string {
  const unit = details?.unit;
  return unit === "tokens" || unit === "seconds" ? `--budget-${unit}` : "--budget-usd";
}
