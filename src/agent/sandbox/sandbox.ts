import { shortHash } from "../../core/base/hash.js";
import type { Context } from "../../core/steps/types.js";
import { type SandboxThread, startThread } from "./thread.js";
import type { Advance, Call, CellResult, Move, SandboxOptions } from "./types.js";

const RESET: CellResult = {
  output: "",
  error: "The sandbox had to start afresh. The variables of all earlier steps are gone.",
  reset: true,
};

/** The code can catch a `problem`. What this throws, such as a spent budget, ends the cell. */
type CallTool = (
  tool: string,
  args: unknown[],
) => Promise<{ value: unknown } | { problem: string }>;

/**
 * Runs cells that share their variables.
 *
 * Each stretch of running, from one move to the next wait, is a recorded step, and tools run
 * between them as steps of their own. So a resume runs no code at all until it needs a new
 * stretch; then a new thread is brought up to date by playing the old moves again. The same
 * undoes a cell that was stopped: its moves are dropped, and so is the thread.
 */
export class Sandbox {
  readonly #options: SandboxOptions;
  readonly #moves: Move[] = [];
  #thread?: Promise<SandboxThread>;
  #played = 0;

  constructor(options: SandboxOptions) {
    this.#options = options;
  }

  async run(ctx: Context, code: string, callTool: CallTool): Promise<CellResult> {
    const movesBefore = this.#moves.length;
    const results = new Results(callTool);
    let secondsLeft = this.#options.seconds;
    let move: Move = { type: "cell", code };

    for (;;) {
      const { calls, seconds, end } = await this.#record(ctx, move, secondsLeft);
      this.#moves.push(move);
      secondsLeft -= seconds;
      for (const call of calls) results.start(call);

      if (end) {
        if (end.limit || end.reset) {
          this.#moves.length = end.reset ? 0 : movesBefore;
          void this.close();
        }
        await results.finish();
        return end;
      }
      move = await results.next();
    }
  }

  /** Starts the thread ahead of the next cell, which reports it if that fails. */
  warmUp(): void {
    this.#thread ??= startThread(this.#options);
    this.#thread.catch(() => {});
  }

  /** Ends the thread. A later cell starts another. */
  async close(): Promise<void> {
    const thread = this.#thread;
    this.#thread = undefined;
    this.#played = 0;
    // One that failed to start has nothing to end.
    const started = await thread?.catch(() => undefined);
    await started?.stop();
  }

  #record(ctx: Context, move: Move, seconds: number): Promise<Advance> {
    const [name, input] =
      move.type === "cell" ? ["code", move.code] : ["continue", shortHash(move.json)];
    return ctx.step(name, input, async ({ signal }) => {
      const thread = await this.#upToDate(signal);
      if (!thread) return { calls: [], seconds: 0, end: RESET };

      this.#played++;
      return thread.play(move, seconds, signal);
    });
  }

  async #upToDate(signal: AbortSignal): Promise<SandboxThread | undefined> {
    this.#thread ??= startThread(this.#options);
    const thread = await this.#thread;
    if (signal.aborted) await this.close();

    for (const move of this.#moves.slice(this.#played)) {
      // These moves fitted the limit once, but this machine may be slower.
      const { end } = await thread.play(move, this.#options.seconds * 4, signal);
      if (end?.limit) return undefined;
      this.#played++;
    }
    return thread;
  }
}

/** The outcomes of a cell's calls in the order that they came, which a resume repeats. */
class Results {
  readonly #callTool: CallTool;
  readonly #arrived: Promise<Move>[] = [];
  #open = 0;
  #wake = () => {};

  constructor(callTool: CallTool) {
    this.#callTool = callTool;
  }

  start(call: Call): void {
    const outcome = this.#outcome(call);
    const arrive = () => {
      this.#arrived.push(outcome);
      this.#wake();
    };
    this.#open++;
    outcome.then(arrive, arrive);
  }

  async next(): Promise<Move> {
    if (this.#arrived.length === 0) {
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
    this.#open--;
    return this.#arrived.shift() as Promise<Move>;
  }

  async finish(): Promise<void> {
    while (this.#open > 0) await this.next();
  }

  async #outcome({ id, tool, json }: Call): Promise<Move> {
    // The code can have changed how a list turns into JSON.
    const outcome = await this.#callTool(tool, [JSON.parse(json)].flat());
    const result = "problem" in outcome ? { error: outcome.problem } : outcome;
    return { type: "result", json: JSON.stringify({ call: id, ...result }, bytesAsNumbers) };
  }
}

function bytesAsNumbers(_key: string, value: unknown): unknown {
  return value instanceof Uint8Array ? [...value] : value;
}
