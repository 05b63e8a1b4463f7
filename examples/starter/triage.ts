import { quoted, workflow } from "surety";
import { z } from "zod";

export const Ticket = z.object({
  kind: z.enum(["bug", "question", "billing"]),
  quote: z.string().describe("the sentence that says what is wrong, copied exactly"),
});

// Each ctx call is recorded, so a run that stops goes on without paying twice.
export default workflow({
  name: "triage",
  input: z.string().describe("A customer's message"),
  async run(ctx, message) {
    const ticket = await ctx.ask({
      name: "sort",
      instructions: "Sort this message from a customer.",
      prompt: message,
      output: Ticket,
      checks: [quoted("quote")],
    });

    if (ticket.kind !== "billing") return { ...ticket, refund: false };

    const refund = await ctx.human({ question: "Refund it?", show: ticket, output: z.boolean() });
    return { ...ticket, refund };
  },
});
