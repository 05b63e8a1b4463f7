import { attach, wordsOf } from "../../agent/files.js";
import { abridge } from "../../agent/messages.js";
import { MAX_TOOL_OUTPUT, resultText } from "../../agent/toolbox.js";
import { isRunError } from "../../core/base/errors.js";
import type { Store } from "../../core/journal/store.js";
import type { TurnRow } from "../../core/journal/turns.js";
import type { Scope } from "../../core/steps/scope.js";
import type { ChatMessage, PromptItem, Runnable } from "../../core/steps/types.js";
import { BYTES_PER_TOKEN } from "../../models/size.js";
import { TurnReader } from "./reader.js";
import type { ToolUse, Turn } from "./types.js";

const PICTURE_CHARS = 4500;

/** Every turn pays for its history, so a larger context is used only when the agent asks for it. */
const MOST_CONTEXT_TOKENS = 200_000;
/** Any model has room for this much, so none need be looked up. */
const ALWAYS_FITS_CHARS = 3000;

/** The recorded value of a turn's first step. */
export interface ThreadHistory {
  /** Of the turns before `items` and `dropped`. */
  summary: string;
  /** The turns that no longer fit, as text, and the position of the last. */
  dropped?: { text: string; through: number; room: number; canSummarise: boolean };
  items: PromptItem[];
}

interface Earlier {
  position: number;
  items: PromptItem[];
  text: string;
  chars: number;
}

/** What the next turn is told of these. Past half the context, the older ones are dropped. */
export async function historyOf(
  scope: Scope,
  store: Store,
  turns: TurnRow[],
  settings: Runnable["inThread"] = {},
): Promise<ThreadHistory> {
  const earlier: Earlier[] = [];
  let summary: TurnReader["summary"];
  for (const { run, position } of turns.toReversed()) {
    if (position <= (summary?.through ?? 0)) break;
    const reader = new TurnReader(store, run);
    const items = await itemsOf(scope, await reader.read(), settings.maxToolOutput);
    summary ??= reader.summary;
    earlier.unshift({ position, items, ...(await measured(scope, items)) });
  }

  const charsOf = (some: Earlier[]) => some.reduce((sum, { chars }) => sum + chars, 0);
  const whole = { summary: summary?.text ?? "", items: earlier.flatMap(({ items }) => items) };
  const chars = whole.summary.length + charsOf(earlier);
  if (chars < ALWAYS_FITS_CHARS && !settings.contextTokens) return whole;

  const { tokens, hasModel } = await contextOf(scope, settings);
  const room = Math.floor((tokens * BYTES_PER_TOKEN) / 2);
  if (chars <= room || earlier.length === 0) return whole;

  // Down to half of the room, so that a summary is paid for once in many turns.
  const gone = earlier.splice(0, 1);
  while (charsOf(earlier) > room / 2) gone.push(earlier.shift() as Earlier);
  const text = gone.map((turn) => turn.text).join("\n\n");
  const dropped = { text, through: gone.at(-1)?.position ?? 0, room, canSummarise: hasModel };
  return { summary: whole.summary, dropped, items: earlier.flatMap(({ items }) => items) };
}

/** A workflow may name a model in each of its steps, and leave the run with none. */
async function contextOf(
  { session, signal }: Scope,
  { contextTokens, model: spec }: NonNullable<Runnable["inThread"]>,
): Promise<{ tokens: number; hasModel: boolean }> {
  const model = await session.services.model(spec, signal).catch(unlessInvalid);
  const known = model?.abilities.contextTokens ?? MOST_CONTEXT_TOKENS;
  return { tokens: contextTokens ?? Math.min(known, MOST_CONTEXT_TOKENS), hasModel: !!model };
}

async function itemsOf(
  scope: Scope,
  { message, reply, status }: Turn,
  most = MAX_TOOL_OUTPUT,
): Promise<PromptItem[]> {
  const isAnswered = status === "completed";
  const items: PromptItem[] = [{ role: "user", content: message.text }];
  for (const file of message.files) {
    // A file that failed its turn, or that a workflow never opened, could fail every later one.
    const isKept = isAnswered && (await attach(scope, file).catch(unlessInvalid));
    items.push(
      isKept ? file : { role: "user", content: `[${file.name ?? "A file"} was not read.]` },
    );
  }

  let said: ChatMessage = { role: "assistant", content: "" };
  for (const part of reply) {
    if (part.type === "tool") said.toolCalls = [...(said.toolCalls ?? []), callOf(part, most)];
    if (part.type !== "text") continue;
    if (said.toolCalls) {
      items.push(said);
      said = { role: "assistant", content: "" };
    }
    said.content = [said.content, part.text].filter(Boolean).join("\n\n");
  }
  if (said.toolCalls) {
    items.push(said);
    said = { role: "assistant", content: "" };
  }

  const ending = isAnswered ? "" : "\n[This reply was stopped before its end.]";
  return [...items, { ...said, content: (said.content + ending).trim() || "(nothing)" }];
}

function callOf({ name, input, state, output, error }: ToolUse, most: number) {
  if (state === "done") return { name, input, result: abridge(resultText(output), most) };
  return {
    name,
    input,
    result: abridge(error ?? "The user did not allow it.", most),
    failed: true,
  };
}

async function measured(
  scope: Scope,
  items: PromptItem[],
): Promise<{ text: string; chars: number }> {
  const lines = [];
  let pictures = 0;
  for (const item of items) {
    if (typeof item === "string" || "data" in item) {
      const part = typeof item === "string" ? undefined : await attach(scope, item);
      if (part?.type === "file") pictures++;
      lines.push(`user: ${part ? wordsOf(part) : item}`);
      continue;
    }
    if (item.content) lines.push(`${item.role}: ${item.content}`);
    for (const { name, input, result } of item.toolCalls ?? []) {
      lines.push(`tool ${name}(${JSON.stringify(input)}): ${result}`);
    }
  }
  const text = lines.join("\n");
  return { text, chars: Buffer.byteLength(text) + pictures * PICTURE_CHARS };
}

function unlessInvalid(error: unknown): undefined {
  if (!isRunError(error) || error.code !== "invalid_input") throw error;
}
