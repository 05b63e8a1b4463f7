import type { SheetTable } from "../../../core/journal/store.js";
import type { Connection } from "./connection.js";

export const SHEETS = `
  ALTER TABLE runs ADD COLUMN account TEXT;
  CREATE INDEX runs_by_account ON runs (account) WHERE account IS NOT NULL;
  CREATE TABLE sheets (
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    version INTEGER NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (kind, name)
  ) WITHOUT ROWID`;

const SELECT = "SELECT name, version, text FROM sheets WHERE kind = ?";
const PUT = `
  INSERT INTO sheets VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE
  SET version = excluded.version, text = excluded.text WHERE version = excluded.version - 1`;

export function sheetTable(db: Connection): SheetTable {
  // A read-only store of format 1 has no such table.
  const exists = () => db.sql("SELECT 1 FROM sqlite_master WHERE name = 'sheets'").get();
  let isThere = false;

  function select(rest: string, ...values: string[]) {
    return db.guarded(() => {
      isThere ||= exists() !== undefined;
      return isThere ? db.sql(`${SELECT} ${rest}`).all(...values) : [];
    });
  }

  return {
    get: async (kind, name) => (await select("AND name = ?", kind, name))[0],
    all: (kind) => select("ORDER BY name", kind),
    put: (kind, { name, version, text }, sync = false) =>
      db.oneStatement(() => db.sql(PUT).run(kind, name, version, text).changes > 0, sync),
  };
}
