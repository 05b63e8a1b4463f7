import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { type RunError, setupError } from "../../core/base/errors.js";
import { shortHash } from "../../core/base/hash.js";
import { cacheFolder, formatBytes, makeOnce, requireSpace, type Setup } from "./cache.js";

/** A part that is too heavy to install for everyone. */
export interface Packages {
  /** What messages call it, such as "OCR". */
  what: string;
  /** Its folder in the cache. Default: a name made from the packages and the platform. */
  folder?: string;
  /** Exact versions by name. Optional dependencies are left out, so name a platform's binary here. */
  packages: Record<string, string>;
  /** The source of a module beside the packages, such as `export * from "tesseract.js";`. */
  entry: string;
  /** About how much room it takes. */
  bytes: number;
  /** What to do where it has no build, as the end of a sentence. */
  otherwise?: string;
  /** Runs once on the new folder before it is used, such as to delete other platforms' files. */
  prepare?: (folder: string) => Promise<void>;
}

// The flags also undo settings that `npm run` and `npx` hand down.
const NPM_INSTALL = [
  "install",
  "--prefix=.",
  "--global=false",
  "--workspaces=false",
  "--omit=optional",
  "--ignore-scripts",
  "--no-audit",
  "--no-fund",
  "--fetch-retries=1",
  "--fetch-retry-mintimeout=1000",
  "--loglevel=error",
];

/**
 * Installs packages in Surety's cache unless they are there, with no install scripts and in one
 * process at a time. Returns the path of the entry module, to import through `pathToFileURL`.
 */
export async function installPackages(part: Packages, given: Setup): Promise<string> {
  const { what, packages, entry, bytes } = part;
  const first = Object.keys(packages)[0]?.replaceAll(/[^\w.-]/g, "");
  const name =
    part.folder ?? `${first}-${shortHash([packages, entry, process.platform, process.arch])}`;
  const folder = join(cacheFolder(), "runtime", name);

  await makeOnce(folder, given, async ({ onProgress, signal }) => {
    onProgress({ text: `Installing ${what} (about ${formatBytes(bytes)}) with npm to ${folder}` });

    const partial = `${folder}.partial`;
    await rm(partial, { recursive: true, force: true });
    await mkdir(partial);
    await requireSpace(partial, bytes, `Installing ${what}`);

    const manifest = { private: true, dependencies: packages };
    await writeFile(join(partial, "package.json"), JSON.stringify(manifest));
    await writeFile(join(partial, "index.mjs"), `${entry}\n`);
    await npmInstall(partial, signal).catch((error) => {
      throw explainNpmFault(error, partial, part);
    });
    await part.prepare?.(partial);
    await rename(partial, folder);
  });
  return join(folder, "index.mjs");
}

async function npmInstall(cwd: string, signal?: AbortSignal): Promise<void> {
  const run = promisify((await import("node:child_process")).execFile);
  const options = { cwd, signal, windowsHide: true };
  // On Windows npm is a batch file, which only a shell can start.
  if (process.platform === "win32") {
    await run(`npm.cmd ${NPM_INSTALL.join(" ")}`, { ...options, shell: true });
  } else {
    await run("npm", NPM_INSTALL, options);
  }
}

type NpmFault = Error & { code?: string | number; stderr?: string };

/** Only npm's error code is shown: the rest can hold a registry's address with its password. */
function explainNpmFault(
  { code, stderr = "" }: NpmFault,
  folder: string,
  part: Packages,
): RunError {
  const npmCode = stderr.match(/^npm (?:error|ERR!) code (\S+)/m)?.[1];
  let advice =
    "Check the network and npm's settings, then run this again. " +
    `To see more, run "npm install --omit=optional" in ${folder}.`;
  if (code === "ENOENT" || stderr.includes("'npm.cmd'")) {
    advice = "Install npm, or put it on the PATH.";
  } else if (npmCode === "ENOSPC") {
    advice = "The disk is full. Free some space, or set SURETY_CACHE to another folder.";
  } else if (npmCode === "EBADPLATFORM") {
    advice = `It has no build for this system${part.otherwise ? `, so ${part.otherwise}` : ""}.`;
  }
  return setupError(`npm could not install ${part.what} (${npmCode ?? code}). ${advice}`);
}

/** Installs a part if need be, and gives its entry module's default export. */
export async function loadPackages<T>(part: Packages, setup: Partial<Setup>): Promise<T> {
  const { signal, onProgress = ({ text }) => console.error(text) } = setup;
  const entry = await installPackages(part, { signal, onProgress });
  return (await import(pathToFileURL(entry).href)).default;
}
