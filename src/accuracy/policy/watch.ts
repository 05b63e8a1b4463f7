import type { Row, StoredRow } from "../../batch/index.js";
import { checkOptions, formatCount, plural } from "../../kit.js";
import { passes } from "../certificate/cascade.js";
import { LEAST_SURE } from "../certificate/figures.js";
import { ceilingText, promiseOf } from "../certificate/report.js";
import { percent, shareText } from "../report/words.js";
import { type ScorerOptions, scorer } from "../score/scorer.js";
import { binomialAtMost } from "../stats/binomial.js";
import { type Share, wilson } from "../stats/intervals.js";
import { addToMix, crowding, emptyMix } from "./mix.js";
import type { Certificate, Task } from "./types.js";

/** How a policy's batch compares with its labels. */
export interface Watch {
  /** Rows that the policy has judged, and of those: */
  rows: number;
  accepted: number;
  review: number;
  unfamiliar: number;
  /** Accepted rows that were drawn for a check. */
  audit: number;
  /** Why the certificate may not apply. Empty if the batch looks like the labels. */
  doubts: string[];
}

/** A batch that is like its labels raises an alarm about this rarely. */
const FALSE_ALARM = 0.002;

/**
 * Counts a policy's rows, and says whether they are too unlike its labels for its promise.
 * A row that a person has decided counts as the policy had it, where that is known.
 *
 * @example
 * import { loadPolicy, watchBatch } from "surety/accuracy";
 * import { batch } from "surety/batch";
 * const policy = loadPolicy("intent.policy.json");
 * const { rows } = await batch(policy, "tickets.csv").run(engine);
 * console.log(watchBatch(policy.certificate, rows).doubts);
 */
export function watchBatch(certificate: Certificate, rows: Iterable<StoredRow>): Watch {
  const watch: Watch = { rows: 0, accepted: 0, review: 0, unfamiliar: 0, audit: 0, doubts: [] };
  let [decided, unsure] = [0, 0];
  const mix = emptyMix(certificate.mix);
  for (const row of rows) {
    const { status, output, reason, audit, confidence = 1 } = row.decision?.replaced ?? row;
    if (status === "accepted" || (status === "reviewed" && audit)) watch.accepted++;
    else if (status === "review") watch.review++;
    else if (status === "reviewed") decided++;
    if (reason === "unfamiliar") watch.unfamiliar++;
    if (status === "accepted" && confidence < certificate.lowConfidence) unsure++;
    if (status === "accepted") addToMix(mix, output);
    if (audit) watch.audit++;
  }
  watch.rows = watch.accepted + watch.review + decided;

  // The certificate's own shares come from a sample, so each is given the benefit of the doubt.
  const { calibrationRows: tested, accepted, unfamiliar } = certificate;
  const range = (share: number) => wilson(Math.round(share * tested), tested);
  const share = (count: number) => percent(count / watch.rows);
  const familiar = watch.rows - watch.unfamiliar;
  if (binomialAtMost(familiar, watch.rows, 1 - range(unfamiliar).high) < FALSE_ALARM) {
    watch.doubts.push(
      `${share(watch.unfamiliar)} of its rows are unlike the labels, against ${percent(unfamiliar)} in the test`,
    );
  }
  if (binomialAtMost(watch.accepted, watch.rows, range(accepted).low) < FALSE_ALARM) {
    watch.doubts.push(
      `it accepted ${share(watch.accepted)} of its rows, against ${percent(accepted)} in the test`,
    );
  }
  const usual = wilson(
    Math.ceil(LEAST_SURE * certificate.acceptedRows),
    certificate.acceptedRows,
  ).high;
  if (binomialAtMost(watch.accepted - unsure, watch.accepted, 1 - usual) < FALSE_ALARM) {
    watch.doubts.push("it was less sure of the rows that it accepted than in the test");
  }
  watch.doubts.push(...[crowding(certificate.mix, mix, FALSE_ALARM) ?? []].flat());
  return watch;
}

export function batchSummary(certificate: Certificate, rows: Iterable<Row>): string[] {
  const { rows: all, accepted, review, unfamiliar, audit, doubts } = watchBatch(certificate, rows);
  if (all === 0) return [];

  const strange = unfamiliar > 0 ? ` (${formatCount(unfamiliar)} unlike the labels)` : "";
  const drawn =
    audit > 0
      ? ` ${formatCount(audit)} of the accepted, drawn at random, ${audit > 1 ? "are" : "is"} marked for audit.`
      : "";
  const reviewed = all - accepted - review;
  const decided = reviewed > 0 ? ` People have decided on ${formatCount(reviewed)} more.` : "";
  const counts = `Accepted ${formatCount(accepted)} of ${plural(all, "row")} (${percent(accepted / all)}); ${formatCount(review)} for review${strange}.${drawn}${decided}`;
  if (doubts.length === 0) return [counts, promiseOf(certificate)];

  const promise = certificate.teacher ? ` of agreement with ${certificate.teacher}` : "";
  return [
    counts,
    `The certificate${promise} may not apply to this batch: ${doubts.join(", and ")}. ` +
      "Label a random sample of this work, and certify again.",
  ];
}

/** What `auditOf()` gives. */
export interface Audit {
  /** Audit rows that a person has checked, and those of them that the policy had wrong. */
  checked: number;
  wrong: number;
  /** The share of this batch's accepted rows that is wrong. */
  error: Share;
  /** `holds` and `broken` are each said with the certificate's own assurance. */
  verdict: "holds" | "broken" | "unclear";
  words: string;
}

/**
 * What the checked audit rows say of the error in a batch. Check them in any order that does not
 * depend on how they look.
 *
 * @example
 * import { auditOf, loadPolicy } from "surety/accuracy";
 * import { readBatch } from "surety/batch";
 * const stored = await readBatch(engine, "tickets");
 * console.log(auditOf(loadPolicy("intent.policy.json"), stored?.rows ?? []).words);
 */
export function auditOf(
  { certificate, task }: { certificate: Certificate; task: Pick<Task, "schema"> },
  rows: Iterable<StoredRow>,
  options: Pick<ScorerOptions, "compare"> = {},
): Audit {
  checkOptions("auditOf()", options, { compare: true });
  const unchecked = Object.fromEntries(
    certificate.unchecked.map((name) => [name, "ignore" as const]),
  );
  const { score } = scorer(task.schema, {
    compare: { ...unchecked, ...certificate.compare, ...options.compare },
  });
  let [checked, wrong] = [0, 0];
  for (const { decision, output } of rows) {
    if (!decision?.replaced.audit) continue;
    checked++;
    if (!score(output, decision.replaced.output).right) wrong++;
  }

  const { maxError, assurance } = certificate;
  const isBroken = binomialAtMost(wrong - 1, checked, maxError) >= assurance;
  const verdict = passes(wrong, checked, certificate) ? "holds" : isBroken ? "broken" : "unclear";
  const ceiling = `the ceiling of ${ceilingText(maxError)}`;
  const meaning = {
    holds: `That is under ${ceiling}.`,
    broken: `That is over ${ceiling}: do not rely on this batch. Label a random sample of it, and certify again.`,
    unclear: `That neither confirms nor breaks ${ceiling}.`,
  }[verdict];

  const error = wilson(wrong, checked);
  const found = `${formatCount(wrong)} of ${plural(checked, "audited row")} ${wrong === 1 ? "was" : "were"} wrong: ${shareText(error)}.`;
  return {
    checked,
    wrong,
    error,
    verdict,
    words: checked > 0 ? `${found} ${meaning}` : "No audit row has been checked yet.",
  };
}
