import { randomUUID } from "node:crypto";
import { type Engine, type Entry, type ErrorData, RunError, type RunResult } from "../../api.js";
import { mailboxAt } from "../../sources/index.js";
import { type App, type Host, type Route, route, type ServerEvent } from "../app.js";
import { type BriefingOptions, briefing } from "./briefing.js";
import { boxesOf, briefingMemory, nothingIfMissing } from "./earlier.js";
import { briefingHtml } from "./render/html.js";
import * as schemas from "./route-schemas.js";
import { BriefingInput, BriefingOutput } from "./schemas.js";

const { AnalysisResponse, BrieflerError, brieflerError } = schemas;

const NAME = "briefing";
const PREVIEW_CHARS = 200;
const INVALID: Route["responses"][number] = ["The request is not valid", BrieflerError];

const STAGES = new Map([
  ["read", "Reading the mailbox"],
  ["cleanup", "Cleaning the mail"],
  ["vision", "Reading images"],
  ["dates", "Finding dates"],
  ["analysis", "Analysing the mail"],
]);

export function briefingApp(options: BriefingOptions | undefined): App {
  return {
    name: "Briefler",
    runnable: options && briefing(options),
    hasOwnData: true,
    input:
      options &&
      (async (engine, account) => ({
        earlier: await briefingMemory(engine, options.mailbox, account),
      })),
    routes: (host) => [...routes(host, options !== undefined), ...tickRoutes(host)],
    checks:
      options &&
      (() => ({ gmail_credentials: mailboxAt(options.mailbox, options.password).isReady() })),
    document(output, { id }) {
      const { data } = BriefingOutput.safeParse(output);
      return data && briefingHtml(data, `api/briefings/${encodeURIComponent(id)}/ticks`);
    },
  };
}

function tickRoutes({ engine }: Host): Route[] {
  const change = (method: "put" | "delete", id: string, summary: string) =>
    route({
      id,
      method,
      path: "/api/briefings/{id}/ticks/{action}",
      summary,
      responses: { 204: ["The next briefing will know"], 404: ["No such action is open"] },
      handle: async ({ id, params }) =>
        (await boxesOf(engine, id)).set(params.action ?? "", method === "put"),
    });

  return [
    route({
      id: "listTicks",
      method: "get",
      path: "/api/briefings/{id}/ticks",
      summary: "The actions of a briefing's mailbox that can be ticked off, and those that are",
      responses: { 200: ["Their ids", schemas.Ticks] },
      handle: async ({ id }) => schemas.Ticks.parse(await boxesOf(engine, id)),
    }),
    change("put", "tickAction", "Tick an action off"),
    change("delete", "untickAction", "Take a tick back, until the next briefing"),
  ];
}

/** The routes of Briefler's API. An analysis is a run of the briefing, under the same id. */
function routes(host: Host, hasMailbox: boolean): Route[] {
  const { engine } = host;

  async function start(request: schemas.AnalysisRequest): Promise<string> {
    if (!hasMailbox) {
      throw new RunError("not_found", "This server has no mailbox. Start it with --mail.");
    }
    return (await host.start(NAME, request, { id: randomUUID() })).id;
  }

  return [
    route({
      id: "analyseMail",
      method: "post",
      path: "/api/flows/gmail-read",
      summary: "Brief on the server's mailbox, and wait for the result",
      body: schemas.AnalysisRequest,
      responses: {
        200: ["The briefing", AnalysisResponse],
        400: INVALID,
        500: ["The run failed", BrieflerError],
      },
      errorBody: brieflerError("body"),
      async handle({ request, body }) {
        const id = await start(body);
        await host.follow(id, { signal: request.signal });

        const run = await engine.get(id);
        if (run.status === "completed") return analysisOf(engine, id);
        if (isWorking(run)) {
          const message = `The server is stopping. The analysis ${id} goes on when it is back.`;
          throw new RunError("unavailable", message);
        }
        const message = `The analysis ${id} failed.`;
        return Response.json(
          { error: "InternalServerError", message, details: whyNot(run).message },
          { status: 500 },
        );
      },
    }),

    route({
      id: "streamMailAnalysis",
      method: "get",
      path: "/api/flows/gmail-read/stream",
      summary: "Brief on the server's mailbox, with progress as server-sent events",
      query: schemas.AnalysisQuery,
      responses: {
        200: ["`progress` events, then `complete` or `error`", "text/event-stream"],
        204: ["`Last-Event-ID` says that the last event was seen"],
        400: INVALID,
      },
      errorBody: brieflerError("query"),
      async handle({ request: { method, headers }, query, events }) {
        // Link checkers and browsers that look ahead have not asked for a run.
        if (method === "HEAD" || headers.get("sec-purpose"))
          return new Response(null, { status: 204 });

        // A link in a mail, or in a document served here, does not count as another site's.
        if ((headers.get("sec-fetch-dest") ?? "empty") !== "empty") {
          throw new RunError("forbidden", "A link cannot start a briefing. Use an EventSource.");
        }

        // An EventSource reconnects by itself, and must not pay for a second briefing.
        const [, known, seen] =
          /^(.+)\/(\d{1,9}|end)$/.exec(headers.get("last-event-id") ?? "") ?? [];
        if (seen === "end") return new Response(null, { status: 204 });
        const id = known ? (await engine.get(known)).id : await start(query);
        const after = Number(seen ?? 0);

        return events(async (send, signal) => {
          await host.follow(id, { after, signal }, (entry) => {
            const status = progressOf(entry);
            if (!status) return;
            const data = JSON.stringify({ status, analysis_id: id });
            return send({ event: "progress", data, id: `${id}/${entry.seq}` });
          });

          const run = await engine.get(id);
          if (!isWorking(run)) await send({ ...(await lastFrame(engine, run)), id: `${id}/end` });
        });
      },
    }),

    route({
      id: "listAnalyses",
      method: "get",
      path: "/api/history",
      summary: "Completed briefings, newest first",
      query: schemas.HistoryQuery,
      responses: { 200: ["A page of them", schemas.History], 400: INVALID },
      errorBody: historyError,
      async handle({ query: { limit, offset } }) {
        const all = { runnable: NAME, status: "completed", limit: 2 ** 31 - 1 } as const;
        const runs = await engine.list(all);

        const items = [];
        for (const { id } of runs.slice(offset, offset + limit)) {
          const analysis = await analysisOf(engine, id).catch(nothingIfMissing);
          if (analysis) items.push(historyItem(analysis));
        }
        return { items, total: runs.length, limit, offset };
      },
    }),

    route({
      id: "getAnalysis",
      method: "get",
      path: "/api/history/{id}",
      summary: "One completed briefing",
      responses: { 200: ["The briefing", AnalysisResponse], 404: ["None", schemas.HistoryError] },
      errorBody: historyError,
      handle: ({ id }) => analysisOf(engine, id),
    }),
  ];
}

function isWorking({ status }: RunResult): boolean {
  return status === "queued" || status === "running";
}

function historyError(status: number, error: ErrorData, given: unknown): unknown {
  return status === 400 ? brieflerError("query")(status, error, given) : { detail: error.message };
}

async function analysisOf(engine: Engine, id: string): Promise<schemas.AnalysisResponse> {
  const missing = new RunError("not_found", `There is no completed analysis ${id}.`);
  const started = await engine.started(id);
  if (started.runnable !== NAME) throw missing;

  let last: Entry | undefined;
  for await (const entry of engine.events(id, { follow: false })) last = entry;

  const output = BriefingOutput.safeParse(last?.type === "run.ended" && last.data.output);
  const input = BriefingInput.safeParse(started.input);
  if (!last || !output.success || !input.success) throw missing;

  const { sender_emails, language, days } = input.data;
  return {
    analysis_id: id,
    ...output.data,
    parameters: { sender_emails, language, days },
    timestamp: new Date(last.at).toISOString(),
    execution_time_seconds: Math.round((last.at - started.at) / 10) / 100,
  };
}

function historyItem({ analysis_id, timestamp, parameters, result }: schemas.AnalysisResponse) {
  const { sender_emails, language, days } = parameters;
  const start = [...result].slice(0, PREVIEW_CHARS).join("");
  const preview = start === result ? result : `${start}...`;
  return { analysis_id, timestamp, sender_count: sender_emails.length, language, days, preview };
}

function progressOf({ type, data }: Entry): string | undefined {
  if (type === "run.started") return "Queued";
  if (type !== "step.started") return undefined;
  return data.kind === "ask" ? "Summarising a mail" : STAGES.get(data.name);
}

function whyNot(run: RunResult): ErrorData {
  return "error" in run ? run.error : { code: run.status, message: `It is ${run.status}.` };
}

async function lastFrame(engine: Engine, run: RunResult): Promise<ServerEvent> {
  if (run.status === "completed") {
    const fields = Object.entries(await analysisOf(engine, run.id));
    const data = Object.fromEntries(fields.filter(([, value]) => value !== null));
    return { event: "complete", data: JSON.stringify(data) };
  }

  const { code, message } = whyNot(run);
  const data = { error: schemas.errorName(code), message, analysis_id: run.id };
  return { event: "error", data: JSON.stringify(data) };
}
