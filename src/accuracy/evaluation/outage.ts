import type { Engine, ErrorData } from "../../api.js";
import type { BatchResult } from "../../batch/index.js";

/** The codes of the steps that an outage fails. */
export const OUTAGE_CODES = ["provider", "network", "timeout"];

const ROW_STEP = /^\/[^/]+\/[^/]+/;

/**
 * The latest fault that failed a row and says nothing about it, with its time. A request that
 * the provider turns down is the row's own failure, unless it turns them all down.
 */
export async function outageIn(engine: Engine, { id, rows, counts }: BatchResult) {
  const suspects = new Set<string>();
  for (const { error, record } of counts.failed > 0 ? rows : []) {
    // A workflow may throw an error of its own for what was an outage.
    const mayBeOutage = error && [...OUTAGE_CODES, "error"].includes(error.code);
    if (mayBeOutage && record) suspects.add(record.step);
  }
  if (suspects.size === 0) return undefined;

  const faults = new Map<string, { error: ErrorData; at: number }>();
  for await (const entry of engine.events(id, { type: "step.ended", follow: false })) {
    if (entry.type !== "step.ended" || !suspects.has(ROW_STEP.exec(entry.key)?.[0] ?? "")) continue;
    const { error } = entry.data;
    const isOwn = error?.details?.kind === "request" && suspects.size < counts.total;
    faults.delete(entry.key);
    if (error && OUTAGE_CODES.includes(error.code) && !isOwn)
      faults.set(entry.key, { error, at: entry.at });
  }
  return [...faults.values()].at(-1);
}
