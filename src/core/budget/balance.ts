import { RunError, setupError } from "../base/errors.js";
import { checkAmount } from "../base/numbers.js";
import { type Budget, NANO_PER_USD, type Spend } from "./spend.js";

/** What one scope may spend and has spent. Its charges also count in every balance above it. */
export interface Balance {
  parent?: Balance;
  /** The scope's key and name. The run's key is empty. */
  key: string;
  name: string;
  limits: Budget;
  spent: Spend;
  /** Reserved by requests that have not come back. */
  heldNanoUsd: number;
  heldTokens: number;
  holders: number;
}

const NO_LIMITS: Budget = {};

export function openBalance(
  owner: Pick<Balance, "parent" | "key" | "name" | "spent">,
  limits: Budget = NO_LIMITS,
): Balance {
  const { parent, key, name, spent } = owner;
  return { parent, key, name, spent, limits, heldNanoUsd: 0, heldTokens: 0, holders: 0 };
}

export function checkBudget(budget: Budget | undefined): void {
  if (budget === undefined) return;
  if (typeof budget !== "object" || budget === null) {
    throw setupError("A budget is an object such as { usd: 2, tokens: 50000, seconds: 600 }.");
  }
  for (const [name, value] of Object.entries(budget)) {
    // A misspelt limit would otherwise be no limit at all.
    if (name !== "usd" && name !== "tokens" && name !== "seconds") {
      throw setupError(`A budget has usd, tokens and seconds, but no "${name}".`);
    }
    checkAmount(`The budget's ${name}`, value);
  }
}

export function nanoUsdLeft({ limits, spent }: Balance): number {
  if (limits.usd === undefined) return Number.POSITIVE_INFINITY;
  return Math.round(limits.usd * NANO_PER_USD) - spent.nanoUsd;
}

export function tokensLeft({ limits, spent }: Balance): number {
  return (limits.tokens ?? Number.POSITIVE_INFINITY) - spent.inputTokens - spent.outputTokens;
}

export function withAncestors(from: Balance): Balance[] {
  const balances = [];
  for (let each: Balance | undefined = from; each; each = each.parent) balances.push(each);
  return balances;
}

/** Only a provider that bills more than was reserved can take a balance past its limit. */
export function overspentError(from: Balance): RunError | undefined {
  const balance = withAncestors(from).find((each) => nanoUsdLeft(each) < 0 || tokensLeft(each) < 0);
  if (!balance) return undefined;

  const error = budgetError(balance, nanoUsdLeft(balance) < 0 ? "usd" : "tokens");
  error.message =
    "The provider billed more than the request allowed, which passed a budget. " +
    "The reply is recorded: check the model's price and output cap, then resume.";
  return error;
}

export function hasDollarLimit(balance: Balance): boolean {
  return balance.limits.usd !== undefined || (!!balance.parent && hasDollarLimit(balance.parent));
}

export function dollars(nanoUsd: number): string {
  return `$${Number((nanoUsd / NANO_PER_USD).toPrecision(4))}`;
}

/** `needed` is the least that the next call would have had to reserve. */
export function budgetError(balance: Balance, limit: keyof Budget, needed = 0): RunError {
  const { key, name, limits, spent } = balance;
  const whose = key === "" ? "The run's budget" : `The budget of "${name}"`;
  const advice = key === "" ? " Resume with a larger one to go on." : "";
  const facts = {
    usd: () =>
      `of $${limits.usd} cannot cover the next call: ${dollars(spent.nanoUsd)} is spent, ` +
      `and the call could cost ${dollars(needed)} or more`,
    tokens: () =>
      `of ${limits.tokens} tokens cannot cover the next call: ` +
      `${spent.inputTokens + spent.outputTokens} are spent, and the call could take ${needed} or more`,
    seconds: () => `of ${limits.seconds} second${limits.seconds === 1 ? "" : "s"} is used up`,
  };
  const assumed =
    spent.assumed > 0 && limit !== "seconds"
      ? " Interrupted calls count at their worst case, as do those that report no usage."
      : "";
  return new RunError("budget", `${whose} ${facts[limit]()}.${assumed}${advice}`, {
    details: { unit: limit, scope: key === "" ? null : name },
  });
}
