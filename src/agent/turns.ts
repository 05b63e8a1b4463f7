import { setupError, toErrorData } from "../core/base/errors.js";
import type { MessageDelta } from "../core/journal/entries.js";
import type {
  Message,
  Model,
  ModelControls,
  ModelReply,
  ModelRequest,
  ModelSpec,
} from "../core/model.js";
import type { Scope } from "../core/steps/scope.js";
import { type OpenStep, step } from "../core/steps/step.js";
import type { Hooks } from "../core/steps/types.js";
import { type OutputCap, outputCap } from "../models/cap.js";
import { Choice, faultOf } from "../models/choice.js";
import { checkSupported, controlsIn, reasoningFor, type StepControls } from "../models/controls.js";
import { type PaidRequest, paidCall } from "../models/paid-call.js";
import { providerOf } from "../models/providers/hosts.js";
import { BYTES_PER_TOKEN, frameBound, messagesBound } from "../models/size.js";
import { credibleUsage } from "../models/usage.js";
import { filesWithPictures, recogniseFor } from "./files.js";

/** What a protocol wants sent. */
export interface TurnRequest
  extends Pick<ModelRequest, "messages" | "schema" | "tools" | "continues"> {
  /** Recorded with the reply, so that a resume on another model reads it the same way. */
  format?: string;
  /** What the model is not given of its files. Recorded with the reply too. */
  warnings?: string[];
  /** Makes the reply stream. Called for each request that leaves, since a retry starts anew. */
  stream?(): Pick<ModelRequest, "onText" | "onLift">;
}

/** A model step's recorded value. */
export interface ModelTurn extends ModelReply {
  model: string;
  format?: string;
  warnings?: string[];
  /** The output cap that the request carried, and whether the budget had lowered it. */
  cap: number;
  lowered?: true;
}

export interface TurnSettings {
  hooks?: Hooks;
  model?: ModelSpec;
  maxOutputTokens?: number;
  temperature?: number;
  controls?: StepControls;
}

export type ModelChoice = Omit<StepControls, "probabilities"> & {
  model?: ModelSpec;
  hooks?: Hooks;
};

/** For the calls that a step makes for itself, such as a judge's. Another model has its own ways. */
export function modelChoiceOf(options: ModelChoice, other?: ModelSpec): ModelChoice {
  const { model, fallback, reasoning, providerOptions, rateLimits, hooks } = options;
  const ways = other ? { model: other } : { model, fallback, reasoning, providerOptions };
  return { ...ways, rateLimits, hooks };
}

/** A request that left, and the input that the provider counted for it. */
interface Sent {
  model: string;
  messages: Message[];
  frame: number;
  inputTokens?: number;
}

/** The turns of one ask or agent, each a step that makes one paid call. */
export class ModelTurns {
  readonly #scope: Scope;
  readonly #settings: TurnSettings;
  readonly #controls: ModelControls;
  /** The last request that this process sent. */
  #sent?: Sent;

  constructor(scope: Scope, settings: TurnSettings) {
    this.#scope = scope;
    this.#settings = settings;
    this.#controls = controlsIn(scope.session.settings, settings.controls);
  }

  /** The cap that the user set, which is never raised. */
  get fixedCap(): number | undefined {
    return this.#settings.maxOutputTokens ?? this.#scope.session.settings.maxOutputTokens;
  }

  model(): Promise<Model> {
    const { session, signal } = this.#scope;
    return session.whileBusy(session.services.model(this.#settings.model, signal));
  }

  /** A guess at the input tokens of these messages, from the provider's last count if it helps. */
  estimate(messages: Message[]): number {
    const bytes = messagesBound(messages, "");
    const sent = this.#sent;
    if (!sent?.inputTokens) return bytes / BYTES_PER_TOKEN;
    const grown = (bytes - messagesBound(sent.messages, "")) / BYTES_PER_TOKEN;
    return grown >= 0 ? sent.inputTokens + grown : bytes / BYTES_PER_TOKEN;
  }

  /** `build` is called for each try, and not at all if the turn is recorded. */
  take(
    number: number,
    said: Message[],
    build: (messages: Message[], model: Model) => TurnRequest,
    needed?: Partial<OutputCap>,
  ): Promise<ModelTurn> {
    const spec = { kind: "model", name: `turn ${number}`, part: `turn-${number}` } as const;
    return step(this.#scope, spec, async (open) => {
      const before = this.#sent;
      const limits = { maxOutputTokens: this.fixedCap, reasoning: this.#controls.reasoning };
      const { session } = open.scope;
      const { beforeCall, afterCall } = this.#settings.hooks ?? {};
      const messages = beforeCall
        ? await session.whileBusy(Promise.resolve(beforeCall([...said])))
        : said;
      if (!Array.isArray(messages)) throw setupError("beforeCall must return the messages.");

      const turn = await this.#call(open, messages, (model) =>
        this.#request(model, build(messages, model), outputCap(model, limits, needed), before),
      );
      if (!afterCall || turn.toolCalls?.length) return turn;
      return session.whileBusy(rewritten(turn, afterCall));
    });
  }

  /** Begins again, with the files as text, if a model turns out to take no pictures. */
  async #call(
    open: OpenStep,
    messages: Message[],
    requestFor: (model: Model) => PaidRequest<ModelTurn>,
  ): Promise<ModelTurn> {
    const { scope } = open;
    const { session } = scope;
    const before = this.#sent;
    const { choice, sighted } = await session.whileBusy(this.#choose(scope, messages));
    const isBatched = session.settings.providerBatch || scope.recorded?.held;
    const pay = isBatched ? (await session.whileBusy(batches())).batchedCall : paidCall;
    try {
      return await pay(open, choice, requestFor);
    } catch (error) {
      const isBlind = sighted.some(({ abilities }) => !abilities.vision);
      const hasPictures = messages.some((message) => filesWithPictures(message).length > 0);
      if (!isBlind || !hasPictures || !faultOf(error).rejected) throw error;
      const { collected } = open.ended;
      open.ended.collected = undefined;
      session.journal.append("step.reopened", scope.key, { error: toErrorData(error), collected });
      this.#sent = before;
      return this.#call(open, messages, requestFor);
    }
  }

  /** `sighted` are the models that are taken to see pictures. */
  async #choose(scope: Scope, messages: Message[]) {
    const { services } = scope.session;
    const first = await services.model(this.#settings.model, scope.signal);
    const others = services.fallbacks(this.#settings.controls?.fallback, scope.signal);
    const models = others ? [...new Set([first, ...(await others)])] : [first];
    const sighted = models.filter(({ abilities }) => abilities.vision);

    checkSupported(models, this.#controls);
    await recogniseFor(scope, messages, models);
    return { choice: await Choice.among(scope, models, this.#controls.providerOptions), sighted };
  }

  /** `before` is the last request of the turn before this one. */
  #request(
    model: Model,
    request: TurnRequest,
    cap: OutputCap,
    before?: Sent,
  ): PaidRequest<ModelTurn> {
    const {
      messages,
      schema,
      tools,
      format,
      warnings,
      continues = Boolean(tools?.length || this.#scope.session.reply?.speakers.has(this.#scope)),
    } = request;
    const { reasoning, providerOptions } = this.#controls;
    const sent: Sent = { model: model.id, messages, frame: frameBound(request) };
    const delta = deltaOf(before?.messages ?? [], messages);

    return {
      input: inputBound(sent, delta, before),
      cap,
      rateLimits: this.#settings.controls?.rateLimits,
      started: () => {
        const isRepeat = this.#sent !== before && this.#sent?.model === model.id;
        this.#sent = sent;
        return isRepeat ? {} : { messages: delta };
      },
      send: async (maxOutputTokens, signal, carrier) => {
        const reply = await model.generate({
          stepName: this.#scope.name,
          messages,
          schema,
          tools,
          temperature: this.#settings.temperature,
          reasoning: reasoningFor(model, reasoning),
          providerOptions: providerOptions?.[providerOf(model.id)],
          probabilities: this.#settings.controls?.probabilities,
          continues,
          maxOutputTokens,
          signal,
          carrier,
          ...request.stream?.(),
        });
        const usage = credibleUsage(reply);
        sent.inputTokens = usage?.inputTokens;
        const lowered = (maxOutputTokens < cap.most && !reply.cap) || undefined;
        return {
          model: model.id,
          format,
          warnings,
          cap: maxOutputTokens,
          lowered,
          ...reply,
          usage,
        };
      },
    };
  }
}

let loaded: Promise<typeof import("../models/batches/call.js")> | undefined;
const batches = () => (loaded ??= import("../models/batches/call.js"));

async function rewritten(
  turn: ModelTurn,
  afterCall: Required<Hooks>["afterCall"],
): Promise<ModelTurn> {
  const { lifted = turn.text, probabilities, ...rest } = turn;
  const text = await afterCall(lifted);
  if (typeof text !== "string") throw setupError("afterCall must return the reply's text.");
  return text === lifted ? turn : { ...rest, text };
}

function deltaOf(before: Message[], messages: Message[]): MessageDelta {
  let keep = 0;
  while (keep < before.length && before[keep] === messages[keep]) keep++;
  return { keep, add: messages.slice(keep) };
}

/** Where a request only adds to the last one, the provider's own count of that is the base. */
function inputBound(
  { model, messages, frame }: Sent,
  { keep, add }: MessageDelta,
  before: Sent | undefined,
): PaidRequest<ModelTurn>["input"] {
  const grows =
    before?.model === model && before.frame === frame && keep === before.messages.length;
  return grows && before.inputTokens
    ? { tokens: before.inputTokens + messagesBound(add, model), counted: true }
    : { tokens: frame + messagesBound(messages, model) };
}
