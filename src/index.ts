export { agent } from "./agent/agent.js";
export { type CodeAgentOptions, type CodeStep, codeAgent } from "./agent/code/code-agent.js";
export type { Agent, AgentOptions, Toolset, Transcript } from "./agent/types.js";
export {
  type ErrorCode,
  type Issue,
  JSONParseError,
  RunError,
  SchemaValidationError,
} from "./base/errors.js";
export { type ParseResult, parse } from "./contract/parse.js";
export { quoted } from "./contract/quoted.js";
export type { Repair } from "./contract/repair.js";
export { createEngine } from "./create-engine.js";
export { image } from "./documents/file.js";
export { ask } from "./engine/lone-ask.js";
export type { Engine, EngineOptions, RunResult, RunSummary } from "./engine/types.js";
export type { Entry } from "./journal/entries.js";
export { type LoadOptions, load } from "./load.js";
export type { FilePart, ModelSpec } from "./model/types.js";
export { tool } from "./runtime/tool.js";
export type {
  AskOptions,
  Budget,
  ChatMessage,
  Check,
  Context,
  Prompt,
  Question,
  Runnable,
  Usage,
} from "./runtime/types.js";
export { workflow } from "./runtime/workflow.js";
export type { Infer, Schema } from "./schema/types.js";
