// The server under test, in a process of its own so that its memory can be told apart.
import { serve } from "@hono/node-server";
import { workflow } from "surety";
import { createHandler } from "surety/server";
import { z } from "zod";
import { peakMegabytes } from "../support.js";

const Verdict = z.object({ label: z.string(), score: z.int() });
const judge = (ctx, at) => ctx.ask({ name: "judge", prompt: `Judge item ${at}.`, output: Verdict });
const upTo = (count) => [...Array(count).keys()];

function mapping(name, step, concurrency) {
  const run = async (ctx, count) =>
    (await ctx.map("items", upTo(count), step, { concurrency })).length;
  return workflow({ name, input: z.int(), run });
}

const runnables = [
  mapping("in-turn", judge, 1),
  mapping("asks", judge, 32),
  mapping("steps", (ctx, at) => ctx.step("square", at, () => at * at), 32),
];

const [store, concurrency] = process.argv.slice(2);
const serverOptions = { keepAliveTimeout: 75_000 };
const model = "openai/gpt-4o-mini";
const fetch = createHandler({ runnables, store, model, concurrency: +concurrency, token: "" });
serve(
  { fetch, port: 0, hostname: "127.0.0.1", overrideGlobalObjects: false, serverOptions },
  process.send.bind(process),
);

process.on("message", () => {
  const { user, system } = process.cpuUsage();
  process.send({ peak: peakMegabytes(), cpuMs: (user + system) / 1000 });
});
process.on("disconnect", () => process.exit());
