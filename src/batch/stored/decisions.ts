import {
  type Engine,
  type EvidenceByPath,
  isRunError,
  type JsonSchema,
  RunError,
  workflow,
} from "../../api.js";
import { compile, fromErrorData, isRecord, partsMark, sleep } from "../../kit.js";
import { withWarnings } from "../task.js";
import type { Line, RowRecord } from "../types.js";
import { keptEvidence } from "./kept-evidence.js";

/** The runnable of the run that holds a batch's decisions. */
export const DECISIONS = "batch-decisions";

const PATIENCE_SECONDS = 10;
const TRY_EVERY_SECONDS = 0.02;

/** What a person has said that a row's answer is. */
export interface Decision {
  output: unknown;
  /** Where its values are written. Those that the person left as they were need none. */
  evidence?: EvidenceByPath;
  by?: string;
  /** Milliseconds since 1970. */
  at: number;
  /** The sender's own mark, by which a request that comes twice is known. */
  stamp?: string;
}

/** One with no `decision` takes back the one before. */
interface Noted extends Pick<RowRecord, "step" | "digest"> {
  decision?: Decision;
  /** Tells it from an equal note, which the journal would drop. */
  count: number;
}

/**
 * Only a run's owner may write to it, and people decide while the batch works. So decisions are
 * the notes of a run of their own, which counts as a part of the batch and is deleted with it.
 */
export class Decisions {
  readonly #engine: Engine;
  readonly #batch: string;
  readonly #id: string;
  readonly #byStep = new Map<string, Noted>();
  /** How far the journal has been read. */
  position = 0;

  constructor(engine: Engine, batch: string) {
    this.#engine = engine;
    this.#batch = batch;
    this.#id = `${batch.slice(0, 180)}.decisions`;
  }

  /** One that does not fit the answers' `schema`, which may have changed since, no longer holds. */
  async read(schema?: JsonSchema): Promise<void> {
    const shape = schema && compile(schema);
    const entries = this.#engine.events(this.#id, { after: this.position, follow: false });
    try {
      for await (const entry of entries) {
        this.position = Math.max(this.position, entry.seq);
        const value = entry.type === "note" && entry.data.value;
        if (!isRecord(value)) continue;

        const noted = value as unknown as Noted;
        const fit = noted.decision && (await shape?.validate(noted.decision.output));
        if (fit?.ok === false) this.#byStep.delete(noted.step);
        else this.#byStep.set(noted.step, noted);
      }
    } catch (error) {
      if (!isRunError(error) || error.code !== "not_found") throw error;
    }
  }

  /** How many decisions were taken back, and not made again. */
  get takenBack(): number {
    return [...this.#byStep.values()].filter(({ decision }) => !decision).length;
  }

  has(step: string): boolean {
    return this.#byStep.get(step)?.decision !== undefined;
  }

  /** A decision about a file no longer holds once the file has changed. */
  of({ step, digest }: RowRecord): Decision | undefined {
    const noted = this.#byStep.get(step);
    return !noted?.digest || !digest || noted.digest === digest ? noted?.decision : undefined;
  }

  /** What stands in the place of the row's own line. A row that was drawn for an audit stays so. */
  lineFor(record: RowRecord, own: Line): Line | undefined {
    const { output, evidence: found, by, at } = this.of(record) ?? {};
    if (at === undefined) return undefined;

    const line: Line = { status: "reviewed", output, by };
    if (own.audit === true) line.audit = true;
    if (own.evidence || (own.error && found)) line.evidence = keptEvidence(own, output, found);
    return withWarnings(line, own.warnings);
  }

  /** `replacing` is the time of the decision that the caller knows of, if it knows of one. */
  async write(
    record: RowRecord,
    decision: Decision | undefined,
    replacing?: number,
  ): Promise<void> {
    let outcome: "written" | "overtaken" | undefined;
    const runnable = workflow({
      name: DECISIONS,
      // While this runs nobody else can write, so what it reads is the latest.
      run: async (ctx) => {
        await this.read();
        outcome = this.of(record)?.at === replacing ? "written" : "overtaken";
        const { step, digest } = record;
        if (outcome === "written") ctx.note({ step, digest, decision, count: this.position });
      },
    });

    const [engine, id, fingerprint] = [this.#engine, this.#id, partsMark(this.#batch)];
    for (let waited = 0; !outcome && waited < PATIENCE_SECONDS; waited += TRY_EVERY_SECONDS) {
      const writing =
        this.position > 0
          ? engine.resume(id, { runnable, acceptChanges: true })
          : engine.run(runnable, null, { id, fingerprint });
      const result = await writing.catch((error) => {
        if (!isRunError(error) || error.code !== "conflict") throw error;
      });
      if (result && "error" in result) throw fromErrorData(result.error);
      if (!outcome) await sleep(TRY_EVERY_SECONDS);
      await this.read();
    }

    if (outcome === "written") return;
    const by = this.of(record)?.by ?? "Someone";
    const problem = outcome ? `${by} has decided on this row meanwhile.` : "The store is busy.";
    throw new RunError("conflict", problem);
  }
}
