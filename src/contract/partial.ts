export interface PartialReader {
  /** The value so far, grown in place, or `undefined` if the delta changed nothing. */
  push(delta: string): unknown;
}

export function partialReader(): PartialReader {
  let text = "";
  return {
    push(delta) {
      text += delta;
      try {
        return JSON.parse(text);
      } catch {
        return undefined;
      }
    },
  };
}
