import { randomInt } from "node:crypto";
import { RunError } from "../../core/base/errors.js";
import type { Finish, ModelReply, ModelRequest, ProviderFault } from "../../core/model.js";
import type { JsonSchema } from "../../core/schema/types.js";
import { ANY_JSON, toGrammar } from "./grammar.js";
import type { ChatItem, Sequence, TokenId } from "./llama.js";
import type { Loaded } from "./load.js";
import { promptTokens } from "./prompt.js";
import { Reply } from "./reply.js";

/** Reading cannot be interrupted, so it is done in pieces of about this long. */
const READ_PIECE_MS = 2000;
/** Below this, flash attention on a CPU loses its fast path. */
const LEAST_READ_PIECE = 64;
const MOST_READ_PIECE = 512;

/** No text has longer tokens on average, so more than this is refused without counting. */
const MOST_CHARACTERS_A_TOKEN = 32;

/** A call begins with room for a reply this long, and moves to a larger sequence if it must. */
const LIKELY_REPLY_TOKENS = 384;

export async function generate(
  loaded: Loaded,
  items: ChatItem[],
  request: ModelRequest,
): Promise<ModelReply> {
  const { model, pool, chat } = loaded;
  const { signal, schema, maxOutputTokens } = request;

  // In its last place the runtime drops the start of the context, with no error.
  const capacity = pool.size - 1;
  if (JSON.stringify(items).length > capacity * MOST_CHARACTERS_A_TOKEN) {
    throw overflow(loaded, "The input is far too long");
  }
  const tokens = promptTokens(model, chat, items);
  const inputTokens = tokens.length;
  if (inputTokens >= capacity) throw overflow(loaded, `The input has ${inputTokens} tokens`);

  const { state, mode } = schema ? await constrain(loaded, schema.json) : {};
  const reply = new Reply(model, tokens, request);
  let cachedInputTokens: number | undefined;

  /** Undefined if the sequence is full before the reply ends. */
  async function write(sequence: Sequence, number: number): Promise<Finish | undefined> {
    const start = tokens.slice(0, -1);
    const place = { evaluationPriority: number };
    const held = await pool.read(sequence, start, signal, () =>
      read(sequence, start, place, signal),
    );
    cachedInputTokens ??= held;

    const written = sequence.evaluateWithMetadata(
      tokens.slice(-1),
      { confidence: request.probabilities },
      {
        ...place,
        temperature: request.temperature ?? 0,
        seed: randomInt(2 ** 31),
        grammarEvaluationState: state,
      },
    );
    for await (const { token, confidence } of pool.lockstep.follow(written)) {
      signal.throwIfAborted();
      tokens.push(token);
      const finish = reply.add(token, confidence);
      if (finish || tokens.length >= Math.min(capacity, sequence.contextSize - 1)) return finish;
    }
    return "stop";
  }

  let finish: Finish | undefined;
  let size = inputTokens + Math.min(maxOutputTokens, LIKELY_REPLY_TOKENS) + 1;
  for (; !finish; size = tokens.length * 2) {
    if (tokens.length >= capacity) {
      const problem = `The input has ${inputTokens} tokens, and the reply passed ${reply.length}`;
      throw overflow(loaded, problem, false);
    }
    finish = await pool.run(tokens, size, signal, write);
  }

  return {
    text: reply.text,
    finish,
    usage: { inputTokens, outputTokens: reply.length, cachedInputTokens },
    ...(mode && { mode }),
    ...(request.probabilities && { probabilities: reply.probabilities }),
  };
}

async function constrain({ library, llama, model }: Loaded, schema: JsonSchema) {
  const start = async (source: string) => {
    const grammar = await llama.createGrammar({ grammar: source });
    return new library.LlamaGrammarEvaluationState({ model, grammar });
  };

  try {
    return { state: await start(toGrammar(schema)), mode: "native" as const };
  } catch {
    // llama.cpp refuses a grammar that is too large or starts with itself. `mode` tells the user.
    return { state: await start(ANY_JSON), mode: "json" as const };
  }
}

/** Has the model read the tokens, and returns how many of them it still held. */
async function read(
  sequence: Sequence,
  tokens: TokenId[],
  place: object,
  signal: AbortSignal,
): Promise<number> {
  await sequence.adaptStateToTokens(tokens, false);
  const held = sequence.nextTokenIndex;

  for (let at = held, size = LEAST_READ_PIECE; at < tokens.length; ) {
    signal.throwIfAborted();
    const started = performance.now();
    await sequence.evaluateWithoutGeneratingNewTokens(tokens.slice(at, at + size), place);
    at += size;
    if (performance.now() - started < READ_PIECE_MS / 2) size = Math.min(size * 2, MOST_READ_PIECE);
  }
  return held;
}

function overflow({ model, pool }: Loaded, problem: string, rejected = true): RunError {
  const contextSize = pool.size;
  const advice =
    contextSize < model.trainContextSize
      ? `set SURETY_LOCAL_CONTEXT to as much as ${model.trainContextSize}`
      : "use a model with a larger context";
  const details = { kind: "context", retryable: false, rejected } satisfies ProviderFault;
  return new RunError(
    "context_overflow",
    `${problem}, but this model's context holds ${contextSize} tokens. Send less, or ${advice}.`,
    { details },
  );
}
