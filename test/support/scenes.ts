import { createEngine, workflow } from "surety";
import { onTestFinished } from "vitest";

/** An engine that is closed after the test. */
export function testEngine(options = {}) {
  const engine = createEngine({ store: "memory", ...options });
  onTestFinished(() => engine.close());
  return engine;
}

export function flow(run, name = "flow") {
  return workflow({ name, run });
}

export async function entriesOf(engine, id) {
  const entries = [];
  for await (const entry of engine.events(id, { follow: false })) entries.push(entry);
  return entries;
}

/** Something for one branch to wait on until another lets it go, in place of a sleep. */
export function latch() {
  let open;
  const promise = new Promise((resolve) => {
    open = resolve;
  });
  return Object.assign(promise, { open });
}

export function seeded(seed) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

/** Lets a number of event-loop turns pass, to vary the order in which calls finish. */
export async function turns(count) {
  for (let turn = 0; turn < count; turn++) await new Promise(setImmediate);
}

export function lastText(request) {
  return request.messages.at(-1).content;
}

/** The export as it would stand if the process had died after `count` entries. */
export function cutExport(jsonl, count) {
  const [header, ...rest] = jsonl.trim().split("\n").map(JSON.parse);
  const entries = rest.filter((line) => line.seq).slice(0, count);
  const last = entries.at(-1);
  const { error: _error, ...summary } = header.summary;
  header.summary = { ...summary, status: "running", lastSeq: last.seq, questions: [] };
  const lines = [header, ...rest.filter((line) => line.blob), ...entries];
  return { jsonl: lines.map((line) => JSON.stringify(line)).join("\n"), entries };
}
