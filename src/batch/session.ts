import { resolve } from "node:path";
import {
  type Context,
  type Engine,
  type Entry,
  type FilePart,
  RunError,
  type RunResult,
  workflow,
} from "../api.js";
import type { RunSettings } from "../journal.js";
import { PROVIDER_BATCH, plural, setupError } from "../kit.js";
import { Activities, eachItem } from "./each.js";
import type { InputRow } from "./input/rows.js";
import { askedOf, type Plan } from "./plan.js";
import { paceMeter } from "./progress.js";
import { Results } from "./results.js";
import type { Split } from "./split/split.js";
import { Decisions } from "./stored/decisions.js";
import { earlierAnswers } from "./stored/earlier.js";
import { RowLog } from "./stored/log.js";
import { RowWriter } from "./stored/writer.js";
import { DEFAULT_CONCURRENCY } from "./task.js";
import type { BatchResult, BatchRunOptions, NotedRow } from "./types.js";

const WAITS = ["question", "wait"];
const WARNED_ROWS_SHOWN = 10;
const PROGRESS_EVERY_MS = 200;
/** Earlier rows are read once a new call has come back, or so many rows have ended without one. */
const ROWS_HELD = 1000;
/** An item is held in memory while its request is in a provider's batch. */
const AT_THE_PROVIDER = { rows: 10_000, files: 500 };

type Settled = BatchRunOptions & Required<Pick<BatchRunOptions, "id" | "onNote">>;

/** One stretch of work on a batch, from its start or resume until it stops. */
export async function work(engine: Engine, plan: Plan, options: Settled, exists: boolean) {
  const { id, onNote, onRow, onProgress, share, forkOf, retryFailed = true, ...rest } = options;
  const { fingerprint: _fingerprint, ...session } = rest;
  const { concurrency = DEFAULT_CONCURRENCY, key, out } = plan.options;

  const [earlier, decisions] = [new RowLog(), new Decisions(engine, id)];
  if (exists) await decisions.read(plan.layout.schema);
  let sessionBegan = Infinity;
  let isRead = !exists;
  let hasPaid = false;
  let reading: Promise<void> | undefined;
  function readEarlier(): Promise<void> {
    reading ??= (exists ? earlier.read(engine, id, sessionBegan) : Promise.resolve()).then(() => {
      isRead = true;
      writer?.follow(earlier);
    });
    return reading;
  }

  const activities = new Activities();
  let writer: RowWriter | undefined;
  let split: Split | undefined;
  let settings: RunSettings = {};
  // An ask has all that its row needs in its own record, so its calls need not wait for this.
  if (plan.kind === "runnable" || decisions.position > 0) await readEarlier();

  const results: Results = new Results(plan.items, {
    onRow,
    decided: (record, own) => decisions.lineFor(record, own),
    onSet(index, { record, error, warnings = [] }, text) {
      writer?.add(index, record.step, text);
      const { failed, done, total } = results.counts;
      // A fault in reading shows once the work is done.
      if (writer && !reading && (hasPaid || split || done > ROWS_HELD))
        readEarlier().catch(() => {});

      // The file may be hours away, and every other item may be about to fail alike.
      if (error && failed === 1 && done < total && !onRow) {
        onNote({ warning: `First failure, ${results.describe(index)}` });
      }
      for (const warning of results.warned > WARNED_ROWS_SHOWN ? [] : warnings) {
        onNote({ warning: results.describe(index, warning) });
      }
    },
  });

  /** A failed item that a person has answered is not asked about again. */
  function settled(step: string): NotedRow | undefined {
    if (!decisions.has(step) || plan.items.kind === "files") return undefined;
    const row = earlier.rowOf(step);
    return row?.error && row;
  }

  function noted(step: string) {
    if (isRead || !activities.hasBegun) return earlier.rowOf(step);
    return readEarlier().then(() => earlier.rowOf(step));
  }

  async function run(ctx: Context, input: unknown) {
    const shared = plan.shared ?? (input as FilePart[]);
    const [total, folder] = [plan.items.length, process.cwd()];
    const { layout, question } = plan;
    const asked = askedOf(plan.target);
    const heading = { ...layout, out: out && resolve(out), total, question, folder, asked };
    writer = new RowWriter(ctx, heading);
    if (isRead) writer.follow(earlier);

    try {
      if (plan.kind === "prompt" && (share || exists)) {
        const { splitOf } = await import("./split/split.js");
        const { meta } = rest.meta ? rest : await engine.started(id);
        const whole = { engine, plan, results, shared, settings, meta };
        split = await splitOf(whole, ctx, share && !settings.providerBatch);
        if (split && settings.providerBatch) {
          throw setupError(
            "This batch is shared among workers. Go on with --no-provider-batch, or begin anew with --fresh.",
          );
        }
      }
      const many = AT_THE_PROVIDER[plan.items.kind === "files" ? "files" : "rows"];
      const atOnce = settings.providerBatch ? (plan.options.concurrency ?? many) : concurrency;
      const known = { activities, settled, earlier: noted };
      const items = { task: plan.task, results, shared, concurrency: atOnce, key, ...known };
      await (split ? split.run() : eachItem(ctx, items)).finally(readEarlier);
    } finally {
      writer.hurry();
    }
    return outputOf(results);
  }

  function observe(entry: Entry): void {
    activities.observe(entry);
    if (entry.type === "run.started" || entry.type === "run.resumed") {
      [settings, sessionBegan] = [entry.data.settings, entry.seq];
    }
    hasPaid ||= entry.type === "step.ended" && entry.data.charge !== undefined;
    if (entry.type === "step.started" && WAITS.includes(entry.data.kind)) {
      queueMicrotask(() => writer?.hurry());
    }
    // The engine's own word about the run, such as which model it keeps.
    const warning =
      entry.type === "note" && entry.key.startsWith("/~") && Object(entry.data.value).warning;
    if (warning) onNote({ warning });
    session.observe?.(entry);
  }

  const pace = paceMeter(results.counts, concurrency);
  async function report(hasEnded = false): Promise<void> {
    // A failing store is the run's own error to report.
    const run = sessionBegan < Infinity && (await engine.get(id).catch(() => undefined));
    const isWorking = !hasEnded && (activities.hasBegun || split?.hasBegun === true);
    if (run) onProgress?.({ ...results.counts, usage: run.usage, hasEnded, ...pace(isWorking) });
  }

  // A batch's rows are its input, so they may change freely between sessions.
  const runnable = workflow({ name: plan.name, run });
  // If each collection retried the failed rows, it would leave another batch to wait for.
  const retry = exists && !forkOf && waitsForProvider(await engine.get(id)) ? false : retryFailed;
  const again = { ...session, observe, runnable, acceptChanges: true, retryFailed: retry };
  const timer = onProgress && setInterval(report, PROGRESS_EVERY_MS);
  let result: RunResult;
  try {
    if (forkOf) result = await engine.fork(forkOf.id, { ...again, id, at: forkOf.at });
    else if (exists) result = await engine.resume(id, again);
    else result = await engine.run(runnable, plan.shared ?? [], { ...rest, id, observe });
  } finally {
    clearInterval(timer);
    await split?.stop();
  }

  // Nothing more can be noted in the run.
  writer = undefined;
  if (result.status === "running") {
    throw new RunError("conflict", `The run ${id} is running now. Wait for it, or cancel it.`);
  }
  if (split) result.usage = (await engine.get(id)).usage;
  if (result.status === "cancelled" && exists && !split) {
    // A session that is cancelled early has not read back all that is paid for.
    await readEarlier();
    const answerOf = earlierAnswers(plan, earlier);
    for (let index = 0; index < plan.items.length; index++) {
      const noted = answerOf(plan.items.at(index) as InputRow);
      if (noted && !noted.record.wasTyped) results.reuse(index, noted);
    }
  }
  if (onProgress) await report(true);

  // People may have decided on rows while it ran.
  await decisions.read(plan.layout.schema);
  const { counts, reusedFrom, warned } = results;
  const warning = `${plural(warned, "item")} have warnings. Each line of results has its own.`;
  if (warned > WARNED_ROWS_SHOWN) onNote({ warning });
  const rows = results.rows("error" in result ? result.error.code : "waiting");
  return { ...result, rows, counts, reusedFrom } as BatchResult;
}

function waitsForProvider(run: RunResult): boolean {
  return (
    run.status === "waiting" && run.waits?.some(({ name }) => name === PROVIDER_BATCH) === true
  );
}

/** The rows stay in their steps and notes. None of them is the run's output. */
export function outputOf(results: Results): { items: number } {
  if (results.counts.failed > 0) throw results.failure();
  return { items: results.counts.total };
}
