import { existsSync } from "node:fs";
import type { Comparison, EvalOptions, EvalTarget } from "../../accuracy/index.js";
import { invalidInput, isRecord } from "../../kit.js";
import type { ContractFlags, RunFlags } from "../flags.js";
import { type ExampleFlags, examplesOf } from "../input/examples.js";
import { loadSchema } from "../input/schema-file.js";
import { loadTarget, type TargetOptions, targetKind, targetOptions } from "../input/target.js";
import { importUserModule, isModulePath } from "../input/user-module.js";
import { sourceVersion } from "./version.js";

export interface EvalFlags
  extends Omit<RunFlags, "model">,
    TargetOptions,
    ContractFlags,
    ExampleFlags {
  /** The prompt, or the target's path. */
  subject?: string;
  labels: string;
  sheet?: string;
  schema?: string;
  model?: string[];
  compare?: string[];
  judge?: string;
  by?: string[];
  repeat?: number;
  limit?: number;
  concurrency?: number;
  format?: "text" | "markdown" | "junit";
  out?: string[];
  wrong?: number;
  minAccuracy?: number;
  against?: string;
}

/** What the flags say to evaluate, and how to score it. */
export async function evaluationOf(
  flags: EvalFlags,
): Promise<{ target: EvalTarget; options: EvalOptions }> {
  const { subject = "", instructions, quoted, check, attempts, examples } = flags;
  const { model: models, judge, by, repeat, limit, concurrency, sheet } = flags;
  const gates = { minAccuracy: flags.minAccuracy, against: flags.against };
  const compare = await comparisonsOf(flags.compare ?? []);
  const options = { models, compare, judge, by, repeat, limit, concurrency, sheet, ...gates };
  const schema = flags.schema === undefined ? undefined : await loadSchema(flags.schema);

  const isPath = /^[^\s{]+\.(?:[cm]?[jt]s|sr|json)$/i.test(subject) || existsSync(subject);
  if (!isPath) {
    if (!schema) {
      throw invalidInput(
        "Give a prompt with --schema, or a workflow, crew or .sr file that exists.",
      );
    }
    const target = {
      prompt: subject,
      output: schema,
      instructions,
      quoted,
      checks: check,
      attempts,
      examples: await examplesOf(flags, subject, schema),
    };
    return { target, options };
  }

  const stray = Object.entries({ instructions, quoted, check, attempts, examples }).find(
    ([, value]) => value,
  );
  if (stray)
    throw invalidInput(`--${stray[0]} belongs to a prompt, and does not apply to ${subject}.`);

  const { tools, crew } = flags;
  const loading = targetOptions(flags);
  const target = await loadTarget(subject, { ...loading, hasModel: models !== undefined });
  const version = [crew, sourceVersion([subject, ...(tools ? [tools] : [])])];
  const answer = targetKind(subject) === "crew" ? crewAnswer : undefined;
  return { target, options: { ...options, schema, version, answer } };
}

function crewAnswer({ jsonDict, raw }: { jsonDict?: unknown; raw?: string }): unknown {
  return jsonDict ?? raw;
}

/** Each is `field=how`, or a module whose default export has comparisons by field. */
export async function comparisonsOf(given: string[]): Promise<Record<string, Comparison>> {
  const entries: [string, unknown][] = [];
  for (const text of given) {
    const [, field, how, detail] = /^([^=]+)=([^:]*)(?::(.*))?$/s.exec(text) ?? [];
    if (field !== undefined) {
      const isNumber = how !== "judge" && /^\d*\.?\d+$/.test(detail ?? "");
      const value =
        detail === undefined ? how : { [how as string]: isNumber ? Number(detail) : detail };
      entries.push([field.trim(), value]);
      continue;
    }

    const exported = isModulePath(text) ? (await importUserModule(text)).default : undefined;
    if (!isRecord(exported)) {
      throw invalidInput(
        `--compare takes FIELD=HOW, such as total=tolerance:0.01, or a module whose default export ` +
          `has a comparison for each field. ${text} is neither.`,
      );
    }
    entries.push(...Object.entries(exported));
  }
  return Object.fromEntries(entries) as Record<string, Comparison>;
}
