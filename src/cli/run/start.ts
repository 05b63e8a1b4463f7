import { randomBytes } from "node:crypto";
import { invalidInput, isRunError, RunError } from "../../base/errors.js";
import { shortHash } from "../../base/hash.js";
import { mergeSettings } from "../../engine/settings.js";
import type { Engine, RunResult } from "../../engine/types.js";
import { checkedInput } from "../../runtime/validate.js";
import { type RunFlags, sessionOptions } from "../flags.js";
import { say } from "../output/print.js";
import { isDefaultStore, openEngine } from "../store.js";
import { buildJob, type Job, type Meta, startOf } from "./job.js";
import { reportQueued } from "./outcome.js";
import { runSession, type Session } from "./session.js";

const DETACH = { detach: true };

export interface Start {
  /** The command whose `job(options)` builds what is run. */
  command: string;
  /** JSON that is stored with the run, so it must hold no secrets. */
  options: unknown;
  /** The runnable's input, or a function that works it out from the job. */
  input: unknown;
  /** What makes two commands the same, beside the input. Default: the options. */
  identity?: unknown;
}

/**
 * Starts a run, or goes on with the unfinished run of the same command. It shows progress,
 * prints the outcome and sets the exit code.
 */
export async function startRun(start: Start, flags: RunFlags): Promise<void> {
  const { command, options, identity = options } = start;
  const job = await buildJob(command, options);
  const input = typeof start.input === "function" ? await start.input(job) : start.input;

  // A store elsewhere can serve several projects, in which the same path names different files.
  const folder = process.cwd();
  const fingerprint = shortHash([command, identity, input, isDefaultStore(flags) ? "" : folder]);

  const { rpm, modelConcurrency } = flags;
  const defaultModel = process.env.SURETY_MODEL || undefined;
  const meta: Meta = { command, options, folder, defaultModel, rpm, modelConcurrency };
  const stored = { fingerprint, meta: JSON.parse(JSON.stringify(meta)) };

  if (flags.onPlan || flags.detach) {
    try {
      if (!flags.onPlan) return await startDetached(job, input, stored, flags);

      await checkedInput(job.runnable, input);
      const settings = mergeSettings({}, sessionOptions(flags));
      return flags.onPlan({ runnable: job.runnable.name, input, settings, meta: stored.meta });
    } finally {
      await job.close?.();
    }
  }

  await runSession(job, flags, async (engine, note): Promise<Session> => {
    const earlier = flags.id
      ? await namedRun(engine, flags.id, fingerprint, flags)
      : await unfinishedRun(engine, fingerprint, job, flags, note);
    if (earlier) return resumption(engine, earlier, job, flags, note);

    const id = flags.id ?? newRunId();
    return {
      id,
      run: (given) => engine.run(job.runnable, input as never, { ...given, ...stored, id }),
    };
  });
}

/** Queues the run. An earlier one of the same command that has failed is queued again instead. */
async function startDetached(
  job: Job,
  input: unknown,
  stored: { fingerprint: string; meta: unknown },
  flags: RunFlags,
): Promise<void> {
  const note: Note = (message) => flags.quiet || say(message);
  const given = sessionOptions(flags);
  const engine = openEngine(flags);
  try {
    const earlier = flags.id
      ? await namedRun(engine, flags.id, stored.fingerprint, flags)
      : await unfinishedRun(engine, stored.fingerprint, job, flags, note);

    let result = earlier;
    if (!result) {
      result = await engine.start(job.runnable, input as never, {
        ...given,
        ...stored,
        id: flags.id,
      });
    } else if ("error" in result) {
      result = await resumption(engine, result, job, flags, note).run({ ...given, ...DETACH });
    }
    reportQueued(result, job.runnable.name, flags);
  } finally {
    await engine.close();
  }
}

export function newRunId(): string {
  return randomBytes(5).toString("hex");
}

/** How `resume` is called for a job. A batch's rows are its input, so they may change freely. */
export function resumeOptions(job: Job, flags: RunFlags) {
  const isBatch = job.batch !== undefined;
  return {
    runnable: job.runnable,
    acceptChanges: isBatch || flags.acceptChanges,
    retryFailed: isBatch || flags.retryFailed,
  };
}

type Note = (message: string) => void;

async function namedRun(engine: Engine, id: string, fingerprint: string, flags: RunFlags) {
  const run = await engine.get(id).catch((error) => {
    if (!isRunError(error) || error.code !== "not_found") throw error;
  });
  if (!run) return undefined;

  if (flags.fresh) {
    throw invalidInput(`Run ${id} exists. Choose another --id, or first run: surety delete ${id}`);
  }
  const same = await engine.list({ fingerprint, limit: 1000 });
  if (!same.some((other) => other.id === id)) {
    throw new RunError("conflict", `Run ${id} exists with other input. Choose another --id.`);
  }
  return run;
}

async function unfinishedRun(
  engine: Engine,
  fingerprint: string,
  job: Job,
  flags: RunFlags,
  note: Note,
): Promise<RunResult | undefined> {
  const [latest] = flags.fresh ? [] : await engine.list({ fingerprint, limit: 1 });
  if (!latest) return undefined;
  const { id, status, error } = latest;

  if (status === "running" || status === "queued") {
    if (!job.batch) return undefined;
    throw new RunError(
      "conflict",
      `This batch is already running in another process, as run ${id}. ` +
        `Wait for it, stop it with "surety cancel ${id}", or add --fresh to pay for it twice.`,
    );
  }

  if (status === "completed") {
    if (job.batch) {
      note(`Starting anew. To reuse the answers of the last run instead: surety resume ${id}`);
    }
    return undefined;
  }

  // A resumed run keeps its --model. If that was the fault, dropping the flag must drop it.
  const modelMayBeAtFault = error?.code === "invalid_input" || error?.code === "provider";
  if (modelMayBeAtFault && !flags.model && (await startOf(engine, id)).settings.model) {
    return undefined;
  }
  return engine.get(id);
}

const STOPPED_BY: Record<string, string> = {
  crashed: "crashed",
  budget: "was stopped by its budget",
  cancelled: "was interrupted",
  changed: "was stopped by a change",
  storage: "could not write to its store",
};

function resumption(
  engine: Engine,
  run: RunResult,
  job: Job,
  flags: RunFlags,
  note: Note,
): Session {
  const stopped = "error" in run ? STOPPED_BY[run.error.code] : undefined;
  const state = stopped ?? (run.status === "failed" ? "failed" : `is ${run.status}`);
  if (run.status === "completed") note(`Run ${run.id} has completed, so its result is reused.`);
  else note(`Resuming run ${run.id}, which ${state}. --fresh starts anew.`);

  const options = resumeOptions(job, flags);
  return { id: run.id, run: (given) => engine.resume(run.id, { ...given, ...options }) };
}
