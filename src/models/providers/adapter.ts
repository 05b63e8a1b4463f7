import type { Message, Mode, Model, ModelReply, ModelRequest } from "../../core/model.js";
import { withInstructions } from "../../core/model.js";
import type { JsonSchema } from "../../core/schema/types.js";
import { droppingStaleThinking } from "./bound-thinking.js";
import { cachePlanner } from "./caching.js";
import { classify } from "./classify.js";
import { explain, hidingKey } from "./explain.js";
import { failureOf } from "./failure.js";
import { capWithin } from "./room.js";
import { liftPartials } from "./schema/lift-partial.js";
import { liftText } from "./schema/lift-text.js";
import { lower } from "./schema/lower.js";
import { schemaInstructions } from "./schema-prompt.js";
import { refusedSetting, type Settings, stepDown, TAKES_NO_PICTURES } from "./step-down.js";
import type { Call, Endpoint, Profile, Wire } from "./wire.js";

const INCURABLE_MS = 60_000;

/**
 * Makes a model of a wire: picks the mode, lowers the schema and lifts the reply. A request that
 * is rejected for its form costs nothing, so it is sent again in a plainer one.
 */
export function adapter(id: string, profile: Profile, wire: Wire, endpoint?: Endpoint): Model {
  const bound = profile.bindsThinking ? droppingStaleThinking(wire, id) : wire;
  const guarded = hidingKey(bound, endpoint?.key);
  const planCache = profile.paysToCache ? cachePlanner() : undefined;
  /** A rejection that no plainer form has cured, so that each item need not try them all again. */
  let incurable: { said: string; schema?: JsonSchema; until: number } | undefined;
  let quirks = profile.quirks ?? {};
  /** By the schema's text, since equal schemas are often separate objects. */
  const workingModes = new Map<string, Mode[]>();

  function modesFor(json: JsonSchema): Mode[] {
    const known = workingModes.size > 0 && workingModes.get(JSON.stringify(json));
    if (known) return known;

    return profile.modes.filter((mode) => {
      if (mode === "native") return lower(json, profile.rules) !== undefined;
      // JSON mode allows only an object.
      return mode === "prompt" || json.type === "object";
    });
  }

  async function sendInAnyForm(request: ModelRequest, cacheAfter?: object): Promise<ModelReply> {
    const { schema, signal } = request;
    const first: Settings = { quirks, modes: schema ? modesFor(schema.json) : [] };
    const { watched, own } = watchCallbacks(request);
    let firstSaid: string | undefined;

    for (let settings = first; ; ) {
      try {
        signal.throwIfAborted();
        const reply = await send(watched, cacheAfter, settings, profile, guarded);

        // Only a success shows that the change was the cure.
        if (settings.quirks !== first.quirks) quirks = settings.quirks;
        if (schema && settings.modes !== first.modes) {
          workingModes.set(JSON.stringify(schema.json), settings.modes);
        }
        return reply;
      } catch (error) {
        signal.throwIfAborted();
        if (own.length > 0) throw own[0];

        const { facts } = failureOf(error);
        const { fault, said } = classify(facts);
        // A server's models are taken to see until one says otherwise. OCR then takes over.
        if (fault.rejected && TAKES_NO_PICTURES.test(said) && hasFiles(request)) {
          profile.abilities.vision = false;
          throw explain(facts, id, endpoint);
        }

        firstSaid ??= said;
        const isKnown =
          incurable?.said === said &&
          incurable.schema === schema?.json &&
          Date.now() < incurable.until;
        const next = !isKnown && stepDown(settings, facts, request, profile.abilities);
        if (next) {
          settings = next;
          continue;
        }

        const aboutForm = fault.kind === "request";
        if (aboutForm && settings !== first && stepDown(first, facts, request, profile.abilities)) {
          incurable = { said: firstSaid, schema: schema?.json, until: Date.now() + INCURABLE_MS };
        }
        throw explain(facts, id, endpoint, aboutForm ? refusedSetting(said, request) : undefined);
      }
    }
  }

  async function generate(request: ModelRequest): Promise<ModelReply> {
    // Planning makes requests wait for each other, which those of a provider's batch cannot.
    if (!planCache || request.carrier) return sendInAnyForm(request);
    const { messages, after, done } = await planCache(request);
    return sendInAnyForm({ ...request, messages }, after).finally(done);
  }

  return { id, abilities: profile.abilities, generate };
}

function hasFiles({ messages }: ModelRequest): boolean {
  return messages.some(
    (each) => each.role === "user" && each.parts.some(({ type }) => type === "file"),
  );
}

/** What the caller's own functions throw, in `own`, must not be reported as the provider's. */
function watchCallbacks(request: ModelRequest): { watched: ModelRequest; own: unknown[] } {
  const { onText, carrier } = request;
  const own: unknown[] = [];
  if (!onText && !carrier) return { watched: request, own };

  function note(error: unknown): never {
    own.push(error);
    throw error;
  }
  const watched = { ...request };
  if (carrier) watched.carrier = async (sent) => carrier(sent).catch(note);
  if (onText) {
    watched.onText = (delta) => {
      try {
        onText(delta);
      } catch (error) {
        note(error);
      }
    };
  }
  return { watched, own };
}

async function send(
  request: ModelRequest,
  cacheAfter: object | undefined,
  { quirks, modes: [mode], cap = capWithin(quirks, request) }: Settings,
  profile: Profile,
  wire: Wire,
): Promise<ModelReply> {
  const { schema, onText, onLift } = request;
  const lowered = schema && mode === "native" ? lower(schema.json, profile.rules) : undefined;
  const reshaped = lowered?.reshaped ? lowered : undefined;

  let { messages } = request;
  let instructions: string | undefined;
  if (schema && !(lowered && profile.showsSchema)) {
    instructions = schemaInstructions({ name: schema.name, json: reshaped?.json ?? schema.json });
    messages = withInstructions(messages, instructions);
  }

  const call: Call = {
    messages: quirks.noSystemRole ? withoutSystemRole(messages) : messages,
    maxOutputTokens: cap,
    temperature: quirks.noTemperature ? undefined : request.temperature,
    tools: request.tools?.length ? request.tools : undefined,
    signal: request.signal,
    newCapName: quirks.newCapName,
    onText,
    carrier: request.carrier,
    reasoning: quirks.noEffort ? undefined : request.reasoning,
    providerOptions: request.providerOptions,
    cacheAll: profile.paysToCache && request.continues,
    // The system message is a new one where the schema has been added to it.
    cacheAfter: cacheAfter && cacheAfter === request.messages[0] ? messages[0] : cacheAfter,
  };
  if (request.probabilities && !quirks.noProbabilities) askForProbabilities(call, profile);
  if (schema && mode !== "prompt") {
    const name = schema.name.replace(/[^\w-]/g, "_").slice(0, 64) || "Output";
    call.format = { name, schema: lowered?.json, strict: lowered?.strict };
  }
  if (reshaped && onText && onLift) {
    // Told with the first text, as until then the schema may still be rejected.
    let told = false;
    call.onText = (delta) => {
      if (!told) onLift(liftPartials(reshaped));
      told = true;
      onText(delta);
    };
  }

  const reply = await wire(call);
  const lifted = reshaped && reply.finish === "stop" ? liftText(reshaped, reply.text) : undefined;
  if (lifted !== undefined) reply.lifted = lifted;
  if (cap < request.maxOutputTokens) reply.cap = cap;
  if (mode) reply.mode ??= mode;
  if (instructions) reply.addedInstructions = instructions;
  return reply;
}

function askForProbabilities(
  call: Call,
  { abilities, reasoningHidesProbabilities }: Profile,
): void {
  if (!abilities.probabilities) return;
  if (reasoningHidesProbabilities) call.reasoning ??= "none";
  call.probabilities = !reasoningHidesProbabilities || call.reasoning === "none";
}

/** Joins the system message to the user's, as such models also want turns to alternate. */
function withoutSystemRole(messages: Message[]): Message[] {
  const [first, second, ...rest] = messages;
  if (first?.role !== "system" || second?.role !== "user") return messages;
  return [{ role: "user", parts: [{ type: "text", text: first.text }, ...second.parts] }, ...rest];
}
