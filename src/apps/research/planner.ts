import { messageOf } from "../../kit.js";
import { eachLimit, endsTheRun } from "./limits.js";
import { type Angle, anglesOn, askAngles, type Wishes } from "./plan/analysis.js";
import { type Design, firstDesign } from "./plan/design.js";
import { type Fitted, fitToLimits } from "./plan/strategy.js";
import { forecast } from "./render/plan.js";
import type { Session } from "./session.js";
import type { Evaluation } from "./supervisor.js";

/** Of what is left, planning may use this much. */
const PLANNING_SHARE = 0.15;

/** Planning never fails: without the model, the topic and key points are searched as they are. */
export async function modelAngles(session: Session, gap?: Omit<Wishes, "model">) {
  const { ctx, brief, staff } = session;
  const budget = eachLimit(await session.left(), (left) => left * PLANNING_SHARE);

  try {
    const model = staff.options.model;
    return await ctx.scope("planner", { budget }, (ctx) =>
      askAngles(ctx, brief, { model, ...gap }),
    );
  } catch (error) {
    if (endsTheRun(error)) throw error;
    session.warn(`The plan has no sub-topics from the model: ${messageOf(error)}`);
    return [];
  }
}

export async function firstAngles(session: Session): Promise<Angle[]> {
  await session.enter("planning");
  const { brief } = session;
  return [...anglesOn(brief, brief.key_points), ...(await modelAngles(session))];
}

/** After a failure, what has been read and outlined is not done again. */
export function firstPlan(session: Session, angles: Angle[]): Promise<Fitted> {
  const design = firstDesign(session.brief, angles);
  if (session.library.sources.length > 0) design.sources = 0;
  return fitted(session, { ...design, outlines: !session.outline });
}

/** A plan aimed at the gaps alone. Workers that failed are not counted on again. */
export async function nextPlan(session: Session, evaluation: Evaluation, earlier: Fitted[]) {
  await session.enter("re_planning");
  const { brief, outputs, staff } = session;
  const { orders, gaps, sourcesLacking } = evaluation;

  const tried = earlier.flatMap(({ design }) => design.angles.map(({ query }) => query));
  const headings = orders.map(({ heading }) => heading);
  const lacking = `${gaps.join(" ")} These sections need more: ${headings.join("; ")}.`;
  const asked = await modelAngles(session, { lacking, tried });
  const fresh = asked.filter(({ query }) => !tried.includes(query));

  const words = orders.reduce((sum, order) => sum + order.words, 0);
  const failed = outputs.filter(({ success }) => !success).map(({ worker_id }) => worker_id);

  return fitted(session, {
    depth: brief.research_depth,
    angles: fresh.length > 0 ? fresh : anglesOn(brief, headings.slice(0, 3)),
    searchesTopic: false,
    sources: Math.ceil(1.4 * Math.max(sourcesLacking, words / 300)),
    outlines: false,
    words,
    orders,
    dropped: failed.filter((id) => staff.workers.get(id)?.priority !== "high"),
    cheap: [],
  });
}

async function fitted(session: Session, design: Design): Promise<Fitted> {
  const { staff, opening, round } = session;
  const setting = { staff, models: opening.models, briefId: opening.requestId, round: round + 1 };

  const { plan } = fitToLimits(design, { ...setting, left: {} });
  const { total_steps: steps, estimated_total_cost: estimated_cost, sub_topics } = plan;
  const details = { steps, estimated_cost, sub_topics };
  session.record({ agent_name: "planner", action: "create_plan", details });

  await session.enter("strategy");
  return fitToLimits(design, { ...setting, left: await session.left() });
}

/** Makes a plan the current one. */
export function adopt(session: Session, fitted: Fitted): void {
  const { plan, saved } = fitted;
  session.round++;
  for (const message of plan.optimization_notes) session.tell(message);
  session.ctx.note({ message: forecast(fitted, session.round, session.opening.models.main) });

  const details = { parallelized: plan.parallel_steps, cost_saved: saved, plan };
  session.record({ agent_name: "strategy", action: "optimize_plan", details });
}
