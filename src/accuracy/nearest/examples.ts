import { type EncoderName, type Example, encoder, type Schema } from "../../api.js";
import type { RowPrompt } from "../../batch/index.js";
import { checkCount, checkOptions, compile, invalidInput, isRecord } from "../../kit.js";
import { readLabels } from "../labels/read.js";
import type { LabelInput } from "../labels/types.js";
import { nearestOf, type Point, packed, spaceOf } from "./likeness.js";
import { LETTERS_KEPT } from "./memory.js";
import { EXAMPLE_TOKENS, examplesAmong, type Known, MOST_EXAMPLES } from "./pick.js";
import { fileOf, knownOf, plainText, readingOf, wordingOf } from "./reading.js";

/** The options of `nearestExamples()`. */
export interface NearestOptions {
  /** The question, as a batch takes it. Each example is worded with it. */
  prompt?: string;
  output: Schema;
  /** About how many tokens the examples of one request may take. Default 1,000. */
  tokens?: number;
  /** Compares texts by meaning too, and not by their words alone. It is downloaded on first use. */
  encoder?: EncoderName;
}

/** Gives the examples for one input. With `heldOut`, as in an evaluation, never its own label. */
export type NearestExamples = (
  input: string | RowPrompt,
  options?: { heldOut?: boolean },
) => Promise<Example[]>;

/**
 * Finds the labelled rows that are nearest to an input, for a model to learn from. Give the result
 * as a batch's `examples`, or call it for one ask.
 *
 * @example
 * import { nearestExamples } from "surety/accuracy";
 * const output = z.object({ mood: z.enum(["good", "bad"]) });
 * const nearest = await nearestExamples("labels.csv", { output });
 * await ask({ prompt: "Came early.", output, examples: await nearest("Came early.") });
 */
export async function nearestExamples(
  labels: string | readonly LabelInput[],
  options: NearestOptions,
): Promise<NearestExamples> {
  const names = { prompt: true, output: true, tokens: true, encoder: true } as const;
  checkOptions("nearestExamples()", options, names);
  checkCount("tokens", options.tokens);
  const { prompt = "", output, tokens = EXAMPLE_TOKENS } = options;

  const schema = compile(output);
  const { rows } = await readLabels(labels, { schema: output, prompt });
  const known = new Map<string, Known>();
  for (const { input, file, expected } of rows) {
    const reading = await readingOf(wordingOf(prompt, prompt ? input : bare(input), file));
    const row = knownOf(reading, expected, (await schema.validate(expected)).ok);
    if (!row.partial) known.set(plainText(row.text), row);
  }
  if (known.size === 0) {
    throw invalidInput(
      `None of these labels can be an example: each leaves out a required field, or is over ${LETTERS_KEPT} characters long.`,
    );
  }

  const model = options.encoder && encoder(options.encoder);
  async function pointOf({ text }: { text: string }): Promise<Point> {
    const [vector] = (await model?.embed([text])) ?? [];
    return { text: text.slice(0, LETTERS_KEPT), vector: vector && packed(vector) };
  }
  const [taught, texts] = [[...known.values()], [...known.keys()]];
  const points: Point[] = [];
  for (const row of taught) points.push(await pointOf(row));
  const space = spaceOf(points);

  return async (input, { heldOut } = {}) => {
    const reading = await readingOf(typeof input === "string" ? { prompt: [input] } : input);
    const { scores } = space.compare(await pointOf(reading));
    const own = heldOut ? texts.indexOf(plainText(reading.text)) : -1;
    if (own >= 0) scores[own] = -1;
    return examplesAmong(taught, nearestOf(scores, 2 * MOST_EXAMPLES), tokens);
  };
}

/** With no question, a row of one column is just its text. */
function bare(input: unknown): unknown {
  const cells = isRecord(input) && !fileOf(input) ? Object.values(input) : [];
  return cells.length === 1 ? cells[0] : input;
}
