import { basename, dirname, join, parse, resolve } from "node:path";
import { parse as parseToml } from "smol-toml";
import { messageOf } from "../../base/errors.js";
import { isRecord } from "../../base/json.js";
import { choices } from "../names.js";
import { firstFile, projectFiles, yamlFile } from "./find.js";
import type { Findings } from "./findings.js";
import { readJsonc } from "./jsonc.js";
import { openSource, topOf } from "./source-file.js";
import { type CrewSource, call, type Entries, type Mapping, textOf, type Value } from "./values.js";
import { readYaml } from "./yaml.js";

/** The file of the JSONC layout: the one that `pyproject.toml` names, else `crew.jsonc`. */
export function definitionFile(folder: string, findings: Findings): string | undefined {
  const path = firstFile(folder, ["pyproject.toml"]);
  const text = path && openSource(path, findings)?.text;

  if (path && text && /^\s*definition\s*=/m.test(text)) {
    try {
      const { tool } = parseToml(text);
      const crewai = isRecord(tool) && isRecord(tool.crewai) ? tool.crewai : {};
      if (/\.jsonc?$/.test(String(crewai.definition)))
        return join(folder, String(crewai.definition));
    } catch (error) {
      const { line = 1, column = 1 } = error as { line?: number; column?: number };
      findings.error("syntax", { file: path, line, column }, `${messageOf(error).split("\n")[0]}.`);
    }
  }
  return firstFile(folder, ["crew.jsonc", "crew.json"]);
}

/** `crew.jsonc`, with a file under `agents/` for each agent. */
export function jsoncCrew(path: string, findings: Findings): CrewSource | undefined {
  const root = readJsonc(path, findings);
  if (!root) return undefined;

  const { entries } = root;
  const itemsOf = (key: string) => {
    const value = entries.get(key)?.value;
    return value?.kind === "list" ? value.items : value ? [value] : [];
  };

  const agents = new Map<string, Value>();
  for (const stem of [...itemsOf("agents"), ...itemsOf("manager_agent")]) {
    const name = textOf(stem);
    if (name !== undefined) agents.set(name, agentFile(dirname(path), name, stem, findings));
  }

  const tasks = itemsOf("tasks").map((item, index) => {
    if (item.kind !== "map") return item;
    const name = textOf(item.entries.get("name")?.value) ?? `task_${index + 1}`;
    return call("Task", item.at, item.entries, name);
  });
  const named = new Map<string, Value>();
  for (const task of tasks.filter((task) => task.kind === "call")) {
    const name = task.label as string;
    if (named.has(name)) findings.error("duplicate", task.at, `Two tasks are named ${name}.`);
    named.set(name, task);
  }

  const at = entries.get("tasks")?.at ?? root.at;
  entries.set("tasks", { at, value: { kind: "list", at, items: tasks } });

  const inputs = entries.get("inputs")?.value;
  if (inputs?.kind === "map") entries.delete("inputs");
  return {
    crew: call("Crew", root.at, entries, folderName(dirname(path))),
    inputs: inputs?.kind === "map" ? inputs.entries : new Map(),
    named: { agent: agents, task: named },
    strict: true,
  };
}

function agentFile(folder: string, name: string, stem: Value, findings: Findings): Value {
  const agents = join(folder, "agents");
  const path = name === basename(name) && firstFile(agents, [`${name}.jsonc`, `${name}.json`]);
  if (!path) {
    const files = projectFiles(folder).filter((file) => dirname(file) === agents);
    const help = choices(
      name,
      files.map((file) => parse(file).name),
    );
    findings.error("unknown-agent", stem.at, `There is no file agents/${name}.jsonc.`, help);
  }

  const root = path && readJsonc(path, findings);
  if (!root) return { kind: "code", at: stem.at, name, text: name, reported: true };

  const settings = root.entries.get("settings")?.value;
  if (settings?.kind !== "map") return call("Agent", root.at, root.entries, name);

  root.entries.delete("settings");
  return call("Agent", root.at, new Map([...root.entries, ...settings.entries]), name);
}

/** `agents.yaml` and `tasks.yaml` with no Python: every task, in the order of the file. */
export function yamlCrew(folder: string, findings: Findings): CrewSource | undefined {
  const present = yamlFile(folder, "tasks") ?? (yamlFile(folder, "agents") as string);
  const read = (stem: string) =>
    readYaml(
      yamlFile(folder, stem) ?? join(dirname(present), `${stem}.yaml`),
      findings,
      topOf(present),
    );

  const [agentsFile, tasksFile] = [read("agents"), read("tasks")];
  if (!agentsFile || !tasksFile) return undefined;

  const { at } = tasksFile;
  const named = { agent: definitions("Agent", agentsFile), task: definitions("Task", tasksFile) };
  const entries: Entries = new Map([
    ["agents", { at, value: { kind: "list", at, items: [...named.agent.values()] } }],
    ["tasks", { at, value: { kind: "list", at, items: [...named.task.values()] } }],
  ]);
  return { crew: call("Crew", at, entries, folderName(folder)), inputs: new Map(), named };
}

function definitions(kind: string, file: Mapping): Map<string, Value> {
  const isDefinition = ([name]: [string, unknown]) => !/^(\.|x-)/.test(name);
  return new Map(
    [...file.entries].filter(isDefinition).map(([name, entry]) => {
      return [name, call(kind, entry.at, new Map([["config", entry]]), name)];
    }),
  );
}

function folderName(folder: string): string {
  return basename(resolve(folder));
}
