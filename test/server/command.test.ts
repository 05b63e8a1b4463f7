import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { classic } from "../crew/projects.js";
import { packageRoot, project, surety } from "../support/cli.js";
import { modelServer } from "../support/model-server.js";
import { serve as website } from "../tools/support.js";
import { eventsOf } from "./events.js";
import { client } from "./support.js";

const PATIENT = { timeout: 30_000 };

const files = {
  "pair.mjs": `import { workflow } from "surety";
    export default workflow({ name: "pair", input: { type: "string" }, async run(ctx, text) {
      console.log("Not part of the protocol");
      const first = await ctx.ask({ prompt: "first " + text });
      return { first, second: await ctx.ask({ prompt: "second " + text }) };
    } });`,
  "gate.mjs": `import { workflow } from "surety";
    const input = { type: "object", properties: { size: { type: "integer" } }, required: ["size"] };
    export default workflow({ name: "the gate", input, run: (ctx) => ctx.human({ question: "Open?" }) });`,
};

async function serve(args, options) {
  const running = surety(["serve", "--port", "0", ...args], options);
  onTestFinished(() => running.child.kill("SIGKILL"));
  await expect.poll(() => running.output.stderr, PATIENT).toMatch(/http:\S+\n/);
  return {
    running,
    ...client(/http:\S+/.exec(running.output.stderr)[0], options.env.SURETY_TOKEN),
  };
}

test("a module's app is served with its routes, and `run` takes the same file", async () => {
  const minutes = { title: "Budget", decisions: ["Buy"] };
  const { env } = await modelServer(() => JSON.stringify(minutes));
  const args = [join(packageRoot, "examples/app/minutes.ts"), "--model", "openai/mock"];
  const options = { cwd: project({}), env };

  const api = await serve(args, options);
  expect((await api.post("/minutes", { notes: "Buy." })).body).toMatchObject(minutes);
  const { stdout } = await surety(["run", ...args, "--input", "notes=Buy."], options);
  expect(JSON.parse(stdout)).toEqual(minutes);
});

test("--no-research serves only what is named", async () => {
  const { env } = await modelServer(() => "one");
  const args = ["pair.mjs", "--no-research", "--model", "openai/mock"];
  const api = await serve(args, { cwd: project(files), env });
  expect(api.running.output.stderr).toContain("Serving pair at http");
  expect((await api.post("/v1/research", { topic: "tides" })).status).toBe(404);
});

test("a killed server's run goes on after a restart, and SIGTERM drains", {
  timeout: 120_000,
}, async () => {
  const held = [];
  const { env, requests } = await modelServer((_, index) =>
    index === 0 ? "one" : new Promise((resolve) => held.push(resolve)),
  );
  const options = { cwd: project(files), env: { ...env, SURETY_TOKEN: "s3cret" } };
  const args = ["pair.mjs", "gate.mjs", "--model", "openai/mock", "--budget-tokens", "99000"];

  const first = await serve(args, options);
  expect(first.running.output.stderr).toContain(
    "Serving pair, the gate, research at http://127.0.0.1:",
  );
  expect((await client(first.url).get("/api/runs")).status).toBe(401);
  expect((await first.get("/api/runnables")).body.budget).toEqual({ tokens: 99_000 });
  await first.finish("the gate", { size: 1 }, { id: "asks" });
  await first.start("pair", "x", { id: "r" });
  await expect.poll(() => held.length, PATIENT).toBe(1);
  first.running.child.kill("SIGKILL");
  await first.running;

  const second = await serve(args, options);
  await expect.poll(() => held.length, PATIENT).toBe(2);
  const stream = eventsOf(await second.raw("/api/runs/r/events"));
  second.running.child.kill("SIGTERM");
  await expect.poll(() => second.running.output.stderr, PATIENT).toContain("Stopping");
  held[1]("two");

  expect((await second.running).code).toBe(0);
  expect((await stream).at(-1).data.data.output).toEqual({ first: "one", second: "two" });
  expect(requests).toHaveLength(3);

  // The command line finds the code of a run that a request began.
  expect((await surety(["resume", "asks"], options)).stderr).toContain("Open?");
});

test("a .sr file and a crew are served, with the flags of `run`", {
  timeout: 120_000,
}, async () => {
  const site = await website((_, response) =>
    response.writeHead(200, { "content-type": "text/html" }).end("<p>Twice a day</p>"),
  );
  const { env, requests } = await modelServer(({ tools, messages }) => {
    const last = messages.at(-1);
    if (!tools?.length || last.role === "tool") return `Heard: ${last.content}`;
    return { toolCalls: [{ name: "read_website_content", input: { website_url: site.url } }] };
  });
  const cwd = project({
    ...classic({ analyst: "tools=[ScrapeWebsiteTool()]", write: 'output_file="out/{topic}.md"' }),
    "echo.sr": `prompt say: """Say \${input_prompt}"""

flow again:
    said = call llm say
    return said

flow other:
    return "the other flow"
`,
  });
  const flags = ["--flow", "again", "--allow-private", "127.0.0.1", "--model", "openai/mock"];
  const api = await serve([".", "echo.sr", ...flags], { cwd, env });
  const [{ name }] = (await api.get("/api/runnables")).body.runnables;

  expect((await api.finish("echo", "hello")).output).toContain("Say hello");
  expect((await api.start("echo", { text: "hello" })).status).toBe(400);

  const detached = ["run", "echo.sr", "hello", "--flow", "other", "--detach", "--id", "other"];
  await surety(detached, { cwd, env });
  expect((await api.stopped("other")).output).toBe("the other flow");
  await expect.poll(() => api.running.output.stderr).toContain("Run other of echo completed");

  const { output } = await api.finish(name, { topic: "tides" });
  expect(readFileSync(join(cwd, "out/tides.md"), "utf8")).toBe(output.raw);
  expect(JSON.stringify(requests)).toContain("Twice a day");
  const [fault] = (await api.start(name, {})).body.error.details.errors;
  expect(fault).toMatchObject({ path: "input.topic", message: expect.stringContaining("missing") });
});

test("it refuses to listen beyond loopback without a token", async () => {
  const { code, stderr } = await surety(["serve", "--host", "0.0.0.0"], { cwd: project() });
  expect([code, stderr]).toEqual([2, expect.stringContaining("SURETY_TOKEN")]);
});

test("--mcp offers the runnables as tools", async () => {
  const { env } = await modelServer(({ messages }) => messages.at(-1).content.toUpperCase());
  const args = ["serve", "--mcp", "pair.mjs", "gate.mjs", "--model", "openai/mock"];
  const mcp = new Client({ name: "test", version: "1.0.0" });
  const faults = [];
  mcp.onerror = (error) => faults.push(error);
  await mcp.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [join(packageRoot, "dist/cli/main.js"), ...args],
      cwd: project(files),
      env,
      stderr: "ignore",
    }),
  );
  onTestFinished(() => mcp.close());

  const { tools } = await mcp.listTools();
  expect(tools.map(({ name }) => name)).toEqual(["pair", "the_gate", "research"]);
  expect(tools[0].inputSchema.properties).toEqual({ input: { type: "string" } });

  const progress = [];
  const onprogress = ({ message }) => progress.push(message);
  const paired = await mcp.callTool({ name: "pair", arguments: { input: "x" } }, { onprogress });
  expect(paired.structuredContent).toEqual({ first: "FIRST X", second: "SECOND X" });
  expect(progress).toContain("ask");

  async function refusal(size) {
    const { isError, content } = await mcp.callTool({ name: "the_gate", arguments: { size } });
    return isError && content[0].text;
  }
  expect(await refusal("big")).toContain("size");
  expect(await refusal(1)).toMatch(/waiting for a person.*Open\?.*surety resume/s);
  expect(faults).toEqual([]);
});
