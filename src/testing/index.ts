export { replay } from "./replay.js";
export { type ScriptedModel, type ScriptedRequest, scripted } from "./scripted.js";
