import { ask } from "../agent/ask.js";
import { setupError } from "../core/base/errors.js";
import { checkOptions, MISPLACED_BUDGET } from "../core/base/options.js";
import { storable } from "../core/base/storable.js";
import { nanoUsdLeft, tokensLeft } from "../core/budget/balance.js";
import { NANO_PER_USD, usageOf } from "../core/budget/spend.js";
import type { ModelSpec } from "../core/model.js";
import { map } from "../core/steps/map.js";
import { human } from "../core/steps/questions.js";
import { type Scope, scopeOf } from "../core/steps/scope.js";
import { spentIn } from "../core/steps/tally.js";
import type { Budget, Context, ModelInfo, Runnable, ScopeUsage } from "../core/steps/types.js";
import { wait } from "../core/steps/wait.js";
import { plainStep, scoped } from "../core/steps/workflow.js";
import { embed } from "../models/embed.js";
import { factsOf } from "../models/facts.js";

export function contextOf(scope: Scope): Context {
  return new ScopeContext(scope);
}

/**
 * Its functions are made when they are read, so that they work when taken off it, and yet a step
 * pays only for those that it uses.
 */
class ScopeContext implements Context {
  readonly #scope: Scope;
  readonly key: string;
  readonly runId: string;
  readonly served?: true;

  constructor(scope: Scope) {
    this.#scope = scope;
    this.key = `${scope.session.id}${scope.key}`;
    this.runId = scope.session.id;
    this.served = scope.session.settings.served;
  }

  get thread(): Context["thread"] {
    return this.#scope.session.thread;
  }

  get signal(): AbortSignal {
    return this.#scope.signal;
  }

  get runSignal(): AbortSignal {
    return this.#scope.session.signal;
  }

  get ask(): Context["ask"] {
    return (options) =>
      this.#watched(options?.name ?? "ask", ask(this.#scope, options as never)) as never;
  }

  get embed(): Context["embed"] {
    return (options) => this.#watched("embed", embed(this.#scope, options));
  }

  get step(): Context["step"] {
    return (name, input, run) => this.#watched(name, plainStep(this.#scope, name, input, run));
  }

  get map(): Context["map"] {
    return (name, items, run, options) =>
      this.#watched(name, map(this.#scope, name, items, run, options));
  }

  get scope(): Context["scope"] {
    return (name, options, run) => this.#watched(name, scoped(this.#scope, name, options, run));
  }

  get run(): Context["run"] {
    return (runnable, input, ...rest: object[]) =>
      this.#watched(runnable?.name, invoke(this, runnable, input, rest[0]));
  }

  get wait(): Context["wait"] {
    return (options) => handled(wait(this.#scope, options)) as never;
  }

  get human(): Context["human"] {
    return (options) => handled(human(this.#scope, options)) as never;
  }

  get remaining(): Context["remaining"] {
    return () => this.step("remaining", null, () => remaining(this.#scope));
  }

  get usage(): Context["usage"] {
    return () => this.step("usage", null, () => usage(this.#scope));
  }

  get spent(): Context["spent"] {
    return () => spentIn(this.#scope);
  }

  get model(): Context["model"] {
    return (spec) => {
      const named = typeof spec === "string" ? spec : null;
      return this.step("model", named, () => modelInfo(this.#scope, spec));
    };
  }

  get note(): Context["note"] {
    return (data) => note(this.#scope, data);
  }

  #watched<T>(name: string, work: Promise<T>): Promise<T> {
    return this.#scope.session.unawaited.watch(this.#scope, name, work);
  }
}

/** A wait that nobody awaits costs nothing, and its failure must not end the process. */
function handled<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => {});
  return promise;
}

/** True for a workflow, agent, tool or the like. Other libraries' objects have an `invoke` too. */
export function isRunnable(value: unknown): value is Runnable {
  return typeof Object(value).invoke === "function" && "kind" in Object(value);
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
  checkOptions("ctx.run()", options, {}, MISPLACED_BUDGET);
  checkRunnable(runnable);
  checkDeletable(scopeOf(ctx).session.reply?.by, runnable);
  return runnable.invoke(ctx, input);
}

/** A thread's deletion reaches only what its messages were sent to. */
function checkDeletable(outer: Runnable | undefined, { name, onThreadDeleted }: Runnable): void {
  if (!outer || !onThreadDeleted || outer.onThreadDeleted) return;
  throw setupError(
    `What "${name}" remembers would outlast the deletion of this thread. Give "${outer.name}" its ` +
      "hook: { ...outer, onThreadDeleted: inner.onThreadDeleted }.",
  );
}

function remaining(from: Scope): Budget {
  const left: Budget = {};
  function tighten(unit: keyof Budget, amount: number): void {
    if (Number.isFinite(amount)) left[unit] = Math.max(0, Math.min(amount, left[unit] ?? amount));
  }

  for (let scope: Scope | undefined = from; scope; scope = scope.parent) {
    const { balance, startedAt, session } = scope;
    tighten("usd", nanoUsdLeft(balance) / NANO_PER_USD);
    tighten("tokens", tokensLeft(balance));
    tighten("seconds", startedAt + (balance.limits.seconds ?? Number.NaN) - session.clock.now());
  }
  return left;
}

function usage({ balance: { spent }, session, startedAt }: Scope): ScopeUsage {
  const { cachedInputTokens, cacheWriteTokens, reasoningTokens } = spent;
  const seconds = session.clock.now() - startedAt;
  return { ...usageOf(spent), cachedInputTokens, cacheWriteTokens, reasoningTokens, seconds };
}

async function modelInfo(
  { session, signal }: Scope,
  spec: ModelSpec | undefined,
): Promise<ModelInfo> {
  return factsOf(await session.services.model(spec, signal), session.settings);
}

function note(scope: Scope, data: unknown): void {
  const value = storable(data ?? null, "A note");
  const key = `${scope.key}/${scope.partFor("note", value)}`;
  if (!scope.session.history.notes.has(key)) scope.session.journal.append("note", key, { value });
}
