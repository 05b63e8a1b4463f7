import { isRunError, type RunError } from "../../core/base/errors.js";
import { scopeOf } from "../../core/steps/scope.js";
import type { OpenStep } from "../../core/steps/step.js";
import type { Context } from "../../core/steps/types.js";
import { textIn } from "../../reply/evidence/find.js";
import { quotesInput } from "../../reply/quoted.js";
import { issuesOf, judge } from "../contract.js";
import { withExampleTurns } from "../examples.js";
import type { Accepted, Job } from "../loop.js";
import { isFile, openingMessages } from "../prompt.js";
import type { Dialogue } from "../protocol.js";
import { secondsIn, warn } from "../record.js";
import { promptWith } from "./material.js";
import { merge } from "./merge.js";
import { outlineOf, partSchema } from "./outline.js";
import { type Part, sizeOf } from "./parts.js";
import { type PartJob, readParts } from "./read-parts.js";
import { settleDisputes } from "./settle.js";
import type { Asked } from "./split.js";

/** Leaves room for the question, the reply and a re-ask, at three characters to a token. */
const CHARS_PER_CONTEXT_TOKEN = 1;
const TEXT = { type: "string" };

interface Split {
  open: OpenStep;
  job: Job;
  asked: Asked;
  whole: Part;
  dialogue: Dialogue;
}

export async function answerInParts(
  ctx: Context,
  split: Split,
  known: number | undefined,
): Promise<Accepted | RunError> {
  const { open, job, asked, whole, dialogue } = split;
  const { contract, maxOutputTokens, temperature } = job;
  const { report } = dialogue;
  const how = partJob(split);

  // The size is recorded, so that a resume with another model or cap finds the same parts.
  const size = await ctx.step("size of a part", null, async () => {
    const { contextTokens = Number.POSITIVE_INFINITY } = (await dialogue.turns.model()).abilities;
    return (
      known ?? Math.ceil(Math.min(sizeOf(whole) * 0.55, contextTokens * CHARS_PER_CONTEXT_TOKEN))
    );
  });

  // A resume that grants new attempts reads anew. The steps of each round have keys of their own.
  for (;;) {
    const answers = await readParts(ctx, how, whole, size);
    const merged = merge(how.outline, answers);
    const verdict = await settleDisputes(ctx, merged, {
      ...contract.judgedBy,
      maxOutputTokens,
      temperature,
      instructions: asked.instructions,
      attempts: contract.attempts,
      question: promptWith(asked.material, []).filter((item) => typeof item === "string"),
      root: contract.schema?.json ?? TEXT,
      text: whole.map(({ source }) => textIn(source)).join("\n\n"),
    }).then((value) => {
      const turn = {
        text: typeof value === "string" ? value : JSON.stringify(value),
        finish: "stop",
        cap: 0,
        model: report.model,
      } as const;
      return judge(contract, { value }, turn, { ...dialogue, scope: scopeOf(ctx) });
    }, unsettled);

    report.model = answers[0]?.model ?? report.model;
    if (!verdict.ok) {
      report.attempts.push({
        turn: dialogue.turn,
        rejected: { code: verdict.error.code, issues: issuesOf(verdict.error) },
      });
      if (open.freshStarts-- <= 0) {
        open.ended.report = report;
        return verdict.error;
      }
      continue;
    }

    const unread = whole.flatMap(({ source }) =>
      typeof source === "string" ? [] : source.warnings,
    );
    warn(ctx, report, [...unread, ...merged.warnings]);
    report.facts = { ...report.facts, parts: answers.length };
    report.attempts.push({ turn: dialogue.turn });
    open.ended.report = { ...report, seconds: secondsIn(open.scope) };
    return {
      json: verdict.json,
      value: verdict.value,
      reply: JSON.stringify(verdict.json),
      dialogue,
    };
  }
}

/** A disagreement that stays open fails as a check does. */
function unsettled(error: unknown): { ok: false; error: RunError } {
  if (!isRunError(error) || error.code !== "check" || error.step) throw error;
  return { ok: false, error };
}

function partJob({ open, job, asked, whole }: Split): PartJob {
  const { schema, checks } = job.contract;
  const outline = outlineOf(schema?.json ?? TEXT);
  return {
    name: asked.name,
    job,
    whole,
    outline,
    // A quote can be judged within its part. All other checks wait for the whole answer.
    contract: {
      ...job.contract,
      schema: schema && partSchema(schema, outline),
      checks: checks.filter(quotesInput),
    },
    async messagesFor(texts, isFirst) {
      // What a picture lists would otherwise come back from every part.
      const items = promptWith(asked.material, texts).filter((item) => isFirst || !isFile(item));
      const messages = await openingMessages(open.scope, asked.instructions, items);
      return withExampleTurns(messages, asked.examples, schema !== undefined);
    },
  };
}
