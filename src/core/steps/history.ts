import type { SentBatch } from "../journal/batches.js";
import { damaged, parsePacked, unpack } from "../journal/blobs.js";
import type {
  DataOf,
  Entry,
  RunSettings,
  Seal,
  StepEnded,
  StepStarted,
} from "../journal/entries.js";
import { dataAt, pages } from "../journal/read.js";
import type { JournalSource, StoredEntry } from "../journal/store.js";
import { Books } from "./books.js";
import { Claims } from "./claims.js";
import { ENGINE_PART, type Ending, type Recorded } from "./recorded.js";
import { pagesOf, Seals, unsealedPages } from "./seals.js";
import { recordEnd, recordReopening, recordStart, Tree } from "./tree.js";

type StepEntry = Extract<Entry, { type: `step.${string}` }>;

/** The journal so far, arranged for a resume. */
export class History {
  readonly #source: JournalSource | undefined;
  readonly #tree = new Tree();
  readonly #books = new Books();
  #lastAt = 0;
  #inSession = false;

  readonly root = this.#tree.root;
  readonly billing = this.#books.billing;
  readonly parked = this.#books.parked;
  /** By label. */
  readonly batches = new Map<string, SentBatch>();
  /** The labels of those that were sent before the run was last cancelled. */
  cancelledBatches = new Set<string>();
  readonly claims = new Claims();
  readonly seals = new Seals();
  readonly notes = new Set<string>();
  lastSeq = 0;
  clock = 0;
  settings: RunSettings = {};
  /** How the latest session ended, with long strings left as references. */
  ended?: DataOf<"run.ended">;
  /** The user accepted changes, and the run has not yet worked out what they leave behind. */
  acceptChanges = false;
  /** Sessions in a row that died without finishing a step. */
  fruitlessCrashes = 0;

  constructor(source?: JournalSource) {
    this.#source = source;
  }

  /** With `skipSealed`, the entries of sealed items are left for `unseal` to read. */
  static async load(source: JournalSource, skipSealed = false): Promise<History> {
    const history = new History(source);
    await history.#read(skipSealed ? unsealedPages(source) : pages(source), skipSealed);
    if (history.lastSeq === 0) throw damaged("it has no entries");
    history.#books.assumeInFlight();
    return history;
  }

  async #read(journal: AsyncIterable<StoredEntry[]>, skipsSealed = false): Promise<void> {
    const source = this.#source as JournalSource;
    const schemas = new Map<unknown, string>();
    for await (const page of journal) {
      for (const { seq, at, type, key, data } of page) {
        const entry = { seq, at, type, key, data: parsePacked(data) } as Entry;
        if (entry.type === "run.changed") entry.data = await unpack(data, source);
        if (entry.type === "step.started" && typeof entry.data.schema === "object") {
          const reference = entry.data.schema as { $text: string };
          entry.data.schema =
            schemas.get(reference.$text) ??
            (await unpack(JSON.stringify(reference), source, schemas));
        }

        // An item that has gone on since it was sealed is read like any other.
        const broken = skipsSealed && this.seals.around(key);
        if (broken) {
          this.seals.remove(broken.map, broken.seal);
          await this.unseal(broken.map, broken.seal.stretches, "expect");
        }
        if (skipsSealed && entry.type === "map.sealed") {
          this.seals.add(key, entry.data);
          this.#books.carry(this.get(key), entry.data);
        }
        this.apply(entry, data);
      }
    }
  }

  /** Reads the steps and notes of sealed items, and gives them. Their spend is counted already. */
  async unseal(map: string, stretches: Seal["stretches"], claim: "expect" | "exempt") {
    const inner = new History(this.#source);
    await inner.#read(pagesOf(this.#source as JournalSource, stretches));

    for (const key of inner.notes) this.notes.add(key);
    const steps = this.#tree.graft(inner.#tree, map);
    for (const step of steps.filter(({ claimed }) => !claimed)) {
      this.claims.expect(step);
      if (claim === "exempt") this.claims.exempt(step);
    }
    return { steps, notes: inner.notes };
  }

  /** Drops steps and notes of a map's items that are done with, so that a long map fits in memory. */
  forget(map: string, keys: string[]): void {
    for (const key of keys) this.notes.delete(key);
    this.#tree.prune(map, keys);
  }

  get(key: string): Recorded | undefined {
    return this.#tree.steps.get(key);
  }

  /** In the order in which they began. */
  steps(): Iterable<Recorded> {
    return this.#tree.steps.values();
  }

  started(step: Recorded): Promise<StepStarted> {
    return dataAt(this.#source as JournalSource, step.askedSeq, "step.started");
  }

  endOf({ seq, text }: Ending): StepEnded | Promise<StepEnded> {
    return text ? JSON.parse(text) : dataAt(this.#source as JournalSource, seq, "step.ended");
  }

  apply(entry: Entry, text?: string): void {
    this.lastSeq = entry.seq;
    if (this.#inSession && !followsDowntime(entry)) {
      const { idleSeconds = 0 } = entry.data as { idleSeconds?: number };
      this.clock += Math.max(0, entry.at - this.#lastAt) / 1000 - idleSeconds;
    }
    this.#lastAt = entry.at;

    switch (entry.type) {
      case "run.started":
        this.settings = entry.data.settings;
        this.#inSession = true;
        break;
      case "run.resumed":
        this.#resume(entry.data);
        break;
      case "run.changed":
        this.acceptChanges = false;
        for (const key of entry.data.left) this.#leave(this.get(key));
        break;
      case "run.waiting":
        this.#endSession();
        this.acceptChanges &&= entry.data.questions.some(isTheEngines);
        break;
      case "run.ended":
        this.#endSession();
        this.ended = entry.data;
        this.acceptChanges = false;
        if (entry.data.status === "completed") this.#endExemptions();
        if (entry.data.status === "cancelled") this.cancelledBatches = new Set(this.batches.keys());
        break;
      case "provider.batch":
        this.batches.set(entry.data.label, entry.data);
        break;
      case "step.started":
      case "step.ended":
      case "step.reopened":
        this.#applyToStep(entry, text);
        break;
      case "note":
        this.notes.add(entry.key);
        break;
    }
  }

  #applyToStep(entry: StepEntry, text: string | undefined): void {
    const now = { seq: entry.seq, clock: this.clock };
    const step = this.#tree.stepAt(entry.key, now);
    if (entry.type === "step.started") {
      if (step.kind === "item" && !isTheEngines(step.key)) this.claims.expect(step);
      recordStart(step, entry.data, now);
      this.#books.open(step, entry.data);
      return;
    }

    this.#books.settle(step, entry.data);
    if (entry.type === "step.reopened") {
      recordReopening(step, entry.data, now);
    } else {
      recordEnd(step, entry.data, now, text);
      this.fruitlessCrashes = 0;
    }
  }

  #resume({ settings, acceptChanges, exemptAfter, afterCrash }: DataOf<"run.resumed">): void {
    this.#books.assumeInFlight();
    this.#books.priceWith(settings);
    this.settings = settings;
    this.ended = undefined;
    this.#inSession = true;
    this.acceptChanges ||= acceptChanges === true;
    if (afterCrash) this.fruitlessCrashes++;
    if (exemptAfter === undefined) return;
    for (const step of this.steps()) if (step.seq > exemptAfter) this.claims.exempt(step);
  }

  #endSession(): void {
    this.#inSession = false;
    this.fruitlessCrashes = 0;
  }

  /** A completed run has said which exempt steps it left behind, so it reached the rest. */
  #endExemptions(): void {
    for (const step of this.steps()) if (step.exempt) this.claims.expect(step);
  }

  #leave(step: Recorded | undefined): void {
    if (!step) return;
    this.claims.claim(step);
    this.claims.eachInside(step, "claim");
  }
}

function followsDowntime({ type, data }: Entry): boolean {
  return type === "run.resumed" || (type === "run.ended" && data.unowned === true);
}

function isTheEngines(key: string): boolean {
  return key.startsWith(`/${ENGINE_PART}/`);
}
