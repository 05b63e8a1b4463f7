import { workflow } from "surety";

export const STEPS = 3;

export default workflow({
  name: "steps",
  async run(ctx, name) {
    const replies = [];
    for (let step = 0; step < STEPS; step++) {
      const reply = await ctx.ask({ prompt: `${name}.${step} ${"prompt ".repeat(100)}` });
      replies.push(reply.split(" ")[0]);
    }
    return replies;
  },
});
