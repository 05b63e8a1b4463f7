import { noSpend, type Spend, sumSpend } from "../budget/spend.js";
import type { Entry } from "../journal/entries.js";
import type { Scope } from "./scope.js";

const ITEMS_IN_A_SEAL = 250;

interface Item {
  positions: number[];
  openSteps: Set<string>;
  /** A resume has nothing to decide about it: no failure, no side effect and no wait. */
  isPlain: boolean;
}

/** Notes where in the journal the finished items of a map stand, so that a resume can skip them. */
export class Sealer {
  readonly #map: Scope;
  readonly #prefix: string;
  readonly #items = new Map<string, Item>();
  #finished: { part: string; spent: Spend }[] = [];

  constructor(map: Scope) {
    this.#map = map;
    this.#prefix = `${map.key}/`;
    map.session.journal.listeners.add(this.#see);
  }

  /** For an item that has no entries yet. */
  begin(part: string): void {
    this.#items.set(part, { positions: [], openSteps: new Set(), isPlain: true });
  }

  finish(part: string, { balance }: Scope): void {
    if (!this.#items.has(part)) return;
    this.#finished.push({ part, spent: balance.spent });
    if (this.#finished.length === ITEMS_IN_A_SEAL) this.#seal();
  }

  stop(): void {
    this.#map.session.journal.listeners.delete(this.#see);
  }

  readonly #see = ({ seq, type, key, data }: Entry): void => {
    const item = this.#items.get(partUnder(this.#prefix, key));
    if (!item) return;

    item.positions.push(seq);
    if (type === "step.started") {
      item.openSteps.add(key);
      const isWait = data.kind === "question" || data.kind === "wait";
      if (isWait || data.settings?.onCrash === "ask") item.isPlain = false;
    } else if (type === "step.ended") {
      item.openSteps.delete(key);
      if (data.error) item.isPlain = false;
    }
  };

  #seal(): void {
    const parts = [];
    const positions = [];
    let spend = noSpend();
    for (const { part, spent } of this.#finished) {
      const item = this.#items.get(part) as Item;
      this.#items.delete(part);
      if (!item.isPlain || item.openSteps.size > 0 || item.positions.length === 0) continue;

      parts.push(part);
      positions.push(item.positions);
      spend = sumSpend(spend, spent);
    }
    this.#finished = [];
    if (parts.length === 0) return;

    const { session, key } = this.#map;
    const stretches = stretchesOf(positions.flat());
    const billing = Object.fromEntries(session.history.billing);
    session.journal.append("map.sealed", key, { parts, stretches, spend, billing });
  }
}

/** The part of the key that follows the prefix. Empty if it has another start. */
export function partUnder(prefix: string, key: string): string {
  if (!key.startsWith(prefix)) return "";
  const end = key.indexOf("/", prefix.length);
  return key.slice(prefix.length, end < 0 ? undefined : end);
}

function stretchesOf(positions: number[]): [number, number][] {
  const stretches: [number, number][] = [];
  for (const seq of positions.sort((a, b) => a - b)) {
    const last = stretches.at(-1);
    if (last?.[1] === seq - 1) last[1] = seq;
    else stretches.push([seq, seq]);
  }
  return stretches;
}
