import type { Priority } from "./schemas.js";

export const PRIORITIES: Priority[] = ["high", "medium", "low"];

export function highest(items: { priority: Priority }[]): Priority {
  return PRIORITIES.find((level) => items.some(({ priority }) => priority === level)) ?? "low";
}
