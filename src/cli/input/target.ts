import { statSync } from "node:fs";
import { extname } from "node:path";
import type { Runnable } from "../../api.js";
import type { App } from "../../apps/index.js";
import { load } from "../../compat/index.js";
import { fileError } from "../../documents/index.js";
import { invalidInput, isRunnable } from "../../kit.js";
import { say } from "../output/print.js";
import { importUserModule, isModulePath } from "./user-module.js";

export interface TargetOptions {
  /** A module whose exports are the tools and schemas that a `.sr` file or crew names. */
  tools?: string;
  flow?: string;
  agent?: string;
  crew?: string;
  skipUnsupported?: boolean;
  python?: string;
  print?(text: string): void;
  allowCommand?: string[];
  allowPrivate?: string[];
  conversation?: boolean;
  hasModel?: boolean;
}

/** Of all a command's flags, those of `addTargetFlags`. They are stored with a run. */
export function targetOptions(flags: TargetOptions): TargetOptions {
  const { tools, crew, python, skipUnsupported, allowCommand, allowPrivate } = flags;
  return { tools, crew, python, skipUnsupported, allowCommand, allowPrivate };
}

export type TargetKind = "module" | "sr" | "crew" | "policy";

export function targetKind(path: string): TargetKind {
  try {
    if (statSync(path).isDirectory()) return "crew";
  } catch (error) {
    throw fileError(path, error);
  }

  if (isModulePath(path)) return "module";
  if (extname(path).toLowerCase() === ".py") return "crew";
  if (extname(path).toLowerCase() === ".sr") return "sr";
  if (extname(path).toLowerCase() === ".json") return "policy";
  throw invalidInput(
    `${path} is not a .ts or .js module, a .sr file, a policy, or a crew's folder or script.`,
  );
}

/** The runnable in a module's default export, a `.sr` file or a crew's folder. */
export async function loadTarget(path: string, options: TargetOptions = {}): Promise<Runnable> {
  if (targetKind(path) === "module") return (await loadModule(path)).runnable;

  const { tools, flow, agent, crew, conversation, skipUnsupported, python, hasModel } = options;
  return load(path, {
    ...{ flow, agent, crew, conversation, skipUnsupported, python, hasModel },
    exports: tools ? await importUserModule(tools) : {},
    allowCommands: options.allowCommand,
    allowPrivate: options.allowPrivate,
    onPython: (file) => say(`This runs the project's own Python code, from ${file}.`),
    print: options.print ?? ((text) => process.stderr.write(text)),
  });
}

/** A default export is a runnable, or an app that has one. */
export async function loadModule(path: string): Promise<{ runnable: Runnable; app?: App }> {
  const module = await importUserModule(path);

  // A CommonJS module's exports are its default.
  // Of `knowledge()`, the search is what runs.
  const runnable = [module.default, module, Object(module.default).tool].find(isRunnable);
  if (runnable) return { runnable };

  const app = module.default as App | undefined;
  if (isRunnable(app?.runnable)) return { runnable: app.runnable, app };

  const named = Object.keys(module).find((name) => isRunnable(module[name]));
  throw invalidInput(
    `${path} has no workflow, agent, tool or crew as its default export. ` +
      `Add: export default ${named ?? "workflow({ … })"};`,
  );
}
