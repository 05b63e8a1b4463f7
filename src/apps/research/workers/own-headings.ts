// A small model's headings do not fit the passages that are then put under them. So code picks
// the passages first, and they keep the headings that they have in their sources.

import { dealEvidence } from "../evidence.js";
import type { Evidence } from "../library.js";
import { wordCount } from "../text/words.js";
import type { Knowledge, Outline } from "../types.js";
import { WORDS_A_PASSAGE } from "./retell.js";

const MOST_HEADING_WORDS = 10;

/** Sections that name their passages: the best for `words` of text, in their sources' order. */
export function sectionsOfSources(knowledge: Knowledge, words: number): Outline["sections"] {
  const { brief, sources } = knowledge;
  const subjects = [...brief.key_points, brief.topic];
  const needs = Array.from({ length: Math.ceil(words / WORDS_A_PASSAGE) }, (_, index) => {
    return { about: subjects[index % subjects.length] as string, characters: 1 };
  });
  const picked = dealEvidence(knowledge, needs).flat();

  const inOrder = sources
    .toSorted((a, b) => b.relevance - a.relevance)
    .flatMap(({ passages }) => passages)
    .flatMap((passage) => picked.filter((one) => one.passage === passage));

  const sections = new Map<string, { heading: string; focus: string; passages: string[] }>();
  for (const evidence of inOrder) {
    const heading = headingAbove(evidence);
    const section = sections.get(heading.toLowerCase()) ?? { heading, focus: "", passages: [] };
    section.passages.push(evidence.passage.id);
    section.focus += ` ${evidence.passage.text}`;
    sections.set(heading.toLowerCase(), section);
  }
  return [...sections.values()];
}

/** A heading starts a passage, and covers those that follow. Above the first stands the title. */
function headingAbove({ passage, source }: Evidence): string {
  const upToIt = source.passages.slice(0, source.passages.indexOf(passage) + 1);
  return upToIt.flatMap(({ text }) => openingHeadings(text)).at(-1) ?? source.title;
}

/** More than two short lines in a row are a list or a table. */
function openingHeadings(text: string): string[] {
  const lines = text.split("\n");
  const count = lines.findIndex((line) => {
    return wordCount(line) > MOST_HEADING_WORDS || /[.!:;,。]$|^\P{L}| \| /u.test(line);
  });
  return count > 0 && count <= 2 ? lines.slice(0, count) : [];
}
