import { z } from "zod";
import type { Context, ModelSpec } from "../../../api.js";
import { messageOf } from "../../../kit.js";
import { oneLine } from "../../one-line.js";
import { ENTAILMENT_MODEL, judgeByEntailment, loadEntailment } from "../check/entailment.js";
import { excerpt } from "../check/excerpt.js";
import {
  type Claim,
  certainByCode,
  type Finding,
  judge,
  judgeByCode,
  SHORT_EXCERPT,
} from "../check/judge.js";
import { mapSentences, proseOf, sentencesOf } from "../draft.js";
import { type Evidence, evidenceById } from "../library.js";
import { asManyAsFit, requireSome } from "../limits.js";
import { callsAtOnce } from "../models.js";
import type { Sentence } from "../schemas/output.js";
import type { Draft, ResearchWorker, StoredSource } from "../types.js";
import { OneSentence, showPassages, UNTRUSTED } from "./prompts.js";

interface Case {
  sentence: Sentence;
  evidence: Evidence;
  finding?: Finding;
  /** A new wording that has passed. */
  rewritten?: { text: string; finding: Finding };
}

/**
 * Judges each cited sentence against its passage. One that fails is rewritten once. If that fails
 * too, it is removed where code has found it wrong, and otherwise only marked.
 */
export function factChecker(judgeModel: ModelSpec | undefined): ResearchWorker {
  return {
    id: "fact_checker",
    phase: "quality",
    priority: "high",

    async run(ctx, { context: { draft, sources }, data, model }) {
      if (!draft) return {};
      const facts = await ctx.model(judgeModel ?? model);
      const atOnce = callsAtOnce(facts);

      function judgeAll(claims: Claim[]) {
        if (data.entailment) return asManyAsFit(ctx, "judge", claims, judgeByEntailment, 1);
        const how = { model: judgeModel ?? model, facts };
        return asManyAsFit(ctx, "judge", claims, (ctx, claim) => judge(ctx, claim, how), atOnce);
      }

      const cases = openCases(draft, sources, data.entailment ? certainByCode : judgeByCode);
      const open = cases.filter(({ finding }) => !finding);
      // The text is paid for by now, so it is handed over as unchecked.
      const fault = data.entailment && open.length > 0 && (await loadEntailment(ctx));
      if (fault) return { warnings: [`The fact checker could not be loaded. ${fault}`] };

      const judged = await judgeAll(open.map(claimOf));
      requireSome(judged);
      for (const [index, one] of open.entries()) one.finding = judged.results[index];

      // All rewrites come before their verdicts, since a local model rereads whenever the task changes.
      const failed = cases.filter(({ finding }) => finding && !holds(finding));
      const reword = (ctx: Context, one: Case) => rewrite(ctx, one, model);
      const rewrites = await asManyAsFit(ctx, "rewrite", failed, reword, atOnce);
      const retrials = failed.flatMap((one, index) => {
        const text = rewrites.results[index];
        return text && text !== one.sentence.text ? { one, claim: { ...claimOf(one), text } } : [];
      });

      const again = await judgeAll(retrials.map(({ claim }) => claim));
      for (const [index, { one, claim }] of retrials.entries()) {
        const finding = again.results[index];
        if (finding && holds(finding)) one.rewritten = { text: claim.text, finding };
      }

      const verified = cases.filter(
        (one) => (one.rewritten ?? one).finding?.verdict === "supported",
      );
      const [error] = [...judged.errors, ...rewrites.errors, ...again.errors].map(messageOf);
      return {
        draft: withFindings(draft, cases),
        warnings: error ? [`Not every sentence could be checked: ${error}`] : [],
        cutShort: judged.cutShort || rewrites.cutShort || again.cutShort,
        ...(judged.results.some(Boolean) && {
          judge: data.entailment ? ENTAILMENT_MODEL : facts.id,
        }),
        verified_claims: verified.length,
        unverified_claims: cases.length - verified.length,
        accuracy_score: cases.length > 0 ? verified.length / cases.length : null,
        rewritten: cases.filter(({ rewritten }) => rewritten).length,
        removed: cases.filter((one) => !one.rewritten && one.finding?.verdict === "wrong").length,
      };
    },
  };
}

/** Numbers and names are checked even where the fact checker is off or ran out of budget. */
export function checkedByCode(draft: Draft, sources: StoredSource[]): Draft {
  return withFindings(draft, openCases(draft, sources, judgeByCode));
}

function openCases(draft: Draft, sources: StoredSource[], byCode: typeof judgeByCode): Case[] {
  const byId = evidenceById(sources);
  const prose = new Set(sentencesOf(proseOf(draft.sections)));

  return sentencesOf(draft.sections).flatMap((sentence): Case[] => {
    const evidence = byId.get(sentence.citation?.passage_id ?? "");
    if (!evidence || sentence.verdict !== "unchecked") return [];

    const isCode = !prose.has(sentence) && sentence.text === sentence.citation?.quote;
    const finding = isCode
      ? { verdict: "supported" as const }
      : byCode(claimOf({ sentence, evidence }));
    return [{ sentence, evidence, finding }];
  });
}

function holds({ verdict }: Finding): boolean {
  return verdict === "supported" || verdict === "unsure";
}

function claimOf({ sentence, evidence: { passage, source } }: Case): Claim {
  const { title, authors = [], publisher, date } = source;
  const about = [title, ...authors, publisher, /\d{4}/.exec(date ?? "")?.[0]].join("\n");
  return { text: sentence.text, passage: passage.text, about };
}

async function rewrite(ctx: Context, { sentence, evidence }: Case, model?: ModelSpec) {
  const quote = sentence.citation?.quote ?? "";
  const reply = await ctx.ask({
    name: "rewrite",
    identity: [sentence.text, evidence.passage.text],
    model,
    instructions: `You correct a sentence, so that it says only what its passage says. ${UNTRUSTED}`,
    prompt:
      `${showPassages([evidence], (text) => excerpt(text, quote, SHORT_EXCERPT))}\n\n` +
      `This sentence goes beyond the passage: ${JSON.stringify(sentence.text)}\n` +
      "Write one correct sentence in its place.",
    output: z.object({ sentence: OneSentence }),
    attempts: 1,
  });
  return oneLine(reply.sentence);
}

function withFindings(draft: Draft, cases: Case[]): Draft {
  const bySentence = new Map(cases.map((one) => [one.sentence, one]));

  return mapSentences(draft, (sentence) => {
    const one = bySentence.get(sentence);
    const { text, finding } = one?.rewritten ?? { text: sentence.text, finding: one?.finding };
    if (!finding) return sentence;
    if (finding.verdict === "supported") return { ...sentence, text, verdict: "supported" };
    if (finding.verdict === "wrong") return undefined;
    return { ...sentence, text, verdict: finding.verdict, doubt: finding.reason };
  });
}
