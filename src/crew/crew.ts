import { RunError } from "../base/errors.js";
import { isRecord } from "../base/json.js";
import { workflow } from "../index.js";
import type { Context, ScopeUsage } from "../runtime/types.js";
import { gistOf } from "./answer.js";
import {
  checkInputs,
  inputFaults,
  inputsJsonSchema,
  NOT_A_MAP,
  needsOf,
  schemaOf,
} from "./inputs.js";
import { kickoff } from "./kickoff.js";
import { lineUp } from "./lineup.js";
import { md5Key } from "./names.js";
import { runTasks } from "./process.js";
import type { Crew, CrewOptions, CrewOutput, Inputs, TaskOutput, TokenUsage } from "./types.js";

/**
 * Agents and tasks that run as one: in order, or under a manager.
 *
 * @example
 * const writer = { role: "Writer", goal: "Explain {topic}", llm: "openai/gpt-4.1-mini" };
 * const outline = task({ description: "Outline {topic}", expectedOutput: "A list", agent: writer });
 * const draft = task({ description: "Write it up", expectedOutput: "One page", agent: writer });
 * const { raw } = await crew({ tasks: [outline, draft] }).kickoff({ topic: "heat pumps" });
 */
export function crew(options: CrewOptions): Crew {
  const { name = "crew", description, tasks, project } = options;
  const { agents, slots } = lineUp(options);

  const working = slots.flatMap(({ agent, coworkers }) => [agent, ...coworkers]);
  const needs = needsOf(
    slots.map(({ name, task }) => ({ name, spec: task.spec })),
    working,
  );
  for (const [key, place] of project?.places ?? []) {
    if (needs.places.has(key)) needs.places.set(key, place);
  }

  const yearInputs = project?.yearInputs ?? [];
  const thisYear = () =>
    Object.fromEntries(yearInputs.map((key) => [key, String(new Date().getFullYear())]));
  const json = inputsJsonSchema(needs, { ...thisYear(), ...options.inputs });

  // A callback may add inputs, so then they can only be checked once it has run.
  const faultsOf = (given: unknown) => {
    if (!isRecord(given)) return [NOT_A_MAP];
    if (options.beforeKickoffCallbacks?.length) return [];
    return inputFaults(needs, { ...thisYear(), ...options.inputs, ...given });
  };

  const single = workflow({
    name,
    description,
    input: schemaOf(json, faultsOf),
    async run(ctx, given) {
      for (const warning of project?.warnings ?? []) ctx.note({ warning });

      const years = yearInputs.length > 0 ? await ctx.step("year", null, thisYear) : {};
      const stated = { ...years, ...options.inputs, ...(given as Inputs) };
      const inputs = await rewrite(ctx, "before_kickoff", stated, options.beforeKickoffCallbacks);
      checkInputs(needs, inputs);

      const tasksOutput = await runTasks(ctx, slots, inputs, options);
      const output = crewOutput(tasksOutput, await ctx.usage());
      return rewrite(ctx, "after_kickoff", output, options.afterKickoffCallbacks);
    },
  });

  const forEach = workflow({
    name: `${name}_for_each`,
    description,
    input: schemaOf({ type: "array", items: json }, (list) =>
      Array.isArray(list)
        ? list.flatMap((item, index) => faultsOf(item).map((fault) => `item ${index}: ${fault}`))
        : ["the input must be a list, with one map of placeholders for each run"],
    ),
    run: (ctx, list) =>
      ctx.map("inputs", list as Inputs[], (ctx, item) => ctx.run(single, item), { concurrency: 1 }),
  });

  return {
    ...single,
    agents,
    tasks,
    forModel: gistOf,
    forEach: { ...forEach, forModel: (outputs) => (outputs as CrewOutput[]).map(gistOf) },

    kickoff(inputs = {}, { inputFiles, ...run } = {}) {
      const files = { ...options.inputFiles, ...inputFiles };
      return kickoff(
        inputFiles ? crew({ ...options, inputFiles: files }) : single,
        inputs,
        tasks,
        run,
      );
    },
    kickoffForEach: (inputs, run) => kickoff(forEach, inputs, tasks, run),

    key: () =>
      md5Key([
        ...agents.map(({ role, goal, backstory }) => md5Key([role, goal, backstory ?? ""])),
        ...tasks.map((task) => task.key()),
      ]),
  };
}

/** Each callback may return a new value, or change the one it is given. */
async function rewrite<T extends object>(
  ctx: Context,
  name: string,
  value: T,
  callbacks: ((value: T) => unknown)[] = [],
): Promise<T> {
  let current = value;
  for (const callback of callbacks) {
    current = await ctx.step(name, current, async (_, input) => {
      const copy = structuredClone(input);
      const result = await callback(copy);
      return isRecord(result) ? (result as T) : copy;
    });
  }
  return current;
}

function crewOutput(tasksOutput: TaskOutput[], usage: ScopeUsage): CrewOutput {
  const last = tasksOutput.findLast(({ raw }) => raw !== "");
  if (!last) throw new RunError("error", "No task of the crew gave an answer.");

  const { raw, pydantic, jsonDict } = last;
  return { raw, pydantic, jsonDict, tasksOutput, tokenUsage: tokenUsage(usage) };
}

function tokenUsage(usage: ScopeUsage): TokenUsage {
  return {
    totalTokens: usage.inputTokens + usage.outputTokens,
    promptTokens: usage.inputTokens,
    cachedPromptTokens: usage.cachedInputTokens,
    completionTokens: usage.outputTokens,
    reasoningTokens: usage.reasoningTokens,
    cacheCreationTokens: usage.cacheWriteTokens,
    successfulRequests: usage.calls,
  };
}
