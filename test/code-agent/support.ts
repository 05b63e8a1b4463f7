import { codeAgent, createEngine, tool } from "surety";
import { scripted } from "surety/testing";
import { z } from "zod";

export const js = (code) => `Thought: Next.\n\`\`\`js\n${code}\n\`\`\``;

/** A tool that doubles a number, and keeps the numbers that it was called with. */
export function doubler(options) {
  const calls = [];
  const double = tool({
    name: "double",
    description: "Doubles a number",
    input: z.object({ n: z.number() }),
    output: z.number(),
    onCrash: "retry",
    run(_ctx, { n }) {
      calls.push(n);
      if (n < 0) throw new Error("No negatives");
      return n * 2;
    },
    ...options,
  });
  return { double, calls };
}

/** Runs a code agent on scripted replies. `told` holds what was sent to it, message by message. */
export async function solve(replies, options, runOptions) {
  const steps = [];
  const agent = codeAgent({
    name: "coder",
    planningInterval: 0,
    onStep: (step) => void steps.push(step),
    ...options,
  });
  const model = scripted(Array.isArray(replies) ? { coder: replies } : replies);
  const engine = createEngine({ model });
  const run = await engine.run(agent, "Do the task", runOptions);

  const entries = [];
  for await (const entry of engine.events(run.id, { follow: false })) entries.push(entry);
  const told = entries
    .flatMap(({ data }) => data.messages?.add ?? [])
    .filter(({ role }) => role !== "assistant")
    .map(({ text, parts }) => text ?? parts[0].text);
  const warnings = entries.flatMap(
    ({ type, data }) => (type === "note" && data.value.warning) || [],
  );
  return { ...run, agent, engine, steps, told, warnings };
}

/** Runs each cell as a step, and gives what each one printed or how it failed. */
export async function runCells(cells, options) {
  const { steps } = await solve([...cells, "final_answer(0)"].map(js), options);
  return steps.slice(0, cells.length).map(({ output, error }) => error ?? output);
}
