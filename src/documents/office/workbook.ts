import { invalidInput, messageOf } from "../../core/base/errors.js";
import type { Block } from "../flow.js";
import { loadPackages } from "../install/packages.js";
import type { ReadOptions, Sheet, SheetRow } from "../types.js";
import type { File } from "../writer.js";
import { Archive, damaged, locked, type Part } from "./archive.js";
import { numberShower } from "./cell-text.js";
import { drawingBlocks } from "./drawing.js";
import { child, children, descendants, type Element, isTrue, runText } from "./xml.js";

const MOST_CELLS = 5_000_000;

/** A sheet, with what only a document shows of it. */
export interface FullSheet extends Sheet {
  /** Such as `A2:A4`. */
  merges: string[];
  hiddenColumns: string[];
  /** Comments, links, text boxes and charts. */
  extras: Block[];
}

export async function parseWorkbook(file: File, options: ReadOptions): Promise<FullSheet[]> {
  const isZip = file.data[0] === 0x50;
  const given = isZip ? new Archive(file) : undefined;
  const isCurrent = given?.main?.endsWith(".xml");
  const archive = given && isCurrent ? given : new Archive(await converted(file, options));
  const main = archive.part(archive.main as string);
  if (main.root.name !== "workbook") throw invalidInput(`${file.name} is not a workbook.`);

  const strings: string[] = [];
  const keep = new Map([["si", (item: Element) => strings.push(cellString(runText(item)))]]);
  for (const { type, target } of main.links.values()) {
    if (type === "sharedStrings") archive.part(target, keep);
  }
  const from1904 = isTrue(child(main.root, "workbookPr")?.attributes.date1904);
  const show = numberShower(archive.linked(main, "styles")[0]?.root, from1904);
  let cellCount = 0;

  /** A cell's text and value, or nothing for a formula that was never worked out. */
  function cellOf(cell: Element): { text: string; value: SheetRow["values"][number] } | undefined {
    const { t: type, s: style = 0 } = cell.attributes;
    const stored = child(cell, "v")?.text;
    const asText = (text: string) => ({ text, value: text === "" ? null : text });

    if (type === "inlineStr") return asText(cellString(runText(cell)));
    if (!stored && child(cell, "f") && (type !== "str" || stored === undefined)) return undefined;
    if (!stored) return asText("");
    if (type === "s") return asText(strings[Number(stored)] ?? "");
    if (type === "b") return { text: isTrue(stored) ? "TRUE" : "FALSE", value: isTrue(stored) };
    if (type === "d") return asText(stored.replace(/T00:00:00[.0]*Z?$/, ""));
    const isNumber = type !== "str" && Number.isFinite(Number(stored));
    return isNumber ? show(Number(stored), Number(style)) : asText(cellString(stored));
  }

  return children(child(main.root, "sheets"), "sheet").map(({ attributes }) => {
    const { name = "", state = "visible", rid } = attributes;
    const rows: SheetRow[] = [];
    const unsaved: string[] = [];
    let number = 0;

    function addRow(row: Element): void {
      number = Number(row.attributes.r ?? number + 1);
      const hidden = isTrue(row.attributes.hidden);
      const own: SheetRow = { number, hidden, cells: [], values: [] };
      let column = -1;
      for (const cell of children(row, "c")) {
        column = cell.attributes.r ? columnIndex(cell.attributes.r) : column + 1;
        const found = cellOf(cell);
        if (!found) unsaved.push(`${columnName(column)}${number}`);
        if (found?.text === "") continue;

        cellCount += Math.max(column + 1 - own.cells.length, 0);
        checkCells(file.name, cellCount);
        while (own.cells.length < column) own.values[own.cells.push("") - 1] = null;
        own.cells[column] = found?.text ?? `=${child(cell, "f")?.text ?? ""}`;
        own.values[column] = found?.value ?? null;
      }
      if (own.cells.length > 0) rows.push(own);
    }

    const path = main.links.get(rid)?.target;
    const part = path ? archive.part(path, new Map([["row", addRow]])) : undefined;
    const warnings = new Set<string>();
    if (unsaved.length > 0) {
      const cells = unsaved.slice(0, 5).join(", ") + (unsaved.length > 5 ? " and more" : "");
      warnings.add(`the formula in ${cells} has no saved result. Open the workbook and save it.`);
    }
    const extras = part ? extrasOf(archive, part, (problem) => warnings.add(problem)) : [];
    if (!isCurrent && hasDrawings(file, given)) warnings.add("charts and pictures were not read.");

    const merges = children(child(part?.root, "mergeCells"), "mergeCell");
    const columns = children(child(part?.root, "cols"), "col").map((each) => each.attributes);
    return {
      name,
      hidden: state !== "visible",
      rows,
      extras,
      warnings: [...warnings].map((problem) => `${file.name}, sheet ${name}: ${problem}`),
      merges: merges.map(({ attributes: { ref = "" } }) => ref),
      hiddenColumns: columns
        .filter(({ hidden }) => isTrue(hidden))
        .map(({ min, max }) =>
          [...new Set([min, max])].map((at) => columnName(Number(at) - 1)).join("-"),
        ),
    };
  });
}

export function checkCells(name: string, count: number): void {
  if (count <= MOST_CELLS) return;
  throw invalidInput(`${name} has more than ${MOST_CELLS.toLocaleString("en")} cells. Split it.`);
}

function extrasOf(archive: Archive, part: Part, warn: (problem: string) => void): Block[] {
  const blocks: Block[] = [];
  const flat = (text: string) => cellString(text).replaceAll(/\s+/g, " ");

  for (const { text } of child(part.root, "headerFooter")?.children ?? []) {
    const words = flat(
      text.replaceAll(/&(?:"[^"]*"|K\w{6}|\d+|[A-Z])/g, " ").replaceAll("&&", "&"),
    );
    if (!/^(?:page|seite|of|\W)*$/i.test(words)) blocks.push(`[Header or footer: ${words}]`);
  }
  for (const { attributes } of children(child(part.root, "hyperlinks"), "hyperlink")) {
    const address = part.links.get(attributes.rid)?.target;
    if (address) blocks.push(`[Link in ${attributes.ref}: ${address}]`);
  }

  // A thread is also stored as a plain comment, for older programs.
  const threads = archive.linked(part, "threadedComment").flatMap(({ root }) => root.children);
  const plain = archive
    .linked(part, "comments")
    .flatMap(({ root }) => descendants(root, "comment"));
  const inThreads = new Set(threads.map(({ attributes }) => attributes.ref));
  for (const note of [
    ...plain.filter(({ attributes }) => !inThreads.has(attributes.ref)),
    ...threads,
  ]) {
    const text = runText(note) || (child(note, "text")?.text ?? "");
    blocks.push(`[Comment on ${note.attributes.ref}: ${flat(text)}]`);
  }

  for (const drawing of archive.linked(part, "drawing")) {
    for (const anchor of drawing.root.children) {
      const text = flat(runText(anchor));
      if (text) blocks.push(`[Text box: ${text}]`);
      blocks.push(...drawingBlocks(anchor, { archive, part: drawing, warn }));
    }
  }
  const types = new Set([...part.links.values()].map(({ type }) => type));
  if (types.has("oleObject") || types.has("package")) warn("an embedded object was not read.");
  if (types.has("ctrlProp") || types.has("control"))
    warn("check boxes and other controls were not read.");
  return blocks;
}

function cellString(text: string): string {
  const plain = text.replaceAll(/_x([\da-f]{4})_/gi, (_code, hex) =>
    String.fromCharCode(Number.parseInt(hex, 16)),
  );
  return plain.replaceAll(/\r\n?/g, "\n").trim();
}

export function columnIndex(cell: string): number {
  let index = 0;
  for (let at = 0; cell.charCodeAt(at) >= 65; at++) index = index * 26 + (cell.charCodeAt(at) & 31);
  return index - 1;
}

export function columnName(index: number): string {
  const letter = String.fromCharCode(65 + (index % 26));
  return index >= 26 ? columnName(Math.floor(index / 26) - 1) + letter : letter;
}

interface SheetJs {
  read(data: Uint8Array, options: object): unknown;
  write(book: unknown, options: object): Uint8Array;
}

/** Few people still have xls, xlsb or ods files, so their reader is installed when one is met. */
async function converted({ data, name }: File, options: ReadOptions) {
  const sheetJs = await loadPackages<SheetJs>(
    {
      what: "the reader of xls and ods files",
      packages: { "@e965/xlsx": "0.20.3" },
      // Only its CommonJS build has the code pages that old files need.
      entry: `import { createRequire } from "node:module";
export default createRequire(import.meta.url)("@e965/xlsx");`,
      bytes: 8e6,
    },
    options,
  );
  try {
    const book = sheetJs.read(data, { cellNF: true, cellStyles: true });
    return { name, data: sheetJs.write(book, { type: "buffer", bookType: "xlsx" }) };
  } catch (error) {
    throw /password|encrypt/i.test(messageOf(error))
      ? locked(name)
      : damaged(name, messageOf(error), error);
  }
}

/** In xls, the record that holds a workbook's drawings starts with these bytes. */
function hasDrawings({ data }: File, archive: Archive | undefined): boolean {
  if (archive)
    return archive.paths.some((path) =>
      /^(?:xl\/(?:charts|media)|Pictures|Object \d+)\//.test(path),
    );
  return Buffer.from(data).includes(Buffer.from([0x0f, 0x00, 0x00, 0xf0]));
}
