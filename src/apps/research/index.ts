// What the server and the command line use. `surety/apps` exports less.

export { validateBrief } from "./brief.js";
export { researchHtml } from "./render/html.js";
export { estimateResearch, research } from "./research.js";
export { FinalOutput } from "./schemas/output.js";
export { AgentState, Plan } from "./schemas/work.js";
export { researchState } from "./state.js";
export type { ResearchOptions } from "./types.js";
