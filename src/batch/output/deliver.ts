import { copyFileSync, createReadStream, statSync } from "node:fs";
import { createInterface } from "node:readline";
import { isRecord, plural } from "../../kit.js";
import { readRowsAs } from "../input/rows.js";
import type { List } from "../list.js";
import type { BatchRunOptions, Counts, Format, Row } from "../types.js";
import { contentOf, formatOf, type Layout } from "./layout.js";
import { nameBeside, writeOutFile } from "./out-file.js";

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

  const path = writeOutFile(wanted, await contentOf(rows, layout));
  if (path !== wanted) {
    onNote({ warning: `Another program has ${wanted} open, so it stays as it was.` });
  }
  onNote({ message: `Wrote ${plural(answers, "answer")} to ${path}.` });
  return path;
}

/** The files that a batch may write for one `out`. */
export function namesFor(out: string): string[] {
  return [out, ...["partial", "earlier", "new"].map((word) => nameBeside(out, word))];
}

/** The answers in a file of results. Undefined if the file holds something else. */
export async function countAnswers(
  path: string,
  { format = formatOf(path) }: Partial<Layout> = {},
): Promise<number | undefined> {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size === 0) return 0;

  const answered = new Set<unknown>();
  try {
    for await (const row of rowsIn(path, format)) {
      const isResult = isRecord(row) && "index" in row && ("error" in row || "input" in row);
      if (!isResult) return undefined;
      if (!row.error) answered.add(row.index);
    }
  } catch {
    return undefined;
  }
  return answered.size;
}

/** JSONL is read a line at a time, since that of a million rows would not fit in memory. */
async function* rowsIn(path: string, format: Format): AsyncIterable<unknown> {
  let isJsonl = false;
  if (format === "jsonl") {
    const input = createReadStream(path);
    try {
      for await (const line of createInterface(input)) {
        isJsonl ||= line.startsWith('{"');
        if (!isJsonl) break;
        if (line.trim() !== "") yield JSON.parse(line);
      }
    } finally {
      input.destroy();
    }
  }
  if (isJsonl) return;

  const extension = format === "jsonl" ? "" : `.${format}`;
  for (const { input } of await readRowsAs(extension, path, { maxBytes: Infinity })) yield input;
}
