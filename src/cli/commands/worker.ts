import type { Command } from "commander";
import { sleep } from "../../base/async.js";
import { invalidInput, messageOf } from "../../base/errors.js";
import type { WorkerHooks } from "../../engine/dispatcher.js";
import type { Engine, RunResult } from "../../engine/types.js";
import { workflow } from "../../index.js";
import { flushSpans } from "../../otel/flush.js";
import type { Runnable } from "../../runtime/types.js";
import { PART, partRunnable } from "../batch/part.js";
import { sayError } from "../exit.js";
import { amount, positiveInteger, repeated, type SessionFlags } from "../flags.js";
import { loadTarget, type TargetOptions, targetKind } from "../input/target.js";
import { formatUsage, oneLine } from "../output/format.js";
import { say } from "../output/print.js";
import { buildJob, type Job, type Meta, startOf } from "../run/job.js";
import { onInterrupts } from "../run/signals.js";
import { APPS, planOf } from "../serve/plan.js";
import { openEngine, storeUrl } from "../store.js";

interface Flags extends SessionFlags, TargetOptions {
  concurrency: number;
  drainSeconds?: number;
}

type Builders = NonNullable<WorkerHooks["builders"]>;

const EXAMPLES = `
Every worker also takes parts of large "ask --each" batches.

Examples:
  surety worker report.ts support.sr --store postgres://surety@db.example.com/runs
  surety worker briefing --concurrency 2`;

export function define(command: Command): void {
  command
    .argument("[targets...]", "modules, .sr files, crews' folders, or briefing or research")
    .option("--concurrency <count>", "runs at once", positiveInteger, 16)
    .option("--drain-seconds <seconds>", "on stop, hand back what has not ended by then", amount)
    .option("-m, --model <provider/name>", "for steps whose code and run name no model")
    .option("--rpm <count>", "requests a minute, for each model", positiveInteger)
    .option("--model-concurrency <count>", "requests at once, for each model", positiveInteger)
    .option("-q, --quiet", "print no line for each run")
    .optionsGroup("For .sr files and crews:")
    .option("--tools <module>", "a module that exports the tools and schemas that they name")
    .option("--crew <name>", "run this crew of a project that has several")
    .option("--skip-unsupported", "run a crew without the parts that cannot be carried over")
    .option("--allow-command <name>", "let them start this program (repeatable)", repeated)
    .optionsGroup("Options:")
    .addHelpText("after", EXAMPLES)
    .action(work);
}

async function work(targets: string[], flags: Flags): Promise<void> {
  const engine = openEngine({ ...flags, quiet: false }, { model: flags.model });
  const jobs = new Map<string, Job>();
  try {
    const builders = await buildersFor(targets, flags, engine, jobs);
    const names = [...builders.keys()].join(", ");

    const hooks: WorkerHooks = {
      builders,
      scheduledInput: (started) => todaysInput(started, flags),
      onReady: () => say(`Ready for ${names}, up to ${flags.concurrency} at once.`),
      async onResult(result, runnable) {
        const job = jobs.get(result.id);
        jobs.delete(result.id);
        if (!flags.quiet) say(resultLine(result, runnable));
        if (job) await finish(job, result);
      },
    };
    await engine.work({ concurrency: flags.concurrency, signal: stopSignal(engine, flags), hooks });
  } finally {
    await engine.close();
    await flushSpans().catch((error) => say(`Spans were lost: ${messageOf(error)}`));
  }
}

/** `jobs` gets each app's job, by the run that it was built for. */
async function buildersFor(
  targets: string[],
  { tools, crew, skipUnsupported, allowCommand }: Flags,
  engine: Engine,
  jobs: Map<string, Job>,
): Promise<Builders> {
  const builders: Builders = new Map();
  const optionsOf = async (id: string) => ((await startOf(engine, id)).meta as Meta)?.options;

  function add(name: string, build: (id: string) => Promise<Runnable>): void {
    if (builders.has(name)) throw invalidInput(`Two targets are called "${name}". Rename one.`);

    // A run that cannot be built fails with the reason. Another try would fare no better.
    const failing = (error: unknown) => workflow({ name, run: () => Promise.reject(error) });
    builders.set(name, (id) => build(id).catch(failing));
  }

  for (const target of new Set(targets)) {
    if (APPS.includes(target)) {
      add(target, async (id) => {
        const job = await buildJob(target, (await optionsOf(id)) ?? {});
        jobs.set(id, job);
        return job.runnable;
      });
      continue;
    }

    const options = { tools, crew, skipUnsupported, allowCommand };
    const runnable = await loadTarget(target, options);
    const hasEntryPoints = targetKind(target) === "sr";
    add(runnable.name, async (id) => {
      const { flow, agent } = ((hasEntryPoints && (await optionsOf(id))) || {}) as TargetOptions;
      return (flow ?? agent) ? loadTarget(target, { ...options, flow, agent }) : runnable;
    });
  }

  const part = partRunnable();
  add(PART, async () => part);
  return builders;
}

/** An app's input can depend on the day, as that of `briefing --new` does. */
async function todaysInput({ input, meta }: { input?: unknown; meta?: unknown }, flags: Flags) {
  const { command, scheduled } = meta as Meta;
  if (command !== "briefing" || !scheduled) return input;

  // If the command no longer works, its run is still started, and fails where it can be seen.
  const plan = await planOf(scheduled, storeUrl(flags)).catch(() => ({ input }));
  return plan.input;
}

/** Writes an app's `--out` files. The result is in the store whatever comes of that. */
async function finish(job: Job, result: RunResult): Promise<void> {
  try {
    await job.finish?.(result);
    await job.close?.();
  } catch (error) {
    sayError(`Run ${result.id}: ${messageOf(error)}`);
  }
}

function resultLine(result: RunResult, runnable: string): string {
  const head = `Run ${result.id} of ${oneLine(runnable, 40)}`;
  if ("error" in result && result.error.code === "conflict") return `${head} was taken over.`;

  const why = result.status === "failed" ? ` · ${oneLine(result.error.message)}` : "";
  return `${head} ${result.status} · ${formatUsage(result.usage)}${why}`;
}

/** The first signal drains, the second hands the runs back, and the third ends the process. */
function stopSignal(engine: Engine, { drainSeconds }: Flags): AbortSignal {
  const stop = new AbortController();

  function drain(): void {
    say("Stopping when the runs in hand have ended. Signal again to hand them back now.");
    stop.abort();
    if (drainSeconds !== undefined) void sleep(drainSeconds).then(handBack);
  }

  function handBack(): void {
    say("Handing the runs in hand back to the queue.");
    void engine.close();
  }

  onInterrupts(drain, handBack);
  return stop.signal;
}
