import { type Block, flattened, gridOf, settled, writeBlocks } from "../flow.js";
import { tidyText } from "../tidy.js";
import type { Reading, Writer } from "../writer.js";
import type { Archive, Part } from "./archive.js";
import { listCounter } from "./numbering.js";
import { inlineText, type RunContext, TRACKED } from "./word-runs.js";
import { child, children, descendants, type Element, setting } from "./xml.js";

const MOST_STYLE_DEPTH = 20;

/** Headers, the body, then footnotes, comments and footers. */
export async function readWord(archive: Archive, out: Writer, reading: Reading): Promise<void> {
  const main = archive.part(archive.main as string);
  const first = (type: string) => archive.linked(main, type)[0];
  const label = listCounter(first("numbering")?.root);
  const styles = new Map(
    children(first("styles")?.root, "style").map((style) => [style.attributes.styleId, style]),
  );
  const warn = (problem: string) => out.warn(problem);
  const referred: { kind: string; id: string | undefined; mark: string }[] = [];

  function fromStyle(id: string | undefined, ...path: string[]): Element | undefined {
    let style = styles.get(id);
    for (let depth = 0; id && style && depth < MOST_STYLE_DEPTH; depth++) {
      const found = child(style, ...path);
      if (found) return found;
      style = styles.get(setting(style, "basedOn") ?? "");
    }
    return undefined;
  }

  function refer(kind: string, id: string | undefined): string {
    const number = referred.filter((each) => each.kind === kind).length + 1;
    const mark = kind === "footnote" ? `[^${number}]` : `[^${kind} ${number}]`;
    referred.push({ kind, id, mark });
    return mark;
  }

  function paragraph(element: Element, part: Part): Block[] {
    const context: RunContext = {
      archive,
      part,
      warn,
      refer,
      beside: [],
      blocksOf: (box) => blocksOf(box, part),
      property: (run, name) =>
        child(run, "rPr", name) ?? fromStyle(setting(run, "rPr", "rStyle"), "rPr", name),
    };
    const text = tidyText(settled(inlineText(element, context)));
    const style = setting(element, "pPr", "pStyle");
    const property = (...path: string[]) =>
      (child(element, "pPr", ...path) ?? fromStyle(style, "pPr", ...path))?.attributes.val;
    if (text === "" && child(element, "pPr", "rPr", "del")) return context.beside;

    const list = property("numPr", "numId");
    const depth = Math.min(Number(property("numPr", "ilvl")) || 0, 8);
    const number = list === undefined ? "" : label(list, depth);
    if (text === "") return context.beside;

    const line = number ? `${number} ${text}` : text;
    const level = Number(property("outlineLvl") ?? 9);
    if (level >= 0 && level < 6)
      return ["", `${"#".repeat(level + 1)} ${line}`, "", ...context.beside];
    return [...(number ? ["  ".repeat(depth) + line] : ["", line, ""]), ...context.beside];
  }

  function table(element: Element, part: Part): Block[] {
    const pictures: Block[] = [];
    const cellOf = (cell: Element) => {
      const blocks = blocksOf(cell, part);
      pictures.push(...blocks.filter((block) => typeof block === "object" && "picture" in block));
      const merge = child(cell, "tcPr", "vMerge");
      return {
        text: flattened(blocks),
        columns: Number(setting(cell, "tcPr", "gridSpan") ?? 1),
        continues: merge !== undefined && merge.attributes.val !== "restart",
      };
    };

    const rows = descendants(element, "tr").flatMap((row) => {
      if (child(row, "trPr", "del")) {
        warn(TRACKED);
        return [];
      }
      const columns = Number(setting(row, "trPr", "gridBefore") ?? 0);
      return [
        [...(columns > 0 ? [{ text: "", columns }] : []), ...descendants(row, "tc").map(cellOf)],
      ];
    });
    return [{ rows: gridOf(rows) }, ...pictures];
  }

  function blocksOf(parent: Element, part: Part): Block[] {
    return parent.children.flatMap((element) => {
      const { name } = element;
      if (name === "p") return paragraph(element, part);
      if (name === "tbl") return table(element, part);
      if (name === "altChunk") warn("a part that was pasted in from another file was not read.");
      if (name === "del" || name === "moveFrom" || name === "Fallback") return [];
      return blocksOf(element, part);
    });
  }

  /** Each header or footer once, though sections repeat them. */
  function margins(kind: string, title: string): Block[] {
    const paths = descendants(main.root, `${kind}Reference`).flatMap(
      ({ attributes }) => main.links.get(attributes.rid)?.target ?? [],
    );
    const parts = [...new Set(paths)].map((path) => archive.part(path));
    const texts = parts.map((part) => blocksOf(part.root, part).filter(Boolean));
    const distinct = new Map(texts.map((blocks) => [flattened(blocks), blocks]));
    distinct.delete("");
    return [...distinct.values()].flatMap((blocks) => ["", title, ...blocks, ""]);
  }

  const blocks = [...margins("header", "[Header]"), ...blocksOf(main.root, main), ""];
  const notes = new Map(
    ["footnote", "endnote", "comment"].map((kind) => [kind, first(`${kind}s`)]),
  );
  // A copy, since a note that referred to itself would never end.
  for (const { kind, id, mark } of [...referred]) {
    const part = notes.get(kind);
    const note = children(part?.root, kind).find(({ attributes }) => attributes.id === id);
    if (!part || !note) continue;
    const { author } = note.attributes;
    blocks.push(`${mark}: ${author ? `(${author}) ` : ""}${flattened(blocksOf(note, part))}`);
  }
  await writeBlocks(out, [...blocks, ...margins("footer", "[Footer]")], reading);
}
