import type { Plan } from "../schemas/work.js";
import { dollars, duration } from "./figures.js";

export function planText(plan: Plan): string {
  const estimate = (usd: number | null, seconds: number) => `${dollars(usd)}, ${duration(seconds)}`;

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
