import type { Command } from "commander";
import { addContinueFlags, type ContinueFlags, continueRun } from "../continue.js";
import { resumeOptions } from "../start.js";

export function define(command: Command): void {
  command.argument("<id>", "the run, as `surety runs` lists it");
  addContinueFlags(command).action(resume);
}

export function resume(id: string, flags: ContinueFlags): Promise<void> {
  return continueRun(id, flags, (engine, job) => ({
    id,
    run: (options) => engine.resume(id, { ...options, ...resumeOptions(job, flags) }),
  }));
}
