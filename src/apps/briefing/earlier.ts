// What the store knows of a mailbox: its briefings, and the ticks since. Each account has its own.

import { type Engine, isRunError, RunError, workflow } from "../../api.js";
import { isRecord, shortHash } from "../../kit.js";
import { mailboxAt } from "../../sources/index.js";
import { tickedOff } from "./memory.js";
import { type BriefingOutput, DEFAULT_DAYS, MAX_DAYS, type Memory } from "./schemas.js";
import { DAY_MS } from "./time-zone.js";

const COMPLETED = { status: "completed", limit: Number.POSITIVE_INFINITY } as const;

/** A finished run cannot change, so a tick is an empty run until a briefing has taken it over. */
const TICK = "briefing-tick";

async function dataOf(engine: Engine, id: string) {
  const run = await engine.get(id);
  return "output" in run ? (run.output as BriefingOutput | null)?.structured_result : undefined;
}

/** Newest first. */
async function* briefingsOf(engine: Engine, account: string | undefined) {
  const runs = await engine.list({ ...COMPLETED, runnable: "briefing", account });
  for (const { id, createdAt } of runs) {
    const { settings, meta } = await engine.started(id);
    if (settings.account === account) yield { id, createdAt, meta };
  }
}

/** `place` is the hash of a mailbox's name. */
async function stored(engine: Engine, place: string | undefined, account: string | undefined) {
  const prefix = `tick-${shortHash([place ?? "", account ?? ""])}-`;
  const runs = await engine.list({ ...COMPLETED, runnable: TICK, account });
  const ticks = runs.flatMap(({ id }) => (id.startsWith(prefix) ? id.slice(prefix.length) : []));

  for await (const { id } of briefingsOf(engine, account)) {
    const memory = (await dataOf(engine, id))?.memory;
    if (memory && memory.mailbox === place) return { memory, ticks, prefix };
  }
  return { ticks, prefix };
}

/**
 * What the last briefing of a mailbox in this engine's store remembers, with what has been ticked
 * off on the page since. As the next one's `earlier`, it carries the open actions over, and mail
 * that was read is not paid for again. Each account has a memory of its own.
 *
 * @example
 * const earlier = await briefingMemory(engine, "./mail");
 * await engine.run(briefing({ mailbox: "./mail" }), { earlier });
 */
export async function briefingMemory(
  engine: Engine,
  mailbox: string,
  account?: string,
): Promise<Memory | undefined> {
  const { memory, ticks } = await stored(engine, shortHash(mailboxAt(mailbox).name), account);
  return memory && { ...memory, actions: tickedOff(memory.actions, ticks) };
}

/** The tick boxes of a briefing, as they stand now: a later briefing may have closed an action. */
export async function boxesOf(engine: Engine, briefingId: string) {
  const { account } = (await engine.started(briefingId)).settings;
  const place = (await dataOf(engine, briefingId))?.memory?.mailbox;
  const { memory, ticks, prefix } = await stored(engine, place, account);

  const { actions = [] } = memory ?? {};
  const open = actions.flatMap(({ action, closed }) => (closed ? [] : action.id));
  const closed = actions.flatMap(({ action, closed }) => (closed ? action.id : []));

  const tick = workflow({ name: TICK, run: () => null });
  async function set(id: string, isTicked: boolean): Promise<void> {
    if (!open.includes(id)) throw new RunError("not_found", `There is no open action ${id}.`);

    const unwanted = ticks.filter((one) => closed.includes(one) || (one === id && !isTicked));
    for (const one of unwanted) await engine.delete(prefix + one).catch(nothingIfMissing);
    if (isTicked) await engine.run(tick, null, { id: prefix + id, account });
  }
  return { open, ticked: [...new Set([...ticks, ...closed])], set };
}

export function nothingIfMissing(error: unknown): void {
  if (!isRunError(error) || error.code !== "not_found") throw error;
}

/**
 * The input that leaves out what earlier briefings of a mailbox have summarised. It goes by the
 * mails and not by the clock, so that one which was delayed or skipped still comes. After a longer
 * break it looks back to the last briefing.
 *
 * @example
 * const input = await briefedSoFar(engine, "/home/me/Maildir");
 */
export async function briefedSoFar(
  engine: Engine,
  mailbox: string,
  { days, all, account }: { days?: number; all?: boolean; account?: string } = {},
): Promise<{ days?: number; skip_ids: string[] }> {
  const ids = new Set<string>();

  for await (const { id, createdAt, meta } of briefingsOf(engine, account)) {
    const age = Math.ceil((Date.now() - createdAt) / DAY_MS);
    if (!all && days !== undefined && age > days + 1) break;

    if (!isRecord(meta) || !isRecord(meta.options) || meta.options.mailbox !== mailbox) continue;
    days ??= Math.min(Math.max(age, DEFAULT_DAYS), MAX_DAYS);

    for (const mail of (await dataOf(engine, id))?.email_summaries ?? []) ids.add(mail.id);
  }
  return { days, skip_ids: [...ids].sort() };
}
