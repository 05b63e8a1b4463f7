import type { renderPage } from "../../documents/index.js";
import type { Checked, ReviewRow, ReviewSummary } from "./types.js";

/** One page's request for rows. */
export interface Taking {
  /** Any text that stands for one person's open page. */
  seat: string;
  /** How many rows to add. */
  count: number;
  /** Rows that the seat has, and keeps. It lets go of all others. */
  keep?: string[];
  /** Rows that it does not want. */
  skip?: string[];
  /** The seat that the same page had before a reload. */
  was?: string;
  /** Go on to a batch's other rows, or to those whose labels would teach most. */
  more?: boolean;
  /** Start with this row of a batch, decided or not. */
  index?: number;
}

/** A person's answer for a row, or the undoing of one. */
export interface Deciding {
  /** The answer, in which text may stand for a number or a date. Without it, this is an undo. */
  value?: unknown;
  by: string;
  /** A mark of your own. A decision that comes again with the same one is not made twice. */
  stamp?: string;
  /** The stamp of the decision that this one replaces. */
  replacing?: string;
  /** Overrules the problems that can stand. */
  anyway?: boolean;
  /** It gets the row back on an undo. */
  seat?: string;
}

/** An open labelling, batch or waiting workflow, whose rows people decide on. */
export interface Review {
  summary(): Promise<ReviewSummary>;
  /** Gives rows that nobody else has, for 90 seconds. `lost` are kept ones that someone has. */
  take(taking: Taking): Promise<{ rows: string[]; lost: string[]; summary: ReviewSummary }>;
  row(id: string): Promise<ReviewRow>;
  /** A page of the row's document, drawn. */
  page(id: string, which: { page: number; attachment?: string }): ReturnType<typeof renderPage>;
  check(id: string, value: unknown): Promise<Checked>;
  /** Throws `conflict` if someone else has decided, and `invalid_input` with the problems. */
  decide(id: string, deciding: Deciding): Promise<ReviewSummary>;
  /** Writes what the output file still lacks. */
  close(): Promise<void>;
}
