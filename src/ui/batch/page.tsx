import type { RowPage } from "../../server/index.js";
import { Certificate } from "../accuracy/certificate.js";
import { go, href } from "../address.js";
import { download, type Overview, runPath, withQuery } from "../api.js";
import { cost, count, counted, dollars, percent } from "../format.js";
import { useAction, useLatest, useLoad } from "../hooks.js";
import { Tabs } from "../parts/controls.js";
import { Icon } from "../parts/icon.js";
import { Findings, Pending, Problem, Stale } from "../parts/notices.js";
import { Tile } from "../parts/panel.js";
import { PAGE_ROWS, Pager, pageIn, Search } from "../parts/table.js";
import { NoSuchRun, RunHeader, type RunProps } from "../run/header.js";
import { Meter } from "../run/meters.js";
import { StepsPage } from "../run/steps.js";
import { isWorking } from "../run/use-run.js";
import { RowDrawer } from "./row.js";
import { RowTable, STATUSES, statusName } from "./table.js";
import { Trial } from "./trial.js";

/** A batch that has stopped still changes, as people review it. */
const SECONDS = { working: 1, stopped: 4 };

export function BatchPage(props: RunProps) {
  const { id, query, catalog } = props;
  const { status = "", search = "", tab } = Object.fromEntries(query);
  const page = pageIn(query);

  const run = useLoad<Overview>(runPath(id, "overview"), SECONDS.working);
  const overview = run.data ?? props.overview;
  const { result, budget } = overview;

  // The run's status is in the fragment, so that the rows are read once more when it stops.
  const path = withQuery(runPath(id, "rows"), { status, search, from: (page - 1) * PAGE_ROWS });
  const loaded = useLoad<RowPage>(
    `${path}#${result.status}`,
    SECONDS[isWorking(result) ? "working" : "stopped"],
  );
  const batch = useLatest(loaded.data);

  if (run.error?.code === "not_found") return <NoSuchRun />;
  // A batch of an earlier release has no rows on record.
  if (!batch && loaded.error?.code === "not_found" && !isWorking(result)) {
    return <StepsPage {...props} isBatch={false} />;
  }
  if (!batch) return <Pending {...loaded} error={isWorking(result) ? undefined : loaded.error} />;

  const at = (change: Record<string, string>) =>
    href(["runs", id], { status, search, page: query.get("page"), ...change });
  const { counts, policy, order } = batch;
  const toReview = (counts.review ?? 0) + (counts.failed ?? 0);
  const opened = batch.rows.find(({ index }) => `${index + 1}` === query.get("row"));
  const views = [
    { name: "Rows", href: href(["runs", id]), current: !tab },
    ...(policy
      ? [{ name: "Certificate", href: href(["runs", id], { tab: "certificate" }), current: !!tab }]
      : []),
    { name: "Steps", href: href(["runs", id], { tab: "steps" }), current: false },
  ];

  return (
    <>
      <RunHeader
        {...{ ...props, overview, result, budget }}
        title={`Batch of ${overview.runnable.replace(/^ask-each$/, "a prompt").replace(/-each$/, "")}`}
        questions={result.status === "waiting" ? result.questions : []}
        reload={run.reload}
      >
        {toReview > 0 && (
          <a class="button" href={href(["review", id])}>
            <Icon name="check" />
            Review {counted(toReview, "row")}
          </a>
        )}
      </RunHeader>
      {order && (order.items ?? 0) > batch.total && !isWorking(result) && (
        <Trial
          {...{ id, order, budget }}
          done={batch.total}
          spent={result.usage.usd ?? 0}
          cap={catalog.budget}
          onStarted={run.reload}
        />
      )}
      {policy && <PolicyNotes {...policy} />}
      <Figures batch={batch} overview={overview} />

      <div class="toolbar">
        <Tabs label="View" tabs={views} />
        <Downloads id={id} />
      </div>
      {tab && policy ? (
        <Certificate certificate={policy.certificate} />
      ) : (
        <div class="card panel" aria-busy={!loaded.data && !loaded.error}>
          <header>
            <Tabs
              label="Status"
              tabs={filtersOf(batch, status).map(([key, number]) => ({
                name: `${statusName(key)} ${count(number)}`,
                href: at({ status: key, page: "" }),
                current: key === status,
              }))}
            />
            <Search
              label="Search, or type a row's number"
              value={search}
              onSearch={(text) => go(at({ search: text, page: "" }), { replace: true })}
            />
          </header>
          <RowTable batch={batch} linkTo={({ index }) => at({ row: `${index + 1}` })} />
          <Pager page={page} matches={batch.matches} at={(to) => at({ page: `${to}` })} />
        </div>
      )}
      {opened && (
        <RowDrawer
          id={id}
          row={opened}
          isFile={batch.files}
          onClose={() => go(at({}), { replace: true })}
        />
      )}
      <Stale error={run.error ?? loaded.error} />
    </>
  );
}

function filtersOf({ total, counts, warned }: RowPage, chosen: string): [string, number][] {
  const all: Record<string, number> = { ...counts, warned };
  const keys = [...new Set([...Object.keys(STATUSES), ...Object.keys(all)])];
  const shown = keys.filter((key) => all[key] || key === chosen);
  return [["", total], ...shown.map((key): [string, number] => [key, all[key] ?? 0])];
}

function Figures({ batch, overview }: { batch: RowPage; overview: Overview }) {
  const { total, counts, warned, policy } = batch;
  const { pending = 0, failed = 0, accepted = 0, review = 0, reviewed = 0 } = counts;
  const { usd, calls } = overview.result.usage;
  const done = total - pending;

  return (
    <div class="card tiles">
      <Tile name="Rows done" figure={count(done)} of={`of ${count(total)}`}>
        <progress aria-label="Rows done" value={done} max={total} />
      </Tile>
      {policy ? (
        <Tile name="Accepted" figure={percent(accepted, done)} of={counted(accepted, "row")}>
          {count(review)} for review, {count(reviewed)} reviewed, {count(failed)} failed
        </Tile>
      ) : (
        <Tile name="Failed" figure={count(failed)} of={percent(failed, done)}>
          {counted(warned, "row")} with warnings
        </Tile>
      )}
      <Meter
        name="Cost"
        used={usd ?? 0}
        limit={overview.budget.usd}
        text={usd === null ? () => "No price" : dollars}
        assumed={overview.assumedCalls}
      />
      <Tile
        name="1,000 rows cost"
        figure={done > 0 ? cost(usd && (usd / done) * 1000, overview.assumedCalls) : "–"}
      >
        {counted(calls, "model call")} in all
      </Tile>
    </div>
  );
}

function PolicyNotes({ doubts, audit }: NonNullable<RowPage["policy"]>) {
  const advice = "Label a random sample of this work, and certify again.";
  const doubt = `This batch is unlike the labels: ${doubts.join(", and ")}. ${advice}`;
  return (
    <>
      <Findings
        tone="waiting"
        title="The certificate may not apply"
        issues={doubts.length > 0 ? [doubt] : []}
      />
      <Findings
        tone={audit?.verdict === "broken" ? "failed" : "running"}
        title="Audit"
        issues={audit?.checked ? [audit.words] : []}
      />
    </>
  );
}

function Downloads({ id }: { id: string }) {
  const { busy, error, run } = useAction();
  const save = (format: string) => () =>
    run(() => download(withQuery(runPath(id, "rows/download"), { format }), `${id}.${format}`));

  return (
    <div class="actions" aria-busy={busy}>
      <Problem error={error} />
      <button type="button" class="button primary" onClick={save("xlsx")}>
        <Icon name={busy ? "spinner" : "download"} />
        Download workbook
      </button>
      {["csv", "jsonl"].map((format) => (
        <button
          key={format}
          type="button"
          class="button"
          aria-label={`Download ${format.toUpperCase()}`}
          onClick={save(format)}
        >
          {format.toUpperCase()}
        </button>
      ))}
    </div>
  );
}
