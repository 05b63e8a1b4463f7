import type { InputRows } from "../../batch/index.js";
import { valueAt } from "../../kit.js";

const STATUSES = new Set<unknown>(["accepted", "review", "reviewed"]);
const ALWAYS = /^(?:index|error)$|^(?:output|evidence|suggestion|fields|choices)\./;
const INPUT = /^(?:file|input|text)$|^input\./;
/** A user's own column may have one of these names too. */
const SOMETIMES =
  /^(?:status|confidence|by|reason|audit|agreeswith|reviewed|suggestion|warnings|evidence)$/;

const lower = (name: string) => name.toLowerCase();

/** Whether a batch wrote this table. A person may have deleted its empty `error` column. */
export function isBatchOutput(table: InputRows): boolean {
  const isTelling = (column: string) => /^(?:error|evidence\..*quote)$/.test(column);
  const columns = table.columns.map(lower);
  return columns.includes("index") && (columns.some(isTelling) || hasStatuses(table));
}

/**
 * What a column of a batch's table is, where it holds no scored answer. The input's columns come
 * first and the answers' next, with nothing to mark the border. So an answer that the schema leaves
 * out looks like the last input (`unsure`), or like a column that a person put in (`aside`).
 */
export type Role = "input" | "unsure" | "aside" | "own";

/** Gives each column's role. One is named `input.status` where the batch has its own `status`. */
export function batchRoles(
  table: InputRows,
  answers: string[],
  isInPrompt: (column: string) => boolean,
): (column: string) => Role {
  const columns = table.columns.map(lower);
  const used = new Set(table.columns.filter(isInPrompt).map(lower));
  const isUsed = (column: string) => used.has(column);
  const first = table.columns.findIndex((column) => answers.includes(column));
  const end = columns.includes("error") ? columns.indexOf("error") : columns.length;
  // The columns have been moved, or every answer is on another sheet.
  const isOrderLost = first < 0 || (columns.indexOf("status") < first && hasStatuses(table));
  const hasEvidence = (column: string) =>
    columns.includes(`evidence.${column}.quote`) || columns.includes(`evidence.${column}`);
  const isNamedInput = (column: string) =>
    isUsed(column) || columns.includes(`output.${column}`) || INPUT.test(column);

  // A batch has at least one input, and where it has evidence, each answer has some.
  const leading = columns.slice(0, first < 0 ? end : first);
  const lastInput = columns.some((column) => column.startsWith("evidence."))
    ? leading.length
    : Math.max(columns.indexOf("index") + 1, leading.findLastIndex(isNamedInput));

  return (name) => {
    const column = lower(name);
    if (ALWAYS.test(column) || columns.includes(`input.${column}`)) return "own";
    if (isUsed(column) || columns.includes(`output.${column}`)) return "input";
    if (hasEvidence(column)) return "own";

    const at = columns.indexOf(column);
    const isLate = at >= leading.length;
    const isPolicys = isOrderLost && (column === "warnings" || hasStatuses(table));
    if (SOMETIMES.test(column) && ((isLate && first >= 0) || isPolicys)) return "own";
    if (isNamedInput(column) || at > end) return "input";
    return isLate ? "aside" : at > lastInput ? "unsure" : "input";
  };
}

function hasStatuses(table: InputRows): boolean {
  const [status, by] = ["status", "by"].map((name) =>
    table.columns.find((one) => lower(one) === name),
  );
  if (!status || !by) return false;
  const said = Array.from(table, ({ input }) => valueAt(input, [status])).filter(Boolean);
  return said.length > 0 && said.every((status) => STATUSES.has(status));
}
