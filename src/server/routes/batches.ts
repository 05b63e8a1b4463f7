import { Readable } from "node:stream";
import { z } from "zod";
import { RunError } from "../../api.js";
import { type Route, route } from "../../apps/index.js";
import { Tables } from "../batches/table.js";
import { Budget, RunResult, whole } from "../schemas.js";
import type { Service } from "../service.js";
import type { Users } from "../users.js";

const JSON_TYPE = "application/json";
const MOST_REFUSED = 100;
const CHUNK_CHARS = 64 * 1024;

const TYPES = {
  xlsx: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
  csv: "text/csv; charset=utf-8",
  jsonl: "application/jsonl",
};

const Name = z.strictObject({ name: z.string().describe("Such as `2030/march.pdf`") });

const Wanted = z.strictObject({
  runnable: z.string(),
  sheet: z.string().optional().describe("Of a workbook, by name"),
  whole: z.boolean().optional().describe("Takes a single table as one document, not row by row"),
  evidence: z.boolean().optional().describe("Adds where each value is written"),
  limit: z.int().min(1).optional().describe("Only the first so many items, as a trial"),
  budget: Budget.optional(),
});

export function batchRoutes(service: Service, users: Users): Route[] {
  const { batches } = service;
  const tables = new Tables(service);

  async function mustBeNew(id: string): Promise<void> {
    if (!(await service.exists(id))) return;
    throw new RunError("conflict", `The run ${id} has begun, so its files stay as they are.`);
  }

  return [
    route({
      id: "sendFile",
      method: "put",
      path: "/api/batches/{id}/files",
      summary: "Add a file to a batch, under an id of your choice. The body is the file itself",
      query: Name,
      responses: { 200: ["Its size", z.object({ bytes: z.int() })], 409: ["The batch has begun"] },
      async handle({ id, query, request }) {
        await mustBeNew(id);
        return { bytes: await batches.uploads.save(id, query.name, request) };
      },
    }),

    route({
      id: "removeFile",
      method: "delete",
      path: "/api/batches/{id}/files",
      summary: "Take a file out of a batch that has not begun",
      query: Name,
      responses: { 204: ["It is gone"], 409: ["The batch has begun"] },
      async handle({ id, query }) {
        await mustBeNew(id);
        await batches.uploads.removeFile(id, query.name);
      },
    }),

    route({
      id: "estimateBatch",
      method: "post",
      path: "/api/batches/{id}/estimate",
      summary: "What the batch would cost, and the items that it would refuse. No model is called",
      body: Wanted,
      responses: { 200: ["The estimate, with the first 100 refused items", JSON_TYPE] },
      async handle({ id, body, request }) {
        const wanted = { ...body, account: users.accountOf(request) };
        const { refused, ...estimate } = await batches.estimate(id, wanted);
        return {
          ...estimate,
          refusedCount: refused.length,
          refused: refused.slice(0, MOST_REFUSED),
        };
      },
    }),

    route({
      id: "startBatch",
      method: "post",
      path: "/api/batches/{id}",
      summary: "Run a runnable on each file, or on each row of a single table",
      body: Wanted,
      responses: {
        202: ["The run, which has the batch's id", RunResult],
        429: ["Too many are running"],
      },
      handle: ({ id, body, request }) =>
        batches.start(id, { ...body, account: users.accountOf(request) }),
    }),

    route({
      id: "listRows",
      method: "get",
      path: "/api/runs/{id}/rows",
      summary: "A page of a batch's rows, also while it runs",
      query: z.strictObject({
        status: z.string().optional().describe("Such as `failed` or `review`, or `warned`"),
        search: z.string().max(1000).optional().describe("Text in the row, or its number from 1"),
        from: whole(0, 2 ** 31).default(0),
        limit: whole(0, 1000).default(50),
      }),
      responses: { 200: ["The rows, and how many have each status", JSON_TYPE] },
      handle: ({ id, query }) => tables.page(id, query),
    }),

    route({
      id: "downloadRows",
      method: "get",
      path: "/api/runs/{id}/rows/download",
      summary: "All rows of a batch as a file, with reviewers' decisions in it",
      query: z.strictObject({ format: z.enum(["xlsx", "csv", "jsonl"]).default("xlsx") }),
      responses: { 200: ["The file", "application/octet-stream"] },
      async handle({ id, query: { format } }) {
        const bytes = Readable.from(inChunks(await tables.content(id, format)));
        return new Response(Readable.toWeb(bytes) as ReadableStream, {
          headers: {
            "Content-Type": TYPES[format],
            "Content-Disposition": `attachment; filename="${id}.${format}"`,
          },
        });
      },
    }),
  ];
}

/** A write for each row would take longer than making the rows. */
function* inChunks(pieces: Iterable<string | Uint8Array>): Iterable<Uint8Array> {
  let text = "";
  for (const piece of pieces) {
    if (typeof piece === "string") text += piece;
    if (typeof piece === "string" && text.length < CHUNK_CHARS) continue;
    yield Buffer.from(text);
    text = "";
    if (typeof piece !== "string") yield piece;
  }
  yield Buffer.from(text);
}
