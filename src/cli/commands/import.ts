import type { Command } from "commander";
import type { StoreFlags } from "../flags.js";
import { exportText } from "../input/export-file.js";
import { printJson, printText } from "../output/print.js";
import { openEngine } from "../store.js";

export function define(command: Command): void {
  command
    .argument("<file>", "what `surety export` wrote")
    .option("--json", "print the run result as JSON, instead of the run's id")
    .action(async (path: string, flags: StoreFlags & { json?: boolean }) => {
      const jsonl = exportText(path);
      const engine = openEngine(flags);
      try {
        const result = await engine.import(jsonl);
        if (flags.json) printJson(result);
        else printText(result.id);
      } finally {
        await engine.close();
      }
    });
}
