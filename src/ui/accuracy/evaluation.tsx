import type { EvaluationView } from "../../server/index.js";
import { go } from "../address.js";
import { counted, dateTime, fileName } from "../format.js";
import { useAction, useLoad, useTitle } from "../hooks.js";
import { Copy } from "../parts/controls.js";
import { Findings, Pending, Problem } from "../parts/notices.js";
import { Actions } from "../run/actions.js";
import { useChange } from "../run/change.js";
import type { RunProps } from "../run/header.js";
import { Confusions } from "./confusions.js";
import { Fields, Slices } from "./fields.js";
import type { Listed } from "./list.js";
import { CostChart, Models } from "./models.js";
import { Rows } from "./rows.js";
import { evaluationPath, linkOf, type Sides } from "./sides.js";

export function EvaluationPage({ id, query, overview: { result } }: RunProps) {
  const action = useAction();
  const loaded = useLoad<EvaluationView>(evaluationPath(id));
  const { change } = useChange(loaded.reload);
  const { against, againstResult = "0", result: place = "0" } = Object.fromEntries(query);
  const second = useLoad<EvaluationView>(
    against && against !== id ? evaluationPath(against) : undefined,
  );
  useTitle("Evaluation");

  const view = loaded.data;
  const own = view?.results[Number(place)] ?? view?.results[0];
  if (!view || !own) return <Pending {...loaded} />;

  const figures = against && (against === id ? view : second.data)?.results[Number(againstResult)];
  const name = figures && (against === id ? figures.model : `${figures.model} in ${against}`);
  const other = figures && name && figures !== own ? { name, figures } : undefined;
  const chosen = {
    result: `${view.results.indexOf(own)}`,
    ...(other && { against, againstResult }),
  };
  const sides: Sides = { id, view, own, other, query: chosen };

  const corrected = `${counted(view.corrected, "label")} changed since this was scored, and the figures count the old ones. To score again with no new call, run the same evaluation again, or: surety resume ${id}`;

  return (
    <>
      <header class="heading">
        <div>
          <h1>Evaluation{view.labels && ` on ${fileName(view.labels)}`}</h1>
          <p class="facts">
            <span class="code">
              {id} <Copy what="the evaluation's id" text={() => id} />
            </span>
            <span>{dateTime(view.createdAt)}</span>
            <span>
              {counted(view.rows, "row")}
              {view.repeats > 1 && `, each asked ${view.repeats} times`}
            </span>
            {view.prompt && <span class="clipped wide">{view.prompt}</span>}
          </p>
        </div>
        <Actions {...{ result, action }} runnable={undefined} change={change} />
      </header>
      <Problem error={action.error} />
      <Findings
        tone="failed"
        title="Gates that failed"
        issues={view.gates.filter(({ passed }) => !passed)}
      />
      <Findings tone="waiting" title="Warnings" issues={view.warnings} />
      <Findings tone="running" title="Corrected" issues={view.corrected > 0 ? [corrected] : []} />

      <div class={view.results.length > 1 ? "halves wider-first" : undefined}>
        <Models {...sides} />
        {view.results.length > 1 && <CostChart {...sides} />}
      </div>
      <Chooser {...sides} />
      <Problem error={second.error} />
      <div class={own.confusions.length > 0 && !other ? "halves" : "stacked"}>
        <div class="stacked">
          <Fields {...sides} />
          <Slices {...sides} />
        </div>
        <Confusions {...sides} />
      </div>
      <Rows sides={sides} query={query} onCorrected={loaded.reload} />
    </>
  );
}

function Chooser(sides: Sides) {
  const { id, view, query } = sides;
  const { evaluations = [] } = useLoad<{ evaluations: Listed[] }>("api/evaluations").data ?? {};
  const groups = [
    { id, title: "In this evaluation", results: view.results },
    ...evaluations
      .filter((one) => one.id !== id)
      .map((one) => ({
        ...one,
        title: `${fileName(one.labels ?? one.id)}, ${dateTime(one.createdAt)}`,
      })),
  ];

  function compare(choice: string): void {
    const [against = "", againstResult = ""] = choice.split(" ");
    go(linkOf(sides, { against, againstResult }), { replace: true });
  }
  return (
    <div class="chooser">
      <label class="keyed series-0">
        Show
        <select
          value={query.result}
          onChange={({ currentTarget }) =>
            go(linkOf(sides, { result: currentTarget.value }), { replace: true })
          }
        >
          {view.results.map(({ model }, at) => (
            <option key={model} value={at}>
              {model}
            </option>
          ))}
        </select>
      </label>
      <label class="keyed series-1">
        Side by side with
        <select
          value={query.against ? `${query.against} ${query.againstResult}` : ""}
          onChange={({ currentTarget }) => compare(currentTarget.value)}
        >
          <option value="">Nothing</option>
          {groups.map((group) => (
            <optgroup key={group.id} label={group.title}>
              {group.results.map(({ model }, at) => (
                <option
                  key={model}
                  value={`${group.id} ${at}`}
                  disabled={group.id === id && `${at}` === query.result}
                >
                  {group.id === id ? model : `${model} in ${group.id}`}
                </option>
              ))}
            </optgroup>
          ))}
        </select>
      </label>
    </div>
  );
}
