import type { Context, RunError } from "../../api.js";
import { briefWarnings } from "./brief.js";
import { briefOf, limitsOf } from "./defaults.js";
import { merge } from "./merger.js";
import { execute } from "./orchestrator.js";
import type { Staff } from "./plan/design.js";
import type { Fitted } from "./plan/strategy.js";
import { adopt, firstAngles, firstPlan, nextPlan } from "./planner.js";
import { reviewed } from "./review.js";
import type { BriefRequest } from "./schemas/brief.js";
import type { FinalOutput } from "./schemas/output.js";
import { Session } from "./session.js";
import { type Evaluation, evaluate } from "./supervisor.js";
import type { Draft } from "./types.js";

/** Another round must raise the score by this much to earn a third. */
const LEAST_GAIN = 0.002;

/** As AutoResearch's ids have it: `20270108_170000`. */
export function timeStamp(): string {
  return new Date().toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "_");
}

export async function open(
  ctx: Context,
  request: BriefRequest,
  hired: Omit<Staff, "brief" | "entails">,
): Promise<Session> {
  const ids = await ctx.step("start", null, ({ runId }) => {
    const stamp = timeStamp();
    return {
      executionId: runId.startsWith("exec_") ? runId : `exec_${stamp}`,
      requestId: request.request_id ?? `req_${stamp}_1`,
      // A run of format 1 has no such field.
      entails: true,
    };
  });

  const { model, cheapModel, judge } = hired.options;
  const models = {
    main: await ctx.model(model),
    cheap: cheapModel ? await ctx.model(cheapModel) : undefined,
    judge: judge ? await ctx.model(judge) : undefined,
  };

  const isFormat1 = !ids.entails;
  const staff = { ...hired, brief: briefOf(request, models), entails: !isFormat1 && !judge };
  const limits = limitsOf(request, models);
  const { usd = limits.usd } = await ctx.remaining();
  const dollarLimit = usd === undefined ? undefined : Math.min(usd, limits.usd ?? usd);
  const session = new Session(ctx, staff, {
    ...ids,
    isFormat1,
    request,
    models,
    limits,
    dollarLimit,
  });

  const details = { execution_id: ids.executionId, brief: staff.brief, limits };
  session.record({ agent_name: "controller", action: "initialize", phase: "initialized", details });
  if (Object.keys(limits).length > 0) ctx.note({ limits });
  for (const warning of briefWarnings(request)) session.warn(warning);
  return session;
}

export async function conduct(session: Session): Promise<FinalOutput> {
  const plans = [await firstRound(session)];
  let evaluation = await assess(session);

  while (evaluation.gaps.length > 0 && mayGoOn(session, evaluation)) {
    const next = await nextPlan(session, evaluation, plans);
    if (!next.fits) {
      session.warn("The limits on money and time leave no room for another round.");
      break;
    }
    adopt(session, next);
    plans.push(next);

    const before = { draft: session.draft, evaluation };
    session.draft = evaluation.kept;
    await session.enter("executing");
    const failure = await execute(session, next);
    if (!failure) evaluation = await assess(session);

    const gain = evaluation.scores.overall - before.evaluation.scores.overall;
    const closedGaps = before.evaluation.gaps.length - evaluation.gaps.length;
    if (failure || closedGaps < 0 || (gain < 0 && closedGaps === 0)) {
      session.notes.push(`Round ${session.round} did not improve the text, so it was set aside.`);
      session.draft = before.draft;
      evaluation = before.evaluation;
      break;
    }
    if (gain < LEAST_GAIN && closedGaps === 0) break;
  }

  for (const gap of evaluation.gaps) session.warn(gap);
  return merge(session, session.draft as Draft, evaluation);
}

async function firstRound(session: Session): Promise<Fitted> {
  const { ctx, staff } = session;
  const proposed = await firstAngles(session);
  const standing = [...session.warnings];
  const agreed = staff.options.reviewPlan ? await reviewed(session, proposed) : undefined;

  for (let tries = 1; ; tries++) {
    const fitted =
      (tries === 1 && agreed?.fitted) || (await firstPlan(session, agreed?.angles ?? proposed));
    adopt(session, fitted);

    await session.enter("executing");
    const failure = await execute(session, fitted);
    if (!failure) return fitted;

    await failUntilResumed(ctx, failure);
    session.startOver(standing);
  }
}

/**
 * Throws, except on a resume, when it returns so that the caller can try again. A plain `throw`
 * would fail every resume too, since the failed tasks that led to it are on record.
 */
async function failUntilResumed(ctx: Context, error: RunError): Promise<void> {
  let justNow = false;
  await ctx.step("no article", null, () => {
    justNow = true;
  });
  await ctx.step("give up", null, () => {
    if (justNow) throw error;
  });
}

async function assess(session: Session): Promise<Evaluation> {
  await session.enter("evaluating");
  const evaluation = evaluate(session.knowledge, session.draft as Draft, session.opening.isFormat1);
  const { scores, gaps } = evaluation;

  const details = {
    quality_score: scores.accuracy === null ? null : scores.overall,
    completeness_score: scores.completeness,
    should_continue: gaps.length > 0 && mayGoOn(session, evaluation),
    feedback: gaps.join(" ") || null,
  };
  session.record({ agent_name: "supervisor", action: "evaluate", details });
  return evaluation;
}

function mayGoOn({ round, brief, limitReached }: Session, { orders }: Evaluation): boolean {
  return round < brief.max_iterations && !limitReached && orders.length > 0;
}
