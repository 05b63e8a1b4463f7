import type { App } from "./app.js";
import type { BriefingOptions } from "./briefing/briefing.js";
import { briefingApp } from "./briefing/routes.js";
import { researchApp } from "./research/routes.js";
import type { ResearchOptions } from "./research/types.js";

/** The options of a server that turn a built-in app on. */
export interface BuiltInApps {
  /** Serves the inbox briefing over this mailbox. */
  briefing?: BriefingOptions;
  /** Serves the research writer. `{}` is enough. */
  research?: ResearchOptions;
}

/**
 * The apps that every server has, by the name of their option. One without options starts no run,
 * and still shows stored ones.
 *
 * @example
 * builtInApps.research({ research: {} }).name;
 */
export const builtInApps: Record<keyof BuiltInApps, (options: BuiltInApps) => App> = {
  briefing: ({ briefing }) => briefingApp(briefing),
  research: ({ research }) => researchApp(research),
};
