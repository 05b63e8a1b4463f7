import { type Context, type Runnable, workflow } from "../../api.js";
import { checkAmount, checkOptions, setupError } from "../../kit.js";
import { conduct, open } from "./controller.js";
import { briefOf, limitsOf } from "./defaults.js";
import type { ModelFacts } from "./models.js";
import { anglesOn } from "./plan/analysis.js";
import { firstDesign } from "./plan/design.js";
import { fitToLimits } from "./plan/strategy.js";
import { firstAngles, firstPlan } from "./planner.js";
import { type BriefInput, BriefRequest } from "./schemas/brief.js";
import { FinalOutput } from "./schemas/output.js";
import { Plan, STAGES } from "./schemas/work.js";
import type { Session } from "./session.js";
import type { ResearchOptions, ResearchWorker } from "./types.js";
import { citationFormatter } from "./workers/citations.js";
import { editor } from "./workers/editor.js";
import { factChecker } from "./workers/fact-checker.js";
import { pageReader } from "./workers/pages.js";
import { documentSearch, onlineSearch } from "./workers/search.js";
import { seoOptimizer } from "./workers/seo.js";
import { chosenKinds, searchLines } from "./workers/services.js";
import { synthesizer } from "./workers/synthesizer.js";
import { writer } from "./workers/writer.js";

const OPTIONS = {
  docs: true,
  ownFiles: true,
  sources: true,
  feeds: true,
  model: true,
  cheapModel: true,
  judge: true,
  reviewPlan: true,
  workers: true,
  keys: true,
  baseUrls: true,
  contact: true,
  allowPrivate: true,
  retryWaitSeconds: true,
} as const;

const LEAST_TIMEOUT_SECONDS = 10;

/**
 * A workflow that turns a brief into a cited text. Folders and services are fixed here, so a
 * run's input cannot choose others.
 *
 * @example
 * const run = await engine.run(research({ docs: ["./notes"] }), { topic: "Heat pumps in winter" });
 * if (run.status === "completed") console.log(run.output.article.content);
 */
export function research(options: ResearchOptions = {}): Runnable<BriefInput, FinalOutput> {
  return workflow({
    name: "research",
    description: "Researches a topic and writes a text in which every citation is checked",
    input: BriefRequest,
    output: FinalOutput,
    run: inSession(options, conduct),
  });
}

/**
 * A workflow that stops at the plan, after one model call for its sub-topics.
 *
 * @example
 * await engine.run(researchPlan(), { topic: "Heat pumps in winter" });
 */
export function researchPlan(options: ResearchOptions = {}): Runnable<BriefInput, Plan> {
  return workflow({
    name: "research-plan",
    input: BriefRequest,
    output: Plan,
    run: inSession(options, async (session) => {
      return (await firstPlan(session, await firstAngles(session))).plan;
    }),
  });
}

/** The plan for a brief, with no model call. Its only sub-topics are the key points. */
export function estimateResearch(
  request: BriefRequest,
  options: ResearchOptions = {},
  model: ModelFacts = { id: "unknown", price: null },
): Plan {
  const models = { main: model };
  const { workers } = hiring(options)();
  const staff = { brief: briefOf(request, models), options, workers, entails: !options.judge };
  const design = firstDesign(staff.brief, anglesOn(staff.brief, request.key_points));
  const briefId = request.request_id ?? "";
  return fitToLimits(design, { staff, models, left: limitsOf(request, models), briefId, round: 1 })
    .plan;
}

function inSession<Output>(options: ResearchOptions, work: (session: Session) => Promise<Output>) {
  const hire = hiring(options);

  return async (ctx: Context, request: BriefRequest): Promise<Output> => {
    const { workers, close } = hire();
    try {
      return await work(await open(ctx, request, { options, workers }));
    } finally {
      close();
    }
  };
}

/** Checks the options once, and gives a function that sets up the workers of one run. */
function hiring(options: ResearchOptions) {
  checkOptions("research()", options, OPTIONS);
  const { docs = [], workers: added = [] } = options;
  if (chosenKinds(options)?.length === 0 && !added.some(({ phase }) => phase === "research")) {
    throw setupError("There is nothing to search. Name a source, or add a research worker.");
  }
  checkAmount("retryWaitSeconds", options.retryWaitSeconds);
  added.forEach(checkWorker);

  const lines = searchLines(options);
  const read = pageReader(options);
  const online = (["web", "news", "academic"] as const).map((kind) =>
    onlineSearch(kind, lines[kind], read),
  );
  const checker = factChecker(options.judge);
  const rest = [synthesizer, writer, editor, checker, seoOptimizer, citationFormatter];

  return () => {
    const documents = documentSearch(docs, options.ownFiles);
    const all = [documents, ...online, ...rest, ...added];
    const workers = new Map(all.map((worker) => [worker.id, worker]));
    return { workers, close: documents.close };
  };
}

function checkWorker(worker: ResearchWorker): void {
  const { id, phase, run, timeoutSeconds = LEAST_TIMEOUT_SECONDS } = worker;
  if (!id || typeof run !== "function" || !STAGES.includes(phase)) {
    throw setupError(`A worker needs an id, a run function, and a phase: ${STAGES.join(", ")}.`);
  }
  if (!(timeoutSeconds >= LEAST_TIMEOUT_SECONDS)) {
    throw setupError(`timeoutSeconds of "${id}" must be at least ${LEAST_TIMEOUT_SECONDS}.`);
  }
}
