import { useEffect, useState } from "preact/hooks";
import type { Budget } from "../../api.js";
import type { BatchEstimate } from "../../batch/index.js";
import { type ApiError, post } from "../api.js";
import { count, counted, dollars, roundedUp } from "../format.js";
import { Findings } from "../parts/notices.js";
import { Tile } from "../parts/panel.js";

const REFUSED_SHOWN = 5;

export type Estimate = BatchEstimate & {
  refusedCount: number;
  table?: string;
  earlierItems?: number;
};

export function batchPath(id: string, action?: string): string {
  return `api/batches/${encodeURIComponent(id)}${action ? `/${action}` : ""}`;
}

/** Asked for again when `wanted` or `version` changes, and not while `wanted` is undefined. */
export function useEstimate(id: string, wanted: object | undefined, version: unknown = 0) {
  const key = wanted && JSON.stringify([wanted, version]);
  const [state, setState] = useState<{ key?: string; estimate?: Estimate; error?: ApiError }>({});

  useEffect(() => {
    if (!wanted) return;
    let isCurrent = true;
    post<Estimate>(batchPath(id, "estimate"), wanted).then(
      (estimate) => isCurrent && setState({ key, estimate }),
      (error) => isCurrent && setState({ key, error }),
    );
    return () => {
      isCurrent = false;
    };
  }, [key]);
  return key && state.key === key ? state : {};
}

export function toDo({ items, reused, refusedCount }: Estimate): number {
  return items - reused - refusedCount;
}

/** Room for twice what is expected, so that an estimate which is far off stops the batch. */
export function budgetFor({ usd }: Estimate, spent: number, cap: Budget): number | undefined {
  if (!usd.expected) return undefined;
  // A call leaves only if its worst case fits, so a small batch needs room for that.
  const offer = roundedUp(spent + Math.max(2 * usd.expected, Math.min(usd.most ?? 1, 1)));
  return Math.min(offer, cap.usd ?? offer);
}

export function EstimateView({
  estimate,
  limit,
}: {
  estimate: Estimate;
  limit: number | undefined;
}) {
  const { usd, tokens, table, measured, refused, refusedCount } = estimate;
  const noun = table ? "row" : "file";
  const most = Math.min(usd.most ?? Number.POSITIVE_INFINITY, limit ?? Number.POSITIVE_INFINITY);

  let basis =
    measured > 0 ? `As measured on ${counted(measured, noun)}` : "By the size of the input";
  if (estimate.earlierItems) basis = `Going by ${counted(estimate.earlierItems, "earlier input")}`;
  if (usd.expected === null) {
    basis =
      tokens === null ? "A trial measures it" : `No price is known for its ${count(tokens)} tokens`;
  }
  const isShort = usd.expected !== null && usd.expected > (limit ?? usd.expected);
  const others = refusedCount - REFUSED_SHOWN;

  return (
    <>
      <section class="tiles estimate" aria-label="Estimate">
        <Tile name="To do" figure={counted(toDo(estimate), noun)}>
          {refusedCount > 0 ? `${count(refusedCount)} more cannot be done` : "All can be read"}
        </Tile>
        <Tile
          name="Expected cost"
          figure={usd.expected === null ? "Not known" : dollars(usd.expected)}
        >
          {basis}
        </Tile>
        <Tile name="At most" figure={Number.isFinite(most) ? dollars(most) : "No limit"}>
          {!Number.isFinite(most) && "A budget sets one"}
          {most === limit && (isShort ? "The budget would stop it early" : "By its budget")}
          {Number.isFinite(most) && most !== limit && "With every attempt at full length"}
        </Tile>
      </section>
      <Findings
        tone="waiting"
        title="These will fail, at no cost"
        issues={[
          ...refused.slice(0, REFUSED_SHOWN).map(({ error }) => error),
          ...(others > 0 ? [`And ${count(others)} more.`] : []),
        ]}
      />
    </>
  );
}
