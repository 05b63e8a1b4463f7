import { type Engine, isRunError, RunError, type RunResult, type RunSummary } from "../../api.js";
import { invalidInput, plural } from "../../kit.js";
import type { RunFlags } from "../flags.js";
import { commandLine } from "../output/command-line.js";
import { latestOf, type Meta } from "./job.js";
import { worstCaseNote } from "./report.js";

const HOUR_MS = 3_600_000;

export type Note = (message: string) => void;

/** What a command would start. */
export interface Wanted {
  fingerprint: string;
  isBatch: boolean;
  version?: string;
  resumeWithinHours?: number;
}

/** The run that a command goes on with, if there is one: the one it names, or its own latest. */
export function earlierRun(
  engine: Engine,
  wanted: Wanted,
  flags: RunFlags,
  note: Note,
): Promise<RunResult | undefined> {
  return flags.id
    ? namedRun(engine, flags.id, wanted, flags)
    : unfinishedRun(engine, wanted, flags, note);
}

async function namedRun(engine: Engine, id: string, { fingerprint }: Wanted, flags: RunFlags) {
  const run = await engine.get(id).catch((error) => {
    if (!isRunError(error) || error.code !== "not_found") throw error;
  });
  if (!run) return undefined;

  if (flags.fresh) {
    const remove = commandLine("delete", id, flags);
    throw invalidInput(`Run ${id} exists. Choose another --id, or first run: ${remove}`);
  }
  const same = await engine.list({ fingerprint, limit: Number.POSITIVE_INFINITY });
  if (!same.some((other) => other.id === id)) {
    throw new RunError("conflict", `Run ${id} exists with other input. Choose another --id.`);
  }
  return run;
}

async function unfinishedRun(
  engine: Engine,
  wanted: Wanted,
  flags: RunFlags,
  note: Note,
): Promise<RunResult | undefined> {
  const { fingerprint, isBatch, resumeWithinHours: hours } = wanted;
  const runs = flags.fresh ? [] : await engine.list({ fingerprint, limit: isBatch ? 20 : 1 });
  const latest = isBatch ? await batchToGoOn(engine, runs, wanted, flags, note) : runs[0];
  if (!latest) return undefined;

  const { id, status, error, createdAt, usage } = latest;
  const resume = commandLine("resume", id, flags);

  if (status === "running" || status === "queued") {
    if (!isBatch) return undefined;
    throw new RunError(
      "conflict",
      `This batch is already running in another process, as run ${id}. Wait for it, stop it ` +
        `with "${commandLine("cancel", id, flags)}", or add --fresh to pay for it twice.`,
    );
  }

  if (status === "completed") return isBatch ? engine.get(id) : undefined;

  if (hours !== undefined && Date.now() - createdAt > hours * HOUR_MS) {
    const age = plural(hours, "hour");
    note(`Starting anew, as the unfinished run began over ${age} ago. To finish that: ${resume}`);
    return undefined;
  }

  // A resumed run keeps its --model. If that was the fault, dropping the flag must drop it.
  const modelMayBeAtFault = error?.code === "invalid_input" || error?.code === "provider";
  const hasWorked = isBatch && usage.outputTokens > 0;
  if (
    modelMayBeAtFault &&
    !hasWorked &&
    !flags.model &&
    (await engine.started(id)).settings.model
  ) {
    return undefined;
  }
  return engine.get(id);
}

/**
 * The newest run that has asked the same question. Failing that, an unfinished batch goes on with
 * any model, as after an outage, and a completed one is asked anew.
 */
async function batchToGoOn(
  engine: Engine,
  runs: RunSummary[],
  { version }: Wanted,
  flags: RunFlags,
  note: Note,
): Promise<RunSummary | undefined> {
  const model = flags.model ?? (process.env.SURETY_MODEL || undefined);
  let other: string | undefined;
  for (const run of runs) {
    const { settings, meta } = await latestOf(engine, run.id);
    const had = meta as Meta;
    const hadModel = settings.model ?? (settings.defaultModel || had.defaultModel);

    if (model !== undefined && model !== hadModel) other ??= hadModel ?? "another model";
    else if (version !== (had.version ?? version)) other ??= "another schema";
    else if (flags.reasoning && flags.reasoning !== settings.reasoning) other ??= "other reasoning";
    else return run;
  }

  const [latest] = runs;
  if (latest?.status !== "completed") return latest;
  const resume = commandLine("resume", latest.id, flags);
  note(`Starting anew, as the last run had ${other}. To reuse its answers instead: ${resume}`);
  return undefined;
}

const STOPPED_BY: Record<string, string> = {
  crashed: "crashed",
  budget: "was stopped by its budget",
  cancelled: "was interrupted",
  changed: "was stopped by a change",
  items_failed: "has failed items",
  storage: "could not write to its store",
};

export function describeResumption(run: RunResult, flags: RunFlags): string {
  if (run.status === "completed") return `Run ${run.id} has completed, so its result is reused.`;

  const stopped = "error" in run ? (STOPPED_BY[run.error.code] ?? "failed") : `is ${run.status}`;
  const resuming = `Resuming run ${run.id}, which ${stopped}.${flags.id ? "" : " --fresh starts anew."}`;
  return [resuming, ...worstCaseNote(run)].join("\n");
}
