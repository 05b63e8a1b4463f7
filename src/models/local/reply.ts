import type { Finish, ModelRequest, Probabilities } from "../../core/model.js";
import type { LlamaModel, TokenId } from "./llama.js";
import { watchJsonEnd, watchLoop } from "./watch.js";

/** A reply as it grows, token by token. */
export class Reply {
  text = "";
  /** In tokens. */
  length = 0;
  readonly probabilities: Probabilities = { lengths: [], logprobs: [] };

  readonly #request: ModelRequest;
  readonly #decode: (token: TokenId) => string;
  readonly #isWhole?: (text: string) => boolean;
  readonly #isLooping: (token: TokenId) => boolean;

  constructor(model: LlamaModel, prompt: TokenId[], request: ModelRequest) {
    this.#request = request;
    this.#decode = textDecoder(model, prompt);
    this.#isWhole = request.schema && watchJsonEnd();
    this.#isLooping = watchLoop(request.maxOutputTokens);
  }

  /** Gives the reason to stop here, if there is one. */
  add(token: TokenId, probability: number | undefined): Finish | undefined {
    const piece = this.#decode(token);
    this.text += piece;
    this.length++;
    if (probability !== undefined) {
      this.probabilities.lengths.push(piece.length);
      this.probabilities.logprobs.push(Math.log(Math.max(probability, Number.MIN_VALUE)));
    }
    if (piece !== "") this.#request.onText?.(piece);

    if (this.#isWhole?.(piece)) return "stop";
    const isCut = this.length >= this.#request.maxOutputTokens || this.#isLooping(token);
    return isCut ? "length" : undefined;
  }
}

/** Holds back a token that ends in the middle of a character. */
function textDecoder(model: LlamaModel, prompt: TokenId[]): (token: TokenId) => string {
  let before = prompt.slice(-1);
  let pending: TokenId[] = [];

  return (token) => {
    pending.push(token);
    const text = model.detokenize(pending, true, before);
    if (text.endsWith("\uFFFD") && pending.length < 8) return "";

    before = pending;
    pending = [];
    return text;
  };
}
