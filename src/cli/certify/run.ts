import { existsSync } from "node:fs";
import { certify, formatCertification, type Teacher } from "../../accuracy/index.js";
import type { EncoderName } from "../../api.js";
import { checkOutFile } from "../../batch/index.js";
import { formatUsage, invalidInput } from "../../kit.js";
import { comparisonsOf } from "../eval/flags.js";
import { EXIT } from "../exit.js";
import type { ContractFlags, RunFlags } from "../flags.js";
import { loadSchema, splitReference } from "../input/schema-file.js";
import { printJson, printText, say } from "../output/print.js";
import { withSeveralRuns } from "../run/several.js";
import { refuseStoreAsOut } from "../store.js";

export interface CertifyFlags extends Omit<RunFlags, "model">, ContractFlags {
  prompt?: string;
  schema: string;
  maxError: number;
  out?: string;
  labels?: string;
  teacher?: string;
  each?: string;
  sample?: number;
  sheet?: string;
  compare?: string[];
  assurance?: number;
  examples: boolean;
  samples?: number;
  encoder?: EncoderName | "none";
  audit?: number;
  concurrency?: number;
  model?: string[];
}

export async function runCertify(flags: CertifyFlags): Promise<void> {
  const { prompt, instructions, quoted, check: checks, attempts, out, json, quiet } = flags;
  const source = sourceOf(flags);
  refuseStoreAsOut(flags);
  if (out !== undefined) {
    if (!/\.json$/i.test(out))
      throw invalidInput(`A policy is JSON. Name it NAME.policy.json, not ${out}.`);
    checkOutFile(
      out,
      [flags.labels ?? [], flags.each ?? [], splitReference(flags.schema).path].flat(),
    );
  }

  const target = {
    prompt,
    output: await loadSchema(flags.schema),
    instructions,
    quoted,
    checks,
    attempts,
  };
  const compare = await comparisonsOf(flags.compare ?? []);
  const { maxError, assurance, model: models, samples, encoder, audit, concurrency, sheet } = flags;
  const options = {
    maxError,
    assurance,
    models,
    samples,
    encoder,
    audit,
    concurrency,
    sheet,
    compare,
  };
  const examples = flags.examples && undefined;

  const result = await withSeveralRuns("certify", flags, (shared, screen) =>
    certify(target, source, { ...shared, ...options, examples, onSetup: screen.progress }),
  );
  const { policy, ...report } = result;
  if (out !== undefined) policy?.save(out);

  for (const warning of result.warnings) say(warning, "yellow");
  if (json) printJson(report);
  else printText(formatCertification(result));
  if (json && !policy) say(formatCertification(result).split("\n")[0] as string, "red");
  if (!policy) process.exitCode = EXIT.failed;

  if (!policy && out !== undefined && existsSync(out))
    say(`${out} is an earlier policy, and stays as it was.`, "yellow");
  if (quiet) return;
  for (const { model, usage } of result.runs) say(`${model}: ${formatUsage(usage)}`, "dim");
  if (policy && out === undefined)
    say("To keep the policy, add --out NAME.policy.json. No call is paid twice.", "dim");
  else if (policy)
    say(`Wrote ${out}. Use it with: surety run ${out} --each FILE --out results.csv`, "dim");
}

function sourceOf({ labels, teacher, each, sample }: CertifyFlags): string | Teacher {
  if (labels !== undefined && (teacher ?? each ?? sample) === undefined) return labels;
  if (labels === undefined && teacher !== undefined && each !== undefined)
    return { teacher, each, sample };
  throw invalidInput("Give either --labels FILE, or --teacher MODEL with --each PATH.");
}
