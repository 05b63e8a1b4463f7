import type { ReviewSummary } from "../../accuracy/index.js";
import { count, counted } from "../format.js";
import { Empty } from "../parts/notices.js";
import type { Desk } from "./desk.js";
import { goalOf } from "./progress.js";

/** What there is to say, and to do, when no row is on screen. */
export function Finished({ desk, summary }: { desk: Desk; summary: ReviewSummary }) {
  const { kind, total, done, isGrowing, more, out, labels, needed, audit } = summary;
  const skipped = desk.skipped.length;
  const withOthers = total - done - skipped;

  if (desk.outbox.waiting.length > 0)
    return <Empty icon="spinner" title="Storing your decisions" />;
  if (!desk.isDry) {
    return (
      <Empty
        icon="spinner"
        title={
          desk.more && kind === "label"
            ? "Finding the rows that would teach most"
            : "Getting the next row"
        }
      />
    );
  }
  if (isGrowing && skipped === 0) {
    return (
      <Empty icon="spinner" title="The model is still at work">
        <p>The next row comes as soon as it is ready.</p>
      </Empty>
    );
  }

  const isDone = done >= total;
  const title = !isDone
    ? "No more rows for you"
    : total === 0
      ? "No row needs a person"
      : `${total === 1 ? "The row is" : `All ${count(total)} rows are`} ${kind === "label" ? "labelled" : "reviewed"}`;
  return (
    <Empty icon={isDone ? "check" : "clock"} title={title}>
      {withOthers > 0 && (
        <p>
          Another page has {counted(withOthers, "row")} in hand. If it was closed, they appear here
          within two minutes.
        </p>
      )}
      {out && done > 0 && (
        <p>
          The decisions are in <code>{out}</code>.
        </p>
      )}
      {labels && labels.random + labels.chosen > 0 && (
        <p>
          <code>{labels.path}</code> has {counted(labels.random, "random label")}, and{" "}
          {count(labels.chosen)} chosen.
          {needed && ` ${goalOf(summary)}.`}
          {needed && isDone && more > 0 && labels.random < needed.advised && (
            <>
              {" "}
              For more random rows, raise <code>--sample</code>.
            </>
          )}
        </p>
      )}
      {audit && <p>{audit}</p>}
      {kind === "label" && skipped > 0 && (
        <p>A sample without its hard rows makes a model look better than it is.</p>
      )}

      {skipped > 0 && (
        <button type="button" class="button primary" onClick={() => desk.goOn("skipped")}>
          Go back to the {counted(skipped, "skipped row")}
        </button>
      )}
      {more > 0 && !desk.more && (isDone || kind === "batch") && (
        <button type="button" class="button" onClick={() => desk.goOn("more")}>
          {kind === "label"
            ? "Label the rows that would teach most"
            : `Also check the ${counted(more, "row")} that raised no doubt`}
        </button>
      )}
    </Empty>
  );
}
