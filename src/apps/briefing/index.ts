export { type BriefingOptions, briefing } from "./briefing.js";
export { briefingHtml } from "./render/html.js";
export {
  AnalysisTaskOutput,
  BriefingInput,
  BriefingOutput,
  CleanupTaskOutput,
  VisionTaskOutput,
} from "./schemas.js";
