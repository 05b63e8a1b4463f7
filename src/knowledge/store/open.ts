import { dirname, join, resolve } from "node:path";
import {
  isMemoryUrl,
  isPostgresUrl,
  postgresTables,
  type Sql,
  setupError,
  sqlitePath,
  sqliteTables,
} from "../../kit.js";

/** The run store's own schema takes no other tables. */
export const SCHEMA = "surety_knowledge";

/** A Postgres URL, `memory`, or the full path of a file. */
export function placeOf(store: string | undefined, fileName: string): string {
  const url = store ?? (process.env.SURETY_STORE || "sqlite:.surety/runs.db");
  if (isPostgresUrl(url)) return url;
  if (isMemoryUrl(url)) return "memory";

  const path = sqlitePath(url);
  // The URL may hold a password, so it is not repeated.
  if (!path) throw setupError("A store is sqlite:PATH, postgres://… or memory.");
  return resolve(store ? path : join(dirname(path), fileName));
}

export async function openPlace(place: string, extension?: () => Promise<string>): Promise<Sql> {
  if (isPostgresUrl(place)) return postgresTables(place);
  return sqliteTables(place === "memory" ? undefined : place, { extension: await extension?.() });
}

/** Opens on first need, and again after a failure or a `close`. */
export function onDemand<T extends { close(): Promise<void> }>(open: () => Promise<T>) {
  let opening: Promise<T> | undefined;
  return {
    get(): Promise<T> {
      opening ??= open().catch((error) => {
        opening = undefined;
        throw error;
      });
      return opening;
    },
    async close(): Promise<void> {
      const opened = opening?.catch(() => undefined);
      opening = undefined;
      await (await opened)?.close();
    },
  };
}

/** Lets one transaction at a time, of any process, change the tables of this name. */
export function lock({ dialect }: Sql, name: string): [string, string][] {
  return dialect === "postgres" ? [["SELECT pg_advisory_xact_lock(hashtext($1))", name]] : [];
}

/** Runs statements that make tables unless they are there. If that fails, the database is closed. */
export async function makeTables(sql: Sql, statements: string[]): Promise<void> {
  const schema = sql.dialect === "postgres" ? [`CREATE SCHEMA IF NOT EXISTS ${SCHEMA}`] : [];
  try {
    await sql.transaction([
      ...lock(sql, SCHEMA),
      ...[...schema, ...statements].map((text) => [text] as const),
    ]);
  } catch (error) {
    await sql.close();
    throw error;
  }
}
