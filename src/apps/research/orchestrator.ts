import { type Budget, type Context, RunError } from "../../api.js";
import { messageOf, plural } from "../../kit.js";
import { vet } from "./check/quotes.js";
import { withinDocuments } from "./defaults.js";
import { sentencesOf } from "./draft.js";
import { evidenceById } from "./library.js";
import { eachLimit, isLimit, reasonOf, UNITS } from "./limits.js";
import type { Stride } from "./plan/design.js";
import { estimateOf, total } from "./plan/estimate.js";
import type { Fitted } from "./plan/strategy.js";
import { type PlanStep, Task } from "./schemas/work.js";
import { type Session, totals } from "./session.js";
import { type Job, runTask, type TaskResult } from "./task.js";
import type { Draft, ResearchWorker } from "./types.js";
import { withExtracts } from "./workers/extracts.js";
import { checkedByCode } from "./workers/fact-checker.js";
import { capitalised, outlineOf } from "./workers/synthesizer.js";

const TASKS_AT_ONCE = 5;
const PRIORITIES = ["high", "medium", "low"];
/** Later essential work has its estimate held back, with this much to spare. */
const SPARE = 1.3;

/** Carries out a plan. It gives an error if there is nothing to show for it. */
export async function execute(session: Session, fitted: Fitted): Promise<RunError | undefined> {
  const { strides, design } = fitted;
  const problems: string[] = [];

  for (const [index, stride] of strides.entries()) {
    if (stride.phase !== "research" && session.library.sources.length === 0) {
      return nothing(session, "no_sources", "No source on the topic was found", problems);
    }
    if (stride.phase === "writing") {
      const sections = design.angles.map(({ subject, query }) => {
        return { heading: capitalised(subject), focus: query };
      });
      session.outline ??= outlineOf(session.brief, sections);
    }

    const outcomes = await runStep(session, fitted, index);
    problems.push(...outcomes.flatMap(({ output }) => output.error ?? output.warnings));
    if (stride.phase === "research" && session.round === 1) aimWithinDocuments(session, stride);
    if (stride.phase !== "writing") continue;

    // A model that is down may be back soon, so the run fails and can be resumed.
    const outage = outcomes.find(({ error }) => error && !isLimit(error));
    if (outage && !session.draft?.sections.length) {
      const { code = "error" } = outage.error as Partial<RunError>;
      return new RunError(code, `No article was written: ${messageOf(outage.error)}`);
    }
    if (session.round === 1) quoteWhatIsMissing(session);
  }

  if (session.draft) {
    const checked = checkedByCode(session.draft, session.library.sources);
    session.removed += citedIn(session.draft) - citedIn(checked);
    session.draft = checked;
    if (session.round === 1) quoteWhatIsMissing(session);
  }
  if (session.draft?.sections.length) return undefined;
  return nothing(session, "no_article", "The sources hold no sentence to cite", []);
}

function aimWithinDocuments(session: Session, { workers }: Stride): void {
  const { brief, library, opening } = session;
  if (library.sources.length === 0 || workers.some(({ id }) => id !== "document_search")) return;

  const aim = withinDocuments(opening.request, brief, library.sources);
  if (aim.target_length === brief.target_length && aim.min_sources === brief.min_sources) return;

  session.staff.brief = { ...brief, ...aim };
  const sources = plural(aim.min_sources, "source");
  session.tell(`To fit the documents, the aim is ${aim.target_length} words from ${sources}.`);
}

function nothing({ limitReached }: Session, code: string, what: string, why: string[]): RunError {
  const reasons = [...new Set(why)].slice(0, 5).map((reason) => `\n  ${reason}`);
  const message = `${what}${limitReached ? " within the limits" : ""}, so nothing was written.`;
  return new RunError(limitReached ? "budget" : code, message + reasons.join(""));
}

function citedIn({ sections }: Draft): number {
  return sentencesOf(sections).filter(({ citation }) => citation).length;
}

function quoteWhatIsMissing(session: Session): void {
  if (!session.outline) return;
  const written = session.draft?.sections.map(({ heading }) => heading) ?? [];
  session.draft = vetted(session, withExtracts(session.knowledge, session.outline));

  for (const { heading } of session.draft.sections) {
    if (written.includes(heading)) continue;
    session.warn(`The model did not write "${heading}", so the section only quotes its sources.`);
    session.quoted.add(heading);
  }
}

function vetted({ library, brief }: Session, draft: Draft, before?: Draft): Draft {
  return vet(draft, { evidence: evidenceById(library.sources), topic: brief.topic, before });
}

async function runStep(session: Session, fitted: Fitted, index: number): Promise<TaskResult[]> {
  const stride = fitted.strides[index] as Stride;
  const step = fitted.plan.steps[index] as PlanStep;
  const { step_id, worker_ids: workers } = step;

  const spent = await session.meter(stride.phase);
  const details = { step_id, workers };
  session.record({ agent_name: "orchestrator", action: "execute_step", details, ...totals(spent) });

  const rank = ({ priority = "medium" }: ResearchWorker) => PRIORITIES.indexOf(priority);
  const groups = stride.parallel
    ? [stride.workers.toSorted((a, b) => rank(a) - rank(b))]
    : stride.workers.map((worker) => [worker]);

  const outcomes: TaskResult[] = [];
  for (const [place, group] of groups.entries()) {
    const later = [
      ...groups.slice(place + 1),
      ...fitted.strides.slice(index + 1).map((one) => one.workers),
    ];
    const allowance = await allowanceFor(session, fitted, stride, later.flat());

    const jobs = group.flatMap((worker) => {
      const task = taskFor(session, fitted, step, worker);
      if (canAfford(session, fitted, worker, allowance)) return [{ task, worker, allowance }];

      session.record({ agent_name: "orchestrator", action: "skip_task", details: { task } });
      session.warn(`${worker.id} was skipped, to stay within the limits.`);
      return [];
    });

    const done = await runTogether(session, stride.phase, jobs, allowance);
    for (const outcome of done) takeIn(session, outcome);
    outcomes.push(...done);
  }

  session.record({ agent_name: "orchestrator", action: "finish_step", details: { step_id } });
  return outcomes;
}

/** Tasks share the money, and each has its own clock. */
async function runTogether(session: Session, name: string, jobs: Job[], { usd, tokens }: Budget) {
  const { ctx } = session;
  const budget = eachLimit({ usd, tokens }, (amount) => amount);
  const run = (ctx: Context, job: Job) => runTask(ctx, session, job);

  const [only, second] = jobs;
  if (second) return ctx.map(name, jobs, run, { concurrency: TASKS_AT_ONCE, budget });
  return only ? [await ctx.scope(name, { budget }, (ctx) => run(ctx, only))] : [];
}

/** What is left, less what is held back so that the text still gets written and checked. */
async function allowanceFor(
  session: Session,
  { design }: Fitted,
  { phase }: Stride,
  later: ResearchWorker[],
) {
  const essential = later.filter(({ priority }) => priority === "high");
  const held = total(essential.map((worker) => estimateOf(worker, design, session.opening.models)));
  const mostHeld = phase === "writing" ? 0.3 : 0.7;

  return eachLimit(await session.left(), (left, unit) => {
    return left - Math.min(held[unit] * SPARE, left * mostHeld);
  });
}

function canAfford(session: Session, { design }: Fitted, worker: ResearchWorker, left: Budget) {
  if (worker.priority === "high" || worker.phase !== "quality") return true;
  const estimate = estimateOf(worker, design, session.opening.models);
  return UNITS.every((unit) => estimate[unit] <= (left[unit] ?? Number.POSITIVE_INFINITY));
}

function taskFor(session: Session, { plan }: Fitted, step: PlanStep, worker: ResearchWorker): Task {
  return Task.parse({
    task_id: `task_${String(++session.tasksBegun).padStart(3, "0")}`,
    worker_id: worker.id,
    step_id: step.step_id,
    plan_id: plan.plan_id,
    priority: worker.priority,
    input_data: step.parameters[worker.id],
    timeout_seconds: worker.timeoutSeconds ?? null,
  });
}

function takeIn(session: Session, { output, result, error }: TaskResult): void {
  const id = output.worker_id;
  session.outputs.push(output);
  for (const warning of output.warnings) session.warn(warning);

  if (result?.cutShort || isLimit(error)) {
    session.limitReached = true;
    session.warn(`${id} was stopped by a limit on money or time.`);
  } else if (!result) {
    session.warn(`${id} failed: ${reasonOf(error)}`);
  }
  if (!result) return;

  session.library.add(result.sources ?? []);
  Object.assign(session.references, result.references);
  if (result.outline) {
    session.outline = outlineOf(session.brief, result.outline.sections, result.outline.title);
  }
  if (result.draft) {
    // Only the fact checker gives verdicts.
    const before =
      id === "fact_checker" ? undefined : (session.draft ?? { title: "", sections: [] });
    session.draft = vetted(session, result.draft, before);
  }
}
