import { copyFileSync } from "node:fs";
import { plural } from "../../kit.js";
import type { List } from "../list.js";
import type { BatchRunOptions, Counts, Row } from "../types.js";
import { copyIfReviewed, countAnswers } from "./held.js";
import { contentOf, type Layout } from "./layout.js";
import { nameBeside, numberedBeside, writeOutFile } from "./out-file.js";

/**
 * Writes the output file, but never so that answers in it are lost to a run that has fewer.
 * Gives the path that was written, if any.
 */
export async function deliver(
  { rows, counts }: { rows: List<Row>; counts: Omit<Counts, "reused"> },
  out: string,
  layout: Layout & { limit?: number; takenBack?: number },
  onNote: BatchRunOptions["onNote"] = () => {},
): Promise<string | undefined> {
  const { total, done, failed } = counts;
  const answers = done - failed;
  const isWhole = answers === total;
  const found = isWhole && total !== layout.limit ? 0 : await countAnswers(out, layout);
  // An answer that a person has taken back is meant to go.
  const held = found && Math.max(0, found - (layout.takenBack ?? 0));
  if (answers === 0 && done < total && !held) return undefined;

  let wanted = out;
  if (held === undefined ? answers === 0 : held > answers && !isWhole) {
    const holds = held ? `holds ${plural(held, "answer")}` : "holds something else";
    onNote({ warning: `Left ${out} as it was: it ${holds}, and this run has ${answers}.` });
    if (answers === 0) return undefined;
    wanted = nameBeside(out, "partial");
  } else if (held && held > answers) {
    // A trial on a few rows has done what it was asked, so it takes the name.
    const copy = nameBeside(out, "earlier");
    if (held >= ((await countAnswers(copy, layout)) ?? Infinity)) {
      copyFileSync(out, copy);
      onNote({ warning: `Kept the ${plural(held, "answer")} that ${out} held in ${copy}.` });
    }
  }

  // Another run, as of a new policy, does not have what people decided on this file's rows.
  // A review, which gives `takenBack`, writes every few decisions and is spared the reading.
  if (wanted === out && layout.takenBack === undefined) {
    const copy = await copyIfReviewed(out, rows, layout);
    if (copy) onNote({ warning: `${out} held rows that people reviewed. It is kept as ${copy}.` });
  }

  const path = writeOutFile(wanted, await contentOf(rows, layout));
  if (path !== wanted) {
    onNote({ warning: `Another program has ${wanted} open, so it stays as it was.` });
  }
  onNote({ message: `Wrote ${plural(answers, "answer")} to ${path}.` });
  return path;
}

/** The files that a batch may write for one `out`. */
export function namesFor(out: string): string[] {
  const beside = ["partial", "earlier", "new"].map((word) => nameBeside(out, word));
  return [out, ...beside, ...numberedBeside(out, "reviewed")];
}
