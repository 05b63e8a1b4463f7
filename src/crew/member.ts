import type { Toolset } from "../agent/types.js";
import { invalidInput } from "../base/errors.js";
import { isRecord } from "../base/json.js";
import { agent, workflow } from "../index.js";
import type { Check, Runnable } from "../runtime/types.js";
import type { Schema } from "../schema/types.js";
import { dateFormatFault } from "./date-format.js";
import { oneLine, snakeCase } from "./names.js";
import { fill } from "./placeholders.js";
import { persona, section } from "./prompts.js";
import type { CrewAgent, Inputs } from "./types.js";

const DEFAULT_MAX_ITER = 25;

const DELEGATIONS = [
  {
    name: "delegate_work_to_coworker",
    field: "task",
    description: "Hands a piece of work to a co-worker, and gives you the result.",
  },
  {
    name: "ask_question_to_coworker",
    field: "question",
    description: "Asks a co-worker a question, and gives you the answer.",
  },
];

/** An agent with its placeholders filled. */
export type Member = CrewAgent & { name: string };

export function checkAgent(given: unknown): void {
  if (!isRecord(given) || typeof given.role !== "string" || typeof given.goal !== "string") {
    throw invalidInput("A crew's agent is a plain object with a role and a goal, both text.");
  }
  const fault = typeof given.dateFormat === "string" && dateFormatFault(given.dateFormat);
  if (fault) throw invalidInput(fault);
}

export function memberOf(given: CrewAgent, inputs: Inputs): Member {
  return {
    ...given,
    name: given.name ?? (snakeCase(given.role).slice(0, 64) || "agent"),
    role: oneLine(fill(given.role, inputs)),
    goal: fill(given.goal, inputs),
    backstory: fill(given.backstory ?? "", inputs),
  };
}

/** The member as an agent of the core, for one piece of work. */
export function agentFor(
  member: Member,
  work: {
    tools: (Runnable | Toolset)[];
    output?: Schema;
    checks?: Check<unknown>[];
    attempts?: number;
  },
) {
  return agent({
    ...work,
    name: member.name,
    model: member.llm,
    instructions: member.useSystemPrompt === false ? undefined : persona(member),
    maxSteps: member.maxIter ?? DEFAULT_MAX_ITER,
    maxOutputTokens: member.maxTokens,
    temperature: member.temperature,
    budget: member.maxExecutionTime ? { seconds: member.maxExecutionTime } : undefined,
  });
}

/** What a member's prompt begins with. */
export function opening(member: Member): string[] {
  return member.useSystemPrompt === false ? [persona(member)] : [];
}

/** The two tools by which an agent calls on others. The co-worker is an enum of their roles. */
export function delegationTools(coworkers: Member[]): Runnable[] {
  if (coworkers.length === 0) return [];

  const roles = [...new Set(coworkers.map(({ role }) => role))];
  const roster = coworkers.map(({ role, goal }) => `- ${role}: ${oneLine(goal)}`).join("\n");

  // Workflows, not tools: a hand-over cut short by a crash goes on, with no doubt to ask about.
  return DELEGATIONS.map(({ name, field, description }) =>
    workflow({
      name,
      description: `${description} The co-workers and their goals:\n${roster}`,
      input: {
        type: "object",
        properties: {
          coworker: { type: "string", enum: roles },
          [field]: { type: "string" },
          context: {
            type: "string",
            description: "All that the co-worker needs to know. They see nothing else.",
          },
        },
        required: ["coworker", field, "context"],
      },
      async run(ctx, input) {
        const request = input as Record<string, string>;
        const member = coworkers.find(({ role }) => role === request.coworker) as Member;
        const prompt = [...opening(member), request[field], ...section("Context", request.context)];

        const helper = agentFor(member, { tools: member.tools ?? [] });
        return `${signature(member)}${await ctx.run(helper, prompt.join("\n\n"))}`;
      },
    }),
  );
}

export function isDelegation(tool: string | undefined): boolean {
  return DELEGATIONS.some(({ name }) => name === tool);
}

/** Opens a co-worker's answer. A resumed run has only the conversation to tell who took part. */
export function signature({ role }: Member): string {
  return `${role} answers:\n`;
}
