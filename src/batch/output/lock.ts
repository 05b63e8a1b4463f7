import { existsSync, readFileSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { RunError } from "../../api.js";
import { writeError } from "./out-file.js";

/**
 * Keeps two batches from writing one file, where the later would drop the other's answers.
 * The lock names its process, so that one which was killed holds nothing. Gives the way to let go.
 */
export function lockOutFile(path: string): () => void {
  if (statSync(path, { throwIfNoEntry: false })?.isFile() === false) return () => {};
  const target = existsSync(path) ? realpathSync(path) : path;
  const lock = join(realpathSync(dirname(target)), `.${basename(target)}.lock`);
  const release = () => rmSync(lock, { force: true });

  for (let tries = 0; tries < 2; tries++) {
    try {
      writeFileSync(lock, `${process.pid} ${performance.timeOrigin}`, { flag: "wx" });
      return release;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") {
        release();
        throw writeError(path, error);
      }
      if (isHeld(lock)) break;
      release();
    }
  }
  throw new RunError(
    "conflict",
    `A batch that is running writes ${path}. Wait for it, or name another file. ` +
      `If none is running, remove ${lock}.`,
  );
}

function isHeld(lock: string): boolean {
  try {
    const [pid, began] = readFileSync(lock, "utf8").split(" ").map(Number);
    // It is empty for a moment after it is made.
    if (!pid) return Date.now() - statSync(lock).mtimeMs < 1000;
    // In a container, each start has the same process id.
    return pid === process.pid ? began === performance.timeOrigin : process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
