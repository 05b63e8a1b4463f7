import type { Seal } from "../journal/entries.js";
import type { Scope } from "./scope.js";
import { partUnder } from "./sealing.js";

/** Where a seal's entries stand, and which of today's items it holds. */
type Sealed = Pick<Seal, "stretches"> & { indices: number[] };

/**
 * Runs a map's sealed items over their records, a seal at a time, beside its new work. They are
 * checked against today's code as any recorded step is, but nothing new has to wait for that.
 */
export async function readBack(
  map: Scope,
  seals: Sealed[],
  parts: string[],
  runItem: (index: number) => Promise<void>,
): Promise<void> {
  const { session } = map;
  const { history, delivery } = session;
  const partOf = (key: string) => partUnder(`${map.key}/`, key);

  for (const { stretches, indices } of seals) {
    // Behind all other results, which recorded ones would otherwise keep waiting until the end.
    await new Promise<void>((resolve) => delivery.push(Number.POSITIVE_INFINITY, resolve));
    if (map.isClosed() || map.signal.aborted) return;

    const { steps, notes } = await session.whileBusy(history.unseal(map.key, stretches, "exempt"));
    await Promise.all(indices.map(runItem));
    if (map.isClosed()) return;

    const unreached = steps.filter(({ exempt }) => exempt);
    const left = unreached.filter(({ parent }) => !parent?.exempt).map(({ key }) => key);
    if (left.length > 0) session.journal.append("run.changed", "", { left });
    for (const step of unreached) history.claims.claim(step);

    // Work that an item did not await may yet come to its other steps, and must find them.
    const ran = new Set(indices.map((index) => parts[index]));
    const kept = new Set(unreached.map(({ key }) => partOf(key)).filter((part) => ran.has(part)));
    const keys = [...steps.map(({ key }) => key), ...notes];
    history.forget(map.key, kept.size > 0 ? keys.filter((key) => !kept.has(partOf(key))) : keys);
  }
}

/** Every seal of the map that is still unread. */
export function sealedItems(map: Scope, parts: string[]): Sealed[] {
  const byPart = map.session.history.seals.take(map.key);
  if (!byPart) return [];

  const bySeal = new Map([...new Set(byPart.values())].map((seal) => [seal, [] as number[]]));
  parts.forEach((part, index) => {
    const seal = byPart.get(part);
    if (seal) bySeal.get(seal)?.push(index);
  });
  return Array.from(bySeal, ([{ stretches }, indices]) => ({ stretches, indices }));
}
