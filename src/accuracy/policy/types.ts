import type { JsonSchema, ModelControls } from "../../api.js";
import type { ConfidenceFit } from "../confidence/fit.js";
import type { Known } from "../nearest/pick.js";
import type { Comparison } from "../score/comparison.js";
import type { Mix } from "./mix.js";

/** What a policy promises, and what it is expected to do. Only the ceiling is certified. */
export interface Certificate {
  /** The accepted rows are wrong no more often than this, with this assurance. */
  maxError: number;
  assurance: number;
  /** Where set, "right" means only that a row agrees with this model. */
  teacher?: string;
  /** The fields that the promise covers, and those that the labels leave out. */
  fields: string[];
  unchecked: string[];
  /** What counted as right, beyond what the schema says. A function cannot be kept here. */
  compare?: Record<string, Comparison>;
  /** The labelled rows that it was tested on, those of them that it accepted, and the wrong ones. */
  calibrationRows: number;
  acceptedRows: number;
  wrongRows: number;
  teachingRows: number;
  /** The share of the calibration rows that was accepted, and the share that was unlike the labels. */
  accepted: number;
  unfamiliar: number;
  /** A fifth of the accepted calibration rows had less confidence than this. */
  lowConfidence: number;
  /** How often the accepted calibration rows had each choice. */
  mix: Mix[];
  /** Null where a model has no known price. */
  usdPerRow: number | null;
  stages: StageShare[];
  /** Models that did not pay. */
  dropped: string[];
  /** Estimates for other ceilings, from as many labels. */
  trade: { maxError: number; accepted: number; usdPerRow: number | null }[];
  /** Estimates for these stages at ever looser thresholds. `error` is that of the accepted rows. */
  curve: { accepted: number; error: number; usdPerRow: number | null }[];
  /** An estimate for the last stage with none before it. */
  alone?: { model: string; accepted: number; usdPerRow: number | null };
}

export interface StageShare {
  model: string;
  /** As shares of all rows. */
  asked: number;
  accepted: number;
  usdPerRow: number | null;
  /** It is shown the nearest labelled rows. */
  examples: boolean;
  /** It gives the probabilities of its tokens. */
  probabilities: boolean;
  /** Where it gives none, and asking again pays: how often each row is asked. */
  samples?: number;
}

/** What a policy makes of one input. A doubtful value is never under `output`. */
export type PolicyResult<Output = unknown> = {
  /** The estimated chance that every field is right. */
  confidence: number;
  /** The stage that gave the value, or `none`. */
  by: string;
  /** Each field's confidence, where there are several. */
  fields?: Record<string, number>;
  /** For a person: the likeliest values of each enum and boolean, best first. */
  choices?: Record<string, unknown[]>;
  /** The policy was certified against this model's answers, not against the truth. */
  agreesWith?: string;
  warnings?: string[];
} & (
  | { status: "accepted"; output: Output /** Drawn at random for a check. */; audit?: true }
  | { status: "review"; suggestion?: Output; reason: ReviewReason }
);

/**
 * `doubtful`: no stage was sure enough. `unfamiliar`: the input is unlike the labels.
 * `fallback`: a model answered that the certificate does not cover.
 */
export type ReviewReason = "doubtful" | "unfamiliar" | "fallback";

/** The question, and all else that shapes an answer. */
export interface Task extends Omit<ModelControls, "fallback"> {
  prompt: string;
  instructions?: string;
  schema: JsonSchema;
  /** That of the policy's own input. */
  input: JsonSchema;
  quoted?: string[];
  checks?: string[];
  attempts?: number;
  temperature?: number;
  maxOutputTokens?: number;
}

/** How far to trust a stage's answer: each field, and then the whole row. */
export interface Trust {
  fields: Record<string, ConfidenceFit>;
  row?: ConfidenceFit;
}

export interface Stage {
  model: string;
  /** How the model is named to find it, where that is not its id, as for a file. */
  spec?: string;
  threshold: number;
  examples?: true;
  samples?: number;
  /** Its confidence rests on token probabilities, so an answer without them is never accepted. */
  probabilities?: true;
  trust: Trust;
}

/** A policy's file, less its seal. */
export interface PolicyData {
  /** The version of this format, and of the code that gives its numbers their meaning. */
  policy: 1;
  certificate: Certificate;
  task: Task;
  stages: Stage[];
  /** The share of accepted rows that is marked for audit. */
  audit: number;
  /** The labels file, to which reviews add. In the policy's file, the path starts at its folder. */
  labels?: string;
  memory: StoredMemory;
}

/** The rows that teach. Numbers are in base64: a byte for each in a vector, and four in a weight. */
export interface StoredMemory {
  encoder?: { name: "english" | "multilingual"; id: string };
  /** An input that falls below either is unlike the labels. */
  familiar: { likeness: number; knownWords: number };
  /** Some of the labelled documents were read with warnings. */
  hasWarnings?: true;
  rows: StoredRow[];
  /** The names of the choices, which `learned` is taught as if they were rows. */
  names: StoredRow[];
}

export interface StoredRow extends Known {
  vector?: string;
  weights?: string;
}
