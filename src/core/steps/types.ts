import type { Budget, Usage } from "../budget/spend.js";
import type { AnswerFacts, AttemptReport, RunSettings } from "../journal/entries.js";
import type {
  Abilities,
  EmbeddingSpec,
  FilePart,
  Message,
  ModelControls,
  ModelSpec,
  Price,
  RateLimit,
} from "../model.js";
import type { Infer, JsonSchema, Schema } from "../schema/types.js";

export type { Budget, Usage };

/** What `ctx.usage()` gives: a scope's spend and working time so far. */
export interface ScopeUsage extends Usage {
  cachedInputTokens: number;
  cacheWriteTokens: number;
  reasoningTokens: number;
  seconds: number;
}

/** What finished steps have cost, in all and by the id of each model that was called. */
export interface Spent extends Usage {
  /** Calls whose outcome is not known, as after a crash. They count at their worst case. */
  assumedCalls?: number;
  models: Record<string, Usage>;
}

/** An earlier turn of a conversation. */
export interface ChatMessage {
  role: "user" | "assistant";
  content: string;
  /** The tools that the assistant called after these words, each with the text that it gave. */
  toolCalls?: { name: string; input: unknown; result: string; failed?: boolean }[];
}

export type PromptItem = string | FilePart | ChatMessage;

/** A text, or a list of texts, files and earlier messages. */
export type Prompt = string | PromptItem[];

/** What a check knows about the answer that it judges. */
export interface Attempt {
  /** All the text that the model was given: the prompt, its documents and tool results. */
  source: string;
  /** The texts that an answer may quote. Beside a document or a row, the question is not one. */
  quotable?: string[];
  /** The reply as the model wrote it. */
  reply: string;
  /** What the answer was asked to match. */
  schema?: JsonSchema;
}

/** Complaints for the model, nothing if all is well, or a value to go on with instead. */
// biome-ignore lint/suspicious/noConfusingVoidType: a check may simply not return
export type Verdict = string | string[] | { replace: unknown } | undefined | null | void;

/** A function, or a rule in plain language that a model judges. */
export type Check<T> =
  string | ((value: T, ctx: Context, attempt: Attempt) => Verdict | Promise<Verdict>);

/** Without a schema, the answer is the reply's text. */
export type Answer<S> = S extends Schema ? Infer<S> : string;

/** An answer with how it came about. A resume gives the same record. */
export interface AnswerRecord<T> extends AnswerFacts {
  value: T;
  /** The id of the model whose answer was accepted. */
  model: string;
  /** The answers that were tried, the accepted one included. */
  attempts: number;
  /** What was mended in the accepted reply. */
  repairs: NonNullable<AttemptReport["repairs"]>;
  /** The key of its step. */
  step: string;
  /** Everything that the step spent, on rejected attempts, judges and tools too. */
  usage: Usage;
  seconds: number;
  warnings: string[];
  /** Beside `tokens`: the log of the probability of each token of a value, by the value's path. */
  probabilities?: Record<string, number[]>;
}

export interface RecordOption<R extends boolean = boolean> {
  /** Gives an `AnswerRecord` in place of the bare value. It is the same step either way. */
  record?: R;
  /** Gives the record with `evidence`: where each value is written. It costs no further call. */
  evidence?: R;
}

export type ValueOrRecord<T, R> = R extends true ? AnswerRecord<T> : T;

export type DeepPartial<T> = T extends (infer Item)[]
  ? DeepPartial<Item>[]
  : T extends object
    ? { [K in keyof T]?: DeepPartial<T[K]> }
    : T;

/** A solved case. Text is shown as it is, and any other input as JSON. */
export interface Example {
  input: unknown;
  output: unknown;
}

/** What asks and agents share: the model, and the contract that its answer must meet. */
export interface ContractOptions<S extends Schema | undefined> extends ModelControls {
  model?: ModelSpec;
  hooks?: Hooks;
  instructions?: string;
  output?: S;
  /** Solved cases to show the model. They are part of the question, and never a source. */
  examples?: Example[];
  /**
   * The text that the answer is drawn from, where the prompt holds it among words of your own, as
   * it does a table's row. `quoted` and evidence then look only there, and in documents and tool
   * results.
   */
  source?: string;
  checks?: Check<Answer<S>>[];
  /** Answers that may be tried before the step fails. Default 3. */
  attempts?: number;
  budget?: Budget;
  maxOutputTokens?: number;
  temperature?: number;
  /** Puts the reply's `tokens` in the answer's record, each with its probability. */
  probabilities?: boolean;
  /** Made with `rateLimit()`. They hold beside the engine's `limits`. */
  rateLimits?: RateLimit[];
  /**
   * Unchecked values while the reply streams; a re-ask starts again from nothing.
   * The value grows in place, so copy it to keep it.
   */
  onPartial?: (partial: DeepPartial<Answer<S>>, attempt: number) => void;
  /**
   * JSON that stands for the instructions and the prompt in the step's key. Give the facts that
   * went into them, and you can reword them without stopping runs that are half done.
   */
  identity?: unknown;
  /**
   * Whether the fields, descriptions and choices of `output` are part of the question, so that no
   * recorded answer is reused once they change. Default: true, unless `identity` is given.
   */
  keyedByOutput?: boolean;
  /** Says that your own code turned an earlier answer down, so that `stats` counts a re-ask. */
  reask?: boolean;
}

/**
 * Run around each model call of a step, those of its judge, planner, summary and parts too.
 * A resume does not run them again for a recorded call.
 */
export interface Hooks {
  /** Gives the messages to send. The conversation itself stays as it is. */
  beforeCall?(messages: Message[]): Message[] | Promise<Message[]>;
  /** Gives the text that counts as the reply, for a reply that calls no tool. */
  afterCall?(text: string): string | Promise<string>;
}

/** The options of `ask()` and `ctx.ask()`. */
export interface AskOptions<S extends Schema | undefined> extends ContractOptions<S> {
  name?: string;
  prompt: Prompt;
  /** Paths of text, `.eml`, HTML, PDF or image files to put after the prompt. */
  files?: string[];
  signal?: AbortSignal;
}

/** The options of `ctx.embed()`. */
export interface EmbedOptions {
  name?: string;
  model: EmbeddingSpec;
  texts: string[];
  /** Shorter vectors, from a model that offers them. */
  dimensions?: number;
}

export interface HumanOptions<S extends Schema | undefined> {
  name?: string;
  question: string;
  /** What the person decides on. Another value here is another question. */
  show?: unknown;
  output?: S;
  /** JSON that stands for `question` and `show` in the step's key, so that they can be reworded. */
  identity?: unknown;
}

/** What a waiting run asks of a person. `engine.answer` takes its `id`. */
export interface Question {
  id: string;
  name: string;
  question: string;
  show?: unknown;
  schema: JsonSchema;
}

/** The options of `ctx.wait()`. */
export interface WaitOptions<S extends Schema | undefined, Found> {
  name: string;
  /** What is waited for, as JSON. Another value here is another wait. */
  input?: unknown;
  /** What the value that ends the wait must match. */
  output?: S;
  /**
   * Gives the value, or `undefined` for "not yet". It is called when the wait is reached, again on
   * each resume, and every `everySeconds` in between. It is no step, so it must only read.
   */
  look?(signal: AbortSignal): Found | undefined | Promise<Found | undefined>;
  /** Default 60. */
  everySeconds?: number;
  /** No look comes before this time, in milliseconds since 1970. Without `look` it ends the wait. */
  at?: number;
}

/** An open wait that is not a question. `engine.answer` ends it by its `id`. */
export interface Wait {
  id: string;
  name: string;
  input?: unknown;
  schema: JsonSchema;
}

export interface MapOptions<Item> {
  /** Default 8. */
  concurrency?: number;
  budget?: Budget;
  /** What an item is known by on resume. Default: its index. */
  key?: (item: Item) => string;
  /**
   * Says that no item depends on what another has done. A resume with `acceptChanges` then starts
   * new items at once, and reads the finished ones back meanwhile, however many there are.
   */
  independent?: boolean;
}

/** What `ctx.model()` and `engine.model()` say of a model. */
export interface ModelInfo extends Abilities {
  id: string;
  /** Null where none is known. */
  price: Price | null;
  /** What the run sets for every step that does not. Absent if it sets nothing. */
  controls?: Pick<RunSettings, "fallback" | "reasoning" | "providerOptions">;
}

/** The conversation of which a run is one turn. */
export interface TurnContext {
  id: string;
  /** Whose thread it is. */
  user: string;
  /** The earlier turns as `{ role, content }` messages, then the new message and its files. */
  prompt: PromptItem[];
  /** Shows the user the answer so far. Give it as `onPartial` to the step that writes the answer. */
  show(text: string): void;
}

/** How an agent wants a long thread to be shortened. */
export interface ThreadSettings {
  model?: ModelSpec;
  contextTokens?: number;
  maxToolOutput?: number;
  truncate?: boolean;
  summaryBy?: ModelControls & { model?: ModelSpec; hooks?: Hooks };
}

/** Where code stands in a run. Inside a callback, use the `ctx` that the callback is given. */
export interface Context {
  /** Stable across resumes and unique across runs: use it as an idempotency key. */
  readonly key: string;
  readonly runId: string;
  /** Aborts on cancel, when time is up, and when the run stops for any other reason. */
  readonly signal: AbortSignal;
  /** Aborts only when this process lets go of the run: close a shared connection on it. */
  readonly runSignal: AbortSignal;
  /** A request over HTTP or MCP began the run, so its input must not choose a file. */
  readonly served?: true;
  /** Set when the run is a turn of a thread. */
  readonly thread?: TurnContext;

  ask<S extends Schema | undefined = undefined, R extends boolean = false>(
    options: AskOptions<S> & RecordOption<R>,
  ): Promise<ValueOrRecord<Answer<S>, R>>;

  /** A vector for each text, from a provider. It is paid, retried and recorded as an ask is. */
  embed(options: EmbedOptions): Promise<Float32Array[]>;

  /** Records a clock or a read. The result must be JSON or bytes. After a crash it runs again. */
  step<Input, Output>(
    name: string,
    input: Input,
    run: (ctx: Context, input: Input) => Output | Promise<Output>,
  ): Promise<Output>;

  /** Results are in the items' order. The first failure stops new work and is thrown. */
  map<Item, Output>(
    name: string,
    items: readonly Item[],
    run: (ctx: Context, item: Item, index: number) => Output | Promise<Output>,
    options?: MapOptions<Item>,
  ): Promise<Output[]>;

  scope<Output>(
    name: string,
    options: { budget?: Budget },
    run: (ctx: Context) => Output | Promise<Output>,
  ): Promise<Output>;

  /** Runs a tool, agent, workflow or crew as a step of this run. */
  run<Input, Output>(runnable: Runnable<Input, Output>, input: Input): Promise<Output>;

  /**
   * Pauses this branch until `engine.answer` or `look` gives a value. When every branch waits, the
   * run needs no process.
   */
  wait<S extends Schema | undefined = undefined, Found = unknown>(
    options: WaitOptions<S, Found>,
  ): Promise<S extends Schema ? Infer<S> : Found>;

  /** Pauses this branch until a person answers. */
  human<S extends Schema | undefined = undefined>(options: HumanOptions<S>): Promise<Answer<S>>;

  /** What is left under the tightest budget around this point. Absent means unlimited. */
  remaining(): Promise<Budget>;

  /** What this scope, and everything in it, has spent so far. */
  usage(): Promise<ScopeUsage>;

  /** What the steps that have finished in this scope cost, by model. It adds no step. */
  spent(): Spent;

  /** What the model that `ask` would use here can do, and what it costs. */
  model(model?: ModelSpec): Promise<ModelInfo>;

  /** Adds JSON to the journal. `{ message }` and `{ warning }` are shown to the user. */
  note(data: unknown): void;
}

/** A tool, agent, workflow, crew or `.sr` file: any can be run, served or given to an agent. */
export interface Runnable<Input = never, Output = unknown> {
  readonly kind: "tool" | "agent" | "workflow";
  readonly name: string;
  readonly description?: string;
  readonly input?: Schema;
  readonly output?: Schema;
  /** Called by `ctx.run`; not for direct use. */
  readonly invoke: (ctx: Context, input: Input) => Promise<Output>;
  /** What a model that calls it is shown of the output. Default: all of it. */
  readonly forModel?: (output: unknown) => unknown;
  /** Set by `agent()`. A runnable that wraps an agent passes it on. */
  readonly inThread?: ThreadSettings;
  /** Removes what it keeps, outside the runs, of a thread that is being deleted. */
  readonly onThreadDeleted?: (thread: { id: string; user: string }) => Promise<void> | void;
  /** Checks on the answer of any agent that has this among its tools, as of what it quotes. */
  readonly checks?: Check<unknown>[];
  /** Those that its own output has to pass. A person's correction of it is put to them too. */
  readonly outputChecks?: Check<never>[];
}

export interface WorkflowOptions<S extends Schema | undefined, Output> {
  name: string;
  description?: string;
  input?: S;
  output?: Schema;
  run(ctx: Context, input: Infer<S>): Output | Promise<Output>;
}

export interface ToolOptions<S extends Schema | undefined, Output>
  extends WorkflowOptions<S, Output> {
  /** If it began and never ended: ask a person (the default), or run it again. */
  onCrash?: "ask" | "retry";
  /** Ask a person before it starts. A no is a `denied` error, which a model is told of. */
  approve?: boolean | ((input: Infer<S>) => boolean);
  /** A tool that runs out of time is in doubt, as after a crash; a `retry` tool fails. */
  timeoutSeconds?: number;
  /** A fixed price for each call, charged to the budget when it starts. */
  usd?: number;
}
