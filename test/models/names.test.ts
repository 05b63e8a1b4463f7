import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { expect, test } from "vitest";
import { EXAMPLE_MODELS, endOf } from "#internal/models/names.js";
import { packageRoot } from "../support/cli.js";
import { testEngine } from "../support/scenes.js";
import { own } from "./support.js";

const examples = Object.values(EXAMPLE_MODELS);

test.each(examples)("%s has a price, and its maker has set no end for it", async (id) => {
  expect(endOf(id)).toBeUndefined();
  expect((await testEngine().model(own(id))).price.input).toBeGreaterThan(0);
});

test("the manual, templates and messages name no other hosted model", () => {
  const places = ["README.md", "config.template.toml", "docs", "examples", "src", ":!src/models"];
  const files = execFileSync("git", ["ls-files", ...places], {
    cwd: packageRoot,
    encoding: "utf8",
  });
  const named = files
    .trim()
    .split("\n")
    .flatMap((file) => {
      const text = readFileSync(join(packageRoot, file), "latin1");
      const ids = text.match(/\b(openai\/gpt|anthropic\/claude|google\/gemini)-[\w.-]*\w/g) ?? [];
      return ids.map((id) => ({ file, id }));
    });
  expect(named.length).toBeGreaterThan(10);
  expect(named.filter(({ id }) => !examples.includes(id))).toEqual([]);
});
