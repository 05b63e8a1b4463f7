import { formatCount, plural } from "../../kit.js";
import { percent } from "../report/words.js";
import { FEWEST_TO_TELL, mcnemar, rowsToTell, SIGNIFICANT } from "../stats/paired.js";
import type { EvalResult, Gate, PairedTest } from "./types.js";

/** The share of each row's answers that were right. Undefined where a side lacks the row. */
export interface Side {
  name: string;
  rights: (number | undefined)[];
}

/** With repeats, a row is better if more of its answers are right, and this is the sign test. */
export function pairedTest(now: Side, before: Side): PairedTest {
  let [better, worse, rows] = [0, 0, 0];
  for (const [row, earlier] of before.rights.entries()) {
    const later = now.rights[row];
    if (earlier === undefined || later === undefined) continue;
    rows++;
    if (later > earlier) better++;
    if (later < earlier) worse++;
  }

  const p = mcnemar(better, worse);
  const verdict = p >= SIGNIFICANT ? "unclear" : better > worse ? "better" : "worse";
  const rowsNeeded = verdict === "unclear" ? rowsToTell(better, worse, rows) : undefined;

  const counts = `better on ${formatCount(better)}, worse on ${formatCount(worse)}`;
  const close = `too close to call with ${plural(rows, "row")}`;
  let words = `${counts}: unlikely to be chance`;
  if (rowsNeeded) words = `${counts}: ${close}; about ${formatCount(rowsNeeded)} would tell`;
  else if (verdict === "unclear") words = `${counts}: ${close}`;

  const names = { model: now.name, against: before.name };
  return { better, worse, p, rows, verdict, ...(rowsNeeded && { rowsNeeded }), ...names, words };
}

export function accuracyGate(result: Pick<EvalResult, "model" | "accuracy">, least: number): Gate {
  const { model, accuracy } = result;
  const passed = accuracy.value >= least;

  // Enough digits that two different shares do not read alike.
  let digits = 0;
  const shown = (share: number) => `${Number(percent(share, digits).slice(0, -1))}%`;
  const isBlurred = () => accuracy.value !== least && shown(accuracy.value) === shown(least);
  while (digits < 6 && isBlurred()) digits++;

  const relation = passed ? "which meets" : "below";
  const wanted = `${Number((least * 100).toPrecision(10))}%`;
  const message = `${model} is right on ${shown(accuracy.value)} of rows, ${relation} the minimum of ${wanted}.`;
  return { name: `min-accuracy ${model}`, passed, message };
}

export function regressionGate(test: PairedTest, before: Side): Gate {
  const { model, against, verdict, better, worse } = test;
  // Only a row that was right can get worse. That is known late, since a judge may score it.
  const losable = before.rights.filter(Boolean).length;
  if (losable < FEWEST_TO_TELL && verdict !== "better") {
    const message =
      `${against} is right on only ${plural(losable, "shared row")}, too few for any loss ` +
      "to be significant. Save a better baseline, or one of more rows.";
    return { name: "against", passed: false, message };
  }

  const passed = verdict !== "worse";
  const message = `${model} is ${passed ? "not " : ""}significantly worse than ${against}.`;
  const unseen =
    passed && worse > better
      ? ` Its loss of ${plural(worse - better, "row")} may be chance. To catch one so small, add labels or a minimum accuracy.`
      : "";
  return { name: "against", passed, message: message + unseen };
}
