import {
  describeIssues,
  type Issue,
  isRunError,
  RunError,
  SchemaValidationError,
  setupError,
} from "../core/base/errors.js";
import { isRecord } from "../core/base/json.js";
import { checkCount } from "../core/base/numbers.js";
import { storable } from "../core/base/storable.js";
import type { AttemptReport } from "../core/journal/entries.js";
import { compile } from "../core/schema/compile.js";
import type { CompiledSchema, Schema } from "../core/schema/types.js";
import type { Attempt, Check, ContractOptions, Verdict } from "../core/steps/types.js";
import { read } from "../reply/read.js";
import { textOf } from "./messages.js";
import type { Dialogue } from "./protocol.js";
import { judgeRule } from "./rule.js";
import { type ModelChoice, type ModelTurn, modelChoiceOf } from "./turns.js";

const DEFAULT_ATTEMPTS = 3;

type Repairs = NonNullable<AttemptReport["repairs"]>;

export interface Contract {
  schema?: CompiledSchema;
  checks: Check<unknown>[];
  attempts: number;
  /** The model that judges the rules in plain language, with its settings. */
  judgedBy: ModelChoice;
}

/** A reply's text, or a value that a protocol took from it, with the repairs that took. */
export type Candidate = { text: string } | { value: unknown; repairs?: Repairs };

export type Judgement =
  | { ok: true; json: unknown; value: unknown; repairs: Repairs }
  /** `final`: a check has said that there is to be no further attempt. */
  | { ok: false; error: RunError; final?: true };

export function contractOf(options: ContractOptions<Schema | undefined>): Contract {
  const { output, checks = [], attempts = DEFAULT_ATTEMPTS } = options;
  checkCount("attempts", attempts);
  checkCount("maxOutputTokens", options.maxOutputTokens);
  const isCheck = (check: unknown): boolean => ["string", "function"].includes(typeof check);
  if (!Array.isArray(checks) || !checks.every(isCheck)) {
    throw setupError("checks must be a list of functions and rules in plain language.");
  }
  const schema = output === undefined ? undefined : compile(output);
  return { schema, checks: checks as Check<unknown>[], attempts, judgedBy: modelChoiceOf(options) };
}

export function issuesOf(error: RunError): Issue[] {
  const { errors } = error.details;
  return Array.isArray(errors) ? errors : [{ path: "", rule: error.code, message: error.message }];
}

export function truncatedError({ text, cap }: ModelTurn): RunError {
  const message = `The reply was cut off at ${cap} tokens. Raise maxOutputTokens, or ask for less.`;
  return new RunError("truncated", message, { details: { rawResponse: text } });
}

/** Reads, repairs and validates a candidate, and then puts it to every check. */
export async function judge(
  contract: Contract,
  candidate: Candidate,
  turn: ModelTurn,
  dialogue: Dialogue,
): Promise<Judgement> {
  let current = await readCandidate(contract.schema, candidate, turn);
  if (!current.ok || contract.checks.length === 0) return current;

  let source: string | undefined;
  const attempt: Attempt = {
    reply: turn.text,
    schema: contract.schema?.json,
    quotable: dialogue.quotable,
    get source() {
      source ??= dialogue.sources.map(textOf).join("\n\n");
      return source;
    },
  };

  const errors: Issue[] = [];
  for (const check of contract.checks) {
    // A judge costs money, and the answer is going back anyway.
    if (typeof check === "string" && errors.length > 0) continue;

    const { json, value, repairs }: Judgement & { ok: true } = current;
    let verdict: Verdict;
    try {
      verdict = await dialogue.scope.enter((ctx) =>
        typeof check === "string"
          ? judgeRule(ctx, check, json, attempt, contract.judgedBy)
          : check(value, ctx, attempt),
      );
    } catch (error) {
      // Anything else that a check throws is a bug, and no reason to ask again.
      if (!isRunError(error) || error.code !== "check" || error.step) throw error;
      return { ok: false, error, final: true };
    }

    if (isRecord(verdict) && "replace" in verdict) {
      current = await replacement(contract.schema, verdict.replace, repairs, turn);
      if (!current.ok) return current;
    } else {
      errors.push(
        ...complaintsOf(verdict).map((message) => ({ path: "", rule: "check", message })),
      );
    }
  }

  if (errors.length === 0) return current;
  const details = { errors, rawResponse: turn.text };
  const message = `The answer failed a check: ${describeIssues(errors)}`;
  return { ok: false, error: new RunError("check", message, { details }) };
}

async function readCandidate(
  schema: CompiledSchema | undefined,
  candidate: Candidate,
  turn: ModelTurn,
): Promise<Judgement> {
  if ("value" in candidate) {
    const { value, repairs = [] } = candidate;
    if (!schema) return { ok: true, json: storable(value, "The answer"), value, repairs };
    const result = await read(schema, JSON.stringify(value) ?? "null");
    return result.ok ? { ...result, repairs: [...repairs, ...result.repairs] } : result;
  }

  const cutOff = turn.finish === "length";
  if (schema) {
    const result = await read(schema, candidate.text, { finish: cutOff ? "length" : "stop" });
    if (result.ok) return result;
    return { ok: false, error: cutOff ? truncatedError(turn) : withRawReply(result.error, turn) };
  }

  if (cutOff) return { ok: false, error: truncatedError(turn) };
  const text = candidate.text.replace(/^\s*<(think|thinking)>[\s\S]*?<\/\1>\s*/, "");
  if (text.trim() !== "") return { ok: true, json: text, value: text, repairs: [] };
  const errors = [{ path: "", rule: "check", message: "the reply is empty" }];
  const details = { errors, rawResponse: turn.text };
  return { ok: false, error: new RunError("check", "The model's reply is empty.", { details }) };
}

/** The reader saw the lifted text; users need what the model wrote. */
function withRawReply(error: RunError, { text }: ModelTurn): RunError {
  error.details.rawResponse = text;
  return "rawResponse" in error ? Object.assign(error, { rawResponse: text }) : error;
}

async function replacement(
  schema: CompiledSchema | undefined,
  given: unknown,
  repairs: Repairs,
  turn: ModelTurn,
): Promise<Judgement> {
  const json = storable(given, "The value that a check returned");
  if (!schema) return { ok: true, json, value: json, repairs };

  const result = await schema.validate(json);
  if (result.ok) return { ok: true, json, value: result.value, repairs };
  const details = { schemaName: schema.name, errors: result.issues, rawResponse: turn.text };
  return { ok: false, error: new SchemaValidationError(details) };
}

/** What a check has objected to. It throws if the check returned something that is no verdict. */
export function complaintsOf(verdict: Verdict): string[] {
  if (isRecord(verdict) && "replace" in verdict) return [];
  const list = [verdict ?? []].flat();
  // `false` could mean "failed" or "no complaint", and a guess would let bad values through.
  if (list.some((complaint) => typeof complaint !== "string")) {
    throw setupError(
      `A check returned ${JSON.stringify(verdict)}. Return a complaint as text, or nothing.`,
    );
  }
  return (list as string[]).filter(Boolean);
}
