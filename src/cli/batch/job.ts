import { extname } from "node:path";
import type { Engine, RunResult, Schema } from "../../api.js";
import {
  type Batch,
  type BatchProgress,
  type BatchResult,
  type BatchRunOptions,
  batch,
  type Format,
  jsonLine,
  type Row,
  rowsText,
} from "../../batch/index.js";
import { formatCount, plural } from "../../kit.js";
import { batchMeter } from "../progress/batch-meter.js";
import type { Screen } from "../progress/screen.js";
import type { Job, JobOrigin } from "../run/job.js";
import type { StoredBatchOptions } from "./flags.js";

/** Lines that are ready within this time share one write. */
const PRINT_AFTER_MS = 20;

/** The job of `ask --each` and `run --each`. With no `--out`, it prints the rows. */
export async function batchJob(
  target: Parameters<typeof batch>[0] | object,
  { each, ...given }: StoredBatchOptions,
  { isFork }: JobOrigin,
): Promise<Job> {
  // The file that a fork's options name belongs to another run.
  const named = extname(given.out ?? "")
    .slice(1)
    .toLowerCase();
  const format =
    given.format ?? (["csv", "tsv", "json"].includes(named) ? (named as Format) : undefined);
  const options = isFork ? { ...given, out: undefined, format } : given;

  const job: Batch = batch(target, each, options);
  const { files } = await job.check();

  async function run(
    engine: Engine,
    settings: BatchRunOptions,
    screen: Screen,
  ): Promise<RunResult> {
    const meter = batchMeter(screen);
    const streams = options.out === undefined && (options.format ?? "jsonl") === "jsonl";
    const stream = streams ? lineStream(screen) : undefined;

    // Once nobody reads the rows, paying for more of them is waste. A batch that only reads back
    // what it has goes on, and so stays completed.
    const unread = new AbortController();
    let isUnread = false;
    process.stdout.once("error", () => {
      isUnread = true;
    });
    const signal = AbortSignal.any([unread.signal, settings.signal ?? []].flat());
    function onProgress(progress: BatchProgress): void {
      if (isUnread && progress.done - progress.failed > progress.reused) unread.abort();
      meter.onProgress?.(progress);
    }

    const result = await job
      .run(engine, { ...settings, ...meter, signal, onProgress, onRow: stream?.add })
      .finally(stream?.flush);
    const { rows, counts, reusedFrom: _models, ...run } = result;

    // A run that stopped before any answer has only its error to give.
    const hasResults = counts.done === counts.total || counts.done > counts.failed;
    if (hasResults && stream) stream.addRest(rows);
    else if (hasResults && options.out === undefined) {
      const text = rowsText(rows, { format: options.format as "csv", lines: options.lines, files });
      for (const piece of text) screen.print(piece);
    }

    if (options.evidence) {
      const { countWithoutEvidence } = await import("../../accuracy/index.js");
      const count = countWithoutEvidence(rows, (target as { output?: Schema }).output);
      const found = `In ${plural(count, "row")}, a value is not in its source`;
      if (count > 0) screen.note(`${found}. To check: surety review ${run.id}`, "yellow");
    }
    if (counts.reused > 0) screen.note(describeReuse(result, settings));
    return run;
  }

  return { runnable: job.runnable, batch: { run, estimate: job.estimate }, print() {} };
}

function lineStream(screen: Screen) {
  let [text, printed] = ["", 0];
  let timer: NodeJS.Timeout | undefined;

  function add(row: Row): void {
    text += jsonLine(row);
    printed++;
    if (text.length > 2 ** 16) flush();
    else timer ??= setTimeout(flush, PRINT_AFTER_MS);
  }

  function flush(): void {
    clearTimeout(timer);
    timer = undefined;
    if (text) screen.print(text);
    text = "";
  }

  function addRest(rows: BatchResult["rows"]): void {
    for (let index = printed; index < rows.length; index++) {
      const row = rows.at(index) as Row;
      // A person who has just stopped the run does not want thousands of lines that say so.
      if (row.record || !process.stdout.isTTY) add(row);
    }
    flush();
  }
  return { add, flush, addRest };
}

function describeReuse({ counts, reusedFrom }: BatchResult, { id }: BatchRunOptions): string {
  const models = Object.entries(reusedFrom);
  const from = models.map(([model, count]) =>
    count === counts.reused ? `from ${model}` : `${formatCount(count)} from ${model}`,
  );
  const reused = `Reused ${plural(counts.reused, "answer")} of run ${id}`;
  const anew = "To ask anew and pay again, use --fresh in place of any --id.";
  return `${reused}${from.length > 0 ? ` (${from.join(", ")})` : ""}. ${anew}`;
}
