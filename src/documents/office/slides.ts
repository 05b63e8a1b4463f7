import {
  type Block,
  flattened,
  listNumber,
  lowered,
  raised,
  settled,
  struck,
  withSymbols,
  writeBlocks,
} from "../flow.js";
import { tidyText } from "../tidy.js";
import type { Reading, Writer } from "../writer.js";
import type { Archive } from "./archive.js";
import { drawingBlocks, drawnTable, type Surroundings } from "./drawing.js";
import { child, children, descendants, type Element, runText } from "./xml.js";

const SHAPES = new Set(["sp", "pic", "graphicFrame", "grpSp", "cxnSp"]);
/** Shapes whose tops are this close, a fifth of an inch, stand side by side. */
const ROW_HEIGHT = 180_000;

/** Each slide is a page: its shapes from top to bottom, then its notes and comments. */
export async function readSlides(archive: Archive, out: Writer, reading: Reading): Promise<void> {
  const main = archive.part(archive.main as string);

  for (const [index, { attributes }] of children(child(main.root, "sldIdLst"), "sldId").entries()) {
    const part = archive.part(main.links.get(attributes.rid)?.target ?? "");
    const warn = (problem: string) => out.warn(problem, `slide ${index + 1}`);
    const blocks = shapeBlocks(child(part.root, "cSld", "spTree"), { archive, part, warn });

    for (const notes of archive.linked(part, "notesSlide")) {
      const shapes = descendants(notes.root, "sp").filter((shape) => roleOf(shape) !== "sldNum");
      const lines = shapes.flatMap((shape) => textLines(shape, { archive, part: notes, warn }));
      if (lines.length > 0) blocks.push("", "[Notes]", ...lines);
    }
    for (const comment of archive.linked(part, "comments").flatMap(({ root }) => root.children)) {
      blocks.push(`[Comment: ${child(comment, "text")?.text ?? runText(comment).trim()}]`);
    }

    out.startPage(index + 1, `[Page ${index + 1}]`);
    const isHidden = /^(?:0|false)$/.test(part.root.attributes.show ?? "");
    await writeBlocks(out, isHidden ? ["[Hidden slide]", ...blocks] : blocks, reading);
  }
}

function shapeBlocks(group: Element | undefined, around: Surroundings): Block[] {
  const shapes = (group?.children ?? [])
    .flatMap((each) =>
      each.name === "AlternateContent" ? (each.children[0]?.children ?? []) : each,
    )
    .filter(({ name }) => SHAPES.has(name));

  // A shape that takes its place from the layout stays after the shape before it.
  let [top, left] = [0, 0];
  const placed = shapes.map((shape) => {
    const { x, y } = descendants(shape, "off")[0]?.attributes ?? {};
    if (y !== undefined) [top, left] = [Math.round(Number(y) / ROW_HEIGHT), Number(x)];
    return { shape, top: /title/i.test(roleOf(shape)) ? -1e9 : top, left };
  });

  return placed
    .sort((a, b) => a.top - b.top || a.left - b.left)
    .flatMap(({ shape }) => {
      if (shape.name === "grpSp") return shapeBlocks(shape, around);
      const table = descendants(shape, "tbl")[0];
      if (table) return [drawnTable(table, (cell) => flattened(textLines(cell, around)))];

      const blocks = [...textLines(shape, around), ...drawingBlocks(shape, around)];
      return blocks.length > 0 ? [...blocks, ""] : [];
    });
}

function roleOf(shape: Element): string {
  return child(shape, "nvSpPr", "nvPr", "ph")?.attributes.type ?? "";
}

function textLines(shape: Element, { part }: Surroundings): string[] {
  const counts: number[] = [];

  function runOf(run: Element): string {
    if (run.name === "br") return "\n";
    const text = withSymbols(runText(run));
    const { baseline = "0", strike = "noStrike" } = child(run, "rPr")?.attributes ?? {};
    const link = part.links.get(child(run, "rPr", "hlinkClick")?.attributes.rid);
    if (link?.type === "hyperlink" && !text.includes(link.target))
      return `${text} [${link.target}]`;
    if (strike !== "noStrike") return struck(text);
    const lift = Number.parseFloat(baseline);
    return lift > 0 ? raised(text) : lift < 0 ? lowered(text) : text;
  }

  return children(child(shape, "txBody"), "p").flatMap((paragraph) => {
    const text = tidyText(settled(paragraph.children.map(runOf).join("")));
    if (text === "") return [];

    const depth = Math.min(Math.abs(Number(child(paragraph, "pPr")?.attributes.lvl) || 0), 8);
    const numbered = child(paragraph, "pPr", "buAutoNum")?.attributes;
    counts.length = numbered ? depth + 1 : depth;
    if (!numbered)
      return "  ".repeat(depth) + (child(paragraph, "pPr", "buChar") ? "- " : "") + text;

    counts[depth] = (counts[depth] ?? Number(numbered.startAt ?? 1) - 1) + 1;
    return `${"  ".repeat(depth)}${numberLabel(counts[depth], numbered.type)} ${text}`;
  });
}

/** The scheme is a name such as `alphaLcParenR`. */
function numberLabel(number: number, scheme = ""): string {
  const letter = scheme.startsWith("alpha") ? "a" : scheme.startsWith("roman") ? "i" : "1";
  const text = listNumber(number, scheme.includes("Uc") ? letter.toUpperCase() : letter);
  if (scheme.endsWith("ParenBoth")) return `(${text})`;
  return scheme.endsWith("ParenR") ? `${text})` : `${text}.`;
}
