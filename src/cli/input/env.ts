import { statSync } from "node:fs";
import { parseEnv } from "node:util";
import { readText } from "../../documents/file.js";

/** Reads `.env` in the working folder. Variables that are already set win. */
export function loadEnv(): void {
  // Python users keep a virtual environment under this name.
  if (statSync(".env", { throwIfNoEntry: false })?.isDirectory() ?? true) return;

  for (const [name, value] of Object.entries(parseEnv(readText(".env")))) {
    process.env[name] ??= value;
  }
}
