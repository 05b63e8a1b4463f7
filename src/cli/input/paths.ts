import { existsSync } from "node:fs";
import { invalidInput } from "../../kit.js";

/** For folders that are read only later, when a run may have spent already. */
export function mustExist(paths: string[]): void {
  const missing = paths.find((path) => !existsSync(path));
  if (missing !== undefined) throw invalidInput(`There is no folder or file ${missing}.`);
}
