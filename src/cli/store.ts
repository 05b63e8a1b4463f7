import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { createEngine, type Engine, type EngineOptions } from "../api.js";
import { invalidInput, sqlitePath } from "../kit.js";
import type { SessionFlags, StoreFlags } from "./flags.js";

const DEFAULT_STORE = "sqlite:.surety/runs.db";

/** The store that the flags name, with its path made absolute. */
export function storeUrl({ store }: StoreFlags): string {
  const url = store || process.env.SURETY_STORE || DEFAULT_STORE;
  const path = sqlitePath(url);
  return path ? `sqlite:${resolve(path)}` : url;
}

/** The store may not exist yet, so it is told by its path. */
export function refuseStoreAsOut({
  out,
  ...flags
}: StoreFlags & { out?: string | string[] }): void {
  const store = sqlitePath(storeUrl(flags));
  const real = (path: string) => (existsSync(path) ? realpathSync(path) : resolve(path));
  for (const path of [out ?? []].flat()) {
    if (!store || real(path).replace(/-(?:wal|shm)$/, "") !== real(store)) continue;
    throw invalidInput(`--out would overwrite ${path}, which is the store. Name another file.`);
  }
}

export function isDefaultStore(flags: StoreFlags): boolean {
  return storeUrl(flags) === storeUrl({ store: DEFAULT_STORE });
}

/**
 * An engine as the command line sets it up. With no model named anywhere it uses `local`,
 * and says so through `onProgress`, or on stderr.
 */
export function openEngine(flags: SessionFlags, options: EngineOptions = {}): Engine {
  let told = flags.quiet === true;
  const whenNoModel = () => {
    const text =
      "No model is named, so this runs on `local`. --model or SURETY_MODEL picks another.";
    if (!told) (options.onProgress ?? (() => console.error(text)))({ text });
    told = true;
    return "local";
  };

  const limits = { "*": { requestsPerMinute: flags.rpm, concurrency: flags.modelConcurrency } };
  const limited = flags.rpm !== undefined || flags.modelConcurrency !== undefined;
  return createEngine({
    store: storeUrl(flags),
    whenNoModel,
    ...(limited && { limits }),
    ...options,
  });
}

/** For commands that look at runs or remove them: a store that does not exist is not made. */
export async function withStore<T>(
  flags: StoreFlags,
  work: (engine: Engine) => Promise<T>,
): Promise<T> {
  const path = sqlitePath(storeUrl(flags));
  const engine = openEngine({ store: path && !existsSync(path) ? "memory" : flags.store });
  try {
    return await work(engine);
  } finally {
    await engine.close();
  }
}
