import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { createHandler } from "surety/server";
import { expect, test } from "vitest";
import { COMMAND_GROUPS, loadCommand } from "#internal/cli/command-list.js";
import { EXIT } from "#internal/cli/exit.js";
import { packageRoot } from "../support/cli.js";
import { declarationsFrom, namesIn } from "./surface/types.js";

// Whatever is released keeps working. A line that goes from these reports, or changes, is a break;
// after an addition, renew them with `npx vitest run test/project/surface --update`.

const read = (path) => readFileSync(join(packageRoot, path), "utf8");
const expectReport = (name, lines) =>
  expect(`${lines.join("\n")}\n`).toMatchFileSnapshot(`fixtures/${name}.txt`);

test("the public types", async () => {
  const entries = Object.entries(JSON.parse(read("package.json")).exports)
    .filter(([, path]) => path.endsWith(".js"))
    .map(([entry, path]) => ({
      name: `surety${entry.slice(1)}`,
      file: join(packageRoot, path.replace(/\.js$/, ".d.ts")),
    }));

  const lines = [];
  for (const { name, file } of entries) {
    const values = Object.keys(await import(name)).sort();
    const types = namesIn(file).filter((each) => !values.includes(each));
    lines.push(name, ...indent(values), ...indent(types.map((type) => `type ${type}`)), "");
  }
  await expectReport("types", [...lines, ...declarationsFrom(entries.map(({ file }) => file))]);
});

test("the commands, their flags, the exit codes and our variables", async () => {
  const lines = [];
  for (const name of Object.values(COMMAND_GROUPS).flatMap(Object.keys).sort()) {
    const command = new Command(name);
    (await loadCommand(name)).define(command);
    lines.push(...commandLines(command, `surety ${name}`));
  }

  const exits = Object.entries(EXIT).map(([meaning, code]) => `exit ${code} ${meaning}`);
  const variables = readdirSync(join(packageRoot, "src"), { recursive: true })
    .filter((path) => path.endsWith(".ts"))
    .flatMap((path) => read(`src/${path}`).match(/\bSURETY_[A-Z_]+/g) ?? []);
  await expectReport("flags", [...lines, "", ...exits, "", ...new Set(variables.sort())]);
});

test("the routes, with their parameters, bodies and replies", async () => {
  const handler = createHandler({ store: "memory" });
  const response = await handler(new Request("http://localhost/openapi.json"));
  const { paths, components } = await response.json();
  await handler.close();

  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, route]) => [`${path} ${method.toUpperCase()}`, route]),
  );
  const parts = [...routes, ...Object.entries(components.schemas)];
  parts.sort(([a], [b]) => (a < b ? -1 : 1));
  await expectReport("routes", parts.flatMap(outline));
});

function indent(lines) {
  return lines.map((line) => `  ${line}`);
}

function commandLines(command, path) {
  const usage = command.registeredArguments.map((argument) => {
    const name = argument.name() + (argument.variadic ? "…" : "");
    return argument.required ? `<${name}>` : `[${name}]`;
  });
  return [
    [path, ...usage].join(" "),
    ...indent(command.options.map(flagLine).sort()),
    ...command.commands.flatMap((inner) => commandLines(inner, `${path} ${inner.name()}`)),
  ];
}

function flagLine({ flags, mandatory, argChoices, defaultValue, description }) {
  // A flag that a stored run or a settings file may fill in has its default only in the help.
  const stated = description.match(/default\b[^:)]*: ([^)]+)/i)?.[1];
  const byDefault = defaultValue === undefined ? stated : JSON.stringify(defaultValue);
  const facts = [mandatory && "required", argChoices?.join("|"), byDefault && `= ${byDefault}`];
  return [flags, ...facts].filter(Boolean).join(" ");
}

const WORDING = ["description", "summary", "title", "tags", "$schema"];

const isPlain = (value) => typeof value !== "object" || value === null;
const fitsOnALine = (value) => isPlain(value) || (Array.isArray(value) && value.every(isPlain));

/** JSON as an indented list without its wording, so that each field has one line. */
function outline([name, node]) {
  const entries = Object.entries(node);
  const facts = entries
    .filter(([key, value]) => fitsOnALine(value) && !WORDING.includes(key))
    .filter(([key, value]) => !(/^m..imum$/.test(key) && Math.abs(value) === 2 ** 53 - 1))
    .map(([key, value]) => `${key}=${value}`);
  const children = entries.filter(([, value]) => !fitsOnALine(value));

  const head = [name, ...facts].join(" ");
  if (facts.length > 0 || children.length !== 1) {
    return [head, ...indent(children.flatMap(outline))];
  }
  return outline([`${name} ${children[0][0]}`, children[0][1]]);
}
