// The workflow behind the stored runs in fixtures/. Changing what it asks would orphan them.
import { agent, tool, workflow } from "surety";
import { scripted } from "surety/testing";

const Plan = {
  title: "Plan",
  type: "object",
  properties: { parts: { type: "array", items: { type: "string" } } },
  required: ["parts"],
};
const look = tool({
  name: "look",
  input: { type: "object" },
  onCrash: "retry",
  run: () => "long ".repeat(400),
});
const reader = agent({ name: "reader", instructions: "Look, then answer.", tools: [look] });

export function report(publish) {
  const publishing = tool({ name: "publish", run: publish });
  return workflow({
    name: "report",
    async run(ctx, topic) {
      const logo = await ctx.step("logo", null, () => new Uint8Array([0, 1, 254]));
      const { parts } = await ctx.ask({ name: "plan", prompt: `Plan: ${topic}`, output: Plan });
      const read = (ctx, part) => ctx.run(reader, part);
      const found = await ctx.map("parts", parts, read, { budget: { usd: 1 } });
      ctx.note({ message: "Read" });
      const yes = await ctx.human({
        question: "Publish?",
        show: found,
        output: { type: "boolean" },
      });
      return { found, logo: [...logo], published: yes && (await ctx.run(publishing, found)) };
    },
  });
}

export function model() {
  const reading = ({ messages }) =>
    messages.length > 2 ? `About ${messages[1].content}` : scripted.call("look");
  return scripted(
    { plan: ["Not JSON", { parts: ["cost", "noise"] }], reader: reading },
    { price: { input: 1, output: 2 } },
  );
}
