import { noSpend, type Spend } from "../budget/spend.js";
import { hasReferences } from "../journal/blobs.js";
import { type DataOf, parentKey, type StepEnded, type StepStarted } from "../journal/entries.js";
import { alwaysRuns, newRecord, type Recorded, withTry } from "./recorded.js";

/** Longer results are read again when they are needed, so that a long run fits in memory. */
const KEPT_CHARS = 600;

/** Where an entry stands: its position, and the run's working time. */
export interface Moment {
  seq: number;
  clock: number;
}

/** The recorded steps of a run, by key. */
export class Tree {
  readonly root: Recorded & { spend: Spend } = { ...newRecord("", 0, 0), spend: noSpend() };
  /** In the order in which they began. */
  readonly steps = new Map<string, Recorded>();

  /** Adds the step if it is new, and with it any item of a map that stands around it. */
  stepAt(key: string, now: Moment): Recorded {
    let step = key === "" ? this.root : this.steps.get(key);
    if (!step) {
      const parent = this.stepAt(parentKey(key), now);
      step = newRecord(key, now.seq, now.clock);
      step.parent = parent;
      if (parent.children) parent.children.push(step);
      else parent.children = [step];
      this.steps.set(key, step);
    }
    return step;
  }

  /** Takes over the steps that another tree has inside this key, and gives them. */
  graft(other: Tree, key: string): Recorded[] {
    const parent = this.steps.get(key) as Recorded;
    parent.children ??= [];
    for (const child of other.steps.get(key)?.children ?? []) {
      child.parent = parent;
      parent.children.push(child);
    }

    const inside = [...other.steps.values()].filter((step) => step.key.length > key.length);
    for (const step of inside) this.steps.set(step.key, step);
    return inside;
  }

  /** Removes steps that the latest graft put inside this key. */
  prune(key: string, inside: string[]): void {
    for (const one of inside) this.steps.delete(one);
    const children = this.steps.get(key)?.children ?? [];
    const latest = children.splice(Math.max(0, children.length - inside.length));
    children.push(...latest.filter((child) => this.steps.has(child.key)));
  }
}

export function recordStart(step: Recorded, data: StepStarted, now: Moment): void {
  if (step.kind === "item") step.kind = data.kind;
  for (let outer = step.parent; outer; outer = outer.parent) {
    if (alwaysRuns(outer)) forgetEnding(outer, now);
  }
  if (step.starts++ === 0 || data.schema !== undefined) step.askedSeq = now.seq;
  if (data.kind !== "model") step.settings ??= data.settings;
  step.schema = data.schema ?? step.schema;
  if (data.model) step.tries = withTry(step.tries, data.model, step.spend);
  step.inDoubt = true;
}

/** `text` is the entry's data as it is stored. */
export function recordEnd(step: Recorded, data: StepEnded, now: Moment, text = ""): void {
  const isKept = step.kind !== "model" && text.length <= KEPT_CHARS && !hasReferences(text);
  step.inDoubt = data.inDoubt === true;
  step.ending = {
    seq: now.seq,
    clock: now.clock,
    code: data.error?.code,
    own: data.error?.step === step.key,
    aborted: data.aborted === true,
    text: isKept ? text : undefined,
  };
}

export function recordReopening(step: Recorded, data: DataOf<"step.reopened">, now: Moment): void {
  forgetEnding(step, now);
  step.starts++;
  if (data.again) step.freshStarts++;
}

function forgetEnding(step: Recorded, { clock }: Moment): void {
  if (step.ending) step.clock += clock - step.ending.clock;
  step.ending = undefined;
}
