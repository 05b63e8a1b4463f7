// For a page or a script that helps a person to label.

import type { EncoderName, Schema } from "../../api.js";
import { checkCount, checkOptions, compile } from "../../kit.js";
import { partsOf } from "../confidence/parts.js";
import { readLabels } from "../labels/read.js";
import type { LabelInput } from "../labels/types.js";
import { classesOf, isLearnable } from "../learned/classifier.js";
import { type Look, looker, teach } from "../nearest/memory.js";
import { fileOf, knownOf, readingOf, wordingOf } from "../nearest/reading.js";
import { fewestAccepted } from "./cascade.js";
import { comfortable, LABELS_A_CHOICE, labelsUntil, MOST_TAUGHT } from "./split.js";
import { goalOf } from "./threshold.js";

/**
 * How many random labels a ceiling takes. With fewer than `least`, nothing can be certified.
 * `advised` leaves room for a few mistakes, and for `learned` to see each choice of `output`.
 *
 * @example
 * import { labelsNeeded } from "surety/accuracy";
 * labelsNeeded({ maxError: 0.05 }); // { least: 80, advised: 310 }
 */
export function labelsNeeded(options: {
  maxError: number;
  assurance?: number;
  /** Give it where `learned` is to be a stage. It changes nothing if that cannot serve it. */
  output?: Schema;
}): { least: number; advised: number } {
  checkOptions("labelsNeeded()", options, { maxError: true, assurance: true, output: true });
  const goal = goalOf(options);
  const parts = options.output && partsOf(compile(options.output).json);
  const choices = parts && isLearnable(parts) ? classesOf(parts).count : 0;

  const supply = { random: 0, chosen: 0, learns: choices > 0 };
  const until = (wanted: number) => labelsUntil(supply, goal, (rows) => rows >= wanted) as number;
  const toTeach = Math.min(MOST_TAUGHT, choices * LABELS_A_CHOICE);
  return {
    least: until(fewestAccepted(0, goal)),
    advised: Math.max(until(comfortable(goal)), toTeach),
  };
}

/** An input that is worth labelling, as `rowsToLabel()` gives it. */
export interface Hint {
  /** The input's place in the list that was given. */
  index: number;
  /** For a schema of enums and booleans: the likeliest values of each field, best first. */
  choices?: Record<string, unknown[]>;
}

/**
 * Orders unlabelled inputs by how much their labels would teach: first those on which `learned`
 * is torn, or for other schemas those least like any label. Mark such labels as `chosen`.
 *
 * @example
 * import { rowsToLabel } from "surety/accuracy";
 * const output = z.object({ mood: z.enum(["good", "bad"]) });
 * const [first] = await rowsToLabel("labels.csv", [{ text: "So-so." }, { text: "Great!" }], { output });
 */
export async function rowsToLabel(
  labels: string | readonly LabelInput[],
  inputs: readonly unknown[],
  options: {
    prompt?: string;
    output: Schema;
    encoder?: EncoderName;
    limit?: number;
    signal?: AbortSignal;
  },
): Promise<Hint[]> {
  const names = { prompt: true, output: true, encoder: true, limit: true, signal: true } as const;
  checkOptions("rowsToLabel()", options, names);
  checkCount("limit", options.limit);
  const { prompt = "", output: schema, limit, signal } = options;
  const parts = partsOf(compile(schema).json);
  const learns = isLearnable(parts);
  const read = (input: unknown, file = fileOf(input)) =>
    readingOf(wordingOf(prompt, input, file), signal);

  const known = [];
  const { rows } = await readLabels(labels, { schema, prompt });
  for (const { input, file, expected } of rows.slice(0, MOST_TAUGHT)) {
    known.push(knownOf(await read(input, file), expected, true));
  }
  const encoder = options.encoder ?? (learns ? "english" : undefined);
  const { memory } = await teach(known, parts, { encoder, learns, signal });
  const lookAt = looker(memory, parts);

  const all = [];
  for (const [index, input] of inputs.entries()) {
    const look = await lookAt((await read(input)).text, signal);
    const row = look.nearest[0]?.index;
    all.push({ index, choices: look.guess?.choices, ease: easeOf(look), row, turn: 0 });
  }

  // Inputs beside the same label would teach the same, so each label's hardest comes first.
  const turns = new Map<number | undefined, number>();
  for (const one of all.sort((a, b) => a.ease - b.ease).slice(0, all.length >> 1)) {
    one.turn = (turns.get(one.row) ?? -all.length) + 1;
    turns.set(one.row, one.turn);
  }
  const ordered = all.sort((a, b) => a.turn - b.turn).slice(0, limit);
  return ordered.map(({ index, choices }) => ({ index, choices }));
}

function easeOf({ guess, nearest }: Look): number {
  if (!guess) return nearest[0]?.score ?? 0;
  return Math.min(...Object.values(guess.signals).map(({ margin = 0 }) => margin));
}
