import { useState } from "preact/hooks";
import type { ScoredAnswer } from "../../accuracy/index.js";
import type { JsonSchema } from "../../api.js";
import type { Paired } from "../../server/index.js";
import { href } from "../address.js";
import { request, withQuery } from "../api.js";
import { Form, FormProblem, SchemaFields } from "../form/form.js";
import { shapeOf } from "../form/shape.js";
import { fileName, isObject, shown } from "../format.js";
import { useAction, useLatest, useLoad } from "../hooks.js";
import { Findings, Pending } from "../parts/notices.js";
import { Drawer } from "../parts/table.js";
import { Text, Value } from "../parts/value.js";
import { evaluationPath, type Result, type Sides } from "./sides.js";

/** `now` is its label as the file has it now. */
export type Row = Paired & { now?: unknown };

export function isCorrected({ label, now }: Row): boolean {
  return now !== undefined && JSON.stringify(now) !== JSON.stringify(label.expected);
}

interface LabelProps {
  sides: Sides;
  row: Row;
  onSaved(): void;
  onClose(): void;
}

export function LabelDrawer(props: LabelProps) {
  const { sides, row, onClose } = props;
  const { id, view, own, other } = sides;
  const { label } = row;

  const title = `Line ${label.line}${label.id === undefined ? "" : ` · ${label.id}`}`;
  const content = (
    <div class="stacked">
      <Value title="Input" value={label.input} />
      <Answers name={own.model} result={own} answers={row.answers} />
      {other && row.against && (
        <Answers name={other.name} result={other.figures} answers={row.against} />
      )}
      {view.fixed ? (
        <>
          <Value title="Label" value={label.expected} />
          <p class="hint">It cannot be corrected here. {view.fixed}</p>
        </>
      ) : (
        <LabelForm {...props} />
      )}
    </div>
  );

  return (
    <Drawer title={title} onClose={onClose}>
      {label.file ? (
        <div class="beside">
          <div>
            <Source id={id} row={label.key} />
          </div>
          {content}
        </div>
      ) : (
        content
      )}
    </Drawer>
  );
}

function Answers({
  name,
  result,
  answers,
}: {
  name: string;
  result: Result;
  answers: ScoredAnswer[];
}) {
  return answers.map(({ right, output, error, mistakes, step }, at) => (
    <div key={at} class="block">
      {error ? (
        <h3>{name}</h3>
      ) : (
        <Value title={`${name}: ${right ? "right" : "wrong"}`} value={output} />
      )}
      <Findings
        tone="failed"
        title={error ? "Failed" : "Not as labelled"}
        issues={
          error
            ? [error]
            : mistakes.map(({ path, expected, got, reason = "" }) => ({
                path,
                message: `is ${shown(got)}, and labelled ${shown(expected)}. ${reason}`,
              }))
        }
      />
      <a class="hint" href={href(["runs", result.run], { step })}>
        Show its calls
      </a>
    </div>
  ));
}

function Source({ id, row }: { id: string; row: string }) {
  type Read = { text?: string; picture?: string; pages: number; warnings: string[] };
  const [page, setPage] = useState(1);
  const loaded = useLoad<Read>(withQuery(evaluationPath(id, "source"), { key: row, page }));
  const source = useLatest(loaded.data);
  if (!source) return <Pending {...loaded} />;

  const turn = (to: number, name: string) => (
    <button
      type="button"
      class="button small"
      disabled={to < 1 || to > source.pages}
      onClick={() => setPage(to)}
    >
      {name}
    </button>
  );
  return (
    <div class="block">
      <Findings tone="waiting" title="Warnings" issues={source.warnings} />
      <div class="well">
        {source.picture ? (
          <img class="paper" src={source.picture} alt={`Page ${page} of the document`} />
        ) : (
          <Text text={source.text ?? ""} />
        )}
      </div>
      {source.pages > 1 && (
        <p class="actions">
          {turn(page - 1, "Previous page")} {turn(page + 1, "Next page")}
          <span class="hint">
            {page} of {source.pages}
          </span>
        </p>
      )}
    </div>
  );
}

/** Only the fields that the label has, since the others are not scored. Each may be nothing. */
function labelSchema(schema: JsonSchema | undefined, expected: unknown): JsonSchema | null {
  const { properties } = shapeOf(schema ?? {}, schema ?? {});
  if (!schema || !properties || !isObject(expected)) return schema ?? null;

  const names = Object.keys(expected);
  const fields = names.map((name) => [name, { anyOf: [properties[name] ?? {}, { type: "null" }] }]);
  const { $defs, definitions } = schema;
  return {
    $defs,
    definitions,
    type: "object",
    properties: Object.fromEntries(fields),
    required: names,
  };
}

function LabelForm({ sides: { id, view }, row, onSaved, onClose }: LabelProps) {
  const { key, expected } = row.label;
  const was = row.now === undefined ? expected : row.now;
  const { busy, error, run } = useAction();
  // Inputs hold their own text, so a value from elsewhere makes them afresh.
  const [{ value, version }, set] = useState({ value: was, version: 0 });

  const { output } = row.answers.find((answer) => !answer.right && !answer.error) ?? {};
  const answered =
    isObject(was) && isObject(output)
      ? Object.fromEntries(Object.keys(was).map((name) => [name, output[name] ?? null]))
      : output;

  async function save(): Promise<void> {
    const body = JSON.stringify({ key, expected: value ?? null, was });
    await request(evaluationPath(id, "labels"), { method: "POST", body }).finally(onSaved);
    onClose();
  }
  const fill = (name: string, given: unknown) => (
    <button
      type="button"
      class="button"
      onClick={() => set({ value: given, version: version + 1 })}
    >
      {name}
    </button>
  );

  return (
    <Form class="label-form" onSubmit={() => run(save)}>
      <div>
        <h3>Label</h3>
        <p class="hint">A correction is saved in {fileName(view.labels ?? "the labels file")}.</p>
      </div>
      {error?.code === "conflict" && <Value title="The label now" value={was} />}
      <SchemaFields
        key={version}
        schema={labelSchema(view.schema, was)}
        name="Right answer"
        path="expected"
        issues={error?.issues}
        value={value}
        onChange={(changed) => set({ value: changed, version })}
      />
      <FormProblem error={error} />
      <div class="actions" aria-busy={busy}>
        <button type="submit" class="button primary">
          Save label
        </button>
        {output !== undefined && fill("Fill in the model's answer", answered)}
        {isCorrected(row) && fill("Fill in the old label", expected)}
      </div>
    </Form>
  );
}
