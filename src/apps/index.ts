export {
  AnalysisTaskOutput,
  BriefingInput,
  type BriefingOptions,
  BriefingOutput,
  briefing,
  briefingHtml,
  CleanupTaskOutput,
  VisionTaskOutput,
} from "./briefing/index.js";
