import { onAbort } from "../../core/base/async.js";
import { setupError } from "../../core/base/errors.js";
import type { Message, Model } from "../../core/model.js";
import type { Context } from "../../core/steps/types.js";
import { truncatedError } from "../contract.js";
import { assistant, user } from "../messages.js";
import type { Dialogue, Move, Protocol } from "../protocol.js";
import { Sandbox } from "../sandbox/sandbox.js";
import type { CellResult } from "../sandbox/types.js";
import { textIn } from "../sources.js";
import type { OfferedTool } from "../toolbox.js";
import type { ModelTurn, TurnRequest } from "../turns.js";
import { readStructured, readText, type Written } from "./formats.js";
import { callFunction, functionsOf, signatures } from "./functions.js";
import { makePlan } from "./planning.js";
import { LAST_CALL, observation, rejected, systemPrompt, unreadable } from "./prompts.js";
import { reportStep } from "./reporting.js";
import type { CodeSettings } from "./settings.js";
import type { StepFormat } from "./types.js";

/** Unreadable JSON steps, after which `"auto"` goes on in text. */
const FAULTS_BEFORE_TEXT = 2;

/** One run of a code agent: its action is a cell, and its answer what a cell gives `final_answer`. */
export class CodeProtocol implements Protocol {
  readonly #settings: CodeSettings;
  readonly #functions: Map<string, OfferedTool>;
  readonly #signatures: string;
  readonly #prompts: Record<StepFormat, string>;
  readonly #sandbox: Sandbox;
  readonly #stopListening: () => void;
  /** Kept, since the journal stores a message again if it is another object. */
  readonly #system = new Map<StepFormat, Message>();
  #actions = 0;
  #plans = 0;
  #plannedAt?: number;
  #structuredFaults = 0;
  #isLastCall = false;
  #isMidLine = false;

  constructor(settings: CodeSettings, tools: OfferedTool[], now: number, signal: AbortSignal) {
    this.#settings = settings;
    this.#functions = functionsOf(tools);
    const clash = settings.variableNames.find((name) => this.#functions.has(name));
    if (clash) throw setupError(`A variable and a tool are both called ${clash}. Rename one.`);

    this.#signatures = signatures(this.#functions, settings.answer);
    this.#sandbox = new Sandbox({ ...settings.sandbox, tools: [...this.#functions.keys()], now });
    // A run that pauses never comes back to close it.
    this.#stopListening = onAbort(signal, () => void this.#sandbox.close());

    const { variables, sandbox } = settings;
    const workplace = { signatures: this.#signatures, variables, imports: sandbox.imports, now };
    this.#prompts = {
      text: systemPrompt("text", workplace),
      structured: systemPrompt("structured", workplace),
    };
  }

  async prepare(dialogue: Dialogue): Promise<void> {
    const { steps, scope } = dialogue;
    const { planningInterval } = this.#settings;
    const isDue = planningInterval > 0 && steps % planningInterval === 0;
    if (!isDue || this.#plannedAt === steps || this.#isLastCall) return;

    this.#plannedAt = steps;
    const plan = await makePlan(dialogue, this.#settings, this.#signatures);
    if (plan === undefined) return;

    const message = user(`Plan:\n${plan}\n\nTake the next step.`);
    dialogue.messages = [...dialogue.messages, message];
    dialogue.log.push(message);
    await reportStep(scope.ctx, this.#settings, { kind: "plan", number: ++this.#plans, plan });
  }

  request(messages: Message[], model: Model, { turn, scope }: Dialogue): TurnRequest {
    // It starts while the model writes. A recorded turn makes no request, and needs no sandbox.
    if (!scope.signal.aborted) this.#sandbox.warmUp();

    const { onText, schema } = this.#settings;
    const format = this.#formatFor(model);
    const [first, ...rest] = messages;
    const instructions = first?.role === "system" ? `\n\n${first.text}` : "";
    const text = this.#prompts[format] + instructions;
    const system = this.#system.get(format) ?? { role: "system", text };
    this.#system.set(format, system);

    const { name, json } = schema.step;
    return {
      format,
      continues: true,
      messages: [system, ...(first?.role === "system" ? rest : messages)],
      schema: format === "structured" ? { name, json } : undefined,
      stream: onText && (() => ({ onText: (delta) => this.#stream(delta, turn) })),
    };
  }

  async read(turn: ModelTurn, dialogue: Dialogue): Promise<Move> {
    const { ctx } = dialogue.scope;
    if (this.#isMidLine) this.#stream("\n", dialogue.turn);

    const format = turn.format as StepFormat;
    const written =
      format === "text"
        ? readText(turn.text)
        : await readStructured(this.#settings.schema, turn.lifted ?? turn.text);

    // Code that was cut off may still be valid, and do something else than was meant.
    const isWhole = format === "text" && !("fault" in written) && written.isFinished;
    if (turn.finish === "length" && !isWhole) {
      return { type: "malformed", error: truncatedError(turn) };
    }

    const said = assistant({ ...turn, text: format === "text" ? written.text : turn.text });
    const mayCall = !this.#isLastCall;
    this.#isLastCall = false;
    if ("fault" in written) return this.#unreadable(ctx, format, written.fault, said);

    const cell = await this.#run(dialogue, written.code, mayCall);
    const shown = await this.#report(ctx, format, written, cell);
    if (cell.answer !== undefined) {
      const reject = (feedback: string) => [said, user(rejected(cell.output, feedback))];
      return { type: "answer", candidate: { value: JSON.parse(cell.answer) }, reject };
    }

    const seen = shown ?? observation(cell.output, cell.error);
    const signatures = [`${written.code}\n${seen}`];
    return { type: "acted", messages: [said, user(seen)], signatures };
  }

  lastCall(): Message[] {
    this.#isLastCall = true;
    return [user(LAST_CALL)];
  }

  accepted(output: unknown, { scope }: Dialogue): Promise<unknown> {
    return reportStep(scope.ctx, this.#settings, { kind: "answer", output });
  }

  close(): Promise<void> {
    this.#stopListening();
    return this.#sandbox.close();
  }

  #stream(delta: string, turn: number): void {
    this.#isMidLine = !delta.endsWith("\n");
    this.#settings.onText?.(delta, turn);
  }

  #formatFor({ abilities }: Model): StepFormat {
    const { structured } = this.#settings;
    if (structured !== "auto") return structured ? "structured" : "text";

    // Small models break their code while escaping it, even when the JSON itself is enforced.
    return abilities.nativeSchema && !abilities.small && !this.#hasDropped ? "structured" : "text";
  }

  get #hasDropped(): boolean {
    return this.#settings.structured === "auto" && this.#structuredFaults >= FAULTS_BEFORE_TEXT;
  }

  async #unreadable(ctx: Context, format: StepFormat, fault: string, said: Message): Promise<Move> {
    if (format === "structured") this.#structuredFaults++;
    const next = this.#hasDropped ? "text" : format;
    if (next !== format) {
      ctx.note({ warning: "The model's JSON steps could not be read, so it goes on in text." });
    }

    const empty = { thought: "", code: "", fields: {} };
    const shown = await this.#report(ctx, format, empty, { output: "", error: fault });
    const messages = [said, user(shown ?? unreadable(fault, next))];
    const signatures = [`${next}\n${JSON.stringify(said)}`];
    return { type: "acted", messages, signatures, malformed: true };
  }

  #run(dialogue: Dialogue, code: string, mayCall: boolean): Promise<CellResult> {
    return this.#sandbox.run(dialogue.scope.ctx, code, async (name, args) => {
      if (!mayCall) return { problem: "No steps are left" };

      const outcome = await callFunction(this.#functions.get(name) as OfferedTool, args, dialogue);
      // What a cell prints is the model's own work. Only what tools returned can be quoted.
      if ("value" in outcome && this.#settings.hasChecks) {
        const text = textIn(outcome.value);
        dialogue.sources.push(user(text));
        dialogue.quotable.push(text);
      }
      return outcome;
    });
  }

  #report(
    ctx: Context,
    format: StepFormat,
    { thought, code, fields }: Omit<Extract<Written, { code: string }>, "text">,
    { output, error }: CellResult,
  ): Promise<string | undefined> {
    const step = { number: ++this.#actions, format, thought, code, fields, output, error };
    return reportStep(ctx, this.#settings, { kind: "action", ...step });
  }
}
