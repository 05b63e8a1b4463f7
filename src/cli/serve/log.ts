import type { RunResult } from "../../api.js";
import { formatUsage, oneLine } from "../../kit.js";
import { say } from "../output/print.js";

/** The line that a server or a worker prints when it lets a run go. */
export function sayResult(result: RunResult, runnable: string): void {
  const head = `Run ${result.id} of ${oneLine(runnable, 40)}`;
  if ("error" in result && result.error.code === "conflict") {
    say(`${head} was taken over.`);
    return;
  }

  const why = result.status === "failed" ? ` · ${oneLine(result.error.message)}` : "";
  say(`${head} ${result.status} · ${formatUsage(result.usage)}${why}`);
}
