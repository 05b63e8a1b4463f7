import { addSpend, noSpend, type Spend, usageOf } from "../budget/spend.js";
import type { Recorded, Tries } from "./recorded.js";
import type { Scope } from "./scope.js";
import type { Spent } from "./types.js";

/**
 * What the finished steps of a scope have cost. It grows as their results are handed to the code,
 * so it reads the same on resume. The scope's balance does not: it knows the whole journal at once.
 */
export interface Tally {
  total: Spend;
  models: Map<string, Spend>;
}

/** Counts a finished step in the scopes around it. `recorded`: it finished in an earlier session. */
export function passUp(step: Scope, recorded?: Recorded): void {
  const { spent } = step.balance;
  if (spent.calls === 0 && spent.nanoUsd === 0) return;

  const own = step.tries ? byModel(step.tries, spent) : (step.tally?.models ?? []);
  const models = recorded ? modelsIn(recorded) : own;
  // A step that is not a group passes its whole sum on when it finishes in its turn.
  for (let outer = step.parent; outer; outer = outer.isGroup ? outer.parent : undefined) {
    outer.tally ??= { total: noSpend(), models: new Map() };
    const { tally } = outer;
    addSpend(tally.total, spent);
    for (const [id, spend] of models) {
      const sum = tally.models.get(id);
      if (sum) addSpend(sum, spend);
      else tally.models.set(id, { ...spend });
    }
  }
}

function modelsIn({ tries, spend, children = [] }: Recorded): [string, Spend][] {
  return tries && spend ? byModel(tries, spend) : children.flatMap(modelsIn);
}

/** A model that turned its request away has cost nothing, and is left out. */
function byModel(tries: Tries, spent: Spend): [string, Spend][] {
  if (!tries.earlier) return [[tries.model, spent]];
  const { before, spentBefore } = tries.earlier;
  const earlier = byModel(before, spentBefore).filter(([, { calls }]) => calls > 0);
  const own = { ...spent };
  for (const field of Object.keys(spentBefore) as (keyof Spend)[]) {
    own[field] = (spent[field] ?? 0) - (spentBefore[field] ?? 0);
  }
  return [...earlier, [tries.model, own]];
}

export function spentIn({ tally }: Scope): Spent {
  const models = [...(tally?.models ?? [])].map(([id, spend]) => [id, usageOf(spend)]);
  const total = tally?.total ?? noSpend();
  const doubt = total.assumed > 0 && { assumedCalls: total.assumed };
  return { ...usageOf(total), ...doubt, models: Object.fromEntries(models) };
}
