import { type DateAt, scanDates, settledDays, timeAt } from "./date.js";
import { plainDigits } from "./digits.js";
import { isCurrency, type Magnitude, magnitudes, scaled, settled } from "./number.js";
import { agreed } from "./spelling.js";
import type { Mention, Spelling } from "./types.js";

/** Digits with the marks between them. A space joins only whole groups of three. */
const DIGITS =
  /(?<![\d.,:/])[1-9]\d{0,2}(?:[ \u00a0\u202f\u2009]\d{3}(?!\d)){1,5}(?:[.,]\d+)?|\d+(?:[.,']\d+)*|(?<![\p{L}\d.,)])\.\d+/gu;
const CASED = /[\p{Lu}\p{Ll}]/u;
const HAS_CENTS = /[.,]\d\d$/;
const LONGEST = 400;
const AROUND = 24;

const SCALES: [RegExp, number][] = [
  [/^(?:k| thousand)\b/i, 3],
  [/^(?:M| ?mn| [Mm]illion(?:s|en)?| Mio)\b/, 6],
  [/^(?: ?bn| billion| Mrd)\b/, 9],
  [/^ ?万/, 4],
];

interface Digits {
  start: number;
  body: string;
  found: Magnitude[];
}

/** The dates and numbers of a text. Its own plain cases settle `03/04/2027` and `1,234`. */
export function mentionsIn(source: string): {
  dates: Mention<string>[];
  numbers: Mention<number>[];
} {
  const text = plainDigits(source);
  const dates = scanDates(text);
  const whole = dates.filter(({ days }) => days.length === 1 && !days[0]?.iso.startsWith("-"));
  const first = agreed(whole.map(({ days }) => days[0]?.first));

  const runs = [...text.matchAll(DIGITS)]
    .flatMap((match) => digitsOf(text, match.index, match[0]))
    .filter(outside(dates, text));
  const amounts = runs.filter(({ body }) => HAS_CENTS.test(body));
  const decimal = agreed(amounts.map(({ found }) => found[0]?.decimal));

  return {
    dates: dates.flatMap(({ start, end, days }) => {
      const values = settledDays(days, { first });
      const time = timeAt(text.slice(end, end + 40));
      const day = { start, end, values };
      if (time === undefined) return [day];
      return [day, { start, end: end + time.length, values: values.map((iso) => iso + time.iso) }];
    }),
    numbers: runs.flatMap((run) => numbersOf(text, run, { decimal })),
  };
}

/** A run of digits, and its pieces where its marks may as well part several numbers. */
function digitsOf(text: string, start: number, body: string): Digits[] {
  if (body.length > LONGEST) return [];
  const found = magnitudes(body);
  const before = text.slice(Math.max(0, start - AROUND), start);
  const after = text.slice(start + body.length, start + body.length + AROUND);

  // In `2 150,00 300,00` the 2 is a count. Those who write a decimal point rarely group by spaces.
  const isRow = /^[^\n\p{L}\d]{1,8}\d+[.,]\d/u.test(after) || /\d[.,]\d\d $/.test(before);
  const isCsv = found.length === 0 || /\S,$/.test(before) || /^,\S/.test(after);
  const mark = body.includes(" ") ? (isRow || body.includes(".")) && " " : isCsv && ",";

  const runs = [{ start, body, found }];
  if (mark && body.includes(mark)) {
    let at = start;
    for (const piece of body.split(mark)) {
      runs.push({ start: at, body: piece, found: magnitudes(piece) });
      at += piece.length + 1;
    }
    if (mark === " " && runs.length > 3) {
      const rest = body.slice(body.indexOf(" ") + 1);
      runs.push({ start: start + body.length - rest.length, body: rest, found: magnitudes(rest) });
    }
  }
  return runs.filter((run) => run.found.length > 0).sort((a, b) => a.start - b.start);
}

/** A day or a month is no amount, but a year may be asked for, and `20270303` may be a number. */
function outside(dates: DateAt[], text: string): (run: Digits) => boolean {
  const inDate = new Uint8Array(text.length);
  for (const { start, end, days } of dates) {
    if (!days[0]?.iso.startsWith("-")) inDate.fill(1, start, end);
  }
  return ({ start, body }) => inDate[start] === 0 || /^\d{4,}$/.test(body);
}

function numbersOf(
  text: string,
  { start, body, found }: Digits,
  spelling: Spelling,
): Mention<number>[] {
  const end = start + body.length;
  const before = text.slice(Math.max(0, start - AROUND), start);
  const after = text.slice(end, end + AROUND);
  const isWhole = /^\d+$/.test(body);
  if (isWhole && isInsideCode(before, after)) return [];

  const plain = settled(found, spelling);
  const scale = SCALES.find(([pattern]) => pattern.test(after));
  const sizes = [
    ...(scale && CASED.test(after[0] ?? "") ? [] : plain),
    ...(scale ? plain.map((value) => scaled(value, scale[1])) : []),
    ...(/^\s?%/.test(after) ? plain.map((value) => scaled(value, -2)) : []),
  ];

  const bare = { start, end, values: sizes };
  const sign = signOf(before, after, isWhole);
  if (sign === undefined) return [bare];

  const values = sizes.map((value) => (value === 0 ? 0 : -value));
  const signed = { start: start - sign.before, end: end + sign.after, values };
  return sign.isSure ? [signed] : [{ ...signed, mayBeLess: true }, bare];
}

/** As in `7806F710`, `10:49` or `03-5542-3228`, and unlike `RM57`, `5kg` or `10-20`. */
function isInsideCode(before: string, after: string): boolean {
  const letters = /[\p{Lu}\p{Ll}]+$/u.exec(before)?.[0];
  if (letters !== undefined && !isCurrency(letters) && !/^x$/i.test(letters)) return true;
  if (/^(?![xX]\d)[\p{Lu}\p{Ll}]+\d/u.test(after)) return true;
  if (/(?<![\d.,])\d\d?:$/.test(before) || /^:\d\d(?![\d.,])/.test(after)) return true;
  return /(?:\d[-/]|[A-Z][-/]?)\d+[-/]#|\d[-/]#[-/]\d|#[-/]\d+[-/]\d/.test(`${before}#${after}`);
}

interface Sign {
  /** How far it reaches on each side of the digits. */
  before: number;
  after: number;
  isSure: boolean;
}

const CURRENCY = String.raw`(?:(?:[A-Z]{0,2}\p{Sc}|[A-Z]{2,3}) ?)?`;
const MINUS = new RegExp(`-( ?)(${CURRENCY})$`, "u");
const OPENING = new RegExp(String.raw`\( ?${CURRENCY}$`, "u");
const CLOSING = /^ ?(?:\p{Sc}|[A-Z]{3}|%)? ?\)/u;

function signOf(before: string, after: string, isWhole: boolean): Sign | undefined {
  const minus = MINUS.exec(before);
  if (minus && (!minus[2] || isCurrency(minus[2].trim()))) {
    const lead = before.slice(0, minus.index);
    const word = /[\p{Lu}\p{Ll}]+$/u.exec(lead)?.[0];
    const isHyphen = word !== undefined && !isCurrency(word);
    // A range, a rule of dashes, or a name such as `ACME-7`.
    const isOther = /[\d-]$/.test(lead) || (isHyphen && isWhole);
    if (!isOther) return { before: minus[0].length, after: 0, isSure: !minus[1] && !isHyphen };
  }

  const [opening, closing] = [OPENING.exec(before)?.[0], CLOSING.exec(after)?.[0]];
  if (opening && closing) {
    // Accountants' brackets, unless they are those of a sentence: `the fee ($45.00) is due`.
    const isProse = /^(?: \p{Ll}|[.,;](?:\s|$))/u.test(after.slice(closing.length));
    const isSure = !isWhole && !isProse && !closing.includes("%");
    return { before: opening.length, after: closing.length, isSure };
  }

  if (!isWhole && /^-(?![\p{L}\p{Sc}\d-])/u.test(after))
    return { before: 0, after: 1, isSure: true };
  // Which of these is the negative depends on who keeps the account.
  const side = isWhole ? undefined : /^ ?(?:CR|DR|Cr|Dr|S)\b/.exec(after)?.[0];
  return side ? { before: 0, after: side.length, isSure: false } : undefined;
}
