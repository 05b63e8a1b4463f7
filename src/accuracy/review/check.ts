import { findEvidence, type Issue, quoted, readDate, readNumber } from "../../api.js";
import type { Document } from "../../documents/index.js";
import { compile, formatPath, isRecord, setOwn, sumRule } from "../../kit.js";
import { beside } from "./own-code.js";
import type { Checked, FormField, Problem, Question } from "./types.js";

type Keys = (string | number)[];

/** A draft is a value in which text may stand for a number or a date, as it was typed. */
export async function checkDraft(
  draft: unknown,
  form: FormField,
  { schema, checks = [], quoted: fields = [] }: Question,
  source: Document | string,
  /** Finds what else is wrong with a value that fits the JSON Schema. */
  more: (value: unknown, text: string) => Problem[] | Promise<Problem[]>,
): Promise<Checked> {
  const problems: Problem[] = [];
  const value = read(draft, form, [], problems) ?? null;

  const result = await compile(schema).validate(value);
  for (const issue of result.ok ? [] : result.issues) {
    const isTold = ({ path, canStand }: Problem) => !canStand && isOnOnePath(path, issue.path);
    if (!problems.some(isTold)) problems.push({ path: issue.path, message: plainWords(issue) });
  }

  // A sum over values that could not be read would only mislead.
  if (problems.every(({ canStand }) => canStand)) {
    for (const rule of checks) {
      const fault = sumRule(rule, schema)?.(value);
      if (fault) problems.push(sumProblem(rule, fault, form));
    }
    const text = typeof source === "string" ? source : source.text;
    const attempt = { source: text, reply: "" };
    for (const complaint of (fields.length > 0 && quoted(fields)(value, null, attempt)) || []) {
      problems.push({
        ...beside(complaint, value),
        message: "This should be a quote from the source.",
      });
    }
    problems.push(...(await more(value, text)));
  }
  return { value, problems, evidence: findEvidence(value, source, { schema }) };
}

function read(draft: unknown, field: FormField, keys: Keys, problems: Problem[]): unknown {
  const complain = (message: string, more?: Partial<Problem>) =>
    void problems.push({ path: formatPath(keys), message, ...more });
  const { kind, empty } = field;
  if (empty && isBlank(draft) && !Array.isArray(draft)) return empty === "null" ? null : undefined;

  if (kind === "group") {
    const value = isRecord(draft) ? { ...draft } : {};
    for (const inner of field.fields ?? []) {
      const own = Object.hasOwn(value, inner.name) ? value[inner.name] : undefined;
      const found = read(own, inner, [...keys, inner.name], problems);
      if (found === undefined) delete value[inner.name];
      else setOwn(value, inner.name, found);
    }
    return value;
  }
  if (kind === "list") {
    const items = Array.isArray(draft) ? draft : [];
    return items.map(
      (item, at) => read(item, field.item as FormField, [...keys, at], problems) ?? null,
    );
  }

  if (kind === "json" && draft !== undefined) return draft;
  if (kind === "choice" && field.choices?.includes(draft)) return draft;
  if (isBlank(draft) && kind === "text") {
    complain("This is empty.", { canStand: true });
    return "";
  }
  if (kind === "choice") return complain("Choose one.");
  if (isBlank(draft)) return complain("Fill this in.");
  if (typeof draft !== "string") return draft;
  if (kind === "text") return draft.trim();

  const written = kind === "number" ? readNumber(draft.trim()) : readDate(draft.trim());
  const readings = (written.ok ? [written.value] : written.candidates).map((one) =>
    typeof one === "string" ? asFormat(one, field) : one,
  );
  // Nobody gives a whole number three decimals, so its mark sets off thousands.
  const whole = field.isWhole && readings.filter(Number.isInteger);
  const candidates = whole && whole.length === 1 && !draft.includes("%") ? whole : readings;
  if (candidates.length === 1) return candidates[0];
  if (candidates.length > 1) return complain("Which do you mean?", { candidates });
  return complain(
    kind === "number"
      ? "This is not a number. Write one such as 1249.50."
      : "This is not a date. Write one such as 3 March 2027.",
  );
}

function isBlank(draft: unknown): boolean {
  if (typeof draft === "object" && draft) return Object.values(draft).every(isBlank);
  return typeof draft === "string" ? draft.trim() === "" : draft === undefined || draft === null;
}

/** A time with no zone is taken as UTC, as it is in a table's cell. */
function asFormat(iso: string, { hasTime }: FormField): string {
  if (!hasTime) return iso.replace(/T.*/, "");
  if (!iso.includes("T")) return `${iso}T00:00:00Z`;
  return /(?:Z|[+-]\d\d:\d\d)$/.test(iso) ? iso : `${iso}Z`;
}

function isOnOnePath(one: string, other: string): boolean {
  const [short = "", long = ""] = [one, other].sort((a, b) => a.length - b.length);
  return long.startsWith(short) && (short === "" || /^(?:$|[.[])/.test(long.slice(short.length)));
}

function plainWords({ rule, message }: Issue): string {
  if (rule === "required") return "Fill this in.";
  if (rule === "pattern") return `This is not in the expected form: it ${message}.`;
  return `This ${message.replace("must be integer", "must be a whole number")}.`;
}

/** It stands beside the last field that it names, which in an equation is the total. */
function sumProblem(rule: string, fault: string, { fields = [] }: FormField): Problem {
  const words = fault.split(/[\s,]+/);
  const path = words.findLast((word) => fields.some(({ name }) => name === word)) ?? "";
  const found = fault.replaceAll(/(\S+)\[\]\.(\S+)/g, "$2 in $1").replaceAll("[]", "");
  return { path, message: `“${rule}” does not hold: ${found}.`, canStand: true };
}
