// surety run examples/report.ts --input topic="heat pumps"
import { workflow } from "surety";
import { z } from "zod";

export default workflow({
  name: "report",
  input: z.object({
    topic: z.string(),
    review: z.boolean().default(false).describe("Show the report to a person first"),
  }),

  async run(ctx, { topic, review }) {
    const { questions } = await ctx.ask({
      name: "plan",
      prompt: `List the questions that a newcomer has about ${topic}.`,
      output: z.object({ questions: z.array(z.string()).min(1).max(3) }),
    });
    const notes = await ctx.map("notes", questions, (ctx, prompt) => ctx.ask({ prompt }));
    const text = await ctx.ask({ name: "write", prompt: ["Write a short report.", ...notes] });

    if (!review) return { text, approved: false };

    const approved = await ctx.human({ question: "Publish?", show: text, output: z.boolean() });
    return { text, approved };
  },
});
