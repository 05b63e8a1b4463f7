import type { RunSummary } from "../../api.js";
import { formatCount, formatUsd, oneLine, table } from "../../kit.js";
import { formatTime } from "./format.js";

const HEADER = ["ID", "RUNNABLE", "STATUS", "STARTED", "CALLS", "TOKENS", "COST"];

export function runsTable(runs: RunSummary[]): string {
  return table([HEADER, ...runs.map(row)], [4, 5, 6]);
}

function row({ id, runnable, status, error, createdAt, usage }: RunSummary): string[] {
  return [
    oneLine(id),
    oneLine(runnable, 40),
    status === "failed" && error ? `failed: ${oneLine(error.code)}` : status,
    formatTime(createdAt),
    formatCount(usage.calls),
    formatCount(usage.inputTokens + usage.outputTokens),
    formatUsd(usage.usd),
  ];
}
