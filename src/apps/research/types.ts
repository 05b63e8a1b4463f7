import type { Context, ModelSpec } from "../../api.js";
import type { EngineName, SourceName } from "../../sources/index.js";
import type { Brief, SourceKind } from "./schemas/brief.js";
import type { Section, Source } from "./schemas/output.js";
import type { Stage, Task, WorkerInput } from "./schemas/work.js";

/** Where `research()` looks, and who does its work. */
export interface ResearchOptions {
  /** Folders or files, of any kind that `readDocument` reads. */
  docs?: string[];
  /** Files among them that are not sources, such as the article itself. */
  ownFiles?: string[];
  /** Use only these kinds of source, or these services. Default: by the brief's depth. */
  sources?: (SourceKind | EngineName | SourceName | "feeds")[];
  /** Addresses of RSS or Atom feeds, searched as news. */
  feeds?: string[];
  /** Default: the engine's. */
  model?: ModelSpec;
  /** Takes over work that would otherwise not fit the budget. */
  cheapModel?: ModelSpec;
  /** Judges each cited sentence, in place of the entailment model on this computer. */
  judge?: ModelSpec;
  /** Pause before the plan is carried out, so that a person can accept, edit or refuse it. */
  reviewPlan?: boolean;
  /** Added to every plan. One with the id of a built-in worker replaces it. */
  workers?: ResearchWorker[];
  /** Default: `TAVILY_API_KEY` and the like. They are never recorded. */
  keys?: Partial<Record<EngineName | SourceName, string>>;
  /** Default: `SEARXNG_BASE_URL` and the like, else each service's own address. */
  baseUrls?: Partial<Record<EngineName | SourceName, string>>;
  /** Your mail address, which raises Wikipedia's and Crossref's limits. Default: `SURETY_CONTACT`. */
  contact?: string;
  /** Hosts on your own network whose pages may be read. */
  allowPrivate?: string[];
  /** The wait before a failed task's second attempt. It doubles for the third. Default 2. */
  retryWaitSeconds?: number;
}

/** A whole page or document, as a research worker hands it in. */
export interface FoundSource {
  title: string;
  url: string;
  /** A line such as `[Page 2]` begins a page, as in a document's text. */
  text: string;
  /** Default `web`. */
  type?: Source["type"];
  authors?: string[];
  publisher?: string;
  date?: string;
}

export interface Passage {
  id: string;
  sourceId: string;
  text: string;
  page?: number;
  /** The stems of its words, for ranking. */
  terms: string[];
}

export interface StoredSource extends Omit<FoundSource, "text"> {
  id: string;
  type: Source["type"];
  relevance: number;
  passages: Passage[];
}

export interface Outline {
  title: string;
  sections: { heading: string; focus: string }[];
}

export interface Draft {
  title: string;
  sections: Section[];
  description?: string;
  keywords?: string[];
}

/** What the run knows when a task begins. Workers return changes; they never alter this. */
export type Knowledge = {
  brief: Brief;
  sources: StoredSource[];
  outline?: Outline;
  draft?: Draft;
};

export interface Assignment extends Omit<WorkerInput, "context"> {
  context: Knowledge;
  /** The model that the plan gives this task. Pass it to `ctx.ask`. */
  model?: ModelSpec;
}

/** Any other field is JSON that goes into the task's result in the audit trail. */
export interface WorkerResult {
  sources?: FoundSource[];
  outline?: Outline;
  /** Its quotes are verified again, and a sentence that has changed loses its verdict. */
  draft?: Draft;
  /** Entries for the reference list, by source id. */
  references?: Record<string, string>;
  warnings?: string[];
  /** A limit kept it from doing all of its work. */
  cutShort?: boolean;
  [field: string]: unknown;
}

/**
 * One kind of work in a research run. `run` is workflow code: its I/O belongs in `ctx.step`.
 *
 * @example
 * const sources = [{ title: "Ticket 41", url: "tickets/41", text: "Rubber feet ended the noise." }];
 * research({ workers: [{ id: "tickets", phase: "research", run: () => ({ sources }) }] });
 */
export interface ResearchWorker {
  id: string;
  phase: Stage;
  /** `high` work is never dropped, and money and time are held back for it. Default `medium`. */
  priority?: Task["priority"];
  /** What one task takes beside model calls. */
  estimate?: { usd?: number; seconds?: number };
  timeoutSeconds?: number;
  run(ctx: Context, input: Assignment): WorkerResult | Promise<WorkerResult>;
}
