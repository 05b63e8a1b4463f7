import type { Certificate as Certified } from "../../accuracy/index.js";
import { count, counted, perThousand, promised, share } from "../format.js";
import { useLoad, useTitle } from "../hooks.js";
import { Icon } from "../parts/icon.js";
import { Pending } from "../parts/notices.js";
import { Panel, Tile } from "../parts/panel.js";
import { Plot, ticksOver } from "../parts/plot.js";

const SERIES = 5;

export function certificatePath(name: string): string {
  return `api/runnables/${encodeURIComponent(name)}/certificate`;
}

export function CertificatePage({ name }: { name: string }) {
  const loaded = useLoad<Certified>(certificatePath(name));
  useTitle(`Certificate of ${name}`);
  return (
    <>
      <h1>Certificate of {name}</h1>
      {loaded.data ? <Certificate certificate={loaded.data} /> : <Pending {...loaded} />}
    </>
  );
}

export function Certificate({ certificate }: { certificate: Certified }) {
  const { maxError, assurance, teacher, unchecked, accepted, usdPerRow } = certificate;
  const { calibrationRows, acceptedRows, wrongRows, teachingRows } = certificate;
  const fault = teacher
    ? `differ from the answer of ${teacher}, which may itself be wrong`
    : "are wrong";

  return (
    <>
      <div class="card callout is-completed">
        <header>
          <Icon name="check" />
          <div>
            <h2>
              At most {promised(maxError)} of accepted rows {fault}
            </h2>
            <p class="soft">
              That holds with {promised(assurance)} assurance, on work like the{" "}
              {teacher ? "sample" : "labels"}.{" "}
              {unchecked.length > 0 && `It does not cover ${unchecked.join(", ")}. `}
              All other figures here are estimates.
            </p>
          </div>
        </header>
      </div>
      <div class="card tiles">
        <Tile name="Accepted" figure={share(accepted)}>
          The other {share(1 - accepted)} go to review
        </Tile>
        <Tile
          name={teacher ? "Differed in the test" : "Wrong in the test"}
          figure={count(wrongRows)}
          of={`of ${count(acceptedRows)} accepted`}
        >
          That is {share(wrongRows / acceptedRows)}
        </Tile>
        <Tile name="Tested on" figure={counted(calibrationRows, "row")}>
          It learned from {count(teachingRows)} others
        </Tile>
        <Tile name="1,000 rows cost" figure={perThousand(usdPerRow)} />
      </div>
      <div class="halves">
        <Curve {...certificate} />
        <Stages {...certificate} />
      </div>
      <Trade {...certificate} />
    </>
  );
}

function Curve({ curve, maxError, accepted, acceptedRows, wrongRows, teacher }: Certified) {
  // Looser thresholds that accept no more rows only hand them to a cheaper stage.
  const sorted = curve.toSorted((a, b) => a.accepted - b.accepted || a.error - b.error);
  const points = sorted.filter((point, at) => point.accepted !== sorted[at - 1]?.accepted);
  const error = wrongRows / acceptedRows;
  const most = Math.max(maxError * 1.3, ...points.map((point) => point.error));

  return (
    <Panel
      title="Rows accepted against error"
      hint="The more rows these stages accept, the more of them are wrong."
    >
      <Plot
        label={`This policy accepts ${share(accepted)} of rows, under a ceiling of ${promised(maxError)} errors`}
        x={{ title: "Share of rows accepted", ticks: ticksOver(0, 1), text: share }}
        y={{
          title: teacher ? "Disagreement in those rows" : "Error in those rows",
          ticks: ticksOver(0, most),
          text: share,
        }}
      >
        {(x, y) => (
          <>
            <line class="ceiling" x1={x(0)} x2={x(1)} y1={y(maxError)} y2={y(maxError)} />
            <text class="ceiling" x={x(0) + 6} y={y(maxError) - 6}>
              Ceiling {promised(maxError)}
            </text>
            <g class="series-0">
              <polyline
                points={points.map((point) => `${x(point.accepted)},${y(point.error)}`).join(" ")}
              />
              {points.map((point, at) => (
                <circle key={at} class="spot" cx={x(point.accepted)} cy={y(point.error)} r="6">
                  <title>{`${share(point.accepted)} accepted, ${share(point.error)} wrong, ${perThousand(point.usdPerRow)} for 1,000 rows`}</title>
                </circle>
              ))}
            </g>
            <g class="series-1">
              <circle cx={x(accepted)} cy={y(error)} r="6" />
              <text
                class="named"
                x={x(accepted) + (accepted > 0.2 ? -10 : 10)}
                y={y(error) - 14}
                text-anchor={accepted > 0.2 ? "end" : "start"}
              >
                This policy, in its test
              </text>
            </g>
          </>
        )}
      </Plot>
    </Panel>
  );
}

function Stages({ stages, accepted, dropped, alone }: Certified) {
  const parts = [
    ...stages.map((stage, at) => ({ ...stage, tone: `series-${at % SERIES}` })),
    { model: "For review", accepted: 1 - accepted, tone: "is-waiting" },
  ];
  const notes = [
    dropped.length > 0 && `Left out, for not paying: ${dropped.join(", ")}.`,
    alone &&
      `${alone.model} alone would accept about ${share(alone.accepted)}, at ${perThousand(alone.usdPerRow)} for 1,000 rows.`,
  ].filter(Boolean);

  return (
    <Panel
      title="Each stage's share"
      hint="A row goes on to the next stage until one is sure enough."
    >
      <div class="stack" aria-hidden="true">
        {parts.map(
          (part) =>
            part.accepted > 0 && (
              <span key={part.model} class={part.tone} style={{ flexGrow: part.accepted }} />
            ),
        )}
      </div>
      <table class="data">
        <thead>
          <tr>
            <th>Stage</th>
            <th class="number">Asked</th>
            <th class="number">Takes</th>
            <th class="number">1,000 rows cost</th>
          </tr>
        </thead>
        <tbody>
          {parts.map((part) => (
            <tr key={part.model}>
              <th scope="row" class={`keyed ${part.tone}`}>
                {part.model}
              </th>
              <td class="number">{"asked" in part && share(part.asked)}</td>
              <td class="number">{share(part.accepted)}</td>
              <td class="number">{"usdPerRow" in part && perThousand(part.usdPerRow)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {notes.length > 0 && <p class="hint">{notes.join(" ")}</p>}
    </Panel>
  );
}

function Trade({ trade, maxError }: Certified) {
  return (
    <Panel title="At other ceilings" hint="Estimates, with as many labels.">
      <table class="data">
        <thead>
          <tr>
            <th>Ceiling</th>
            <th class="number">Accepted</th>
            <th class="number">1,000 rows cost</th>
          </tr>
        </thead>
        <tbody>
          {trade.map((row) => (
            <tr key={row.maxError} aria-current={row.maxError === maxError || undefined}>
              <th scope="row">{promised(row.maxError)}</th>
              <td class="number">{row.accepted > 0 ? share(row.accepted) : "None"}</td>
              <td class="number">{row.accepted > 0 && perThousand(row.usdPerRow)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Panel>
  );
}
