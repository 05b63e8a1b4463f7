import type { Message, ModelReply } from "../../api.js";
import { type AttemptReport, messagesOf, type StepView, usageOf } from "../../journal.js";
import {
  describeIssue,
  formatCount,
  formatDuration,
  formatUsd,
  isRecord,
  oneLine,
  plural,
} from "../../kit.js";
import { valueText } from "./format.js";
import { MARKS, stepFacts, stepTitle, wasCutOff } from "./step-text.js";

const LABEL_WIDTH = 10;

/** A label with its text beside it. The bar shows where the text is, whatever it says. */
export function labelled(label: string, text: string): string {
  const margin = `\n${" ".repeat(LABEL_WIDTH)}│ `;
  return `${label.padEnd(LABEL_WIDTH - 1)} │ ${text.replaceAll("\n", margin)}`;
}

/** A step's title, then all that the journal has on it. */
export function stepLines(step: StepView, workedMs: number): string[] {
  if (step.kind === "model") return [callTitle(step, workedMs), ...callLines(step)];

  // An item that is a single step has no line of its own.
  const item = step.parent && isLoneStep(step.parent) ? `${stepTitle(step.parent)} ` : "";
  const number = step.kind === "item" ? "" : `#${step.seq} `;
  const kind = step.kind === "item" || step.kind === step.name ? [] : [step.kind];
  const facts = [...kind, ...stepFacts(step, workedMs)].join(" · ");
  const title = `${MARKS[step.status]} ${number}${oneLine(item + stepTitle(step))}  ${facts}`;

  // What an ask or agent was given and gave is in its model calls.
  const lines = [title];
  const { input } = step.started ?? {};
  const { value, error } = step.ended ?? {};
  const hasCalls = step.children.some((child) => child.kind === "model");
  if (input !== undefined && !hasCalls) lines.push(labelled("input", valueText(input)));
  if (value !== undefined && !hasCalls) lines.push(labelled("result", valueText(value)));
  if (error) lines.push(labelled("error", `${error.code}: ${error.message}`));
  return [...lines, ...noteLines(step)];
}

export function isLoneStep({ kind, children, notes }: StepView): boolean {
  return kind === "item" && children.length === 1 && notes.length === 0;
}

export function noteLines({ notes }: StepView): string[] {
  return notes.map((note) => {
    if (isRecord(note) && typeof note.warning === "string") {
      return labelled("warning", note.warning);
    }
    const isMessage = isRecord(note) && typeof note.message === "string";
    return labelled("note", valueText(isMessage ? note.message : note));
  });
}

function callTitle(step: StepView, workedMs: number): string {
  const { usd, inputTokens, outputTokens } = usageOf(step.spend);
  const { cachedInputTokens, reasoningTokens, assumed } = step.spend;
  const reply = step.ended?.value as ModelReply | undefined;
  const part = (count: number, what: string) => (count ? ` (${formatCount(count)} ${what})` : "");

  const facts = [
    step.started?.model,
    reply?.mode && `${reply.mode} mode`,
    `${formatCount(inputTokens)} in${part(cachedInputTokens, "cached")}`,
    `${formatCount(outputTokens)} out${part(reasoningTokens, "reasoning")}`,
    formatUsd(usd) + (assumed > 0 ? ` (${plural(assumed, "lost request")} at full price)` : ""),
    step.ended?.copied && "copied",
    formatDuration(workedMs),
  ];
  return `${MARKS[step.status]} #${step.seq} call  ${oneLine(facts.filter(Boolean).join(" · "))}`;
}

function callLines(step: StepView): string[] {
  const turn = Number(/\d+$/.exec(step.name));

  // A later call repeats the earlier ones, which stand right above it.
  const kept = step.started?.messages?.keep ?? 0;
  const messages = kept === 0 ? messagesOf(step) : (step.started?.messages?.add ?? []);
  const repeatsReply = kept > 0 && messages[0]?.role === "assistant";
  const lines = messages.slice(repeatsReply ? 1 : 0).flatMap((message) => messageLines(message));
  if (kept > 0) lines.unshift(`after ${plural(kept + Number(repeatsReply), "message")} from above`);

  for (const fault of step.retries) {
    lines.push(labelled(wasCutOff(fault) ? "stopped" : "retried", fault.message));
  }

  const reply = step.ended?.value as ModelReply | undefined;
  if (reply) lines.push(...messageLines({ ...reply, role: "assistant" }, "reply"));
  if (reply && !["stop", "tool_calls"].includes(reply.finish)) {
    lines.push(labelled("ended by", reply.finish));
  }
  if (step.ended?.error) lines.push(labelled("error", step.ended.error.message));

  const attempts = step.parent?.ended?.report?.attempts ?? [];
  return [...lines, ...attempts.filter((one) => one.turn === turn).flatMap(attemptLines)];
}

function attemptLines({ tool, repairs = [], rejected }: AttemptReport): string[] {
  const subject = tool === undefined ? "" : `arguments of ${tool}: `;
  const lines = repairs.map(({ kind, path, message }) =>
    labelled("repaired", `${subject}${describeIssue({ path, rule: kind, message })} (${kind})`),
  );
  if (!rejected) return lines;

  const reasons = [subject + rejected.code, ...rejected.issues.map(describeIssue)];
  return [...lines, labelled("rejected", reasons.join("\n"))];
}

function messageLines(message: Message, assistantLabel = "assistant"): string[] {
  switch (message.role) {
    case "system":
      return [labelled("system", message.text)];
    case "user":
      return message.parts.map((part) =>
        part.type === "text"
          ? labelled("user", part.text)
          : labelled("file", `${part.name ?? part.mediaType}, ${plural(part.data.length, "byte")}`),
      );
    case "assistant": {
      const { text, toolCalls = [] } = message;
      const calls = toolCalls.map((call) => labelled("calls", `${call.name} ${call.arguments}`));
      return text === "" && calls.length > 0 ? calls : [labelled(assistantLabel, text), ...calls];
    }
    case "tool":
      return message.results.map(({ name, text }) => labelled("tool", `${name}: ${text}`));
  }
}
