import type { Context } from "../../../api.js";
import { sentencesOf, withSections } from "../draft.js";
import { dealEvidence } from "../evidence.js";
import { asManyAsFit, isBadReply, reasonOf, requireSome } from "../limits.js";
import { callsAtOnce, contextOf, type ModelFacts, runsHere } from "../models.js";
import type { Depth } from "../schemas/brief.js";
import type { Knowledge, Outline, ResearchWorker } from "../types.js";
import { type Part, writePart } from "./write-part.js";

/** How many more words a section is to get. */
export type Order = { heading: string; words: number };

/** The writer's parameters in a plan. Without `sections`, all get the same share of `words`. */
type WriterData = { words: number; depth: Depth; sections?: Order[] };

const LEAST_WORDS_A_CALL = 60;
const MOST_WORDS_A_CALL = 450;
/** Tokens for each word of an article: its evidence, its quote and the word itself. */
const TOKENS_A_WORD = 9;
const FIXED_TOKENS = 900;

/** Writes each section from evidence of its own, in parts that fit the model's context. */
export const writer: ResearchWorker = {
  id: "article_writer",
  phase: "writing",
  priority: "high",

  async run(ctx, { context, data, model }) {
    const { brief, outline } = context;
    if (!outline) return {};
    const facts = await ctx.model(model);
    const { draft = { title: outline.title, sections: [] } } = context;

    const job = { brief, outline, model, isSmall: facts.small ?? false };
    const parts = dealtParts(context, outline, data as WriterData, facts);
    const write = (ctx: Context, part: Part) => writePart(ctx, job, part);
    const done = await asManyAsFit(ctx, "sections", parts, write, callsAtOnce(facts));
    if (!done.errors.every(isBadReply)) requireSome(done);

    const written = done.results.filter((result) => result !== undefined);
    const sections = written.map(({ section }) => section);
    const headings = outline.sections.map(({ heading }) => heading);
    return {
      draft: withSections(draft, sections, headings),
      warnings: done.errors.map((error) => `Part of a section was not written. ${reasonOf(error)}`),
      cutShort: done.cutShort,
      writer: facts.id,
      citations_used: sentencesOf(sections).filter(({ citation }) => citation).length,
      removed: written.reduce((sum, { dropped }) => sum + dropped, 0),
    };
  },
};

function dealtParts(knowledge: Knowledge, outline: Outline, data: WriterData, model: ModelFacts) {
  const { brief, draft } = knowledge;
  const share = Math.min(data.words, brief.target_length) / outline.sections.length;
  const orders =
    data.sections ?? outline.sections.map(({ heading }) => ({ heading, words: Math.ceil(share) }));

  const pieces = piecesOf(orders, model).map((piece) => {
    const focus = outline.sections.find(({ heading }) => heading === piece.heading)?.focus;
    const characters = piece.words * evidenceAWord(data.depth, model);
    return { ...piece, about: `${piece.heading} ${focus ?? ""}`, characters };
  });

  const hands = dealEvidence(knowledge, pieces);
  return pieces
    .map(({ heading, words, first }, index): Part => {
      const isBegun = draft?.sections.some((section) => section.heading === heading) ?? false;
      return { heading, words, goesOn: !first || isBegun, evidence: hands[index] ?? [] };
    })
    .filter(({ evidence }) => evidence.length > 0);
}

/** Every section's first part comes before any second one, so that a limit thins all alike. */
function piecesOf(orders: Order[], model: ModelFacts): (Order & { first: boolean })[] {
  const fitting = (contextOf(model) - FIXED_TOKENS) / TOKENS_A_WORD;
  const most = Math.max(LEAST_WORDS_A_CALL, Math.min(MOST_WORDS_A_CALL, fitting));

  return orders
    .flatMap(({ heading, words }) => {
      const count = Math.ceil(words / most);
      return Array.from({ length: count }, (_, place) => {
        return { heading, words: Math.round(words / count), place };
      });
    })
    .sort((a, b) => a.place - b.place)
    .map(({ place, ...piece }) => ({ ...piece, first: place === 0 }));
}

/** In characters. Deeper research gives the writer more to choose from. */
export function evidenceAWord(depth: Depth, model: ModelFacts): number {
  return runsHere(model) ? 9 : { light: 11, standard: 14, deep: 17 }[depth];
}
