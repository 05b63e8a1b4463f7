import { randomBytes } from "node:crypto";
import { sleep } from "../core/base/async.js";
import { type ErrorData, invalidInput, RunError } from "../core/base/errors.js";
import { noSpend, type Spend, sumSpend, usageOf, withReserved } from "../core/budget/spend.js";
import { pack } from "../core/journal/blobs.js";
import type { DataOf, EntryType, RunStatus } from "../core/journal/entries.js";
import { dataAt, toEntry } from "../core/journal/read.js";
import {
  CANCEL,
  type Commit,
  type Lease,
  type RunRow,
  type Store,
  type Summary,
} from "../core/journal/store.js";
import { compile } from "../core/schema/compile.js";
import { mustPass } from "../core/steps/validate.js";
import { listed, shownAs, waitId } from "../core/steps/wait.js";
import { billOf } from "./accounts/bill.js";
import { forgetRun } from "./accounts/line.js";
import { keepBill } from "./accounts/spend.js";
import type { RunResult, RunSummary, Waiting } from "./types.js";

// What any process can do with a stored run without running its code.

const LOOK_EVERY_SECONDS = 0.05;
const CANCEL_PATIENCE_SECONDS = 10;

const CRASHED: ErrorData = {
  code: "crashed",
  message: "The process that ran it died. Resume it to go on from the last recorded step.",
};

export const NEW_RUN = {
  status: "running" as const,
  lastSeq: 1,
  spent: noSpend(),
  inFlight: noSpend(),
  questions: [],
};

/** A random id of the kind that runs get. */
export function newRunId(): string {
  return randomBytes(5).toString("hex");
}

export function checkedId(id: string = newRunId()): string {
  if (typeof id === "string" && /^\w[\w.:@+-]{0,199}$/.test(id)) return id;
  throw invalidInput(
    "A run's id is up to 200 letters, digits and _ . : @ + -, and starts with a letter or digit.",
  );
}

/** Also for a run that is another's, which must not be told from one that does not exist. */
export function noSuchRun(id: string): RunError {
  return new RunError("not_found", `There is no run ${id} in this store.`);
}

/** Says nothing of the other run, which may be another's. */
export function idIsTaken(id: string): RunError {
  return new RunError("conflict", `The id ${id} is taken by another run. Use another id.`);
}

export async function rowOf(store: Store, id: string): Promise<RunRow> {
  const row = await store.get(id);
  if (!row) throw noSuchRun(id);
  return row;
}

export async function claim(store: Store, id: string): Promise<Lease> {
  const lease = await store.claim(id);
  if (lease) return lease;
  throw new RunError("conflict", `The run ${id} is running now. Wait for it, or cancel it.`);
}

function hasCrashed(row: RunRow): boolean {
  return row.status === "running" && !row.owned;
}

export function statusOf(row: RunRow): RunStatus {
  if (!hasCrashed(row)) return row.status;
  return row.detached ? "queued" : "failed";
}

/** The one kind of run that leaves its calls to parts. To look for any run's would slow every list. */
const SPLIT_BATCH = "ask-each";

function spendOf(row: RunRow): Spend {
  return hasCrashed(row) ? sumSpend(row.spent, row.inFlight) : row.spent;
}

function partsOf(store: Store, id: string): Promise<RunRow[]> {
  return store.list({ fingerprint: partsMark(id), limit: Number.POSITIVE_INFINITY });
}

export async function summaryOf(store: Store, row: RunRow): Promise<RunSummary> {
  const { id, runnable, createdAt, updatedAt } = row;
  const status = statusOf(row);
  const error = hasCrashed(row) && status === "failed" ? CRASHED : row.error;
  const parts = runnable === SPLIT_BATCH && row.spent.calls === 0 ? await partsOf(store, id) : [];
  const spend = parts.map(spendOf).reduce(sumSpend, spendOf(row));
  const cost = {
    usage: withReserved(usageOf(spend), row.parked),
    ...(spend.assumed > 0 && { assumedCalls: spend.assumed }),
  };
  return { id, runnable, status, ...(error && { error }), ...cost, createdAt, updatedAt };
}

export async function resultOf(store: Store, row: RunRow): Promise<RunResult> {
  const { id, status, usage } = await summaryOf(store, row);
  if (status === "queued" || status === "running") return { id, status, usage };
  if (status === "waiting") return { id, status, ...(await waitingOf(store, row)), usage };
  if (hasCrashed(row)) return { id, status: "failed", error: CRASHED, usage };

  const { output, error } = await dataAt(store.journal(id), row.lastSeq, "run.ended");
  if (status === "completed") return { id, status, output, usage };
  return { id, status, error: error as ErrorData, usage };
}

export async function waitingOf(store: Store, row: RunRow): Promise<Waiting> {
  const source = store.journal(row.id);
  const answered = new Set((await store.inbox(row.id)).map(({ subject }) => subject));
  const open = [];
  for (const { id, seq } of row.questions) {
    const [stored] = answered.has(id) ? [] : await source.read(seq - 1, 1);
    const entry = stored && (await toEntry(stored, source));
    if (entry?.type === "step.started") open.push(shownAs(entry.key, entry.data));
  }
  return { ...listed(open), ...(row.lookAt && { lookAt: row.lookAt }) };
}

export async function answer(
  store: Store,
  id: string,
  idOrKey: string,
  value: unknown,
): Promise<void> {
  const questionId = String(idOrKey).startsWith("/") ? waitId(idOrKey) : idOrKey;
  const { questions, waits = [] } = await waitingOf(store, await rowOf(store, id));
  const open = [...questions, ...waits];
  const question = open.find((each) => each.id === questionId);
  if (question) {
    await mustPass(compile(question.schema), value, "The answer");
    if (await store.post(id, { subject: questionId, body: JSON.stringify(value ?? null) })) return;
  }

  if ((await store.inbox(id)).some(({ subject }) => subject === questionId)) {
    throw new RunError("conflict", `The question ${questionId} has already been answered.`);
  }
  const others =
    open.length > 0 ? `Its open ones are: ${open.map((each) => each.id).join(", ")}.` : "";
  throw new RunError(
    "not_found",
    `The run ${id} has no open question ${questionId}. ${others}`.trim(),
  );
}

function hasEnded({ status }: RunRow): boolean {
  return status === "completed" || status === "failed" || status === "cancelled";
}

/** Asks the owner to stop, if there is one, and otherwise ends the run itself. */
export async function cancel(store: Store, id: string): Promise<RunResult> {
  let posted = false;
  for (let waited = 0; waited < CANCEL_PATIENCE_SECONDS; waited += LOOK_EVERY_SECONDS) {
    if (hasEnded(await rowOf(store, id)) && !posted) break;

    const lease = await store.claim(id);
    if (lease) {
      try {
        await lease.discard(CANCEL);
        const row = await rowOf(store, id);
        const error = { code: "cancelled", message: "The run was cancelled." };
        if (!hasEnded(row)) await lease.release(endingCommit(row, "cancelled", error));
      } finally {
        await lease.abandon();
      }
      break;
    }

    // Each time, since a new owner clears away a request that was meant for the one before.
    await store.post(id, { subject: CANCEL, body: "null" });
    posted = true;
    await sleep(LOOK_EVERY_SECONDS);
  }
  const row = await rowOf(store, id);
  await stopBatches(store, row);
  return resultOf(store, row);
}

async function stopBatches(store: Store, { id, parked }: RunRow): Promise<void> {
  if (parked === undefined) return;
  await (await import("../models/batches/cancel.js")).cancelBatches(store.journal(id));
}

/** The fingerprint of the runs that do parts of this one's work, as for a batch on workers. */
export function partsMark(id: string): string {
  return `parts:${id}`;
}

export async function remove(store: Store, id: string): Promise<void> {
  await rowOf(store, id);
  const lease = await claim(store, id);
  try {
    for (const part of await partsOf(store, id)) {
      await cancel(store, part.id);
      await remove(store, part.id);
    }

    const row = await rowOf(store, id);
    // A run can be deleted though it is damaged, or its provider is out of reach.
    await stopBatches(store, row).catch(() => {});
    const bill = await billOf(store, { ...row, owned: false }).catch(() => undefined);
    if (bill?.account) await forgetRun(store, bill.account, row);
    if (bill) await keepBill(store, bill);
    await store.delete(id);
  } finally {
    await lease.abandon();
  }
}

export function commitOf<Type extends EntryType>(
  type: Type,
  data: DataOf<Type>,
  summary: Summary,
): Commit {
  const blobs = new Map<string, Uint8Array>();
  const entry = { seq: summary.lastSeq, at: Date.now(), type, key: "", data: pack(data, blobs) };
  return { entries: [entry], blobs, summary, sync: false };
}

/** Ends a run that has no session. */
export function endingCommit(
  row: RunRow,
  status: "failed" | "cancelled",
  error: ErrorData,
): Commit {
  const spent = sumSpend(row.spent, row.inFlight);
  const summary = {
    status,
    error,
    lastSeq: row.lastSeq + 1,
    spent,
    inFlight: noSpend(),
    parked: row.parked,
    questions: [],
  };
  return commitOf("run.ended", { status, error, unowned: true }, summary);
}
