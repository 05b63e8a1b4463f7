import { sentences } from "../../../documents/index.js";
import { withSections } from "../draft.js";
import { dealEvidence } from "../evidence.js";
import type { Paragraph } from "../schemas/output.js";
import { wordCount } from "../text/words.js";
import type { Draft, Knowledge, Outline } from "../types.js";

const PASSAGE_CHARACTERS = 1200;
const SENTENCES_A_PASSAGE = 2;

/** Fills the sections that the model did not write with quotations. It costs nothing. */
export function withExtracts(knowledge: Knowledge, outline: Outline): Draft {
  const { draft = { title: outline.title, sections: [] } } = knowledge;
  const empty = outline.sections.filter(({ heading }) => {
    return !draft.sections.some((section) => section.heading === heading);
  });
  const needs = empty.map(({ heading, focus }) => {
    return { about: `${heading} ${focus}`, characters: PASSAGE_CHARACTERS };
  });

  const sections = dealEvidence(knowledge, needs).map((hand, index) => {
    const paragraphs = hand.map(({ passage }): Paragraph => {
      const whole = sentences(passage.text).filter((one) => {
        return wordCount(one) >= 5 && /[.!?。]["”)]?$/.test(one);
      });
      const quoted = whole.slice(0, SENTENCES_A_PASSAGE).map((quote) => {
        const citation = { passage_id: passage.id, quote };
        return { text: `“${quote}”`, citation, verdict: "supported" as const };
      });
      return { kind: "text", sentences: quoted };
    });
    const heading = empty[index]?.heading as string;
    return { heading, paragraphs: paragraphs.filter(({ sentences }) => sentences.length > 0) };
  });

  const headings = outline.sections.map(({ heading }) => heading);
  return withSections(draft, sections, headings);
}
