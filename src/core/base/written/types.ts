import { setupError } from "../errors.js";
import { checkOptions } from "../options.js";

/** How one file or column spells. It settles only what has two readings. */
export interface Spelling {
  /** The decimal mark, for `1,234` and `1.234`. */
  decimal?: "." | ",";
  /** What comes first in `03/04/2027`. */
  first?: "day" | "month";
}

/** A misspelt setting would leave its text ambiguous, with no word of why. */
export function checkSpelling(what: string, spelling: Spelling): void {
  checkOptions(what, spelling, { decimal: true, first: true });
  const { decimal = ".", first = "day" } = spelling;
  if (decimal !== "." && decimal !== ",") throw setupError(`decimal of ${what} is "." or ",".`);
  if (first !== "day" && first !== "month") {
    throw setupError(`first of ${what} is "day" or "month".`);
  }
}

/** `candidates` holds each reading of an ambiguous text, and is empty if the text has none. */
export type Written<T> = { ok: true; value: T } | { ok: false; candidates: T[]; message: string };

/** A number or date in running text, with all that it could mean. */
export interface Mention<T> {
  start: number;
  end: number;
  values: T[];
  /** Set where the marks around the digits may be mere punctuation. */
  mayBeLess?: true;
}
