import { abortable, deferred, never, onAbort } from "../base/async.js";
import { fromErrorData, isRunError, messageOf, RunError, toErrorData } from "../base/errors.js";
import { canonicalJson } from "../base/hash.js";
import { checkBudget } from "../budget/balance.js";
import type { StepEnded, StepKind, StepStarted } from "../journal/entries.js";
import { changedError, describeSettings, difference } from "./changes.js";
import { alwaysRuns, type Ending, type Recorded, withTry } from "./recorded.js";
import { CONTRACT_CODES } from "./reopen.js";
import { Scope } from "./scope.js";
import type { Session } from "./session.js";
import { BRANCH_STOPPED } from "./stopped-branches.js";
import { passUp } from "./tally.js";
import type { Budget } from "./types.js";

export interface StepSpec {
  kind: StepKind;
  name: string;
  /** From `scope.partFor`. */
  part: string;
  started?: Omit<StepStarted, "kind" | "name">;
  budget?: Budget;
  signal?: AbortSignal;
  /** Run the body over its recorded inner steps, even if the step has finished. */
  reenter?: boolean;
  /** The part of the value that must come out the same when it does. Default: all. */
  compared?(value: unknown): unknown;
  /** Says why a recorded value will not do for today's code, if it will not. */
  outdated?(value: unknown): Promise<string | undefined>;
  /** Is shown what the journal holds of the step's success, whether that is new or recorded. */
  onValue?(ended: StepEnded, scope: Scope): void;
}

/** A step whose body is running. */
export interface OpenStep {
  readonly scope: Scope;
  /** Goes into `step.ended`, beside the value or the error. */
  readonly ended: StepEnded;
  /** How many times it has been granted new attempts. */
  freshStarts: number;
  /** Writes `step.started`, and gives its position. An effect does this just before it acts. */
  start(data?: Partial<StepStarted>, sync?: boolean): number;
}

type Body<T> = (step: OpenStep) => Promise<T>;
type Result<T> = { value: T } | { error: unknown };

const GROUPS = new Set<StepKind>(["workflow", "map", "scope"]);
/** These act on the world, so they wait to be admitted even where they had begun before. */
const EFFECTS = new Set<StepKind>(["model", "tool", "step", "question", "wait"]);

/** The one primitive: gives a step's recorded outcome, or runs the step and records it. */
export async function step<T>(parent: Scope, spec: StepSpec, body: Body<T>): Promise<T> {
  checkBudget(spec.budget);
  const scope = new Scope(parent.session, parent, spec.part, spec.name, spec.budget);
  parent.session.freshFailure = undefined;
  scope.isGroup = GROUPS.has(spec.kind);

  parent.countOpenStep(1);
  try {
    return await (scope.recorded ? resumeStep(scope, spec, body) : runStep(scope, spec, body));
  } catch (error) {
    // A run that has stopped aborts its signal to free things. Its code must not see that.
    if (parent.session.stopped) return never();
    throw error;
  } finally {
    parent.countOpenStep(-1);
  }
}

async function resumeStep<T>(scope: Scope, spec: StepSpec, body: Body<T>): Promise<T> {
  const { session } = scope;
  const recorded = scope.recorded as Recorded;
  const { ending } = recorded;
  const runsAgain = !ending || alwaysRuns(recorded) || reenters(session, spec, ending);
  // An effect's own code runs only once the gate is open, so its steps cannot hold the gate.
  session.claim(recorded, runsAgain ? (EFFECTS.has(spec.kind) ? "exempt" : undefined) : "claim");
  if (runsAgain) return runStep(scope, spec, body);

  const outcome = await recordedOutcome(session, ending);
  const problem = outcome.error ? undefined : await spec.outdated?.(outcome.value);
  if (problem === undefined) return handBack(scope, spec, outcome, ending);

  if (!session.history.acceptChanges || session.mode === "replay") {
    return haltChanged(scope, `The recorded result of "${spec.name}" no longer fits: ${problem}`);
  }
  recorded.ending = undefined;
  recorded.freshStarts++;
  recorded.starts += 2;
  // A side effect is not repeated without a yes, even for a result that no longer fits.
  recorded.inDoubt = true;
  session.journal.append("step.reopened", scope.key, { again: true });
  const { kind, name, started } = spec;
  recorded.askedSeq = session.journal.append("step.started", scope.key, { kind, name, ...started });
  return runStep(scope, spec, body);
}

/** A replay runs finished asks and agents again, to try today's checks on the recorded replies. */
function reenters(session: Session, spec: StepSpec, ending: Ending): boolean {
  if (spec.kind !== "ask" && spec.kind !== "agent") return false;
  if (ending.code && !(ending.own && CONTRACT_CODES.has(ending.code))) return false;
  return spec.reenter === true || session.mode === "replay";
}

async function runStep<T>(scope: Scope, spec: StepSpec, body: Body<T>): Promise<T> {
  const { session, recorded } = scope;
  const isEffect = EFFECTS.has(spec.kind);
  if (!recorded || isEffect) {
    const admitted = scope.admit(spec.started);
    if (admitted) await admitted;
  } else if (session.mode === "replay") {
    await compareSettings(scope, spec);
  }

  let begun = recorded !== undefined && recorded.kind !== "item";
  const open: OpenStep = {
    scope,
    ended: {},
    freshStarts: recorded?.freshStarts ?? 0,
    start(data, sync) {
      const { kind, name, started } = spec;
      const entry = { kind, name, ...(!begun && started), ...data };
      begun = true;
      if (data?.model) {
        scope.tries = withTry(scope.tries ?? recorded?.tries, data.model, scope.balance.spent);
        if (scope.parent) scope.parent.turnModel = data.model;
      }
      if (scope.parent) reopenGroups(scope.parent);
      return session.journal.append("step.started", scope.key, entry, sync);
    },
  };
  if (!begun && !isEffect) open.start();

  const outer = scope.signal;
  let result: Result<T>;
  try {
    result = { value: await limited(open, spec, body) };
  } catch (error) {
    // Whoever owns the signal records the stop, so the steps under it stay open.
    if (outer.aborted) throw outer.reason;
    if (error === BRANCH_STOPPED) throw error;
    result = { error };
  }

  if (!begun) open.start();
  return scope.isGroup ? endGroup(open, result) : await endStep(open, spec, result);
}

/** A finished group that does new work has to end again. */
function reopenGroups({ recorded, parent }: Scope): void {
  if (recorded && alwaysRuns(recorded)) recorded.ending = undefined;
  if (parent) reopenGroups(parent);
}

/** Runs the body under the step's own time limit and signal, if it has either. */
function limited<T>(open: OpenStep, spec: StepSpec, body: Body<T>): Promise<T> {
  const { scope } = open;
  const { session, recorded } = scope;
  const ending = recorded?.ending;

  if (ending?.aborted) {
    // Time is not measured again: the step stops at the same place in the journal.
    scope.closed = true;
    const stopped = recordedOutcome(session, ending).then((outcome) => {
      session.claim(recorded as Recorded, "claim");
      throw recordedError(session, outcome, ending.seq);
    });
    return Promise.race([stopped, body(open)]);
  }

  const seconds = spec.budget?.seconds;
  if (seconds === undefined && !spec.signal) return body(open);

  const own = scope.ownSignal(seconds);
  const stopListening = onAbort(spec.signal, () => own.abort(cancelled(spec.signal?.reason)));
  return abortable(body(open), scope.signal)
    .catch((error) => {
      if (scope.signal.aborted) open.ended.aborted = true;
      throw error;
    })
    .finally(() => {
      own.dispose();
      stopListening();
    });
}

export function cancelled(reason: unknown): RunError {
  if (isRunError(reason)) return reason;
  const plainAbort = reason instanceof Error && reason.name === "AbortError";
  const message = plainAbort ? "Cancelled." : `Cancelled: ${messageOf(reason)}`;
  return new RunError("cancelled", message, { cause: reason });
}

/** A group's result is not recorded or queued: it follows from the steps inside it. */
function endGroup<T>({ scope, ended }: OpenStep, result: Result<T>): T {
  const { session, recorded } = scope;
  const failed = "error" in result;
  if (failed) {
    scope.closed = true;
    ended.error = errorData(scope, result.error);
  }

  if (!recorded?.ending || recorded.ending.code !== ended.error?.code) {
    const seq = session.journal.append("step.ended", scope.key, ended);
    if (failed && ended.aborted) noteOrigin(session, result.error, seq);
  }
  if (failed) throw result.error;
  return result.value;
}

async function endStep<T>(open: OpenStep, spec: StepSpec, result: Result<T>): Promise<T> {
  const { scope, ended } = open;
  const { session, recorded } = scope;
  scope.closed = true;
  if ("error" in result) ended.error = errorData(scope, result.error);
  else ended.value = result.value;
  const skipped = recorded?.ending && firstSkipped(recorded);
  if (skipped) {
    return haltChanged(scope, `"${scope.name}" no longer takes the step ${skipped.key}.`);
  }
  if (recorded) session.claim(recorded, "claim");
  if (recorded?.ending) return sameAsRecorded(open, spec, recorded.ending);

  const seq = session.journal.append("step.ended", scope.key, ended);
  if (session.mode !== "scratch")
    await inJournalOrder(session, seq, () => session.journal.committed(seq));
  passUp(scope);
  if ("value" in result) {
    spec.onValue?.(ended, scope);
    return result.value;
  }

  // The first run sees the error as a resume will, with the original as its cause.
  const { error } = result;
  const thrown = isRunError(error) ? error : fromErrorData(errorData(scope, error));
  if (thrown !== error) thrown.cause = error;
  noteOrigin(session, thrown, seq);
  throw thrown;
}

/** An inner step that was not reached, short of turns that an earlier answer made needless. */
function firstSkipped({ children }: Recorded): Recorded | undefined {
  const first = children?.find(({ claimed }) => !claimed);
  return first?.kind === "model" ? undefined : first;
}

/** The end of a step that was run again over its record. */
async function sameAsRecorded<T>(open: OpenStep, spec: StepSpec, ending: Ending): Promise<T> {
  const { scope, ended } = open;
  const { compared = (value) => value } = spec;
  const before = await recordedOutcome(scope.session, ending);
  const [was, is] = [before, ended].map(({ error, value }) =>
    error ? { error: error.code } : compared(value),
  );
  if (canonicalJson(was) !== canonicalJson(is)) {
    const problem = `The step "${scope.name}" now gives another result:\n${difference(was, is)}`;
    return haltChanged(scope, problem);
  }
  return handBack(scope, spec, before, ending);
}

function handBack<T>(scope: Scope, spec: StepSpec, outcome: StepEnded, { seq }: Ending): T {
  passUp(scope, scope.recorded);
  if (outcome.error) throw recordedError(scope.session, outcome, seq);
  spec.onValue?.(outcome, scope);
  return outcome.value as T;
}

async function compareSettings(scope: Scope, spec: StepSpec): Promise<void> {
  if (GROUPS.has(spec.kind)) return;
  const { session } = scope;
  const started = await session.delivery.hold(session.history.started(scope.recorded as Recorded));
  const problem = describeSettings(started, spec.started);
  if (problem) await haltChanged(scope, problem);
}

function haltChanged(scope: Scope, problem: string): Promise<never> {
  scope.session.halt(changedError(problem, scope.key, scope.session.mode === "replay"));
  return never();
}

function inJournalOrder<T>(
  session: Session,
  seq: number,
  prepare: () => T | Promise<T>,
): Promise<T> {
  const { promise, resolve } = deferred<T>();
  session.delivery.push(seq, () => {
    const prepared = prepare();
    return prepared instanceof Promise ? prepared.then(resolve) : resolve(prepared);
  });
  return promise;
}

function recordedOutcome(session: Session, ending: Ending): Promise<StepEnded> {
  return inJournalOrder(session, ending.seq, () => session.history.endOf(ending));
}

function recordedError(session: Session, { error }: StepEnded, seq: number): RunError {
  const thrown = fromErrorData(error as NonNullable<StepEnded["error"]>);
  // A reopened failure must take with it the step inside where it began.
  noteOrigin(session, thrown, session.history.get(thrown.step ?? "")?.ending?.seq ?? seq);
  return thrown;
}

function noteOrigin(session: Session, error: unknown, seq: number): void {
  if (!isRunError(error)) return;
  if (!session.origins.has(error)) session.origins.set(error, seq);
  session.freshFailure ??= session.origins.get(error);
}

function errorData(scope: Scope, error: unknown): NonNullable<StepEnded["error"]> {
  if (isRunError(error)) error.step ??= scope.key;
  return { step: scope.key, ...toErrorData(error) };
}
