import { lexiconOf, PIECE, part, type Sense } from "./lexicon.js";
import { zoneAt } from "./zones.js";

export type Token = Sense & { from: number; to: number };

export interface Writing {
  language: string;
  /** Whether 4/1 is in January. Absent where the mail does not tell. */
  dayFirst?: boolean;
}

const OTHER: Sense = { role: "other" };
const ZONE_OPENER = /^(?:\p{Lu}|h?ora$|heure$)/u;
const LONGEST_PHRASE = 4;
/** A line this long was broken to fit, and its sentence goes on. */
const WRAPPED_LINE = 55;

type Groups = (string | undefined)[];

/** What is written in figures. The first that fits is taken. */
const FIGURES: [RegExp, (groups: Groups, writing: Writing) => Sense | undefined][] = [
  [
    /(\d{4})[-/](\d\d?)[-/](\d\d?)(?!\d)/y,
    ([y, m, d]) => part({ year: Number(y), month: Number(m), day: Number(d) }),
  ],
  [/(\d\d?)(?:[:.](\d\d))? ?([ap])(?:m\b|\.m\.)/iy, twelveHours],
  [/12 ?(?:noon|(midnight))/iy, ([midnight]) => ({ role: midnight ? "midnight" : "noon" })],
  [/(\d\d?)(?:[:.](\d\d))? ?(?:uhr|uur)\b/iy, clockTime],
  [
    /(\d\d?)(?::(\d\d)(?::00)?(?: ?h\b)?|h(\d\d)?\b|[時点](?:(\d\d)分)?)(?![\d間半])/y,
    ([hours, ...minutes]) => clockTime([hours, minutes.find(Boolean)]),
  ],
  [/(\d\d?)([./-])(\d\d?)(?:\2(\d{4}|\d\d)|(?<=\/\d+)|(?<=\.\d+)\.)(?!\d)/y, numericDate],
  [
    /(\d+)([年月日号])(?![間以内])/y,
    ([value, sign]) =>
      part({ [sign === "年" ? "year" : sign === "月" ? "month" : "day"]: Number(value) }),
  ],
  [/(20\d\d)(?!\d)/y, ([year]) => part({ year: Number(year) })],
  [
    /(\d\d?)(?:(?:st|nd|rd|th|er)\b|[º°])/y,
    ([day]) => ({ role: "number", value: Number(day), isDay: true }),
  ],
  [
    /(\d\d?)\.(?= \p{L})/uy,
    ([day], { language }) =>
      language === "de" ? { role: "number", value: Number(day), isDay: true } : undefined,
  ],
  [/(\d+)/y, ([value]) => ({ role: "number", value: Number(value) })],
];

function twelveHours([hours, minutes = "00", half = ""]: Groups): Sense {
  const isMorning = half.toLowerCase() === "a";
  // Writers do not agree on which day "12am" belongs to.
  if (Number(hours) > 12 || (Number(hours) === 12 && isMorning)) return { role: "anchor" };
  return part({ time: `${(Number(hours) % 12) + (isMorning ? 0 : 12)}:${minutes}` });
}

/** "5:00" is loose: it may be in the afternoon. */
function clockTime([hours = "", minutes = "00"]: Groups): Sense {
  if (Number(hours) === 0 && minutes === "00") return { role: "anchor" };
  return part({ time: `${Number(hours)}:${minutes}` }, /^(?:[1-9]|1[01])$/.test(hours));
}

function numericDate([first, sign, second, year]: Groups, { language, dayFirst }: Writing): Sense {
  const [a, b] = [Number(first), Number(second)];
  const usual = language === "en" ? dayFirst : !["ja", "zh"].includes(language);
  const isDayFirst = a > 12 || a === b || (b <= 12 && usual);
  const isDecimal = language === "en" && sign === "." && !year;
  if (isDayFirst === undefined || isDecimal) return { role: "anchor" };

  const [day, month] = isDayFirst ? [a, b] : [b, a];
  return part({ day, month, ...(year && { year: Number(year.padStart(4, "20")) }) });
}

export function tokensOf(text: string, writing: Writing): Token[] {
  const { senses, openers } = lexiconOf(writing.language);
  const pieces = [...text.matchAll(PIECE)];
  const tokens: Token[] = [];

  function senseAt(at: number): [Sense | undefined, number] {
    const { 0: piece, index } = pieces[at] as RegExpExecArray;
    if (/^[a-z]+$/.test(piece) && !openers.has(piece) && !ZONE_OPENER.test(piece)) {
      return [OTHER, index + piece.length];
    }
    for (const [pattern, read] of /^\d/.test(piece) ? FIGURES : []) {
      pattern.lastIndex = index;
      const match = pattern.exec(text);
      const sense = match && read(match.slice(1), writing);
      if (sense) return [sense, pattern.lastIndex];
    }

    const zone = ZONE_OPENER.test(piece) && zoneAt(text, index);
    if (zone) return [part({ zone: zone.zone }), zone.to];

    const longest = openers.has(piece.toLowerCase()) ? LONGEST_PHRASE : 0;
    for (let last = Math.min(at + longest, pieces.length) - 1; last >= at; last--) {
      const words = pieces.slice(at, last + 1).map(([word]) => (word === "\n" ? "" : word));
      const sense =
        words.at(-1) && words[0] && senses.get(words.filter(Boolean).join(" ").toLowerCase());
      const end = pieces[last] as RegExpExecArray;
      if (sense) return [sense, end.index + end[0].length];
    }
    return [
      punctuation(text, index) ?? (/[.\n]/.test(piece) ? undefined : OTHER),
      index + piece.length,
    ];
  }

  for (let at = 0, done = 0; at < pieces.length; at++) {
    const from = (pieces[at] as RegExpExecArray).index;
    if (from < done) continue;
    const [sense, to] = senseAt(at);
    // Most words are of no interest, and a literal is made several times faster than a copy.
    if (sense) tokens.push(sense === OTHER ? { role: "other", from, to } : { from, to, ...sense });
    done = to;
  }
  return tokens;
}

function punctuation(text: string, at: number): Sense | undefined {
  const rest = text.slice(at, at + 4);
  if (/^[,:、，]/.test(rest)) return { role: "comma" };
  const endsLine = rest[0] === "\n" && at - text.lastIndexOf("\n", at - 1) <= WRAPPED_LINE;
  return endsLine || /^(?:[!?;。]|\.\s+\p{Lu}|\.?\n\n|\.\n)/u.test(rest)
    ? { role: "stop" }
    : undefined;
}
