import type { Certificate, EvalResult } from "../../accuracy/index.js";
import { href } from "../address.js";
import type { Catalog } from "../api.js";
import { ago, count, fileName, perThousand, promised, share } from "../format.js";
import { useLoad, useTitle } from "../hooks.js";
import { Empty, Pending } from "../parts/notices.js";
import { Panel } from "../parts/panel.js";
import { Scrolled } from "../parts/table.js";
import { certificatePath } from "./certificate.js";
import { Interval } from "./interval.js";

export interface Listed {
  id: string;
  createdAt: number;
  labels?: string;
  rows: number;
  passed: boolean;
  results: Pick<EvalResult, "model" | "accuracy" | "usdPerRow">[];
}

export function AccuracyPage({ catalog }: { catalog: Catalog }) {
  const loaded = useLoad<{ evaluations: Listed[] }>("api/evaluations", 10);
  const { evaluations } = loaded.data ?? {};
  const policies = catalog.runnables.filter(({ isPolicy }) => isPolicy);
  useTitle("Accuracy");

  return (
    <>
      <header class="heading">
        <div>
          <h1>Accuracy</h1>
          <p class="soft">How often the answers are right on labelled rows.</p>
        </div>
      </header>
      {policies.length > 0 && (
        <Panel title="Certificates" hint="Of the policies that this server runs.">
          <table class="data linked">
            <thead>
              <tr>
                <th>Policy</th>
                <th class="number">Error ceiling</th>
                <th class="number">Accepted</th>
                <th class="number">1,000 rows cost</th>
              </tr>
            </thead>
            <tbody>
              {policies.map(({ name }) => (
                <PolicyRow key={name} name={name} />
              ))}
            </tbody>
          </table>
        </Panel>
      )}
      {!evaluations && <Pending {...loaded} />}
      {evaluations?.length === 0 && (
        <Empty icon="chart" title="No evaluations yet">
          <p>
            <code>surety eval</code> scores models on labelled rows. Its results show here.
          </p>
        </Empty>
      )}
      {!!evaluations?.length && <Evaluations evaluations={evaluations} />}
    </>
  );
}

function PolicyRow({ name }: { name: string }) {
  const { data } = useLoad<Certificate>(certificatePath(name));
  return (
    <tr>
      <th scope="row">
        <a class="row-link" href={href(["accuracy", name])}>
          {name}
        </a>
      </th>
      <td class="number">{data && promised(data.maxError)}</td>
      <td class="number">{data && share(data.accepted)}</td>
      <td class="number">{data && perThousand(data.usdPerRow)}</td>
    </tr>
  );
}

function Evaluations({ evaluations }: { evaluations: Listed[] }) {
  return (
    <Panel title="Evaluations">
      <Scrolled label="The latest evaluations">
        <table class="data linked">
          <thead>
            <tr>
              <th>Labels</th>
              <th class="number">Rows</th>
              <th>Model</th>
              <th>Rows right</th>
              <th class="number">1,000 rows cost</th>
            </tr>
          </thead>
          <tbody>
            {evaluations.map(({ id, createdAt, labels, rows, passed, results }) => (
              <tr key={id}>
                <th scope="row">
                  <a class="row-link" href={href(["runs", id])}>
                    {fileName(labels ?? "From a program")}
                  </a>{" "}
                  {!passed && <span class="flag is-failed">Gate failed</span>}
                  <p class="hint">
                    {id} · {ago(createdAt)}
                  </p>
                </th>
                <td class="number">{count(rows)}</td>
                <td>
                  {results.map(({ model }) => (
                    <p key={model} class="clipped">
                      {model}
                    </p>
                  ))}
                </td>
                <td>
                  {results.map(({ model, accuracy }) => (
                    <Interval key={model} of={accuracy} />
                  ))}
                </td>
                <td class="number">
                  {results.map(({ model, usdPerRow }) => (
                    <p key={model}>{perThousand(usdPerRow)}</p>
                  ))}
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </Scrolled>
    </Panel>
  );
}
