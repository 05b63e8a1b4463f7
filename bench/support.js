import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";

const PEERS = join(tmpdir(), "surety-bench-peers");

/** Prints one figure. `met` says whether it reached the target, if there is one. */
export function report(name, figure, { target, met } = {}) {
  const verdict = target === undefined ? "" : `  [${met ? "met" : "MISSED"}: ${target}]`;
  console.log(`${name.padEnd(62)} ${figure}${verdict}`);
}

/**
 * Installs peers, given as `name@version`, outside the project, and returns their folder.
 * A script placed there can import them. Native add-ons are built for the Node that is given.
 */
export function peers(name, packages, node = process.execPath) {
  const folder = join(PEERS, name);
  const marker = join(folder, `installed-${packages.join("+").replaceAll("/", "_").slice(0, 200)}`);
  if (existsSync(marker)) return folder;

  mkdirSync(folder, { recursive: true });
  writeFileSync(
    join(folder, "package.json"),
    '{ "private": true, "type": "module", "allowScripts": { "better-sqlite3": true } }',
  );
  const PATH = `${dirname(node)}${delimiter}${process.env.PATH}`;
  execFileSync("npm", ["install", "--no-audit", "--no-fund", "--loglevel=error", ...packages], {
    cwd: folder,
    env: { ...process.env, PATH, npm_config_nodedir: join(node, "../..") },
    stdio: ["ignore", "ignore", "inherit"],
  });
  writeFileSync(marker, "");
  return folder;
}

/** The path of a Node new enough for the peers, from conda-forge if need be. */
export function newNode() {
  if (process.env.BENCH_NODE) return process.env.BENCH_NODE;
  if (Number.parseInt(process.versions.node, 10) >= 22) return process.execPath;

  const prefix = join(PEERS, "calls/node");
  const node = join(prefix, "bin/node");
  const create = ["create", "-yq", "-p", prefix, "--override-channels", "-c", "conda-forge"];
  try {
    if (!existsSync(node)) execFileSync("micromamba", [...create, "nodejs=24"]);
    return node;
  } catch {
    console.log("The peers were skipped: they need Node 22 or later. Set BENCH_NODE to one.");
    return undefined;
  }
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
