import type { EncoderName, ModelSpec, Progress, Schema } from "../../api.js";
import type { PromptTarget } from "../../batch/index.js";
import { checkCount, checkOptions, compile, invalidInput, SESSION_OPTIONS } from "../../kit.js";
import type { EvalOptions } from "../evaluation/options.js";
import { checkAudit } from "../policy/file.js";
import type { Task } from "../policy/types.js";
import { isJudged } from "../score/comparison.js";
import { allFields, fieldTree } from "../score/fields.js";

/** The question. A policy is a file, so its checks are rules in words, and its schema is JSON Schema. */
export interface CertifyTarget<S extends Schema = Schema>
  extends Pick<PromptTarget, "instructions" | "quoted" | "attempts" | "temperature"> {
  /** `{name}` stands for the input's column of that name. */
  prompt?: string;
  output: S;
  checks?: string[];
}

/** In place of labels: a strong model labels a random sample of the work. */
export interface Teacher {
  teacher: ModelSpec;
  /** A table, a JSONL file, a folder or a list. */
  each: string | readonly unknown[];
  /** Default 1,000. */
  sample?: number;
}

/** The options of `certify()`. */
export interface CertifyOptions
  extends Omit<
    EvalOptions,
    | "schema"
    | "answer"
    | "judge"
    | "repeat"
    | "by"
    | "limit"
    | "minAccuracy"
    | "against"
    | "version"
  > {
  /** The share of accepted rows that may be wrong, such as 0.05. */
  maxError: number;
  /** Default 0.95. */
  assurance?: number;
  /** The stages, cheapest first. `learned` is a classifier trained on the labels, and the default. */
  models?: ModelSpec[];
  /** Whether models are shown the nearest labelled rows. Default: each one that gains from it. */
  examples?: boolean;
  /** How often a model without token probabilities is asked, where that pays. Default 3. */
  samples?: number;
  /** Compares texts by meaning. Default `english`. With `none`, nothing is downloaded, and words alone count. */
  encoder?: EncoderName | "none";
  /** The share of accepted rows that a batch marks for a check. Default 0.02. */
  audit?: number;
  /** Told of downloads and of training. */
  onSetup?(progress: Progress): void;
}

/** Every subset of the stages is tried. */
const MOST_STAGES = 5;

const FOR_RUNS = ["id", "fresh", "concurrency", "onProgress", "onNote", "meta"];
const OWN = [
  ...["engine", "maxError", "assurance", "models", "examples", "samples", "encoder", "audit"],
  ...["onSetup", "compare", "sheet"],
];

/** Those that the models' runs take. */
export function runOptionsOf(options: CertifyOptions): EvalOptions {
  return Object.fromEntries(Object.entries(options).filter(([name]) => !OWN.includes(name)));
}

export function checkCertify(target: CertifyTarget, options: CertifyOptions): void {
  const terms = {
    prompt: true,
    output: true,
    instructions: true,
    quoted: true,
    checks: true,
    attempts: true,
    temperature: true,
  } as const;
  checkOptions("The question of certify()", target, terms, {
    model: "Give the stages as models, in the options.",
    examples: "They are drawn from the labels.",
  });
  if (!target?.output || !options || typeof (target.prompt ?? "") !== "string") {
    throw invalidInput(
      "Write certify({ prompt, output }, labels, { maxError }). The prompt is text.",
    );
  }
  if (target.checks?.some((check) => typeof check !== "string")) {
    throw invalidInput(
      "A policy is a file, which cannot hold a function. Word each check as a rule.",
    );
  }

  const { model: _model, ...session } = SESSION_OPTIONS;
  const names = Object.fromEntries([...OWN, ...FOR_RUNS].map((name) => [name, true]));
  checkOptions<object>(
    "certify()",
    options,
    { ...names, ...session },
    { model: "Write models: [model]." },
  );
  checkCount("samples", options.samples);
  checkAudit(options.audit ?? 0);

  const { models = [0] } = options;
  if (!Array.isArray(models) || models.length === 0 || models.length > MOST_STAGES) {
    throw invalidInput(`A policy has from 1 to ${MOST_STAGES} stages, as a list of models.`);
  }
  const judged = allFields(fieldTree(target.output, options.compare)).find(({ comparison }) =>
    isJudged(comparison),
  );
  if (judged) {
    throw invalidInput(
      `${judged.name} is marked by a judge, whose own mistakes no certificate could count. ` +
        `Compare it by code, or leave it out with --compare ${judged.name}=ignore.`,
    );
  }
}

export function taskOf(target: CertifyTarget, input: Task["input"], options: CertifyOptions): Task {
  const { prompt = "", output, ...terms } = target;
  const { reasoning, providerOptions, maxOutputTokens } = options;
  const schema = compile(output).json;
  return { prompt, ...terms, reasoning, providerOptions, maxOutputTokens, input, schema };
}
