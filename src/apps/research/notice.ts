import { plural } from "../../kit.js";
import { ENTAILMENT_MODEL } from "./check/entailment.js";
import type { FinalOutput } from "./schemas/output.js";

const MOST_LISTED = 8;

type Facts = Pick<FinalOutput, "status" | "written_by" | "fact_check" | "warnings">;

/**
 * What stands above an article in every format. `quoted` counts the sections that code put together,
 * and `copied` the sentences that the model took over without quotation marks.
 */
export function noticeOf(
  { status, written_by, fact_check, warnings }: Facts,
  { quoted, copied }: { quoted: number; copied: number },
): string[] {
  const writers = [
    `Written by ${written_by}.`,
    copied > 0 && `It copied ${plural(copied, "sentence")} word for word from the sources.`,
    quoted > 0 && `Code put ${plural(quoted, "section")} together from quotations.`,
  ];
  const more = warnings.length - MOST_LISTED;

  return [
    ...(status === "partial" ? ["This text is partial."] : []),
    written_by
      ? writers.filter(Boolean).join(" ")
      : "No model wrote this text. Code put it together from quotations.",
    checkStatement(fact_check),
    ...warnings.slice(0, MOST_LISTED),
    ...(more > 0 ? [`The JSON has ${plural(more, "more warning")}.`] : []),
  ];
}

export function checkStatement(counts: FinalOutput["fact_check"]): string {
  const { judge, supported, unsure, doubtful, unchecked } = counts;
  const found = [
    `${supported} supported`,
    unsure > 0 && `${unsure} unsure, marked (?)`,
    doubtful > 0 && `${doubtful} in doubt, marked (??)`,
    unchecked > 0 && `${unchecked} unchecked`,
  ];
  const how =
    judge === ENTAILMENT_MODEL
      ? `The entailment model ${judge} judged the rest.`
      : `The judge was ${judge}, whose error rate is not certified.`;

  return [
    unchecked > 0 && !judge && "The text is unchecked: no model has judged it.",
    "Code checked each quote and number against the cited passage.",
    judge && how,
    `Cited sentences: ${found.filter(Boolean).join("; ")}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
