import { z } from "zod";
import { EVALUATION, type Policy } from "../../accuracy/index.js";
import { RunError } from "../../api.js";
import { type Route, route } from "../../apps/index.js";
import { mustBelong } from "../account-view.js";
import { Evaluations, type Figures } from "../accuracy/evaluations.js";
import { differenceOf, matching, pairsOf } from "../accuracy/rows.js";
import { under } from "../errors.js";
import { whole } from "../schemas.js";
import type { Service } from "../service.js";
import type { Users } from "../users.js";

const JSON_TYPE = "application/json";
const text = z.string().optional();

const Sides = z.strictObject({
  result: whole(0, 1000).default(0).describe("Which of its models, from 0"),
  against: text.describe("The evaluation to compare with. It may be the same one"),
  againstResult: whole(0, 1000).default(0),
});

const RowQuery = Sides.extend({
  only: z.enum(["right", "wrong", "failed", "better", "worse"]).optional(),
  field: text.describe("`only` then goes by this field"),
  expected: text.describe("With `field` and `got`, a confusion. Both are JSON"),
  got: text,
  column: text.describe("With `value`, a slice"),
  value: text,
  search: text,
  from: whole(0, 2 ** 31).default(0),
  limit: whole(1, 1000).default(50),
});

export function accuracyRoutes({ engine, runnables }: Service, users: Users): Route[] {
  const evaluations = new Evaluations(engine);

  async function sidesOf(id: string, sides: z.output<typeof Sides>, request: Request) {
    const { result, against, againstResult } = sides;
    if (against) await mustBelong(engine, against, users.accountOf(request));
    const evaluation = await evaluations.get(id);
    const other = against && { evaluation: await evaluations.get(against), result: againstResult };
    return { evaluation, pairs: pairsOf({ evaluation, result }, other || undefined) };
  }

  return [
    route({
      id: "listEvaluations",
      method: "get",
      path: "/api/evaluations",
      summary: "The latest evaluations, with each model's accuracy and cost",
      query: z.strictObject({ limit: whole(1, 1000).default(50) }),
      responses: { 200: ["The evaluations, newest first", JSON_TYPE] },
      async handle({ query, request }) {
        const found = [];
        for (const { id, createdAt } of await engine.list({
          ...query,
          account: users.accountOf(request),
          runnable: EVALUATION,
          status: "completed",
        })) {
          const {
            labels,
            rows,
            passed,
            results = [],
          } = Object(Object(await engine.get(id)).output) as Figures;
          const models = results.map(({ model, accuracy, usdPerRow }) => ({
            model,
            accuracy,
            usdPerRow,
          }));
          found.push({ id, createdAt, labels, rows, passed, results: models });
        }
        return { evaluations: found };
      },
    }),

    route({
      id: "getEvaluation",
      method: "get",
      path: "/api/evaluations/{id}",
      summary: "An evaluation's figures",
      responses: { 200: ["The report, without its rows", JSON_TYPE] },
      handle: ({ id }) => evaluations.view(id),
    }),

    route({
      id: "listEvaluationRows",
      method: "get",
      path: "/api/evaluations/{id}/rows",
      summary: "The rows behind a figure",
      query: RowQuery,
      responses: {
        200: ["Each with its answers, and its label as the file has it `now`", JSON_TYPE],
      },
      async handle({ id, query, request }) {
        const { evaluation, pairs } = await sidesOf(id, query, request);
        const { expected } = await evaluations.current(evaluation);
        const found = matching(pairs, query);
        const page = found.slice(query.from, query.from + query.limit);
        const rows = page.map((pair) => ({ ...pair, now: expected?.get(pair.label.key) }));
        return { matches: found.length, rows };
      },
    }),

    route({
      id: "compareResults",
      method: "get",
      path: "/api/evaluations/{id}/comparison",
      summary: "On how many rows one result is better and worse than another, in all and by field",
      query: Sides.required({ against: true }),
      responses: {
        200: ["The counts, over the rows that both have under the same label", JSON_TYPE],
      },
      async handle({ id, query, request }) {
        const { evaluation, pairs } = await sidesOf(id, query, request);
        const names = Object.keys(evaluation.report.results[query.result]?.fields ?? {});
        const fields = names.map((name) => [name, differenceOf(pairs, name)]);
        return { ...differenceOf(pairs), fields: Object.fromEntries(fields) };
      },
    }),

    route({
      id: "getLabelSource",
      method: "get",
      path: "/api/evaluations/{id}/source",
      summary: "The document of a labelled row",
      query: z.strictObject({ key: z.string(), page: whole(1, 100_000).default(1) }),
      responses: { 200: ["Its text, or one of its pages as a picture", JSON_TYPE] },
      handle: ({ id, query }) => evaluations.source(id, query.key, query.page),
    }),

    route({
      id: "correctLabel",
      method: "post",
      path: "/api/evaluations/{id}/labels",
      summary: "Correct a row's label in the labels file. The evaluation itself stays as it was",
      body: z.strictObject({
        key: z.string().describe("That of the row's label"),
        expected: z.unknown().nonoptional(),
        was: z.unknown().optional().describe("The label that this one is meant to replace"),
      }),
      responses: { 204: ["It is saved"], 409: ["The file has changed meanwhile, or is not here"] },
      handle: ({ id, body: { key, expected, was } }) =>
        evaluations.correct(id, key, expected, was).catch(under("expected")),
    }),

    route({
      id: "getCertificate",
      method: "get",
      path: "/api/runnables/{id}/certificate",
      summary: "What a served policy promises, and what it is expected to accept and cost",
      responses: { 200: ["The certificate", JSON_TYPE] },
      handle({ id }) {
        const { certificate } = (runnables.get(id) ?? {}) as Partial<Policy>;
        if (certificate) return certificate;
        throw new RunError("not_found", `This server has no policy called "${id}".`);
      },
    }),
  ];
}
