import type { Schema } from "../../api.js";
import type { Comparison } from "../score/comparison.js";

/** An input with its right answer. */
export interface Label {
  /** Its line in the file, or its place in the list, from 1. */
  line: number;
  id?: string | number;
  /** The same for the same input in any file. A repeated input's ends in `~2`, `~3` and so on. */
  key: string;
  /** As it is written. */
  input: unknown;
  /** A field that is left out is not scored. Null means that the right answer is nothing. */
  expected: unknown;
  /** It was not drawn at random, so it may teach but never counts in a score. */
  chosen?: true;
  /** The document that its input `file` names, as a path from the working folder. */
  file?: string;
  /** What else its line holds, such as who labelled it. */
  other?: Record<string, unknown>;
}

/** A label as a program gives it, or as a line of JSONL holds it. */
export interface LabelInput {
  id?: string | number;
  input: unknown;
  expected: unknown;
  chosen?: boolean;
}

/** Checked labels, as `readLabels` gives them. */
export interface Labels {
  path?: string;
  rows: Label[];
  /** The names of the inputs. Empty where each input is one text. */
  columns: string[];
  /** Set where the inputs are the cells of a table, and so all text. */
  table?: { separator?: string };
  /** What the user should know about how the file was read. */
  warnings: string[];
}

/** What it takes to tell the answers in a labels file from its inputs, and to check them. */
export interface LabelOptions {
  /** That of the answers. Without it, a table needs a column named `expected`. */
  schema?: Schema;
  /** Each row must have what its `{names}` stand for. */
  prompt?: string;
  /** Other columns that are known to be input. */
  inputs?: string[];
  compare?: Record<string, Comparison>;
  /** Of a workbook, by name. */
  sheet?: string;
}

/** A row as it was read, before it is checked. */
export type Draft = Omit<Label, "key" | "file">;

/** A file's rows before they are checked, with those that have no answer yet. */
export interface Drafts {
  rows: Draft[];
  unlabelled: Draft[];
  warnings: string[];
  /** It is a batch's output, whose paths start at the folder where the batch ran. */
  isBatch: boolean;
}

/** Notes what is wrong with a line, so that all faults are told at once. */
export type Complain = (line: number, message: string) => void;
