import { escapeMarkdown } from "../../../documents/index.js";
import { oneLine } from "../../one-line.js";
import type { FinalOutput, Paragraph, Sentence, Source } from "../schemas/output.js";

type Apparatus = Pick<FinalOutput, "sources" | "passages" | "notice">;
export type Cited = { passage: string; page?: number; source: Source };

/** Looks up the passage and the source that a sentence cites. */
export function citationFinder({ sources, passages }: Apparatus) {
  const byId = new Map(passages.map((passage) => [passage.passage_id, passage]));

  return ({ citation }: Sentence): Cited | undefined => {
    const passage = byId.get(citation?.passage_id ?? "");
    const source = sources.find(({ source_id }) => source_id === passage?.source_id);
    return passage && source && { passage: passage.text, page: passage.page, source };
  };
}

export const MARKS: Partial<Record<Sentence["verdict"], string>> = { unsure: "?", doubtful: "??" };

export function articleMarkdown(
  { title, body }: Pick<FinalOutput["article"], "title" | "body">,
  apparatus: Apparatus,
): string {
  const find = citationFinder(apparatus);
  const inline = (text: string) => escapeMarkdown(oneLine(text));

  function marker(sentence: Sentence): string {
    const { source, page } = find(sentence) ?? {};
    const mark = MARKS[sentence.verdict];
    return `${source ? ` [${source.number}${page ? `, p. ${page}` : ""}]` : ""}${mark ? ` (${mark})` : ""}`;
  }

  function paragraph({ kind, sentences }: Paragraph): string {
    if (kind === "code") {
      return sentences.map((one) => `${fenced(one.text)}\n\nFrom${marker(one)}.`).join("\n\n");
    }

    const texts = sentences.map((sentence) => inline(sentence.text) + marker(sentence));
    if (kind === "text") return texts.join(" ");
    return texts
      .map((text, index) => `${kind === "steps" ? `${index + 1}.` : "-"} ${text}`)
      .join("\n");
  }

  const cited = apparatus.sources.filter(({ number }) => number !== null);
  const blocks = [
    `# ${inline(title)}`,
    apparatus.notice.map((line) => `> ${inline(line)}`).join("\n>\n"),
    ...body.flatMap(({ heading, paragraphs }) => [
      `## ${inline(heading)}`,
      ...paragraphs.map(paragraph),
    ]),
    "## References",
    ...cited.map(({ number, reference }) => `[${number}] ${inline(reference)}`),
  ];
  return `${blocks.join("\n\n")}\n`;
}

/** The fence is longer than any in the code, which so cannot end it. */
function fenced(code: string): string {
  const longest = Math.max(2, ...(code.match(/`+/g) ?? []).map(({ length }) => length));
  const fence = "`".repeat(longest + 1);
  return `${fence}\n${code}\n${fence}`;
}
