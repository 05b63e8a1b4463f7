import type { FilePart } from "../model/types.js";
import type { ChatMessage, Context } from "../runtime/types.js";
import { formatDate } from "./date-format.js";
import { chatHistory, TRIGGER_INPUT } from "./inputs.js";
import { opening } from "./member.js";
import type { Assignment } from "./perform.js";
import { hasInput, render } from "./placeholders.js";
import { OWN_PLAN, persona, section, taskPrompt } from "./prompts.js";
import type { TaskAnswer } from "./types.js";

export type Conversation = (string | FilePart | ChatMessage)[];

/** The task, with its context and files, and the agent's own plan if it makes one. */
export async function firstPrompt(
  ctx: Context,
  job: Assignment,
  blank: TaskAnswer,
): Promise<Conversation> {
  const { task, member, inputs } = job;
  const { markdown, promptContext, allowCrewaiTriggerContext } = task.spec;

  const triggered = (allowCrewaiTriggerContext ?? job.leads) && hasInput(inputs, TRIGGER_INPUT);
  const chat = chatHistory(inputs).map(({ role, content }) => `${role}: ${content}`);
  const today =
    member.injectDate &&
    (await ctx.step("date", null, () => formatDate(new Date(), member.dateFormat)));

  const text = [
    ...opening(member),
    taskPrompt({ ...blank, markdown }),
    ...(today ? [`Today's date: ${today}`] : []),
    ...section(
      "The event that began this run",
      triggered ? render(inputs[TRIGGER_INPUT], TRIGGER_INPUT) : "",
    ),
    ...section("The conversation so far", chat.join("\n")),
    ...section("A plan for this task", job.plan),
    ...section("Background", promptContext),
    ...section("Context from earlier work", job.context),
  ].join("\n\n");
  const prompt = [text, ...job.files.flatMap(([name, file]) => [`The file "${name}":`, file])];
  if (!member.planning) return prompt;

  const tools = job.tools.map(({ name }) => name).join(", ");
  const plan = await ctx.ask({
    name: "plan",
    model: member.llm,
    instructions: member.useSystemPrompt === false ? undefined : persona(member),
    prompt: [...prompt, ...section("Your tools", tools), OWN_PLAN],
  });
  return [...prompt, ...section("Your plan", plan)];
}
