// A support assistant over a company's handbook. Each answer quotes its sources, code checks each
// quote, and it says so when the handbook has no answer. Change a page, and the next answer follows.
//
//   surety chat examples/handbook/assistant.ts
//   surety serve examples/handbook/assistant.ts --budget-usd 0.05
//   surety mcp examples/handbook/assistant.ts
import { knowledge, memory } from "surety/knowledge";

const handbook = knowledge({ folders: [new URL("pages", import.meta.url)] });

const assistant = handbook.assistant({
  name: "handbook",
  description: "Answers questions about time off, travel and equipment",
  instructions: "You help our staff with the handbook. Be brief and friendly.",
  otherwise: "The handbook does not say. Please ask the people team.",
  unproven: "I could not back an answer with a quote. Please ask in other words.",
});

// What someone says about themselves is recalled in their later conversations.
export default memory().around(assistant);
