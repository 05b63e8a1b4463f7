import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));

/** `CHROMIUM` names a browser that is not on PATH. */
export const executablePath = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));

// Without these, Chromium calls its maker's servers at every start.
const args = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-gpu",
  "--disable-quic",
  "--disable-sync",
  "--no-first-run",
];

export function launch() {
  return chromium.launch({ executablePath, args });
}
