import type { Context, ModelSpec, Prompt, Runnable } from "../../api.js";
import type { EmbedderSpec } from "../types.js";

/** The options of `memory()`. */
export interface MemoryOptions {
  /** Memories of different names share no facts. Default `default`. */
  name?: string;
  /** Picks the facts out of each message. Default: the run's model. */
  model?: ModelSpec;
  /** As for `knowledge`. With `none`, the newest facts are recalled. */
  embedder?: EmbedderSpec;
  /** The most facts that one turn recalls. Default 8. */
  limit?: number;
  /** Whose turn it is. Default: the user of the thread. With no user, nothing is kept or recalled. */
  user?: (ctx: Context) => string | undefined;
  /** As for `knowledge`. The default file is `memory.db`. */
  store?: string;
}

/** The turn in which a fact was learnt. */
export interface FactSource {
  run: string;
  thread?: string;
  /** The user's own words. */
  quote?: string;
}

/** One thing that is remembered of a user. */
export interface Fact {
  id: string;
  text: string;
  /** It bears on every turn, as a wish for short answers does. */
  always: boolean;
  /** Absent for a fact that your code added. */
  source?: FactSource;
  /** When it was learnt or last corrected, in milliseconds since 1970. */
  at: number;
}

/** What `memory()` gives: the facts about each user. */
export interface Memory {
  /** The agent, recalling before each turn what bears on it, and learning from what the user wrote. */
  around<Output>(agent: Runnable<Prompt, Output>): Runnable<Prompt, Output>;

  /** The user's facts that bear on a text, best first, inside a workflow. */
  recall(ctx: Context, user: string, text: string): Promise<Fact[]>;

  /** Oldest first. */
  list(user: string): Promise<Fact[]>;

  /** Takes the place of the user's fact with the same `id`. */
  add(
    user: string,
    text: string,
    options?: Partial<Pick<Fact, "id" | "always" | "source">>,
  ): Promise<Fact>;

  /** Throws `not_found` unless the fact is this user's, as `delete` does. */
  correct(user: string, id: string, text: string): Promise<Fact>;

  delete(user: string, id: string): Promise<void>;

  /** Deletes all of a user's facts, or those from one thread, and says how many there were. */
  forget(user: string, options?: { thread?: string }): Promise<number>;

  close(): Promise<void>;
}
