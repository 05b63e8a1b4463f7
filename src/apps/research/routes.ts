import { randomBytes } from "node:crypto";
import { z } from "zod";
import {
  type Entry,
  type ErrorData,
  RunError,
  type RunResult,
  type RunStatus,
  type RunSummary,
} from "../../api.js";
import { describeIssues } from "../../kit.js";
import { type App, type Host, type Route, route } from "../app.js";
import { validateBrief } from "./brief.js";
import { timeStamp } from "./controller.js";
import { researchHtml } from "./render/html.js";
import { estimateResearch, research } from "./research.js";
import { ErrorResult, Execution, Metrics, Progress, Validation } from "./route-schemas.js";
import { BriefRequest } from "./schemas/brief.js";
import { FinalOutput } from "./schemas/output.js";
import { researchState } from "./state.js";
import type { ResearchOptions } from "./types.js";

const NAME = "research";
const RUNS_IN_METRICS = 10_000;

export function researchApp(options: ResearchOptions | undefined): App {
  return {
    name: "AutoResearch",
    runnable: options && research(options),
    hasOwnData: true,
    routes: (host) => routes(host, options),
    document(output) {
      const { data } = FinalOutput.safeParse(output);
      return data && researchHtml(data);
    },
  };
}

/** The routes of AutoResearch's API. An execution is a run of the research writer. */
function routes(host: Host, options: ResearchOptions | undefined): Route[] {
  const { engine } = host;

  function checkBrief(body: unknown) {
    if (!options) throw new RunError("not_found", "This server does not serve research.");
    return validateBrief(body);
  }

  /** These routes must not read or cancel a run of another kind. */
  async function execution(id: string): Promise<RunResult> {
    if ((await engine.started(id)).runnable === NAME) return engine.get(id);
    throw new RunError("not_found", `There is no research execution ${id}.`);
  }

  async function trailOf(id: string): Promise<Entry[]> {
    const entries: Entry[] = [];
    for await (const entry of engine.events(id, { follow: false })) {
      if (!entry.type.startsWith("step.")) entries.push(entry);
    }
    return entries;
  }

  return [
    route({
      id: "startResearch",
      method: "post",
      path: "/v1/research",
      summary: "Start researching a brief",
      uncheckedBody: BriefRequest,
      responses: { 202: ["It is queued", Execution], 429: ["The queue is full"] },
      async handle({ body }) {
        const checked = checkBrief(body);
        if (!checked.valid) {
          const errors = checked.details.map(({ field, rule }) => ({
            path: field,
            rule: "brief",
            message: rule,
          }));
          const message = `The request is not valid: ${describeIssues(errors)}`;
          throw new RunError("invalid_input", message, { details: { errors } });
        }

        // Two can start in one second.
        const id = `exec_${timeStamp()}_${randomBytes(4).toString("hex")}`;
        const run = await host.start(NAME, checked.request, { id });
        return { ...executionOf(run), warnings: checked.warnings };
      },
    }),

    route({
      id: "getResearch",
      method: "get",
      path: "/v1/research/{id}",
      summary: "How far an execution has come",
      responses: { 200: ["Its progress", Progress] },
      async handle({ id }) {
        const run = await execution(id);
        const state = researchState(await trailOf(id));
        const { current_phase = "initialized", progress = 0, iteration_count = 0 } = state ?? {};
        const { usd, inputTokens, outputTokens } = run.usage;

        const metrics = {
          total_cost: usd,
          total_tokens: inputTokens + outputTokens,
          iteration_count,
        };
        const { errors = [], warnings = [] } = state ?? {};
        const figures = { current_phase, progress, metrics, errors, warnings };
        return { ...executionOf(run), ...figures, state: state ?? null };
      },
    }),

    route({
      id: "getResearchResult",
      method: "get",
      path: "/v1/research/{id}/result",
      summary: "An execution's article, or why there is none",
      responses: {
        200: ["The article, with its sources and scores", FinalOutput],
        202: ["It has not ended yet", Execution],
        409: ["It failed or was cancelled", ErrorResult],
      },
      async handle({ id }) {
        const run = await execution(id);
        if (run.status === "completed") return run.output;
        if (!("error" in run)) return Response.json(executionOf(run), { status: 202 });

        return Response.json(failureOf(run, await trailOf(id)), { status: 409 });
      },
    }),

    route({
      id: "cancelResearch",
      method: "delete",
      path: "/v1/research/{id}",
      summary: "Cancel an execution. One that has ended stays as it is",
      responses: { 200: ["Its status now", Execution] },
      handle: async ({ id }) => executionOf(await engine.cancel((await execution(id)).id)),
    }),

    route({
      id: "validateBrief",
      method: "post",
      path: "/v1/validate",
      summary: "Check a brief and estimate it, with no model call",
      uncheckedBody: BriefRequest,
      responses: { 200: ["Its faults, or its plan", Validation] },
      async handle({ body }) {
        const checked = checkBrief(body);
        if (!checked.valid) return { valid: false, errors: checked.details, warnings: [] };

        const plan = estimateResearch(checked.request, options, await host.model());
        const estimates = {
          estimated_cost: plan.estimated_total_cost,
          estimated_time_seconds: plan.estimated_total_time,
        };
        return { valid: true, errors: [], warnings: checked.warnings, ...estimates, plan };
      },
    }),

    route({
      id: "getResearchHealth",
      method: "get",
      path: "/v1/health",
      summary: "Whether the process is alive",
      open: true,
      responses: {
        200: ["It is", z.object({ status: z.literal("healthy"), timestamp: z.iso.datetime() })],
      },
      handle: () => ({ status: "healthy", timestamp: new Date().toISOString() }),
    }),

    route({
      id: "getResearchMetrics",
      method: "get",
      path: "/v1/metrics",
      summary: "Totals over the newest 10,000 executions",
      responses: { 200: ["The totals", Metrics] },
      handle: async () => metricsOf(await engine.list({ runnable: NAME, limit: RUNS_IN_METRICS })),
    }),
  ];
}

function statusName(status: RunStatus) {
  return status === "running" || status === "waiting" ? "processing" : status;
}

function executionOf(run: RunResult): z.output<typeof Execution> {
  const isPartial = run.status === "completed" && Object(run.output).status === "partial";
  return { execution_id: run.id, status: isPartial ? "partial" : statusName(run.status) };
}

function failureOf(
  run: RunResult & { error: ErrorData },
  trail: Entry[],
): z.output<typeof ErrorResult> {
  // The ending itself would turn the phase into "failed".
  const state = researchState(trail.filter(({ type }) => type !== "run.ended"));
  const { current_phase = "initialized", iteration_count = 0, all_tasks = [] } = state ?? {};

  return {
    ...executionOf(run),
    request_id: state?.brief.request_id ?? run.id,
    error_type: run.error.code,
    error_message: run.error.message,
    error_details: run.error.details ?? {},
    partial_output: null,
    failed_at_phase: current_phase,
    attempted_iterations: iteration_count,
    completed_tasks: all_tasks.filter(({ status }) => status === "completed").length,
    failed_at: new Date((trail.at(-1) as Entry).at).toISOString(),
  };
}

function metricsOf(runs: RunSummary[]): z.output<typeof Metrics> {
  const sum = (of: (run: RunSummary) => number) => runs.reduce((all, run) => all + of(run), 0);
  const by_status: Record<string, number> = {};
  for (const name of runs.map(({ status }) => statusName(status))) {
    by_status[name] = (by_status[name] ?? 0) + 1;
  }

  const { completed = 0, failed = 0 } = by_status;
  const took = sum((run) => (run.status === "completed" ? run.updatedAt - run.createdAt : 0));
  const isPriced = runs.every(({ usage }) => usage.usd !== null);
  return {
    total_executions: runs.length,
    by_status,
    success_rate: completed + failed > 0 ? completed / (completed + failed) : null,
    total_cost: isPriced ? Number(sum(({ usage }) => usage.usd ?? 0).toFixed(9)) : null,
    total_tokens: sum(({ usage }) => usage.inputTokens + usage.outputTokens),
    average_duration_seconds: completed > 0 ? took / completed / 1000 : null,
  };
}
