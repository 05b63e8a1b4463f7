import { randomUUID } from "node:crypto";
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { RunError } from "../api.js";
import { messageOf } from "../kit.js";

const MOST_IN_MEMORY = 16 * 1024 * 1024;

const openFiles = /* @__PURE__ */ new FinalizationRegistry(closeSync);

/** Texts by number. Past a few megabytes they go to a file, so that memory does not grow with them. */
export class Spool {
  /** Where each text begins, and where the last one ends. */
  readonly #starts = [0];
  #buffer = Buffer.allocUnsafe(4096);
  #file?: number;
  #bytesInFile = 0;

  get length(): number {
    return this.#starts.length - 1;
  }

  add(text: string): number {
    const end = this.#starts[this.length] as number;
    if (end - this.#bytesInFile > MOST_IN_MEMORY) this.#moveToFile(end);

    const used = end - this.#bytesInFile;
    const needed = used + text.length * 3;
    if (needed > this.#buffer.length) {
      const larger = Buffer.allocUnsafe(needed * 2);
      this.#buffer.copy(larger, 0, 0, used);
      this.#buffer = larger;
    }
    return this.#starts.push(end + this.#buffer.write(text, used)) - 2;
  }

  get(number: number): string {
    const start = this.#starts[number] as number;
    const end = this.#starts[number + 1] as number;
    const skipped = this.#bytesInFile;
    if (start >= skipped) return this.#buffer.toString("utf8", start - skipped, end - skipped);

    const bytes = Buffer.allocUnsafe(end - start);
    readSync(this.#file as number, bytes, 0, bytes.length, start);
    return bytes.toString();
  }

  #moveToFile(end: number): void {
    try {
      if (this.#file === undefined) {
        // With its name gone, nobody else can open it, and it goes when the process does.
        const path = join(tmpdir(), `surety-${randomUUID()}`);
        this.#file = openSync(path, "wx+", 0o600);
        unlinkSync(path);
        openFiles.register(this, this.#file);
      }
      writeFileSync(this.#file, this.#buffer.subarray(0, end - this.#bytesInFile));
      this.#bytesInFile = end;
    } catch (cause) {
      const message = `A large batch needs room in ${tmpdir()}: ${messageOf(cause)}`;
      throw new RunError("storage", message, { cause });
    }
  }
}
