import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { createProtocolConnection } from "vscode-languageserver/node";
import { packageRoot, project } from "../support/cli.js";

const SHARED = `schema Review:
    approved: bool    # true if it can be merged
    notes: list[Note]
schema Note:
    text: string
    line: int?
`;

const MAIN = `import ./shared.sr
model fast = openai/small
prompt judge expecting Review: """Judge it."""
agent reviewer:
    instruction judge
flow main:
    review = run agent reviewer with "😀" + input_prompt
`;

/** Starts `surety lsp` and speaks to it as an editor does. `‸` in a text is the cursor. */
async function editor() {
  const folder = project({ "shared.sr": SHARED });
  const main = join(packageRoot, "dist/cli/main.js");
  const child = spawn(process.execPath, [main, "lsp", "--stdio"], { cwd: folder });
  onTestFinished(() => void child.kill());

  const connection = createProtocolConnection(child.stdout, child.stdin);
  const diagnostics = {};
  connection.onNotification("textDocument/publishDiagnostics", (published) => {
    diagnostics[published.uri.split("/").at(-1)] = published.diagnostics;
  });
  connection.listen();
  await connection.sendRequest("initialize", { processId: null, rootUri: null, capabilities: {} });
  await connection.sendNotification("initialized", {});

  const uriOf = (name) => pathToFileURL(join(folder, name)).href;
  const versions = {};

  async function type(marked, name = "main.sr") {
    const text = marked.replace("‸", "");
    versions[name] = (versions[name] ?? 0) + 1;
    const textDocument = { uri: uriOf(name), version: versions[name], languageId: "sr", text };
    const method = versions[name] === 1 ? "didOpen" : "didChange";
    await connection.sendNotification(`textDocument/${method}`, {
      textDocument,
      contentChanges: [{ text }],
    });

    const lines = marked.split("‸")[0].split("\n");
    return { textDocument, position: { line: lines.length - 1, character: lines.at(-1).length } };
  }

  const ask = async (method, marked, name) =>
    connection.sendRequest(`textDocument/${method}`, await type(marked, name));
  return { child, connection, diagnostics, uriOf, type, ask };
}

const range = (line, from, to) => ({
  start: { line, character: from },
  end: { line, character: to },
});

test("diagnostics follow the typing, also in an imported file that is not saved", async () => {
  const { connection, diagnostics, type, uriOf } = await editor();

  await type(`${MAIN}    log "😀" + review.aproved`);
  await expect
    .poll(() => diagnostics["main.sr"])
    .toMatchObject([
      {
        code: "W0101",
        severity: 2,
        range: range(7, 22, 29),
        message: expect.stringContaining("'approved'"),
      },
    ]);

  await connection.sendNotification("textDocument/didChange", {
    textDocument: { uri: uriOf("main.sr"), version: 2 },
    contentChanges: [{ range: range(7, 23, 23), text: "p" }],
  });
  await expect.poll(() => diagnostics["main.sr"]).toEqual([]);

  await type(SHARED.replace("Review", "Verdict"), "shared.sr");
  await expect.poll(() => diagnostics["main.sr"]).toMatchObject([{ code: "E0001", severity: 1 }]);

  await connection.sendNotification("textDocument/didClose", {
    textDocument: { uri: uriOf("shared.sr") },
  });
  await expect.poll(() => diagnostics["main.sr"]).toEqual([]);
});

test("goes to definitions, shows types on hover, and ends when told to", async () => {
  const { ask, uriOf, connection, child } = await editor();
  const [main, shared] = [uriOf("main.sr"), uriOf("shared.sr")];

  for (const [marked, uri, place] of [
    [MAIN.replace("run agent rev", "run agent rev‸"), main, range(3, 6, 14)],
    [MAIN.replace("instruction j", "instruction j‸"), main, range(2, 7, 12)],
    [MAIN.replace("expecting R", "expecting R‸"), shared, range(0, 7, 13)],
    [`${MAIN}    return rev‸iew.notes`, main, range(6, 4, 10)],
    [`${MAIN}    return review.no‸tes`, shared, range(2, 4, 9)],
  ]) {
    expect(await ask("definition", marked)).toEqual({ uri, range: place });
  }
  expect(await ask("definition", `${MAIN}    return 1‸`)).toBeNull();

  const hover = async (marked) => (await ask("hover", marked)).contents.value;
  expect(await hover(`${MAIN}    return rev‸iew`)).toMatch(
    /review: Review[\s\S]*notes: list\[Note\]/,
  );
  expect(await hover(`${MAIN}    return review.app‸roved`)).toMatch(
    /approved: bool[\s\S]*can be merged/,
  );
  expect(await hover(MAIN.replace("instruction j", "instruction j‸"))).toContain("Judge it.");

  await connection.sendRequest("shutdown");
  await connection.sendNotification("exit");
  expect(await once(child, "exit")).toEqual([0, null]);
});

test("completes names and schema fields in a line that does not parse yet", async () => {
  const { ask } = await editor();
  const labels = async (rest) => (await ask("completion", MAIN + rest)).map(({ label }) => label);

  for (const [rest, expected] of [
    ["    if review.‸", ["approved", "notes"]],
    ["    return $review.ap‸\n    log 1", ["approved", "notes"]],
    ["    for note in review.notes do\n        log note.‸\n    end", ["text", "line"]],
    ["    x = filter review.notes where .‸", ["text", "line"]],
    [`prompt more: """See \${review.‸}"""`, ["approved", "notes"]],
    ["    x = run agent ‸", ["reviewer"]],
    ["    call llm j‸", ["judge"]],
    ['    call llm judge using model "‸"', ["fast"]],
    ["prompt more expecting ‸", ["Review", "Note"]],
    ["agent second:\n    instruction ‸", ["judge"]],
    ["on input do\n    mask ‸\nend", ["pii"]],
    ['    log "The review.‸"', []],
    ["    # the review.‸", []],
  ]) {
    expect(await labels(rest), rest).toEqual(expected);
  }
  expect(await labels("    return r‸")).toEqual(expect.arrayContaining(["review", "input_prompt"]));
  expect(await labels("agent second:\n    ‸")).toContain("instruction");
  expect(await labels("sch‸")).toContain("schema");
});
