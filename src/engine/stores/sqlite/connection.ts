import { closeDatabase, type Database, openDatabase, storageError } from "./database.js";

type Statement = ReturnType<Database["prepare"]>;

/** An open database, on which statements are prepared once and faults are `storage` errors. */
export class Connection {
  readonly #db: Database;
  readonly #path: string | undefined;
  readonly #statements = new Map<string, Statement>();
  #synced = false;

  constructor(path: string | undefined) {
    this.#path = path;
    try {
      this.#db = openDatabase(path);
    } catch (error) {
      throw storageError(error, path);
    }
  }

  sql(text: string): Statement {
    let statement = this.#statements.get(text);
    if (!statement) {
      statement = this.#db.prepare(text);
      this.#statements.set(text, statement);
    }
    return statement;
  }

  async guarded<T>(work: () => T): Promise<T> {
    try {
      return work();
    } catch (error) {
      throw storageError(error, this.#path);
    }
  }

  /** With `sync`, the commit survives a power cut. Without, it outlives the process. */
  transaction<T>(sync: boolean, work: () => T): Promise<T> {
    return this.guarded(() => {
      this.#setSync(sync);
      this.sql("BEGIN IMMEDIATE").run();
      try {
        const result = work();
        this.sql("COMMIT").run();
        return result;
      } catch (error) {
        if (this.#db.isTransaction) this.#db.exec("ROLLBACK");
        throw error;
      }
    });
  }

  /** For work that is one statement, and so is a transaction by itself. */
  oneStatement<T>(work: () => T, sync = false): Promise<T> {
    return this.guarded(() => {
      this.#setSync(sync);
      return work();
    });
  }

  emptyLog(): void {
    this.#db.exec("PRAGMA wal_checkpoint(TRUNCATE)");
  }

  close(): void {
    if (this.#db.isOpen) closeDatabase(this.#db);
  }

  #setSync(sync: boolean): void {
    if (sync !== this.#synced) this.#db.exec(`PRAGMA synchronous = ${sync ? "FULL" : "NORMAL"}`);
    this.#synced = sync;
  }
}
