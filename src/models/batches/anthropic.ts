import type {
  MessageBatch as Batch,
  MessageBatchIndividualResponse as Line,
} from "@anthropic-ai/sdk/resources/messages/batches";
import type { Endpoint } from "../providers/wire.js";
import { type BatchApi, CLOCK_SLACK_MS, clientOf, type Outcome, requestName } from "./api.js";

const PATH = "/messages/batches";

/** An item's error has a name, and no status of its own. */
const STATUSES: Record<string, number> = {
  invalid_request_error: 400,
  authentication_error: 401,
  billing_error: 402,
  permission_error: 403,
  not_found_error: 404,
  request_too_large: 413,
  rate_limit_error: 429,
};

export function anthropicBatches(endpoint: Endpoint): BatchApi {
  const key = endpoint.key && { "x-api-key": endpoint.key };
  const { json, lines } = clientOf(endpoint, { "anthropic-version": "2023-06-01", ...key });
  const at = (id: string) => `${PATH}/${encodeURIComponent(id)}`;

  async function* since(time: number): AsyncGenerator<Batch> {
    for (let after = ""; ; ) {
      type Page = { data: Batch[]; has_more?: boolean };
      const { data, has_more } = await json<Page>("data", `${PATH}?limit=100${after}`);
      const recent = data.filter(({ created_at }) => !(Date.parse(created_at) < time));
      yield* recent;

      const last = data.at(-1);
      if (!has_more || !last || recent.length < data.length) return;
      after = `&after_id=${encodeURIComponent(last.id)}`;
    }
  }

  return {
    mostRequests: 100_000,

    async prepare(label, { betas }, bodies) {
      const requests = bodies.map(
        (body, index) => `{"custom_id":"${requestName(label, index)}","params":${body}}`,
      );
      const order = `{"requests":[${requests.join(",")}]}`;
      return async () =>
        (await json<Batch>("id", PATH, order, betas ? { "anthropic-beta": betas } : {})).id;
    },

    // A batch carries no label here. Only its results, once it has ended, say whose it is.
    async find({ label, count, at: sentAt }, known) {
      let isUnsure = false;
      for await (const { id, request_counts, processing_status } of since(
        sentAt - CLOCK_SLACK_MS,
      )) {
        const size = Object.values(request_counts).reduce((sum, each) => sum + each, 0);
        if (size !== count || known.has(id)) continue;
        if (processing_status !== "ended") {
          isUnsure = true;
          continue;
        }
        for await (const { custom_id } of lines<Line>(`${at(id)}/results`)) {
          if (custom_id.startsWith(label)) return { id };
          break;
        }
      }
      return isUnsure ? "unsure" : "none";
    },

    hasEnded: async (id) =>
      (await json<Batch>("processing_status", at(id))).processing_status === "ended",

    // Not by the batch's `results_url`, so that the key goes to no other address than the user's.
    async results(id) {
      const outcomes = new Map<string, Outcome>();
      for await (const line of lines<Line>(`${at(id)}/results`)) {
        outcomes.set(line.custom_id, outcomeOf(line));
      }
      return { outcomes, rest: { lost: "missing" } };
    },

    cancel: async (id) => void (await json<Batch>("id", `${at(id)}/cancel`, "{}")),
  };
}

function outcomeOf({ result }: Line): Outcome {
  if (result.type === "succeeded") return { status: 200, body: result.message as never };
  if (result.type !== "errored")
    return { lost: result.type === "canceled" ? "cancelled" : "expired" };
  return { status: STATUSES[result.error.error?.type] ?? 500, body: result.error as never };
}
