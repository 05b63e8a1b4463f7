import { abortable, never } from "../base/async.js";
import { isRunError, RunError, setupError, stopsAllWork } from "../base/errors.js";
import { checkAmount } from "../base/numbers.js";
import { checkOptions, MISPLACED_BUDGET } from "../base/options.js";
import { storable } from "../base/storable.js";
import { type Charge, NANO_PER_USD } from "../budget/spend.js";
import { compile } from "../schema/compile.js";
import type { Infer, InferInput, Schema } from "../schema/types.js";
import { askWhatHappened } from "./doubt.js";
import { human } from "./questions.js";
import { type Scope, scopeOf } from "./scope.js";
import { type OpenStep, step } from "./step.js";
import type { Context, Runnable, ToolOptions } from "./types.js";
import { checkedInput, checkedOutput, staleValue } from "./validate.js";
import { checkDefinition, WORKFLOW_OPTIONS } from "./workflow.js";

const YES_OR_NO: Schema = { type: "boolean" };

const TIMED_OUT = Symbol("timed out");

const TOOL_OPTIONS = {
  ...WORKFLOW_OPTIONS,
  onCrash: true,
  approve: true,
  timeoutSeconds: true,
  usd: true,
} as const;
const OTHER_NAMES = {
  ...MISPLACED_BUDGET,
  execute: 'It is called "run", and is given (ctx, input).',
  parameters: 'It is called "input".',
  needsApproval: 'It is called "approve".',
};

interface Call {
  options: ToolOptions<Schema | undefined, unknown>;
  /** As given, and after the schema's transforms. */
  input: unknown;
  checked: unknown;
}

/**
 * A function that a model or a workflow can call. Its result is recorded, so a resume does not
 * call it again. If it began and never ended, a person is asked, unless `onCrash` is `retry`.
 *
 * @example
 * const double = tool({ name: "double", description: "Doubles a number", onCrash: "retry",
 *   input: z.object({ n: z.number() }), run: (ctx, { n }) => n * 2 });
 */
export function tool<S extends Schema | undefined = undefined, Output = unknown>(
  options: ToolOptions<S, Output>,
): Runnable<InferInput<S>, Output> {
  checkOptions("tool()", options, TOOL_OPTIONS, OTHER_NAMES);
  checkDefinition("tool", options);
  const { name, description, output, approve, onCrash = "ask" } = options;
  if (onCrash !== "ask" && onCrash !== "retry") {
    throw setupError(`onCrash of the tool "${name}" must be "ask" or "retry".`);
  }
  checkAmount("timeoutSeconds", options.timeoutSeconds);
  checkAmount("usd", options.usd);

  async function invoke(ctx: Context, given: unknown): Promise<Output> {
    const parent = scopeOf(ctx);
    parent.session.entered = true;
    const input = storable(given, `The input of "${name}"`);
    const part = parent.partFor(name, input);
    const checked = await checkedInput(options, given);

    if (typeof approve === "function" ? approve(checked as Infer<S>) : approve) {
      const question = `Allow the tool "${name}" to run with this input?`;
      const asked = { name: `approve ${name}`, question, show: input, output: YES_OR_NO };
      if (!(await human(parent, asked, `${part}~approval`))) {
        throw new RunError("denied", `The user did not allow this call of "${name}".`);
      }
    }

    const started = { input, settings: { onCrash } };
    const outdated = output && staleValue(compile(output));
    const call = { options: options as Call["options"], input, checked };
    const spec = { kind: "tool", name, part, started, outdated } as const;
    const result = await step(parent, spec, (open) => settle(open, call));
    return (await checkedOutput(output, result)) as Output;
  }

  return { kind: "tool", name, description, input: options.input, output, invoke };
}

/** Runs the tool, and asks a person whenever nobody knows whether it took effect. */
async function settle(open: OpenStep, call: Call): Promise<unknown> {
  const { scope, ended } = open;
  const { name, output, timeoutSeconds, onCrash = "ask" } = call.options;
  const hasEffect = onCrash === "ask";
  let starts = scope.recorded?.starts ?? 0;
  let inDoubt = hasEffect && mayHaveRun(scope);

  for (;;) {
    if (inDoubt) {
      ended.inDoubt = true;
      const known = await askWhatHappened(scope, { input: call.input, output, starts });
      ended.inDoubt = undefined;
      if (known) return known.result;
    }

    starts++;
    const result = await runOnce(open, call);
    if (result !== TIMED_OUT) {
      return checkedOutput(output, result).then(
        () => result,
        (error) => {
          ended.inDoubt = hasEffect || undefined;
          error.message = `"${name}" ran, but its result is not usable. ${error.message}`;
          throw error;
        },
      );
    }
    if (!hasEffect) {
      throw new RunError("timeout", `"${name}" did not finish within ${timeoutSeconds} seconds.`);
    }
    inDoubt = true;
  }
}

function mayHaveRun({ recorded, session, key }: Scope): boolean {
  // With only a question recorded under it, that question is still to be settled.
  if (recorded) return recorded.inDoubt || recorded.kind === "item";
  return session.history.claims.hasUnreachedEffectLike(key);
}

async function runOnce(open: OpenStep, { options, checked }: Call): Promise<unknown> {
  const { scope } = open;
  const { session } = scope;
  const hasEffect = options.onCrash !== "retry";
  await scope.admit();
  const charge = options.usd ? await pay(scope, options.usd) : undefined;

  const outer = scope.signal;
  const own = options.timeoutSeconds === undefined ? undefined : scope.ownSignal();
  const stopTimer =
    own &&
    session.clock.at(session.clock.now() + (options.timeoutSeconds ?? 0), () => {
      own.abort(new RunError("timeout", `"${options.name}" ran out of time.`));
    });

  scope.sideEffect = hasEffect;
  session.underWay.add(scope);
  try {
    await session.whileBusy(
      session.journal.committed(open.start({ charge }, hasEffect || !!charge)),
    );
    const running = scope.work((ctx) => options.run(ctx, checked));
    const result = await (own ? abortable(running, scope.signal) : running);
    return await recordable(scope, result, hasEffect);
  } catch (error) {
    if (scope.signal.aborted && !outer.aborted) return TIMED_OUT;
    // Only the tool's own error says that it failed. Any other cut it short, at an unknown point.
    const cutShort = stopsAllWork(error) || (isRunError(error) && error.step !== undefined);
    open.ended.inDoubt = (hasEffect && cutShort) || undefined;
    throw error;
  } finally {
    session.underWay.delete(scope);
    scope.sideEffect = false;
    stopTimer?.();
    own?.dispose();
    scope.signal = outer;
  }
}

async function pay(scope: Scope, usd: number): Promise<Charge> {
  const cost = { fixed: Math.round(usd * NANO_PER_USD), perToken: 0 };
  const worstCase = { inputTokens: 0, maxOutputTokens: 0, minOutputTokens: 0, cost };
  const reservation = await scope.session.ledger.reserve(
    scope.balance,
    () => worstCase,
    scope.signal,
  );
  const charge = { ...reservation.charge, calls: 0 };
  scope.session.ledger.settle(reservation, charge);
  return charge;
}

async function recordable(scope: Scope, result: unknown, hasEffect: boolean): Promise<unknown> {
  try {
    return storable(result, `The result of "${scope.name}"`);
  } catch (error) {
    if (!hasEffect) throw error;
    // Recording this as a failure would let a resume repeat the side effect unasked.
    scope.session.underWay.delete(scope);
    scope.session.halt(error);
    return never();
  }
}
