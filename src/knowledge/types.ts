import type {
  Budget,
  Context,
  ContractOptions,
  CrossEncoder,
  EmbeddingSpec,
  Encoder,
  Infer,
  Price,
  Progress,
  Prompt,
  Runnable,
  Schema,
} from "../api.js";

/**
 * What turns texts into vectors: the local encoder `english` or `multilingual`, an encoder of your
 * own, or a provider's model, such as `openai/text-embedding-3-small`, which is paid for.
 */
export type EmbedderSpec = Encoder | EmbeddingSpec;

/** A document that is no file. Citations give its name. */
export interface NamedText {
  /** Stands where a file's name would. */
  name: string;
  text: string;
}

/** The options of `knowledge()`. */
export interface KnowledgeOptions {
  /** Folders or single files. The files of a `URL` are named from its last part on. */
  folders?: (string | URL)[];
  texts?: NamedText[];
  /** The tool is called `search_NAME`. Default `documents`. */
  name?: string;
  /** Tells a model what the documents are about. */
  description?: string;
  /** Default `english`. With `none`, a search goes by words alone. */
  embedder?: EmbedderSpec;
  /** The most that a provider's embeddings may cost each time that the index catches up. */
  budget?: Budget;
  /** Dollars per million tokens, for an embedder with no known price, when used outside a run. */
  price?: Price;
  /** Has a local model, or your own, read the best passages beside the question. English only. */
  rerank?: boolean | CrossEncoder<"relevant">;
  /**
   * `sqlite:PATH`, `postgres://…` or `memory`. Default: the Postgres of `SURETY_STORE`, else
   * `knowledge.db` beside the runs, in `.surety`. Texts with no folder are indexed in memory.
   */
  store?: string;
  /** Told of indexing and of what was not read. Default: lines on stderr. */
  onProgress?: (progress: Progress) => void;
}

/** Where a stretch of text stands. The offsets are into the `text` of `surety read --json`. */
export interface Citation {
  file: string;
  /** For a file inside a mail. */
  attachment?: string;
  page?: number;
  sheet?: string;
  start: number;
  end: number;
  /** In the document's own wording. */
  text: string;
}

/** A stretch of a document that a search has found. */
export interface Passage extends Citation {
  /** For rows from the middle of a table: the table's header. */
  header?: string;
  /** Higher is better. Compare it only within one search. */
  score: number;
}

/** The options of one search. */
export interface SearchOptions {
  /** Default 5, and at most 1,000. */
  limit?: number;
  signal?: AbortSignal;
}

/** What an index holds, and what one update did to it. */
export interface IndexReport {
  files: number;
  passages: number;
  /** What this update did: files read anew, files dropped, and passages turned into vectors. */
  read: number;
  removed: number;
  embedded: number;
  /** Each names something in the folders that is not in the index, or was read with doubt. */
  warnings: string[];
}

/** The options of a cited answer, which are those of any ask. */
export interface AnswerOptions<S extends Schema | undefined = undefined>
  extends Pick<
    ContractOptions<S>,
    "model" | "instructions" | "output" | "checks" | "attempts" | "budget"
  > {}

/** An answer has at least one citation, and code has found each in its file. */
export type CitedAnswer<Value = string> =
  | { found: true; answer: Value; citations: Citation[] }
  | { found: false; answer: null; citations: [] };

/** The options of an assistant that answers from the documents. */
export interface AssistantOptions extends Omit<AnswerOptions, "output"> {
  name: string;
  description?: string;
  /** What it says when the documents do not hold the answer. */
  otherwise?: string;
  /** What it says when the model answers, but gives no true quote. Default: `otherwise`. */
  unproven?: string;
}

/** What `knowledge()` gives: an index of documents, with the ways to use it. */
export interface Knowledge {
  /** The best passages, best first. The index first catches up with the folders. */
  search(query: string, options?: SearchOptions): Promise<Passage[]>;

  /** The search, for an agent or for `ctx.run`. An agent that has it gets its quotes checked. */
  readonly tool: Runnable<{ query: string; limit?: number }, Passage[]>;

  /** Searches, and has a model answer from what was found, inside a workflow. */
  ask<S extends Schema | undefined = undefined>(
    ctx: Context,
    question: Prompt,
    options?: AnswerOptions<S>,
  ): Promise<CitedAnswer<S extends Schema ? Infer<S> : string>>;

  /** An agent that answers each message with `ask`, as text that ends in its sources. */
  assistant(options: AssistantOptions): Runnable<Prompt, string>;

  /** Catches up with the folders now, as at a deployment, so that no search has to wait. */
  update(options?: { signal?: AbortSignal }): Promise<IndexReport>;

  close(): Promise<void>;
}
