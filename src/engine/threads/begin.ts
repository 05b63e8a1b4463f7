import { shortHash } from "../../core/base/hash.js";
import type { DataOf } from "../../core/journal/entries.js";
import type { Lease, Store } from "../../core/journal/store.js";
import type { Runnable } from "../../core/steps/types.js";
import { commitOf, idIsTaken, NEW_RUN } from "../runs.js";
import type { RunResult } from "../types.js";
import { checkedName, keyOf, threadMark } from "./names.js";
import { mayPass, type Placed, placeTurn } from "./order.js";
import { checkMessage } from "./turn.js";
import type { TurnOptions } from "./types.js";

interface Wanted {
  runnable: Runnable;
  message: unknown;
  /** For its run, if it needs a new one. */
  id: string;
  thread: string | TurnOptions | undefined;
  started(): Promise<DataOf<"run.started">>;
}

/** Whether a turn whose message has come again is resumed. A bad answer is not paid for twice. */
export function goesOn(result: RunResult, detach: boolean): boolean {
  if (result.status === "failed") return mayPass(result) || result.error.code === "budget";
  return !detach && result.status !== "running";
}

/** Checks a message, and finds or stores its turn. */
export async function beginTurn(store: Store, wanted: Wanted): Promise<Placed> {
  const { runnable, id, thread: given = "" } = wanted;
  const thread = keyOf(given);
  const { message = `to-${id}`, again = false } = typeof given === "string" ? {} : given;
  checkedName("A message's id", message);
  checkMessage(runnable, wanted.message);

  const keeps = runnable.onThreadDeleted && (true as const);
  const started = { ...(await wanted.started()), thread: { ...thread, message, keeps } };
  const inputHash = shortHash([thread, runnable.name, started.input]);

  async function create(): Promise<Lease> {
    const header = { id, runnable: runnable.name, inputHash, fingerprint: threadMark(thread) };
    const lease = await store.create(header, commitOf("run.started", started, NEW_RUN));
    if (lease) return lease;
    throw idIsTaken(id);
  }
  return placeTurn(store, { thread, message, again, run: id, inputHash, create });
}
