import { resolve } from "node:path";
import { type Engine, RunError } from "../../api.js";
import { checkOutFile, readBatch } from "../../batch/index.js";
import { renderPage } from "../../documents/index.js";
import {
  checkOptions,
  describeIssues,
  invalidInput,
  partsMark,
  shortHash,
  sumRule,
} from "../../kit.js";
import { batchPile } from "./batch-pile.js";
import { checkDraft } from "./check.js";
import { formOf, withNulls } from "./form.js";
import { Holds, overtaken } from "./holds.js";
import { doubtsOf, guesser } from "./likeliest.js";
import { Log } from "./log.js";
import { ownCodeOf, problemsInCode, type ReviewTarget } from "./own-code.js";
import type { Review } from "./review-types.js";
import { LABELLING } from "./sample.js";
import { samplePile } from "./sample-pile.js";
import { type Source, sourceOf } from "./source.js";
import type { Checked, Item, Pile } from "./types.js";
import { waitPile } from "./wait.js";

const SOURCES_KEPT = 24;
const PAGE_PIXELS = 1800;
/** The output is written whole, so the larger it is, the longer decisions gather for it. */
const DELIVER_AFTER_MS = 250;
const DELIVER_SHARE = 0.1;

/** The options of `openReview`. */
export interface ReviewOptions {
  /** Where a batch's decisions go as labels, from now on. */
  labels?: string;
  /** What the batch was made of. Its checks and refinements then run on each correction. */
  target?: ReviewTarget;
}

/**
 * Opens a labelling, a batch or a waiting workflow for people to decide on its rows. This is what
 * the page works through. Any number of processes may have it open at once.
 *
 * @example
 * import { openReview } from "surety/accuracy";
 * const review = await openReview(engine, "moods", { labels: "labels.jsonl" });
 * const { rows } = await review.take({ seat: "script", count: 1 });
 * for (const row of rows) await review.decide(row, { value: { mood: "good" }, by: "Ana" });
 * await review.close();
 */
export async function openReview(
  engine: Engine,
  id: string,
  options: ReviewOptions = {},
): Promise<Review> {
  checkOptions("openReview()", options, { labels: true, target: true });
  const { log, pile } = await pileOf(engine, id);
  const holds = new Holds(log);
  const guess = guesser(pile);
  const codeFor = ownCodeOf(options.target);
  const sources = new Map<string, Promise<Source>>();

  async function refresh(): Promise<void> {
    await log.read();
    await pile.refresh();
  }
  const summary = () => ({ id, ...pile.summary() });

  function source(item: Item): Promise<Source> {
    const found = sources.get(item.id) ?? sourceOf(item);
    sources.delete(item.id);
    sources.set(item.id, found);
    for (const old of [...sources.keys()].slice(0, -SOURCES_KEPT)) sources.delete(old);
    return found;
  }

  async function check(item: Item, draft: unknown): Promise<Checked> {
    const { question, problems = [], suggestion } = item;
    const code = codeFor(question.schema);
    function more(value: unknown, text: string) {
      if (code) return problemsInCode(value, code, text);
      return problems.length > 0 && shortHash(value) === shortHash(suggestion) ? problems : [];
    }
    return checkDraft(draft, formOf(question.schema), question, (await source(item)).read, more);
  }

  let timer: NodeJS.Timeout | undefined;
  let delivering = Promise.resolve();
  let deliveryMs = 0;
  function deliver(): Promise<void> {
    clearTimeout(timer);
    timer = undefined;
    delivering = delivering
      .catch(() => {})
      .then(async () => {
        const began = Date.now();
        await pile.deliver?.();
        deliveryMs = Date.now() - began;
      });
    return delivering;
  }
  function deliverSoon(): void {
    // What fails here is tried again with the next request, and on closing.
    const wait = Math.max(DELIVER_AFTER_MS, deliveryMs / DELIVER_SHARE);
    timer ??= setTimeout(() => deliver().catch(() => {}), wait).unref();
  }

  await refresh();
  if (options.labels !== undefined) {
    if (summary().kind !== "batch")
      throw invalidInput(`The run ${id} is no batch, so it takes no labels file.`);
    checkOutFile(options.labels, [summary().out ?? []].flat());
    const labels = resolve(options.labels);
    if (labels !== resolve(summary().labels?.path ?? "")) await log.write(() => ({ labels }));
    await refresh();
  }

  return {
    summary: () => refresh().then(summary),

    async take({ seat, count, keep = [], skip = [], was, more = false, index }) {
      if (more && count > 0) await refresh().then(pile.findMore);
      const [rows, lost]: [string[], string[]] = [[], []];

      async function choose(taken: Set<string>): Promise<string[]> {
        await pile.refresh();
        lost.push(...keep.filter((row) => taken.has(row)));
        const wanted = index === undefined ? undefined : pile.idAt?.(index);
        if (wanted && taken.has(wanted))
          throw new RunError("conflict", "Someone else has this row open.");
        if (wanted) rows.push(wanted);

        const unwanted = new Set([...taken, ...keep, ...skip, ...rows]);
        for (const row of pile.open(more)) {
          if (rows.length >= count) break;
          if (!unwanted.has(row)) rows.push(row);
        }
        return [...keep.filter((row) => !taken.has(row)), ...rows];
      }
      await holds.set(seat, choose, was);
      deliverSoon();
      return { rows, lost, summary: summary() };
    },

    async row(rowId) {
      const item = pile.item(rowId);
      const { name, reason, by, confidence, decision, question } = item;
      const { shown, warnings } = await source(item);
      const { prompt, schema, checks = [], quoted = [] } = question;
      const rules = checks.filter((rule) => !sumRule(rule, schema));
      const hasCode = codeFor(item.question.schema) !== undefined || item.problems !== undefined;
      const form = formOf(schema);
      const start = decision ? decision.output : item.suggestion;
      return {
        ...{ id: rowId, name, reason, by, confidence, prompt, form, rules, shown },
        hasChecks: checks.length > rules.length || quoted.length > 0 || hasCode,
        warnings: [...new Set([...(item.warnings ?? []), ...warnings])],
        start: start === undefined ? undefined : await check(item, start),
        doubts: doubtsOf(item),
        likeliest: await guess(item, shown.text),
        decision: decision && { by: decision.by, at: decision.at, stamp: stampOf(item) as string },
      };
    },

    async page(rowId, which) {
      const { file } = pile.item(rowId);
      if (file === undefined) throw new RunError("not_found", "This row has no document.");
      return renderPage(file, { ...which, size: PAGE_PIXELS });
    },

    check: async (rowId, value) => check(pile.item(rowId), value),

    async decide(rowId, { value, by, stamp, replacing, anyway, seat }) {
      await refresh();
      const item = pile.item(rowId);
      const known = stampOf(item);
      if (value === undefined ? known === undefined : stamp && stamp === known) return summary();
      if (known !== undefined && known !== replacing) {
        // A kill can come between a label and the note of its stamp.
        const labelOf = (one: unknown) => shortHash(withNulls(formOf(item.question.schema), one));
        if (value !== undefined && labelOf(value) === labelOf(item.decision?.output))
          return summary();
        throw overtaken(item.decision);
      }

      if (value === undefined) {
        if (seat) await holds.set(seat, async () => [...holds.of(seat), rowId]);
        await pile.decide(item, undefined);
      } else {
        const { value: output, problems, evidence } = await check(item, value);
        const errors = problems.flatMap(({ canStand, ...problem }) =>
          canStand && anyway ? [] : { ...problem, rule: "check" },
        );
        if (errors.length > 0) {
          throw new RunError("invalid_input", describeIssues(errors), { details: { errors } });
        }
        await pile.decide(item, { output, by, stamp, at: Date.now() }, evidence);
      }
      await refresh();
      deliverSoon();
      return summary();
    },

    close: () => refresh().then(deliver),
  };
}

async function pileOf(engine: Engine, id: string): Promise<{ log: Log; pile: Pile }> {
  const { runnable } = await engine.started(id);
  if (runnable === LABELLING) {
    const log = new Log(engine, { id, name: LABELLING });
    return { log, pile: samplePile(engine, log) };
  }

  const run = { id: `${id.slice(0, 180)}.review`, name: "review-log", fingerprint: partsMark(id) };
  const log = new Log(engine, run);
  const stored = await readBatch(engine, id);
  return {
    log,
    pile: stored ? await batchPile(engine, id, stored, log) : waitPile(engine, id, log),
  };
}

function stampOf({ decision }: Item): string | undefined {
  return decision && (decision.stamp ?? String(decision.at));
}
