// Stands in for a project's Python:
//   surety run examples/crew/jsonc --tools examples/crew/tools.ts
import { tool } from "surety";
import type { GuardrailResult, TaskAnswer } from "surety/crew";
import { z } from "zod";

const words = (text: string) => text.trim().split(/\s+/).length;

export const wordCount = tool({
  name: "word_count",
  description: "Count the words of a text",
  input: z.object({ text: z.string() }),
  onCrash: "retry",
  run: (_ctx, { text }) => words(text),
});

export function shortEnough({ raw }: TaskAnswer): GuardrailResult {
  return words(raw) <= 12 ? [true] : [false, "Use at most 12 words."];
}
