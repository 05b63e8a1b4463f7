import { relative } from "node:path";
import { createInterface } from "node:readline";
import type { Command } from "commander";
import { type Engine, isRunError, type Runnable } from "../../api.js";
import { invalidInput, newRunId, plural } from "../../kit.js";
import { Chat } from "../chat/chat.js";
import { addModelFlags, addTargetFlags, type SessionFlags } from "../flags.js";
import { LEAVE, readLines } from "../input/conversation.js";
import { loadTarget, type TargetOptions, targetOptions } from "../input/target.js";
import { shellWord } from "../output/format.js";
import { isInteractive, printText, say } from "../output/print.js";
import { replyPrinter } from "../output/reply.js";
import type { Meta } from "../run/job.js";
import { addThreadFlags, type ThreadFlags, userOf } from "../run/thread.js";
import { openEngine } from "../store.js";

interface Flags extends SessionFlags, ThreadFlags, TargetOptions {
  list?: boolean;
  delete?: boolean;
}

const TURNS_RECALLED = 5;

const EXAMPLES = `
Type /file PATH to send a file with the next message, /again for another reply, and /exit to leave.
Ctrl-C stops a reply. Each line of piped input is one message. The budget is for each turn.

Examples:
  surety chat helper.ts
  surety chat helper.ts --thread trip --budget-usd 0.05
  surety chat --list
  surety chat --thread trip --delete`;

export function define(command: Command): void {
  command.argument("[target]", "a module whose default export is an agent, or a .sr file");
  addThreadFlags(command, "the conversation to go on with or begin (default: a new one)")
    .option("--list", "list the stored conversations")
    .option("--delete", "remove the thread with all its content")
    .option("-q, --quiet", "print only the replies");
  addModelFlags(addTargetFlags(command)).addHelpText("after", EXAMPLES).action(chat);
}

async function chat(path: string | undefined, flags: Flags): Promise<void> {
  const thread = { id: flags.thread ?? newRunId(), user: userOf(flags) };
  if (flags.delete && flags.thread === undefined) throw invalidInput("--delete needs --thread ID.");
  if (flags.list || flags.delete) {
    const engine = openEngine(flags);
    const work = flags.list ? list(engine, thread.user) : remove(engine, thread);
    return work.finally(() => engine.close());
  }

  if (path === undefined) throw invalidInput("Name the agent, as in: surety chat helper.ts");
  const options = { ...targetOptions(flags), target: relative(".", path) || "." };
  const runnable = await loadTarget(path, { ...options, hasModel: flags.model !== undefined });

  const engine = openEngine(flags, { runnables: [runnable] });
  try {
    // With this, `surety resume` and `replay` find the code of a turn.
    const meta: Meta = { command: "run", options, folder: process.cwd() };
    await converse(engine, runnable, thread, JSON.parse(JSON.stringify(meta)), flags);
  } finally {
    await engine.close();
  }
}

async function list(engine: Engine, user: string): Promise<void> {
  const threads = await engine.threads.list({ user, limit: 1000 });
  for (const { id, runnable, title } of threads) printText([id, runnable, title].join("\t"));
  say(`${plural(threads.length, "thread")}.`, "dim");
}

async function remove(engine: Engine, thread: { id: string; user: string }): Promise<void> {
  await engine.threads.delete(thread);
  say(`Deleted the thread ${thread.id}.`);
}

async function converse(
  engine: Engine,
  runnable: Runnable,
  thread: { id: string; user: string },
  meta: Meta,
  flags: Flags,
): Promise<void> {
  const attended = isInteractive();
  const session = new Chat({ engine, runnable, thread, meta, flags });
  if (!flags.quiet) say(`To come back to this, add: --thread ${shellWord(thread.id)}`, "dim");

  const earlier = attended ? await engine.threads.get(thread, { last: TURNS_RECALLED }) : [];
  for (const turn of earlier) {
    say(`> ${turn.message.text}`, "dim");
    if (session.goesOnWith(turn) && turn === earlier.at(-1)) break;
    const printer = replyPrinter(true);
    printer.print(turn);
    printer.endLine();
  }
  await session.finishLastTurn();

  let count = 0;
  const sayStopped = () => say(`Stopped at line ${count} of the input. No later line was sent.`);
  for await (const typed of attended ? typedLines() : createInterface({ input: process.stdin })) {
    count++;
    const line = typed.trim();
    if (LEAVE.includes(line)) break;
    if (line === "") continue;
    await session.take(line).catch((error) => {
      if (!attended) sayStopped();
      // A mistyped path is no reason to end a conversation.
      if (!attended || !isRunError(error) || error.code !== "invalid_input") throw error;
      say(error.message, "red");
    });
    if (!attended && session.isStuck) {
      sayStopped();
      break;
    }
  }
  if (attended) process.exitCode = 0;
}

async function* typedLines(): AsyncGenerator<string> {
  for (;;) {
    const line = await readLines(new AbortController().signal);
    if (line === undefined) return;
    yield line;
  }
}
