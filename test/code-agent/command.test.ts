import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packageRoot, project, surety } from "../support/cli.ts";
import { modelServer } from "../support/model-server.ts";
import { serve } from "../tools/support.ts";
import { js } from "./support.ts";

const MOCK = ["--model", "openai/mock"];

test("searches, reads and answers with the shipped template", async () => {
  const web = await serve(({ url }, response) =>
    url.pathname === "/w/api.php"
      ? { query: { search: [{ title: "Heat pump", snippet: "" }] } }
      : response.writeHead(200, { "content-type": "text/plain" }).end("They save power."),
  );
  const replies = [
    "Search, then read.",
    js(`const [hit] = await web_search("heat pump");
      const { text } = await read_url(hit.url);
      visited_urls.add(hit.url);
      await chunk_text({ text, size: 2, overlap: 0 })`),
    js('final_answer(text + " See " + [...visited_urls][0] + ".")'),
  ];
  const { env } = await modelServer((_, index) => replies[index]);
  const config = ["--config", join(packageRoot, "config.template.toml")];

  const { stdout, stderr } = await surety(
    ["agent", "Do they save?", ...MOCK, ...config, "--allow-private", "127.0.0.1", "--stream"],
    { cwd: project(), env: { ...env, WIKIPEDIA_BASE_URL: web.url } },
  );
  const page = `${web.url}/wiki/Heat_pump`;
  expect(stdout).toBe(
    `# Final Answer\n\nThey save power. See ${page}.\n\n## Sources\n\n1. ${page}\n`,
  );
  expect(stderr).toContain('["They save","power."]');
  expect(stderr).toContain("```js");
  expect(stderr).not.toContain("warning");
});

test("flags beat variables, which beat the file; what is foreign gets one warning", async () => {
  const cwd = project({
    "config.toml": `debug = true
[models]
orchestrator_id = "openai/planner"
search_id = "openai/coder"
[agents.react]
max_steps = 3
[agents.codact]
max_steps = 9
planning_interval = 0
use_structured_outputs = true
additional_authorized_imports = ["pandas", "os", "zod"]
[[tools.mcp_servers]]
command = "node"
args = ['${join(packageRoot, "test/tools/mcp-server.js")}']
env = { STARTS_FILE = "starts" }`,
  });
  const code = "final_answer({ title: 'Tea', answer: (await stock_count('tea')).left })";
  const { env, requests } = await modelServer(({ model }) =>
    model === "planner" ? "Count." : JSON.stringify({ thought: "Count.", code }),
  );

  const { stdout, stderr } = await surety(
    ["agent", "Stock?", "--config", "config.toml", "--max-steps", "7", "--no-web", "--json"],
    { cwd, env: { ...env, CODACT_MAX_STEPS: "8", CODACT_PLANNING_INTERVAL: "2" } },
  );
  expect(JSON.parse(stdout).output, stdout).toEqual({ title: "Tea", content: "3", sources: [] });
  expect(stderr.match(/^warning.*/gm)).toEqual([
    expect.stringMatching(/debug, agents\.react.*left out: pandas, os\.$/),
  ]);
  expect(JSON.stringify(requests[0].messages)).toContain("7 steps left");
  expect(requests[1].response_format.json_schema.name).toBe("ThoughtAndCodeAnswer");
  expect(requests[1].messages[0].content).toContain("You may import: zod.");
});

test.each([
  [
    '[agents.react]\nmax_steps = 1\n[agents.codact]\nmax_steps = "ten"\nexecutor_type = "docker"',
    {},
    /c.toml:5: agents.codact.executor_type is "docker".*\n.*c.toml:4: agents.codact.max_steps is "ten"/,
  ],
  ["[models]\nsearch_id = openai", {}, /c.toml:2:\d+: not valid TOML/],
  ['[[tools.mcp_servers]]\ncommand = "C:\\Users\\s.exe"', {}, /c.toml:2:.*'single quotes'/],
  ["[agents.codact.executor_kwargs]\nmemory_mb = 4096", {}, /c.toml:2: .*memory_mb is 4096/],
  ["", { CODACT_USE_STRUCTURED_OUTPUTS: "maybe" }, /CODACT_USE_STRUCTURED_OUTPUTS is "maybe"/],
])("refuses bad settings by place and name: %#", async (toml, variables, message) => {
  const { env, requests } = await modelServer(() => "");
  const { code, stderr } = await surety(["agent", "Go", ...MOCK, "--config", "c.toml"], {
    cwd: project({ "c.toml": toml }),
    env: { ...env, ...variables },
  });
  expect(stderr).toMatch(message);
  expect([code, requests.length]).toEqual([2, 0]);
});

test("piped text is a variable, and an answer sent as JSON text is read", async () => {
  const code = `console.log(stdin);
    final_answer(JSON.stringify({ title: "Rows", text: stdin.trim().split("\\n").length }))`;
  const { env } = await modelServer(() => js(code));

  const { stdout, stderr } = await surety(["agent", "Count", ...MOCK, "--planning-interval", "0"], {
    cwd: project(),
    env,
    stdin: "tea;3\r\nbread;4\r\n",
  });
  expect(stdout).toBe("# Rows\n\n2\n");
  expect(stderr).toContain("\n  tea;3\n  bread;4\n");
});

test("a misspelt --import is refused", async () => {
  const { env, requests } = await modelServer(() => "");
  const args = ["agent", "Go", ...MOCK, "--import", "lodsh"];
  const { code, stderr } = await surety(args, { cwd: project(), env });

  expect(stderr).toContain("--import: lodsh is not an installed package");
  expect([code, requests.length]).toEqual([2, 0]);
});

test("once a server's command is mended, the same command runs, and asks before a write", async () => {
  const config = (command) => `[[tools.mcp_servers]]
command = "${command}"
args = ['${join(packageRoot, "test/tools/mcp-server.js")}']
env = { STARTS_FILE = "starts" }
prefix = "shop_"
approve = "writes"`;
  const cwd = project({ "c.toml": config("no-such-node") });
  const { env } = await modelServer(() => js("await shop_order('tea')"));
  const run = () => surety(["agent", "Order", ...MOCK, "--config", "c.toml"], { cwd, env });

  expect((await run()).stderr).toContain('there is no program "no-such-node"');
  writeFileSync(join(cwd, "c.toml"), config("node"));
  const { code, stderr } = await run();
  expect(stderr).toContain('Allow the tool "shop_order"');
  expect(code).toBe(4);
});

test("after kill -9, resume has the variables without calling a tool or a model again", async () => {
  const cwd = project({
    "agent.js": `import { appendFileSync } from "node:fs";
import { codeAgent, tool } from "surety";
const ticket = tool({ name: "ticket", run: () => (appendFileSync("calls", "x"), 41) });
export default codeAgent({ name: "coder", tools: [ticket], planningInterval: 0, limits: { seconds: 0.5 } });`,
  });
  const replies = [
    js("let n = await ticket()"),
    js("n = 0; const s = 'a'.repeat(4e6); for (;;) s.indexOf('b')"),
    "never sent",
    js("final_answer(n + 1)"),
  ];
  const { env, requests } = await modelServer(async (_, index) => {
    if (index === 2) {
      first.child.kill("SIGKILL");
      await first;
    }
    return replies[index];
  });

  const first = surety(["run", "agent.js", "Go", ...MOCK, "--id", "r1"], { cwd, env });
  expect((await first).signal).toBe("SIGKILL");
  const { stdout } = await surety(["resume", "r1"], { cwd, env });

  expect(stdout).toBe("42\n");
  expect(readFileSync(join(cwd, "calls"), "utf8")).toBe("x");
  expect(requests).toHaveLength(4);
  expect(requests[3].messages).toEqual(requests[2].messages);
});
