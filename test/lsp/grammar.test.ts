import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packageRoot } from "../support/cli.js";

const require = createRequire(import.meta.url);

/** The innermost scope of each piece of the text, by the engine that VS Code uses. */
async function scopesOf(text) {
  const oniguruma = require("vscode-oniguruma");
  const { Registry } = require("vscode-textmate");
  await oniguruma.loadWASM(readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")));

  const file = join(packageRoot, "editors/vscode/sr.tmLanguage.json");
  const registry = new Registry({
    onigLib: Promise.resolve(oniguruma),
    loadGrammar: async () => JSON.parse(readFileSync(file, "utf8")),
  });
  const grammar = await registry.loadGrammar("source.sr");

  const scopes = {};
  let stack = null;
  for (const line of text.split("\n")) {
    const { tokens, ruleStack } = grammar.tokenizeLine(line, stack);
    for (const token of tokens) {
      scopes[line.slice(token.startIndex, token.endIndex).trim()] = token.scopes.at(-1);
    }
    stack = ruleStack;
  }
  return scopes;
}

test("the grammar colours each kind of token, and leaves prose and names alone", async () => {
  const scopes = await scopesOf(`model main = openai/gpt-4o
schema Ticket:
    description: list[string]?  # what went wrong
prompt sort expecting Ticket: """Sort it,
if you can # please
\${input_prompt}"""
agent writer:
    instruction sort
flow go:
    match = 1.5
    for retry-count in [true] do
        run agent helper with "it's"
    end`);

  expect(scopes).toMatchObject({
    schema: "storage.type.sr",
    "openai/gpt-4o": "string.unquoted.sr",
    Ticket: "entity.name.type.sr",
    description: "variable.other.property.sr",
    string: "support.type.primitive.sr",
    "# what went wrong": "comment.line.number-sign.sr",
    "if you can # please": "string.quoted.triple.sr",
    input_prompt: "variable.other.placeholder.sr",
    instruction: "keyword.other.sr",
    match: "variable.other.sr",
    1.5: "constant.numeric.sr",
    "retry-count": "variable.other.sr",
    true: "constant.language.sr",
    "run agent": "keyword.control.sr",
    helper: "entity.name.function.sr",
    end: "keyword.control.sr",
  });
});
