import type { Progress } from "../../api.js";
import { terminalText } from "../../documents/index.js";
import { oneLine } from "../../kit.js";
import { progressBar } from "../output/format.js";
import { type Color, isLiveTerminal, paint, say } from "../output/print.js";

/** Stderr while a run works: messages that stay, above a view that is drawn again and again. */
export interface Screen {
  /** False where only plain lines can be written. */
  live: boolean;
  note(message: string, color?: Color): void;
  progress(progress: Progress): void;
  draw(lines: string[]): void;
  /** Writes results to stdout without tearing the view. */
  print(text: string): void;
  /** Takes the view away while something else uses the terminal. */
  suspend<T>(work: () => Promise<T>): Promise<T>;
  /** Leaves the last view standing. */
  close(): void;
}

export async function openScreen({ quiet }: { quiet: boolean }): Promise<Screen> {
  if (quiet || !isLiveTerminal()) return plainScreen(quiet);
  return liveScreen(await import("log-update"));
}

function plainScreen(quiet: boolean): Screen {
  const note = (message: string, color?: Color) => (quiet ? undefined : say(message, color));
  let shownTenth: number | undefined;

  return {
    live: false,
    note,
    progress({ text, done = 0, total }) {
      const tenth = total ? Math.floor((done / total) * 10) : undefined;
      if (tenth === undefined) note(text);
      else if (tenth !== shownTenth) note(`${text} ${tenth * 10}%`);
      shownTenth = tenth;
    },
    draw() {},
    print: (text) => process.stdout.write(text),
    suspend: (work) => work(),
    close() {},
  };
}

function liveScreen({ createLogUpdate }: typeof import("log-update")): Screen {
  // The cursor stays visible, since nothing could show it again after a `kill -9`.
  const update = createLogUpdate(process.stderr, { showCursor: true });
  let view: string[] = [];
  let bar: string[] = [];
  let drawn = false;
  let drawing = false;
  let hidden = false;

  function own(write: () => void): void {
    drawing = true;
    write();
    drawing = false;
  }

  function clear(): void {
    if (!drawn || drawing) return;
    own(update.clear);
    drawn = false;
  }

  function render(): void {
    const lines = hidden ? [] : [...view, ...bar];
    if (lines.length === 0) clear();
    else own(() => update(lines.join("\n")));
    drawn = lines.length > 0;
  }

  // Whatever else is written, such as a workflow's `console.log`, goes above the view.
  const restores = [process.stdout, process.stderr]
    .filter((stream) => stream.isTTY)
    .map((stream) => beforeEachWrite(stream, clear));

  return {
    live: true,
    note: say,
    progress({ text, done = 0, total }) {
      const working = total !== undefined && done < total;
      const percent =
        working && `${progressBar(done / total)} ${Math.floor((done / total) * 100)}%`;
      const line = percent ? [`${paint("cyan", percent)} ${oneLine(text)}`] : [];
      const changed = line[0] !== bar[0];
      bar = line;
      if (total === undefined) say(text);
      if (changed) render();
    },
    draw(lines) {
      view = lines;
      render();
    },
    print: (text) => process.stdout.write(process.stdout.isTTY ? terminalText(text) : text),
    async suspend(work) {
      hidden = true;
      clear();
      try {
        return await work();
      } finally {
        hidden = false;
      }
    },
    close() {
      for (const restore of restores.splice(0)) restore();
      update.done();
      hidden = true;
      drawn = false;
    },
  };
}

function beforeEachWrite(stream: NodeJS.WriteStream, hook: () => void): () => void {
  const { write } = stream;
  stream.write = (...args: unknown[]) => {
    hook();
    return Reflect.apply(write, stream, args);
  };
  return () => {
    stream.write = write;
  };
}
