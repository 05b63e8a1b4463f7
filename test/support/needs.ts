import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

const sharedData = new URL("../../../shared/data/", import.meta.url);

/** For `describe.skipIf`: says what is missing, and fails in CI, where nothing may be skipped. */
export function missing(what, present) {
  if (present) return false;
  if (process.env.CI) throw new Error(`CI must provide ${what}`);
  console.warn(`Skipped: these tests need ${what}`);
  return true;
}

export function sharedPath(path) {
  return fileURLToPath(new URL(path, sharedData));
}

export function missingShared(path) {
  return missing(`../shared/data/${path}`, existsSync(sharedPath(path)));
}
