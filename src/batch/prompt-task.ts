import {
  type ContractOptions,
  type Estimate,
  type Prompt,
  parse,
  quoted,
  type Schema,
} from "../api.js";
import { compile, invalidInput, shortHash, whileWorking } from "../kit.js";
import { withFilePaths } from "./evidence.js";
import { cellsOf } from "./input/items.js";
import type { InputRow, InputRows } from "./input/rows.js";
import { promptTemplate, type RowPrompt } from "./input/template.js";
import { type Task, withWarnings } from "./task.js";
import type { BatchOptions, Line, PromptTarget } from "./types.js";

type Facts = Pick<Line, "warnings" | "evidence">;

export interface PromptTask extends Task {
  promptOf(row: InputRow): RowPrompt;
  lineOf(row: InputRow, value: unknown, facts?: Facts): Line;
}

/** The options of each item's ask, but for its prompt. */
export function contractOf(target: PromptTarget<never>): ContractOptions<Schema | undefined> {
  const { prompt: _prompt, files: _files, quoted: fields, examples, ...rest } = target;
  const contract = typeof examples === "function" ? rest : { ...rest, examples };
  if (!fields) return contract;

  // The check refuses a field that the schema lacks, but only once an answer has been paid for.
  const check = quoted(fields);
  const schema = contract.output && compile(contract.output).json;
  check(undefined, undefined, { source: "", schema } as never);
  return { ...contract, checks: [check, ...(contract.checks ?? [])] };
}

export function promptTask(
  target: PromptTarget<never>,
  rows: InputRows,
  { columns, keep = [] }: BatchOptions<never>,
): PromptTask {
  const { prompt = "" } = target;
  const contract = contractOf(target);
  const pick = typeof target.examples === "function" ? target.examples : undefined;
  const isFile = rows.kind === "files";
  const names = [...rows.columns, ...Object.keys(columns ?? {})];
  const fill =
    typeof prompt === "string" && rows.length > 0 && promptTemplate(prompt, names, rows.name);

  function promptOf({ input, fault }: InputRow): RowPrompt {
    if (fault) throw invalidInput(fault);
    if (fill) return fill(cellsOf(input, rows, columns), isFile ? (input as string) : undefined);
    const made = (prompt as (item: unknown) => Prompt | RowPrompt)(input);
    return typeof made === "object" && "prompt" in made ? made : { prompt: [made].flat() };
  }

  const paths = [...(target.files ?? []).filter((file) => typeof file === "string"), ...keep];
  function lineOf({ input }: InputRow, value: unknown, { warnings, evidence }: Facts = {}): Line {
    const line: Line = { output: value ?? null };
    if (evidence) line.evidence = withFilePaths(evidence, isFile ? [`${input}`, ...paths] : paths);
    return withWarnings(line, warnings);
  }

  const bySize = new Map<string, Promise<Estimate>>();
  return {
    promptOf,
    lineOf,
    key(row) {
      if (isFile) return row.input as string;
      const parts = promptOf(row).prompt;
      return parts.length === 1 && typeof parts[0] === "string" ? parts[0] : shortHash(parts);
    },
    async rejectedIn({ code, details: { rawResponse } }) {
      if (code !== "check" || !contract.output || typeof rawResponse !== "string") return undefined;
      const read = await parse(compile(contract.output).json, rawResponse);
      return read.ok ? read.value : undefined;
    },
    async estimate(row, estimator, shared) {
      const { prompt: parts, source } = promptOf(row);
      const picked = pick && { examples: await pick({ prompt: parts, source }) };
      const ask = () =>
        estimator({ prompt: [...parts, ...shared], source, ...contract, ...picked });
      const [text] = parts;
      if (pick || parts.length > 1 || typeof text !== "string") return ask();

      // A million rows have few lengths.
      const size = `${text.length} ${Buffer.byteLength(text)}`;
      if (!bySize.has(size)) bySize.set(size, ask());
      return bySize.get(size);
    },
    async run(ctx, row, shared) {
      const { prompt: parts, source } = promptOf(row);
      // An object that begins with a spread is several times slower to make on Node 20.
      const asked = { prompt: [...parts, ...shared], source, record: true as const, ...contract };
      if (pick)
        asked.examples = await whileWorking(ctx, Promise.resolve(pick({ prompt: parts, source })));
      const record = await ctx.ask(asked);
      const digest = isFile ? shortHash(parts.at(-1)) : undefined;
      return { line: lineOf(row, record.value, record), seconds: record.seconds, digest };
    },
  };
}
