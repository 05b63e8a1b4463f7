import type { Engine, RunSummary } from "../../api.js";
import { belongsToBatch } from "../../batch/index.js";
import { isRecord } from "../../kit.js";
import { LABELLING } from "./sample.js";
import { REVIEW_WAIT } from "./wait.js";

const MOST_LISTED = 30;
const RUNS_LOOKED_AT = 1000;
/** Their batches answer rows that have labels, or are being given some. */
const MEASURING = ["eval", "certify"];

/**
 * The latest runs that `openReview` takes: labellings, batches, and workflows that wait for one.
 *
 * @example
 * import { listReviews } from "surety/accuracy";
 * for (const { id, runnable } of await listReviews(engine)) console.log(id, runnable);
 */
export async function listReviews(engine: Engine): Promise<RunSummary[]> {
  async function isReview({ id, runnable, status }: RunSummary): Promise<boolean> {
    if (runnable === LABELLING) return true;
    if (runnable.endsWith("-each") && !belongsToBatch({ id, runnable })) {
      const { meta } = await engine.started(id);
      return !(isRecord(meta) && MEASURING.includes(meta.command as string));
    }
    const { waits = [] } = status === "waiting" ? await engine.waiting(id) : {};
    return waits.some(({ name }) => name === REVIEW_WAIT);
  }

  const found: RunSummary[] = [];
  for (const run of await engine.list({ limit: RUNS_LOOKED_AT })) {
    if (found.length < MOST_LISTED && (await isReview(run))) found.push(run);
  }
  return found;
}
