import { withSymbols } from "../flow.js";
import { withoutInvisible } from "../tidy.js";
import { ASLANT, boxIn, type Frame, type Rect, rectOf, type TurnedWord, upright } from "./frame.js";
import type { Pdf } from "./pdfium.js";

export interface PageText {
  words: TurnedWord[];
  /** Characters in all, those that stand for no known letter, and those that are not drawn. */
  count: number;
  unknown: number;
  invisible: number;
}

interface TextRun {
  turn: number;
  size: number;
  base: number;
  isInvisible: boolean;
}

const INVISIBLE_MODE = 3;
/** The library's mark for a hyphen at the end of a line. */
const LINE_END_HYPHEN = 2;
/** In font sizes. */
const WORD_GAP = 0.13;

/** A page's words, from the place of each character. */
export function pageWords(pdf: Pdf, page: number, frame: Frame): PageText {
  const { c, scratch } = pdf;
  const letters = c.FPDFText_LoadPage(page);
  const found: PageText = { words: [], count: 0, unknown: 0, invisible: 0 };
  let open: { text: string; rect: Rect; along: Rect; run: TextRun } | undefined;

  function endWord(): void {
    if (!open) return;
    const { rect, along, run } = open;
    const text = plain(open.text);
    const isOnPage =
      rect.right > 0 && rect.bottom > 0 && rect.left < frame.width && rect.top < frame.height;
    if (text && isOnPage) {
      const { turn, size, base } = run;
      found.words.push({
        text,
        left: along.left,
        right: along.right,
        base,
        size,
        turn,
        box: boxIn(frame, rect),
      });
    }
    open = undefined;
  }

  let [object, run] = [-1, undefined as TextRun | undefined];
  let left = Number.NaN;
  const total = c.FPDFText_CountChars(letters);
  for (let index = 0; index < total; index++) {
    let code = c.FPDFText_GetUnicode(letters, index);
    if (code === 32 || code === 10 || code === 13 || code === 160 || code === 9) {
      // The library guesses spaces and line ends from the drawing order. Gaps are measured here.
      if (!c.FPDFText_IsGenerated(letters, index)) endWord();
      continue;
    }

    c.FPDFText_GetLooseCharBox(letters, index, scratch);
    const rect = rectOf(frame.matrix, pdf.float(0), pdf.float(1), pdf.float(2), pdf.float(3));
    const own = c.FPDFText_GetTextObject(letters, index);
    if (own !== object || !run) [object, run] = [own, runAt(pdf, letters, index, frame, rect)];

    if (code === LINE_END_HYPHEN || code === 0xfffe || code === 0xad) code = 45;
    const isUnknown =
      code < 32 || code > 0x10ffff || code === 0xfffd || (code >= 0xe000 && code < 0xf000);
    const character = String.fromCodePoint(isUnknown ? 0xfffd : code);
    found.count++;
    if (isUnknown) found.unknown++;
    if (run.isInvisible) found.invisible++;

    const along = upright(rect, run.turn);
    if (open && goesOn(open, along, run)) {
      // The library turns Arabic round, and with it the two letters of a ligature, which share a box.
      const isLigature = rect.left === left && /\p{sc=Arabic}/u.test(character);
      open.text = isLigature
        ? open.text.slice(0, -1) + character + open.text.slice(-1)
        : open.text + character;
      grow(open.rect, rect);
      grow(open.along, along);
    } else {
      endWord();
      open = { text: character, rect, along, run };
    }
    left = rect.left;
  }
  endWord();
  c.FPDFText_ClosePage(letters);
  return found;
}

/** What holds for all the characters that one instruction draws. */
function runAt(pdf: Pdf, letters: number, index: number, frame: Frame, rect: Rect): TextRun {
  const { c, scratch } = pdf;
  const [a, b, p, q] = frame.matrix;
  c.FPDFText_GetMatrix(letters, index, scratch);
  const font = c.FPDFText_GetFontSize(letters, index);
  const [x, y] = [pdf.float(0) * Math.sign(font || 1), pdf.float(1) * Math.sign(font || 1)];
  const stated = Math.abs(font) * Math.hypot(pdf.float(2), pdf.float(3));

  const quarters = Math.atan2(b * x + q * y, a * x + p * y) / (Math.PI / 2);
  const turn =
    Math.abs(quarters - Math.round(quarters)) > 0.1 ? ASLANT : (Math.round(quarters) + 4) % 4;
  const along = upright(rect, turn);
  const height = along.bottom - along.top;

  c.FPDFText_GetCharOrigin(letters, index, scratch, scratch + 8);
  const [originX, originY] = [pdf.double(0), pdf.double(1)];
  const base = upright(rectOf(frame.matrix, originX, originY, originX, originY), turn).top;
  const mode = c.FPDFTextObj_GetTextRenderMode(c.FPDFText_GetTextObject(letters, index));
  // Fonts that draw their own letters state a size in any unit.
  const size = stated > height / 4 ? stated : height;
  return { turn, size: Math.max(size, 0.5), base, isInvisible: mode === INVISIBLE_MODE };
}

function goesOn(open: { along: Rect; run: TextRun }, along: Rect, run: TextRun): boolean {
  const { turn, size, base } = open.run;
  if (run.turn !== turn) return false;
  if (turn === ASLANT) return run === open.run || Math.abs(run.base - base) < 8 * size;
  if (Math.abs(run.base - base) > 0.12 * size) return false;

  // A letter may also come to the left, in a script that is written that way.
  const gap = Math.max(along.left - open.along.right, open.along.left - along.right);
  const startsOver =
    run !== open.run &&
    along.left > open.along.left - size / 4 &&
    along.right < open.along.right - size;
  return gap < WORD_GAP * size && !startsOver;
}

function grow(rect: Rect, by: Rect): void {
  rect.left = Math.min(rect.left, by.left);
  rect.top = Math.min(rect.top, by.top);
  rect.right = Math.max(rect.right, by.right);
  rect.bottom = Math.max(rect.bottom, by.bottom);
}

/** Ligatures, shaped Arabic letters and radicals become the letters that a person would type. */
function plain(text: string): string {
  if (!/[^ -~]/.test(text)) return text;
  const typed = text.replaceAll(/[\u2f00-\u2fd5\ufb00-\ufdff\ufe70-\ufefc]/g, (sign) =>
    sign.normalize("NFKC"),
  );
  return withoutInvisible(withSymbols(typed)).trim();
}
