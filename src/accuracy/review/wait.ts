import { basename, resolve } from "node:path";
import {
  type Check,
  type Context,
  type Engine,
  type Infer,
  RunError,
  type Schema,
} from "../../api.js";
import { type Decision, plainJson, readBatch } from "../../batch/index.js";
import { checkOptions, compile, invalidInput, nestSchema, shortHash } from "../../kit.js";
import { formOf } from "./form.js";
import type { Log } from "./log.js";
import { problemsInCode } from "./own-code.js";
import { reasonOf } from "./reason.js";
import { sourceOf } from "./source.js";
import type { Item, Pile, Question } from "./types.js";

/** The name of the waits that the review screen answers. */
export const REVIEW_WAIT = "review";

export interface ReviewRequest<S extends Schema> extends Omit<Question, "schema" | "checks"> {
  /** What the person reads: a text or a row. */
  input?: unknown;
  /** Or the path of a document. */
  file?: string;
  output: S;
  suggestion?: unknown;
  /** As for an ask. The person sees a complaint, and may overrule it. */
  checks?: Check<Infer<S>>[];
}

type Waited = Pick<Item, "input" | "file" | "suggestion" | "problems" | "question">;

/**
 * Pauses a workflow until a person has decided on one value in the review screen, under `serve`
 * or `surety review RUN`. While it waits, the run needs no process.
 *
 * @example
 * import { askReview } from "surety/accuracy";
 * const output = z.object({ total: z.number() });
 * workflow({ name: "pay", input: z.string(), async run(ctx, text) {
 *   const suggestion = await ctx.ask({ prompt: text, output });
 *   return (await askReview(ctx, { input: text, output, suggestion })).output.total;
 * } });
 */
export async function askReview<S extends Schema>(
  ctx: Context,
  request: ReviewRequest<S>,
): Promise<{ output: Infer<S>; by?: string; at?: number }> {
  checkOptions("askReview()", request, {
    ...({ input: true, file: true, output: true, suggestion: true } as const),
    ...({ prompt: true, checks: true, quoted: true } as const),
  });
  const { input = null, file, output, suggestion, checks = [], ...asked } = request;
  const schema = compile(output);
  const rules = checks.filter((check) => typeof check === "string");
  const code = { output, checks: checks.filter((check) => typeof check !== "string") };
  const question = { ...asked, checks: rules, schema: schema.json };
  const row = { input, file: file && resolve(file), question };

  const text = code.checks.length > 0 ? await ctx.step("read for review", null, textOf(row)) : "";
  const problemsOf = (value: unknown) => problemsInCode(value, code, text, ctx);
  const $defs = {};
  const properties = { output: nestSchema(schema.json, "Output", $defs) };

  // Only the run has the code, so a value that fails in it goes back to the person.
  let shown = suggestion === undefined ? undefined : plainJson(suggestion);
  let problems = suggestion === undefined ? [] : await problemsOf(shown);
  for (;;) {
    const waited: Waited = { ...row, suggestion: shown, ...(problems.length > 0 && { problems }) };
    const {
      output: value,
      by,
      at,
    } = (await ctx.wait({
      name: REVIEW_WAIT,
      input: plainJson(waited),
      output: { type: "object", properties, required: ["output"], $defs },
    })) as Decision;

    const isAsShown = shown !== undefined && shortHash(value) === shortHash(shown);
    if (!isAsShown) [shown, problems] = [value, await problemsOf(value)];
    if (!isAsShown && problems.length > 0) continue;

    // Sent again as it was shown, a value overrules the checks, but never the schema.
    const result = await schema.validate(value);
    if (result.ok) return { output: result.value as Infer<S>, by, at };
  }
}

function textOf(row: Waited): () => Promise<string> {
  return async () => (await sourceOf(row)).shown.text;
}

/**
 * Pauses a workflow until a stored batch has ended, and people have decided on all its doubtful,
 * failed and audit rows. Then `readBatch` gives the rows with their decisions.
 *
 * @example
 * import { waitForReview } from "surety/accuracy";
 * workflow({ name: "book", run: (ctx) => waitForReview(ctx, engine, "invoices") });
 */
export function waitForReview(
  ctx: Context,
  engine: Engine,
  batch: string,
  options: { everySeconds?: number } = {},
): Promise<{ reviewed: number }> {
  checkOptions("waitForReview()", options, { everySeconds: true });

  async function look(): Promise<{ reviewed: number } | undefined> {
    const { status } = await engine.get(batch);
    if (status === "queued" || status === "running") return undefined;
    const stored = await readBatch(engine, batch);
    if (!stored) throw invalidInput(`The run ${batch} is not a batch.`);

    const form = formOf(stored.heading.schema ?? {});
    let reviewed = 0;
    for (const row of stored.rows) {
      if (row.decision) reviewed++;
      else if (reasonOf(row, form) !== "other") return undefined;
    }
    return { reviewed };
  }
  return ctx.wait({ name: "batch review", input: { batch }, look, ...options });
}

/** The values that a workflow has asked people about. */
export function waitPile(engine: Engine, id: string, log: Log): Pile {
  const decisions = new Map<string, Decision>();
  log.onNote(({ decided, decision }) => {
    if (decided) decisions.set(decided as string, decision as Decision);
  });

  // Those that were answered stay known, for a request that comes twice.
  const known = new Map<string, Waited>();
  let open: string[] = [];
  let isGrowing = false;

  return {
    async refresh() {
      const { waits = [] } = await engine.waiting(id);
      const own = waits.filter(({ name, input }) => name === REVIEW_WAIT && Object(input).question);
      for (const wait of own) known.set(wait.id, wait.input as Waited);
      open = own.map((wait) => wait.id);
      isGrowing = ["queued", "running"].includes((await engine.get(id)).status);
    },

    open: () => open,

    item(wait) {
      const waited = known.get(wait);
      const decision = decisions.get(wait);
      if (!waited && !decision) throw new RunError("not_found", "The run does not wait for this.");
      const name = waited?.file ? basename(waited.file) : "Asked by the workflow";
      const unknown = { input: null, question: { schema: {} } };
      return { ...(waited ?? unknown), id: wait, name, reason: "asked", decision };
    },

    decide: (item, decision) =>
      log.write(async () => {
        if (!decision || item.decision) {
          throw new RunError("conflict", "The workflow has its answer, which cannot be changed.");
        }
        await engine.answer(id, item.id, decision);
        return { decided: item.id, decision };
      }),

    summary() {
      const done = decisions.size;
      const total = done + open.filter((wait) => !decisions.has(wait)).length;
      return { kind: "workflow", title: id, total, done, isGrowing, more: 0 };
    },
  };
}
