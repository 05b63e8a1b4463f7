import type { FilePart } from "../api.js";
import { compile, shortHash } from "../kit.js";
import { firstItems, readItems, type Source } from "./input/items.js";
import type { InputRows } from "./input/rows.js";
import { documentAt, placeholdersOf } from "./input/template.js";
import { type Layout, layoutOf } from "./output/layout.js";
import { type PromptTask, promptTask } from "./prompt-task.js";
import { requiredColumns, runnableTask } from "./runnable-task.js";
import { answerSchema, type Task } from "./task.js";
import type { Asked, BatchOptions, BatchRunnable, PromptTarget } from "./types.js";

export type Target = PromptTarget<never> | BatchRunnable;

/** A batch with its items read and checked. To make one sends and writes nothing. */
export type Plan = {
  /** That of its runs' workflow. */
  name: string;
  source: Source<unknown>;
  options: BatchOptions<never>;
  items: InputRows;
  /** How many there are without a limit, as far as that is known. */
  available: number;
  layout: Layout;
  /** A hash of what is asked of every item, as far as that is not code. */
  question: string;
  /** The documents that every item gets. Where none are given, those on record are used. */
  shared?: FilePart[];
} & (
  | { kind: "prompt"; target: PromptTarget<never>; task: PromptTask }
  | { kind: "runnable"; target: BatchRunnable; task: Task }
);

export function nameOf(target: Target): string {
  return "invoke" in target ? `${target.name}-each` : "ask-each";
}

export function askedOf(target: Target): Asked | undefined {
  const isRule = (check: unknown): check is string => typeof check === "string";
  if ("invoke" in target) {
    const checks = target.outputChecks?.filter(isRule);
    return target.inBatch?.asked ?? (checks && { checks });
  }
  const prompt = typeof target.prompt === "string" ? target.prompt : undefined;
  return { prompt, checks: target.checks?.filter(isRule), quoted: target.quoted };
}

export async function planOf(
  target: Target,
  source: Source<unknown>,
  options: BatchOptions<never>,
): Promise<Plan> {
  const schema = answerSchema(target);
  const output = layoutOf(options, schema && compile(schema).json);
  const named = (prompt: unknown) => (typeof prompt === "string" ? placeholdersOf(prompt) : []);
  const wanted = "invoke" in target ? requiredColumns(target) : named(target.prompt);
  const all = await readItems(source, wanted, options);
  // The task knows every row, so that a limit does not change how a column is read.
  const items = firstItems(all, options.limit);

  const layout = { ...output, files: items.kind === "files" };
  const plan = { name: nameOf(target), source, options, items, available: all.length, layout };
  if ("invoke" in target) {
    const task = runnableTask(target, all, options);
    return { ...plan, question: shortHash(output.schema), kind: "runnable", target, task };
  }

  const shared = target.files?.map((file) => (typeof file === "string" ? documentAt(file) : file));
  const asked = options.evidence ? { ...target, evidence: true } : target;
  const { prompt, instructions, examples } = target;
  const question = shortHash([output.schema, prompt, instructions, examples, shared]);
  const task = promptTask(asked, all, options);
  return { ...plan, question, shared, kind: "prompt", target: asked, task };
}
