// A small model's headings do not fit the passages that are then put under them. So code picks
// the passages first, and they keep the headings that they have in their sources.

import { dealEvidence } from "../evidence.js";
import { wordCount } from "../text/words.js";
import type { Knowledge, Outline } from "../types.js";
import { WORDS_A_PASSAGE } from "./retell.js";

const MOST_HEADING_WORDS = 10;

/** Sections that name their passages: the best for `words` of text, in their sources' order. */
export function sectionsOfSources(knowledge: Knowledge, words: number): Outline["sections"] {
  const picked = bestPassages(knowledge, Math.ceil(words / WORDS_A_PASSAGE));
  const sections = new Map<string, { heading: string; focus: string; passages: string[] }>();

  for (const source of knowledge.sources.toSorted((a, b) => b.relevance - a.relevance)) {
    // A heading starts a passage, and covers those that follow.
    let heading = source.title;
    for (const { id, text } of source.passages) {
      heading = openingHeading(text, source.title) ?? heading;
      if (!picked.has(id)) continue;

      const section = sections.get(heading.toLowerCase()) ?? { heading, focus: "", passages: [] };
      section.passages.push(id);
      section.focus += ` ${text}`;
      sections.set(heading.toLowerCase(), section);
    }
  }
  return [...sections.values()];
}

/** Their ids. A table of contents has the topic's words, but no sentence to retell. */
function bestPassages({ brief, sources }: Knowledge, count: number): Set<string> {
  const prose = sources.map((source) => {
    return {
      ...source,
      passages: source.passages.filter(({ text }) => /[.!?。](\s|$)/.test(text)),
    };
  });
  const subjects = [...brief.key_points, brief.topic];
  const needs = Array.from({ length: count }, (_, index) => {
    return { about: subjects[index % subjects.length] as string, characters: 1 };
  });

  const picked = dealEvidence({ brief, sources: prose }, needs).flat();
  return new Set(picked.map(({ passage }) => passage.id));
}

/** The first short line that is not the title. One below it may be a picture's caption. */
function openingHeading(text: string, title: string): string | undefined {
  const [line = "", next] = text.split("\n").filter((one) => one !== title);
  const isHeading = wordCount(line) <= MOST_HEADING_WORDS && !/[.!:;,。]$|^\P{L}| \| /u.test(line);
  return next !== undefined && isHeading ? line : undefined;
}
