import type { Command } from "commander";
import { formatUsage, oneLine } from "../../kit.js";
import { examine, type Finding } from "../doctor/examine.js";
import { EXIT } from "../exit.js";
import { addModelFlags, type SessionFlags, sessionOptions } from "../flags.js";
import { printJson, printText } from "../output/print.js";
import { openEngine } from "../store.js";

export function define(command: Command): void {
  addModelFlags(command)
    .optionsGroup("Output:")
    .option("--json", "print the findings as JSON")
    .addHelpText(
      "after",
      "\nIt makes about eight short calls, for about a cent, and stores nothing." +
        "\nIt exits with 1 if the model gives no typed answer.",
    )
    .action(doctor);
}

async function doctor(flags: SessionFlags): Promise<void> {
  const engine = openEngine({ ...flags, store: "memory" });
  const show = ({ check, status, detail }: Finding): void => {
    if (!flags.json) printText(`${check.padEnd(14)} ${status.padEnd(8)} ${oneLine(detail, 700)}`);
  };

  try {
    const report = await examine(engine, sessionOptions(flags), show);
    if (flags.json) printJson(report);
    else printText(`\n${report.model}: ${formatUsage(report.usage)}`);
    if (!report.usable) process.exitCode = EXIT.failed;
  } finally {
    await engine.close();
  }
}
