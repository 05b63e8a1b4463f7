import { existsSync, readFileSync, rmSync } from "node:fs";
import { createEngine } from "surety";
import { crew } from "surety/crew";
import { replay } from "surety/testing";
import { expect, test } from "vitest";
import { z } from "zod";
import { calling, desk, job, model, workIn, writer } from "./support.js";

/** A crew with every kind of step, built anew as a new process would. */
function fullCrew(
  called = [],
  guardrail = ({ raw }) => (raw === "weak" ? [false, "More"] : [true, `${raw}!`]),
) {
  const boss = { role: "Boss", goal: "Lead", allowDelegation: true, injectDate: true };
  return crew({
    agents: [boss, writer],
    planning: true,
    beforeKickoffCallbacks: [() => called.push("before")],
    taskCallback: ({ name }) => called.push(name),
    tasks: [
      job("read", { inputFiles: { brief: "brief.txt" }, guardrails: [guardrail, "Be kind"] }),
      job("left", { asyncExecution: true, outputJson: z.object({ n: z.number() }) }),
      job("right", { asyncExecution: true }),
      job("skipped", { condition: () => false }),
      job("lead", { agent: boss, outputFile: "{topic}.md" }),
    ],
  });
}

// Each reply follows from the conversation, so that a call that is sent again gets the same one.
const always = (reply) => Array(500).fill(reply);
const handOver = calling("ask_question_to_coworker", {
  coworker: "Writer",
  question: "why",
  context: "",
});
const replies = {
  read: always(({ all }) => (all.includes("More") ? "strong" : "weak")),
  Decide: always('{"valid": true, "feedback": null}'),
  lead: always(({ all }) => (all.includes("<why done>") ? "Final" : handOver)),
};

const timeless = (output) =>
  JSON.stringify(output.tasksOutput, (key, value) => (/Time$/.test(key) ? null : value));

/** The export of a run whose process died after that entry. */
function cutAfter(journal, lastSeq) {
  const [header, ...lines] = journal
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const summary = { ...header.summary, lastSeq, status: "running" };
  const kept = [{ ...header, summary }, ...lines.filter(({ seq = 0 }) => seq <= lastSeq)];
  return kept.map((line) => JSON.stringify(line)).join("\n");
}

async function record() {
  workIn({ "brief.txt": "The brief" });
  const room = await desk(replies);
  const run = await room.engine.run(fullCrew(), { topic: "tides" });
  return { ...room, run, journal: await room.engine.export(run.id) };
}

test("cut after any finished step, a crew ends the same and repeats nothing that was recorded", async () => {
  const { run, journal, calls } = await record();
  const lines = journal.trim().split("\n");
  const entries = lines.map((line) => JSON.parse(line));
  const started = (kind, name) =>
    new Set(
      entries
        .filter(
          ({ type, data }) => type === "step.started" && data.kind === kind && name.test(data.name),
        )
        .map(({ key }) => key),
    );
  const [paid, callbacks] = [started("model", /./), started("step", /callback|before_kickoff/)];
  expect([run.output.raw, paid.size, callbacks.size]).toEqual(["Final", 9, 5]);

  for (const [cut, { type, seq }] of entries.entries()) {
    if (type !== "step.ended") continue;
    const ended = (keys) =>
      entries.slice(0, cut + 1).filter(({ type, key }) => type === "step.ended" && keys.has(key))
        .length;
    const engine = createEngine({ model, store: "memory" });
    const called = [];
    calls.length = 0;

    await engine.import(cutAfter(journal, seq));
    const resumed = await engine.resume(run.id, { runnable: fullCrew(called) });
    await engine.close();

    expect(resumed.error).toBeUndefined();
    expect(timeless(resumed.output)).toBe(timeless(run.output));
    expect([calls.length, called.length]).toEqual([9 - ended(paid), 5 - ended(callbacks)]);
  }
});

test("replays with no model, files or callbacks, and tests today's guardrails", async () => {
  const { run, journal, calls } = await record();
  expect(readFileSync("tides.md", "utf8")).toBe("Final");
  for (const file of ["tides.md", "brief.txt"]) rmSync(file);
  const called = [];
  calls.length = 0;

  expect((await replay(fullCrew(called), journal)).output).toEqual(run.output);
  expect([calls, called, existsSync("tides.md")]).toEqual([[], [], false]);
  await expect(
    replay(
      fullCrew([], () => [false, "Never"]),
      journal,
    ),
  ).rejects.toThrow();
});

test("a crew stopped by its budget goes on, and its usage is that of the whole run", async () => {
  const { engine, calls } = await desk({
    a: [{ text: "Long", usage: { prompt_tokens: 100, completion_tokens: 900 } }],
  });
  const team = crew({ tasks: [job("a"), job("b", { description: "b ".repeat(1500) })] });
  const stopped = await engine.run(team, {}, { budget: { tokens: 3000 } });
  const { output } = await engine.resume(stopped.id, { budget: { tokens: 50_000 } });

  expect([stopped.error.code, calls.length]).toEqual(["budget", 2]);
  expect(output.tokenUsage).toMatchObject({ totalTokens: 1030, successfulRequests: 2 });
});

test("a fork at a task keeps the tasks before it", async () => {
  const { engine, calls } = await desk({ b: ["old", "new"] });
  const { id } = await engine.run(crew({ tasks: [job("a"), job("b")] }), {});

  expect((await engine.fork(id, { at: "b" })).output.raw).toBe("new");
  expect(calls.map(({ word }) => word)).toEqual(["a", "b", "b"]);
});

test.each([
  ["description", { description: "a, but better" }, "changed"],
  ["agent's goal", { agent: { ...writer, goal: "Write less" } }, "changed"],
  ["background", { promptContext: "For children" }, "changed"],
  ["agent's settings", { agent: { ...writer, useSystemPrompt: false, maxIter: 3 } }, undefined],
])("another %s of a finished task: %j", async (_, fields, code) => {
  const { engine, to } = await desk({ b: [{ status: 400 }] });
  const team = (first) => crew({ tasks: [job("a", first), job("b")] });
  const { id } = await engine.run(team({}), {});
  const run = await engine.resume(id, { runnable: team(fields) });

  expect([run.error?.code, to("a").length]).toEqual([code, 1]);
});
