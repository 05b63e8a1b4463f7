import type { Section, Sentence } from "./schemas/output.js";
import { wordCount } from "./text/words.js";
import type { Draft } from "./types.js";

export type Citation = NonNullable<Sentence["citation"]>;

export function sentencesOf(sections: Section[] = []): Sentence[] {
  return sections.flatMap(({ paragraphs }) => paragraphs.flatMap(({ sentences }) => sentences));
}

export function citationsOf(draft: Draft | undefined): Citation[] {
  return sentencesOf(draft?.sections).flatMap(({ citation }) => citation ?? []);
}

export function textOf(sections: Section[]): string {
  return sentencesOf(sections)
    .map(({ text }) => text)
    .join(" ");
}

export function wordsIn(sections: Section[]): number {
  return wordCount(textOf(sections));
}

/** The same sections without code, which is copied and so is neither edited nor scored as prose. */
export function proseOf(sections: Section[]): Section[] {
  return sections.map(({ heading, paragraphs }) => {
    return { heading, paragraphs: paragraphs.filter(({ kind }) => kind !== "code") };
  });
}

/**
 * A draft with each sentence replaced, or removed where `change` gives nothing. A paragraph that
 * is left without a citation goes too, since nothing in it comes from a source.
 */
export function mapSentences(
  draft: Draft,
  change: (sentence: Sentence) => Sentence | undefined,
): Draft {
  const sections = draft.sections.map(({ heading, paragraphs }) => {
    const changed = paragraphs.map(({ kind, sentences }) => {
      return { kind, sentences: sentences.flatMap((sentence) => change(sentence) ?? []) };
    });
    const cited = changed.filter(({ sentences }) => sentences.some(({ citation }) => citation));
    return { heading, paragraphs: cited };
  });
  return { ...draft, sections: sections.filter(({ paragraphs }) => paragraphs.length > 0) };
}

/** Adds paragraphs to the sections of the same heading, and keeps the order of `headings`. */
export function withSections(draft: Draft, added: Section[], headings: string[]): Draft {
  const all = [...draft.sections, ...added];
  const sections = [...new Set([...headings, ...all.map(({ heading }) => heading)])].map(
    (heading) => {
      const own = all.filter((section) => section.heading === heading);
      return { heading, paragraphs: own.flatMap(({ paragraphs }) => paragraphs) };
    },
  );
  return { ...draft, sections: sections.filter(({ paragraphs }) => paragraphs.length > 0) };
}
