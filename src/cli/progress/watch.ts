import { isRunError } from "../../base/errors.js";
import { isRecord } from "../../base/json.js";
import type { Engine } from "../../engine/types.js";
import type { Entry } from "../../journal/entries.js";
import { emptyView, fold } from "../../journal/fold.js";
import type { BatchProgress } from "../job.js";
import { batchMeter } from "./batch-meter.js";
import type { Screen } from "./screen.js";
import { entryLine, treeLines } from "./tree.js";

export interface Watcher {
  /** Shows what has happened up to now. */
  refresh(): Promise<void>;
  stop(): Promise<void>;
}

const REFRESH_MS = 100;

/** Shows a run's progress while this process works on it. */
export function watch(engine: Engine, id: string, screen: Screen, batch?: BatchProgress): Watcher {
  const show = batch ? batchMeter(engine, id, screen, batch) : stepFollower(engine, id, screen);

  // The run may not be stored yet, and a failing store is the run's own error to report.
  const showOnce = (last: boolean) =>
    show(last).catch((error) => {
      if (!isRunError(error)) throw error;
    });

  let showing: Promise<void> | undefined;
  const refresh = () => {
    showing ??= showOnce(false).finally(() => {
      showing = undefined;
    });
    return showing;
  };
  const timer = setInterval(refresh, REFRESH_MS);

  return {
    refresh,
    async stop() {
      clearInterval(timer);
      await showing;
      await showOnce(true);
    },
  };
}

function stepFollower(engine: Engine, id: string, screen: Screen) {
  const view = emptyView();
  const began = Date.now();
  let after: number | undefined;

  return async (last: boolean): Promise<void> => {
    for await (const entry of engine.events(id, { after, follow: false })) {
      after = entry.seq;
      fold(view, entry);
      if (entry.at < began) continue;

      showNote(entry, screen);
      const line = screen.live ? undefined : entryLine(view, entry);
      if (line) screen.note(line);
    }
    if (screen.live) screen.draw(treeLines(view, { began, last }));
  };
}

function showNote(entry: Entry, screen: Screen): void {
  if (entry.type !== "note" || !isRecord(entry.data.value)) return;
  const { message, warning } = entry.data.value;
  if (typeof message === "string") screen.note(message);
  if (typeof warning === "string") screen.note(`warning: ${warning}`, "yellow");
}
