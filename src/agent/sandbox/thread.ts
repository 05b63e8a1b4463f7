import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { LONGEST_TIMER_MS } from "../../core/base/async.js";
import { messageOf, setupError } from "../../core/base/errors.js";
import { stoppedAt } from "./limits.js";
import type { Advance, Move, SandboxOptions } from "./types.js";
import { quickJsModule } from "./wasm.js";

/** The interpreter stops most code itself, keeping what it printed. It cannot stop a slow built-in. */
const GRACE_SECONDS = 0.3;

export interface SandboxThread {
  /** After an advance that ends at a limit, the thread is of no more use. */
  play(move: Move, seconds: number, signal: AbortSignal): Promise<Advance>;
  stop(): Promise<unknown>;
}

export async function startThread(options: SandboxOptions): Promise<SandboxThread> {
  // The thread starts while the module is compiled, as each takes about as long as the other.
  const compiling = quickJsModule();
  const worker = new Worker(new URL("./worker.js", import.meta.url), {
    workerData: options,
    env: {},
    execArgv: ["--experimental-import-meta-resolve"],
    resourceLimits: { stackSizeMb: 16, maxOldGenerationSizeMb: 128 + 4 * options.memoryMb },
  });
  // An error between two moves must not reach the process. The next move then runs out of time.
  worker.on("error", () => {});
  const sending = compiling.then((wasmModule) => worker.postMessage(wasmModule));
  const [[first]] = await Promise.all([once(worker, "message"), sending]).catch(async (error) => {
    await worker.terminate();
    throw setupError(`The sandbox could not start: ${messageOf(error)}`, error);
  });
  if (first !== "ready") {
    await worker.terminate();
    throw setupError(`The variables do not fit in ${options.memoryMb} MB. Raise limits.memoryMb.`);
  }
  // A run that waits for a person must let the process end.
  worker.unref();

  async function play(move: Move, seconds: number, signal: AbortSignal): Promise<Advance> {
    signal.throwIfAborted();
    const over = new AbortController();
    const abort = () => over.abort();
    const timer = setTimeout(abort, Math.min((seconds + GRACE_SECONDS) * 1000, LONGEST_TIMER_MS));
    signal.addEventListener("abort", abort);

    try {
      worker.postMessage({ move, seconds });
      const [advance] = await once(worker, "message", { signal: over.signal });
      return advance;
    } catch {
      await worker.terminate();
      signal.throwIfAborted();
      const limit = over.signal.aborted ? "time" : "memory";
      return { calls: [], seconds, end: stoppedAt(limit, options) };
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", abort);
    }
  }

  return { play, stop: () => worker.terminate() };
}
