import type { Message } from "../core/model.js";
import { step } from "../core/steps/step.js";
import type { Context } from "../core/steps/types.js";
import { BYTES_PER_TOKEN, messagesBound } from "../models/size.js";
import { abridge, textOf, user } from "./messages.js";
import type { Dialogue, Protocol } from "./protocol.js";
import { type ModelChoice, modelChoiceOf } from "./turns.js";
import type { AgentOptions, HistoryOptions } from "./types.js";

/** An agent's history is shortened at this share of its context. The rest is left for the reply. */
export const SHORTEN_AT = 0.75;
const DEFAULT_KEEP_LAST = 4;

/** A shortening's recorded value: how many messages stay at the end, and what replaces the rest. */
interface Cut {
  kept: number;
  text: string;
}

type Settings = Pick<AgentOptions, "history" | "contextTokens"> & ModelChoice;

/** Keeps an agent's history inside the model's context. `task` is never dropped. */
export function shortening(
  settings: Settings,
  task: Message,
): Required<Pick<Protocol, "prepare" | "shorten">> {
  const { history = "summarize" } = settings;
  const options = typeof history === "string" ? { strategy: history } : history;
  let lastNote: Message | undefined;
  let overflowedAt = -1;

  const isPinned = (message: Message): boolean => message === task || message.role === "system";

  async function cutDown(
    dialogue: Dialogue,
    part: string,
    limit: () => Promise<number>,
  ): Promise<boolean> {
    const loose = dialogue.messages.filter((message) => !isPinned(message));
    if (loose.every((message) => message === lastNote)) return false;

    const spec = { kind: "step", name: "shorten history", part } as const;
    const cut = await step(dialogue.scope, spec, async (open): Promise<Cut> => {
      open.start();
      const tokens = await limit();
      const afterTask = dialogue.messages.length - 1 - dialogue.messages.indexOf(task);
      const kept = tailLength(
        loose,
        Math.min(options.keepLast ?? DEFAULT_KEEP_LAST, afterTask),
        tokens,
      );
      const dropped = loose.slice(0, loose.length - kept);
      const by = modelChoiceOf(settings, options.model);
      const text = await open.scope.work((ctx) =>
        noteFor(ctx, task, dropped, { ...options, by }, tokens),
      );
      return { kept, text };
    });

    lastNote = user(cut.text);
    const tail = loose.slice(loose.length - cut.kept);
    dialogue.messages = [...dialogue.messages.filter(isPinned), lastNote, ...tail];
    return true;
  }

  return {
    async prepare(dialogue) {
      const { scope, turns, turn } = dialogue;
      const limit = async (): Promise<number> =>
        settings.contextTokens ??
        (await turns.model()).abilities.contextTokens ??
        Number.POSITIVE_INFINITY;

      // The choice rests on the model of the day, so on resume the journal makes it.
      const part = `shorten-${turn}`;
      if (!scope.recordOf(part)) {
        if (scope.recordOf(`turn-${turn}`) || dialogue.messages.every(isPinned)) return;
        await scope.admit();
        if (turns.estimate(dialogue.messages) < SHORTEN_AT * (await limit())) {
          return;
        }
      }
      await cutDown(dialogue, part, limit);
    },

    async shorten(dialogue) {
      if (overflowedAt === dialogue.steps) return false;
      overflowedAt = dialogue.steps;
      const half = tokensOf(dialogue.messages) / 2;
      return cutDown(dialogue, `overflow-${dialogue.turn}`, async () => half);
    },
  };
}

function tokensOf(messages: Message[]): number {
  return messagesBound(messages, "") / BYTES_PER_TOKEN;
}

/** The latest messages that fit in a third of the context, never a result without its call. */
function tailLength(messages: Message[], most: number, limit: number): number {
  for (let count = Math.min(most, messages.length - 1); count > 0; count--) {
    const tail = messages.slice(-count);
    if (tail[0]?.role === "assistant" && tokensOf(tail) <= limit / 3) return count;
  }
  return 0;
}

async function noteFor(
  ctx: Context,
  task: Message,
  dropped: Message[],
  { strategy, keepToolResults, keep, by }: HistoryOptions & { by: ModelChoice },
  limit: number,
): Promise<string> {
  const chars = (share: number): number => Math.floor(limit * share * BYTES_PER_TOKEN);
  const notes = [];

  if (strategy === "truncate") {
    notes.push(`[${dropped.length} earlier messages were left out to fit the context.]`);
  } else {
    const summary = await ctx.ask({
      name: "summary",
      identity: dropped.length,
      ...by,
      instructions:
        "Summarise this part of a conversation for the assistant that has to carry on. " +
        "Keep every fact, figure and name that the task needs, and say what was already tried. " +
        "Be brief.",
      prompt: [
        `<task>\n${abridge(textOf(task), chars(0.1))}\n</task>`,
        `<conversation>\n${abridge(dropped.map(withRole).join("\n\n"), chars(0.6))}\n</conversation>`,
      ],
    });
    notes.push(
      `[Earlier messages, summarised to fit the context]\n${abridge(summary, chars(0.2))}`,
    );
  }

  const results = keepToolResults ? dropped.filter(({ role }) => role === "tool") : [];
  if (results.length > 0) notes.push(abridge(results.map(textOf).join("\n\n"), chars(0.15)));
  if (keep) notes.push(keep);
  return notes.join("\n\n");
}

function withRole(message: Message): string {
  return `${message.role}: ${textOf(message)}`;
}
