import { deferred, Slots } from "../base/async.js";
import { setupError } from "../base/errors.js";
import { shortHash } from "../base/hash.js";
import { checkCount } from "../base/numbers.js";
import { checkOptions } from "../base/options.js";
import { readBack, sealedItems } from "./read-back.js";
import { Scope } from "./scope.js";
import { Sealer } from "./sealing.js";
import { step } from "./step.js";
import type { Context, MapOptions } from "./types.js";

const DEFAULT_CONCURRENCY = 8;

/** How far an item is. A sealed one is begun by `readBack`. */
const BEGUN = 1;
const SEALED = 2;

type ItemBody<Item, Output> = (ctx: Context, item: Item, index: number) => Output | Promise<Output>;

export async function map<Item, Output>(
  parent: Scope,
  name: string,
  items: readonly Item[],
  body: ItemBody<Item, Output>,
  options: MapOptions<Item> = {},
): Promise<Output[]> {
  checkOptions("ctx.map()", options, {
    concurrency: true,
    budget: true,
    key: true,
    independent: true,
  });
  const { concurrency = DEFAULT_CONCURRENCY, budget, key, independent } = options;
  if (typeof body !== "function") throw setupError("Write ctx.map(name, items, run).");
  if (!Array.isArray(items)) throw setupError(`The items of the map "${name}" must be an array.`);
  checkCount("concurrency", concurrency);

  const parts = key ? partsByKey(items, key) : items.map((_item, index) => String(index));
  const limit = Math.min(concurrency, Math.max(items.length, 1));
  const started = { settings: { count: items.length, concurrency: limit } };
  const spec = { kind: "map", name, part: parent.partFor(name), started, budget } as const;
  const run = (ctx: Context, index: number) => body(ctx, items[index] as Item, index);

  return step(parent, spec, ({ scope }) => {
    if (!independent || scope.session.mode !== "live") return runItems(scope, parts, limit, run);
    const sealer = new Sealer(scope);
    return runItems(scope, parts, limit, run, sealer).finally(() => sealer.stop());
  });
}

function partsByKey<Item>(items: readonly Item[], key: (item: Item) => string): string[] {
  const seen = new Map<string, number>();
  return items.map((item) => {
    // Joined anew, since a slice keeps the whole hash alive, and a long map holds a million.
    const slice = shortHash(key(item));
    const hash = [slice.slice(0, 8), slice.slice(8)].join("");
    const count = (seen.get(hash) ?? 0) + 1;
    seen.set(hash, count);
    return count === 1 ? hash : `${hash}~${count}`;
  });
}

function runItems<Output>(
  scope: Scope,
  parts: string[],
  concurrency: number,
  body: (ctx: Context, index: number) => Output | Promise<Output>,
  sealer?: Sealer,
): Promise<Output[]> {
  const { promise, resolve, reject } = deferred<Output[]>();
  const results = new Array<Output>(parts.length);
  const begun = new Uint8Array(parts.length);
  let next = 0;
  let running = 0;
  let finished = 0;
  let failed = false;

  const sealed = sealedItems(scope, parts);
  for (const { indices } of sealed) for (const index of indices) begun[index] = SEALED;
  const reading = sealed.length > 0 && readBack(scope, sealed, parts, runItem).catch(fail);

  // Recorded items begin as they did the first time, whatever the limit is now. Today's limit
  // applies to each item once it has new work to do.
  const recorded = recordedItems(scope, parts, begun);
  const slots = scope.recorded && new Slots(concurrency);
  const firstConcurrency = Number(scope.recorded?.settings?.concurrency ?? concurrency);
  let recordedLeft = recorded.length;

  function fail(error: unknown): void {
    failed = true;
    scope.closed = true;
    reject(error);
  }

  async function runItem(index: number): Promise<void> {
    const part = parts[index] as string;
    const item = new Scope(scope.session, scope, part, `${scope.name}[${index}]`);
    const isSealed = begun[index] === SEALED;
    const limit: Scope["limit"] = slots && { slots };
    item.limit = limit;
    begun[index] = BEGUN;
    if (!isSealed) running++;
    if (!item.recorded) sealer?.begin(part);
    else if (!isSealed) recordedLeft--;

    try {
      results[index] = await item.enter((ctx) => body(ctx, index));
      sealer?.finish(part, item);
      if (++finished === parts.length) finish();
    } catch (error) {
      failed = true;
      // What is paid for reaches the code before a new failure stops the map, as on any resume.
      if (reading && !isSealed) void reading.then(() => fail(error));
      else fail(error);
    }

    if (!isSealed) running--;
    item.limit = undefined;
    limit?.taken?.then(() => slots?.give(), reject);
    fill();
  }

  function finish(): void {
    if (reading) void reading.then(() => resolve(results));
    else resolve(results);
  }

  function fill(): void {
    while (!failed && next < parts.length) {
      if (running >= (recordedLeft > 0 ? firstConcurrency : concurrency)) return;
      const index = next++;
      if (!begun[index]) void runItem(index);
    }
  }

  /** An item that is held up behind reopened ones still begins by its place in the journal. */
  function beginInTime(position: number): void {
    let at = position;
    while (at < recorded.length && begun[recorded[at]?.index as number]) at++;
    const item = recorded[at];
    if (!item) return;

    scope.session.delivery.push(item.seq - 0.5, () => {
      if (!begun[item.index]) void runItem(item.index);
      beginInTime(at + 1);
    });
  }

  if (parts.length === 0) finish();
  fill();
  beginInTime(0);
  return promise;
}

function recordedItems(
  scope: Scope,
  parts: string[],
  begun: Uint8Array,
): { index: number; seq: number }[] {
  if (!scope.recorded?.children) return [];
  const found = [];
  for (const [index, part] of parts.entries()) {
    const item = begun[index] !== SEALED && scope.recordOf(part);
    if (item) found.push({ index, seq: item.seq });
  }
  return found.sort((a, b) => a.seq - b.seq);
}
