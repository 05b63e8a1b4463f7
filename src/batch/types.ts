import type {
  AskOptions,
  Context,
  Engine,
  ErrorData,
  Estimate,
  EvidenceByPath,
  Example,
  FilePart,
  JsonSchema,
  ModelSettings,
  Prompt,
  ResumeOptions,
  Runnable,
  RunOptions,
  RunResult,
  Schema,
  Usage,
} from "../api.js";
import type { RowPrompt } from "./input/template.js";
import type { List } from "./list.js";

/** One question for every item. The other options are those of `ask`. */
export interface PromptTarget<Item = unknown, S extends Schema | undefined = Schema | undefined>
  extends Omit<AskOptions<S>, "prompt" | "files" | "signal" | "identity" | "name" | "examples"> {
  /** Text in which `{name}` stands for the item's column of that name, or a function of the item. */
  prompt?: string | ((item: Item) => Prompt | RowPrompt);
  /** The same for every item, or those that a function picks for each, as `nearestExamples` gives. */
  examples?: Example[] | ((row: RowPrompt, options?: { heldOut?: boolean }) => Promise<Example[]>);
  /** Documents that follow the prompt of every item. */
  files?: (string | FilePart)[];
  /** Fields that must be quotes from the item. */
  quoted?: string[];
  /** As in the batch's options. */
  evidence?: boolean;
}

/** A runnable that words its own lines, as a policy does. */
export interface BatchRunnable<Input = never, Output = unknown> extends Runnable<Input, Output> {
  inBatch?: {
    /** The fields of the item's line, in place of `output`. */
    line(output: never): Line;
    /** Sentences for the summary, once the batch has stopped. */
    summary?(rows: List<Row>): string[];
    /** The schema of a line's `output`, where that is not the runnable's own. */
    output?: Schema;
    /** Stored with the rows, for those who review them. */
    asked?: Asked;
    /** What one input would cost, for a dry run. Without it, that has to be measured. */
    estimate?(input: Input, estimator: Estimator): Promise<Estimate | undefined>;
  };
}

/** What was asked of every item, as far as a person who checks the answers needs to know. */
export interface Asked {
  prompt?: string;
  /** The rules that are in plain words. */
  checks?: string[];
  quoted?: string[];
  /** Of a policy: the schema of its input, its labels file and its certificate. */
  policy?: { input: JsonSchema; labels?: string; certificate: unknown };
}

/** `engine.estimate`, with the settings of the batch's run. */
export interface Estimator {
  (ask: AskOptions<Schema | undefined>): Promise<Estimate>;
  /** As `ctx.served`. */
  served?: true;
}

/** What came of one item. It has `error` if it failed. */
export interface Line<Output = unknown> {
  /** `accepted` or `review` under a policy, and `reviewed` once a person has decided. */
  status?: string;
  output?: Output;
  /** A value that is too doubtful to stand under `output`. */
  suggestion?: unknown;
  confidence?: number;
  by?: string;
  /** Where each value stands in the source, by its path. */
  evidence?: EvidenceByPath;
  /** What a person should know before relying on it, such as a page that was not read. */
  warnings?: string[];
  error?: Pick<ErrorData, "code" | "message">;
  [field: string]: unknown;
}

/** How a row came about. It is not written to the output. */
export interface RowRecord {
  /** The key of its steps in the run. It follows the item's content, not its place. */
  step: string;
  usage: Usage;
  /** Calls of unknown outcome, which `usage` counts at their worst case. */
  assumedCalls?: number;
  /** The ids of the models that were called for it. */
  models: string[];
  seconds?: number;
  /** The run that holds its steps, where the batch is split over workers. */
  run?: string;
  /** The hash of its file, where it is one. */
  digest?: string;
  /** The model's last answer, where it fit the schema and failed a check. A review starts from it. */
  rejected?: unknown;
  /** Set on a stored row whose values JSON has changed, as it does a date. */
  wasTyped?: true;
}

/** One item of a batch, with its answer or its error. */
export interface Row<Item = unknown, Output = unknown> extends Line<Output> {
  /** Counts items from 0. */
  index: number;
  /** The item: a row's cells by column, or a file's path. */
  input: Item;
  /** Absent if the batch stopped before the item was done. */
  record?: RowRecord;
}

/** A row as the journal has it, apart from its place. */
export type NotedRow = Line & { input: unknown; record: RowRecord };

/** The kinds of file that a batch writes. */
export type Format = "jsonl" | "json" | "csv" | "tsv" | "xlsx";

export interface OutputOptions {
  /** A file for the results. Its name gives the format, and one that names none gets JSONL. */
  out?: string;
  format?: Format;
  /** A list in the answer. A CSV or TSV then has one row for each of its items. */
  lines?: string;
}

/** The options of `batch()`: which items, how many at once, and where the results go. */
export interface BatchOptions<Item = unknown> extends OutputOptions {
  /** Takes only the first so many items. A later run with more reuses them. */
  limit?: number;
  /** Items at once. Default 8. */
  concurrency?: number;
  /** What an item is known by when the batch runs again. Default: what is asked about it. */
  key?: (item: Item) => string;
  /** The sheet of a workbook to read, by its name. */
  sheet?: string;
  /** Columns that every row of a file gets beside its own. */
  columns?: Record<string, string>;
  /** Adds to each line where its values are written. It costs no call, also for reused answers. */
  evidence?: boolean;
  /** The paths of other files that it is made from, which `out` must not replace. */
  keep?: string[];
}

/** How far a batch has come, in items. */
export interface Counts {
  total: number;
  /** Items that have an answer or an error. */
  done: number;
  failed: number;
  /** Answers that an earlier session had paid for. */
  reused: number;
}

/** What `onProgress` is told while a batch runs. */
export interface BatchProgress extends Counts {
  usage: Usage;
  /** True in the last call. */
  hasEnded: boolean;
  /** At the pace so far. Absent until there is one, and while the batch stands still. */
  secondsLeft?: number;
  /** For how long no item has ended, once that is unusually long. */
  stillSeconds?: number;
}

/** The options of a batch's `run()`. */
export interface BatchRunOptions<Item = unknown, Output = unknown> extends RunOptions {
  /** Which failures of an earlier session are tried again: all, none, or those of these codes. */
  retryFailed?: ResumeOptions["retryFailed"];
  /** Splits a large batch of a prompt into parts that workers on the same store can take. */
  share?: boolean;
  /** Starts from another batch, and keeps what came before one of its steps. */
  forkOf?: { id: string; at: string | number };
  /** Called several times a second, and once more at the end. */
  onProgress?(progress: BatchProgress): void;
  /** Called for each row in the input's order, as soon as those before it are done. */
  onRow?(row: Row<Item, Output>): void;
  /** Told how the input was read, of the first failure, and of what was written. */
  onNote?(note: { message: string } | { warning: string }): void;
}

/** It is `completed` if every item has an answer, and fails with `items_failed` if some have not. */
export type BatchResult<Item = unknown, Output = unknown> = RunResult<{ items: number }> & {
  /** One for each item, in order. Those that the batch did not reach have the error that stopped it. */
  rows: List<Row<Item, Output>>;
  counts: Counts;
  /** How many of the reused answers each model gave. */
  reusedFrom: Record<string, number>;
};

/** With the `id` of an earlier run, its answers count as paid for, and show what the rest will cost. */
export type EstimateOptions = ModelSettings &
  Pick<RunOptions, "id" | "model" | "budget" | "served">;

/** What a batch would cost, worked out with no call. */
export interface BatchEstimate {
  items: number;
  /**
   * For the items that have no answer yet. `most` is with every attempt used at full length, or
   * for code of any kind what is left of the budget. Null where it is not known.
   */
  usd: { expected: number | null; most: number | null };
  /** Those expected, of input and output together. */
  tokens: number | null;
  model?: string;
  /** Items that have an answer already. */
  reused: number;
  /** How many of them `expected` is measured on. With none, it is a guess from sizes. */
  measured: number;
  /** Items that would fail before any call. */
  refused: Required<Pick<Row, "index" | "input" | "error">>[];
}

/** What `batch()` gives. Nothing is sent until it is run. */
export interface Batch<Item = unknown, Output = unknown> {
  /** An `id` that exists goes on with that batch, and pays only for items that have no answer. */
  run(engine: Engine, options?: BatchRunOptions<Item, Output>): Promise<BatchResult<Item, Output>>;
  /** Does the batch as a step of your own workflow, and writes no file. */
  within(ctx: Context): Promise<List<Row<Item, Output>>>;
  /** A dry run: it reads every item, calls no model, and writes nothing. */
  estimate(engine: Engine, options?: EstimateOptions): Promise<BatchEstimate>;
  /** Reads the items, and throws what `run` would about them. */
  check(): Promise<{ items: number; files: boolean }>;
  /** The workflow that its runs are of, for `replay`. */
  readonly runnable: Runnable;
}
