// Two reasons to stop the model before it stops by itself.

import type { TokenId } from "./llama.js";

/** Is given the reply piece by piece, and says when a JSON object, list or string is whole. */
export function watchJsonEnd(): (text: string) => boolean {
  let depth = 0;
  let inString = false;
  let escaped = false;

  return (text) => {
    for (const character of text) {
      if (escaped) escaped = false;
      else if (inString && character === "\\") escaped = true;
      else if (character === '"') {
        inString = !inString;
        if (!inString && depth === 0) return true;
      } else if (inString) continue;
      else if (character === "{" || character === "[") depth++;
      else if ((character === "}" || character === "]") && --depth === 0) return true;
    }
    return false;
  };
}

const LONGEST_CYCLE = 256;
const LEAST_ROUNDS = 3;
const LEAST_LOOP_TOKENS = 96;
const SHARE_OF_CAP = 1 / 32;

/**
 * Is given the reply token by token, and says when it is going round in a loop. The reply is then
 * reported as cut off, never steered or closed, since repeats can be the right answer. For the
 * same reason a higher cap allows a longer loop.
 */
export function watchLoop(maxOutputTokens: number): (token: TokenId) => boolean {
  const allowed = Math.max(LEAST_LOOP_TOKENS, maxOutputTokens * SHARE_OF_CAP);
  const tokens: TokenId[] = [];
  // For each cycle length, how many tokens in a row have equalled the one a cycle earlier.
  const runs = new Uint32Array(LONGEST_CYCLE + 1);

  return (token) => {
    let looping = false;
    for (let cycle = 1; cycle <= LONGEST_CYCLE; cycle++) {
      const run = tokens.at(-cycle) === token ? (runs[cycle] as number) + 1 : 0;
      runs[cycle] = run;
      looping ||= run + cycle >= Math.max(allowed, cycle * LEAST_ROUNDS);
    }
    tokens.push(token);
    return looping;
  };
}
