import {
  describeIssues,
  isRunError,
  messageOf,
  setupError,
  stopsAllWork,
} from "../core/base/errors.js";
import { isRecord } from "../core/base/json.js";
import { compile } from "../core/schema/compile.js";
import { nestSchema } from "../core/schema/nest.js";
import type { CompiledSchema, JsonSchema } from "../core/schema/types.js";
import type { Scope } from "../core/steps/scope.js";
import type { Runnable } from "../core/steps/types.js";
import { read } from "../reply/read.js";
import { issuesOf } from "./contract.js";
import type { Dialogue } from "./protocol.js";
import { announce } from "./speaking.js";
import type { Toolset } from "./types.js";

/** The characters of a tool's result that a model sees, unless `maxToolOutput` says otherwise. */
export const MAX_TOOL_OUTPUT = 20_000;

export const NO_ARGUMENTS: JsonSchema = { type: "object", properties: {} };
const A_TASK: JsonSchema = { type: "string", description: "The task, with all that it needs" };

/** A runnable as a model is offered it. */
export interface OfferedTool {
  name: string;
  description: string;
  /** Always of an object, as providers demand. */
  arguments: CompiledSchema;
  /** The runnable's input is not an object, so it travels as the argument `input`. */
  wrapped: boolean;
  runnable: Runnable;
}

export type CallResult = { value: unknown } | { problem: string };

/** Providers allow only these characters in the name of a function. */
export function functionName(name: string): string {
  return name.replace(/[^a-zA-Z0-9_-]+/g, "_").slice(0, 64);
}

const offers = new WeakMap<Runnable, OfferedTool>();

function offer(runnable: Runnable): OfferedTool {
  let offered = offers.get(runnable);
  if (!offered) {
    const fallback = runnable.kind === "agent" ? A_TASK : NO_ARGUMENTS;
    const schema = compile(runnable.input ?? fallback);
    const wrapped = schema.json.type !== "object" && !isRecord(schema.json.properties);
    const description = runnable.description ?? runnable.name;
    const args = wrapped ? compile(wrapper(schema.json)) : schema;
    offered = {
      name: functionName(runnable.name),
      description,
      arguments: args,
      wrapped,
      runnable,
    };
    offers.set(runnable, offered);
  }
  return offered;
}

function wrapper(json: JsonSchema): JsonSchema {
  const $defs = {};
  const properties = { input: nestSchema(json, "input", $defs) };
  const defined = Object.keys($defs).length > 0 && { $defs };
  return { type: "object", properties, required: ["input"], ...defined };
}

/** The tools of one agent, by the name that the model calls them. */
export async function openToolbox(
  scope: Scope,
  given: (Runnable | Toolset)[],
): Promise<Map<string, OfferedTool>> {
  const toolbox = new Map<string, OfferedTool>();
  for (const each of given) {
    if (!isRecord(each) || !("invoke" in each || "tools" in each)) {
      throw setupError(
        `The tools of "${scope.name}" must be made by tool(), agent() or workflow().`,
      );
    }
    const runnables =
      "invoke" in each ? [each] : await scope.enter((ctx) => (each as Toolset).tools(ctx));
    for (const runnable of runnables as Runnable[]) {
      const offered = offer(runnable);
      if (toolbox.has(offered.name)) {
        throw setupError(`"${scope.name}" has two tools named ${offered.name}. Rename one.`);
      }
      toolbox.set(offered.name, offered);
    }
  }
  return toolbox;
}

/** Reads a call's arguments with the reader that answers go through, and lists its repairs. */
export async function readArguments(
  tool: OfferedTool,
  text: string,
  { report, turn }: Dialogue,
): Promise<{ input: unknown } | { problem: string }> {
  const result = await read(tool.arguments, text.trim() === "" ? "{}" : text);
  if (!result.ok) {
    const issues = issuesOf(result.error);
    report.attempts.push({ turn, tool: tool.name, rejected: { code: result.error.code, issues } });
    return { problem: `The arguments are not valid: ${describeIssues(issues)}` };
  }

  const { json, repairs } = result;
  if (repairs.length > 0) report.attempts.push({ turn, tool: tool.name, repairs });
  return { input: tool.wrapped ? (json as { input: unknown }).input : json };
}

/** A tool's failure is something for the model to work around, unless nothing could. */
export async function callTool(
  tool: OfferedTool,
  input: unknown,
  scope: Scope,
): Promise<CallResult> {
  const { runnable } = tool;
  const show = announce(scope, runnable.name, input);
  try {
    const whole = await scope.enter((ctx) => runnable.invoke(ctx, input as never));
    const value = runnable.forModel ? runnable.forModel(whole) : whole;
    show?.({ output: value && typeof value === "object" ? JSON.parse(resultText(value)) : value });
    return { value };
  } catch (error) {
    const modelIsDown = isRunError(error) && error.code === "provider";
    if (stopsAllWork(error) || modelIsDown || scope.signal.aborted) throw error;
    show?.({ error: messageOf(error) });
    return { problem: messageOf(error) };
  }
}

export function resultText(value: unknown): string {
  if (typeof value === "string") return value || "(empty)";
  const shown = (_key: string, item: unknown): unknown =>
    item instanceof Uint8Array ? `[${item.length} bytes]` : item;
  return JSON.stringify(value, shown) ?? "Done.";
}
