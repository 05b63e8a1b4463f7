import { resolve } from "node:path";
import type { EncoderName, Engine, Schema } from "../../api.js";
import { type BatchResult, type BatchRunOptions, batch, checkOutFile } from "../../batch/index.js";
import {
  checkCount,
  checkOptions,
  compile,
  invalidInput,
  partsMark,
  plural,
  shortHash,
} from "../../kit.js";
import { labelsNeeded } from "../certificate/labelling.js";
import { fileOf, wordingOf } from "../nearest/reading.js";
import { withoutComparisons } from "../score/unmarked.js";
import { LabelFile } from "./label-file.js";
import { Log } from "./log.js";
import { drawRows, LABELLING, type Labelling } from "./sample.js";
import { suggestionInput } from "./sample-pile.js";

/** The question, the rows to draw from, and where their labels go. */
export interface LabellingOptions {
  prompt?: string;
  output: Schema;
  instructions?: string;
  /** Rules in plain words. Code checks a sum, and the person is shown the others. */
  checks?: string[];
  /** Fields that must be quotes from the row. */
  quoted?: string[];
  /** A table or a folder, as for a batch. */
  each: string;
  sheet?: string;
  /** The labels file: JSONL, CSV or TSV. Labels that it holds already stay. */
  out: string;
  /** Rows to draw. Default: as many as are advised for `maxError`. */
  sample?: number;
  /** The ceiling that progress is measured against. Default 0.05. */
  maxError?: number;
  /** For picking the rows that would teach most. */
  encoder?: EncoderName;
}

/** A sample that has been drawn, and waits for people. */
export interface StartedLabelling {
  /** For `openReview`. The same labels file always gives the same. */
  id: string;
  /** The rows in the sample. */
  rows: number;
  /** What the user should know about how the input was read. */
  notes: string[];
  /**
   * Has a model answer the sample's unlabelled rows, if there are any, as a batch. People get each
   * row once it has its suggestion.
   */
  suggest(options?: Omit<BatchRunOptions, "id" | "fingerprint">): Promise<BatchResult | undefined>;
}

const OPTIONS = {
  ...({ prompt: true, output: true, instructions: true, checks: true, quoted: true } as const),
  ...({ each: true, sheet: true, out: true, sample: true, maxError: true, encoder: true } as const),
};

/**
 * Draws a random sample for people to label, in the page of any server on the engine's store.
 *
 * @example
 * import { startLabelling } from "surety/accuracy";
 * const output = z.object({ mood: z.enum(["good", "bad"]) });
 * const { id } = await startLabelling(engine, { output, each: "reviews.csv", out: "labels.jsonl" });
 */
export async function startLabelling(
  engine: Engine,
  options: LabellingOptions,
): Promise<StartedLabelling> {
  checkOptions("startLabelling()", options, OPTIONS);
  checkCount("sample", options.sample);
  const { prompt, output, instructions, checks, quoted, sheet, encoder, maxError = 0.05 } = options;
  if (!/\.(?:jsonl|ndjson|csv|tsv)$/i.test(options.out)) {
    throw invalidInput(`Labels are written as .jsonl, .csv or .tsv, and ${options.out} is none.`);
  }
  checkOutFile(options.out, [options.each]);

  const [each, out] = [resolve(options.each), resolve(options.out)];
  const id = `label-${shortHash(out).slice(0, 10)}`;
  const { advised } = labelsNeeded({ maxError, output });
  const labelling: Labelling = {
    ...{
      prompt,
      schema: compile(output).json,
      checks,
      quoted,
      each,
      sheet,
      out,
      maxError,
      encoder,
    },
    folder: process.cwd(),
    sample: options.sample ?? advised,
  };

  const { rows, unfit, repeated, notes } = await drawRows({ ...labelling, each: options.each });
  const labels = new LabelFile(options.out, labelling);
  await labels.refresh();
  const log = new Log(engine, { id, name: LABELLING });
  await log.write(() => ({ labelling }));

  const sample = rows.slice(0, labelling.sample);
  const ask = (input: unknown) => wordingOf(prompt ?? "", input, fileOf(input));
  const target = { prompt: ask, output: withoutComparisons(output), instructions, checks, quoted };
  return {
    id,
    rows: sample.length,
    notes: [
      ...notes,
      ...(unfit > 0 ? [`Left out ${plural(unfit, "row")} that had nothing to read.`] : []),
      ...(repeated > 0 ? [`Left out ${plural(repeated, "row")} that repeated another.`] : []),
    ],
    async suggest(run = {}) {
      const open = sample.filter(({ key }) => !labels.get(key) || labels.get(key)?.chosen);
      // Another model must not be given the answers of the one before.
      const model = shortHash((await engine.model(run.model)).id).slice(0, 6);
      const suggesting = { id: `${id}.${model}.suggestions`, keys: open.map(({ key }) => key) };
      await log.write(() => ({ suggesting }));
      if (open.length === 0) return undefined;
      const own = { id: suggesting.id, fingerprint: partsMark(id) };
      return batch(target, open.map(suggestionInput)).run(engine, { ...run, ...own });
    },
  };
}
