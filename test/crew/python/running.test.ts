import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { project, surety } from "../../support/cli.js";
import { copyOf, filesIn, missingCrewai, NOTES, OLDEST, pythonWith, stage } from "./support.js";

const python = pythonWith(OLDEST);
const SLOW = 240_000;

function isAlive(pid) {
  return existsSync(`/proc/${pid}`) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
}

async function expectAllGone(cwd) {
  const pids = readFileSync(join(cwd, "pids"), "utf8").split(" ");
  expect(pids).toHaveLength(2);
  await vi.waitFor(() => expect(pids.filter(isAlive)).toEqual([]), { timeout: 20_000 });
}

function faults(how, model, flags = [], env = {}) {
  const cwd = copyOf("faults");
  const args = ["run", "main.py", "--python", python, "-i", `argv=${how}`, ...flags];
  return { cwd, running: surety(args, { cwd, env: { ...model.env, ...env } }) };
}

describe.skipIf(missingCrewai())("a project that runs its own Python", { timeout: SLOW }, () => {
  test("goes on after kill -9, and repeats no model call, tool or hook", async () => {
    const cwd = copyOf("notes");
    symlinkSync(dirname(dirname(python)), join(cwd, ".venv"));
    let first;
    const kill = () => new Promise(() => first.child.kill("SIGKILL"));
    const model = await stage({
      ...NOTES,
      order: ['{"item":"nothing","amount":4}', ...NOTES.order],
      praise: ["rude words", kill],
    });

    first = surety(["run", ".", "--id", "a", "-i", "topic=nails"], { cwd, env: model.env });
    const { stderr } = await first;
    expect(
      stderr.match(/runs the project's own Python code, from src.notes.main.py/g),
    ).toHaveLength(1);

    const resumed = await surety(["resume", "a", "--json"], { cwd, env: model.env });
    expect(resumed.code, resumed.stderr).toBe(0);
    const { output } = JSON.parse(resumed.stdout);
    expect([output.raw, output.tasksOutput[1].pydantic]).toEqual([
      "<praise done> please (signed)",
      { item: "BOLTS", amount: 4 },
    ]);
    expect(resumed.stderr).toContain("RESULT Order(item='BOLTS', amount=4) <count done>");

    expect(model.seen.map(({ task }) => task).join(" ")).toBe(
      "count count count order order praise praise praise",
    );
    expect(JSON.stringify(model.requests[4])).toContain("order something");
    const files = filesIn(cwd);
    expect(files["trace.txt"].trim().split("\n")).toEqual([
      "before nails",
      "stock 'bolts' 3",
      "words 'a b c'",
      "done <count done>",
      "guardrail rude words",
      "guardrail <praise done>",
      "after <praise done> please",
    ]);
    expect(files["out/nails.json"]).toBe('{"item":"BOLTS","amount":4}');

    const exported = (await surety(["export", "a"], { cwd })).stdout;
    writeFileSync(join(cwd, ".a.jsonl"), exported);
    const replayed = await surety(["replay", ".a.jsonl"], { cwd, env: model.env });
    expect(replayed.code, replayed.stderr).toBe(0);
    expect([filesIn(cwd), model.seen.length]).toEqual([files, 8]);
    expect(exported).not.toContain("sk-own");
  });

  test("a crew behind a web app runs for each row, with its function's arguments", async () => {
    const cwd = project({
      "app.py":
        "import streamlit\nfrom trips import plan\nplan(streamlit.text_input(), 1).kickoff()\n",
      "trips.py": `from crewai import Agent, Crew, Task
def plan(city, days: int):
    guide = Agent(role="Guide", goal="Plan", backstory="Local")
    task = Task(description=f"TASK:trip <{city} {days + 1}>", expected_output="A plan", agent=guide)
    return Crew(agents=[guide], tasks=[task])
`,
      "rows.csv": "city,days\nOslo,2\nRome,5\n",
    });
    const model = await stage();
    const flags = ["--each", "rows.csv", "--model", "openai/mock", "--python", python];
    const { stdout, stderr } = await surety(["run", ".", ...flags], { cwd, env: model.env });

    const lines = stdout.trim().split("\n");
    expect(
      lines.map((line) => JSON.parse(line).output),
      stderr,
    ).toEqual(Array(2).fill("<trip done>"));
    expect(model.seen.flatMap(({ marks }) => marks).sort()).toEqual(["<Oslo 3>", "<Rome 6>"]);
    expect(stderr.match(/own Python code/g)).toHaveLength(1);
  });

  test("an exception can be caught, is shown with its traceback, and calls outside are named", async () => {
    const model = await stage({ judged: [["act", { how: "raise" }]] });
    const { code, stdout, stderr } = await faults("recover", model).running;

    expect(code).toBe(1);
    expect(stdout).toBe("caught cannot judge <judged done>\nparrot of 2\n");
    expect(stderr).toMatch(/line \d+, in act\n.*raise KeyError\("no such shelf"\)/);
    expect(JSON.stringify(model.requests[1])).toContain("KeyError: 'no such shelf'");
    expect(JSON.stringify(model.requests[1])).not.toContain("Traceback");
    expect(stderr).toContain("LLM.call cannot take tools");
    expect(model.seen.map(({ task }) => task)).not.toContain("unbudgeted");
    expect(stderr).toContain("calls a model at 127.0.0.1. Those calls are not under the budget");
    expect(stderr).toMatch(
      /in picky\n.*raise LookupError.*\n.*LookupError: cannot judge <last done>/,
    );
  });

  test("a script that retries for ever stops at the budget, and at a misspelt input", async () => {
    const model = await stage();
    const flags = ["--model", "openai/mock", "--price", "10,10", "--budget-usd", "0.02"];
    const [spent, misspelt] = await Promise.all([
      faults("again", model, flags).running,
      faults("never", model, ["-i", "topik=wind"]).running,
    ]);

    expect(spent.stderr).toMatch(/budget/i);
    expect(model.seen.length).toBeGreaterThan(1);
    expect(model.seen.length * 0.0003).toBeLessThanOrEqual(0.02);
    expect(misspelt.stderr).toContain("no input topik. Did you mean topic?");
    expect(new Set(model.seen.map(({ task }) => task))).toEqual(new Set(["again"]));
  });

  test("a Python that dies or hangs fails with the cause, and nothing outlives the run", async () => {
    const model = await stage(
      Object.fromEntries(["die", "hang", "orphan"].map((how) => [how, [["act", { how }]]])),
    );
    const died = faults("die", model);
    const hung = faults("hang", model, [], { SURETY_PYTHON_TIMEOUT: "5" });
    const orphaned = faults("orphan", model);

    expect((await died.running).stderr).toContain("Python exited with 7.");
    expect((await hung.running).stderr).toMatch(
      /did not answer in 5 seconds[\s\S]*time\.sleep\(600\)/,
    );
    await vi.waitFor(() => expect(filesIn(orphaned.cwd).pids).toMatch(/ \d/), { timeout: SLOW });
    orphaned.running.child.kill("SIGKILL");

    for (const { cwd } of [died, hung, orphaned]) await expectAllGone(cwd);
    expect(model.seen).toHaveLength(3);
  });
});

test("with no environment, the message gives the command that makes one", async () => {
  const bare = project({ python3: "" });
  const say = async (files) => {
    const cwd = copyOf("notes");
    for (const name of files) mkdirSync(join(cwd, name));
    return (await surety(["run", "."], { cwd, env: { PATH: bare, VIRTUAL_ENV: "" } })).stderr;
  };
  const [pip, uv, poetry] = await Promise.all([[], ["uv.lock"], ["poetry.lock"]].map(say));

  expect(pip).toContain("python3 -m venv .venv && .venv/bin/python -m pip install -e .");
  expect(pip).toMatch(/needs it because of src.notes.crew.py:\d+/);
  expect(uv).toContain("run: uv sync");
  expect(poetry).toContain("run: poetry install");
});

test("check says that a project needs Python, and runs none of it", async () => {
  const cwd = project({
    "main.py": `open("ran", "w")\nfrom crewai import Crew\nCrew(tasks=make()).kickoff()\n`,
    ".venv/bin/python": "#!/bin/sh\ntouch ran\n",
  });
  const { code, stdout } = await surety(["check", ".", "--strict"], { cwd });

  expect(stdout).toContain("It runs with its own Python, starting at main.py, because:");
  expect(stdout).toContain('main.py:1: Only Python can run: open("ran", "w")');
  expect([code, existsSync(join(cwd, "ran"))]).toEqual([0, false]);
});
