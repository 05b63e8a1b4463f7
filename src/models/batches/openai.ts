import { randomUUID } from "node:crypto";
import type { Batch, BatchCreateParams } from "openai/resources/batches";
import type { Json } from "../../core/base/json.js";
import { Failure } from "../providers/failure.js";
import type { Endpoint } from "../providers/wire.js";
import { type BatchApi, CLOCK_SLACK_MS, clientOf, type Outcome, requestName } from "./api.js";

/** OpenAI's library has no type for a line of its results. */
interface Line {
  custom_id: string;
  response?: { status_code: number; body: Json } | null;
  error?: { code: string; message: string } | null;
}

const REST: Partial<Record<Batch["status"], Outcome>> = {
  completed: { lost: "missing" },
  expired: { lost: "expired" },
  cancelled: { lost: "cancelled" },
};

export function openAiBatches(endpoint: Endpoint): BatchApi {
  const { key } = endpoint;
  const { json, lines } = clientOf(endpoint, key ? { authorization: `Bearer ${key}` } : {});
  const at = (id: string) => `/batches/${encodeURIComponent(id)}`;

  async function upload(name: string, content: string): Promise<string> {
    const boundary = randomUUID();
    const part = (rest: string) => `--${boundary}\r\nContent-Disposition: form-data; ${rest}\r\n`;
    const form =
      part('name="purpose"\r\n\r\nbatch') +
      part(`name="file"; filename="${name}"\r\nContent-Type: application/jsonl\r\n\r\n${content}`);
    const type = { "content-type": `multipart/form-data; boundary=${boundary}` };
    return (await json<{ id: string }>("id", "/files", `${form}--${boundary}--\r\n`, type)).id;
  }

  return {
    mostRequests: 50_000,

    async prepare(label, { path }, bodies) {
      const url = `/v1${path}` as BatchCreateParams["endpoint"];
      const requests = bodies.map(
        (body, index) =>
          `{"custom_id":"${requestName(label, index)}","method":"POST","url":"${url}","body":${body}}\n`,
      );
      const order = JSON.stringify({
        input_file_id: await upload(`${label}.jsonl`, requests.join("")),
        endpoint: url,
        completion_window: "24h",
        metadata: { surety: label },
      } satisfies BatchCreateParams);
      return async () => (await json<Batch>("id", "/batches", order)).id;
    },

    async find({ label, at }) {
      for (let after = ""; ; ) {
        type Page = { data: Batch[]; has_more?: boolean };
        const { data, has_more } = await json<Page>("data", `/batches?limit=100${after}`);
        const ours = data.find(({ metadata }) => metadata?.surety === label);
        if (ours) return ours;

        const last = data.at(-1);
        if (!has_more || !last || last.created_at * 1000 < at - CLOCK_SLACK_MS) return "none";
        after = `&after=${encodeURIComponent(last.id)}`;
      }
    },

    async hasEnded(id) {
      const { status } = await json<Batch>("status", at(id));
      return status === "failed" || status in REST;
    },

    async results(id) {
      const { status, output_file_id, error_file_id, errors } = await json<Batch>("status", at(id));
      const outcomes = new Map<string, Outcome>();
      for (const file of [output_file_id, error_file_id]) {
        if (!file) continue;
        for await (const line of lines<Line>(`/files/${encodeURIComponent(file)}/content`)) {
          outcomes.set(line.custom_id, outcomeOf(line));
        }
      }
      // A batch that fails does so as it is checked, before any request is carried out.
      const body = { error: errors?.data?.[0] ?? "The batch failed." };
      const refusal = new Failure({ type: "answered", status: 400, body });
      return { outcomes, rest: REST[status] ?? { refusal } };
    },

    cancel: async (id) => void (await json<Batch>("id", `${at(id)}/cancel`, "{}")),
  };
}

function outcomeOf({ response, error }: Line): Outcome {
  if (error?.code === "batch_expired") return { lost: "expired" };
  if (error?.code === "batch_cancelled") return { lost: "cancelled" };
  if (response) return { status: response.status_code, body: response.body };
  return { status: 500, body: { error: error ?? null } };
}
