import { Command } from "commander";
import { COMMAND_GROUPS, loadCommand } from "#internal/cli/command-list.js";
import { table } from "./markdown.js";

/** A group of flags that at least this many commands have is listed once, after them. */
const SHARED_BY = 3;

async function definedCommands() {
  const defined = [];
  for (const [name, summary] of Object.values(COMMAND_GROUPS).flatMap(Object.entries)) {
    const command = new Command(name).description(summary);
    (await loadCommand(name)).define(command);
    defined.push([name, command], ...command.commands.map((sub) => [`${name} ${sub.name()}`, sub]));
  }
  return defined;
}

function flagRow({ flags, description, argChoices, defaultValue }) {
  const choices = argChoices ? `: ${argChoices.join(", ")}` : "";
  const isShown = defaultValue !== undefined && !Array.isArray(defaultValue);
  return [
    `\`${flags}\``,
    `${description}${choices}${isShown ? ` (default: ${defaultValue})` : ""}`,
  ];
}

function usageOf(name, command) {
  const names = command.registeredArguments.map((argument) => {
    const written = argument.name() + (argument.variadic ? "…" : "");
    return argument.required ? `<${written}>` : `[${written}]`;
  });
  return ["surety", name, ...names].join(" ");
}

export async function commandsPage() {
  const commands = await definedCommands();
  const shown = (command) => command.options.filter(({ hidden }) => !hidden);
  const keyOf = (option) => flagRow(option).join();

  const uses = new Map();
  for (const option of commands.flatMap(([, command]) => shown(command))) {
    uses.set(keyOf(option), [...(uses.get(keyOf(option)) ?? []), option]);
  }
  const shared = new Map();
  for (const options of [...uses.values()].filter(({ length }) => length >= SHARED_BY)) {
    const heading = (options[0].helpGroupHeading ?? "Common").replace(":", "");
    shared.set(heading, [...(shared.get(heading) ?? []), options[0]]);
  }
  const groupOf = (option) =>
    [...shared].find(([, options]) => options.some((one) => keyOf(one) === keyOf(option)))?.[0];

  const firstWith = (option) =>
    commands.find(([, command]) => shown(command).some((one) => keyOf(one) === keyOf(option)))[0];
  const listed = (options) => options.map(({ long }) => `\`${long}\``);

  const sections = commands.map(([name, command]) => {
    const byCommand = new Map();
    for (const option of shown(command).filter((option) => !groupOf(option))) {
      byCommand.set(firstWith(option), [...(byCommand.get(firstWith(option)) ?? []), option]);
    }
    const own = byCommand.get(name) ?? [];
    const borrowed = [...byCommand]
      .filter(([other]) => other !== name)
      .map(([other, options]) => ` As for \`${other}\`: ${listed(options).join(", ")}.`);
    const taken = [...shared].flatMap(([heading, options]) => {
      const mine = shown(command).filter((option) => groupOf(option) === heading);
      // A flag of its own with the same name stands in its table.
      const lacked = options.filter((one) => !shown(command).some(({ long }) => long === one.long));
      if (mine.length <= 2 + 2 * lacked.length) return listed(mine);
      return `*${heading}*${lacked.length > 0 ? ` (but not ${listed(lacked).join(", ")})` : ""}`;
    });
    return [
      `## \`${usageOf(name, command)}\``,
      `${command.description()}.${taken.length > 0 ? ` Shared flags: ${taken.join(", ")}.` : ""}${borrowed.join("")}`,
      ...(own.length > 0 ? [table(["Flag", "Meaning"], own.map(flagRow))] : []),
    ];
  });
  const groups = [...shared].map(([heading, options]) => [
    `## Shared flags: ${heading}`,
    table(["Flag", "Meaning"], options.map(flagRow)),
  ]);
  return ["# Commands and flags", ...sections.flat(), ...groups.flat()];
}
