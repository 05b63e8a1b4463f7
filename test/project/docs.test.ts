import { execFile } from "node:child_process";
import { cpSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { Command } from "commander";
import { transformWithOxc } from "vite";
import { expect, test, vi } from "vitest";
import { loadCommand } from "#internal/cli/command-list.js";
import { anyValue } from "../support/any-value.js";
import { packageRoot, project, surety } from "../support/cli.js";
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

const commands = pages.flatMap((page) =>
  [...textOf(page).matchAll(/^```sh\n(.*?)^```$/gms)].flatMap(([, block]) =>
    [...block.replaceAll("\\\n", " ").matchAll(/(?:^|[ |])surety (.*)$/gm)].map(([, line]) => {
      const words = line.match(/"[^"]*"|'[^']*'|(?:[^\s"]|"[^"]*")+/g);
      const end = words.findIndex((word) => /^[#|>&]/.test(word));
      return {
        page,
        line,
        args: words.slice(0, end < 0 ? undefined : end).map((word) => word.replace(/["']/g, "")),
      };
    }),
  ),
);

// Most need the reader's own files or accounts, so they are parsed but not carried out.
test.each(commands)("surety $line is a valid command", async ({ args: [name, ...rest] }) => {
  const command = new Command(name).exitOverride().option("--store <url>");
  (await loadCommand(name)).define(command);
  const action = vi.fn();
  for (const each of [command, ...command.commands]) each.action(action);
  await command.parseAsync(rest, { from: "user" });
  expect(action).toHaveBeenCalledOnce();
});

test("the README's first command prints a typed result for each sample mail", async () => {
  const { env } = await modelServer(() => '{"topic": "other", "reference": null, "quote": "2027"}');
  const { args } = commands[0];
  const { stdout } = await surety([...args, "--model", "openai/mock", "--store", "memory"], {
    cwd: packageRoot,
    env,
  });
  expect(
    stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).output.topic),
  ).toEqual(["other", "other", "other"]);
});
