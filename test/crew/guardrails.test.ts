import { crew } from "surety/crew";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { desk, job, model, writer } from "./support.js";

const Score = z.object({ score: z.number().max(10) });
const without = (word) => (answer) =>
  answer.raw.includes(word) ? [false, `Drop ${word}`] : [true];
const ruling = (valid, feedback = null) => JSON.stringify({ valid, feedback });

describe("guardrails", () => {
  test("a retry keeps its context, and the new answer meets all of them again", async () => {
    const { to } = await desk({ second: ["has B", "has A", "clean"] });
    const second = job("second", { guardrails: [without("A"), without("B")] });
    const { raw } = await crew({ tasks: [job("first"), second] }).kickoff({}, { model });

    expect([raw, second.retryCount]).toEqual(["clean", 2]);
    expect(to("second")[1].all).toMatch(/<first done>[\s\S]*has B[\s\S]*Drop B/);
    expect(to("second")[2].all).toMatch(/<first done>[\s\S]*Drop A/);
  });

  test("each has its own allowance, and the one that runs out is named", async () => {
    const { calls } = await desk({ a: ["A", "B", "A", "B", "B"] });
    const noB = (answer) => without("B")(answer);
    const made = job("a", { guardrails: [without("A"), noB], guardrailMaxRetries: 2 });

    await expect(made.executeSync({ model })).rejects.toMatchObject({
      code: "check",
      message: "The guardrail noB of the task a turned down 3 answers. Last: Drop B",
    });
    expect(calls).toHaveLength(5);
  });

  test("a run that a guardrail stopped gets new answers when it is resumed", async () => {
    const { engine, calls } = await desk({ a: ["A", "A", "A", "clean"] });
    const { id, error } = await engine.run(
      job("a", { guardrail: without("A"), guardrailMaxRetries: 1 }),
      {},
    );

    expect([error.code, calls.length]).toEqual(["check", 2]);
    expect((await engine.resume(id)).output.raw).toBe("clean");
    expect(calls).toHaveLength(4);
  });

  test("each works on the result of the one before, and a list replaces the single one", async () => {
    await desk({ a: [" text "] });
    const made = job("a", {
      guardrail: () => [false, "never asked"],
      guardrails: [
        ({ raw }) => [true, raw.trim()],
        (answer) => [true, { ...answer, raw: `${answer.raw}!` }],
      ],
      guardrailFn: ({ raw }) => [true, `(${raw})`],
      agent: { ...writer, guardrail: ({ raw }) => [true, raw.toUpperCase()] },
    });
    expect((await made.executeSync({ model })).raw).toBe("(TEXT!)");
  });

  test("a replacement must pass the schema too", async () => {
    const { calls } = await desk({ a: ['{"score": 6}', '{"score": 3}'] });
    const double = ({ pydantic }) => [true, { score: pydantic.score * 2 }];
    const output = await job("a", { outputPydantic: Score, guardrail: double }).executeSync({
      model,
    });

    expect([output.pydantic, output.raw, calls.length]).toEqual([{ score: 6 }, '{"score":6}', 2]);
  });

  test("a rule is judged by the agent's model, which sees the context", async () => {
    const { to } = await desk({
      a: ["rude", "kind"],
      Decide: [ruling(false, "Soften it"), ruling(true)],
    });
    const made = job("a", { guardrail: "Be {polite}", agent: { ...writer, llm: "openai/own" } });

    expect((await made.executeSync({ model, context: "The source" })).raw).toBe("kind");
    expect(to("Decide")[0].prompt).toMatch(/Be \{polite\}[\s\S]*The source[\s\S]*rude$/);
    expect(to("Decide")[0].body.model).toBe("own");
    expect(to("a")[1].all).toContain("Soften it");
  });

  test("a judge that fails counts as a no", async () => {
    await desk({ Decide: Array(3).fill("Looks fine to me") });
    const made = job("a", { guardrail: "Be kind", guardrailMaxRetries: 0 });
    await expect(made.executeSync({ model })).rejects.toThrow(/"Be kind" could not be judged/);
  });

  test.each([[[true, null]], [true], ["complaint"], [undefined]])(
    "the result %j is a bug",
    async (result) => {
      const { calls } = await desk();
      await expect(job("a", { guardrail: () => result }).executeSync({ model })).rejects.toThrow(
        /must return/,
      );
      expect(calls).toHaveLength(1);
    },
  );
});

describe("human input", () => {
  test("waits, revises on feedback within the guardrails, and ends on an empty answer", async () => {
    const { engine, calls } = await desk({ a: ["draft", "has A", "final"] });
    let run = await engine.run(job("a", { humanInput: true, guardrail: without("A") }), {});
    const shown = [];

    for (const reply of ["Make it warmer", ""]) {
      shown.push(run.questions[0].show);
      await engine.answer(run.id, run.questions[0].id, reply);
      run = await engine.resume(run.id);
    }

    expect([shown, run.output.raw, calls.length]).toEqual([["draft", "final"], "final", 3]);
    expect(calls[1].all).toMatch(/draft[\s\S]*Make it warmer/);
  });

  test("a run of its own needs onQuestion, and says so before it spends", async () => {
    const { calls } = await desk();
    const made = job("a", { humanInput: true });

    await expect(made.executeSync({ model })).rejects.toThrow(/Give onQuestion/);
    expect(calls).toEqual([]);
    expect((await made.executeSync({ model, onQuestion: () => "" })).raw).toBe("<a done>");
  });
});
