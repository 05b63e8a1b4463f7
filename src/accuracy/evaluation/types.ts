import type { ErrorData, Usage } from "../../api.js";
import type { Label } from "../labels/types.js";
import type { Mistake } from "../score/scorer.js";
import type { Share } from "../stats/intervals.js";

/** What an evaluation found. It is plain JSON, and `against` takes it back. */
export interface EvalReport {
  /** The run that stores this report and its rows. It never changes. */
  run: string;
  /** The labels file, if the labels came from one. */
  labels?: string;
  rows: number;
  /** How many times each row was asked. */
  repeats: number;
  /** One for each model, in the order given. */
  results: EvalResult[];
  /** The last result against `against`, or else against the first. */
  comparison?: PairedTest;
  /** The calls that judged answers. */
  judge?: { run: string; usage: Usage };
  gates: Gate[];
  /** No gate has failed. */
  passed: boolean;
  warnings: string[];
}

/** How one model did on the labelled rows. */
export interface EvalResult {
  model: string;
  /** The run that holds this model's calls. */
  run: string;
  /** Answers that failed or were refused. They count as wrong. */
  failed: number;
  /** Answers that were on record, and so cost nothing this time. */
  reused: number;
  /** All that its run has spent, on earlier occasions too. */
  usage: Usage;
  /** Null where the model has no known price. */
  usdPerRow: number | null;
  /** The time of one row. */
  seconds: { median: number; p95: number };
  /** Rows with every labelled field right. */
  accuracy: Share;
  /** By name, such as `vendor.name` or `lines[].price`. `lines` is the whole list. */
  fields: Record<string, Share>;
  /** All values, and those where the label or the answer is not null. */
  values: Share;
  filled: Share;
  lists: Record<string, ListScore>;
  /** For enums and booleans, the commonest first. */
  confusions: Confusion[];
  /** By column, and then by its value. */
  slices: Record<string, Record<string, Share & { rows: number }>>;
  /** With repeats: the rows whose answers were not all the same. */
  changed?: Share;
  /** Models that cost no more and are right no less often, and are better at one of the two. */
  beatenBy: string[];
  wrong: WrongRow[];
  /** Each row's outputs by its key, so that a saved report can be scored by later labels. */
  answers: Record<string, unknown[]>;
}

export interface ListScore {
  /** The wholly right items, as a share of those given and of those labelled. */
  precision: Share;
  recall: Share;
  missing: number;
  extra: number;
}

export interface Confusion {
  field: string;
  expected: unknown;
  got: unknown;
  count: number;
}

/** Two results compared on the rows that both answered. */
export interface PairedTest {
  /** Rows on which the later result did better, and worse. */
  better: number;
  worse: number;
  /** By McNemar's exact test. */
  p: number;
  /** The rows that both results answered. */
  rows: number;
  verdict: "better" | "worse" | "unclear";
  /** Where it is unclear: about how many rows would tell. */
  rowsNeeded?: number;
  model: string;
  against: string;
  /** All this as a sentence. */
  words: string;
}

export interface Gate {
  name: string;
  passed: boolean;
  message: string;
}

/** An answer that is not as labelled, or that failed. */
export interface WrongRow {
  key: string;
  line: number;
  id?: string | number;
  input: unknown;
  expected: unknown;
  got?: unknown;
  error?: Pick<ErrorData, "code" | "message">;
  mistakes: readonly Mistake[];
  /** Its key in the result's run. */
  step: string;
}

/** One answer to a row, as it was scored. */
export interface ScoredAnswer {
  right: boolean;
  output?: unknown;
  error?: Pick<ErrorData, "code" | "message">;
  mistakes: readonly Mistake[];
  step: string;
  usd: number | null;
  seconds: number;
}

/** A labelled row with what each model made of it. */
export interface EvalRow {
  label: Label;
  /** For each result of the report, one for each repeat. */
  answers: ScoredAnswer[][];
}

/** A report without the parts that follow from its rows. */
export type Summary = Omit<EvalReport, "run" | "results"> & {
  results: Omit<EvalResult, "wrong" | "answers">[];
};
