import { setImmediate } from "node:timers/promises";
import { type FilePart, isRunError } from "../../api.js";
import { type CompiledSchema, shortHash, stopsAllWork } from "../../kit.js";
import { evidenceIn } from "../evidence.js";
import type { InputRow } from "../input/rows.js";
import type { RowPrompt } from "../input/template.js";
import type { Plan } from "../plan.js";
import type { Results } from "../results.js";
import { stepKeys } from "../stored/earlier.js";
import type { Line, RowRecord } from "../types.js";
import type { PartInput } from "./part.js";

/** How a row's answer came about, and whether an earlier session paid for it. */
export type Origin = Omit<RowRecord, "step" | "digest"> & { isReused: boolean };

type Asked = Plan & { kind: "prompt"; shared: FilePart[] };
type Open = Pick<RowRecord, "step" | "digest"> & { index: number; bytes: number };

const NO_COST = { usage: { usd: 0, inputTokens: 0, outputTokens: 0, calls: 0 }, models: [] };
const ROWS_IN_A_PART = 50;
const BYTES_IN_A_PART = 8 * 1024 * 1024;
const PAUSE_EVERY_MS = 50;

/** The rows of a split batch that have no outcome yet, each known by what is asked about it. */
export class OpenRows {
  readonly #open = new Map<string, Open>();
  readonly #results: Results;
  readonly #schema: CompiledSchema;
  readonly #asked: Asked;

  constructor(results: Results, schema: CompiledSchema, asked: Asked) {
    this.#results = results;
    this.#schema = schema;
    this.#asked = asked;
  }

  async read(): Promise<void> {
    const seen = new Map<string, number>();
    const { items } = this.#results;
    const stepOf = stepKeys(this.#asked);
    let pausedAt = Date.now();

    for (let index = 0; index < items.length; index++) {
      const step = stepOf(items.at(index) as InputRow);
      const prompt = this.#promptOrFault(index)?.prompt;
      if (!prompt) continue;

      // Equal rows are each asked about, as they are in one run.
      const hash = shortHash(prompt);
      const count = (seen.get(hash) ?? 0) + 1;
      seen.set(hash, count);
      const bytes = prompt.reduce((sum, part) => sum + sizeOf(part), 0);
      const digest = items.kind === "files" ? shortHash(prompt.at(-1)) : undefined;
      this.#open.set(`${hash}~${count}`, { index, bytes, step, digest });

      // Files are read synchronously, and the run's lease must be renewed meanwhile.
      if (Date.now() - pausedAt > PAUSE_EVERY_MS) pausedAt = await setImmediate(Date.now());
    }
  }

  keys(): string[] {
    return [...this.#open.keys()];
  }

  has(key: string): boolean {
    return this.#open.has(key);
  }

  /** Reads the rows again, as a folder's files may be too large to keep. */
  prompts(keys: string[]): PartInput["rows"] {
    return keys.flatMap((key) => {
      const prompt = this.#promptOrFault(this.#open.get(key)?.index as number);
      if (!prompt) this.#open.delete(key);
      return prompt ? { key, ...prompt } : [];
    });
  }

  /** Takes a recorded answer through today's schema. False if the row needs another. */
  async answer(
    key: string,
    json: unknown,
    facts: Pick<Line, "warnings" | "evidence"> | undefined,
    origin: Origin,
  ): Promise<boolean> {
    const index = this.#open.get(key)?.index;
    if (index === undefined) return true;
    const result = await this.#schema.validate(json);
    if (!result.ok) return false;

    const { task, target, shared } = this.#asked;
    const row = this.#results.items.at(index) as InputRow;
    let evidence = target.evidence ? facts?.evidence : undefined;
    if (!evidence && target.evidence) {
      // The part was done before evidence was wanted.
      const { prompt, source } = task.promptOf(row);
      const files = prompt.filter((part) => typeof part === "object" && "data" in part);
      const sources = [source ?? [], files, shared].flat();
      evidence = await evidenceIn(json, sources, { schema: target.output });
    }
    this.close(key, task.lineOf(row, result.value, { ...facts, evidence }), origin);
    return true;
  }

  close(key: string, line: Line, { isReused, ...record }: Origin): void {
    const row = this.#open.get(key);
    this.#open.delete(key);
    if (!row) return;
    this.#results.set(row.index, line, { step: row.step, ...record, digest: row.digest }, isReused);
  }

  inParts(keys: string[]): string[][] {
    const parts: string[][] = [];
    let bytes = 0;
    for (const key of keys) {
      const size = this.#open.get(key)?.bytes ?? 0;
      const last = parts.at(-1);
      const fits = last && last.length < ROWS_IN_A_PART && bytes + size <= BYTES_IN_A_PART;
      bytes = fits ? bytes + size : size;
      if (fits) last.push(key);
      else parts.push([key]);
    }
    return parts;
  }

  #promptOrFault(index: number): RowPrompt | undefined {
    try {
      return this.#asked.task.promptOf(this.#results.items.at(index) as InputRow);
    } catch (error) {
      if (!isRunError(error) || stopsAllWork(error)) throw error;
      const line = { error: { code: error.code, message: error.message } };
      this.#results.set(index, line, { step: `/each/${index}`, ...NO_COST }, false);
      return undefined;
    }
  }
}

function sizeOf(part: RowPrompt["prompt"][number]): number {
  return (typeof part === "string" ? part : "data" in part ? part.data : part.content).length;
}
