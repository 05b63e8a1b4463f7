import type { Context } from "../../core/steps/types.js";
import { abridge } from "../messages.js";
import type { CodeSettings } from "./settings.js";
import type { CodeStep } from "./types.js";

/** Characters of one part of a step that are noted. The journal holds all of it. */
const NOTED = 1000;

/** Tells the user and `onStep` of a step. Gives the text that `onStep` wants the model to see. */
export async function reportStep(
  ctx: Context,
  settings: CodeSettings,
  step: CodeStep,
): Promise<string | undefined> {
  const message = describe(step, settings);
  if (message) ctx.note({ message });

  const { onStep } = settings;
  if (!onStep) return undefined;
  return ctx.step("onStep", step.kind, async (inner) => {
    const shown = await onStep(step, inner);
    return typeof shown === "string" ? shown : undefined;
  });
}

function describe(step: CodeStep, { verbosityLevel, onText }: CodeSettings): string | undefined {
  if (verbosityLevel === 0 || step.kind === "answer") return undefined;
  const isDetailed = verbosityLevel === 2;
  if (step.kind === "plan") return isDetailed ? `Plan:\n${marked("  ", step.plan)}` : undefined;

  // What was streamed has been seen already.
  const { thought, code } = onText ? { thought: "", code: "" } : step;
  const lines = [
    `Step ${step.number}${thought && `: ${abridge(thought, NOTED)}`}`,
    isDetailed && marked("  > ", code),
    isDetailed && marked("  ", step.output),
    marked("  ! ", step.error ?? ""),
  ];
  return lines.filter(Boolean).join("\n");
}

function marked(mark: string, text: string): string {
  const lines = text ? abridge(text.trimEnd(), NOTED).split(/\r?\n/) : [];
  return lines.map((line) => mark + line).join("\n");
}
