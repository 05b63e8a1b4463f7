import { type Command, Option } from "commander";
import type { AccountStatus, AccountTerms } from "../../api.js";
import { formatUsd, table } from "../../kit.js";
import { dollars, type StoreFlags } from "../flags.js";
import { printJson, printText, say } from "../output/print.js";
import { openEngine, withStore } from "../store.js";

interface Flags extends StoreFlags, Pick<AccountTerms, "per"> {
  budgetUsd: number;
  json?: boolean;
}

const EXAMPLES = `
Examples:
  surety account set support --budget-usd 20 --per day
  surety run triage.ts --each tickets.csv --account support
  surety account list`;

export function define(command: Command): void {
  command.addHelpText("after", EXAMPLES).configureHelp({ showGlobalOptions: true });
  const per = new Option("--per <period>", "begin anew each day or month, in UTC (default: never)");

  command
    .command("set")
    .description("Make an account, or replace its ceiling and period. What it has spent stays")
    .argument("<name>", "what runs give as --account")
    .requiredOption("--budget-usd <dollars>", "its runs together never spend more", dollars)
    .addOption(per.choices(["day", "month"]))
    .option("--json", "print the account as JSON")
    .action((name, _flags, self) => set(name, self.optsWithGlobals()));

  command
    .command("list")
    .description("List the accounts, with what each has left")
    .option("--json", "print the list as JSON")
    .action((_flags, self) => list(self.optsWithGlobals()));
}

async function set(name: string, flags: Flags): Promise<void> {
  const engine = openEngine(flags);
  try {
    const account = await engine.accounts.set(name, { usd: flags.budgetUsd, per: flags.per });
    if (flags.json) printJson(account);
    else printText(accountsTable([account]));
  } finally {
    await engine.close();
  }
}

async function list(flags: Flags): Promise<void> {
  const accounts = await withStore(flags, (engine) => engine.accounts.list());
  if (flags.json) printJson(accounts);
  else if (accounts.length > 0) printText(accountsTable(accounts));
  else say("There are no accounts. Make one with: surety account set NAME --budget-usd N");
}

function accountsTable(accounts: AccountStatus[]): string {
  const header = ["ACCOUNT", "CEILING", "PER", "SPENT", "RESERVED", "LEFT"];
  const body = accounts.map(({ name, usd, per, spentUsd, reservedUsd, leftUsd }) => [
    name,
    formatUsd(usd),
    per ?? "in all",
    ...[spentUsd, reservedUsd, leftUsd].map(formatUsd),
  ]);
  return table([header, ...body], [1, 3, 4, 5]);
}
