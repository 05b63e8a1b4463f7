import { plural } from "../../kit.js";
import { ENTAILMENT_MODEL } from "./check/entailment.js";
import type { FinalOutput } from "./schemas/output.js";

const MOST_LISTED = 8;

type Facts = Pick<FinalOutput, "status" | "written_by" | "fact_check" | "warnings">;

/** What stands above an article in every format. `quoted` are the sections that code put together. */
export function noticeOf(
  { status, written_by, fact_check, warnings }: Facts,
  quoted: string[],
): string[] {
  const byCode =
    quoted.length > 0
      ? ` Code put ${plural(quoted.length, "section")} together from quotations.`
      : "";
  const more = warnings.length - MOST_LISTED;

  return [
    ...(status === "partial" ? ["This text is partial."] : []),
    written_by
      ? `Written by ${written_by}.${byCode}`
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
