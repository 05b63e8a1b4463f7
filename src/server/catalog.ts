import { createRequire } from "node:module";
import { createEngine, type Engine, type JsonSchema, type Runnable } from "../api.js";
import { type App, builtInApps } from "../apps/index.js";
import { checkServable } from "../compat/crew/index.js";
import { compile, invalidInput, isRecord } from "../kit.js";
import { invalidRequest } from "./errors.js";
import { checkPolicy } from "./run-policy.js";
import type { ServerOptions } from "./types.js";

export const PACKAGE_FILE = createRequire(import.meta.url).resolve("surety/package.json");

export function packageInfo(): { name: string; version: string; description: string } {
  const { name, version, description } = createRequire(PACKAGE_FILE)(PACKAGE_FILE);
  return { name, version, description };
}

export interface Served {
  engine: Engine;
  runnables: Runnable[];
  apps: App[];
}

/** Checks what is to be served, so that a fault stops the server now, and not a request later. */
export function served(options: ServerOptions): Served {
  checkPolicy(options);
  const builtIn = Object.values(builtInApps).map((make) => make(options));
  const apps = [...(options.apps ?? []), ...builtIn];
  const own = apps.flatMap(({ runnable }) => runnable ?? []);
  const runnables = [...new Set([...(options.runnables ?? []), ...own])];
  const { store, model, limits, onProgress, whenNoModel } = options;
  const engine =
    options.engine ?? createEngine({ store, model, limits, onProgress, whenNoModel, runnables });

  const names = new Set<string>();
  for (const runnable of runnables) {
    if (names.has(runnable.name)) {
      throw invalidInput(`Two runnables are called "${runnable.name}". Rename one of them.`);
    }
    names.add(runnable.name);
    checkServable(runnable);
    describe(runnable);
  }
  return { engine, runnables, apps };
}

/** A request's input, with what its app adds. A repeated request gets what its run was first given. */
export async function wholeInput(
  { engine, apps }: Pick<Served, "engine" | "apps">,
  runnable: Runnable,
  given: unknown,
  { account, repeats }: { account?: string; repeats?: string },
): Promise<unknown> {
  const added = await apps.find((app) => app.runnable === runnable)?.input?.(engine, account);
  if (!added || !isRecord(given ?? {})) return given;

  const first = repeats === undefined ? added : Object((await engine.started(repeats)).input);
  const fields = Object.keys(added).map((name) => [name, first[name]]);
  return { ...Object.fromEntries(fields), ...(given as object) };
}

/** An agent with no schema would find out only in its run that the input is no prompt. */
export function checkPrompt({ kind, input: schema }: Runnable, input: unknown): void {
  const fits = (item: unknown) => typeof (isRecord(item) ? item.content : item) === "string";
  if (kind !== "agent" || schema || [input ?? ""].flat().every(fits)) return;

  const message = "must be text, or a list of { role, content } messages";
  throw invalidRequest([{ path: "", rule: "type", message }]);
}

export interface Description extends Pick<Runnable, "name" | "kind" | "description"> {
  /** Null where any value will do. */
  input: JsonSchema | null;
  output: JsonSchema | null;
}

const PROMPT = { type: "string", description: "The prompt" };

export function describe({ name, kind, description, input, output }: Runnable): Description {
  const accepted = input ?? (kind === "agent" ? PROMPT : undefined);
  return {
    name,
    kind,
    description,
    input: accepted ? compile(accepted).json : null,
    output: output ? compile(output).json : null,
  };
}

/** Names that OpenAPI's components and MCP's tools accept, one for each of those given. */
export function identifiers(names: string[]): string[] {
  const taken = new Set<string>();
  return names.map((name) => {
    const plain = name.replaceAll(/[^\w-]/g, "_").slice(0, 60);
    let identifier = plain;
    for (let count = 2; taken.has(identifier); count++) identifier = `${plain}_${count}`;
    taken.add(identifier);
    return identifier;
  });
}
