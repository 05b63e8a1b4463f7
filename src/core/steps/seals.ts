import { parsePacked } from "../journal/blobs.js";
import type { Seal } from "../journal/entries.js";
import { pages } from "../journal/read.js";
import type { JournalSource, StoredEntry } from "../journal/store.js";
import { partUnder } from "./sealing.js";

/** It is quicker to read this many entries and drop them than to ask the store again. */
const SHORTEST_JUMP = 16;
const PAGE = 2000;

/** The sealed items whose entries have not been read yet. */
export class Seals {
  /** By the key of the map, and then by each item's part. */
  readonly #maps = new Map<string, Map<string, Seal>>();
  /** Some of their calls had no price, and can be given one only by reading each. */
  haveUnpricedCalls = false;

  add(map: string, seal: Seal): void {
    this.haveUnpricedCalls ||= seal.spend.unpriced > 0;
    const byPart = this.#maps.get(map) ?? new Map();
    this.#maps.set(map, byPart);
    for (const part of seal.parts) byPart.set(part, seal);
  }

  remove(map: string, { parts }: Seal): void {
    for (const part of parts) this.#maps.get(map)?.delete(part);
  }

  /** Hands over a map's seals, by each item's part. */
  take(map: string): ReadonlyMap<string, Seal> | undefined {
    const byPart = this.#maps.get(map);
    this.#maps.delete(map);
    return byPart;
  }

  /** The seal of the item that a key lies in. */
  around(key: string): { map: string; seal: Seal } | undefined {
    for (const [map, byPart] of this.#maps) {
      const seal = byPart.get(partUnder(`${map}/`, key));
      if (seal) return { map, seal };
    }
    return undefined;
  }
}

/** The journal without the entries of sealed items. */
export async function* unsealedPages(source: JournalSource): AsyncGenerator<StoredEntry[]> {
  const sealed = [];
  for await (const page of pages(source, 0, "map.sealed")) {
    sealed.push(...page.map(({ data }) => parsePacked<Seal>(data).stretches));
  }

  const between: Seal["stretches"] = [];
  let next = 1;
  for (const [from, to] of sealed.flat().sort(([a], [b]) => a - b)) {
    if (from > next) between.push([next, from - 1]);
    next = Math.max(next, to + 1);
  }
  yield* pagesOf(source, between);
  yield* pages(source, next - 1);
}

/** The entries at these positions, which are in order. */
export async function* pagesOf(
  source: JournalSource,
  stretches: Seal["stretches"],
): AsyncGenerator<StoredEntry[]> {
  for (const together of nearTogether(stretches)) {
    const last = together.at(-1)?.[1] as number;
    let stretch = 0;
    const isWanted = ({ seq }: StoredEntry): boolean => {
      while (seq > (together[stretch]?.[1] ?? seq)) stretch++;
      return seq >= (together[stretch]?.[0] ?? Number.POSITIVE_INFINITY);
    };

    for (let after = (together[0]?.[0] as number) - 1; after < last; ) {
      const page = await source.read(after, Math.min(PAGE, last - after));
      yield page.filter(isWanted);
      after = page.at(-1)?.seq ?? last;
    }
  }
}

function nearTogether(stretches: Seal["stretches"]): Seal["stretches"][] {
  const groups: Seal["stretches"][] = [];
  for (const stretch of stretches) {
    const group = groups.at(-1);
    if (group && stretch[0] - (group.at(-1)?.[1] as number) < SHORTEST_JUMP) group.push(stretch);
    else groups.push([stretch]);
  }
  return groups;
}
