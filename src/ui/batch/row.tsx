import type { StoredRow } from "../../batch/index.js";
import { href } from "../address.js";
import { assumption, cost, count, counted, dateTime, duration, share } from "../format.js";
import { Findings } from "../parts/notices.js";
import { Drawer } from "../parts/table.js";
import { Value } from "../parts/value.js";
import { RowStatus } from "./table.js";

const REASONS: Record<string, string> = {
  doubtful: "No stage was sure enough.",
  unfamiliar: "It is unlike the labelled rows.",
  fallback: "A model answered that the certificate does not cover.",
};

interface RowProps {
  id: string;
  row: StoredRow;
  isFile: boolean;
  onClose(): void;
}

export function RowDrawer({ id, row, isFile, onClose }: RowProps) {
  const { index, record, error, warnings = [], decision, confidence, by } = row;
  const reason = REASONS[String(row.reason)];
  const earlier = decision && (decision.replaced.output ?? decision.replaced.suggestion);
  const facts = [
    decision ? `by ${by}, ${dateTime(decision.at)}` : (by ?? record?.models.join(", ")),
    confidence !== undefined && `${share(confidence)} confidence`,
    row.audit === true && "drawn for the audit",
    record &&
      `${counted(record.usage.calls, "call")} · ${cost(record.usage.usd, record.assumedCalls)}`,
    record?.assumedCalls && assumption(record.assumedCalls),
    record?.seconds !== undefined && duration(record.seconds * 1000),
  ];

  return (
    <Drawer title={`Row ${count(index + 1)}`} onClose={onClose}>
      <p class="facts">
        <RowStatus row={row} />
        {facts.filter(Boolean).map((fact) => (
          <span key={fact}>{fact}</span>
        ))}
      </p>
      <Findings
        tone={record ? "failed" : "waiting"}
        title={record ? "Failed" : "Not reached"}
        issues={error ? [error] : []}
      />
      <Findings tone="waiting" title="Warnings" issues={warnings} />
      <Findings tone="waiting" title="For review" issues={reason ? [reason] : []} />

      {record && <Value title={isFile ? "File" : "Input"} value={row.input} />}
      {row.output !== undefined && <Value title="Answer" value={row.output} />}
      {row.suggestion !== undefined && (
        <Value title="Suggestion, not accepted" value={row.suggestion} />
      )}
      {earlier !== undefined && <Value title="Before the review" value={earlier} />}
      {row.evidence && <Evidence evidence={row.evidence} />}

      {record && (
        <p class="actions">
          <a class="button" href={href(["review", id], { row: `${index}` })}>
            Review this row
          </a>
          <a
            class="button"
            href={
              record.run ? href(["runs", record.run]) : href(["runs", id], { step: record.step })
            }
          >
            Show its steps
          </a>
        </p>
      )}
    </Drawer>
  );
}

function Evidence({ evidence }: Required<Pick<StoredRow, "evidence">>) {
  return (
    <section class="block" aria-label="Where each value is written">
      <h3>Where each value is written</h3>
      <dl class="well fields">
        {Object.entries(evidence).map(([path, found]) => {
          const place = [found?.page && `page ${found.page}`, found?.sheet, found?.cell];
          return (
            <div key={path}>
              <dt>{path || "answer"}</dt>
              <dd>
                {found ? (
                  <q dir="auto">{found.text}</q>
                ) : (
                  <span class="flag is-waiting">Not in the source</span>
                )}{" "}
                <span class="hint">{place.filter(Boolean).join(", ")}</span>
              </dd>
            </div>
          );
        })}
      </dl>
    </section>
  );
}
