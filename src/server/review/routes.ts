import { z } from "zod";
import { type Route, route } from "../../apps/index.js";
import type { Guard } from "../guard.js";
import { whole } from "../schemas.js";
import type { Service } from "../service.js";
import type { OpenReviews } from "./open.js";

const JSON_TYPE = "application/json";
const ROW = "/api/reviews/{id}/rows/{row}";

const mark = z.string().min(1).max(100);
const marks = (most: number) => z.array(mark).max(most).optional();

const Taking = z.strictObject({
  seat: mark.describe("Any text that stands for one person's open page"),
  count: z.int().min(0).max(20).describe("How many rows to add"),
  keep: marks(50).describe("Rows that the seat keeps. It lets go of all others"),
  skip: marks(10_000).describe("Rows that it does not want"),
  was: mark.optional().describe("The seat that the page had before a reload"),
  more: z.boolean().optional().describe("Also a batch's other rows, or those that teach most"),
  index: z.int().min(0).optional().describe("Start with this row of a batch"),
});

const Deciding = z.strictObject({
  value: z.unknown().optional().describe("The answer. Without it, the decision is taken back"),
  by: z.string().trim().min(1).max(100).describe("Who decides"),
  stamp: mark.optional().describe("A decision that comes again with the same one is made once"),
  replacing: mark.optional().describe("The stamp of the decision that this one replaces"),
  anyway: z.boolean().optional().describe("Overrules a check, though never the schema"),
  seat: mark.optional().describe("It gets the row back on an undo"),
});

/** All that a reviewer's token may do. */
export function reviewRoutes(
  { engine, options }: Service,
  reviews: OpenReviews,
  guard: Guard,
): Route[] {
  const { only, by } = options.review ?? {};

  return [
    route({
      id: "listReviews",
      method: "get",
      path: "/api/reviews",
      summary: "The latest labellings, batches, and workflows that wait for a review",
      responses: { 200: ["The runs, and the name that a reviewer starts with", JSON_TYPE] },
      async handle({ request }) {
        if (only !== undefined) return { reviews: [{ id: only }], only, by };
        const account = guard.accountOf(request);
        const list: typeof engine.list = (query) => engine.list({ ...query, account });
        const found = await (await import("../../accuracy/index.js")).listReviews({
          ...engine,
          list,
        });
        return { reviews: found.map(({ id, updatedAt }) => ({ id, updatedAt })), by };
      },
    }),

    route({
      id: "getReview",
      method: "get",
      path: "/api/reviews/{id}",
      summary: "How far a review is, and where its decisions go",
      responses: { 200: ["The counts", JSON_TYPE] },
      handle: async ({ id }) => (await reviews.get(id)).summary(),
    }),

    route({
      id: "takeRows",
      method: "post",
      path: "/api/reviews/{id}/take",
      summary: "Take rows that nobody else has, and hold them for 90 seconds",
      body: Taking,
      responses: {
        200: ["The new rows' ids, the kept ones that were lost, and the counts", JSON_TYPE],
      },
      handle: async ({ id, body }) => (await reviews.get(id)).take(body),
    }),

    route({
      id: "getReviewRow",
      method: "get",
      path: ROW,
      summary: "A row with its source, form, suggestion and evidence",
      responses: { 200: ["The row", JSON_TYPE] },
      handle: async ({ id, params }) => (await reviews.get(id)).row(params.row as string),
    }),

    route({
      id: "getReviewPage",
      method: "get",
      path: `${ROW}/page`,
      summary: "A page of the row's document, as a picture",
      query: z.strictObject({
        page: whole(1, 100_000).default(1),
        attachment: z.string().optional(),
      }),
      responses: { 200: ["The picture", "image/*"] },
      async handle({ id, params, query }) {
        const { data, mediaType } = await (await reviews.get(id)).page(params.row as string, query);
        return new Response(data as Uint8Array<ArrayBuffer>, {
          headers: { "Content-Type": mediaType },
        });
      },
    }),

    route({
      id: "checkReviewRow",
      method: "post",
      path: `${ROW}/check`,
      summary: "Read an answer as it was typed, and check it without storing it",
      body: z.strictObject({ value: z.unknown().optional() }),
      responses: { 200: ["The value, its problems and its evidence", JSON_TYPE] },
      handle: async ({ id, params, body }) =>
        (await reviews.get(id)).check(params.row as string, body.value),
    }),

    route({
      id: "decideReviewRow",
      method: "post",
      path: `${ROW}/decision`,
      summary: "Store a person's answer for a row, or take it back",
      body: Deciding,
      responses: { 200: ["The counts", JSON_TYPE], 409: ["Someone else has decided"] },
      handle: async ({ id, params, body }) =>
        (await reviews.get(id)).decide(params.row as string, body),
    }),
  ];
}
