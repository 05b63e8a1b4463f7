import { JSONParseError, type RunError } from "../core/base/errors.js";
import { isRecord } from "../core/base/json.js";
import type { AttemptReport } from "../core/journal/entries.js";
import type { Message, ModelRequest, ToolCall } from "../core/model.js";
import { compile } from "../core/schema/compile.js";
import { nestSchema } from "../core/schema/nest.js";
import type { CompiledSchema, JsonSchema } from "../core/schema/types.js";
import { read } from "../reply/read.js";
import { truncatedError } from "./contract.js";
import { textOf, user } from "./messages.js";
import type { ModelTurn } from "./turns.js";

// For models without native tool calls: each turn is one JSON object, a call or the answer.

type Tools = NonNullable<ModelRequest["tools"]>;

const FINAL = "final_answer";

/** Only the envelope: arguments and answers are read by their own schemas, for exact feedback. */
const ENVELOPE: JsonSchema = {
  title: "Action",
  type: "object",
  properties: { tool: { type: "string" }, arguments: {}, answer: {} },
  required: ["tool"],
};

export function actionSchema(tools: Tools, output: CompiledSchema | undefined): JsonSchema {
  const $defs = {};
  const action = (tool: string, field: string, value: JsonSchema): JsonSchema => ({
    type: "object",
    properties: { tool: { type: "string", const: tool }, [field]: value },
    required: ["tool", field],
    additionalProperties: false,
  });

  const anyOf = [
    ...tools.map(({ name, input }) => action(name, "arguments", nestSchema(input, name, $defs))),
    action(FINAL, "answer", output ? nestSchema(output.json, FINAL, $defs) : { type: "string" }),
  ];
  return { anyOf, ...(Object.keys($defs).length > 0 && { $defs }) };
}

export function actionInstructions(tools: Tools): string {
  return [
    "You have these tools:",
    ...tools.map(({ name, description }) => `- ${name}: ${description}`),
    'To use one, reply {"tool": its name, "arguments": {...}}, and you will be given its result.',
    `When you know the answer, reply {"tool": "${FINAL}", "answer": ...}.`,
  ].join("\n");
}

export type Action =
  { call: ToolCall } | { answer: unknown; repairs: AttemptReport["repairs"] } | { error: RunError };

export async function readAction(turn: ModelTurn, number: number): Promise<Action> {
  const cutOff = turn.finish === "length";
  const finish = cutOff ? "length" : "stop";
  const result = await read(compile(ENVELOPE), turn.lifted ?? turn.text, { finish });
  if (!result.ok) return { error: cutOff ? truncatedError(turn) : result.error };

  const { tool, arguments: args = {}, answer } = result.json as Record<string, unknown>;
  if (tool !== FINAL) {
    return { call: { id: `call_${number}`, name: String(tool), arguments: JSON.stringify(args) } };
  }

  const given = answer === undefined && isRecord(args) ? args.answer : answer;
  if (given !== undefined) return { answer: given, repairs: result.repairs };
  const parseError = `${FINAL} has no "answer"`;
  return { error: new JSONParseError({ rawResponse: turn.text, parseError }) };
}

export function pickAnswer(partial: unknown): unknown {
  return isRecord(partial) ? partial.answer : undefined;
}

const plainTwins = new WeakMap<Message, Message>();

/** The conversation with its calls and results as plain text, for a request without tools. */
export function asPlainText(messages: Message[]): Message[] {
  return messages.map((message) => {
    const isCall = message.role === "assistant" && message.toolCalls;
    if (!isCall && message.role !== "tool") return message;

    const text = textOf(message);
    const twin = plainTwins.get(message) ?? (isCall ? { role: "assistant", text } : user(text));
    plainTwins.set(message, twin);
    return twin;
  });
}
