import { type Command, Option } from "commander";
import type { Engine, SpendQuery, StatsRow } from "../../api.js";
import { formatCount, oneLine, table } from "../../kit.js";
import type { StoreFlags } from "../flags.js";
import { printJson, printText, say } from "../output/print.js";
import { spendTables } from "../output/spend-tables.js";
import { withStore } from "../store.js";

interface Flags extends StoreFlags, SpendQuery {
  json?: boolean;
  csv?: boolean;
}

const EXAMPLES = `
Examples:
  surety stats
  surety stats --by day,model --since 2026-03-01
  surety stats --csv > spend.csv`;

export function define(command: Command): void {
  command
    .option("--account <name>", "only this account")
    .option("--json", "print the counts as JSON, or with a flag below the spend")
    .optionsGroup("Print only the spend:")
    .option("--by <list>", "by any of day, model, runnable and account", keys)
    .option("--since <day>", "from this day on, such as 2026-03-01 (UTC)")
    .option("--until <day>", "up to and including this day")
    .addOption(new Option("--csv", "as CSV, by all four unless --by names some").conflicts("json"))
    .addHelpText("after", EXAMPLES)
    .action((flags: Flags) => withStore(flags, (engine) => stats(engine, flags)));
}

function keys(text: string, earlier: string[] = []): string[] {
  return [
    ...new Set([
      ...earlier,
      ...text
        .toLowerCase()
        .split(/[,;\s]+/)
        .filter(Boolean),
    ]),
  ];
}

async function stats(engine: Engine, flags: Flags): Promise<void> {
  const { by, since, until, account, json, csv } = flags;
  const query = { by, since, until, account };
  if (csv)
    return printText(
      (await import("../../batch/index.js")).spendCsv(await engine.spend(query), by),
    );
  if (json)
    return printJson(
      await (by || since || until ? engine.spend(query) : engine.stats({ account })),
    );

  const rows = by || since || until ? [] : await engine.stats({ account });
  const agents = rows.filter((row) => row.format !== null);
  const tables = [
    ...(rows.length > 0 ? [answersTable(rows)] : []),
    ...(agents.length > 0 ? [formatsTable(agents)] : []),
    ...(await spendTables(engine, query)),
  ];
  if (tables.length > 0) printText(tables.join("\n\n"));
  else say(since || until || account ? "Nothing was spent there." : "No model has answered yet.");
}

function answersTable(rows: StatsRow[]): string {
  const header = [
    "MODEL",
    "SCHEMA",
    "MODE",
    "TOTAL",
    "FIRST TRY",
    "REPAIRED",
    "RE-ASKED",
    "FAILED",
  ];
  const body = sumBy(rows, (row) => [row.model, row.schema, row.mode]).map(({ labels, sum }) => [
    ...labels,
    formatCount(sum("total")),
    ...(["firstTry", "repaired", "reasked", "failed"] as const).map((count) =>
      percent(sum(count), sum("total")),
    ),
  ]);
  return table([header, ...body], [3, 4, 5, 6, 7]);
}

function formatsTable(rows: StatsRow[]): string {
  const header = ["MODEL", "AGENT FORMAT", "TASKS", "SUCCEEDED", "TURNS EACH", "MALFORMED TURNS"];
  const body = sumBy(rows, (row) => [row.model, row.format]).map(({ labels, sum }) => [
    ...labels,
    formatCount(sum("total")),
    percent(sum("total") - sum("failed"), sum("total")),
    (sum("turns") / sum("total")).toFixed(1),
    percent(sum("malformed"), sum("turns")),
  ]);
  return table([header, ...body], [2, 3, 4, 5]);
}

type Count = Exclude<keyof StatsRow, "model" | "schema" | "mode" | "format">;

function sumBy(rows: StatsRow[], labelsOf: (row: StatsRow) => (string | null)[]) {
  const groups = new Map<string, StatsRow[]>();
  for (const row of rows) {
    const key = labelsOf(row).map((label) => oneLine(label ?? "-"));
    groups.set(key.join("\n"), [...(groups.get(key.join("\n")) ?? []), row]);
  }
  return [...groups].map(([key, group]) => ({
    labels: key.split("\n"),
    sum: (count: Count) => group.reduce((total, row) => total + row[count], 0),
  }));
}

/** One failure in 10,000 must not read as none. */
function percent(part: number, whole: number): string {
  if (part === 0 || part === whole) return part === 0 ? "0%" : "100%";
  const rounded = Math.min(99.9, Math.max(0.1, Math.round((part / whole) * 1000) / 10));
  return `${rounded}%`;
}
