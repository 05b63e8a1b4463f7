import type { BatchProgress, BatchRunOptions } from "../../batch/index.js";
import { formatCount, formatDuration, formatUsd, plural } from "../../kit.js";
import { progressBar } from "../output/format.js";
import { paint } from "../output/print.js";
import type { Screen } from "./screen.js";

const FIRST_LINE_AFTER_MS = 1000;
const PLAIN_LINE_EVERY_MS = 5000;
const STILL_LINE_EVERY_MS = 30_000;

/** The options by which a batch shows its notes, and one line of items, spend and time left. */
export function batchMeter(screen: Screen): Pick<BatchRunOptions, "onProgress" | "onNote"> {
  let printed = {
    at: Date.now() - PLAIN_LINE_EVERY_MS + FIRST_LINE_AFTER_MS,
    done: 0,
    isStill: false,
  };

  return {
    onNote: (note) =>
      "warning" in note ? screen.note(note.warning, "yellow") : screen.note(note.message),

    onProgress(progress) {
      const { done, total, hasEnded } = progress;
      if (screen.live) {
        const bar = paint("cyan", progressBar(done / total));
        return screen.draw(hasEnded && done === 0 ? [] : [`${bar} ${lineOf(progress)}`]);
      }

      const isStill = progress.stillSeconds !== undefined;
      const pause = isStill && printed.isStill ? STILL_LINE_EVERY_MS : PLAIN_LINE_EVERY_MS;
      const isDue =
        Date.now() - printed.at >= pause && (isStill || progress.secondsLeft !== undefined);
      if ((isDue || hasEnded) && (isStill || done > printed.done)) {
        printed = { at: Date.now(), done, isStill };
        screen.note(lineOf(progress));
      }
    },
  };
}

function lineOf({ total, done, failed, usage, secondsLeft, stillSeconds }: BatchProgress): string {
  const parts = [`${formatCount(done)} of ${plural(total, "item")}`];
  if (failed > 0) parts.push(`${formatCount(failed)} failed`);
  const tokens = usage.inputTokens + usage.outputTokens;
  parts.push(usage.usd ? formatUsd(usage.usd) : plural(tokens, "token"));

  if (stillSeconds) parts.push(`no answer for ${formatDuration(stillSeconds * 1000)}`);
  else if (secondsLeft && secondsLeft >= 1)
    parts.push(`about ${formatDuration(secondsLeft * 1000)} left`);
  return parts.join(" · ");
}
