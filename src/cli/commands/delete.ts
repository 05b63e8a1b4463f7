import { type Command, InvalidArgumentError } from "commander";
import type { Engine } from "../../api.js";
import { belongsToBatch, partsOf } from "../../batch/index.js";
import { invalidInput, plural } from "../../kit.js";
import type { StoreFlags } from "../flags.js";
import { printText, say } from "../output/print.js";
import { withStore } from "../store.js";

interface DeleteFlags extends StoreFlags {
  olderThan?: number;
  dryRun?: boolean;
}

const UNIT_MS: Record<string, number> = { s: 1e3, m: 6e4, h: 36e5, d: 864e5, w: 6048e5 };
const AGE = /^(\d+(?:\.\d+)?) ?(s|seconds?|m|minutes?|h|hours?|d|days?|w|weeks?)$/i;

export function define(command: Command): void {
  command
    .argument("[id...]", "the runs")
    .option("--older-than <age>", "every ended run untouched for this long, such as 30d", age)
    .option("--dry-run", "list what would be removed")
    .action((ids: string[], flags: DeleteFlags) =>
      withStore(flags, (engine) => remove(engine, ids, flags)),
    );
}

async function remove(engine: Engine, named: string[], flags: DeleteFlags): Promise<void> {
  if (named.length > 0 === (flags.olderThan !== undefined)) {
    throw invalidInput("Give either the ids of runs or an age, as in --older-than 30d.");
  }

  // One misspelt id removes nothing.
  for (const id of named) await engine.get(id);
  const ids = flags.olderThan === undefined ? new Set(named) : await older(engine, flags.olderThan);

  // A split batch takes its parts with it.
  const all = new Set(ids);
  for (const id of ids) {
    for (const part of await partsOf(engine, id)) {
      all.add(part.id);
      ids.delete(part.id);
    }
  }

  if (flags.dryRun) for (const id of all) printText(id);
  else for (const id of ids) await engine.delete(id);
  say(`${flags.dryRun ? "Would delete" : "Deleted"} ${plural(all.size, "run")}.`);
}

/** A run that waits for an answer or a worker is not over, however old it is. */
async function older(engine: Engine, milliseconds: number): Promise<Set<string>> {
  const cutoff = Date.now() - milliseconds;
  const ids = new Set<string>();

  let page = await engine.list({ limit: 500 });
  while (page.length > 0) {
    for (const { id, runnable, status, updatedAt } of page) {
      const ended = ["completed", "failed", "cancelled"].includes(status);
      // A part goes with its batch, which may still need its answers and count its spend.
      if (ended && updatedAt <= cutoff && !belongsToBatch({ id, runnable })) ids.add(id);
    }
    page = await engine.list({ limit: 500, before: page.at(-1)?.id });
  }
  return ids;
}

function age(text: string): number {
  const [, count, unit = ""] = AGE.exec(text.trim()) ?? [];
  const milliseconds = UNIT_MS[unit.charAt(0).toLowerCase()];
  if (!milliseconds) throw new InvalidArgumentError("Give an age such as 90m, 12h, 30d or 4w.");
  return Number(count) * milliseconds;
}
