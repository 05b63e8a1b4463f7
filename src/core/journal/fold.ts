import type { ErrorData } from "../base/errors.js";
import { priceLate, type UnpricedCall } from "../budget/cost.js";
import { addCharge, assumed, type Charge, noSpend, type Spend } from "../budget/spend.js";
import type { Message } from "../model.js";
import { withInstructions } from "../model.js";
import {
  type DataOf,
  type Entry,
  parentKey,
  type RunSettings,
  type RunStatus,
  type StepEnded,
  type StepKind,
  type StepStarted,
} from "./entries.js";

/** A step as people see it. An `item` is one item of a map, which has no entries of its own. */
export interface StepView {
  key: string;
  name: string;
  kind: StepKind | "item" | "run";
  /** `stopped` means begun and never ended, in a run that is no longer working on it. */
  status: "running" | "waiting" | "completed" | "failed" | "stopped";
  /** The position of its first entry, which `fork` accepts. */
  seq: number;
  /** That of its latest start, end or reopening. */
  lastSeq: number;
  startedAt: number;
  endedAt?: number;
  /** Its own and that of everything inside it. */
  spend: Spend;
  started?: StepStarted;
  ended?: StepEnded;
  /** Requests that failed before the one that counts. */
  retries: ErrorData[];
  notes: unknown[];
  parent?: StepView;
  children: StepView[];
}

/** A run as a tree of steps, which `fold()` keeps up to date. */
export interface RunView {
  status: RunStatus;
  started?: DataOf<"run.started">;
  ended?: DataOf<"run.ended">;
  settings: RunSettings;
  root: StepView;
  steps: Map<string, StepView>;
  /** Reservations of requests that have left and not come back. */
  inFlight: Map<StepView, Charge>;
  open: Set<StepView>;
  /** Calls that a resume may yet give a price. */
  unpriced: UnpricedCall[];
}

/** The view of a run before its first entry. */
export function emptyView(): RunView {
  const root = newStep("", "run", 0, 0);
  const steps = new Map([["", root]]);
  return {
    status: "queued",
    settings: {},
    root,
    steps,
    inFlight: new Map(),
    open: new Set(),
    unpriced: [],
  };
}

/** Adds one entry to the view, in place. The command line, server and page all read this. */
export function fold(view: RunView, entry: Entry): RunView {
  switch (entry.type) {
    case "run.started":
      view.started = entry.data;
      view.root.name = entry.data.runnable;
      view.root.startedAt = entry.at;
      beginSession(view, entry.data.settings);
      break;
    case "run.resumed":
      stopOpenSteps(view, entry.at);
      beginSession(view, entry.data.settings);
      break;
    case "run.waiting":
      stopOpenSteps(view, entry.at);
      view.status = "waiting";
      for (const key of entry.data.questions) markUpward(view, view.steps.get(key), "waiting");
      break;
    case "run.ended":
      stopOpenSteps(view, entry.at);
      view.status = entry.data.status;
      view.ended = entry.data;
      view.root.status = entry.data.status === "cancelled" ? "stopped" : entry.data.status;
      view.root.endedAt = entry.at;
      break;
    case "step.started":
      startStep(view, stepOf(view, entry), entry.data);
      break;
    case "step.ended":
      endStep(view, stepOf(view, entry), entry.data, entry.at);
      break;
    case "step.reopened": {
      const step = stepOf(view, entry);
      if (entry.data.error) step.retries.push(entry.data.error);
      step.ended = undefined;
      settle(view, step, entry.data.charge);
      markUpward(view, step, "running");
      break;
    }
    case "note":
      // A hidden note is a program's own bookkeeping, such as a batch's rows.
      if ((entry.data.value as { hidden?: unknown } | null)?.hidden === true) break;
      stepAt(view, parentKey(entry.key), entry).notes.push(entry.data.value);
      break;
  }
  return view;
}

/** Ends the view of a run whose process died, which wrote no entry to say so. */
export function stopOpenSteps(view: RunView, at: number): void {
  for (const [step, reserved] of view.inFlight) settle(view, step, assumed(reserved));
  for (const step of view.open) {
    step.status = "stopped";
    step.endedAt = at;
  }
  view.open.clear();
}

/** The exact messages that a model step sent, rebuilt from the turns before it. None if it never left. */
export function messagesOf(step: StepView): Message[] {
  if (!step.started?.messages) return [];

  let messages: Message[] = [];
  for (const turn of step.parent?.children ?? []) {
    const delta = turn.started?.messages;
    if (delta) messages = [...messages.slice(0, delta.keep), ...delta.add];
    if (turn === step) break;
  }

  const added = (step.ended?.value as { addedInstructions?: string } | undefined)
    ?.addedInstructions;
  return added ? withInstructions(messages, added) : messages;
}

function newStep(key: string, kind: StepView["kind"], seq: number, startedAt: number): StepView {
  const name = key.slice(key.lastIndexOf("/") + 1);
  const spend = noSpend();
  const status = "running";
  return {
    key,
    name,
    kind,
    status,
    seq,
    lastSeq: seq,
    startedAt,
    spend,
    retries: [],
    notes: [],
    children: [],
  };
}

function stepOf(view: RunView, entry: Entry): StepView {
  const step = stepAt(view, entry.key, entry);
  step.lastSeq = entry.seq;
  return step;
}

function stepAt(view: RunView, key: string, entry: Entry): StepView {
  let step = view.steps.get(key);
  if (!step) {
    step = newStep(key, "item", entry.seq, entry.at);
    step.parent = stepAt(view, parentKey(key), entry);
    step.parent.children.push(step);
    view.steps.set(key, step);
  }
  return step;
}

function beginSession(view: RunView, settings: RunSettings): void {
  view.status = "running";
  view.settings = settings;
  view.unpriced = priceLate(view.unpriced, settings);
  view.ended = undefined;
  view.root.status = "running";
  view.root.endedAt = undefined;
}

function startStep(view: RunView, step: StepView, data: StepStarted): void {
  step.kind = data.kind;
  step.name = data.name;
  step.started = { ...step.started, ...data };
  settle(view, step, data.charge);
  if (data.reserved) view.inFlight.set(step, data.reserved);

  // A finished group that does new work is running again.
  for (let outer = step.parent; outer; outer = outer.parent) outer.ended = undefined;
  markUpward(view, step, "running");
  if (data.kind === "question" || data.kind === "wait") step.status = "waiting";
}

function endStep(view: RunView, step: StepView, data: StepEnded, at: number): void {
  settle(view, step, data.charge);
  step.ended = data;
  step.status = data.error ? "failed" : "completed";
  step.endedAt = at;
  view.open.delete(step);

  // An item is as far along as its latest step.
  const item = step.parent;
  if (item?.kind === "item" && !item.children.some((child) => view.open.has(child))) {
    item.status = step.status;
    item.endedAt = at;
    view.open.delete(item);
  }
}

function markUpward(view: RunView, from: StepView | undefined, status: StepView["status"]): void {
  for (let step = from; step && !step.ended; step = step.parent) {
    step.status = status;
    step.endedAt = undefined;
    view.open.add(step);
  }
}

function settle(view: RunView, from: StepView, charge: Charge | undefined): void {
  view.inFlight.delete(from);
  if (!charge) return;
  const model = from.started?.model;
  if (charge.nanoUsd === null && model) view.unpriced.push({ model, usage: charge, step: from });
  for (let step: StepView | undefined = from; step; step = step.parent) {
    addCharge(step.spend, charge);
  }
}
