import type { Schema } from "../../api.js";
import type { Line, StoredRow } from "../../batch/index.js";
import { compile, valueAt } from "../../kit.js";
import { formOf, isWritten } from "./form.js";
import type { FormField, Reason } from "./types.js";

/** Why a batch's row needs a person. `other` means that it does not. */
export function reasonOf(stored: StoredRow, form: FormField): Reason {
  const row = stored.decision?.replaced ?? stored;
  if (row.error) return "failed";
  if (row.status === "review") return (row.reason as Reason | undefined) ?? "doubtful";
  if (row.status !== undefined) return row.audit ? "audit" : "other";

  return row.warnings?.length || lacksEvidence(row, form) ? "warned" : "other";
}

/**
 * Counts the rows of a batch with a value that should stand in their source, and does not.
 * A category, a yes or a no need not. `schema` is that of the answers.
 *
 * @example
 * const rows = [{ output: { shop: "Nord" }, evidence: { shop: null } }];
 * countWithoutEvidence(rows, z.object({ shop: z.string() })); // 1
 */
export function countWithoutEvidence(rows: Iterable<Line>, schema: Schema = {}): number {
  const form = formOf(compile(schema).json);
  let count = 0;
  for (const row of rows) if (row.status === undefined && lacksEvidence(row, form)) count++;
  return count;
}

function lacksEvidence({ output, evidence = {} }: Line, form: FormField): boolean {
  return Object.entries(evidence).some(
    ([path, place]) =>
      place === null &&
      isWritten(form, path) &&
      (valueAt(output, path.split(/[.[\]]+/).filter(Boolean)) ?? "") !== "",
  );
}
