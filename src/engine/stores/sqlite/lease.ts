import type { RunStatus } from "../../../core/journal/entries.js";
import {
  type Commit,
  type Lease,
  type Letter,
  type Summary,
  takenOver,
} from "../../../core/journal/store.js";
import type { Connection } from "./connection.js";
import { takesOneStatement, writeContent } from "./journal.js";
import type { Owners } from "./owners.js";

const ROW_FRESH_MS = 1000;

/** A run as its claim found it. */
export interface Claim {
  n: number;
  status: RunStatus;
}

export function lettersOf(db: Connection, run: number): Letter[] {
  return db.sql("SELECT subject, body FROM inbox WHERE run = ?").all(run);
}

/** Takes an owner's lock, and keeps it only if `claim` gives a run to hold with it. */
export async function hold(
  db: Connection,
  owners: Owners,
  sync: boolean,
  claim: (owner: string) => Claim | undefined,
): Promise<Lease | undefined> {
  const owner = await db.guarded(() => owners.take());
  let claimed: Claim | undefined;
  try {
    claimed = await db.transaction(sync, () => claim(owner));
    return claimed && leaseOf(db, claimed, owner, () => owners.drop(owner));
  } finally {
    if (!claimed) owners.drop(owner);
  }
}

/** Apart from the position. To compare their JSON would take a twentieth of a step's time. */
function saysTheSame(now: unknown, before: unknown): boolean {
  if (!(now instanceof Object && before instanceof Object)) return now === before;
  for (const key in before) if (!(key in now)) return false;
  for (const key in now) {
    if (key !== "lastSeq" && !saysTheSame(now[key as never], before[key as never])) return false;
  }
  return true;
}

function leaseOf(db: Connection, claim: Claim, owner: string, unlock: () => void): Lease {
  const { n } = claim;
  let { status } = claim;
  /** What the run's row says, and since when. */
  let inRow: { summary?: Summary; at: number } = { at: 0 };

  function write(commit: Commit): void {
    const { summary } = commit;
    const update = db.sql("UPDATE runs SET summary = ?, updated_at = ? WHERE n = ? AND owner = ?");
    const { changes } = update.run(JSON.stringify(summary), Date.now(), n, owner);
    if (changes === 0) throw takenOver();

    // Apart, because setting an indexed column writes the index even if nothing changes.
    if (summary.status !== status) {
      status = summary.status;
      const move = db.sql("UPDATE runs SET status = ?, detached = max(detached, ?) WHERE n = ?");
      move.run(status, Number(status === "queued"), n);
    }
    writeContent(db, n, commit);
  }

  return {
    commit(commit) {
      // A commit of plain steps leaves the run's row alone, and so writes half as many pages.
      const rowIsFresh =
        Date.now() - inRow.at < ROW_FRESH_MS && saysTheSame(commit.summary, inRow.summary);
      if (rowIsFresh && !commit.sync && takesOneStatement(commit)) {
        return db.oneStatement(() => writeContent(db, n, commit));
      }
      inRow = { summary: commit.summary, at: Date.now() };
      return db.transaction(commit.sync, () => write(commit));
    },

    inbox: () => db.guarded(() => lettersOf(db, n)),

    discard: (subject) =>
      db.oneStatement(() => {
        db.sql("DELETE FROM inbox WHERE run = ? AND subject = ?").run(n, subject);
      }),

    async release(commit, lettersSeen) {
      const released = await db.transaction(commit.sync, () => {
        if (lettersSeen !== undefined && lettersOf(db, n).length > lettersSeen) return false;
        write(commit);
        db.sql("UPDATE runs SET owner = NULL WHERE n = ?").run(n);
        return true;
      });
      if (released) unlock();
      return released;
    },

    abandon: () => db.guarded(unlock).catch(() => {}),
  };
}
