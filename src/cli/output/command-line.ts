import type { StoreFlags } from "../flags.js";
import { isDefaultStore } from "../store.js";
import { programName, shellWord } from "./format.js";

/** What to type to act on a run, in the store that this command was given. */
export function commandLine(command: string, id: string, { store }: StoreFlags): string {
  const line = `${programName()} ${command} ${shellWord(id)}`;
  if (!store || isDefaultStore({ store })) return line;

  // A database's address may hold its password.
  return `${line} --store ${store.startsWith("sqlite:") ? shellWord(store) : "URL"}`;
}
