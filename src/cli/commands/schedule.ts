import type { Command } from "commander";
import { RunError } from "../../api.js";
import {
  checkedTimeZone,
  machineTimeZone,
  nextTime,
  type Schedules,
  withSchedules,
} from "../../engine/cluster/index.js";
import { invalidInput, isPostgresUrl, oneLine, table } from "../../kit.js";
import { isCommand } from "../command-list.js";
import type { StoreFlags } from "../flags.js";
import { shellWord } from "../output/format.js";
import { printJson, printText, say } from "../output/print.js";
import type { Meta } from "../run/job.js";
import { crontabLine } from "../serve/crontab.js";
import { APPS, planOf, scheduledQueue } from "../serve/plan.js";
import { storeUrl } from "../store.js";

interface Flags extends StoreFlags {
  timeZone?: string;
  json?: boolean;
}

const FOR_WORKERS = ["run", ...APPS];

const EXAMPLES = `
On Postgres, workers run the schedules. On SQLite, "add" prints a line for your crontab.

Examples:
  surety schedule add morning "0 7 * * mon-fri" --time-zone Europe/Berlin -- briefing gmail --new
  surety schedule add weekly @weekly -- run report.ts --input topic=prices --budget-usd 2
  surety schedule remove weekly`;

export function define(command: Command): void {
  command.addHelpText("after", EXAMPLES).configureHelp({ showGlobalOptions: true });
  const flagsOf = (subcommand: Command): Flags => subcommand.optsWithGlobals();

  command
    .command("add")
    .description("Add a schedule, or replace the one of that name")
    .argument("<name>", "each run's id starts with it")
    .argument("<cron>", "minute, hour, day, month and weekday, in quotes")
    .argument("<command...>", "after --, the surety command to run")
    .option("--time-zone <name>", "such as Europe/Berlin (default: this machine's)")
    .showHelpAfterError("Put -- before the command to run, so that its flags stay its own.")
    .action((name, cron, args, _flags, self) => add(name, cron, args, flagsOf(self)));

  command
    .command("list")
    .description("List the schedules")
    .option("--json", "print the list as JSON")
    .action((_flags, self) => list(flagsOf(self)));

  command
    .command("remove")
    .description("Remove a schedule. Its runs stay")
    .argument("<name>")
    .action((name, _flags, self) => remove(name, flagsOf(self)));
}

async function add(name: string, typed: string, words: string[], flags: Flags): Promise<void> {
  if (!/^\w[\w.-]{0,99}$/.test(name)) {
    throw invalidInput(
      "A schedule's name is up to 100 letters, digits and _ . -, and comes first.",
    );
  }
  const cron = typed.trim().split(/\s+/).join(" ");
  const timeZone = checkedTimeZone(flags.timeZone ?? machineTimeZone());
  const next = nextTime(cron, timeZone);

  const args = words[0] === "surety" ? words.slice(1) : words;
  const [command = ""] = args;
  if (!isCommand(command)) {
    throw invalidInput(
      `"${command}" is no surety command. Put the cron expression in quotes, then --, ` +
        "then a command such as: run report.ts",
    );
  }
  const fixed = args.find((word) => /^--(?:id|store)(?:=|$)/.test(word));
  if (fixed) throw invalidInput(`Leave ${fixed.split("=")[0]} out of the command to run.`);

  const store = storeUrl(flags);
  if (!isPostgresUrl(store)) return printForCron(cron, args, store, timeZone);

  if (!FOR_WORKERS.includes(command)) {
    throw invalidInput(`Workers take only these commands: ${FOR_WORKERS.join(", ")}.`);
  }
  const plan = await planOf(args, store);
  const started = { ...plan, meta: { ...(plan.meta as Meta), scheduled: args } };
  const queue = APPS.includes(command) ? scheduledQueue(plan.runnable) : plan.runnable;
  await onPostgres(flags, (schedules) => schedules.add({ name, cron, timeZone, queue, started }));
  say(`Scheduled ${name}, first for ${localTime(next, timeZone)} in ${timeZone}.`);
  say(`It needs a worker that has ${plan.runnable}.`);
}

async function printForCron(cron: string, args: string[], store: string, timeZone: string) {
  const line = crontabLine(cron, args, store, timeZone);
  if (FOR_WORKERS.includes(args[0] as string)) await planOf(args, store);

  const isLocal = timeZone === machineTimeZone();
  printText(isLocal ? line : `CRON_TZ=${timeZone}\n${line}`);
  say("SQLite has no scheduler. Add this with: crontab -e");
  say("cron does not see your shell's variables, so keep keys in this folder's .env file.");
  if (isLocal) return;
  say(
    `Debian's, Ubuntu's and macOS's cron ignore CRON_TZ. There, give the time in ${machineTimeZone()}.`,
    "yellow",
  );
}

async function list(flags: Flags): Promise<void> {
  const schedules = (await onPostgres(flags, (stored) => stored.list())).map(
    ({ name, cron, timeZone, started, lastAt }) => {
      const nextAt = nextTime(cron, timeZone);
      return {
        name,
        cron,
        timeZone,
        command: (started.meta as Meta).scheduled ?? [],
        lastAt,
        nextAt,
      };
    },
  );
  if (flags.json) return printJson(schedules);
  if (schedules.length === 0) return say("No schedules.");

  const rows = schedules.map(({ name, cron, timeZone, nextAt, command }) => {
    const line = oneLine(command.map(shellWord).join(" "));
    return [name, cron, timeZone, localTime(nextAt, timeZone), line];
  });
  printText(table([["NAME", "CRON", "TIME ZONE", "NEXT", "COMMAND"], ...rows]));
}

function remove(name: string, flags: Flags): Promise<void> {
  return onPostgres(flags, async (schedules) => {
    const names = (await schedules.list()).map((schedule) => schedule.name);
    if (!names.includes(name)) {
      const others = names.length > 0 ? ` There are: ${names.join(", ")}.` : "";
      throw new RunError("not_found", `There is no schedule ${name}.${others}`);
    }
    await schedules.remove(name);
    say(`Removed ${name}.`);
  });
}

async function onPostgres<T>(flags: Flags, use: (schedules: Schedules) => Promise<T>): Promise<T> {
  const store = storeUrl(flags);
  if (!isPostgresUrl(store)) {
    throw invalidInput("On SQLite the schedules are cron's. See and change them with: crontab -e");
  }
  return withSchedules(store, use);
}

function localTime(at: Date, timeZone: string): string {
  // Sweden writes dates as ISO does.
  return at.toLocaleString("sv-SE", { timeZone, dateStyle: "short", timeStyle: "short" });
}
