import type { Check, Context, JsonSchema, Runnable, Schema } from "../../api.js";
import { compile, isRecord, shortHash } from "../../kit.js";
import type { Problem } from "./types.js";

/** What a batch was made of. No store holds its functions, so a review must be given them. */
export type ReviewTarget = Runnable | { output?: Schema; checks?: Check<never>[] };

/** A schema with its refinements, and the checks that are functions. */
export interface OwnCode {
  output?: Schema;
  checks: Exclude<Check<never>, string>[];
}

const NEEDS_A_RUN = new Error("This check takes a step, which only a run can.");

/** A correction is checked as it is typed, with no budget, so nothing may be called for it. */
const NO_RUN = new Proxy({} as Context, {
  get() {
    throw NEEDS_A_RUN;
  },
});

/** Undefined if there is none, or if the schema is no longer the one that the form is made of. */
export function ownCodeOf(
  target: ReviewTarget | undefined,
  asked: JsonSchema,
): OwnCode | undefined {
  if (!target) return undefined;
  const { output } = target;
  if (output && shortHash(compile(output).json) !== shortHash(asked)) return undefined;

  const all = ("invoke" in target ? target.outputChecks : target.checks) ?? [];
  const checks = all.filter((check) => typeof check !== "string");
  return checks.length > 0 || (output && "~standard" in output) ? { output, checks } : undefined;
}

/** A check's complaint can be overruled, since the document may really be so. The schema's cannot. */
export async function problemsInCode(
  json: unknown,
  { output = {}, checks }: OwnCode,
  source: string,
  ctx: Context = NO_RUN,
): Promise<Problem[]> {
  const schema = compile(output);
  const result = await schema.validate(json);
  if (!result.ok) return result.issues.map(({ path, message }) => ({ path, message }));

  const attempt = { source, reply: JSON.stringify(json), schema: schema.json };
  const problems: Problem[] = [];
  for (const check of checks) {
    try {
      const verdict = await check(result.value as never, ctx, attempt);
      // A check that mends a model's answer does not get to change a person's.
      const complaints = [verdict].flat().filter((one) => typeof one === "string" && one !== "");
      problems.push(...complaints.map((complaint) => beside(complaint as string, json)));
    } catch (error) {
      if (isRecord(error) && error.code === "check")
        problems.push(beside(`${error.message}`, json));
      else if (error !== NEEDS_A_RUN) throw error;
    }
  }
  return problems;
}

/** A complaint stands at the path that it begins with, or else at the first field that it names. */
function beside(complaint: string, value: unknown): Problem {
  const names = isRecord(value) ? Object.keys(value) : [];
  const [, path, name = "", rest] = /^(([^\s.[:]+)\S*): (.+)$/s.exec(complaint) ?? [];
  if (path && rest && names.includes(name)) return { path, message: rest, canStand: true };

  const words = complaint.toLowerCase().split(/[^\p{L}\p{N}_]+/u);
  const named = words.map((word) => names.find((one) => one.toLowerCase() === word)).find(Boolean);
  return { path: named ?? "", message: complaint, canStand: true };
}
