import { randomUUID } from "node:crypto";
import { Allowance, type Line } from "../../core/budget/allowance.js";
import { type RunRow, type Store, takenOver } from "../../core/journal/store.js";
import type { Session } from "../../core/steps/session.js";
import { type Book, charge, dayOf, grant, report } from "./book.js";
import { changeBook, endDeadStakes, endStakes, stakesOf } from "./books.js";

const LOOK_FOR_DEAD_MS = 500;

/** For whoever has just claimed a run: no earlier session of it is still spending. */
export function endEarlierStakes(store: Store, name: string, row: RunRow): Promise<void> {
  return ifThere(store, name, (book) => endStakes(book, stakesOf(book, row.id), row));
}

/** What a deleted run has in providers' batches can never be collected, so it counts in full. */
export function forgetRun(store: Store, name: string, row: RunRow): Promise<void> {
  return ifThere(store, name, (book) => {
    endStakes(book, stakesOf(book, row.id), row);
    for (const { run, day, amount } of book.parked) if (run === row.id) charge(book, day, amount);
    book.parked = book.parked.filter(({ run }) => run !== row.id);
  });
}

/** An imported run may name an account of another store. */
async function ifThere(store: Store, name: string, apply: (book: Book) => void): Promise<void> {
  if (await store.sheets.get("account", name)) await changeBook(store, name, apply);
}

export async function openAllowance(store: Store, name: string, session: Session) {
  const { ledger, root } = session;
  const standing = () => {
    const { nanoUsd: parked, at: parkedAt } = ledger.parked;
    return { spent: root.balance.spent.nanoUsd, parked, parkedAt };
  };
  const line = lineTo(store, name, session.id, standing().spent);
  // It may be billed before it asks for anything, so a crash must find its stake.
  if (ledger.parked.calls > 0) await line.draw({ ...standing(), collected: 0, held: 0 });
  return new Allowance(line, { standing, whileBusy: (work) => session.whileBusy(work) });
}

/** `spent` is what the run had spent before this session. */
function lineTo(store: Store, name: string, run: string, spent: number): Line {
  const id = randomUUID().slice(-12);
  let draws = 0;
  let lookedForDead = 0;

  function stakeIn({ stakes }: Book) {
    if (draws === 0) stakes[id] ??= { run, spent, collected: 0, held: 0, day: dayOf() };
    return stakes[id];
  }

  return {
    async draw(standing, need) {
      const granted = await changeBook(store, name, (book) => {
        const stake = stakeIn(book);
        if (!stake) return undefined;
        report(book, stake, standing);
        // Most runs of a server make one call, and need nothing ahead.
        return grant(name, book, stake, need, draws > 0);
      });
      if (!granted) throw takenOver();
      draws++;

      const isHeldUp = need && granted.amount === 0 && granted.othersHold;
      if (isHeldUp && Date.now() - lookedForDead > LOOK_FOR_DEAD_MS) {
        lookedForDead = Date.now();
        await endDeadStakes(store, name);
      }
      return granted;
    },

    async close(standing) {
      if (draws === 0) return;
      await changeBook(store, name, (book) => {
        const stake = book.stakes[id];
        if (stake) report(book, stake, standing);
        delete book.stakes[id];
      });
    },
  };
}
