import type { Command } from "commander";
import { exportedStart, invalidInput, replay } from "../../kit.js";
import { exportText } from "../input/export-file.js";
import { printJson, printValue, say } from "../output/print.js";
import { addTargetFlag, metaFor, type TargetFlags } from "../run/continue.js";
import { rebuildJob } from "../run/job.js";

interface ReplayFlags extends TargetFlags {
  json?: boolean;
  quiet?: boolean;
}

export function define(command: Command): void {
  addTargetFlag(command.argument("<file>", "what `surety export` wrote"))
    .option("--json", "print the run result as JSON")
    .option("-q, --quiet", "print only a difference")
    .action(async (path: string, flags: ReplayFlags) => {
      const jsonl = exportText(path);
      const started = await exportedStart(jsonl);
      if (started.runnable === "eval-report") {
        throw invalidInput(
          `${path} is an evaluation's report, which has no calls to replay. Export the run of ` +
            "one of its models: the report names it, and its JSON has it under results[].run.",
        );
      }

      const job = await rebuildJob(metaFor(started, flags), { here: true });
      try {
        // A difference throws. A run that failed or waited, and does so again, has passed.
        const result = await replay(job.runnable, jsonl);
        if (flags.json) printJson(result);
        else if (result.status === "completed" && !flags.quiet) printValue(result.output);
        if (!flags.quiet) say(`The replay matches the recording (${result.status}).`, "green");
      } finally {
        await job.close?.();
      }
    });
}
