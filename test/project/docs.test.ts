import { execFile } from "node:child_process";
import { cpSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { transformWithOxc } from "vite";
import { expect, test } from "vitest";
import { anyValue } from "../support/any-value.js";
import { packageRoot, project } from "../support/cli.js";
import { modelServer } from "../support/model-server.js";

const run = promisify(execFile);
const pages = [
  "README.md",
  ...readdirSync(join(packageRoot, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const textOf = (page) => readFileSync(join(packageRoot, page), "utf8");

const examples = pages.flatMap((page) =>
  [...textOf(page).matchAll(/^```ts\n(.*?)^```$/gms)].map(([, code], index) => ({
    name: `${page} ${index + 1}`,
    code,
  })),
);

function anyAnswer({ response_format, messages }) {
  const schema = response_format?.json_schema?.schema;
  if (schema) return JSON.stringify(anyValue(schema));
  const writesCode = JSON.stringify(messages[0]).includes("final_answer(");
  return writesCode ? 'Done.\n```js\nfinal_answer("An answer.")\n```' : "An answer.";
}

test.each(examples)("the example $name runs", async ({ code }) => {
  const { env } = await modelServer(anyAnswer);
  const model = "openai/gpt-4o-mini";
  const redirected = code.replace(/(model|llm): "[^"]+"/gi, `$1: "${model}"`);
  const cwd = project({ "example.mjs": (await transformWithOxc(redirected, "example.ts")).code });
  cpSync(join(packageRoot, "examples"), join(cwd, "examples"), { recursive: true });

  const { stdout } = await run(process.execPath, ["example.mjs"], {
    cwd,
    env: { ...env, PATH: process.env.PATH, SURETY_MODEL: model },
  });
  expect(stdout).not.toMatch(/status: 'failed'/);
});

test("the examples compile in a strict project, where a wrong field does not", async () => {
  const files = Object.fromEntries(
    examples.map(({ code }, index) => [`example-${index}.ts`, code]),
  );
  const compilerOptions = {
    strict: true,
    module: "nodenext",
    target: "es2023",
    types: ["node"],
    noEmit: true,
    skipLibCheck: true,
  };
  const cwd = project({
    ...files,
    "inference.ts": textOf("test/project/fixtures/inference.ts"),
    "package.json": '{ "type": "module" }',
    "tsconfig.json": JSON.stringify({ compilerOptions }),
  });
  cpSync(join(packageRoot, "examples"), join(cwd, "examples"), { recursive: true });
  symlinkSync(join(packageRoot, "node_modules/@types"), join(cwd, "node_modules/@types"));

  const compiled = await run(join(packageRoot, "node_modules/.bin/tsc"), [], { cwd }).catch(
    (error) => error,
  );
  expect(compiled.stdout).toBe("");
}, 120_000);

test.each(pages)("the links of %s lead somewhere", (page) => {
  const anchors = (text) =>
    [...text.matchAll(/^#+ (.*)$/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );

  const prose = textOf(page)
    .replace(/^```.*?^```$/gms, "")
    .replace(/`[^`\n]*`/g, "");
  for (const [, file, anchor] of prose.matchAll(/\]\((?!\w+:)([^)#]*)#?([^)]*)\)/g)) {
    const target = file === "" ? page : join(page, "..", file);
    if (anchor) expect(anchors(textOf(target)), target).toContain(anchor);
    else
      expect(readdirSync(join(packageRoot, target, "..")), target).toContain(
        target.split("/").at(-1),
      );
  }
});
