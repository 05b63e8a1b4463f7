import { buildEngine } from "./engine.js";
import { checkEngineOptions, withOptionsChecked } from "./options.js";
import type { Engine, EngineOptions } from "./types.js";

/**
 * Runs workflows, agents and crews on a journal, so that they keep to a budget and can resume.
 *
 * @example
 * const engine = createEngine({ store: "sqlite:.surety/runs.db", model: "local" });
 * const run = await engine.run(report, { topic: "heat pumps" }, { budget: { usd: 2 } });
 * if (run.status === "completed") console.log(run.output);
 */
export function createEngine(options: EngineOptions = {}): Engine {
  checkEngineOptions(options);
  return withOptionsChecked(buildEngine(options));
}
