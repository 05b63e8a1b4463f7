import type { Command } from "commander";
import {
  type AnswerRecord,
  type Context,
  type FilePart,
  quoted,
  type Schema,
  workflow,
} from "../../api.js";
import { compile, invalidInput, shortHash } from "../../kit.js";
import {
  addBatchFlags,
  type BatchFlags,
  batchIdentity,
  batchOptionsOf,
  type StoredBatchOptions,
} from "../batch/flags.js";
import {
  addContractFlags,
  addRunFlags,
  type ContractFlags,
  type RunFlags,
  repeated,
} from "../flags.js";
import { addExampleFlags, type ExampleFlags, examplesOf } from "../input/examples.js";
import { promptParts, readPromptFile } from "../input/prompt.js";
import { loadSchema, splitReference } from "../input/schema-file.js";
import { addKnowledgeFlags, type KnowledgeFlags } from "../knowledge/flags.js";
import { printText } from "../output/print.js";
import type { Job, JobOrigin } from "../run/job.js";
import { startRun } from "../run/start.js";

/** What the flags ask of an answer. */
interface AnswerFlags extends ContractFlags, ExampleFlags {
  schema: string;
}

type AskFlags = RunFlags & AnswerFlags & BatchFlags & KnowledgeFlags & { file?: string[] };
interface AskOptions extends AnswerFlags, KnowledgeFlags {
  batch?: StoredBatchOptions & { prompt?: string };
  part?: true;
  /** Evidence is wanted, and these are the paths of the files. */
  evidenceIn?: string[];
  /** A text that stands alone was piped in. */
  hasNoPrompt?: boolean;
}

const EXAMPLES = `
Examples:
  surety ask "What is due, and when?" --file bill.pdf --schema bill.json
  git log -20 | surety ask "Sum up these commits" --schema schemas.ts:Summary
  surety ask "Rate this review: {text}" --each reviews.csv --schema rating.json --out rated.csv
  surety ask "Read this invoice" --each inbox --schema invoice.json --evidence --out all.xlsx
  surety ask "Who approves travel?" --knowledge ./handbook`;

export function define(command: Command): void {
  command
    .argument("[prompt]", "what to ask; piped stdin and files come after it")
    .requiredOption("-s, --schema <schema>", "the answer's shape: x.json, x.ts:Export or x.sr:Name")
    .option("-f, --file <path>", "a document, mail or picture to read (repeatable)", repeated);
  addContractFlags(command).addHelpText("after", EXAMPLES);

  addKnowledgeFlags(command, "answer from this folder or file, with checked quotes");
  command.on("option:knowledge", () => {
    command.options.find(({ long }) => long === "--schema")?.makeOptionMandatory(false);
  });
  addRunFlags(addBatchFlags(addExampleFlags(command))).action(ask);
}

function askKnowledge(prompt: string | undefined, flags: AskFlags): Promise<void> {
  const clash = (["each", "quoted", "examples"] as const).find((name) => flags[name]);
  if (clash) throw invalidInput(`--knowledge answers one question, and takes no --${clash}.`);
  batchOptionsOf({ ...flags, evidence: undefined }, []);

  const { knowledge, embedder, rerank, schema, instructions, check, attempts, file = [] } = flags;
  const options = { knowledge, embedder, rerank, schema, instructions, check, attempts };
  const input = () => promptParts(prompt, file.map(readPromptFile));
  return startRun({ command: "ask", options, input }, flags);
}

async function ask(prompt: string | undefined, flags: AskFlags): Promise<void> {
  if (flags.knowledge) return askKnowledge(prompt, flags);
  if (flags.embedder || flags.rerank)
    throw invalidInput("--embedder and --rerank go with --knowledge.");

  const { schema, instructions, quoted, check, attempts, file: paths = [] } = flags;
  const { examples, exampleTokens, encoder } = flags;
  const asked = { schema, instructions, quoted, check, examples, exampleTokens, encoder };
  const contract = { ...asked, attempts };
  const files = paths.map(readPromptFile).map((file, at, all) => {
    const isAmbiguous = flags.evidence && all.some((one) => one !== file && one.name === file.name);
    return isAmbiguous ? { ...file, name: paths[at] } : file;
  });

  const batch = batchOptionsOf(
    flags,
    [...paths, splitReference(schema).path, examples ?? []].flat(),
  );
  if (batch) {
    const options = { ...contract, batch: { prompt, ...batch } };
    const identity = { ...asked, prompt, ...batchIdentity(batch) };
    return startRun({ command: "ask", options, identity, input: files, files }, flags);
  }

  const input = () => promptParts(prompt, files);
  const options = {
    ...contract,
    evidenceIn: flags.evidence ? paths : undefined,
    hasNoPrompt: !prompt?.trim(),
  };
  return startRun({ command: "ask", options, identity: asked, input }, flags);
}

export async function job(options: AskOptions, origin: JobOrigin): Promise<Job> {
  if (options.knowledge) return (await import("../knowledge/ask.js")).knowledgeJob(options);

  const {
    schema,
    batch,
    part,
    evidenceIn,
    hasNoPrompt,
    check = [],
    quoted: fields,
    ...others
  } = options;
  const { examples: _labels, exampleTokens: _tokens, encoder: _encoder, ...rest } = others;
  if (part) {
    const { batchPart } = await import("../../batch/index.js");
    return { runnable: batchPart(schema ? await loadSchema(schema) : undefined) };
  }

  const output = await loadSchema(schema);
  if (batch) {
    const { prompt, ...stored } = batch;
    const examples = await examplesOf(options, prompt, output);
    const target = {
      ...rest,
      prompt,
      files: origin.files,
      output,
      quoted: fields,
      checks: check,
      examples,
    };
    const job = await (await import("../batch/job.js")).batchJob(target, stored, origin);
    return { ...job, version: shortHash(compile(output).json) };
  }

  const contract = { ...rest, output, checks: [...quoteChecks(fields, output), ...check] };
  async function run(ctx: Context, parts: unknown): Promise<unknown> {
    const prompt = parts as (string | FilePart)[];
    const piped = prompt.length > 1 || hasNoPrompt ? prompt.at(-1) : undefined;
    const source = typeof piped === "string" ? piped : undefined;
    // A prompt with nothing after it holds the input, and is no question to word examples with.
    const question = prompt.length > 1 && typeof prompt[0] === "string" ? prompt[0] : undefined;
    const nearest = await examplesOf(options, question, output);
    const examples = await nearest?.({ prompt, source: question && (source ?? "") });
    const asked = { ...contract, prompt, source, examples, evidence: evidenceIn !== undefined };
    const record = await ctx.ask({ ...asked, record: true });
    const { value, evidence = {} } = record as AnswerRecord<unknown>;

    const { plainJson, withFilePaths } = await import("../../batch/index.js");
    const plain = plainJson(value ?? null);
    return evidenceIn ? { output: plain, evidence: withFilePaths(evidence, evidenceIn) } : plain;
  }
  return {
    runnable: workflow({ name: "ask", run }),
    print: (answer) => printText(JSON.stringify(answer ?? null, null, 2)),
  };
}

/** The check refuses a field that the schema lacks, but only once an answer has been paid for. */
function quoteChecks(fields: string[] | undefined, output: Schema) {
  const checks = fields ? [quoted(fields)] : [];
  checks[0]?.(undefined, undefined, { source: "", schema: compile(output).json } as never);
  return checks;
}
