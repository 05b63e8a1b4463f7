// surety run examples/crew/explainer.ts --input topic="heat pumps"
import { crew, task } from "surety/crew";
import { z } from "zod";

const analyst = { role: "Analyst of {topic}", goal: "Find the few facts that a newcomer needs" };
const writer = { role: "Writer", goal: "Explain things in plain words" };

const gather = task({
  name: "gather",
  description: "List three facts about {topic}.",
  expectedOutput: "Three facts, one sentence each.",
  agent: analyst,
  outputPydantic: z.object({ facts: z.array(z.string()).min(1).max(3) }),
});

const explain = task({
  name: "explain",
  description: "Use the facts to explain {topic} to a home owner.",
  expectedOutput: "One short paragraph.",
  agent: writer,
  guardrail: ({ raw }) => (raw.length <= 1200 ? [true] : [false, "Keep to one short paragraph."]),
  outputFile: "explainer.md",
});

export default crew({ name: "explainer", tasks: [gather, explain] });
