import type { Command } from "commander";
import { invalidInput } from "../../kit.js";
import { say } from "../output/print.js";
import { addPageFlags, type PageFlags } from "../review/flags.js";
import { withStore } from "../store.js";

const EXAMPLES = `
Examples:
  surety run intent.policy.json --each tickets.csv --out sorted.csv --id tickets
  surety review tickets`;

export function define(command: Command): void {
  command
    .argument("<run>", "a batch, or a workflow that waits for a review")
    .option(
      "-l, --labels <file>",
      "add decisions to these labels (default: the policy's, else a file beside the output)",
    )
    .addHelpText("after", EXAMPLES);
  addPageFlags(command).action(review);
}

async function review(id: string, flags: PageFlags & { labels?: string }): Promise<void> {
  const { openReview } = await import("../../accuracy/index.js");
  const { sayProgress, servePage } = await import("../review/page.js");
  const { targetOf } = await import("../review/target.js");

  await withStore(flags, async (engine) => {
    const opened = await openReview(engine, id, { labels: flags.labels });
    await opened.close();
    let summary = await opened.summary();
    if (summary.kind === "workflow" && summary.total === 0 && !summary.isGrowing) {
      throw invalidInput(`The run ${id} is not a batch, and waits for no review.`);
    }
    // A batch that printed its rows has no output file to put them beside.
    if (summary.kind === "batch" && !summary.labels) {
      summary = await (await openReview(engine, id, { labels: `${id}.labels.jsonl` })).summary();
    }

    sayProgress(summary);
    await servePage(engine, id, { ...flags, target: await targetOf(engine, id) });
    const isWaiting = summary.kind === "workflow" && (await engine.get(id)).status === "waiting";
    if (isWaiting) say(`To let the run go on: surety resume ${id}`, "dim");
  });
}
