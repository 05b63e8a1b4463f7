import type { Engine, SpendKey, SpendQuery, SpendRow } from "../../api.js";
import { formatCount, formatUsd, oneLine, plural, table } from "../../kit.js";

const OVERVIEW: SpendKey[][] = [["day"], ["model"], ["runnable"], ["account"]];
const ROWS_IN_OVERVIEW = 10;

/** The table that the query asks for, or else a short one for each key, and then the total. */
export async function spendTables(engine: Engine, query: SpendQuery): Promise<string[]> {
  const [total] = await engine.spend({ ...query, by: [] });
  if (!total) return [];

  const tables = [];
  for (const by of query.by ? [query.by] : OVERVIEW) {
    const rows = await engine.spend({ ...query, by });
    const most = query.by ? rows.length : ROWS_IN_OVERVIEW;
    const shown = by[0] === "day" ? rows.slice(-most) : rows.slice(0, most);
    const rest = rows.length > most ? `\n${rows.length - most} more with --by ${by}` : "";
    if (query.by || rows.some((row) => row.account !== null))
      tables.push(spendTable(shown, by) + rest);
  }

  const { usd, calls, unpricedCalls, assumedCalls } = total;
  const words = [
    `${formatUsd(usd)} in all, for ${plural(calls, "call")}.`,
    unpricedCalls > 0 && `That leaves out ${plural(unpricedCalls, "call")} with no known price.`,
    assumedCalls > 0 && `It has ${plural(assumedCalls, "interrupted call")} at the worst case.`,
  ];
  return [...tables, words.filter(Boolean).join(" ")];
}

function spendTable(rows: SpendRow[], by: SpendKey[]): string {
  const header = [...by.map((key) => key.toUpperCase()), "CALLS", "TOKENS", "SPEND"];
  const body = rows.map((row) => [
    ...by.map((key) => oneLine(row[key] ?? "-")),
    formatCount(row.calls),
    formatCount(row.inputTokens + row.outputTokens),
    row.unpricedCalls > 0 && row.usd === 0 ? formatUsd(null) : formatUsd(row.usd),
  ]);
  return table([header, ...body], [by.length, by.length + 1, by.length + 2]);
}
