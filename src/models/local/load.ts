import { statSync } from "node:fs";
import { totalmem } from "node:os";
import { dirname } from "node:path";
import { pathToFileURL } from "node:url";
import { messageOf, type RunError, setupError } from "../../core/base/errors.js";
import { formatBytes, type Setup } from "../../documents/install/cache.js";
import type { Source } from "./catalog.js";
import { installRuntime, USE_A_SERVER } from "./install.js";
import type { ChatWrapper, Llama, LlamaModel, LlamaModule } from "./llama.js";
import { inSequenceOrder } from "./lockstep.js";
import { obtain } from "./obtain.js";
import { Pool } from "./pool.js";
import { chatFormat } from "./prompt.js";
import { usableCores } from "./threads.js";

interface Runtime {
  library: LlamaModule;
  llama: Llama;
}

/** A model in memory. */
export interface Loaded extends Runtime {
  model: LlamaModel;
  pool: Pool;
  chat: ChatWrapper;
}

const LEAST_CONTEXT = 2048;
const USUAL_CONTEXT = 16_384;
/** All of a context is allocated at once. This is the most that a named model takes. */
const BYTES_A_TOKEN = 200_000;
const SLOW_TO_LOAD_BYTES = 1e9;
const PROCESS_BYTES = 0.4e9;

const ON_APPLE_SILICON = process.platform === "darwin" && process.arch === "arm64";

// The native library can start only once in a process.
let runtime: Promise<Runtime> | undefined;
let firstLogged = "";

/** Installs, downloads and loads whatever is missing. */
export async function load(source: Source, setup: Setup): Promise<Loaded> {
  const wanted = contextSetting();
  requireMemory(source);
  // A wrong name or a refusal should show before anything is installed.
  await obtain(source, setup);
  const entry = await installRuntime(setup);

  runtime ??= startRuntime(entry).catch((error) => {
    runtime = undefined;
    throw setupError(
      `The local runtime does not start (${messageOf(error)}). ` +
        `Delete ${dirname(entry)} to install it again, or ${USE_A_SERVER}.`,
      error,
    );
  });
  const { library, llama } = await runtime;

  if (statSync(source.path).size > SLOW_TO_LOAD_BYTES)
    setup.onProgress({ text: `Loading local/${source.name}` });
  let model: LlamaModel | undefined;
  firstLogged = "";
  try {
    model = await llama.loadModel({ modelPath: source.path, loadSignal: setup.signal });
    const max = Math.min(wanted ?? affordableContext(source), model.trainContextSize);
    const pool = await poolOf(
      llama,
      model,
      wanted ? max : { min: Math.min(LEAST_CONTEXT, max), max },
    );
    return { library, llama, model, pool, chat: chatFormat(library, model, source) };
  } catch (error) {
    await model?.dispose();
    setup.signal?.throwIfAborted();

    const reason = firstLogged || messageOf(error);
    if (error instanceof library.InsufficientMemoryError || /alloc|memory/i.test(reason)) {
      throw tooLittleMemory(`There is too little free memory to load local/${source.name}`, error);
    }
    throw setupError(
      `${source.path} does not load (${reason}). If it is damaged, delete it and fetch it again.`,
      error,
    );
  }
}

async function poolOf(
  llama: Llama,
  model: LlamaModel,
  contextSize: number | object,
): Promise<Pool> {
  const batching = { itemPrioritizationStrategy: inSequenceOrder };
  const options = { threads: llama.maxThreads, flashAttention: "auto", batching };
  const pool: Pool = new Pool(await model.createContext({ ...options, contextSize }), (sequences) =>
    model.createContext({ ...options, sequences, contextSize: Math.ceil(pool.size / sequences) }),
  );
  return pool;
}

async function startRuntime(entry: string): Promise<Runtime> {
  const library: LlamaModule = await import(pathToFileURL(entry).href);
  const options = {
    gpu: ON_APPLE_SILICON ? "metal" : false,
    build: "never",
    skipDownload: true,
    progressLogs: false,
    logLevel: "error",
    logger: (_level: string, message: string) => {
      firstLogged ||= message.trim();
    },
  };

  // It tries its binary in a forked process, which flags such as --input-type would break.
  const { execArgv } = process;
  process.execArgv = [];
  const llama = await library.getLlama(options).finally(() => {
    process.execArgv = execArgv;
  });

  llama.maxThreads = Math.max(1, Math.min(usableCores(), llama.cpuMathCores));
  return { library, llama };
}

function contextSetting(): number | undefined {
  const given = process.env.SURETY_LOCAL_CONTEXT;
  if (!given) return undefined;

  const tokens = Number(given);
  if (Number.isInteger(tokens) && tokens >= 256) return tokens;
  throw setupError(`SURETY_LOCAL_CONTEXT is "${given}". Give a number of tokens, 256 or more.`);
}

function memoryLimit(): number {
  return Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
}

/** The runtime fits the context to the machine's memory, but a container may be given less. */
function affordableContext({ path }: Source): number {
  const tokens = (memoryLimit() - statSync(path).size - PROCESS_BYTES) / BYTES_A_TOKEN;
  return Math.max(LEAST_CONTEXT, Math.min(USUAL_CONTEXT, Math.floor(tokens)));
}

function requireMemory({ name, memoryBytes = 0 }: Source): void {
  const limit = memoryLimit();
  if (limit >= memoryBytes) return;

  const sizes = `${formatBytes(memoryBytes)} of memory, and this machine has ${formatBytes(limit)}`;
  throw tooLittleMemory(`local/${name} needs ${sizes}`);
}

function tooLittleMemory(problem: string, cause?: unknown): RunError {
  const advice = "Free some memory, or use a hosted model or a smaller one (local/smollm2-360m).";
  return setupError(`${problem}. ${advice}`, cause);
}
