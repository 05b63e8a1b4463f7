import { setupError } from "../core/base/errors.js";
import { checkCount } from "../core/base/numbers.js";
import { storable } from "../core/base/storable.js";
import type { Message } from "../core/model.js";
import type { CompiledSchema, InferInput, Schema } from "../core/schema/types.js";
import { type Scope, scopeOf } from "../core/steps/scope.js";
import { type StepSpec, step } from "../core/steps/step.js";
import type {
  Answer,
  Context,
  Prompt,
  RecordOption,
  Runnable,
  ValueOrRecord,
} from "../core/steps/types.js";
import { checkedInput, mustPass, staleValue } from "../core/steps/validate.js";
import { checkDefinition } from "../core/steps/workflow.js";
import { controlsOf } from "../models/controls.js";
import { contractOf } from "./contract.js";
import { examplesOf, identityWith, withExampleText } from "./examples.js";
import { converse } from "./loop.js";
import { transcriptOf } from "./messages.js";
import { checkAgentOptions } from "./options.js";
import { placeOf } from "./place.js";
import { openingMessages, promptItems } from "./prompt.js";
import type { Protocol } from "./protocol.js";
import { recordOf } from "./record.js";
import { shortening } from "./shorten.js";
import { keepEvidence, sourcesOf, textIn, withEvidence } from "./sources.js";
import { speak } from "./speaking.js";
import type { OnPartial } from "./stream.js";
import { isHandOver, toolProtocol } from "./tool-protocol.js";
import { type OfferedTool, openToolbox } from "./toolbox.js";
import { modelChoiceOf } from "./turns.js";
import type { Agent, AgentOptions, Transcript } from "./types.js";

export const DEFAULT_MAX_STEPS = 25;

export type AgentInput<In> = In extends Schema ? InferInput<In> : Prompt;
type AnyOptions = AgentOptions<Schema | undefined, Schema | undefined> & RecordOption;

/** What one call of an agent gives to its protocol. */
export interface Setting {
  scope: Scope;
  toolbox: Map<string, OfferedTool>;
  output?: CompiledSchema;
  onPartial?: OnPartial;
}

/** How a kind of agent acts. `asked` is what it adds to the step's key, such as its variables. */
export interface AgentKind {
  protocol(setting: Setting): Promise<Protocol & { close?(): unknown }>;
  asked?: unknown;
  /** Its protocol takes earlier tool calls as they are, and not only as text. */
  callsTools?: true;
}

/**
 * A model that calls tools until it has an answer that meets its contract.
 *
 * @example
 * const today = tool({ name: "today", onCrash: "retry", run: () => new Date().toISOString() });
 * const helper = agent({ name: "helper", tools: [today], output: z.object({ days: z.number() }) });
 * await engine.run(helper, "How many days are left in this month?");
 */
export function agent<
  In extends Schema | undefined = undefined,
  Out extends Schema | undefined = undefined,
  R extends boolean = false,
>(
  options: AgentOptions<In, Out> & RecordOption<R>,
): Agent<AgentInput<In>, ValueOrRecord<Answer<Out>, R>> {
  checkAgentOptions(options as AnyOptions);
  return agentOf(options, {
    callsTools: true,
    async protocol({ toolbox, output, onPartial }) {
      const { handoffs = [], answerFrom = [], maxToolOutput } = options;
      return toolProtocol({ toolbox, output, handoffs, answerFrom, maxToolOutput, onPartial });
    },
  }) as never;
}

/** What `agent` and `codeAgent` share: everything but the protocol. */
export function agentOf<In extends Schema | undefined, Out extends Schema | undefined>(
  typed: AgentOptions<In, Out>,
  kind: AgentKind,
): Agent<AgentInput<In>, Answer<Out>> {
  const options = typed as AnyOptions;
  checkDefinition("agent", options);
  for (const setting of ["maxSteps", "maxToolOutput", "contextTokens"] as const) {
    checkCount(setting, options[setting]);
  }
  for (const list of ["tools", "handoffs", "answerFrom"] as const) {
    if (!Array.isArray(options[list] ?? [])) throw setupError(`Give ${list} as a list: [a, b].`);
  }

  const { name, description, input } = options;
  // The schema describes the value, and not the record around it.
  const output = options.record || options.evidence ? undefined : options.output;
  const head = { kind: "agent", name, description, input, ...inThread(options) } as const;
  const transcript: Runnable<unknown, unknown> = {
    ...head,
    invoke: (ctx, given) => runAgent(ctx, options, kind, given, true),
  };
  const invoke = async (ctx: Context, given: unknown): Promise<unknown> =>
    (await runAgent(ctx, options, kind, given, false)).output;
  const outputChecks = output && options.checks;
  return { ...head, output, outputChecks, invoke, transcript } as Agent<
    AgentInput<In>,
    Answer<Out>
  >;
}

function inThread(options: AnyOptions): Pick<Runnable, "inThread" | "onThreadDeleted"> {
  const { model, contextTokens, maxToolOutput, history = "summarize" } = options;
  const { strategy, model: other } = typeof history === "string" ? { strategy: history } : history;
  const summaryBy = modelChoiceOf(options, other);
  const truncate = strategy === "truncate";
  const inThread = { model, contextTokens, maxToolOutput, truncate, summaryBy };

  const inner = [...(options.tools ?? []), ...(options.handoffs ?? [])] as (Runnable | null)[];
  const keepers = inner.filter((each) => each?.onThreadDeleted);
  if (keepers.length === 0) return { inThread };
  return {
    inThread,
    async onThreadDeleted(thread) {
      for (const each of keepers) await each?.onThreadDeleted?.(thread);
    },
  };
}

async function runAgent(
  ctx: Context,
  options: AnyOptions,
  kind: AgentKind,
  given: unknown,
  withTranscript: boolean,
): Promise<Partial<Transcript<unknown>>> {
  const parent = scopeOf(ctx);
  parent.session.entered = true;
  const { name, instructions, budget, reenter } = options;
  const contract = contractOf(options);
  const ofTools = (options.tools ?? []).flatMap((each) => (each as Runnable | null)?.checks ?? []);
  contract.checks = [...contract.checks, ...ofTools];
  const { schema } = contract;
  const examples = examplesOf(options);

  const asked = {
    instructions,
    examples,
    // What is handed over holds feedback in our wording, which may change.
    prompt: isHandOver(given) ? "(the conversation so far)" : given,
    with: kind.asked,
    transcript: withTranscript || undefined,
  };
  const input = storable(asked, `The input of "${name}"`);
  const part = parent.partFor(name, identityWith(options.identity, examples) ?? input);
  const items = promptItems(await promptOf(options, given));

  // As JSON, the input's texts would have their line breaks and quotation marks escaped.
  const isJson = options.input && typeof given === "object" && !isHandOver(given);
  const wanted = { ...options, source: options.source ?? (isJson ? textIn(given) : undefined) };

  const toResult = (value: unknown): Partial<Transcript<unknown>> =>
    withTranscript ? (value as Transcript<unknown>) : { output: value };
  // A transcript also holds our own wording, which may change between releases.
  const compared = (value: unknown): unknown => toResult(value).output;
  const outdated = schema && ((value: unknown) => staleValue(schema)(compared(value)));
  const spec: StepSpec = {
    kind: "agent",
    name,
    ...placeOf(parent, part, input, options),
    budget,
    reenter,
    compared,
    outdated,
  };
  let record: object | undefined;
  spec.onValue = (ended, scope) => {
    if (options.record || options.evidence) record = recordOf(ended, scope, compared(ended.value));
  };

  const recorded = await step(parent, spec, async (open) => {
    const { scope } = open;
    const system = withExampleText(instructions, examples, schema !== undefined);
    const messages = await openingMessages(scope, system, items, kind.callsTools);
    const sources = await sourcesOf(scope, items, wanted);
    const toolbox = await openToolbox(scope, options.tools ?? []);
    const isChecked = !!schema || contract.checks.length > 0 || !!options.hooks?.afterCall;
    const speaker = { name, onPartial: options.onPartial, isChecked };
    const onPartial = speak(scope, speaker, isHandOver(given));
    const own = await kind.protocol({ scope, toolbox, output: schema, onPartial });
    const protocol = withShortening(own, options, messages.at(-1) as Message);

    try {
      const { model, maxOutputTokens, temperature, maxSteps = DEFAULT_MAX_STEPS } = options;
      const job = {
        reask: options.reask,
        hooks: options.hooks,
        model,
        controls: controlsOf(options),
        maxOutputTokens,
        temperature,
        maxSteps,
        messages,
        sources,
        contract,
        protocol,
      };
      const { json, reply, dialogue } = await converse(open, job);
      keepEvidence(open, json, sources, wanted);
      if (!withTranscript) return json;

      const rejected = dialogue.report.attempts.filter(
        (each) => each.rejected && !each.tool,
      ).length;
      return { output: json, reply, messages: transcriptOf(dialogue.log), rejected };
    } finally {
      own.close?.();
    }
  });

  const result = toResult(recorded);
  const what = `The answer of "${name}"`;
  const value = schema ? await mustPass(schema, result.output, what) : result.output;
  if (!record) return { ...result, output: value };
  return {
    ...result,
    output: { value, ...(await withEvidence(record, result.output, parent, items, wanted)) },
  };
}

async function promptOf(options: AnyOptions, given: unknown): Promise<Prompt> {
  // A hand-over brings the conversation so far, whatever input the agent usually takes.
  if (!options.input || isHandOver(given)) return (given ?? "") as Prompt;

  const checked = await checkedInput(options, given);
  return typeof checked === "string" ? checked : JSON.stringify(checked);
}

function withShortening(own: Protocol, options: AnyOptions, task: Message): Protocol {
  const { prepare, shorten } = shortening(options, task);
  return {
    request: (...args) => own.request(...args),
    read: (...args) => own.read(...args),
    lastCall: own.lastCall?.bind(own),
    accepted: own.accepted?.bind(own),
    shorten,
    async prepare(dialogue) {
      await prepare(dialogue);
      await own.prepare?.(dialogue);
    },
  };
}
