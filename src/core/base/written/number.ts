import { plainDigits } from "./digits.js";
import type { Spelling, Written } from "./types.js";
import { checkSpelling } from "./types.js";

/** One reading of digits and marks, with the decimal mark that it implies. */
export interface Magnitude {
  value: number;
  decimal?: "." | ",";
}

const LONGEST = 64;
const SHORT_NAMES =
  /^(?:[A-Z]{0,3}\p{Sc}|RM|Rs|Rp|R|kr|zł|Kč|Ft|lei|S?Fr|TL|euros?|円|元|원|руб)$/iu;
const UNIT = String.raw`[\p{L}\p{Sc}]{1,5}\.?`;
const AMOUNT = new RegExp(
  String.raw`^([+-])?\s*(?:(${UNIT})\s*)??([+-])?\s*(\d(?:[\d.,'\s]*\d)?|[.,]\d+)(?:e([+-]?\d{1,3}))?` +
    String.raw`(?:[.,]-{1,2}|\.|\s*(-))?\s*(%|${UNIT})?(-)?$`,
  "iu",
);

let codes: Set<string> | undefined;

export function isCurrency(word: string): boolean {
  const bare = word.replace(/\.$/, "");
  codes ??= new Set(Intl.supportedValuesOf("currency"));
  return SHORT_NAMES.test(bare) || codes.has(bare.toUpperCase());
}

/** Thousands as most of the world groups them, or as India does. One mark serves all groups. */
const GROUPED = /^[1-9]\d{0,2}([.,'\s])\d{3}(?:\1\d{3})*$|^[1-9]\d?(?:,\d\d)+,\d{3}$/;

/** Each reading of digits with their marks, such as `1.249,50`. `1,234` has two. */
export function magnitudes(body: string): Magnitude[] {
  if (/^\d+$/.test(body)) return [{ value: Number(body) }];

  const found: Magnitude[] = [];
  for (const decimal of [".", ","] as const) {
    const [whole = "", fraction, more] = body.split(decimal);
    if (more !== undefined || /\D/.test(fraction ?? "")) continue;
    if (/\D/.test(whole) && !GROUPED.test(whole)) continue;

    const value = Number(`0${whole.replace(/\D/g, "")}.${fraction ?? 0}`);
    if (!/[.,]/.test(body)) return [{ value }];
    found.push({ value, decimal });
  }
  return found;
}

export function settled(found: Magnitude[], { decimal }: Spelling): number[] {
  const kept = found.length > 1 && decimal ? found.filter((one) => one.decimal === decimal) : found;
  return kept.map(({ value }) => value);
}

/** By the digits, since 7 / 100 is not 0.07. */
export function scaled(value: number, exponent: number): number {
  const [digits, own = 0] = value.toExponential().split("e");
  return Number(`${digits}e${Number(own) + exponent}`);
}

interface Amount {
  found: Magnitude[];
  isNegative: boolean;
  isPercent: boolean;
  exponent: number;
}

export function amountOf(text: string): Amount | undefined {
  const plain = plainDigits(text).trim().replace(/\s+/g, " ");
  if (plain.length > LONGEST) return undefined;

  const bracketed = /^([^()\d]*)\((.*)\)([^()\d]*)$/.exec(plain);
  const parts = AMOUNT.exec(bracketed ? bracketed.slice(1).join("").trim() : plain);
  if (parts === null) return undefined;

  const [, lead, before, inner, body = "", exponent = 0, trail, after, last] = parts;
  const signs = [lead, inner, trail, last, bracketed && "-"].filter(Boolean);
  const isPercent = after === "%";
  const units = isPercent ? [before] : [before, after];
  if (signs.length > 1 || units.some((unit) => unit && !isCurrency(unit))) return undefined;

  const isNegative = signs[0] === "-";
  return { found: magnitudes(body), isNegative, isPercent, exponent: Number(exponent) };
}

/**
 * Reads a number as people write it: `1.249,50`, `1 249,50 €`, `$1,249.50`, `(45.00)`, `45.00-`.
 * It never guesses: `1,234` and `5%` have two readings, and the result names both.
 *
 * @example
 * readNumber("1.249,50"); // { ok: true, value: 1249.5 }
 * readNumber("1,234", { decimal: "." }); // { ok: true, value: 1234 }
 */
export function readNumber(text: string, spelling: Spelling = {}): Written<number> {
  checkSpelling("readNumber()", spelling);
  const shown = JSON.stringify(text.trim().slice(0, LONGEST));
  const amount = amountOf(text);
  if (!amount?.found.length) {
    return { ok: false, candidates: [], message: `${shown} is not a number` };
  }

  const { found, isNegative, isPercent, exponent } = amount;
  const candidates = settled(found, spelling)
    .map((value) => scaled(isNegative && value !== 0 ? -value : value, exponent))
    .flatMap((value) => (isPercent && value !== 0 ? [value, scaled(value, -2)] : value));

  const value = candidates[0] as number;
  if (!Number.isFinite(value) || (exponent === 0 && Math.abs(value) > Number.MAX_SAFE_INTEGER)) {
    return { ok: false, candidates: [], message: `${shown} has too many digits to hold exactly` };
  }
  if (candidates.length === 1) return { ok: true, value };
  return { ok: false, candidates, message: `${shown} could be ${candidates.join(" or ")}` };
}
