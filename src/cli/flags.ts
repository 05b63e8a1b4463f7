import { type Command, InvalidArgumentError, Option } from "commander";
import type { Price, ProviderOptions, Reasoning, SessionOptions } from "../api.js";
import type { DataOf } from "../journal.js";
import { isRecord, modelSettingsOf } from "../kit.js";
import { jsonOrText } from "./input/schema-shape.js";

export interface StoreFlags {
  store?: string;
}

export interface SessionFlags extends StoreFlags {
  model?: string;
  fallback?: string[];
  reasoning?: Reasoning;
  providerOption?: ProviderOptions;
  price?: Price;
  priceOf?: Record<string, Price>;
  budgetUsd?: number;
  budgetTokens?: number;
  budgetSeconds?: number;
  account?: string;
  providerBatch?: boolean;
  wait?: boolean;
  maxOutputTokens?: number;
  rpm?: number;
  modelConcurrency?: number;
  acceptChanges?: boolean;
  retryFailed?: boolean;
  json?: boolean;
  quiet?: boolean;
}

export interface RunFlags extends SessionFlags {
  id?: string;
  fresh?: boolean;
  detach?: boolean;
  /** Set by `schedule`, which wants to know what the command would start, and not to start it. */
  onPlan?(started: DataOf<"run.started">): void;
}

/** The flags of every command that starts a run. Add them after the command's own. */
export function addRunFlags(command: Command): Command {
  return addSessionFlags(command)
    .option("--id <id>", "name the run; a name that exists goes on with that run")
    .option("--fresh", "start anew and pay again, even if this command has a run to go on with");
}

/** The flags of every command that works on a run, new or not. */
export function addSessionFlags(command: Command): Command {
  return addModelFlags(command)
    .optionsGroup("Run:")
    .option("--json", "print the run result as JSON")
    .option("-q, --quiet", "print no progress")
    .option("--accept-changes", "if the code has changed, reuse what still matches");
}

const LEVELS: Reasoning[] = ["none", "low", "medium", "high", "max"];

export function addModelFlags(command: Command): Command {
  return command
    .optionsGroup("Model and budget:")
    .option("-m, --model <provider/name>", "use this model for every step")
    .option("--fallback <provider/name>", "takes over when the model fails (repeatable)", repeated)
    .addOption(new Option("--reasoning <level>", "how hard the model thinks").choices(LEVELS))
    .option("--provider-option <provider.name=value>", "pass a setting on (repeatable)", passedOn)
    .option("--price <in,out>", "the model's dollars per million tokens", price)
    .option("--price-of <model=in,out>", "the same, for one of several (repeatable)", priceOf)
    .option("--budget-usd <dollars>", "never spend more than this", dollars)
    .option("--budget-tokens <count>", "never use more tokens than this", wholeNumber)
    .option("--budget-seconds <seconds>", "never work longer than this", amount)
    .option("--account <name>", "also keep within this account's ceiling, which runs share")
    .option("--max-output-tokens <count>", "the cap on each reply", positiveInteger)
    .option("--rpm <count>", "requests a minute, for each model", positiveInteger)
    .option("--model-concurrency <count>", "requests at once, for each model", positiveInteger);
}

export function addProviderBatchFlags(command: Command): Command {
  return command
    .option(
      "--provider-batch",
      "half price, within 24 hours, through OpenAI's or Anthropic's batch API",
    )
    .option("--no-provider-batch", "go on with direct calls")
    .option("--wait", "stay until the provider is done, in place of exiting with 4");
}

/** For a command that makes a run for each `--model`, and reuses their answers. */
export function addSeveralRunsFlags(
  command: Command,
  help: { model: string; json: string },
): Command {
  addProviderBatchFlags(addRunFlags(command));
  const flag = (name: string) => command.options.find(({ long }) => long === name) as Option;
  flag("--model").argParser(repeated).description = help.model;
  flag("--json").description = help.json;
  flag("--fresh").description = "ask anew, in place of reusing recorded answers";
  flag("--accept-changes").hideHelp();
  return command;
}

/** What an answer to a prompt must meet, beside its schema. */
export interface ContractFlags {
  instructions?: string;
  quoted?: string[];
  check?: string[];
  attempts?: number;
}

export function addContractFlags(command: Command, { attempts = true } = {}): Command {
  const rule = "a rule in plain words; code judges a sum, a model the rest (repeatable)";
  command
    .option("--instructions <text>", "the system prompt")
    .option("--quoted <field>", "this field must be a quote from the input (repeatable)", repeated)
    .option("--check <rule>", rule, repeated);
  const tries = "answers to try before failing (default: 3)";
  return attempts ? command.option("--attempts <count>", tries, positiveInteger) : command;
}

export function addTargetFlags(command: Command): Command {
  return command
    .optionsGroup("For .sr files and crews:")
    .option("--tools <module>", "a module that exports the tools and schemas that they name")
    .option("--crew <name>", "take this crew of a project that has several")
    .option("--python <path>", "run their Python with this interpreter (default: the project's)")
    .option("--skip-unsupported", "run no Python, and leave out the parts of a crew that need it")
    .option("--allow-command <name>", "let them start this program (repeatable)", repeated)
    .option("--allow-private <host>", "let them read this private host (repeatable)", repeated);
}

export function sessionOptions(flags: SessionFlags): SessionOptions {
  const budget = {
    ...(flags.budgetUsd !== undefined && { usd: flags.budgetUsd }),
    ...(flags.budgetTokens !== undefined && { tokens: flags.budgetTokens }),
    ...(flags.budgetSeconds !== undefined && { seconds: flags.budgetSeconds }),
  };
  const { model, priceOf: prices, providerOption: providerOptions } = flags;
  const settings = modelSettingsOf({ ...flags, prices, providerOptions });
  return {
    model,
    ...settings,
    ...(flags.wait && { keepWaiting: true }),
    ...(Object.keys(budget).length > 0 && { budget }),
  };
}

/** For a flag that may be given more than once. */
export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Reads a flag such as 0.9 or 90%. */
export function share(text: string): number {
  const [, number = text, percent] = /^(.*?)\s*(%)?$/.exec(text) ?? [];
  const value = Number(`${amount(number)}${percent ? "e-2" : ""}`);
  if (value <= 1) return value;
  throw new InvalidArgumentError("Give a share from 0 to 1, such as 0.9 or 90%.");
}

export function amount(text: string): number {
  if (!/^(?:\d+\.?\d*|\.\d+)(?:e-?\d{1,2})?$/i.test(text.trim())) {
    throw new InvalidArgumentError("Give a number of 0 or more, such as 2.5.");
  }
  return Number(text);
}

export function wholeNumber(text: string): number {
  const digits = /^\d{1,3}(?:[,_]\d{3})+$/.test(text) ? text.replaceAll(/[,_]/g, "") : text;
  if (!/^\d{1,15}$/.test(digits)) throw new InvalidArgumentError("Give a whole number.");
  return Number(digits);
}

export function positiveInteger(text: string): number {
  const value = wholeNumber(text);
  if (value === 0) throw new InvalidArgumentError("Give a whole number of 1 or more.");
  return value;
}

export function dollars(text: string): number {
  return amount(text.trim().replace(/^\$/, ""));
}

function price(text: string): Price {
  const [input, output, extra] = text.split(",");
  if (!input || !output || extra !== undefined) {
    throw new InvalidArgumentError("Give dollars per million input and output tokens, as in 3,15.");
  }
  return { input: dollars(input), output: dollars(output) };
}

function priceOf(text: string, earlier: Record<string, Price> = {}): Record<string, Price> {
  const [, model, rest] = text.match(/^(.+)=(.*)$/) ?? [];
  if (!model) throw new InvalidArgumentError("Give a model and its price, as in vllm/qwen=3,15.");
  return { ...earlier, [model]: price(rest as string) };
}

/** Further dots in the name go into an object. A value that is not JSON is text. */
function passedOn(text: string, earlier: ProviderOptions = {}): ProviderOptions {
  const [, path, written = ""] = text.match(/^([\w-]+(?:\.[\w-]+)+)=(.*)$/s) ?? [];
  if (!path) throw new InvalidArgumentError("Name the provider first, as in openai.top_p=0.5.");

  const value = jsonOrText(written);
  const put = (into: unknown, [name, ...rest]: string[]): unknown => {
    const old = isRecord(into) ? into : {};
    return name ? { ...old, [name]: put(old[name], rest) } : value;
  };
  return put(earlier, path.split(".")) as ProviderOptions;
}
