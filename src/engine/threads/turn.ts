import { handOver } from "../../agent/tool-protocol.js";
import { invalidInput } from "../../core/base/errors.js";
import { isRecord } from "../../core/base/json.js";
import type { DataOf } from "../../core/journal/entries.js";
import type { Store } from "../../core/journal/store.js";
import type { ThreadKey } from "../../core/journal/turns.js";
import { compile } from "../../core/schema/compile.js";
import { typesOf } from "../../core/schema/outline.js";
import { Reply } from "../../core/steps/reply.js";
import { type Scope, scopeOf } from "../../core/steps/scope.js";
import type { Context, PromptItem, Runnable } from "../../core/steps/types.js";
import { cancel } from "../runs.js";
import { historyOf, type ThreadHistory } from "./history.js";
import { turnsBefore, unended } from "./order.js";
import { userMessageOf } from "./reader.js";
import { summarise } from "./summary.js";

const LOOK_HERE_SECONDS = 0.05;
const LOOK_FROM_QUEUE_SECONDS = 0.5;

export function checkMessage({ name, input: schema }: Runnable, message: unknown): void {
  if (schema && !typesOf(compile(schema).json).includes("string")) {
    throw invalidInput(`"${name}" takes named fields, and a thread needs one that takes text.`);
  }
  const isFile = (item: unknown) => isRecord(item) && item.data instanceof Uint8Array;
  if (![message].flat().every((item) => typeof item === "string" || isFile(item))) {
    throw invalidInput("A message is text, or a list of text and files. The thread has the rest.");
  }
  const { text, files } = userMessageOf(message);
  if (text.trim() === "" && files.length === 0) throw invalidInput("The message is empty.");
  if (schema && typeof message !== "string") throw invalidInput(`"${name}" takes text alone.`);
}

/**
 * The code of a run that may be a turn: it waits for the turns before it, records what they said,
 * and then calls the runnable. A replay has no store, and needs none.
 */
export function asTurn(
  runnable: Runnable,
  { thread, forkOf }: DataOf<"run.started">,
  { store, byWorker = false }: { store?: Store; byWorker?: boolean } = {},
): Runnable {
  if (!thread) return runnable;
  const { id, user } = thread;

  async function invoke(ctx: Context, message: unknown): Promise<unknown> {
    const scope = scopeOf(ctx);
    const { session } = scope;
    const { kind, input, inThread } = runnable;
    const reply = new Reply(session, runnable);

    const place = { store: store as Store, thread: { id, user }, run: forkOf ?? ctx.runId };
    await waitForEarlier(scope, place, byWorker);
    const history = await ctx.step("history", null, (inner) =>
      readHistory(scopeOf(inner), place, inThread),
    );

    let { summary, dropped } = history;
    if (dropped) {
      summary = await summarise(ctx, summary, dropped, inThread);
      reply.say(scope, { type: "summary", through: dropped.through, text: summary });
    }
    const prompt = [
      ...summaryItems(summary),
      ...history.items,
      ...([message].flat() as PromptItem[]),
    ];
    session.reply = reply;
    session.thread = { id, user, prompt, show: reply.show };

    try {
      if (kind !== "agent") return await runnable.invoke(ctx, userMessageOf(message).text as never);
      // The schema of an agent's input is for the message alone, which has been checked.
      return await runnable.invoke(ctx, (input ? handOver(prompt) : prompt) as never);
    } finally {
      reply.flush();
    }
  }
  return { ...runnable, invoke };
}

interface Place {
  store: Store;
  thread: ThreadKey;
  run: string;
}

/** A worker lets go of the run meanwhile, or waiting turns could take every place that it has. */
async function waitForEarlier(
  { session, ctx }: Scope,
  { store, thread, run }: Place,
  byWorker: boolean,
): Promise<void> {
  async function look(): Promise<true | undefined> {
    for await (const { id, isUnderWay } of unended(store, await turnsBefore(store, thread, run))) {
      if (!isUnderWay) continue;
      if (!byWorker) session.services.tell(`Waiting for the turn before, run ${id}.`, true);
      return undefined;
    }
    return true;
  }

  const { keepWaiting } = session;
  session.keepWaiting = !byWorker;
  const everySeconds = byWorker ? LOOK_FROM_QUEUE_SECONDS : LOOK_HERE_SECONDS;
  await ctx.wait({ name: "earlier turns", look, everySeconds });
  session.keepWaiting = keepWaiting;
}

async function readHistory(
  scope: Scope,
  { store, thread, run }: Place,
  settings: Runnable["inThread"],
): Promise<ThreadHistory> {
  const turns = await turnsBefore(store, thread, run);
  // The user has moved on from a question that is still open, so a late yes must do nothing.
  for await (const { id } of unended(store, turns)) await cancel(store, id);
  return historyOf(scope, store, turns, settings);
}

/** As the assistant's words: it holds text from tools, which must not pass for the user's. */
function summaryItems(summary: string): PromptItem[] {
  if (summary === "") return [];
  return [
    { role: "user", content: "Sum up our conversation so far." },
    { role: "assistant", content: summary },
  ];
}
