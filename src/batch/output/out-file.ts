import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { RunError } from "../../api.js";
import { invalidInput, messageOf } from "../../kit.js";

const CHARACTERS_A_WRITE = 64 * 1024;

/** Finds out before anything is paid for whether `path` can be written, and is none of `inputs`. */
export function checkOutFile(path: string, inputs: string[] = []): void {
  const input = inputs.find((other) => isSameFile(path, other));
  if (input) {
    throw invalidInput(`--out would overwrite ${input}, which is input. Name another file.`);
  }

  // Known by the log beside it. To open a store and close it would drop this process's locks on it.
  const target = fs.existsSync(path) ? fs.realpathSync(path) : path;
  if (fs.existsSync(`${target.replace(/-(?:wal|shm)$/, "")}-wal`)) {
    throw invalidInput(`--out would overwrite ${path}, which is a store. Name another file.`);
  }

  try {
    const stats = fs.statSync(path, { throwIfNoEntry: false });
    if (stats?.isDirectory() || /[/\\]$/.test(path)) throw new Error("it is a folder");
    if (stats === undefined) fs.mkdirSync(dirname(path), { recursive: true });
    if (stats?.isFile()) fs.closeSync(fs.openSync(path, "r+"));
    fs.accessSync(stats?.isFile() === false ? path : dirname(target), fs.constants.W_OK);
  } catch (error) {
    const reason = isHeld(error) ? "another program has it open. Close it there" : messageOf(error);
    throw invalidInput(`Cannot write ${path}: ${reason}.`, error);
  }
}

export function isSameFile(one: string, other: string): boolean {
  if (!fs.existsSync(one) || !fs.existsSync(other)) return false;
  const [a, b] = [one, other].map((path) => fs.statSync(path, { bigint: true }));
  return a?.dev === b?.dev && a?.ino === b?.ino;
}

/**
 * Replaces a file in one move, so that a crash leaves the old one or the new one, whole.
 * It gives the path that was written: `x.new.csv` if a program such as Excel holds `x.csv`.
 */
export function writeOutFile(
  path: string,
  pieces: Iterable<string | Uint8Array>,
  mode = 0o666,
): string {
  const stats = fs.statSync(path, { throwIfNoEntry: false });

  // A device or a pipe is written to, never replaced.
  const direct = stats !== undefined && !stats.isFile();
  const target = stats && !direct ? fs.realpathSync(path) : path;
  const draft = direct ? path : join(dirname(target), `.${basename(target)}.${process.pid}.tmp`);

  try {
    const file = fs.openSync(draft, "w", stats?.mode ?? mode);
    try {
      for (const piece of gathered(pieces)) fs.writeFileSync(file, piece);
      if (!direct) fs.fsyncSync(file);
    } finally {
      fs.closeSync(file);
    }
    return direct || moved(draft, target) ? path : moveBeside(draft, path);
  } catch (error) {
    if (!direct) fs.rmSync(draft, { force: true });
    throw writeError(path, error);
  }
}

export function writeError(path: string, cause: unknown): RunError {
  return new RunError("storage", `Cannot write ${path}: ${messageOf(cause)}`, { cause });
}

/** `x.csv` with a word before its extension. */
export function nameBeside(path: string, word: string): string {
  return path.replace(/(?<=[^/\\])(\.[^./\\]+)?$/, `.${word}$1`);
}

/** `x.word.csv`, `x.word2.csv` and so on: those that exist, and last the first free name. */
export function numberedBeside(path: string, word: string): string[] {
  const names = [nameBeside(path, word)];
  while (fs.existsSync(names.at(-1) as string)) {
    names.push(nameBeside(path, `${word}${names.length + 1}`));
  }
  return names;
}

/** Short texts joined, since each write is a call to the system. */
function* gathered<T>(pieces: Iterable<string | T>): Iterable<string | T> {
  let text = "";
  for (const piece of pieces) {
    if (typeof piece === "string") text += piece;
    if (typeof piece === "string" && text.length < CHARACTERS_A_WRITE) continue;
    if (text) yield text;
    if (typeof piece !== "string") yield piece;
    text = "";
  }
  if (text) yield text;
}

function moved(from: string, to: string): boolean {
  try {
    fs.renameSync(from, to);
    return true;
  } catch (error) {
    if (!isHeld(error) || !fs.existsSync(to)) throw error;
    return false;
  }
}

function moveBeside(draft: string, path: string): string {
  const beside = numberedBeside(path, "new").at(-1) as string;
  fs.renameSync(draft, beside);
  return beside;
}

/** Windows lets nobody replace a file that a program has open. A move says so as `EPERM`. */
function isHeld(error: unknown): boolean {
  const { code, syscall } = error as NodeJS.ErrnoException;
  return code === "EBUSY" || (code === "EPERM" && syscall === "rename");
}
