import { isRunError } from "../../core/base/errors.js";
import { abridge, textOf } from "../messages.js";
import type { Dialogue } from "../protocol.js";
import { PLANNER, planRequest } from "./prompts.js";
import type { CodeSettings } from "./settings.js";

/** Characters that the planner reads: of the task, of each message, and of all the work. */
const TASK = 8000;
const MESSAGE = 1500;
const WORK = 12_000;

/** A failed plan is not worth failing the run for. */
const PASSING_FAULTS = new Set(["truncated", "check", "context_overflow"]);

/** Asks the planning model. It is no step of the agent's own, and runs no code. */
export function makePlan(
  { scope, log, steps }: Dialogue,
  settings: CodeSettings,
  signatures: string,
): Promise<string | undefined> {
  const { planner, maxSteps } = settings;

  // Known by its number alone, so that new wording of these prompts does not undo a resume.
  return scope.ctx.step("planning", steps + 1, async (ctx) => {
    const firstReply = log.findIndex(({ role }) => role === "assistant");
    const opening = firstReply === -1 ? log : log.slice(0, firstReply);
    const task = abridge(opening.map(textOf).join("\n\n"), TASK);
    const work = log.slice(opening.length).map((message) => abridge(textOf(message), MESSAGE));
    const left = maxSteps - (steps % maxSteps);
    const prompt = planRequest(task, signatures, work.join("\n\n").slice(-WORK), left);

    try {
      const { maxOutputTokens } = settings;
      const asked = { name: "plan", ...planner, instructions: PLANNER, prompt, maxOutputTokens };
      return await ctx.ask({ ...asked, identity: steps + 1, attempts: 1 });
    } catch (error) {
      if (!isRunError(error) || !PASSING_FAULTS.has(error.code)) throw error;
      ctx.note({ warning: `Going on without a plan. ${error.message}` });
      return undefined;
    }
  });
}
