import { setupError } from "../../core/base/errors.js";
import type { Store } from "../../core/journal/store.js";
import { needingPostgres } from "./postgres/packages.js";

/** Whether a store's address is that of a Postgres database. */
export function isPostgresUrl(url: string): boolean {
  return /^postgres(?:ql)?:\/\//i.test(url);
}

/** The file that a store's address names, if it names one. */
export function sqlitePath(url: string): string | undefined {
  return isMemoryUrl(url) ? undefined : /^sqlite:(?:\/\/)?(.+)/s.exec(url)?.[1];
}

/** Whether a store's address is that of one which ends with its process. */
export function isMemoryUrl(url: string): boolean {
  return /^(?:memory:?|sqlite::memory:)$/.test(url);
}

/** Each driver loads only when its kind of store is named. */
export async function openStore(url: string): Promise<Store> {
  if (isPostgresUrl(url)) {
    const { openPostgres } = await needingPostgres(import("./postgres/store.js"));
    return openPostgres(url);
  }

  const path = sqlitePath(url);
  if (path || isMemoryUrl(url)) {
    const { openSqlite } = await import("./sqlite/store.js");
    return openSqlite(path);
  }
  // The URL may hold a password, so it is not repeated.
  throw setupError("A store is sqlite:PATH, postgres://… or memory.");
}
