import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Prints one figure. `met` says whether it reached the target, if there is one. */
export function report(name, figure, { target, met } = {}) {
  const verdict = target === undefined ? "" : `  [${met ? "met" : "MISSED"}: ${target}]`;
  console.log(`${name.padEnd(62)} ${figure}${verdict}`);
}

/**
 * Installs peers, given as `name@version`, outside the project, and returns their folder.
 * A script placed there can import them.
 */
export function peers(name, packages) {
  const folder = join(tmpdir(), "surety-bench-peers", name);
  const marker = join(folder, `installed-${packages.join("+").replaceAll("/", "_").slice(0, 200)}`);
  if (existsSync(marker)) return folder;

  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "package.json"), '{ "private": true, "type": "module" }');
  execFileSync("npm", ["install", "--no-audit", "--no-fund", "--loglevel=error", ...packages], {
    cwd: folder,
    stdio: ["ignore", "ignore", "inherit"],
  });
  writeFileSync(marker, "");
  return folder;
}

/** Milliseconds of this process's CPU, on all its threads, that the work takes. */
export async function cpuMs(work) {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

export function peakMegabytes() {
  return process.resourceUsage().maxRSS / 1024;
}

export function median(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}
