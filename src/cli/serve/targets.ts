import { relative } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { type Engine, type Runnable, workflow } from "../../api.js";
import type { App } from "../../apps/index.js";
import {
  loadModule,
  loadTarget,
  type TargetOptions,
  targetKind,
  targetOptions,
} from "../input/target.js";
import type { Meta } from "../run/job.js";

/** A module, `.sr` file or crew that a server or a worker has loaded. */
export interface Target {
  runnable: Runnable;
  /** If the module exports one. */
  app?: App;
  /** As `run` stores them. */
  options: TargetOptions & { target: string };
}

/** Gives the code for one run, by the run's id. */
export type Builder = (id: string) => Promise<Runnable>;

export async function loadTargets(paths: string[], flags: TargetOptions): Promise<Target[]> {
  const options = { ...targetOptions(flags), flow: flags.flow };

  const targets: Target[] = [];
  for (const target of new Set(paths.map((path) => relative(".", path) || "."))) {
    const loaded =
      targetKind(target) === "module"
        ? await loadModule(target)
        : { runnable: await loadTarget(target, options) };
    targets.push({ ...loaded, options: { ...options, target } });
  }
  return targets;
}

/** Undefined for a run that a program started. */
export async function optionsOfRun(engine: Engine, id: string): Promise<object | undefined> {
  const { meta } = await engine.started(id);
  return (meta as Meta | undefined)?.options as object | undefined;
}

/** A run of a `.sr` file begins where it was told to. Its tools and rights are this process's. */
export function targetBuilder(engine: Engine, { runnable, options }: Target): Builder {
  if (targetKind(options.target) !== "sr") return async () => runnable;

  return orFailing(runnable.name, async (id) => {
    const entry = entryOf((await optionsOfRun(engine, id)) ?? options);
    if (isDeepStrictEqual(entry, entryOf(options))) return runnable;
    return loadTarget(options.target, { ...options, ...entry });
  });
}

function entryOf({ flow, agent, conversation }: TargetOptions): TargetOptions {
  return { flow, agent, conversation };
}

/** A run that cannot be built fails with the reason. Another try would fare no better. */
export function orFailing(name: string, build: Builder): Builder {
  return (id) => build(id).catch((error) => workflow({ name, run: () => Promise.reject(error) }));
}
