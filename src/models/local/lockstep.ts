import { deferred } from "../../core/base/async.js";
import type { BatchItem } from "./llama.js";

/**
 * Has the calls that are writing each take their next token together, so that the weights are read
 * once for all of them. Left alone, they drift apart, as the runtime begins with whoever is ready.
 */
export class Lockstep {
  #writers = 0;
  #ready = 0;
  #go = deferred();

  async *follow<T>(tokens: AsyncIterable<T>): AsyncIterable<T> {
    this.#writers++;
    try {
      for await (const token of tokens) {
        yield token;
        const { promise } = this.#go;
        this.#ready++;
        this.#goIfAllReady();
        await promise;
      }
    } finally {
      this.#writers--;
      this.#goIfAllReady();
    }
  }

  #goIfAllReady(): void {
    if (this.#ready === 0 || this.#ready < this.#writers) return;
    // By then the runtime has seen its queue empty, and waits for a whole new one.
    setImmediate(this.#go.resolve);
    this.#go = deferred();
    this.#ready = 0;
  }
}

/**
 * llama.cpp computes sequences together only where they stand in the order of their numbers. The
 * runtime does not show those here, so each call gives its own as its priority.
 */
export function inSequenceOrder({ items }: { items: readonly BatchItem[] }): object[] {
  return items
    .toSorted((a, b) => a.evaluationPriority - b.evaluationPriority)
    .map((item) => ({ item, processAmount: item.tokens.length }));
}
