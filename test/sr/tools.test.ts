import { readFileSync } from "node:fs";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { tool } from "surety";
import { scripted } from "surety/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { project } from "../support/cli.js";
import { shop } from "../tools/mcp-server.js";
import { serve } from "../tools/support.js";
import { agentOf, runSr } from "./support.js";

/** Runs an agent that makes these calls in turn, in a folder that holds `files`. */
async function calling(declarations, calls, { files, ...options } = {}) {
  const before = process.cwd();
  process.chdir(project(files));
  onTestFinished(() => process.chdir(before));

  const names = [...declarations.matchAll(/^tool (\w+)/gm)].map((match) => match[1]);
  const text = `${declarations}\n${agentOf("a", { properties: [`tools ${names.join(", ")}`] })}`;
  const run = await runSr(text, [...calls.map((call) => scripted.call(...call)), "done"], options);

  const results = () =>
    run.requests
      .at(-1)
      .messages.flatMap(({ role, content }) => (role === "tool" ? JSON.parse(content) : []));
  return { ...run, results };
}

test("the file tools have StreetRace's names and results, and stay in the working folder", async () => {
  const files = {
    "notes/a.md": "one\ntwo key\n",
    "notes/b.bin": "\0",
    "notes/c.log": "key",
    ".gitignore": "*.log\nnode_modules",
  };
  const { results } = await calling(
    "tool fs = builtin streetrace.fs\ntool reader = streetrace.fs_readonly",
    [
      ["read_file", { path: ' "notes/a.md" ' }],
      ["read_file", { path: "notes/b.bin" }],
      ["list_directory", { path: "notes" }],
      ["find_in_files", { pattern: "**/*", search_string: "key" }],
      ["write_file", { path: "new/x.txt", content: "a" }],
      ["append_to_file", { path: "new/x.txt", content: "b" }],
      ["create_directory", { path: "new" }],
      ["read_file", { path: "../outside.txt" }],
    ],
    { files },
  );

  expect(results()).toMatchObject([
    { tool_name: "read_file", result: "success", output: "one\ntwo key\n", error: null },
    { output: "<binary>" },
    { output: { dirs: [], files: ["notes/a.md", "notes/b.bin"] } },
    { output: [{ filepath: "notes/a.md", line_number: 2, snippet: "two key" }], truncated: false },
    ...Array(3).fill({ result: "success" }),
    { result: "failure", error: expect.stringContaining("outside") },
  ]);
  expect(readFileSync("new/x.txt", "utf8")).toBe("ab");
});

test("a search says which files it could not read", async () => {
  const files = { "old.txt": Buffer.from("cl\u00e9 key", "latin1") };
  const search = ["find_in_files", { pattern: "*.txt", search_string: "key" }];
  const { results } = await calling("tool fs = streetrace.fs", [search], { files });

  expect(results()).toMatchObject([{ output: [], skipped: [expect.stringContaining("old.txt")] }]);
});

test("the read-only group cannot write, and an unknown group is empty", async () => {
  const { requests } = await calling(
    "tool fs = streetrace.fs_readonly\ntool k = builtin streetrace.kendra",
    [],
  );
  expect(requests[0].tools).toEqual(["read_file", "list_directory", "find_in_files"]);
});

test("a command waits for approval unless it is allowed", async () => {
  const calls = [
    ["execute_cli_command", { command: ["echo", "hi"] }],
    ["execute_cli_command", { command: ["false"] }],
  ];
  const declarations = "tool cli = builtin streetrace.cli\non tool-result do\n  mask pii\nend";
  const { engine, id, questions, results } = await calling(declarations, calls, {
    allowCommands: ["echo"],
  });
  expect(questions).toMatchObject([{ show: { command: ["false"] } }]);

  await engine.answer(id, questions[0].id, true);
  expect(await engine.resume(id)).toMatchObject({ output: "done" });
  expect(results()).toMatchObject([
    { result: "success", stdout: "hi\n" },
    { result: "failure", exit_code: 1 },
  ]);
});

test.each([
  [
    `= mcp "URL" with auth bearer "\${SHOP_TOKEN}\${env:SHOP_UNSET}"`,
    { authorization: "Bearer s3cret" },
  ],
  [
    `:\n  url: "URL"\n  headers:\n    X-Key: "\${env:SHOP_TOKEN}\${SHOP_UNSET}"`,
    { "x-key": "s3cret" },
  ],
])("an MCP server gets its credentials, and the journal does not: %#", async (form, headers) => {
  vi.stubEnv("SHOP_TOKEN", "s3cret");
  onTestFinished(() => void vi.unstubAllEnvs());

  const handler = createMcpHandler(shop);
  const server = await serve(async ({ url, method, headers, body }, response) => {
    const reply = await handler.fetch(new Request(url, { method, headers, body: body || null }));
    response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(await reply.text());
  });

  const declaration = `tool shop ${form.replace("URL", `${server.url}/mcp`)}`;
  const { results, notes, engine, id } = await calling(declaration, [
    ["stock_count", { item: "tea" }],
  ]);
  expect(results()).toEqual([{ left: 3 }]);
  expect(server.requests[0].headers).toMatchObject(headers);
  expect(notes).toEqual([expect.stringContaining("SHOP_UNSET")]);
  expect(await engine.export(id)).not.toContain("s3cret");
});

test("a private page is read only from a host that is allowed", async () => {
  const site = await serve((_, response) => response.end("<p>Inside</p>"));
  const read = (options) =>
    calling("tool web = streetrace.web", [["read_url", { url: site.url }]], options);

  expect((await read()).sent(-1).at(-1)).toMatch(/private/);
  expect(site.requests).toEqual([]);
  expect((await read({ allowPrivate: ["127.0.0.1"] })).results()).toMatchObject([
    { text: "Inside" },
  ]);
});

const [first, second] = ["first", "second"].map((name) => tool({ name, run: () => name }));

test.each([
  ["a tool", first, ["first"]],
  ["a list", [first, second], ["first", "second"]],
  ["a toolset", { name: "any", tools: async () => [second] }, ["second"]],
])("%s stands in by the name that it is exported under", async (_, files, offered) => {
  const options = { exports: { files }, tools: [first] };
  const { requests, notes } = await calling("tool files = streetrace.fs", [], options);
  expect([requests[0].tools, notes]).toEqual([offered, []]);
});

test("what is given and cannot be used is not passed over in silence", async () => {
  const { notes } = await calling("tool frist = streetrace.fs", [], { tools: [first] });
  expect(notes).toEqual([expect.stringMatching(/no tool 'first'.*did you mean 'frist'/)]);

  const schemas = { Score: { type: "object" } };
  await expect(runSr(agentOf("a"), [], { schemas })).rejects.toThrow(/schemas is for crews/);
});

test("an exported tool also stands in by its own name", async () => {
  const exports = { searchTool: tool({ name: "search", run: () => "Found" }) };
  const text = `tool search = mcp "\${SEARCH_ADDRESS}"\n${agentOf("a", { properties: ["tools search"] })}`;
  const { sent } = await runSr(text, [scripted.call("search"), "Done"], { exports });
  expect(sent(-1).at(-1)).toBe("Found");

  const { error, requests } = await runSr(text, []);
  expect(error.message).toBe("The address of tool search needs SEARCH_ADDRESS, which is not set.");
  expect(requests).toEqual([]);
});
