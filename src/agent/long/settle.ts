import { RunError } from "../../core/base/errors.js";
import { formatPath, setOwn } from "../../core/base/json.js";
import { definitionsOf } from "../../core/schema/nest.js";
import { loosely } from "../../core/schema/normalise.js";
import type { JsonSchema } from "../../core/schema/types.js";
import { showValue, valueAt } from "../../core/schema/wording.js";
import type { AskOptions, Context } from "../../core/steps/types.js";
import { abridge } from "../messages.js";
import { type Dispute, describe, type Merged } from "./merge.js";
import { orNull } from "./outline.js";

const OVERVIEW_CHARS = 1500;

const TASK =
  "The input was too long to read at once, so it was read in parts. Below is what the parts gave " +
  "for some fields. Give each field's value for the whole input: choose the right one, or " +
  "combine them where each covers only its own part. Give null if that cannot be told.";

const nameOf = ({ field }: Dispute): string => formatPath(field.path) || "answer";

function listed(dispute: Dispute): string {
  const lines = dispute.claims.map(({ value, where, passage }) => {
    const seen = passage === undefined ? "" : `, written in:\n${passage}\n`;
    return `- ${JSON.stringify(value)} (${where})${seen}`;
  });
  const distinct = lines.filter((_, at) => {
    const { value, passage } = dispute.claims[at] as Dispute["claims"][number];
    return !passage || dispute.claims.findIndex((other) => other.value === value) === at;
  });
  return `<field name=${JSON.stringify(nameOf(dispute))}>\n${distinct.join("\n")}\n</field>`;
}

/** Asks once about all disputed fields. Each is then a warning, or else the step fails on it. */
export async function settleDisputes(
  ctx: Context,
  { json, disputes, warnings }: Merged,
  asked: Pick<
    AskOptions<undefined>,
    "model" | "instructions" | "attempts" | "maxOutputTokens" | "temperature"
  > & {
    question: string[];
    root: JsonSchema;
    text: string;
  },
): Promise<unknown> {
  if (disputes.length === 0) return json;
  const { question, root, text, ...settings } = asked;

  const properties = Object.fromEntries(
    disputes.map((each) => [nameOf(each), orNull(each.field.json)]),
  );
  const output = loosely({
    title: "Settled",
    type: "object",
    properties,
    required: Object.keys(properties),
    ...definitionsOf(root),
  });
  const isUnstated = disputes.some(({ claims }) => claims.length === 0);
  const overview = isUnstated
    ? [`<start_and_end>\n${abridge(text, OVERVIEW_CHARS)}\n</start_and_end>`]
    : [];
  const ruling = await ctx.ask({
    ...settings,
    name: "settle",
    identity: disputes.map((each) => [nameOf(each), each.claims.map(({ value }) => value)]),
    prompt: [...question, TASK, ...overview, ...disputes.map(listed)],
    output,
  });

  let whole = json;
  for (const dispute of disputes) {
    const { path } = dispute.field;
    const value = valueAt(ruling, [nameOf(dispute)]);
    if (value === null) {
      const message = `${describe(dispute)} The model could not settle it.`;
      const errors = [{ path: formatPath(path), rule: "parts", message }];
      throw new RunError("check", message, { details: { errors } });
    }

    warnings.push(`${describe(dispute)} The model settled on ${showValue(value)}.`);
    if (path.length === 0) whole = value;
    else
      setOwn(
        valueAt(json, path.slice(0, -1)) as Record<string, unknown>,
        path.at(-1) as string,
        value,
      );
  }
  return whole;
}
