import type {
  Engine,
  FilePart,
  Question,
  Runnable,
  RunResult,
  SessionOptions,
  Turn,
} from "../../api.js";
import { readFilePart } from "../../documents/index.js";
import { formatUsage, invalidInput, newRunId } from "../../kit.js";
import { exitCodeOf, sayError } from "../exit.js";
import { type SessionFlags, sessionOptions } from "../flags.js";
import { isInteractive, say } from "../output/print.js";
import { replyPrinter } from "../output/reply.js";
import type { Meta } from "../run/job.js";
import { describeQuestions } from "../run/report.js";

interface Setup {
  engine: Engine;
  runnable: Runnable;
  thread: { id: string; user: string };
  meta: Meta;
  flags: SessionFlags;
}

/** Failures of one message or reply, which say nothing of how the next will fare. */
const PASSING_FAULTS = new Set([
  ...["schema_validation", "json_parse", "check", "truncated", "refused", "content_filter"],
  ...["context_overflow", "max_steps", "timeout", "denied", "blocked"],
]);

/** One person's conversation on a terminal. */
export class Chat {
  readonly #setup: Setup;
  #files: FilePart[] = [];
  /** The last turn waits, was stopped, or failed as the next one may well do. */
  isStuck = false;

  constructor(setup: Setup) {
    this.#setup = setup;
  }

  /** A turn that was killed, or that waits for a person who is here now. */
  goesOnWith({ runnable, status, error }: Turn): boolean {
    const isOpen = error?.code === "crashed" || status === "queued";
    const asks = status === "waiting" && isInteractive();
    return runnable === this.#setup.runnable.name && (isOpen || asks);
  }

  async finishLastTurn(): Promise<void> {
    const { engine, runnable, flags } = this.#setup;
    const last = await this.#lastTurn();
    if (!last || !this.goesOnWith(last)) return;

    if (!flags.quiet) say("Going on with the last turn, which had not ended.", "dim");
    await this.#show(last.run, (options) => engine.resume(last.run, { ...options, runnable }));
  }

  async take(line: string): Promise<void> {
    const [, path] = /^\/file\s+["']?(.+?)["']?$/.exec(line) ?? [];
    if (path) {
      this.#files.push(await readFilePart(path));
      this.isStuck = false;
    } else if (line === "/again") {
      const { message } = (await this.#lastTurn()) ?? {};
      if (!message) throw invalidInput("There is no reply to ask for again.");
      await this.#send(message, { message: message.id, again: true });
    } else {
      await this.#send({ text: line, files: this.#files.splice(0) });
    }
  }

  async #lastTurn(): Promise<Turn | undefined> {
    const { engine, thread } = this.#setup;
    return (await engine.threads.get(thread, { last: 1 }))[0];
  }

  async #send(
    { text, files }: { text: string; files: FilePart[] },
    anew?: { message: string; again: true },
  ): Promise<void> {
    const { engine, runnable, thread, meta } = this.#setup;
    const input = (files.length > 0 ? [text, ...files] : text) as never;
    const id = newRunId();
    const turn = { id, meta, thread: { ...thread, ...anew } };
    await this.#show(id, (options) => engine.run(runnable, input, { ...options, ...turn }));
  }

  async #show(id: string, run: (options: SessionOptions) => Promise<RunResult>): Promise<void> {
    const { engine, flags } = this.#setup;
    const printer = replyPrinter(flags.quiet === true);
    const [stop, ended] = [new AbortController(), new AbortController()];
    const cancel = () => stop.abort();

    let warnings: string[] = [];
    async function print(run: string, signal: AbortSignal): Promise<void> {
      for await (const turn of engine.threads.follow(run, { signal })) {
        printer.print(turn);
        warnings = turn.warnings;
      }
    }

    async function onQuestion(question: Question, signal: AbortSignal): Promise<unknown> {
      const { askPerson } = await import("../input/questions.js");
      await print(id, AbortSignal.abort());
      printer.endLine();
      return askPerson(question, signal, cancel);
    }

    // Once it has taken its first step, the store shows the run as running.
    let following: Promise<void> | undefined;
    const observe: SessionOptions["observe"] = ({ type }) => {
      if (type !== "step.started" && type !== "step.ended") return;
      following ??= print(id, ended.signal).catch(() => {});
    };

    process.on("SIGINT", cancel);
    const session = { signal: stop.signal, observe, ...(isInteractive() && { onQuestion }) };
    const result = await run({ ...sessionOptions(flags), ...session }).finally(() => {
      process.off("SIGINT", cancel);
      ended.abort();
    });
    await following;
    await print(result.id, ended.signal);
    printer.endLine();

    for (const warning of warnings) say(`warning: ${warning}`, "yellow");
    if (result.status === "failed") sayError(result.error.message);
    if (result.status === "waiting") say(describeQuestions(result, flags));
    if (!flags.quiet)
      say(`Run ${result.id} ${result.status} · ${formatUsage(result.usage)}`, "dim");
    const code = exitCodeOf(result);
    // A later reply must not hide from a script that this one failed.
    if (code) process.exitCode = code;
    this.isStuck = result.status === "failed" ? !PASSING_FAULTS.has(result.error.code) : code > 0;
  }
}
