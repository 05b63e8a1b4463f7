import { usageOf } from "../core/budget/spend.js";
import type { ContractReport, StepEnded } from "../core/journal/entries.js";
import type { Scope } from "../core/steps/scope.js";
import type { AnswerRecord, Context } from "../core/steps/types.js";
import { probabilitiesOf } from "../reply/probabilities.js";

/** A step's working time, to the millisecond. */
export function secondsIn({ session, recorded, startedAt }: Scope): number {
  const seconds = recorded?.ending
    ? recorded.ending.clock - recorded.clock
    : session.clock.now() - startedAt;
  return Math.round(seconds * 1000) / 1000;
}

/** Made from the journal alone, so that a resume gives the same. The caller adds the value. */
export function recordOf(
  { report }: StepEnded,
  scope: Scope,
  json: unknown,
): Omit<AnswerRecord<unknown>, "value"> {
  const answers = report?.attempts.filter(({ tool }) => !tool) ?? [];
  const tokens = report?.facts?.tokens;
  return {
    model: report?.model ?? "",
    attempts: answers.length,
    repairs: answers.at(-1)?.repairs ?? [],
    step: scope.key,
    usage: usageOf(scope.balance.spent),
    seconds: report?.seconds ?? secondsIn(scope),
    ...report?.facts,
    ...(tokens && { probabilities: probabilitiesOf(json, tokens) }),
    warnings: report?.facts?.warnings ?? [],
  };
}

/** Says each warning once as the run goes, and keeps it for the answer's record. */
export function warn(ctx: Context, report: ContractReport, warnings: string[]): void {
  for (const warning of warnings) {
    const known = report.facts?.warnings ?? [];
    if (known.includes(warning)) continue;
    ctx.note({ warning });
    report.facts = { ...report.facts, warnings: [...known, warning] };
  }
}
