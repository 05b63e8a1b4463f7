import { formatDuration, formatUsd } from "../../../kit.js";
import { type ModelFacts, runsHere } from "../models.js";
import type { Fitted } from "../plan/strategy.js";
import type { Plan } from "../schemas/work.js";

const PLACES: Record<string, string> = {
  document_search: "your documents",
  web_search: "the web",
  news_search: "news",
  academic_search: "papers",
};

/** What a round is about to do, and what to expect of it. */
export function forecast({ plan, design }: Fitted, round: number, model: ModelFacts): string {
  const searchers = plan.steps.find(({ phase }) => phase === "research")?.worker_ids ?? [];
  const places = new Intl.ListFormat("en-GB").format(searchers.map((id) => PLACES[id] ?? id));
  const work = [
    ...(places ? [`search ${places}`] : []),
    `write about ${design.words}${round > 1 ? " more" : ""} words`,
    "check them",
  ];
  return `Round ${round}: ${work.join(", ")}. ${expectation(plan, model)}`;
}

function expectation(plan: Plan, model: ModelFacts): string {
  const { estimated_total_cost: usd, estimated_total_time: seconds } = plan;
  if (!runsHere(model))
    return `Estimate: ${formatDuration(seconds * 1000)}${usd ? `, ${formatUsd(usd)}` : ""}.`;

  const minutes = (times: number) => Math.ceil((seconds * times) / 60);
  return `On ${model.id} this may take ${minutes(0.5)} to ${minutes(4)} minutes.`;
}

export function planText(plan: Plan): string {
  const estimate = (usd: number | null, seconds: number) =>
    `${formatUsd(usd)}, ${formatDuration(seconds * 1000)}`;

  const steps = plan.steps.map((step, index) => {
    const workers = step.worker_ids.join(step.execution_mode === "parallel" ? " + " : ", then ");
    const cost = estimate(step.estimated_cost, step.estimated_time_seconds);
    return `${index + 1}. ${step.description}: ${workers} (${cost})`;
  });

  return [
    `Complexity: ${plan.complexity_score}`,
    ...(plan.sub_topics.length > 0 ? [`Sub-topics: ${plan.sub_topics.join("; ")}`] : []),
    "",
    ...steps,
    "",
    `Estimate for one round: ${estimate(plan.estimated_total_cost, plan.estimated_total_time)}`,
    ...plan.optimization_notes,
  ].join("\n");
}
