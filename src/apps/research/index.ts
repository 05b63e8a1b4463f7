export { validateBrief } from "./brief.js";
export { researchHtml } from "./render/html.js";
export { estimateResearch, research } from "./research.js";
export { Brief } from "./schemas/brief.js";
export { FinalOutput } from "./schemas/output.js";
export {
  AgentState,
  Plan,
  PlanStep,
  Task,
  TaskBatch,
  WorkerInput,
  WorkerOutput,
} from "./schemas/work.js";
export { researchState } from "./state.js";
export type { ResearchOptions, ResearchWorker } from "./types.js";
