import { agent, tool, workflow } from "surety";
import { replay, scripted } from "surety/testing";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { cutExport, flow, lastText, seeded, testEngine, turns } from "../support/scenes.js";

const Echo = z.object({ said: z.string() });

/** Replies depend only on the request, and arrive in a seeded order. */
function world(seed) {
  const random = seeded(seed);
  const effects = [];
  const delay = () => turns(Math.floor(random() * 12));

  const model = scripted(
    async (request) => {
      await delay();
      const prompt = request.messages.find(({ role }) => role === "user").content;
      const turn = request.messages.filter(({ role }) => role === "assistant").length;
      if (prompt.startsWith("never")) return "no JSON here";
      if (prompt.startsWith("slip") && turn === 0) return { heard: "the wrong field" };
      if (request.step === "worker" && turn === 0) {
        const toolCalls = ["a", "b"].map((key) => ({ name: "look", input: { key: prompt + key } }));
        return scripted.reply({ toolCalls });
      }
      return { said: request.step === "worker" ? lastText(request) : prompt };
    },
    { price: { input: 1, output: 1 } },
  );

  const look = tool({
    name: "look",
    onCrash: "retry",
    input: z.object({ key: z.string() }),
    run: (_ctx, { key }) => delay().then(() => key.toUpperCase()),
  });
  const send = tool({
    name: "send",
    input: z.string(),
    async run(_ctx, text) {
      effects.push(text);
      await delay();
      return "sent";
    },
  });
  const worker = agent({ name: "worker", tools: [look], output: Echo });
  const say = async (ctx, prompt) => (await ctx.ask({ prompt, output: Echo })).said;
  return { model, effects, send, worker, say, delay };
}

const scenes = {
  "nested maps and agents": ({ say, worker }) => {
    const inner = workflow({
      name: "inner",
      run: (ctx, word) => ctx.map("parts", [1, 2], (ctx, n) => say(ctx, `slip ${word}${n}`)),
    });
    return flow(async (ctx) => {
      const body = (ctx, word) => Promise.all([ctx.run(inner, word), ctx.run(worker, word)]);
      return ctx.map("words", ["x", "y", "z"], body, { concurrency: 2 });
    });
  },

  "races and arrays filled in the order of completion": ({ say, delay }) =>
    flow(async (ctx) => {
      const order = [];
      const branch = async (ctx, word) => {
        order.push(await say(ctx, word));
        await ctx.step("read", word, delay);
        order.push(await say(ctx, `${word} after ${order.length}`));
      };
      await ctx.map("branches", ["a", "b", "c", "d"], branch, { concurrency: 3 });
      const winner = await Promise.race(["p", "q", "q"].map((word) => say(ctx, word)));
      return say(ctx, `${order.join()} ${winner}`);
    }),

  "failures that are caught": ({ say }) =>
    flow(async (ctx) => {
      const body = (ctx, word) => say(ctx, word).then((said) => say(ctx, `${said} again`));
      const failed = await ctx
        .map("some", ["a", "never", "b", "c", "d"], body, { concurrency: 3 })
        .catch((error) => error.code);
      const thrown = await ctx
        .step("throws", null, () => Promise.reject(new Error("no luck")))
        .catch((error) => error.message);
      return say(ctx, `${failed} ${thrown}`);
    }),

  "pauses and side effects": ({ say, send }) =>
    flow(async (ctx) => {
      const approving = async (ctx, word) => {
        const draft = await say(ctx, word);
        const yes = await ctx.human({ question: "Send?", show: draft, output: z.boolean() });
        return yes ? ctx.run(send, draft) : "kept";
      };
      return Promise.all([ctx.map("drafts", ["a", "b"], approving), say(ctx, "slip meanwhile")]);
    }),
};

/** A person who says yes, and who finds that a tool in doubt did take effect. */
async function answerAll(engine, first) {
  let result = first;
  while (result.status === "waiting") {
    const [{ id, name }] = result.questions;
    await engine.answer(
      result.id,
      id,
      name.startsWith("in doubt") ? { action: "done", result: "sent" } : true,
    );
    result = await engine.resume(result.id);
  }
  return result;
}

async function finish(scene, seed, start) {
  const parts = world(seed);
  const runnable = scene(parts);
  const engine = testEngine({ model: parts.model, runnables: [runnable] });
  const result = await answerAll(engine, await start(engine, runnable));
  const jsonl = await engine.export(result.id);
  await engine.close();
  return { result, jsonl, runnable, ...parts };
}

const isTurn = ({ key }) => /turn-\d+$/.test(key);

describe.each(Object.entries(scenes))("%s", (name, scene) => {
  test.each([1, 2])("resumes from a cut after every entry (seed %i)", async (seed) => {
    const whole = await finish(scene, seed, (engine, runnable) => engine.run(runnable, null));
    expect(whole.result.status).toBe("completed");
    const length = whole.jsonl.split("\n").filter((line) => line.startsWith('{"seq"')).length;

    for (let count = 1; count < length; count++) {
      const cut = cutExport(whole.jsonl, count);
      const resumed = await finish(scene, seed * 1000 + count, async (engine) => {
        const { id } = await engine.import(cut.jsonl);
        return engine.resume(id);
      });
      expect(resumed.result, `cut at ${count}`).toMatchObject({ status: "completed" });

      // What was undecided at the cut may go another way, but nothing that was recorded may.
      const decided = cut.entries.some(({ data }) => data.input?.prompt?.includes(","));
      if (!name.startsWith("races") || decided) {
        expect(resumed.result.output, `cut at ${count}`).toEqual(whole.result.output);
      }

      const answered = cut.entries.filter((entry) => isTurn(entry) && entry.type === "step.ended");
      const after = resumed.jsonl
        .trim()
        .split("\n")
        .map(JSON.parse)
        .filter(({ seq }) => seq > cut.entries.at(-1).seq);
      const sent = after.filter((entry) => entry.type === "step.started" && isTurn(entry));
      expect(sent.filter(({ key }) => answered.some((done) => done.key === key))).toEqual([]);
      expect(resumed.model.requests).toHaveLength(sent.length);

      const paid = cut.entries.filter(({ data }) => data.reserved).length + sent.length;
      expect(resumed.result.usage.calls).toBe(paid);

      const begun = cut.entries
        .filter(({ data }) => data.name === "send")
        .map(({ data }) => data.input);
      expect(resumed.effects.filter((text) => begun.includes(text))).toEqual([]);

      if (count % 7 === 0) {
        expect(await replay(resumed.runnable, resumed.jsonl)).toEqual(resumed.result);
      }
    }
  });
});
