import { writeOutFile as write } from "../../batch/index.js";
import { say } from "./print.js";

/** Writes a command's `--out`, and says so if it had to go elsewhere. */
export function writeOutFile(
  path: string,
  pieces: Iterable<string | Uint8Array>,
  mode?: number,
): void {
  const written = write(path, pieces, mode);
  if (written !== path)
    say(`Another program has ${path} open, so this is in ${written}.`, "yellow");
}
