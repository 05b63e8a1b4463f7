import type { EvidenceByPath, JsonSchema } from "../../api.js";
import type { Asked, Decision } from "../../batch/index.js";
import type { Document, Page } from "../../documents/index.js";

/** A schema as a form shows it. What no control fits is typed as JSON. */
export interface FormField {
  kind: "text" | "number" | "date" | "choice" | "group" | "list" | "json";
  name: string;
  title?: string;
  description?: string;
  /** What an empty field stands for, where it may be empty. */
  empty?: "null" | "absent";
  /** Of a date: it has a time of day. */
  hasTime?: true;
  /** Of a number: it has no fraction. */
  isWhole?: true;
  choices?: unknown[];
  fields?: FormField[];
  item?: FormField;
}

/** What is wrong with a value, in words for the person who typed it. */
export interface Problem {
  path: string;
  message: string;
  /** What the text could mean. */
  candidates?: unknown[];
  /** The schema allows it, and the document may really be so. The person can overrule it. */
  canStand?: true;
}

/** What a person has typed, read and checked. */
export interface Checked {
  value: unknown;
  problems: Problem[];
  evidence: EvidenceByPath;
}

/** A stretch of a markup's text, an element, or a picture. */
export type MarkupNode =
  | { start: number; end: number }
  | { tag: string; style: string; columns?: number; rows?: number; children: MarkupNode[] }
  | { alt: string; style: string; picture?: string };

/** HTML with only its looks left. It stands for the document's text from `start` up to `end`. */
export interface Markup {
  start: number;
  end: number;
  text: string;
  nodes: MarkupNode[];
}

/** A document, or a row's own text, with what it takes to lay it out. */
export interface Shown extends Pick<Document, "text" | "spans" | "tables" | "attachments"> {
  mediaType: string;
  /** Those that can be drawn. */
  pages: Page[];
  markup?: Markup;
  /** Of a row: where each column's text stands. */
  cells: { name: string; start: number; end: number }[];
  /** The row's other columns. */
  others: [name: string, text: string][];
}

/**
 * Why a person gets a row. A policy gives the first four. `warned` has a warning or a value that
 * is not in its source, `sample` was drawn at random, and `asked` comes from a workflow.
 */
export type Reason =
  | ("doubtful" | "unfamiliar" | "fallback" | "audit")
  | ("failed" | "warned" | "other" | "sample" | "chosen" | "asked");

/** What is asked about a row. */
export interface Question extends Omit<Asked, "policy"> {
  schema: JsonSchema;
}

/** A row as its pile has it. */
export interface Item {
  id: string;
  name: string;
  reason: Reason;
  question: Question;
  input: unknown;
  /** The full path of its document. */
  file?: string;
  /** The hash that the document had when it was answered. */
  digest?: string;
  suggestion?: unknown;
  /** What a workflow's own code has found wrong with the suggestion. */
  problems?: Problem[];
  by?: string;
  confidence?: number;
  /** Each field's confidence, and its likeliest values, by its name in a policy's line. */
  fields?: Record<string, number>;
  choices?: Record<string, unknown[]>;
  warnings?: string[];
  /** No model could be given it, so it cannot be a label. */
  isUnreadable?: boolean;
  decision?: Decision;
}

/** All that it takes to show one row. */
export interface ReviewRow extends Pick<Item, "id" | "name" | "reason" | "by" | "confidence"> {
  prompt?: string;
  form: FormField;
  /** Rules that code cannot check, so that the person should. */
  rules: string[];
  /** Whether code has rules to check beside the schema. */
  hasChecks: boolean;
  shown: Shown;
  warnings: string[];
  /** The decision so far, or else the suggestion. Absent where there is neither. */
  start?: Checked;
  /** The confidence in the fields that made the row doubtful, by path. */
  doubts: Record<string, number>;
  /** The likeliest values of choices, best first, by path. */
  likeliest: Record<string, unknown[]>;
  decision?: Required<Pick<Decision, "at" | "stamp">> & Pick<Decision, "by">;
}

/** How far a review is, and where its decisions go. */
export interface ReviewSummary {
  id: string;
  kind: "label" | "batch" | "workflow";
  title: string;
  /** The rows that need a person, and those of them that are decided. */
  total: number;
  done: number;
  /** More rows may come, as a model is still at work. */
  isGrowing: boolean;
  /** The rows that `more` would offer: a batch's other rows, or those outside the sample. */
  more: number;
  /** The file that the batch writes. */
  out?: string;
  labels?: { path: string; random: number; chosen: number };
  /** The random labels that a ceiling takes. */
  needed?: { maxError: number; least: number; advised: number };
  /** What the checked audit rows say. */
  audit?: string;
  /** Why a file is behind the decisions, which are safe in the store. */
  problem?: string;
}

/** Where the rows of a review come from, and where their decisions go. */
export interface Pile {
  refresh(): Promise<void>;
  /** The ids of the undecided rows, in order. With `more`, those that need nobody follow. */
  open(more: boolean): Iterable<string>;
  /** Throws `not_found`. */
  item(id: string): Item;
  /** With no decision, takes one back. Throws `conflict` if it is no longer as `item` has it. */
  decide(item: Item, decision: Decision | undefined, evidence?: EvidenceByPath): Promise<void>;
  summary(): Omit<ReviewSummary, "id">;
  /** The id of a batch's row. */
  idAt?(index: number): string;
  /** Makes sure that `open(true)` has rows to give. */
  findMore?(): Promise<void>;
  /** Brings the files up to date with the decisions. */
  deliver?(): Promise<void>;
  labels?(): Iterable<{ text: string; expected: unknown }>;
}
