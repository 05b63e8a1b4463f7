import type { StepView } from "../../journal/fold.js";
import { counted } from "../format.js";

export interface Row {
  step: StepView;
  title: string;
  depth: number;
  /** Undefined for a step with nothing inside. */
  expanded?: boolean;
}

export interface RowFilter {
  text: string;
  problemsOnly: boolean;
}

export function titleOf({ kind, name }: StepView): string {
  if (kind === "item") return `[${name.slice(0, 6)}]`;
  return kind === "model" ? `Call ${turnOf({ name })}` : name;
}

export function turnOf({ name }: Pick<StepView, "name">): number {
  return Number(/\d+$/.exec(name));
}

/** What did not go smoothly, in a word or two. */
export function flagOf({ ended, retries }: StepView): string | undefined {
  if (ended?.error) return ended.error.code;

  const attempts = ended?.report?.attempts ?? [];
  const rejected = attempts.filter((attempt) => attempt.rejected).length;
  if (rejected > 0) return `${rejected} rejected`;

  const repairs = attempts.flatMap((attempt) => attempt.repairs ?? []).length;
  if (repairs > 0) return counted(repairs, "repair");
  return retries.length > 0 ? "retried" : undefined;
}

/** An ask's calls are its attempts, which its own panel shows. */
function childrenOf(step: StepView): StepView[] {
  return step.kind === "ask"
    ? step.children.filter((child) => child.kind !== "model")
    : step.children;
}

/** The tree as a flat list. A filter keeps the steps that match, and those around them. */
export function rowsOf(root: StepView, collapsed: Set<string>, filter: RowFilter): Row[] {
  const rows: Row[] = [];
  const text = filter.text.trim().toLowerCase();
  const filters = text !== "" || filter.problemsOnly;

  function matches({ step, title }: Row): boolean {
    if (filter.problemsOnly && !flagOf(step) && step.status !== "stopped") return false;
    return title.toLowerCase().includes(text);
  }

  function visit(given: StepView, depth: number): void {
    // An item that is a single step needs no row of its own.
    const only = given.kind === "item" && given.children.length === 1 && given.children[0];
    const step = only || given;
    const title = only ? `${titleOf(given)} ${titleOf(step)}` : titleOf(step);

    const children = childrenOf(step);
    const expanded = children.length > 0 ? !collapsed.has(step.key) : undefined;
    const row = { step, title, depth, expanded };
    const length = rows.push(row);

    if (expanded || filters) for (const child of children) visit(child, depth + 1);
    if (filters && rows.length === length && !matches(row)) rows.pop();
    else if (!expanded) rows.length = length;
  }

  visit(root, 0);
  return rows;
}
