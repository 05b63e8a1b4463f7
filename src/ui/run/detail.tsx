import type { RunView, StepView } from "../../journal.js";
import { assumption, cost, count, duration, isObject } from "../format.js";
import { Fold } from "../parts/controls.js";
import { Findings, Problem } from "../parts/notices.js";
import { Badge, type Status } from "../parts/status.js";
import { Text, Value } from "../parts/value.js";
import { Call, Calls } from "./calls.js";
import { titleOf } from "./rows.js";
import { useWhole } from "./use-whole.js";

const LONG_WAIT_MS = 3000;

interface DetailProps {
  id: string;
  step: StepView;
  view: RunView;
  status: Status;
  milliseconds: number;
}

export function costOf({ spend }: StepView): number | null {
  return spend.unpriced > 0 ? null : spend.nanoUsd / 1e9;
}

/** All that the journal holds on one step, or on the run itself. */
export function Detail({ id, step: outline, view, status, milliseconds }: DetailProps) {
  const { whole, error } = useWhole(id, outline);
  const step = whole ?? outline;
  return (
    <section class="card detail" aria-label="Step">
      <header>
        <h2>
          {titleOf(outline)} <span class="kind">{step.kind}</span>
        </h2>
        <Badge status={status} />
        <p class="facts">
          {factsOf(step, milliseconds).map((fact) => (
            <span key={fact}>{fact}</span>
          ))}
        </p>
      </header>

      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <div class="detail-body" tabIndex={0}>
        <Problem error={error} />
        {whole &&
          (step.kind === "model" ? <Call call={step} /> : <Contents step={step} view={view} />)}
      </div>
    </section>
  );
}

function factsOf(step: StepView, milliseconds: number): string[] {
  const { inputTokens, outputTokens, calls, assumed } = step.spend;
  const report = step.ended?.report;
  const facts = [
    step.kind !== "question" && duration(milliseconds),
    step.started?.model ?? report?.model,
    report?.mode && `${report.mode} mode`,
    calls > 0 && `${count(inputTokens + outputTokens)} tokens`,
    (calls > 0 || step.spend.nanoUsd > 0) && cost(costOf(step), assumed),
    assumed > 0 && assumption(assumed),
    step.ended?.copied && "copied from an earlier run",
  ];
  return facts.filter((fact) => typeof fact === "string");
}

function Contents({ step, view }: Pick<DetailProps, "step" | "view">) {
  const isRun = step.kind === "run";
  const input = isRun ? view.started?.input : step.started?.input;
  const value = isRun ? view.ended?.output : step.ended?.value;
  const { error } = step.ended ?? {};
  const schema = step.started?.schema;
  const calls = step.children.filter((child) => child.kind === "model");
  const isEmpty = !error && input == null && value === undefined && calls.length === 0;

  // A newcomer's first run can stand still for minutes, so the run's own panel says why too.
  const isFirst = isRun && step.spend.calls === 0 && view.inFlight.size === 0;
  const isWaitingForModel = (isFirst ? [...view.open] : [step]).some(lacksModel);

  return (
    <>
      {isWaitingForModel && (
        <p class="soft">
          No call has left yet. It may be waiting for a rate limit, for room in the budget, or for a
          local model. The first use of one downloads it, and the server's terminal shows how far
          that is.
        </p>
      )}
      {error && <Findings tone="failed" title={error.code} issues={[error]} />}
      {value !== undefined && <Value title={isRun ? "Output" : "Value"} value={value} />}

      {/* What an ask or agent was given is in its first call, word for word. */}
      {input != null && calls.length === 0 && <Value title="Input" value={input} />}
      {calls.length > 0 && <Calls calls={calls} />}
      <Notes notes={step.notes} />

      {schema && (
        <Fold title={<h3>Schema</h3>}>
          {() => (
            <div class="well">
              <Text code text={JSON.stringify(JSON.parse(schema), null, 2)} />
            </div>
          )}
        </Fold>
      )}
      {isEmpty && (
        <p class="soft">
          {step.children.length > 0
            ? "This groups the steps under it. Choose one to see what it did."
            : "Nothing is recorded for this step."}
        </p>
      )}
    </>
  );
}

function lacksModel({ kind, status, children, startedAt }: StepView): boolean {
  const hasNoCall = (kind === "ask" || kind === "agent") && children.length === 0;
  return hasNoCall && status === "running" && Date.now() - startedAt > LONG_WAIT_MS;
}

function Notes({ notes }: { notes: unknown[] }) {
  const texts = (field: string) =>
    notes.flatMap((note) => {
      const message = isObject(note) && note[field];
      return typeof message === "string" ? message : [];
    });
  const data = notes.filter((note) => !isObject(note) || !(note.warning || note.message));

  return (
    <>
      <Findings tone="waiting" title="Warnings" issues={texts("warning")} />
      <Findings tone="running" title="Notes" issues={texts("message")} />
      {data.length > 0 && (
        <Fold title={<h3>Recorded data</h3>}>{() => <Value title="Notes" value={data} />}</Fold>
      )}
    </>
  );
}
