import {
  type Check,
  type Context,
  isRunError,
  type JsonSchema,
  type Runnable,
  type Schema,
} from "../../api.js";
import { compile, complaintsOf, isRecord, shortHash } from "../../kit.js";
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

/** Gives the target's code for a form, unless it has none or its schema is no longer the form's. */
export function ownCodeOf(target: ReviewTarget = {}): (asked: JsonSchema) => OwnCode | undefined {
  const { output } = target;
  const all = ("invoke" in target ? target.outputChecks : target.checks) ?? [];
  const checks = all.filter((check) => typeof check !== "string");
  if (checks.length === 0 && !(output && "~standard" in output)) return () => undefined;

  const own = output && shortHash(compile(output).json);
  return (asked) => (!own || own === shortHash(asked) ? { output, checks } : undefined);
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
      // A check that mends a model's answer does not get to change a person's.
      const complaints = complaintsOf(await check(result.value as never, ctx, attempt));
      problems.push(...complaints.map((complaint) => beside(complaint, json)));
    } catch (error) {
      if (isRunError(error) && error.code === "check") problems.push(beside(error.message, json));
      else if (error !== NEEDS_A_RUN) throw error;
    }
  }
  return problems;
}

/** A complaint stands at the path that it begins with, or else at the first field that it names. */
export function beside(complaint: string, value: unknown): Problem {
  const names = isRecord(value) ? Object.keys(value) : [];
  const [, path, name = "", rest] = /^(([^\s.[:]*)\S*): (.+)$/s.exec(complaint) ?? [];
  const isPath = name === "" || names.includes(name);
  if (path && rest && isPath) return { path, message: rest, canStand: true };

  const words = complaint.toLowerCase().split(/[^\p{L}\p{N}_]+/u);
  const named = words.map((word) => names.find((one) => one.toLowerCase() === word)).find(Boolean);
  return { path: named ?? "", message: complaint, canStand: true };
}
