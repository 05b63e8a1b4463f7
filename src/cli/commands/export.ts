import type { Command } from "commander";
import { checkOutFile } from "../../batch/index.js";
import { refuseIfSplit } from "../batch/parts.js";
import type { StoreFlags } from "../flags.js";
import { writeOutFile } from "../output/out-file.js";
import { printText } from "../output/print.js";
import { withStore } from "../store.js";

export function define(command: Command): void {
  command
    .argument("<id>", "the run")
    .option("-o, --out <file>", "write here instead of stdout")
    .action(async (id: string, flags: StoreFlags & { out?: string }) => {
      const jsonl = await withStore(flags, async (engine) => {
        await refuseIfSplit(engine, id);
        return engine.export(id);
      });
      if (flags.out === undefined) return printText(jsonl);

      // It holds the run's prompts, so it is as private as the store.
      checkOutFile(flags.out);
      writeOutFile(flags.out, [jsonl], 0o600);
    });
}
