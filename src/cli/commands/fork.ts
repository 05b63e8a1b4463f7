import type { Command } from "commander";
import { addContinueFlags, type ContinueFlags, continueRun } from "../run/continue.js";
import { newRunId, resumeOptions } from "../run/start.js";

export function define(command: Command): void {
  command
    .argument("<id>", "the run to start from, which stays as it is")
    .requiredOption("--at <step>", "the first step to run again: its name, or number in `show`");

  addContinueFlags(command)
    .option("--id <id>", "name the new run")
    .action((from: string, flags: ContinueFlags & { at: string; id?: string }) => {
      const id = flags.id ?? newRunId();
      const at = stepReference(flags.at);
      return continueRun(from, flags, (engine, job) => ({
        id,
        run: (options) => engine.fork(from, { ...options, ...resumeOptions(job, flags), at, id }),
      }));
    });
}

function stepReference(text: string): string | number {
  return /^#?\d+$/.test(text) ? Number(text.replace("#", "")) : text;
}
