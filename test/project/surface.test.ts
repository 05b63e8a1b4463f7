import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Command } from "commander";
import { createHandler } from "surety/server";
import { expect, test } from "vitest";
import { COMMAND_GROUPS, loadCommand } from "#internal/cli/command-list.js";
import { packageRoot } from "../support/cli.js";

// Whatever is released keeps working. A line that goes from these reports, or changes, is a break;
// after an addition, renew them with `npx vitest run test/project/surface --update`.

const STATEMENT = /^(?=import |export |declare |interface |type )/m;
const DECLARED =
  /^(?:export )?(?:declare )?(?:abstract )?(?:function|const|var|class|interface|type|namespace) (\w+)/;

/** The declarations of a `.d.ts` file, and where its other names come from. */
function readTypes(file) {
  const declared = new Map();
  const imported = new Map();
  const exported = [];
  const text = readFileSync(file, "utf8").replace(/^\s*\/\*[\s\S]*?\*\/\n/gm, "");

  for (const statement of text.split(STATEMENT)) {
    const name = statement.match(DECLARED)?.[1];
    if (name)
      declared.set(
        name,
        `${declared.get(name) ?? ""}${statement.replace(/^(export )?(declare )?/, "")}`,
      );

    const [, how, list, from] =
      statement.match(/^(import|export) (?:type )?\{([^}]*)\} from "(\.[^"]+)\.js"/) ?? [];
    for (const [, original, alias = original] of list?.matchAll(/(?:type )?(\w+)(?: as (\w+))?/g) ??
      []) {
      imported.set(alias, [join(dirname(file), `${from}.d.ts`), original]);
      if (how === "export") exported.push(alias);
    }
    if (name && statement.startsWith("export")) exported.push(name);
    exported.push(...(statement.match(/^export (?:type )?\{([^}]*)\};/)?.[1].match(/\w+/g) ?? []));
  }
  return { declared, imported, exported };
}

test("the public types", async () => {
  const found = new Map();
  function reach(file, name) {
    const key = `${name} ${file}`;
    if (found.has(key) || !existsSync(file)) return;
    const { declared, imported } = readTypes(file);
    if (imported.has(name)) return reach(...imported.get(name));
    if (!declared.has(name)) return;

    const text = declared.get(name);
    found.set(key, text.replace(/import\("\.[^"]+"\)\./g, ""));
    for (const word of new Set(text.match(/\w+/g)))
      if (declared.has(word) || imported.has(word)) reach(file, word);
    for (const [, from, word] of text.matchAll(/import\("(\.[^"]+)\.js"\)\.(\w+)/g))
      reach(join(dirname(file), `${from}.d.ts`), word);
  }

  const lines = [];
  const { exports } = JSON.parse(readFileSync(join(packageRoot, "package.json"), "utf8"));
  for (const [entry, path] of Object.entries(exports).filter(([, path]) => path.endsWith(".js"))) {
    const file = join(packageRoot, path.replace(/\.js$/, ".d.ts"));
    const names = [...new Set(readTypes(file).exported)].sort();
    lines.push(`surety${entry.slice(1)}`, ...names.map((name) => `  ${name}`), "");
    for (const name of names) reach(file, name);
  }
  await expect([...lines, ...[...found.values()].sort()].join("\n")).toMatchFileSnapshot(
    "fixtures/types.txt",
  );
});

test("the commands and their flags", async () => {
  const describe = (command, path) => [
    [
      path,
      ...command.registeredArguments.map(
        (each) =>
          `${each.required ? "<" : "["}${each.name()}${each.variadic ? "…" : ""}${each.required ? ">" : "]"}`,
      ),
    ].join(" "),
    ...command.options.map(({ flags }) => `  ${flags}`).sort(),
    ...command.commands.flatMap((inner) => describe(inner, `${path} ${inner.name()}`)),
  ];

  const lines = [];
  for (const name of Object.values(COMMAND_GROUPS).flatMap(Object.keys).sort()) {
    const command = new Command(name);
    (await loadCommand(name)).define(command);
    lines.push(...describe(command, `surety ${name}`));
  }
  await expect(`${lines.join("\n")}\n`).toMatchFileSnapshot("fixtures/flags.txt");
});

test("the routes", async () => {
  const handler = createHandler({ store: "memory" });
  const { paths } = await (await handler(new Request("http://localhost/openapi.json"))).json();
  await handler.close();

  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${path} ${method.toUpperCase()}`),
  );
  await expect(`${routes.sort().join("\n")}\n`).toMatchFileSnapshot("fixtures/routes.txt");
});
