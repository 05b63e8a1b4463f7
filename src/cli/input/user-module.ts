import { realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, extname, join } from "node:path";
import { readText } from "../../documents/index.js";
import { invalidInput, messageOf } from "../../kit.js";

const require = createRequire(import.meta.url);

export function isModulePath(path: string): boolean {
  return /^\.(?:[cm]?[jt]s|tsx)$/i.test(extname(path));
}

/**
 * Imports a user's TypeScript or JavaScript file with no build step. `surety` in it is always the
 * copy that is running, and `zod` is ours where the user has installed none.
 */
export async function importUserModule(path: string): Promise<Record<string, unknown>> {
  const source = readText(path);
  const filename = realpathSync(path);

  const ours = require.resolve("surety/package.json");
  const alias: Record<string, string> = {};
  for (const [entry, file] of Object.entries<string>(require(ours).exports)) {
    alias[`surety${entry.slice(1)}`] = join(dirname(ours), file);
  }
  if (!installed("zod", filename)) alias.zod = dirname(require.resolve("zod/package.json"));

  const { createJiti } = await import("jiti");
  const jiti = createJiti(filename, { alias, interopDefault: false });
  try {
    // Node itself loads plain JavaScript, and knows nothing of the aliases. To jiti, `false` would
    // mean that TypeScript is left to Node as well.
    const forceTranspile = installed("surety", filename) !== ours || undefined;
    const module = await jiti.evalModule(source, { filename, async: true, forceTranspile });
    return module as Record<string, unknown>;
  } catch (error) {
    const [reason] = messageOf(error).split("\nRequire stack:");
    throw invalidInput(`Cannot load ${path}: ${reason}`, error);
  }
}

function installed(name: string, from: string): string | undefined {
  try {
    return createRequire(from).resolve(`${name}/package.json`);
  } catch {
    return undefined;
  }
}
