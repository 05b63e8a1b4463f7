import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { deferred, onAbort, Slots, sleep } from "../../core/base/async.js";
import type { LlamaContext, Sequence, TokenId } from "./llama.js";
import { Lockstep } from "./lockstep.js";

/** A model's context, split into `count` sequences of equal size. */
export type OpenContext = (count: number) => Promise<LlamaContext>;

interface Waiter {
  tokens: TokenId[];
  /** The smallest sequence that will do. */
  size: number;
  resolve(sequence: Sequence): void;
  reject(error: unknown): void;
}

const MOST_SEQUENCES = 8;
/** The split suits the longest of this many calls, so that one short spell does not change it. */
const REMEMBERED_CALLS = 32;
/** Calls that begin together arrive within this time. */
const GATHER_SECONDS = 0.03;
const LONGEST_PAUSE_SECONDS = 0.3;
const PAUSE_SHARE = 0.02;
/** Fewer tokens are read faster than they are copied. */
const LEAST_COPIED = 32;

/**
 * Shares a model's context among calls. Writing one token for several calls costs little more than
 * for one, so the context is split into as many sequences as the calls' lengths allow.
 */
export class Pool {
  /** The tokens that one call alone can have. */
  readonly size: number;
  readonly lockstep = new Lockstep();
  readonly #open: OpenContext;
  readonly #most: number;
  readonly #waiting: Waiter[] = [];
  readonly #recentSizes: number[] = [];
  readonly #reading = new Slots(1);
  #context?: LlamaContext;
  #all: Sequence[] = [];
  #free: Sequence[] = [];
  #held = false;

  constructor(whole: LlamaContext, open: OpenContext) {
    this.#adopt(whole, 1);
    const [sequence] = this.#all as [Sequence];
    this.size = sequence.contextSize;
    this.#open = open;
    // Such a model cannot go back to an earlier token in a copied state.
    this.#most = sequence.needsCheckpoints ? 1 : MOST_SEQUENCES;
  }

  /** Runs `work` with a sequence of at least `size` tokens, or the whole context. */
  async run<T>(
    tokens: TokenId[],
    size: number,
    signal: AbortSignal,
    work: (sequence: Sequence, number: number) => Promise<T>,
  ): Promise<T> {
    const sequence = await this.#take(tokens, Math.min(size, this.size), signal);
    const started = performance.now();
    try {
      return await work(sequence, this.#all.indexOf(sequence));
    } finally {
      void this.#give(sequence, (performance.now() - started) / 1000);
    }
  }

  /**
   * Calls read one after another, and each first takes over what another sequence holds of its
   * tokens. So a start that they share is computed once.
   */
  async read<T>(
    sequence: Sequence,
    tokens: TokenId[],
    signal: AbortSignal,
    work: () => Promise<T>,
  ): Promise<T> {
    await this.#reading.take(signal);
    try {
      const best = closest(this.#all, tokens);
      if (shared(best, tokens) >= shared(sequence, tokens) + LEAST_COPIED)
        await copy(best, sequence);
      return await work();
    } finally {
      this.#reading.give();
    }
  }

  #take(tokens: TokenId[], size: number, signal: AbortSignal): Promise<Sequence> {
    signal.throwIfAborted();
    const { promise, resolve, reject } = deferred<Sequence>();
    const waiter = { tokens, size, resolve, reject };
    this.#waiting.push(waiter);
    if (this.#recentSizes.push(size) > REMEMBERED_CALLS) this.#recentSizes.shift();

    const mayBeACrowd = this.#all.length === 1 && this.#free.length === 1 && !this.#held;
    if (mayBeACrowd && this.#waiting.length === 1) void this.#holdFor(sleep(GATHER_SECONDS));
    else this.#dispatch();
    return promise.finally(
      onAbort(signal, () => {
        if (!this.#waiting.includes(waiter)) return;
        this.#waiting.splice(this.#waiting.indexOf(waiter), 1);
        reject(signal.reason);
        this.#dispatch();
      }),
    );
  }

  async #give(sequence: Sequence, seconds: number): Promise<void> {
    // The caller needs a moment to check the reply before it can ask again.
    if (this.#waiting.length > 0)
      await sleep(Math.min(LONGEST_PAUSE_SECONDS, seconds * PAUSE_SHARE));
    this.#free.push(sequence);
    this.#dispatch();
  }

  #dispatch(): void {
    while (!this.#held && this.#waiting.length > 0) {
      const count = this.#bestCount();
      if (count !== this.#all.length) {
        if (this.#free.length === this.#all.length) void this.#holdFor(this.#split(count));
        return;
      }
      if (this.#free.length === 0) return;

      // A re-ask goes first: reading its conversation again would cost more than the whole answer.
      const goesOn = this.#waiting.findIndex(({ tokens }) =>
        this.#free.some(
          (each) => each.nextTokenIndex > 0 && shared(each, tokens) === each.nextTokenIndex,
        ),
      );
      const [next] = this.#waiting.splice(Math.max(0, goesOn), 1) as [Waiter];
      const sequence = closest(this.#free, next.tokens);
      this.#free.splice(this.#free.indexOf(sequence), 1);
      next.resolve(sequence);
    }
  }

  /** A new split forgets all that was read, so it is made only for a call or a crowd that needs it. */
  #bestCount(): number {
    const now = this.#all.length;
    const needed = this.#waiting.reduce((most, { size }) => Math.max(most, size), 0);
    const room = this.size / Math.max(needed, ...this.#recentSizes);
    const calls = this.#waiting.length + now - this.#free.length;
    const fitting = calls > 1 ? Math.min(this.#most, 2 ** Math.floor(Math.log2(room))) : 1;

    if (now === 0 || needed > this.size / now) return fitting;
    return calls > now ? Math.max(now, fitting) : now;
  }

  async #split(count: number): Promise<void> {
    this.#all = [];
    this.#free = [];
    try {
      await this.#context?.dispose();
      this.#adopt(await this.#open(count), count);
    } catch (error) {
      for (const waiter of this.#waiting.splice(0)) waiter.reject(error);
    }
  }

  #adopt(context: LlamaContext, count: number): void {
    this.#context = context;
    this.#all = Array.from({ length: count }, () => context.getSequence());
    this.#free = [...this.#all];
  }

  async #holdFor(work: Promise<void>): Promise<void> {
    this.#held = true;
    await work;
    this.#held = false;
    this.#dispatch();
  }
}

function shared(sequence: Sequence, tokens: TokenId[]): number {
  return sequence.compareContextTokens(tokens).firstDifferentIndex;
}

function closest(sequences: Sequence[], tokens: TokenId[]): Sequence {
  return sequences.reduce((best, each) =>
    shared(each, tokens) > shared(best, tokens) ? each : best,
  );
}

/** The runtime copies a sequence only through a file. Only this user can open its folder. */
async function copy(from: Sequence, to: Sequence): Promise<void> {
  let folder: string | undefined;
  try {
    folder = await mkdtemp(join(tmpdir(), "surety-"));
    await from.saveStateToFile(join(folder, "state"));
    await to.loadStateFromFile(join(folder, "state"), { acceptRisk: true });
  } catch {
    // With no room for the file, the tokens are read instead.
    await to.clearHistory();
  } finally {
    if (folder) await rm(folder, { recursive: true, force: true });
  }
}
