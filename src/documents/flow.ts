import { isFigure, type Reading, type Writer } from "./writer.js";

/** What Word, PowerPoint and HTML come down to. An empty text ends a paragraph. */
export type Block = string | { rows: string[][] } | { picture: Uint8Array; name: string };

export interface GridCell {
  text: string;
  columns?: number;
  rows?: number;
  /** The cell above reaches down into this one. */
  continues?: boolean;
}

const MOST_COLUMNS = 200;

/**
 * Lays merged cells out on a plain grid. A label that covers several rows is repeated in each,
 * and a figure is not, since it would be counted twice.
 */
export function gridOf(rows: GridCell[][]): string[][] {
  const grid: string[][] = rows.map(() => []);
  const repeated = (text = "") => (isFigure(text) ? "" : text);

  for (const [at, cells] of rows.entries()) {
    const row = grid[at] as string[];
    let column = 0;
    for (const { text, columns = 1, rows: height = 1, continues } of cells) {
      while (row[column] !== undefined) column++;
      const own = continues ? text || repeated(grid[at - 1]?.[column]) : text;
      const width = Math.min(Math.max(columns, 1), MOST_COLUMNS);
      for (const [down, covered] of grid.slice(at, at + Math.max(height, 1)).entries()) {
        for (let right = 0; right < width; right++) covered[column + right] = "";
        covered[column] = down === 0 ? own : repeated(own);
      }
    }
  }

  const used = new Set(grid.flatMap((row) => row.flatMap((text, column) => (text ? column : []))));
  const columns = [...used].sort((a, b) => a - b);
  return grid.filter((row) => row.some(Boolean)).map((row) => columns.map((at) => row[at] ?? ""));
}

/** Blocks as one line, for the inside of a cell or a note. */
export function flattened(blocks: Block[]): string {
  const texts = blocks.map((block) => {
    if (typeof block === "string") return block;
    if ("picture" in block) return "[Picture]";
    return block.rows.map((row) => `(${row.join("; ")})`).join(" ");
  });
  return texts.join(" ").replaceAll(/\s+/g, " ").trim();
}

export function writeBlock(out: Writer, block: Exclude<Block, { picture: unknown }>): void {
  if (block === "") out.endParagraph();
  else if (typeof block === "string") out.write(block);
  else if (block.rows.length > 0) {
    out.endParagraph();
    out.table(block.rows.map((row) => row.map((text) => [text])));
    out.endParagraph();
  }
  out.endLine();
}

export async function writeBlocks(out: Writer, blocks: Block[], reading: Reading): Promise<void> {
  for (const block of blocks) {
    if (typeof block === "string" || "rows" in block) writeBlock(out, block);
    else await (await import("./pictures/read.js")).readInset(block, out, reading);
  }
}

// Stand-ins, until the characters on both sides are known.
const APART = "\ufdd0";
const LOWERED = "\ufdd1";

/** `24<sup>99</sup>` must not become 2499. Endings such as "st", and marks, need no sign. */
export function raised(text: string): string {
  const isPlain =
    !/^[-+−]?[\p{L}\d]/u.test(text) || /^(?:st|nd|rd|th|er?|re|ème|TM)\s*$/.test(text);
  return isPlain ? text : `^${text}${APART}`;
}

export function lowered(text: string): string {
  return LOWERED + text;
}

export function struck(text: string): string {
  return text.trim() === "" ? text : text.replace(/\S(?:.*\S)?/s, `~~$&~~${APART}`);
}

/** Finishes a line that holds raised, lowered or struck text. */
export function settled(line: string): string {
  if (!/[\ufdd0\ufdd1]/.test(line)) return line;
  return line
    .replaceAll(/~~\ufdd0( ?)~~|\ufdd0\^/g, "$1")
    .replaceAll(/\ufdd0(?=[\p{L}\d\p{Sc}])/gu, " ")
    .replaceAll(/(?<=\d)\ufdd1(?=\d)/g, "_")
    .replaceAll(/[\ufdd0\ufdd1]/g, "");
}

export function checkBox(isChecked: boolean): string {
  return isChecked ? "[x]" : "[ ]";
}

const SYMBOLS: Record<string, string> = {
  "\uf0fe": "[x]",
  "\uf0fd": "[x]",
  "\uf078": "[x]",
  "\uf0a8": "[ ]",
  "\uf06f": "[ ]",
  "\uf071": "[ ]",
  "\uf0fc": "✓",
  "\uf0fb": "✗",
  "\uf0b7": "•",
  "\uf0a7": "•",
  "\uf0d8": "•",
  "\uf02d": "−",
  "\uf0b1": "±",
  "\uf0b0": "°",
  "\uf0b3": "≥",
  "\uf0a3": "≤",
  "\uf06d": "µ",
  "\uf020": " ",
};

/** The usual signs of Wingdings and Symbol, which are stored as private characters. */
export function withSymbols(text: string): string {
  return text.replaceAll(/[\uf020-\uf0ff]/g, (sign) => SYMBOLS[sign] ?? sign);
}

const ROMAN = Object.entries({
  m: 1000,
  cm: 900,
  d: 500,
  cd: 400,
  c: 100,
  xc: 90,
  l: 50,
  xl: 40,
  x: 10,
  ix: 9,
  v: 5,
  iv: 4,
  i: 1,
});

/** A list item's number in the style that HTML's `type` names: `1`, `a`, `A`, `i` or `I`. */
export function listNumber(number: number, style = "1"): string {
  if (!/^[ai]$/i.test(style) || number < 1 || number > 3999) return String(number);

  let text = "";
  if (/a/i.test(style)) {
    text = String.fromCharCode(97 + ((number - 1) % 26)).repeat(Math.ceil(number / 26));
  } else {
    let rest = number;
    for (const [letters, value] of ROMAN) {
      text += letters.repeat(Math.floor(rest / value));
      rest %= value;
    }
  }
  return /[AI]/.test(style) ? text.toUpperCase() : text;
}
