import type { ReviewTarget } from "../accuracy/index.js";
import type {
  Budget,
  Engine,
  EngineOptions,
  ModelSettings,
  Runnable,
  WorkerHooks,
} from "../api.js";
import type { App, BuiltInApps } from "../apps/index.js";

/** What holds for every run that a server starts or resumes. */
export interface RunPolicy extends ModelSettings {
  /** A cap: a run that asks for more, or for no limit, gets this. */
  budget?: Budget;
  /** Runs at once. Default 16. With 0, runs are only queued, for workers elsewhere. */
  concurrency?: number;
  /** Replaces every model that the code names. */
  overrideModel?: string;
  /** JSON to store with each run, by the name of its runnable. */
  meta?: Map<string, unknown>;
}

/** The options of `serveMcp()`, which `createHandler()` takes too. */
export interface ServerOptions extends EngineOptions, RunPolicy, BuiltInApps {
  /** All that a request can name, beside the apps' own. */
  runnables?: Runnable[];
  apps?: App[];
  /** In place of one made from these options. The server closes it. */
  engine?: Engine;
}

/** The options of `createHandler()`. */
export interface HandlerOptions extends ServerOptions {
  /** Runs that may wait for a free place. Default 1,000. */
  queue?: number;
  /** The bearer token that requests must carry. Default: `SURETY_TOKEN`. */
  token?: string;
  /**
   * Further tokens, by the name of the account that each is tied to. Such a token spends from that
   * account, and sees only its runs and threads. `account` ties the server's own token likewise.
   * Default: `SURETY_ACCOUNT_TOKENS`, as `NAME=TOKEN,NAME=TOKEN`.
   */
  accountTokens?: Record<string, string>;
  /**
   * Gives the id of your app's signed-in user, or nothing for a 401. Each user has threads of their
   * own, and the handler then serves only the routes of chat and threads.
   */
  user?(request: Request): string | null | undefined | Promise<string | null | undefined>;
  /** Other sites whose pages may call the API, such as `https://app.example.com`. */
  allowOrigins?: string[];
  /** The start of every path, such as `/agents`, where your framework does not remove it. */
  basePath?: string;
  /** Where the files of batches are kept. Default: beside a SQLite store, else `.surety/uploads`. */
  uploads?: string;
  /** Passed to `engine.work`, through which the server takes its runs. */
  hooks?: WorkerHooks;
  review?: {
    /** A second token, which may label and review, and nothing else. Default: `SURETY_REVIEW_TOKEN`. */
    token?: string;
    /** Serves the review of this run, and nothing else. */
    only?: string;
    /** The name that decisions are stored with, until a reviewer gives another. */
    by?: string;
    /** What batches were made of, by their ids, so that checks in code run on corrections. */
    targets?: Record<string, ReviewTarget | undefined>;
  };
}

/** What `createHandler()` gives: the API and the page, as a function from request to response. */
export interface Handler {
  (request: Request): Promise<Response>;
  /** The names of the runnables that it serves. */
  readonly runnables: string[];
  /**
   * Takes no more runs, and gives those in hand `drainSeconds` (default 25) to finish.
   * The rest go back in the queue, for the next server on the same store.
   */
  close(options?: { drainSeconds?: number }): Promise<void>;
}
