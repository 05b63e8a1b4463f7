import { isRunError, type RunError, stopsAllWork } from "../core/base/errors.js";
import type { AttemptReport } from "../core/journal/entries.js";
import type { Message, Model } from "../core/model.js";
import type { Scope } from "../core/steps/scope.js";
import type { OpenStep } from "../core/steps/step.js";
import type { OutputCap } from "../models/cap.js";
import { tokensOf } from "../models/probabilities.js";
import { ownText, type Source } from "../reply/evidence/find.js";
import { feedback } from "../reply/feedback.js";
import { type Contract, issuesOf, judge } from "./contract.js";
import { forModel } from "./files.js";
import { assistant, user } from "./messages.js";
import type { Dialogue, Protocol } from "./protocol.js";
import { secondsIn, warn } from "./record.js";
import { broughtBy } from "./sources.js";
import {
  IdleTurns,
  MOST_IDLE_TURNS,
  noProgressError,
  REPEATING,
  refusalError,
  stepLimitError,
} from "./stops.js";
import { type ModelTurn, ModelTurns, type TurnRequest, type TurnSettings } from "./turns.js";

export interface Job extends TurnSettings {
  messages: Message[];
  /** The messages without the examples among them. */
  asked?: Message[];
  /** What the answer is drawn from. */
  sources: Source[];
  contract: Contract;
  protocol: Protocol;
  maxSteps?: number;
  reask?: boolean;
}

/** `json` is the accepted value before the schema's transforms, which is what gets recorded. */
export interface Accepted {
  json: unknown;
  value: unknown;
  reply: string;
  dialogue: Dialogue;
}

/** Runs the loop, and reports how it went wherever a model has been put to the test. */
export async function converse(open: OpenStep, job: Job): Promise<Accepted> {
  const dialogue = newDialogue(open.scope, job);
  const { report } = dialogue;
  try {
    const accepted = await loop(open, job, dialogue);
    open.ended.report = { ...report, seconds: secondsIn(open.scope) };
    return accepted;
  } catch (error) {
    const model = open.scope.turnModel ?? report.model;
    if (model && !stopsAllWork(error)) open.ended.report = { ...report, model };
    throw error;
  }
}

/** The one loop behind asks, agents and code agents: a checked answer, or a named error. */
async function loop(open: OpenStep, job: Job, dialogue: Dialogue): Promise<Accepted> {
  const { contract, protocol, maxSteps = Number.POSITIVE_INFINITY } = job;
  const { report } = dialogue;
  const idle = new IdleTurns();

  // Only the latest rejection is sent back, so that re-asks do not grow the prompt.
  let rejection: Message[] = [];
  let needed: Partial<OutputCap> = {};
  let stepLimit = maxSteps;
  let lastCalled = false;

  /** A failure that a resume has reopened is a fresh start on the same conversation. */
  function failOrGoOn(error: RunError): void {
    if (open.freshStarts-- <= 0) throw error;
    dialogue.attempt = 1;
    stepLimit = dialogue.steps + maxSteps;
    lastCalled = false;
    idle.reset();
  }

  function say(messages: Message[]): void {
    dialogue.messages = [...dialogue.messages, ...rejection, ...messages];
    dialogue.log.push(...messages);
    rejection = [];
  }

  function turnDown(turn: ModelTurn, error: RunError, messages: Message[]): void {
    const rejected = { code: error.code, issues: issuesOf(error) };
    report.attempts.push({ turn: dialogue.turn, rejected });
    dialogue.log.push(...messages);
    rejection = messages;

    if (error.code === "truncated") {
      // Asked afresh with more room. If the budget took the room, that is no fault of the model.
      needed = { most: turn.lowered ? needed.most : turn.cap * 2, least: turn.cap + 1 };
      if (turn.lowered || dialogue.turns.fixedCap === undefined) rejection = [];
      if (turn.lowered) return;
    }
    if (lastCalled) failOrGoOn(stepLimitError(dialogue, maxSteps, error));
    else if (dialogue.attempt++ >= contract.attempts) failOrGoOn(error);
  }

  for (; ; dialogue.turn++) {
    if (dialogue.steps >= stepLimit) {
      const words = lastCalled ? undefined : protocol.lastCall?.(dialogue);
      lastCalled = true;
      if (words) say(words);
      else failOrGoOn(stepLimitError(dialogue, maxSteps));
    }

    await protocol.prepare?.(dialogue);
    const turn = await takeTurn(dialogue, protocol, rejection, needed);
    if (!turn) continue;

    if (turn.finish === "refusal" || turn.finish === "content_filter") {
      failOrGoOn(refusalError(turn));
      continue;
    }

    const move = await protocol.read(turn, dialogue);
    if (move.type === "acted") {
      say(move.messages);
      dialogue.sources.push(...(move.sources ?? []));
      dialogue.quotable.push(...(move.sources ?? []).flatMap(broughtBy));
      if (move.malformed) report.malformed = (report.malformed ?? 0) + 1;
      if (move.free) continue;

      dialogue.steps++;
      const idleTurns = idle.note(move.signatures);
      if (idleTurns >= MOST_IDLE_TURNS) failOrGoOn(noProgressError(dialogue));
      else if (idleTurns > 0) say([user(REPEATING)]);
    } else if (move.type === "malformed") {
      report.malformed = (report.malformed ?? 0) + 1;
      turnDown(turn, move.error, [assistant({ text: turn.text }), user(feedback(move.error))]);
    } else {
      const verdict = await judge(contract, move.candidate, turn, dialogue);
      if (verdict.ok) {
        await protocol.accepted?.(verdict.value, dialogue);
        return accept(dialogue, turn, verdict);
      }

      if (verdict.final) dialogue.attempt = contract.attempts;
      const words = feedback(verdict.error);
      turnDown(turn, verdict.error, move.reject?.(words) ?? [assistant(turn), user(words)]);
    }
  }
}

function newDialogue(scope: Scope, job: Job): Dialogue {
  const report = {
    model: "",
    schema: job.contract.schema?.name,
    turns: 0,
    attempts: [],
    reask: job.reask || undefined,
  };
  const turns = new ModelTurns(scope, job);
  const { messages, asked = messages } = job;
  const [log, sources] = [[...messages], asked.filter(({ role }) => role === "user")];
  const quotable = job.sources.map(ownText);
  return { scope, turns, messages, log, sources, quotable, report, turn: 1, steps: 0, attempt: 1 };
}

/** Undefined if the input overflowed and has been shortened. */
async function takeTurn(
  dialogue: Dialogue,
  protocol: Protocol,
  rejection: Message[],
  needed: Partial<OutputCap>,
): Promise<ModelTurn | undefined> {
  function build(said: Message[], model: Model): TurnRequest {
    const { messages, warnings } = forModel(said, model);
    const request = protocol.request(messages, model, dialogue);
    return warnings.length === 0 ? request : { ...request, warnings };
  }

  try {
    const said = [...dialogue.messages, ...rejection];
    const turn = await dialogue.turns.take(dialogue.turn, said, build, needed);
    const { report } = dialogue;
    report.turns++;
    report.model = turn.model;
    report.mode = turn.mode ?? report.mode;
    report.format = turn.format ?? report.format;
    if (turn.warnings) warn(dialogue.scope.ctx, report, turn.warnings);
    return turn;
  } catch (error) {
    const overflowed = isRunError(error) && error.code === "context_overflow";
    if (overflowed && (await protocol.shorten?.(dialogue))) return undefined;
    throw error;
  }
}

function accept(
  dialogue: Dialogue,
  turn: ModelTurn,
  { json, value, repairs }: { json: unknown; value: unknown; repairs: AttemptReport["repairs"] },
): Accepted {
  dialogue.report.attempts.push({
    turn: dialogue.turn,
    repairs: repairs?.length ? repairs : undefined,
  });
  dialogue.log.push(assistant(turn));
  if (turn.probabilities) {
    const tokens = tokensOf(turn.text, turn.probabilities);
    dialogue.report.facts = { ...dialogue.report.facts, tokens };
  }
  return { json, value, reply: turn.text, dialogue };
}
