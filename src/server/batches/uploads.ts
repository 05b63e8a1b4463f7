import { randomUUID } from "node:crypto";
import { createWriteStream, existsSync } from "node:fs";
import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, relative, resolve, sep } from "node:path";
import { pipeline } from "node:stream/promises";
import { RunError } from "../../api.js";
import { invalidInput, isMemoryUrl, sqlitePath } from "../../kit.js";
import type { HandlerOptions } from "../types.js";

const MOST_FILE_BYTES = 256_000_000;
const MOST_BATCH_BYTES = 2_000_000_000;
const ID = /^\w[\w-]{0,99}$/;
/** A batch passes over these in a folder, so an upload of one would be lost without a word. */
const HIDDEN = /^(?:\.|~\$|node_modules$|__MACOSX$|thumbs\.db$|desktop\.ini$)/i;

/** What a batch of uploaded files was asked to be. It is kept beside them. */
export interface Order {
  runnable: string;
  account?: string;
  /** The one file whose rows are the items. Without it, each file is an item. */
  table?: string;
  sheet?: string;
  evidence?: boolean;
  limit?: number;
  /** How many items there are without the limit. */
  items?: number;
  /** A server stopped while it was at work, so the next one goes on with it. */
  isOpen?: boolean;
}

/** The files that people have sent, in a folder for each batch. */
export class Uploads {
  readonly #root: string;
  readonly #bytes = new Map<string, number>();

  readonly isOfOneStore: boolean;
  readonly #isTemporary: boolean;

  constructor({ uploads, store, engine }: HandlerOptions) {
    const url = store ?? (engine ? "" : process.env.SURETY_STORE || "memory");
    const path = sqlitePath(url);
    const beside = path && `${path}-uploads`;
    this.#isTemporary = !uploads && isMemoryUrl(url);
    this.isOfOneStore = !uploads && beside !== undefined;

    const usual = this.#isTemporary ? join(tmpdir(), `surety-${randomUUID()}`) : ".surety/uploads";
    this.#root = resolve(uploads ?? beside ?? usual);
  }

  /** Files last as long as their store. */
  async close(): Promise<void> {
    if (this.#isTemporary) await rm(this.#root, { recursive: true, force: true });
  }

  folderOf(id: string): string {
    return join(this.#home(id), "files");
  }

  async save(id: string, name: string, { body, headers }: Request): Promise<number> {
    const [path, part] = [this.#pathOf(id, name), join(this.#home(id), `${randomUUID()}.part`)];
    const count = (bytes: number) => this.#bytes.set(id, (this.#bytes.get(id) ?? 0) + bytes);
    let size = 0;

    const check = (bytes: number) => {
      if (bytes > MOST_FILE_BYTES) throw new RunError("too_large", `${name} is over 256 MB.`);
      if ((this.#bytes.get(id) ?? 0) <= MOST_BATCH_BYTES) return;
      throw new RunError("too_large", "The files are over 2 GB together. Make several batches.");
    };
    async function* chunks() {
      for await (const chunk of body?.values({ preventCancel: true }) ?? []) {
        size += chunk.length;
        count(chunk.length);
        check(size);
        yield chunk;
      }
    }

    try {
      check(Number(headers.get("content-length")));
      await mkdir(dirname(path), { recursive: true, mode: 0o700 });
      // Under another name until it is whole, so that half a file is never an item.
      await pipeline(chunks(), createWriteStream(part));
      await rename(part, path);
      return size;
    } catch (error) {
      count(-size);
      // The rest is thrown away as it comes: closing the connection could lose the refusal.
      body?.pipeTo(new WritableStream()).catch(() => {});
      await rm(part, { force: true });
      const isTaken = /^E(?:ISDIR|NOTDIR|EXIST)$/.test(Object(error).code);
      throw isTaken ? invalidInput(`${name} is the name of both a file and a folder.`) : error;
    }
  }

  async removeFile(id: string, name: string): Promise<void> {
    await rm(this.#pathOf(id, name), { force: true, recursive: true });
  }

  async names(id: string): Promise<string[]> {
    const folder = this.folderOf(id);
    const all = existsSync(folder)
      ? await readdir(folder, { recursive: true, withFileTypes: true })
      : [];
    const files = all.filter((entry) => entry.isFile());
    return files.map(({ parentPath, name }) => relative(folder, join(parentPath, name)));
  }

  /** Text that names the files as their sender did, and not by where they are kept. */
  asSent<T>(id: string, value: T): T {
    const [json, start] = [
      JSON.stringify(value),
      JSON.stringify(this.folderOf(id) + sep).slice(1, -1),
    ];
    return json.includes(start) ? JSON.parse(json.replaceAll(start, "")) : value;
  }

  async order(id: string): Promise<Order | undefined> {
    const path = ID.test(id) && join(this.#home(id), "order.json");
    return path && existsSync(path) ? JSON.parse(await readFile(path, "utf8")) : undefined;
  }

  async keepOrder(id: string, order: Order): Promise<void> {
    const part = join(this.#home(id), `${randomUUID()}.part`);
    await writeFile(part, JSON.stringify(order));
    await rename(part, join(this.#home(id), "order.json"));
  }

  /** Every batch's id, and when it was last changed. */
  async all(): Promise<{ id: string; changedAt: number }[]> {
    const ids = existsSync(this.#root) ? await readdir(this.#root) : [];
    const own = ids.filter((id) => ID.test(id) && existsSync(this.folderOf(id)));
    return Promise.all(
      own.map(async (id) => ({ id, changedAt: (await stat(this.#home(id))).mtimeMs })),
    );
  }

  async remove(id: string): Promise<void> {
    this.#bytes.delete(id);
    if (ID.test(id) && existsSync(this.folderOf(id))) await rm(this.#home(id), { recursive: true });
  }

  #home(id: string): string {
    if (ID.test(id)) return join(this.#root, id);
    throw invalidInput("A batch's id is up to 100 letters, digits, _ and -.");
  }

  #pathOf(id: string, name: string): string {
    const parts = name.split(/[/\\]/);
    const isBad = (part: string) =>
      part === "" || /\p{Cc}/u.test(part) || Buffer.byteLength(part) > 255;
    if (parts.some(isBad) || name.length > 1000) throw invalidInput("That is not a file's name.");
    if (parts.some((part) => HIDDEN.test(part))) {
      throw invalidInput(`${name} is a hidden or temporary file. Rename it to send it.`);
    }
    return join(this.folderOf(id), ...parts);
  }
}
