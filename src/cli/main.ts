#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command, CommanderError, Option } from "commander";
import { COMMAND_GROUPS, loadCommand } from "./command-list.js";
import { EXIT, exitWhenFlushed, reportError } from "./exit.js";
import { guardStdout } from "./output/stdout.js";
import { refuseSecondInput, withAdvice } from "./usage-advice.js";

const FOOTER = `
New here? "surety init" writes a small project, and says what to try.

Exit codes: 0 completed, 1 failed, 2 wrong usage or input, 3 stopped by its budget,
4 waiting for an answer or a batch, 130 cancelled. "surety COMMAND --help" lists a command's flags.`;

const STORE = "sqlite:PATH or postgres://… (default: SURETY_STORE, else .surety/runs.db)";

/** These take `--store` as every command does, and have no use for it. */
const NO_STORE = ["replay", "init", "check", "types", "lsp"];

async function main(given: string[]): Promise<void> {
  const args = given[0] === "help" ? [...given.slice(1), "--help"] : given;
  const { version, description } = createRequire(import.meta.url)("../../package.json");
  const program = new Command("surety").description(description).version(version).exitOverride();
  program.helpCommand(false).addHelpText("after", FOOTER);

  // Only the command that was named is loaded, which keeps start-up quick.
  for (const [heading, commands] of Object.entries(COMMAND_GROUPS)) {
    for (const [name, summary] of Object.entries(commands)) {
      const command = program.command(name).description(summary).helpGroup(heading);
      if (name !== args[0]) continue;

      (await loadCommand(name)).define(command);
      refuseSecondInput(command);
      command.configureOutput({ outputError: (text, write) => write(withAdvice(text, command)) });
      command.addOption(new Option("--store <url>", STORE).hideHelp(NO_STORE.includes(name)));
    }
  }

  program.hook("preAction", async (_program, command) => {
    (await import("./input/env.js")).loadEnv();
    // A program's knowledge and memory are kept with the runs, and find them by this.
    const { store } = command.optsWithGlobals();
    if (store) process.env.SURETY_STORE = (await import("./store.js")).storeUrl({ store });
    if (command.opts().out) (await import("./store.js")).refuseStoreAsOut(command.opts());
  });
  await program.parseAsync(args, { from: "user" });
}

function fail(error: unknown): void {
  // Commander has printed its own message.
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : EXIT.usage;
  else reportError(error);
}

guardStdout(fail);
process.stderr.on("error", () => {});
process.on("uncaughtException", (error) => {
  fail(error);
  exitWhenFlushed();
});

main(process.argv.slice(2)).catch(fail).finally(exitWhenFlushed);
