// The crew behind fixtures/. It takes every kind of step that a crew has, and uses all our wording.
// A released fixture is never made again; add one with: node test/crew/stored.js PREFIX
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { createEngine, tool } from "surety";
import { crew, task } from "surety/crew";
import { scripted } from "surety/testing";

const FACTS = { type: "object", properties: { fact: { type: "string" } }, required: ["fact"] };
const table = tool({ name: "table", onCrash: "retry", run: () => "High water at six" });

const analyst = { role: "Analyst of {topic}", goal: "Find", backstory: "Careful", name: "analyst" };
const writer = { role: "Writer", goal: "Explain", useSystemPrompt: false };
const job = (name, fields) =>
  task({ name, description: `${name} {topic}`, expectedOutput: "Text", agent: writer, ...fields });

export function notes(callback = () => {}) {
  return crew({
    name: "notes",
    planning: true,
    agents: [writer],
    beforeKickoffCallbacks: [callback],
    taskCallback: callback,
    tasks: [
      job("gather", {
        agent: { ...analyst, planning: true, injectDate: true, tools: [table] },
        promptContext: "For a harbour",
        inputFiles: { brief: fileURLToPath(new URL("fixtures/brief.txt", import.meta.url)) },
        outputJson: FACTS,
        guardrail: "Name a time",
      }),
      job("outline", { asyncExecution: true, markdown: true }),
      job("skipped", { condition: () => false }),
      job("draft", {
        agent: { role: "Editor", goal: "Lead", allowDelegation: true },
        humanInput: true,
      }),
      job("title"),
    ],
  });
}

export const managed = () =>
  crew({
    name: "managed",
    process: "hierarchical",
    managerLlm: "openai/mock",
    tasks: [job("draft", { humanInput: true }), job("title")],
  });

const handOver = scripted.call("delegate_work_to_coworker", {
  coworker: "Writer",
  task: "Write a line",
  context: "Tides",
});

const script = () => ({
  planning: [Object.fromEntries([1, 2, 3, 4, 5].map((n) => [`task_${n}`, `Plan ${n}`]))],
  plan: ["Read the table"],
  analyst: [scripted.call("table", {}), { fact: "Twice a day" }, { fact: "At six" }],
  guardrail: [{ valid: false, feedback: "No time" }, { valid: true }],
  writer: () => "A line",
  editor: [handOver, "First draft", "Second draft"],
  crew_manager: [handOver, "First draft", "Second draft"],
});

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const inputs = {
    topic: ["tides", { neap: true }],
    crewai_trigger_payload: "A storm warning",
    crew_chat_messages: [{ role: "user", content: "Hello" }],
  };
  for (const team of [notes(), managed()]) {
    const engine = createEngine({ model: scripted(script()) });
    const { id, questions } = await engine.run(team, inputs, { id: team.name });
    await engine.answer(id, questions[0].id, "Shorter");
    await engine.resume(id);
    writeFileSync(`${process.argv[2]}-${id}.jsonl`, await engine.export(id));
  }
}
