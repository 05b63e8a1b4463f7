import { ask } from "../agent/ask.js";
import { setupError } from "../base/errors.js";
import { MISPLACED_BUDGET, refuseMisplaced } from "../base/options.js";
import { storable } from "../base/storable.js";
import { nanoUsdLeft, tokensLeft } from "../budget/account.js";
import { tariffOf } from "../model/prices.js";
import { NANO_PER_USD, usageOf } from "../model/spend.js";
import type { ModelSpec } from "../model/types.js";
import { map } from "../runtime/map.js";
import { human } from "../runtime/questions.js";
import type { Scope } from "../runtime/scope.js";
import type { Budget, Context, ModelInfo, Runnable, ScopeUsage } from "../runtime/types.js";
import { plainStep, scoped } from "../runtime/workflow.js";

export function contextOf(scope: Scope): Context {
  const ctx: Context = {
    key: `${scope.run.id}${scope.key}`,
    runId: scope.run.id,
    served: scope.run.settings.served,
    get signal() {
      return scope.signal;
    },
    ask: (options) => handled(ask(scope, options as never)) as never,
    step: (name, input, run) => handled(plainStep(scope, name, input, run)),
    map: (name, items, run, options) => handled(map(scope, name, items, run, options)),
    scope: (name, options, run) => handled(scoped(scope, name, options, run)),
    run: (runnable, input, ...rest: object[]) => handled(invoke(ctx, runnable, input, rest[0])),
    human: (options) => handled(human(scope, options)) as never,
    remaining: () => ctx.step("remaining", null, () => remaining(scope)),
    usage: () => ctx.step("usage", null, () => usage(scope)),
    model(spec) {
      const named = typeof spec === "string" ? spec : null;
      return ctx.step("model", named, () => modelInfo(scope, spec));
    },
    note: (data) => note(scope, data),
  };
  return ctx;
}

/**
 * Code may start two steps and await them in turn. If the second fails first, Node would end the
 * process for an unhandled rejection, with the first still in flight and unrecorded.
 */
function handled<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => {});
  return promise;
}

export function checkRunnable(runnable: Runnable): void {
  if (typeof runnable?.invoke !== "function") {
    throw setupError("That cannot be run. Make it with workflow(), agent(), tool() or load().");
  }
}

async function invoke<Input, Output>(
  ctx: Context,
  runnable: Runnable<Input, Output>,
  input: Input,
  options: object = {},
): Promise<Output> {
  refuseMisplaced("ctx.run()", options, MISPLACED_BUDGET);
  checkRunnable(runnable);
  return runnable.invoke(ctx, input);
}

function remaining(from: Scope): Budget {
  const left: Budget = {};
  function tighten(unit: keyof Budget, amount: number): void {
    if (Number.isFinite(amount)) left[unit] = Math.max(0, Math.min(amount, left[unit] ?? amount));
  }

  for (let scope: Scope | undefined = from; scope; scope = scope.parent) {
    const { account, startedAt, run } = scope;
    tighten("usd", nanoUsdLeft(account) / NANO_PER_USD);
    tighten("tokens", tokensLeft(account));
    tighten("seconds", startedAt + (account.limits.seconds ?? Number.NaN) - run.clock.now());
  }
  return left;
}

function usage({ account: { spent }, run, startedAt }: Scope): ScopeUsage {
  const { cachedInputTokens, cacheWriteTokens, reasoningTokens } = spent;
  const seconds = run.clock.now() - startedAt;
  return { ...usageOf(spent), cachedInputTokens, cacheWriteTokens, reasoningTokens, seconds };
}

async function modelInfo({ run, signal }: Scope, spec: ModelSpec | undefined): Promise<ModelInfo> {
  const model = await run.services.model(spec, signal);
  const rates = (await tariffOf(model, run.settings.price))?.(0);
  const price = rates ? { input: rates.input, output: rates.output } : null;
  return { id: model.id, ...model.abilities, price };
}

function note(scope: Scope, data: unknown): void {
  const value = storable(data ?? null, "A note");
  const key = `${scope.key}/${scope.partFor("note", value)}`;
  if (!scope.run.history.notes.has(key)) scope.run.journal.append("note", key, { value });
}
