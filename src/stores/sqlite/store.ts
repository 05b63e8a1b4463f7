import { RunError } from "../../base/errors.js";
import { parsePacked } from "../../journal/blobs.js";
import type { EntryType, RunStatus } from "../../journal/entries.js";
import type {
  Commit,
  Lease,
  Letter,
  RowQuery,
  RunRow,
  Store,
  Summary,
} from "../../journal/store.js";
import { closeDatabase, type Database, openDatabase, storageError } from "./database.js";
import { Owners } from "./owners.js";

type Statement = ReturnType<Database["prepare"]>;

interface Row {
  n: number;
  id: string;
  runnable: string;
  input_hash: string;
  fingerprint: string | null;
  status: RunStatus;
  summary: string;
  detached: number;
  owner: string | null;
  created_at: number;
  updated_at: number;
}

const RUN = "(SELECT n FROM runs WHERE id = ?)";
const ROW_FRESH_MS = 1000;
const REPORTS_PAGE = 1000;

/** Without a path the database lives in memory. */
export function openSqlite(path: string | undefined): Store {
  let db: Database;
  try {
    db = openDatabase(path);
  } catch (error) {
    throw storageError(error, path);
  }
  const owners = new Owners(path);
  const statements = new Map<string, Statement>();

  function sql(text: string): Statement {
    let statement = statements.get(text);
    if (!statement) {
      statement = db.prepare(text);
      statements.set(text, statement);
    }
    return statement;
  }

  async function guarded<T>(work: () => T): Promise<T> {
    try {
      return work();
    } catch (error) {
      throw storageError(error, path);
    }
  }

  function transaction<T>(sync: boolean, work: () => T): Promise<T> {
    return guarded(() => {
      setSync(sync);
      sql("BEGIN IMMEDIATE").run();
      try {
        const result = work();
        sql("COMMIT").run();
        return result;
      } catch (error) {
        if (db.isTransaction) db.exec("ROLLBACK");
        throw error;
      }
    });
  }

  let synced = false;
  function setSync(sync: boolean): void {
    if (sync !== synced) db.exec(`PRAGMA synchronous = ${sync ? "FULL" : "NORMAL"}`);
    synced = sync;
  }

  function rowOf(id: string): Row | undefined {
    return sql("SELECT * FROM runs WHERE id = ?").get(id) as Row | undefined;
  }

  function toRun(found: Row): RunRow {
    let row = found;
    let owned = owners.isAlive(row.owner);
    if (row.owner && !owned) {
      // The owner may have finished, not died, since the row was read.
      row = rowOf(row.id) ?? row;
      owned = row.owner !== found.owner && row.owner !== null;
    }
    return {
      ...parsePacked<Summary>(row.summary),
      ...(row.status === "running" && lastEntry(row.n)),
      id: row.id,
      runnable: row.runnable,
      inputHash: row.input_hash,
      fingerprint: row.fingerprint ?? undefined,
      status: row.status,
      createdAt: row.created_at,
      updatedAt: row.updated_at,
      detached: row.detached === 1,
      owned,
    };
  }

  function lastEntry(n: number): { lastSeq: number } {
    return sql("SELECT max(seq) AS lastSeq FROM entries WHERE run = ?").get(n);
  }

  function write(n: number, { entries, blobs }: Commit): void {
    for (const [hash, content] of blobs) {
      sql("INSERT OR IGNORE INTO blobs VALUES (?, ?, coalesce(?, x''))").run(n, hash, content);
    }
    for (const { seq, at, type, key, data } of entries) {
      sql("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?)").run(n, seq, at, type, key, data);
    }
  }

  function letters(n: number): Letter[] {
    return sql("SELECT subject, body FROM inbox WHERE run = ?").all(n) as Letter[];
  }

  function leaseOf(n: number, owner: string, firstStatus: RunStatus): Lease {
    let status = firstStatus;

    let said = { text: "", at: 0 };

    /** A commit of plain steps leaves the run's row alone, and so writes half as many pages. */
    function commitQuietly(given: Commit): void {
      const text = JSON.stringify({ ...given.summary, lastSeq: 0 });
      if (!given.sync && text === said.text && Date.now() - said.at < ROW_FRESH_MS) {
        write(n, given);
      } else {
        commit(given);
        said = { text, at: Date.now() };
      }
    }

    function commit(given: Commit): void {
      const { summary } = given;
      const update = sql("UPDATE runs SET summary = ?, updated_at = ? WHERE n = ? AND owner = ?");
      if (update.run(JSON.stringify(summary), Date.now(), n, owner).changes === 0) {
        throw new RunError("conflict", "Another process has taken this run over.");
      }
      // Apart, because setting an indexed column writes the index even if nothing changes.
      if (summary.status !== status) {
        const detached = summary.status === "queued" ? 1 : 0;
        sql("UPDATE runs SET status = ?, detached = max(detached, ?) WHERE n = ?").run(
          summary.status,
          detached,
          n,
        );
        status = summary.status;
      }
      write(n, given);
    }

    return {
      commit: (given) => transaction(given.sync, () => commitQuietly(given)),
      inbox: () => guarded(() => letters(n)),
      discard: (subject) =>
        transaction(false, () => {
          sql("DELETE FROM inbox WHERE run = ? AND subject = ?").run(n, subject);
        }),
      async release(given, lettersSeen) {
        const released = await transaction(given.sync, () => {
          if (lettersSeen !== undefined && letters(n).length > lettersSeen) return false;
          commit(given);
          sql("UPDATE runs SET owner = NULL WHERE n = ?").run(n);
          return true;
        });
        if (released) owners.drop(owner);
        return released;
      },
      abandon: () => guarded(() => owners.drop(owner)).catch(() => {}),
    };
  }

  /** Takes a lock, and keeps it only if `hold` gives a run to hold with it. */
  async function withOwner(
    sync: boolean,
    hold: (owner: string) => { n: number; status: RunStatus } | undefined,
  ): Promise<Lease | undefined> {
    const owner = await guarded(() => owners.take());
    let held: ReturnType<typeof hold>;
    try {
      held = await transaction(sync, () => hold(owner));
      return held && leaseOf(held.n, owner, held.status);
    } finally {
      if (!held) owners.drop(owner);
    }
  }

  function list({ status, runnable, fingerprint, before, limit }: RowQuery): RunRow[] {
    function select(wanted: RunStatus | undefined, most: number): Row[] {
      const filters = Object.entries({
        "status = ?": wanted,
        "runnable = ?": runnable,
        "fingerprint = ?": fingerprint,
        [`n < ${RUN}`]: before,
      }).filter(([, value]) => value !== undefined);
      const where = ["1", ...filters.map(([test]) => test)].join(" AND ");
      const query = sql(`SELECT * FROM runs WHERE ${where} ORDER BY n DESC LIMIT ?`);
      return query.all(...filters.map(([, value]) => value), most) as Row[];
    }

    const most = Math.min(limit, Number.MAX_SAFE_INTEGER);
    if (status !== "running" && status !== "failed" && status !== "queued") {
      return select(status, most).map(toRun);
    }
    // Only a look at its owner tells what a run stored as running really is.
    const shownAs = (row: Row): RunStatus =>
      owners.isAlive(row.owner) ? "running" : row.detached ? "queued" : "failed";
    const running = select("running", -1).filter((row) => shownAs(row) === status);
    const rows = status === "running" ? running : [...running, ...select(status, most)];
    return rows
      .sort((a, b) => b.n - a.n)
      .slice(0, most)
      .map(toRun);
  }

  return {
    create: ({ id, runnable, inputHash, fingerprint }, first) =>
      withOwner(first.sync, (owner) => {
        if (rowOf(id)) return undefined;
        const { status } = first.summary;
        const now = Date.now();
        const { lastInsertRowid } = sql(
          "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        ).run(
          ...[id, runnable, inputHash, fingerprint ?? null, status, JSON.stringify(first.summary)],
          ...[status === "queued" ? 1 : 0, owner, now, now],
        );
        write(Number(lastInsertRowid), first);
        return { n: Number(lastInsertRowid), status };
      }),

    claim: (id) =>
      withOwner(false, (owner) => {
        const row = rowOf(id);
        if (!row || owners.isAlive(row.owner)) return undefined;
        if (row.owner) owners.drop(row.owner);
        sql("UPDATE runs SET owner = ? WHERE n = ?").run(owner, row.n);
        return row;
      }),

    get: (id) =>
      guarded(() => {
        const row = rowOf(id);
        return row && toRun(row);
      }),

    list: (query) => guarded(() => list(query)),

    unclaimed: (runnables, limit) =>
      guarded(() => {
        const select = sql(
          `SELECT id, owner FROM runs INDEXED BY runs_by_status
           WHERE status = ? AND detached AND runnable IN (SELECT value FROM json_each(?))
           ORDER BY n LIMIT ?`,
        );
        const names = JSON.stringify(runnables);
        const rows = [
          ...select.all("running", names, -1),
          ...select.all("queued", names, 2 * limit + 16),
        ];
        const free = (rows as Row[]).filter(({ owner }) => !owners.isAlive(owner));
        return free.slice(0, limit).map(({ id }) => id);
      }),

    journal: (id) => ({
      read: (after, limit) =>
        guarded(() => {
          const select = sql(
            `SELECT seq, at, type, key, data FROM entries WHERE run = ${RUN} AND seq > ? ORDER BY seq LIMIT ?`,
          );
          // The driver builds an array in two thirds of the time that it takes for an object.
          select.setReturnArrays(true);
          const rows = select.all(id, after, limit) as [
            number,
            number,
            EntryType,
            string,
            string,
          ][];
          return rows.map(([seq, at, type, key, data]) => ({ seq, at, type, key, data }));
        }),
      blob: (hash) =>
        guarded(() => {
          const found = sql(`SELECT content FROM blobs WHERE run = ${RUN} AND hash = ?`).get(
            id,
            hash,
          );
          return found && (found.content ?? new Uint8Array());
        }),
    }),

    post: (id, { subject, body }) =>
      transaction(true, () => {
        const insert = sql(`INSERT OR IGNORE INTO inbox VALUES (${RUN}, ?, ?)`);
        if (insert.run(id, subject, body).changes === 0) return false;
        sql(
          "UPDATE runs SET status = 'queued' WHERE id = ? AND status = 'waiting' AND detached",
        ).run(id);
        return true;
      }),

    inbox: (id) => guarded(() => letters(rowOf(id)?.n ?? 0)),

    async *reports() {
      const select = `SELECT run, seq, data FROM entries
        WHERE (run, seq) > (?, ?) AND type = 'step.ended' AND instr(data, '"report":')
        ORDER BY run, seq LIMIT ${REPORTS_PAGE}`;
      for (let from = { run: 0, seq: 0 } as { run: number; seq: number } | undefined; from; ) {
        const { run, seq } = from;
        const rows: { run: number; seq: number; data: string }[] = await guarded(() =>
          sql(select).all(run, seq),
        );
        for (const { data } of rows) yield data;
        from = rows.at(-1);
      }
    },

    async delete(id) {
      await transaction(true, () => {
        for (const table of ["entries", "blobs", "inbox"]) {
          sql(`DELETE FROM ${table} WHERE run = ${RUN}`).run(id);
        }
        sql("DELETE FROM runs WHERE id = ?").run(id);
      });
      // The log still holds the old pages, with the run's content in them.
      await guarded(() => db.exec("PRAGMA wal_checkpoint(TRUNCATE)"));
    },

    close: () =>
      guarded(() => {
        owners.close();
        if (db.isOpen) closeDatabase(db);
      }),
  };
}
