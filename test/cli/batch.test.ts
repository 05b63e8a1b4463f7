import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { deferred } from "#internal/core/base/async.js";
import { COMMANDS, FILES, wordOf } from "../batch/fixtures/half-done.js";
import { pdfFile } from "../documents/pdf-file.js";
import { echo, jsonLines, never, promptOf, setUp } from "./fixtures.js";

const EACH = ["ask", "{text}", "--schema", "echo.json", "--each", "rows.csv"];
const OUT = [...EACH, "--out", "out.jsonl"];

const texts = (count) => Array.from({ length: count }, (_, index) => `row ${index}`);
const rows = (list) => ({ "rows.csv": `text\n${list.join("\n")}\n` });
const results = (cwd) => jsonLines(readFileSync(join(cwd, "out.jsonl"), "utf8"));

test("prints a line for each row in the input's order, however the replies arrive", async () => {
  const { promise: lastAsked, resolve } = deferred();
  const { cli } = await setUp(rows(["a", "b", "a", "c"]), async (body) => {
    if (promptOf(body) === "c") resolve();
    if (promptOf(body) === "a") await lastAsked;
    return echo(body);
  });
  const { code, stdout } = await cli(EACH);

  expect(code).toBe(0);
  expect(jsonLines(stdout)).toEqual(
    ["a", "b", "a", "c"].map((text, index) => ({ index, input: { text }, output: { echo: text } })),
  );
});

test("a dry run gives the cost, a budget stops it with its work written, and a larger one goes on", async () => {
  const { cli, cwd, prompts } = await setUp(rows(texts(60)));
  const priced = ["--price", "1,1000", "--id", "r", "--json"];

  const dry = JSON.parse((await cli([...OUT, ...priced, "--dry-run"])).stdout);
  expect(dry.items).toBe(60);
  expect(dry.usd.expected).toBeGreaterThan(0.4);
  expect(dry.usd.most).toBeGreaterThan(dry.usd.expected);
  expect(readdirSync(cwd).sort()).toEqual(["echo.json", "node_modules", "rows.csv"]);

  const first = await cli([...OUT, ...priced, "--budget-usd", "0.4"]);
  const { usage } = JSON.parse(first.stdout);
  expect(first.code).toBe(3);
  expect(usage.usd).toBeLessThanOrEqual(0.4);
  expect(results(cwd).filter((line) => line.output)).toHaveLength(usage.calls);
  expect(results(cwd).filter((line) => line.error?.code === "budget")).toHaveLength(
    60 - usage.calls,
  );

  expect((await cli(["resume", "r", "--budget-usd", "5"])).code).toBe(0);
  expect(results(cwd).map((line) => line.output.echo)).toEqual(texts(60));
  expect(prompts()).toHaveLength(60);
});

test("it refuses a twin while it runs, and after kill -9 repeats only calls in flight", async () => {
  let stalling = true;
  const { cli, cwd, prompts, untilRequests } = await setUp(rows(texts(40)), (body, index) =>
    stalling && index >= 20 ? never() : echo(body),
  );
  const command = [...OUT, "--concurrency", "4", "--price", "1,1"];

  const first = cli(command);
  await untilRequests(24);
  expect(await cli(command)).toMatchObject({ code: 2, stderr: expect.stringMatching(/running/) });
  first.child.kill("SIGKILL");
  await first;

  stalling = false;
  const second = await cli(command);
  expect(second.code).toBe(0);
  expect(second.stderr).toContain("in flight is counted at its worst case");
  expect(results(cwd).map((line) => line.output.echo)).toEqual(texts(40));
  expect(prompts()).toHaveLength(44);
});

test("it stops paying once nobody reads its output", async () => {
  const { cli, prompts } = await setUp(rows(texts(2000)));
  const running = cli([...EACH, "--concurrency", "1"]);
  running.child.stdout.once("data", () => running.child.stdout.destroy());

  const { code, stderr } = await running;
  expect(code).toBe(130);
  expect(stderr).not.toContain("EPIPE");
  expect(prompts().length).toBeLessThan(2000);
});

test("Ctrl-C writes what is finished, and an empty row fails alone", async () => {
  const files = { "rows.csv": "id,text\n1,a\n2,\n3,c\n4,d\n" };
  const { cli, cwd, untilRequests } = await setUp(files, (body) =>
    promptOf(body) === "c" ? never() : echo(body),
  );
  const running = cli([...OUT, "--concurrency", "1"]);
  await untilRequests(2);
  running.child.kill("SIGINT");

  const { code, stderr } = await running;
  expect(code).toBe(130);
  expect(stderr).toContain("First failure, index 1: This row has nothing in {text}");
  expect(results(cwd).map((line) => line.output?.echo ?? line.error.code)).toEqual([
    "a",
    "invalid_input",
    "cancelled",
    "cancelled",
  ]);
});

test("the same command pays only for failed, edited and new rows, and says what it reuses", async () => {
  let broken = true;
  const { cli, cwd, prompts } = await setUp(rows(["a", "bad", "c", "d"]), (body) =>
    broken && promptOf(body) === "bad" ? "no JSON here" : echo(body),
  );

  const first = await cli([...EACH, "--limit", "3", "--id", "r", "--attempts", "1"]);
  expect(first.code).toBe(1);
  expect(first.stderr).toMatch(/1 of 3 items failed.*index 1/s);
  expect(jsonLines(first.stdout)[1].error.code).toBe("json_parse");

  broken = false;
  writeFileSync(join(cwd, "rows.csv"), "text\nnew\nd\na\nbad\nc edited\n");
  const second = await cli(OUT);
  expect(second).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/Reused 1 answer.*--fresh/),
  });
  expect(prompts().slice(3).sort()).toEqual(["bad", "c edited", "d", "new"]);

  // By id, it goes on with the options of the latest command.
  writeFileSync(join(cwd, "out.jsonl"), "");
  const resumed = await cli(["resume", "r", "--model", "openai/other"]);
  expect(resumed.stderr).toContain("Reused 5 answers of run r (from openai/mock)");
  expect(results(cwd).map((line) => line.output.echo)).toEqual([
    "new",
    "d",
    "a",
    "bad",
    "c edited",
  ]);
  expect(prompts()).toHaveLength(7);

  await cli([...OUT, "--fresh"]);
  expect(prompts()).toHaveLength(12);
});

test("a completed batch is asked anew of another model, and a fork leaves its file", async () => {
  const { cli, cwd, prompts } = await setUp(rows(["été"]), ({ model }) =>
    model === "typo" ? { status: 404 } : JSON.stringify({ echo: model }),
  );
  const table = (model) => `index,text,echo,error\n0,été,${model},\n`;
  await cli([...EACH, "--out", "out.csv", "--id", "r"]);

  const [forked, other] = await Promise.all([
    cli(["fork", "r", "--at", "each", "--model", "openai/fork"]),
    cli([...EACH, "--format", "csv", "--model", "openai/other"]),
  ]);
  expect([forked.stdout, other.stdout]).toEqual([table("fork"), table("other")]);
  expect(other.stderr).toContain("Starting anew, as the last run had openai/mock");

  // A run that failed on another model does not hide the one that has the answers.
  await cli([...EACH, "--model", "openai/typo"]);
  expect((await cli(EACH)).stderr).toContain("Reused 1 answer of run r");
  expect(prompts()).toHaveLength(4);

  // Excel needs the mark to read accents.
  expect(readFileSync(join(cwd, "out.csv"), "utf8")).toBe(`\uFEFF${table("mock")}`);
});

test("a folder's files are items, a bad one fails alone, and evidence costs no call", async () => {
  const files = {
    "docs/2.html": "<p>page</p><p hidden>planted</p>",
    "docs/10.md": "notes",
    "docs/.DS_Store": "",
    "docs/in/bill.pdf": pdfFile(["cover", "bill"]),
    "docs/in/torn.pdf": "%PDF-1.4 torn",
  };
  const word = (body) => JSON.stringify({ echo: /page|notes|bill$/m.exec(promptOf(body))[0] });
  const { cli, cwd, prompts } = await setUp(files, word);
  const command = ["ask", "Read", "-s", "echo.json", "--each", "docs", "--id", "r", "-o"];

  expect((await cli([...command, "docs/out.json"])).code).toBe(1);
  expect((await cli([...command, "docs/out.json", "--evidence"])).code).toBe(1);

  expect(JSON.parse(readFileSync(join(cwd, "docs/out.json"), "utf8"))).toMatchObject([
    { input: "docs/2.html", evidence: { echo: { file: "docs/2.html", start: 0, end: 4 } } },
    { input: "docs/10.md", output: { echo: "notes" } },
    { evidence: { echo: { file: "docs/in/bill.pdf", page: 2, text: "bill" } } },
    { input: "docs/in/torn.pdf", error: { code: "invalid_input" } },
  ]);
  expect(prompts()).toHaveLength(3);
  expect(prompts().join()).not.toContain("planted");
  expect((await cli(["show", "r", "--tree"])).stdout).toMatch(/\[2\.html\].*\[10\.md\]/s);
});

test.each(Object.entries(COMMANDS))(
  "a batch of %s that the first release left half done goes on without paying again",
  async (name, { args }) => {
    const store = readFileSync(new URL("../batch/fixtures/half-done.db", import.meta.url));
    const { cli, server } = await setUp({ ...FILES, ".surety/runs.db": store }, (body) =>
      JSON.stringify({ echo: wordOf(body) }),
    );
    const { stdout, stderr } = await cli(args);

    const [paid, open] =
      name === "rows"
        ? [
            ["tôt", "twice", "twice"],
            ["late", "broken"],
          ]
        : [["first", "second"], ["third"]];
    expect(server.requests.map(wordOf), stderr).toEqual(open);
    expect(jsonLines(stdout).map((line) => line.output.echo)).toEqual([...paid, ...open]);
  },
);

const SHOUT = `
import { workflow } from "surety";
const input = { type: "object", properties: { text: { type: "string" }, times: { type: "integer" } } };
const output = { type: "object", properties: { said: { type: "string" }, twice: { type: "integer" } } };
export default workflow({ name: "shout", input, output, async run(ctx, { text, times }) {
  return { said: await ctx.ask({ prompt: text }), twice: times * 2 };
} });`;

test("run takes a workflow, a .sr file or a crew for each row, and goes on after kill -9", async () => {
  const files = {
    "rows.csv": "TEXT;Times\na;1\nb;many\nc;3\n",
    "words.csv": "Text\na\nb\nc\n",
    "shout.mjs": SHOUT,
    "say.sr": "flow main:\n    return input_prompt\n",
    "crew/config/agents.yaml": "writer: { role: Writer, goal: Write, backstory: None }",
    "crew/config/tasks.yaml":
      "write: { description: 'Say <{text}>', expected_output: A word, agent: writer }",
  };
  const { cli, cwd, prompts, untilRequests } = await setUp(files, (body, index) =>
    index === 1 ? never() : (/Say <(.)>/.exec(promptOf(body))?.[1] ?? promptOf(body)),
  );
  const each = (...flags) => cli(["run", "shout.mjs", "--each", "rows.csv", ...flags]);

  const first = each("--concurrency", "1", "-o", "out.csv");
  await untilRequests(2);
  first.child.kill("SIGKILL");
  await first;
  const { stderr } = await each("-o", "out.csv", "--evidence");
  expect(stderr).toMatch(/In 2 rows, a value is not in its source.* surety review \w+/);

  expect(prompts()).toEqual(["a", "c", "c"]);
  expect(parse(readFileSync(join(cwd, "out.csv")), { columns: true, bom: true })).toMatchObject([
    { said: "a", twice: "2", "evidence.said.quote": "a", "evidence.twice.quote": "" },
    { error: expect.stringMatching(/Row 3 of rows.csv .* column "Times"/) },
    { said: "c", twice: "6" },
  ]);

  const others = ["say.sr", "crew"].map((target) => cli(["run", target, "--each", "words.csv"]));
  for (const { stdout, stderr } of await Promise.all(others)) {
    expect(stdout && jsonLines(stdout).map((line) => line.output), stderr).toEqual(["a", "b", "c"]);
  }
});
