import { z } from "zod";
import type { Context, ModelSpec } from "../../../api.js";
import { oneLine } from "../../one-line.js";
import type { Brief } from "../schemas/brief.js";
import { shorten } from "../text/words.js";
import { commission, Phrase } from "../workers/prompts.js";

/** One side of the topic, and how to search for it. */
export interface Angle {
  subject: string;
  query: string;
}

const ANGLES = { light: 2, standard: 4, deep: 7 };

/** AutoResearch's rule, with a tenth more or less for depth. */
export function complexity(brief: Brief): number {
  const tenths =
    5 +
    Number(brief.topic.length > 50) +
    Number(brief.key_points.length > 0) +
    Number(brief.preferred_sources.length > 0) +
    2 * Number(brief.target_length > 3000) +
    { light: -2, standard: 0, deep: 2 }[brief.research_depth];
  return Math.min(10, tenths) / 10;
}

export function anglesOn({ topic }: Brief, subjects: string[]): Angle[] {
  return subjects.map((subject) => ({ subject, query: `${subject} ${topic}` }));
}

export interface Wishes {
  model?: ModelSpec;
  /** For a later round: where the draft falls short, and the searches so far. */
  lacking?: string;
  tried?: string[];
  /** Why a person turned these sub-topics down. */
  objection?: { reason: string; to: string[] };
}

export async function askAngles(
  ctx: Context,
  brief: Brief,
  { model, lacking, tried = [], objection }: Wishes,
): Promise<Angle[]> {
  const count = ANGLES[brief.research_depth] + Number(complexity(brief) > 0.7);
  const angles = z.array(z.object({ sub_topic: Phrase.min(1), query: Phrase.min(1) }));
  const lines = [
    `Name ${count} different sub-topics to look up for ${commission(brief)}`,
    objection &&
      `The reader turned down these: ${objection.to.join("; ")}. Their reason: ${objection.reason}`,
    lacking && `The draft falls short: ${lacking}`,
    tried.length > 0 && `These searches are done, so use other words: ${tried.join("; ")}`,
  ];

  const { sub_topics } = await ctx.ask({
    name: "plan",
    identity: { topic: brief.topic, tried, ...(objection && { objection }) },
    model,
    instructions: "You plan research. Each sub-topic has a search query of two to six keywords.",
    prompt: lines.filter(Boolean).join("\n"),
    output: z.object({ sub_topics: angles.min(1).max(count + 2) }),
    attempts: 2,
  });

  const tidy = (text: string) => shorten(oneLine(text), 150);
  return sub_topics
    .slice(0, count)
    .map(({ sub_topic, query }) => ({ subject: tidy(sub_topic), query: tidy(query) }));
}
