import type { Budget, Context, Usage } from "../../api.js";
import { Library } from "./library.js";
import { eachLimit, earlier } from "./limits.js";
import type { Models } from "./models.js";
import type { Staff } from "./plan/design.js";
import type { Brief, BriefRequest } from "./schemas/brief.js";
import type { Phase, WorkerOutput } from "./schemas/work.js";
import type { Draft, Knowledge, Outline } from "./types.js";

/** One line of the audit trail, kept in the journal as a note of the form `{ research }`. */
export interface Action {
  agent_name: string;
  action: string;
  phase?: Phase;
  details: Record<string, unknown>;
  /** The run's spend so far. */
  usd?: number | null;
  tokens?: number;
}

export type Spent = Usage & { seconds: number };

export interface Opening {
  executionId: string;
  requestId: string;
  /** It goes on with the judge and the sources that it began with, so that it pays nothing twice. */
  isFormat1: boolean;
  /** The brief as it was given, without what depends on the run. */
  request: BriefRequest;
  models: Models;
  /** The brief's own. */
  limits: Budget;
  /** The lower of the brief's and the run's. */
  dollarLimit?: number;
}

/** What one run has so far. It is all worked out from recorded steps, so a resume has the same. */
export class Session {
  readonly ctx: Context;
  readonly staff: Staff;
  readonly opening: Opening;
  readonly library: Library;

  outline?: Outline;
  draft?: Draft;
  references: Record<string, string> = {};
  round = 0;
  tasksBegun = 0;

  outputs: WorkerOutput[] = [];
  warnings = new Set<string>();
  notes: string[] = [];
  /** Sentences dropped for a false quote, number or name, outside any worker's own count. */
  removed = 0;
  limitReached = false;
  /** The headings of sections that code made of quotations, for want of the model. */
  quoted = new Set<string>();

  readonly byPhase = new Map<string, { seconds: number; usd: number | null }>();
  #meter = { name: "planning", seconds: 0, usd: 0 as number | null };

  constructor(ctx: Context, staff: Staff, opening: Opening) {
    this.ctx = ctx;
    this.staff = staff;
    this.opening = opening;
    this.library = new Library(staff.brief, opening.isFormat1);
  }

  get brief(): Brief {
    return this.staff.brief;
  }

  get knowledge(): Knowledge {
    const { brief, outline, draft } = this;
    return { brief, sources: this.library.sources, outline, draft };
  }

  warn(warning: string): void {
    if (!this.warnings.has(warning)) this.ctx.note({ warning });
    this.warnings.add(warning);
  }

  /** Tells the user now, and again in the output's notes. */
  tell(message: string): void {
    this.ctx.note({ message });
    this.notes.push(message);
  }

  record(action: Action, ctx = this.ctx): void {
    ctx.note({ research: action });
  }

  /** Books time and cost since the last call to the phase that ends, and gives the totals. */
  async meter(next: string): Promise<Spent> {
    const spent = await this.ctx.usage();
    const { name, seconds, usd } = this.#meter;
    const before = this.byPhase.get(name) ?? { seconds: 0, usd: 0 };

    this.byPhase.set(name, {
      seconds: before.seconds + spent.seconds - seconds,
      usd: spent.usd === null ? null : (before.usd ?? 0) + spent.usd - (usd ?? 0),
    });
    this.#meter = { name: next, seconds: spent.seconds, usd: spent.usd };
    return spent;
  }

  async enter(phase: Phase): Promise<void> {
    // Execution is metered step by step, and the moment before its first step counts as planning.
    const isOwn = phase === "evaluating" || phase === "merging";
    const spent = await this.meter(isOwn ? phase : "planning");
    const action = { agent_name: "controller", action: "enter_phase", phase, details: { phase } };
    this.record({ ...action, ...totals(spent) });
  }

  /** What the brief's limits and the run's own budget leave, less the moment that merging takes. */
  async left(): Promise<Budget> {
    const outer = await this.ctx.remaining();
    const { usd, seconds } = await this.ctx.usage();
    const used = { usd: usd ?? 0, seconds, tokens: 0 };

    const own = eachLimit(this.opening.limits, (limit, unit) => limit - used[unit]);
    return eachLimit({ ...outer, ...own }, (amount, unit) => {
      const least = Math.min(amount, outer[unit] ?? amount);
      return unit === "seconds" ? earlier(least) : least;
    });
  }

  /** Forgets a first round that came to nothing, but for its sources and outline. */
  startOver(warnings: string[]): void {
    this.round = 0;
    this.outputs = [];
    this.draft = undefined;
    this.limitReached = false;
    this.notes = [];
    this.quoted.clear();
    this.warnings = new Set(warnings);
    if (this.library.sources.length === 0) this.library.seen.clear();
  }

  /** The sum of one figure over all that the workers have reported. */
  tally(field: string): number {
    return this.outputs.reduce((sum, { result }) => sum + (Number(result?.[field]) || 0), 0);
  }
}

export function totals({ usd, inputTokens, outputTokens }: Usage) {
  return { usd, tokens: inputTokens + outputTokens };
}
