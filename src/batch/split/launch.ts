import type { Budget, Context, Engine, FilePart, RunResult } from "../../api.js";
import type { RunSettings } from "../../journal.js";
import { modelSettingsOf, partsMark } from "../../kit.js";
import type { Plan } from "../plan.js";
import type { Results } from "../results.js";
import type { Part } from "./gather.js";
import { batchPart, type PartInput } from "./part.js";

/** The batch's own run, as this session has it. */
export interface Whole {
  engine: Engine;
  plan: Plan & { kind: "prompt" };
  results: Results;
  shared: FilePart[];
  settings: RunSettings;
  meta?: unknown;
}

/** Gives the call that starts or resumes a part: in the queue, or in this process if it is local. */
export async function launcherOf(
  { engine, plan, meta, settings }: Whole,
  { runId, signal }: Context,
  { id, local, read, tried }: Part,
  budget: Budget,
  input: () => PartInput,
): Promise<() => Promise<RunResult>> {
  // Named here, or each worker would use its own default.
  const model =
    settings.model ?? plan.target.model ?? (settings.defaultModel || (await engine.model()).id);
  const isPriced = settings.priceFor?.includes((await engine.model(model)).id) ?? true;
  const shared = modelSettingsOf({ ...settings, price: isPriced ? settings.price : undefined });
  const runnable = batchPart(local && plan.target.output);
  const given = { ...shared, model, budget, ...(local && { signal }) };
  if (read > 0) {
    return () => engine.resume(id, { ...given, runnable, retryFailed: !tried, detach: !local });
  }
  const stored = { ...given, id, fingerprint: partsMark(runId), meta };
  return () =>
    local ? engine.run(runnable, input(), stored) : engine.start(runnable, input(), stored);
}
