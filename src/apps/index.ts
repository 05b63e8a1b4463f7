export { briefing } from "./briefing/briefing.js";
export {
  AnalysisTaskOutput,
  BriefingInput,
  BriefingOutput,
  CleanupTaskOutput,
  VisionTaskOutput,
} from "./briefing/schemas.js";
export { research } from "./research/research.js";
export { Brief } from "./research/schemas/brief.js";
export { FinalOutput } from "./research/schemas/output.js";
export {
  AgentState,
  Plan,
  PlanStep,
  Task,
  TaskBatch,
  WorkerInput,
  WorkerOutput,
} from "./research/schemas/work.js";
export type { ResearchWorker } from "./research/types.js";
