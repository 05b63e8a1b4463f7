import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { pdfFile } from "../documents/pdf-file.js";
import { project, surety } from "../support/cli.js";
import { setUp } from "./fixtures.js";

const ASK = ["ask", "Say hi", "--schema", "echo.json"];

const FLOW = `
import { workflow } from "surety";
export const Echo = { type: "string" };
export default workflow({ name: "flow", input: Echo, run: (ctx, prompt) => ctx.ask({ prompt }) });`;

test("gives a typed answer about the prompt, files and stdin, and keeps the key out", async () => {
  const { cli, cwd, server } = await setUp({
    "a.eml": "From: billing@example.com\nSubject: Invoice 7\n\nPay by Friday.",
    "b.pdf": pdfFile(["Total 42"]),
    ".env": "\ufeffOTHER=1\r\n  \r\nOPENAI_API_KEY=sk-from-dotenv-secret\r\n",
  });

  const { code, stdout } = await cli([...ASK, "--file", "a.eml", "--file", "b.pdf"], {
    stdin: "piped words",
    env: { OPENAI_API_KEY: undefined },
  });

  expect(code).toBe(0);
  expect(JSON.parse(stdout).echo).toMatch(/Say hi.*Invoice 7.*Friday.*Total 42.*piped words/s);
  expect(server.requests).toHaveLength(1);

  const stored = readdirSync(join(cwd, ".surety"))
    .filter((name) => statSync(join(cwd, ".surety", name)).isFile())
    .map((name) => readFileSync(join(cwd, ".surety", name), "latin1"))
    .join();
  expect(stored).toContain("piped words");
  expect(stored).not.toContain("sk-from-dotenv-secret");
});

test("gives evidence from the files and stdin but not the question, and a date as text", async () => {
  const schema = `import { z } from "zod";
export const Bill = z.object({ total: z.number(), due: z.coerce.date(), who: z.string(), tag: z.string() });`;
  const answer = { total: 42, due: "2027-01-05", who: "Ann", tag: "Bill" };
  const files = { "b.mjs": schema, "x/b.pdf": pdfFile(["Total 42"]), "y/b.pdf": pdfFile(["Ann"]) };
  const { cli } = await setUp(files, () => JSON.stringify(answer));

  const flags = ["-s", "b.mjs:Bill", "-f", "x/b.pdf", "-f", "y/b.pdf", "--evidence"];
  const { stdout, stderr } = await cli(["ask", "Bill?", ...flags], { stdin: "Due 5 January 2027" });
  expect(stdout && JSON.parse(stdout), stderr).toMatchObject({
    output: { ...answer, due: "2027-01-05T00:00:00.000Z" },
    evidence: {
      total: { file: "x/b.pdf", page: 1, text: "42" },
      due: { start: 4, text: "5 January 2027" },
      who: { file: "y/b.pdf" },
      tag: null,
    },
  });
});

test("show has each prompt, reply, rejection and repair, and stats counts them", async () => {
  const replies = ['{"echo": "made up\u001b[2J"}', '```json\n{"echo": "Say hi",}\n```'];
  const { cli } = await setUp({}, (_, index) => replies[index].replace("\u001b", "\\u001b"));

  const flags = [
    "--quoted",
    "echo",
    "--instructions",
    "Be \u001b[31mbrief",
    "--price",
    "1000,2000",
  ];
  const asked = await cli([...ASK, ...flags, "--id", "r1", "--json", "--quiet"]);
  expect(asked.stderr).toBe("");
  expect(JSON.parse(asked.stdout)).toEqual({
    id: "r1",
    status: "completed",
    output: { echo: "Say hi" },
    usage: { usd: 0.08, inputTokens: 40, outputTokens: 20, calls: 2 },
  });

  const [shown, stats, runs] = await Promise.all([
    cli(["show", "r1"]),
    cli(["stats"]),
    cli(["runs"]),
  ]);
  expect(shown.stdout).toMatch(
    /system +│ Be \\u001b\[31mbrief.*user +│ Say hi.*made up.*rejected +│ check.*```json.*repaired/s,
  );
  expect(shown.stdout).toContain("20 in · 10 out · $0.0400");
  expect(shown.stdout).not.toContain("\u001b");
  expect(stats.stdout).toMatch(/openai\/mock +Echo +native +1 +0% +0% +100% +0%/);
  expect(runs.stdout).toMatch(/r1 +ask +completed .* 2 +60 +\$0\.0800/);
});

test("a schema may be written in YAML", async () => {
  const { cli } = await setUp({
    "echo.yaml": "type: object\r\nproperties:\r\n  echo: { type: string }\r\n",
  });
  const { stdout } = await cli(["ask", "hi", "--schema", "echo.yaml"]);

  expect(JSON.parse(stdout)).toEqual({ echo: "hi" });
});

test("an answer that never fits exits 1 with its code", async () => {
  const { cli, server } = await setUp({}, () => '{"other": 1}');
  const { code, stdout } = await cli([...ASK, "--attempts", "2", "--json"]);

  expect(code).toBe(1);
  expect(JSON.parse(stdout).error.code).toBe("schema_validation");
  expect(server.requests).toHaveLength(2);
});

test.each([
  [["ask", "hi", "--schema", "gone.json"], /There is no file gone\.json/],
  [["ask", "hi", "--schema", "broken.json"], /broken\.json, line 2, is not valid JSON/],
  [["ask", "--schema", "echo.json"], /nothing to ask/],
  [[...ASK, "--model", "nobody/x"], /nobody/],
  [[...ASK, "--model", "anthropic/claude-sonnet-4-5"], /ANTHROPIC_API_KEY/],
  [[...ASK, "--budget-usd", "1"], /--price/],
  [[...ASK, "--budget-usd", "-1"], /--budget-usd/],
  [[...ASK, "--quoted", "ecko"], /"ecko", but the output has no such text field/],
  [["ask", "Say", "hi", "--schema", "echo.json"], /Put text with spaces in quotes/],
  [["ask", "Hi", "--each", "a.csv", "--each", "b.csv"], /--each takes one path/],
  [["ask", "hi", "--schema", "flow.mjs"], /no schema as its default export.*flow\.mjs:Echo/],
  [["run", "flow.mjs"], /takes one text/],
  [[...ASK, "--file", "empty.txt"], /empty\.txt is empty/],
  [["show", "nothing"], /nothing/],
  [["ask", "hi"], /needs the answer's shape.*"type": "object"/],
  [[...ASK, "--budget", "5"], /Did you mean --budget-usd or --budget-tokens/],
  [["aks"], /Did you mean ask/],
])("bad input gets one plain message and exit 2: %j", async (args, message) => {
  const { cli, server } = await setUp({
    "broken.json": '{\n"type": "object",}',
    "flow.mjs": FLOW,
    "empty.txt": "",
  });
  const { code, stdout, stderr } = await cli(args);

  expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
  expect(stderr).toMatch(message);
  expect(stderr).toMatch(/^error: .*\n(?:\(Did you mean.*\n)?$/);
  expect(server.requests).toEqual([]);
});

test("help and an empty list of runs leave nothing on disk", async () => {
  const cwd = project();
  const [help, runs] = await Promise.all([
    surety(["--help"], { cwd }),
    surety(["runs", "--json"], { cwd }),
  ]);

  expect(help.code).toBe(0);
  expect(help.stdout).toMatch(/ask .*resume .*serve .*check /s);
  expect(JSON.parse(runs.stdout)).toEqual([]);
  expect(existsSync(join(cwd, ".surety"))).toBe(false);
});
