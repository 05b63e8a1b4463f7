import { z } from "zod";
import { oneLine } from "../../one-line.js";
import { excerpt } from "../check/excerpt.js";
import { addsNothing } from "../check/quotes.js";
import { dealEvidence } from "../evidence.js";
import { contextOf, runsHere } from "../models.js";
import type { Brief } from "../schemas/brief.js";
import { coverage, shorten, terms } from "../text/words.js";
import type { Outline, ResearchWorker } from "../types.js";
import { commission, FORMS, Phrase, sectionCount, showPassages, UNTRUSTED } from "./prompts.js";

const GLIMPSE = 250;

/** Outlines the text from glimpses of the best passages on each sub-topic. */
export const synthesizer: ResearchWorker = {
  id: "content_synthesizer",
  phase: "analysis",

  async run(ctx, { context, data, model }) {
    const { brief, sources } = context;
    const facts = await ctx.model(model);
    const count = sectionCount(brief);
    const subjects = [brief.topic, ...((data.sub_topics as string[] | undefined) ?? [])];
    const glimpses = Math.min(runsHere(facts) ? 6 : 40, Math.floor((contextOf(facts) - 900) / 130));
    const needs = Array.from({ length: glimpses }, (_, index) => {
      return { about: subjects[index % subjects.length] as string, characters: 1 };
    });
    const evidence = dealEvidence(context, needs).flat();
    const everySubject = subjects.join(" ");

    const reply = await ctx.ask({
      name: "outline",
      identity: evidence.map(({ passage }) => passage.text),
      model,
      instructions: `You outline a text from what its sources say. ${UNTRUSTED}`,
      prompt: [
        showPassages(evidence, (text) => excerpt(text, everySubject, GLIMPSE)),
        `Outline ${commission(brief)} ${FORMS[brief.content_type].shape}`,
        ...(brief.key_points.length > 0 ? [`It must cover: ${brief.key_points.join("; ")}.`] : []),
        `Give a title and ${count} sections, each on something else that the passages cover. ` +
          "A section has a short heading, and as its focus a few keywords from the passages.",
      ].join("\n\n"),
      output: z.object({
        title: Phrase.min(1),
        sections: z
          .array(z.object({ heading: Phrase.min(1), focus: Phrase }))
          .min(1)
          .max(runsHere(facts) ? count : count + 2),
      }),
      attempts: 2,
    });

    // Titles and headings carry no citation, so they may bring no number of their own.
    const texts = sources.flatMap(({ title, passages }) => [title, ...passages.map((p) => p.text)]);
    const known = [brief.topic, ...brief.key_points, ...texts].join("\n");
    const isSafe = (text: string) => !/\d/.test(text) || addsNothing(text.toLowerCase(), known);

    const sections = reply.sections
      .map(({ heading, focus }) => ({ heading: headingText(heading), focus }))
      .filter(({ heading }) => heading !== "" && isSafe(heading));
    const title = isSafe(reply.title) ? headingText(reply.title) : "";
    const outline = outlineOf(brief, sections, title);
    return { outline, themes: outline.sections.map(({ heading }) => heading) };
  },
};

function headingText(text: string): string {
  return shorten(oneLine(text).replace(/^(#+|\d+[.)]) +|[.:]$/g, ""), 150);
}

/** Makes an outline whole: it has a title, no heading twice, and a place for each key point. */
export function outlineOf(brief: Brief, given: Outline["sections"], title = ""): Outline {
  const planned = new Set(
    terms(given.map(({ heading, focus }) => `${heading} ${focus}`).join(" ")),
  );
  const added = brief.key_points
    .filter((point) => coverage(terms(point), planned) < 0.6)
    .map((point) => ({ heading: capitalised(point), focus: point }));

  const byHeading = new Map([...given, ...added].map((one) => [one.heading.toLowerCase(), one]));
  const sections = [...byHeading.values()];
  return {
    title: title || capitalised(brief.topic),
    sections: sections.length > 0 ? sections : [{ heading: "Overview", focus: brief.topic }],
  };
}

export function capitalised(text: string): string {
  return headingText(text).replace(/^\p{Ll}(?!\p{L}*\p{Lu})/u, (letter) => letter.toUpperCase());
}
