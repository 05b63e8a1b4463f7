#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command, CommanderError } from "commander";
import { COMMAND_GROUPS, loadCommand } from "./command-list.js";
import { EXIT, exitWhenFlushed, reportError } from "./exit.js";

const FOOTER = `
Start with:
  surety ask "Who sent this, and what do they want?" --file mail.eml --schema request.json

Exit codes: 0 completed, 1 failed, 2 wrong usage or input, 3 stopped by its budget,
4 waiting for an answer, 130 cancelled. "surety COMMAND --help" lists a command's flags.`;

async function main(args: string[]): Promise<void> {
  const { version, description } = createRequire(import.meta.url)("../../package.json");
  const program = new Command("surety").description(description).version(version).exitOverride();
  program.addHelpText("after", FOOTER);

  // Only the command that was named is loaded, which keeps start-up quick.
  const named = args[0] === "help" ? args[1] : args[0];
  for (const [heading, commands] of Object.entries(COMMAND_GROUPS)) {
    for (const [name, summary] of Object.entries(commands)) {
      const command = program.command(name).description(summary).helpGroup(heading);
      if (name !== named) continue;

      (await loadCommand(name)).define(command);
      command.option("--store <url>", "sqlite:PATH or postgres://… (default: .surety/runs.db)");
    }
  }

  program.hook("preAction", async () => (await import("./input/env.js")).loadEnv());
  await program.parseAsync(args, { from: "user" });
}

function fail(error: unknown): void {
  // Commander has printed its own message.
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : EXIT.usage;
  else reportError(error);
}

// A reader that has seen enough, such as `head`, is no fault. `session.ts` stops the run.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") fail(error);
});
process.stderr.on("error", () => {});
process.on("uncaughtException", (error) => {
  fail(error);
  exitWhenFlushed();
});

main(process.argv.slice(2)).catch(fail).finally(exitWhenFlushed);
