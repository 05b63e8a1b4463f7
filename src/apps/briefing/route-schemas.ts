import { z } from "zod";
import type { ErrorData, Issue } from "../../api.js";
import { showValue, valueAt } from "../../kit.js";
import { BriefingInput, BriefingOutput } from "./schemas.js";

const ADDRESS = /^[a-zA-Z0-9._%+-]+@[a-zA-Z0-9.-]+\.[a-zA-Z]{2,}$/;

const address = z.string().trim().max(254, { abort: true }).regex(ADDRESS, "must be an address");
const senders = z.array(address).min(1).max(200);
const language = z
  .string()
  .regex(/^[a-z]{2}$/, { message: "must be two lower-case letters", abort: true })
  .refine((code) => BriefingInput.shape.language.safeParse(code).success, "is not a language")
  .default("en");

// Briefler takes the number as text too, and ignores fields that it does not know.
const days = z.preprocess(
  (given) => (typeof given === "string" && /^\d+$/.test(given) ? Number(given) : given),
  z.int().min(1).max(365).default(7),
);

export const AnalysisRequest = z.object({ sender_emails: senders, language, days });
export type AnalysisRequest = z.output<typeof AnalysisRequest>;

export const AnalysisQuery = AnalysisRequest.extend({
  sender_emails: z
    .string()
    .describe("Addresses, separated by commas")
    .transform((list) => list.split(",").filter((item) => item.trim() !== ""))
    .pipe(senders),
});

export const HistoryQuery = z.object({
  limit: z.coerce.number().int().min(1).max(100).default(20),
  offset: z.coerce.number().int().min(0).max(1_000_000).default(0),
});

const timestamp = z.iso.datetime();
const parameters = { language: z.string(), days: z.int() };

export const AnalysisResponse = z
  .object({
    analysis_id: z.string(),
    ...BriefingOutput.shape,
    parameters: z.object({ sender_emails: z.array(z.string()), ...parameters }),
    timestamp,
    execution_time_seconds: z.number(),
  })
  .meta({ title: "AnalysisResponse" });
export type AnalysisResponse = z.output<typeof AnalysisResponse>;

export const History = z.object({
  items: z.array(
    z.object({
      analysis_id: z.string(),
      timestamp,
      sender_count: z.int(),
      ...parameters,
      preview: z.string(),
    }),
  ),
  total: z.int(),
  limit: z.int(),
  offset: z.int(),
});

export const BrieflerError = z
  .object({ error: z.string(), message: z.string(), details: z.unknown() })
  .meta({ title: "BrieflerError" });

export const Ticks = z.object({ open: z.array(z.string()), ticked: z.array(z.string()) });

export const HistoryError = z.object({ detail: z.string() });

/** Pydantic's names for the rules, where it has one that is not `value_error`. */
const TYPE_BY_RULE: Record<string, string> = {
  required: "missing",
  json: "json_invalid",
  minItems: "too_short",
  maxItems: "too_long",
  minimum: "greater_than_equal",
  maximum: "less_than_equal",
  pattern: "string_pattern_mismatch",
};

/** `budget` becomes `BudgetError`, as Briefler's clients expect the name of a class. */
export function errorName(code: string): string {
  const words = code.replace(/_?error$/, "").split("_");
  return `${words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join("")}Error`;
}

export function brieflerError(place: "body" | "query") {
  return (status: number, error: ErrorData, given: unknown): z.output<typeof BrieflerError> => {
    const issues = error.details?.errors as Issue[] | undefined;
    if (status !== 400 || !issues) {
      const name = { 400: "ValidationError", 500: "InternalServerError" }[status];
      return { error: name ?? errorName(error.code), message: error.message, details: null };
    }

    const details = issues.map(({ path, rule, message }) => {
      const loc = (path.match(/\w+/g) ?? []).map((part) => (/^\d+$/.test(part) ? +part : part));
      const type = TYPE_BY_RULE[rule] ?? "value_error";
      return { type, loc: [place, ...loc], msg: message, input: shown(given, loc) };
    });
    return { error: "ValidationError", message: "Invalid input parameters", details };
  };
}

function shown(given: unknown, loc: (string | number)[]): string {
  const field = valueAt(given, loc.slice(0, 1));
  const value = typeof field === "string" ? field : valueAt(given, loc);
  return typeof value === "string" ? value.slice(0, 200) : showValue(value ?? null);
}
