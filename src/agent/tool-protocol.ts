import { setupError } from "../core/base/errors.js";
import { shortHash } from "../core/base/hash.js";
import type { Message, Model, ModelRequest, ToolCall, ToolResult } from "../core/model.js";
import { withInstructions } from "../core/model.js";
import type { CompiledSchema } from "../core/schema/types.js";
import type { ChatMessage, Runnable } from "../core/steps/types.js";
import { read } from "../reply/read.js";
import { truncatedError } from "./contract.js";
import { filesWithPictures } from "./files.js";
import { abridge, assistant, textOf, user } from "./messages.js";
import type { Dialogue, Move, Protocol } from "./protocol.js";
import { type OnPartial, streamTo, whole } from "./stream.js";
import {
  callTool,
  functionName,
  MAX_TOOL_OUTPUT,
  NO_ARGUMENTS,
  type OfferedTool,
  readArguments,
  resultText,
} from "./toolbox.js";
import type { ModelTurn, TurnRequest } from "./turns.js";
import {
  actionInstructions,
  actionSchema,
  asPlainText,
  pickAnswer,
  readAction,
} from "./written-calls.js";

const CLOSING = "Now give your final answer as JSON, using what you have found.";

const handOvers = new WeakSet<object>();

/** Marks a conversation, which an agent then takes whatever input it usually has. */
export function handOver<T extends object>(conversation: T): T {
  handOvers.add(conversation);
  return conversation;
}

export function isHandOver(input: unknown): boolean {
  return handOvers.has(input as object);
}

export interface ToolProtocolOptions {
  toolbox: Map<string, OfferedTool>;
  handoffs: Runnable[];
  answerFrom: string[];
  output?: CompiledSchema;
  maxToolOutput?: number;
  onPartial?: OnPartial;
}

/**
 * An agent that acts by calling tools. A turn's format is `native`, `schema` for a model that
 * has no tool calls of its own, or `typed` for one sent the answer's schema and no tools.
 */
export function toolProtocol(options: ToolProtocolOptions): Protocol {
  const { toolbox, output, onPartial, maxToolOutput = MAX_TOOL_OUTPUT } = options;
  const handoffs = new Map(
    options.handoffs.map((target) => [functionName(`transfer_to_${target.name}`), target]),
  );
  const tools = describeTools(toolbox, handoffs);
  const answerFrom = options.answerFrom.map(functionName);
  const unknown = answerFrom.find((name) => !toolbox.has(name));
  if (unknown) throw setupError(`answerFrom names ${unknown}, but the agent has no such tool.`);
  const schema = output && { name: output.name, json: output.json };

  /** The model is done with its tools, and owes only the typed answer. */
  let closing = false;
  let actions: ModelRequest["schema"];
  const withActions = systemAddition(() => actionInstructions(tools));
  const withAnswerShape = systemAddition(
    () =>
      "When you have what you need, answer with JSON alone, following this schema:\n" +
      JSON.stringify(output?.json),
  );

  function request(messages: Message[], { abilities }: Model, { attempt }: Dialogue): TurnRequest {
    const stream = streamTo(onPartial, attempt, output && whole);
    if (closing || tools.length === 0) {
      const format = tools.length > 0 ? "typed" : undefined;
      return { messages: asPlainText(messages), schema, format, stream };
    }
    if (!abilities.tools) {
      actions ??= { name: "Action", json: actionSchema(tools, output) };
      const picking = streamTo(onPartial, attempt, pickAnswer);
      const written = withActions(asPlainText(messages));
      return {
        messages: written,
        schema: actions,
        format: "schema",
        stream: picking,
        continues: true,
      };
    }
    // Many servers stop calling tools once they are given a schema to enforce.
    if (output && !abilities.toolsWithSchema) {
      return { messages: withAnswerShape(messages), tools, format: "native", stream };
    }
    return { messages, tools, schema, format: "native", stream };
  }

  async function readTurn(turn: ModelTurn, dialogue: Dialogue): Promise<Move> {
    if (turn.format === "schema") {
      const action = await readAction(turn, dialogue.turn);
      if ("error" in action) return { type: "malformed", error: action.error };
      if ("call" in action) return act({ text: "", toolCalls: [action.call] }, dialogue);
      const value = output ? action.answer : resultText(action.answer);
      return { type: "answer", candidate: { value, repairs: action.repairs } };
    }

    if (turn.toolCalls?.length) {
      // Cut-off arguments could still be read, as a shorter list or text.
      if (turn.finish === "length") return { type: "malformed", error: truncatedError(turn) };
      return act(turn, dialogue);
    }

    const text = turn.lifted ?? turn.text;
    const unenforced = output && turn.format === "native" && turn.mode === undefined;
    const result = unenforced && turn.finish !== "length" ? await read(output, text) : undefined;
    // A check may want more facts, so the tools come back unless the shape is the trouble.
    closing = result?.ok === false;
    if (result?.ok === false && !text.includes("{")) {
      return { type: "acted", messages: [assistant(turn), user(CLOSING)], free: true };
    }
    return { type: "answer", candidate: { text } };
  }

  async function act(
    turn: Pick<ModelTurn, "text" | "toolCalls" | "carry">,
    dialogue: Dialogue,
  ): Promise<Move> {
    const calls = turn.toolCalls ?? [];
    const handoff = calls.find(({ name }) => handoffs.has(name));
    const { done, answers } = await runCalls(
      calls.filter(({ name }) => !handoffs.has(name)),
      dialogue,
    );

    function messagesWith(handoffResult: string): Message[] {
      const results = calls.map(
        (call) =>
          done.get(call) ?? { id: call.id, name: call.name, text: handoffResult, failed: true },
      );
      return [assistant(turn), { role: "tool", results }];
    }

    const candidateOf = (value: unknown) =>
      output && typeof value === "string" ? { text: value } : { value };

    const answering = calls.find((call) => answers.has(call));
    if (answering && !handoff) {
      const value = answers.get(answering);
      dialogue.quotable.push(resultText(value));
      const candidate = candidateOf(output ? value : resultText(value));
      return { type: "answer", candidate, reject: (words) => [...messagesWith(""), user(words)] };
    }

    if (!handoff) {
      const signatures = calls.map((call) =>
        shortHash([call.name, call.arguments, done.get(call)?.text]),
      );
      const messages = messagesWith("");
      return { type: "acted", messages, signatures, sources: messages.slice(1) };
    }

    const found: Message[] = done.size > 0 ? [{ role: "tool", results: [...done.values()] }] : [];
    const target = handoffs.get(handoff.name) as Runnable;
    const conversation = handOver(chatOf([...dialogue.messages, ...found]));
    const value = await dialogue.scope.enter((ctx) => target.invoke(ctx, conversation as never));
    const reject = (words: string): Message[] =>
      messagesWith(
        `${target.name} answered:\n${abridge(resultText(value), maxToolOutput)}\n\n${words}`,
      );
    return { type: "answer", candidate: candidateOf(value), reject };
  }

  async function runCalls(
    calls: ToolCall[],
    dialogue: Dialogue,
  ): Promise<{ done: Map<ToolCall, ToolResult>; answers: Map<ToolCall, unknown> }> {
    // All are read first, so that the steps begin in the order of the calls.
    const readings = [];
    for (const call of calls) {
      const tool = toolbox.get(call.name);
      const names = tools.map(({ name }) => name).join(", ");
      const unknown = { problem: `There is no tool named ${call.name}. The tools are: ${names}.` };
      readings.push({
        call,
        tool,
        ...(tool ? await readArguments(tool, call.arguments, dialogue) : unknown),
      });
    }

    const answers = new Map<ToolCall, unknown>();
    const entries = readings.map(async (reading): Promise<[ToolCall, ToolResult]> => {
      const { call, tool } = reading;
      const outcome =
        "input" in reading
          ? await callTool(tool as OfferedTool, reading.input, dialogue.scope)
          : reading;
      const failed = "problem" in outcome;
      if (!failed && answerFrom.includes(call.name)) answers.set(call, outcome.value);
      const text = abridge(failed ? outcome.problem : resultText(outcome.value), maxToolOutput);
      return [call, { id: call.id, name: call.name, text, ...(failed && { failed }) }];
    });
    return { done: new Map(await Promise.all(entries)), answers };
  }

  return { request, read: readTurn };
}

function describeTools(
  toolbox: Map<string, OfferedTool>,
  handoffs: Map<string, Runnable>,
): NonNullable<ModelRequest["tools"]> {
  const tools = [...toolbox.values()].map(({ name, description, arguments: args }) => ({
    name,
    description,
    input: args.json,
  }));
  for (const [name, target] of handoffs) {
    if (toolbox.has(name)) throw setupError(`A tool and a hand-over are both named ${name}.`);
    const description = `Hand the conversation over to ${target.name}. ${target.description ?? ""}`;
    tools.push({ name, description: description.trim(), input: NO_ARGUMENTS });
  }
  return tools;
}

/** Adds words to the system message. The result is the same object each turn, and stored once. */
function systemAddition(words: () => string): (messages: Message[]) => Message[] {
  let system: Message | undefined;
  return (messages) => {
    system ??= withInstructions(messages, words())[0] as Message;
    return [system, ...messages.slice(messages[0]?.role === "system" ? 1 : 0)];
  };
}

/** The conversation as another agent's prompt. That agent has its own instructions and tools. */
function chatOf(messages: Message[]): unknown[] {
  return messages.flatMap((message): unknown[] => {
    if (message.role === "system") return [];
    const role: ChatMessage["role"] = message.role === "assistant" ? "assistant" : "user";
    return [{ role, content: textOf(message) }, ...filesWithPictures(message)];
  });
}
