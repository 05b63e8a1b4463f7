import { plainDigits } from "./digits.js";
import { isWeekday, monthOf } from "./months.js";
import type { Spelling, Written } from "./types.js";
import { checkSpelling } from "./types.js";

/** One reading of a date, with the order that it implies. With no year, it is as `--03-31`. */
export interface Day {
  iso: string;
  first?: Spelling["first"];
}

export interface DateAt {
  start: number;
  end: number;
  days: Day[];
}

const LONGEST = 80;
const GAP = String.raw`(?:[ \u00a0\u202f]{1,2}|\r?\n)`;
// A PDF often has a space before the comma, where an ordinal's ending would stand.
const LINK = `(?: ?,|[./-])?${GAP}?(?:(?:of|del?|day of)${GAP})?`;
const DAY = String.raw`(?<day>\d\d?)(?:st|nd|rd|th|er|º|°)?`;
const NAME = String.raw`(?<![\p{L}\p{M}](?<!\dst|\dnd|\drd|\dth))(?<name>\p{L}[\p{L}\p{M}]{2,13})(?![\p{L}\p{M}])`;
const YEAR = String.raw`(?<year>\d{4}|'?\d\d(?![:.,]\d))`;

/** Those with a year come first: the first form to claim a stretch of text keeps it. */
const FORMS = [
  String.raw`(?<year>\d{4})(?<mark>[-/.]) ?(?<month>\d\d?)\k<mark> ?(?<day>\d\d?)`,
  String.raw`(?<year>\d{4}) ?[年년] ?(?<month>\d\d?) ?[月월] ?(?<day>\d\d?) ?[日일]`,
  String.raw`(?<a>\d\d?) ?(?<mark>[-/.]) ?(?<b>\d\d?) ?\k<mark> ?(?<year>\d{4}|\d\d(?![.,]\d))`,
  String.raw`${DAY}${LINK}${NAME}\.?${LINK}(?<year>\d{4})`,
  String.raw`${NAME}${LINK}${DAY}(?!\d)${LINK}(?<year>\d{4})`,
  String.raw`(?<year>\d{4})${LINK}${NAME}${LINK}${DAY}`,
  String.raw`${DAY}${LINK}${NAME}\.?[,/-]? ?${YEAR}`,
  `${NAME}${LINK}${DAY}(?:, ?|[/-])${YEAR}`,
  String.raw`(?<year>(?:19|20)\d\d)(?<month>\d\d)(?<day>\d\d)`,
  `${DAY}${LINK}${NAME}`,
  String.raw`${NAME}${LINK}${DAY}(?![:.,]\d)`,
  String.raw`(?<!/)(?<a>\d\d)(?:/|\.(?=\d\d\.))(?<b>\d\d)(?![/.]\d)`,
];

let patterns: RegExp[] | undefined;

function isoOf(year: string | undefined, month: number, day: number): string[] {
  const digits = Number(year?.replace("'", "") ?? 2000);
  // Two-digit years are read as POSIX reads them.
  const full = (year?.length ?? 4) === 4 ? digits : digits + (digits < 69 ? 2000 : 1900);
  const date = new Date(Date.UTC(full, month - 1, day));
  if (full < 1000 || date.getUTCMonth() !== month - 1 || date.getUTCDate() !== day) return [];

  const iso = date.toISOString().slice(0, 10);
  return [year === undefined ? `-${iso.slice(4)}` : iso];
}

function daysOf({ year, month, name, day, a, b, mark }: Record<string, string | undefined>): Day[] {
  if (a === undefined) {
    const number = name === undefined ? Number(month) : monthOf(name);
    return number ? isoOf(year, number, Number(day)).map((iso) => ({ iso })) : [];
  }

  const [dayFirst] = isoOf(year, Number(b), Number(a));
  const [monthFirst] = isoOf(year, Number(a), Number(b));
  // Those who write dots put the day first.
  if (dayFirst && (dayFirst === monthFirst || mark === ".")) return [{ iso: dayFirst }];
  return [
    ...(dayFirst ? [{ iso: dayFirst, first: "day" as const }] : []),
    ...(monthFirst ? [{ iso: monthFirst, first: "month" as const }] : []),
  ];
}

/** Every date in a text whose digits are plain, in order. */
export function scanDates(text: string): DateAt[] {
  patterns ??= FORMS.map((form) => new RegExp(String.raw`(?<!\d|\d[.,])${form}(?!\d)`, "giu"));
  const claimed = new Uint8Array(text.length);
  const found: DateAt[] = [];

  for (const pattern of patterns) {
    for (let match = pattern.exec(text); match !== null; match = pattern.exec(text)) {
      const [start, end] = [match.index, pattern.lastIndex];
      const days = claimed.subarray(start, end).includes(1) ? [] : daysOf(match.groups ?? {});
      if (days.length === 0) {
        pattern.lastIndex = start + String.fromCodePoint(text.codePointAt(start) ?? 0).length;
      } else {
        claimed.fill(1, start, end);
        found.push({ start, end, days });
      }
    }
  }
  return found.sort((one, other) => one.start - other.start);
}

export function settledDays(days: Day[], { first }: Spelling): string[] {
  const kept = days.length > 1 && first ? days.filter((day) => day.first === first) : days;
  return kept.map(({ iso }) => iso);
}

const TIME =
  /^(?:T|,?\s+(?:at |um |à |- )?)(\d\d?)[:h](\d\d)(?::(\d\d)(\.\d+)?)?(?:\s?([ap])\.?m\b\.?| Uhr)?(?:\s?(?:(Z|UTC|GMT)\b)?(?:([+-]\d\d):?(\d\d)(?!\d))?)/i;

/** The time of day at the start of a text that follows a date, as `T14:30:00` with any zone. */
export function timeAt(rest: string): { iso: string; length: number } | undefined {
  const match = TIME.exec(rest);
  if (match === null) return undefined;

  const [whole, hours, minutes, seconds = "00", fraction = "", half, utc, east, eastMinutes] =
    match;
  if (Number(hours) > (half ? 12 : 23) || Number(minutes) > 59 || Number(seconds) > 59) return;

  const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours);
  const zone = east ? `${east}:${eastMinutes}` : utc ? "Z" : "";
  const iso = `T${String(hour).padStart(2, "0")}:${minutes}:${seconds}${fraction}${zone}`;
  return { iso, length: whole.trimEnd().length };
}

/** The readings of a text that is one whole date, and its time of day if it has one. */
export function wholeDate(text: string): { days: Day[]; time: string } | undefined {
  const plain = plainDigits(text).trim().replace(/\s+/g, " ");
  const [date] = plain.length > LONGEST ? [] : scanDates(plain);
  if (date === undefined) return undefined;

  const before = plain.slice(0, date.start).replace(/,? ?(?:(?:the|den|le) )?$/i, "");
  const after = plain.slice(date.end).replace(/^(?: ?[грr]\.|\.)/, "");
  const time = timeAt(after);
  if (after.length !== (time?.length ?? 0) || (before !== "" && !isWeekday(before))) return;
  return { days: date.days, time: time?.iso ?? "" };
}

/**
 * Reads a date as people write it, in some 25 languages: `3 March 2027`, `3. März 2027`,
 * `31/03/27`, `2027年3月3日`. The value is ISO text: `2027-03-03`, or `2027-03-03T14:30:00` where a
 * time is written, with a zone only where one is. It never guesses: `03/04/2027` has two readings.
 *
 * @example
 * readDate("3 mars 2027"); // { ok: true, value: "2027-03-03" }
 * readDate("03/04/2027", { first: "day" }); // { ok: true, value: "2027-04-03" }
 */
export function readDate(text: string, spelling: Spelling = {}): Written<string> {
  checkSpelling("readDate()", spelling);
  const shown = JSON.stringify(text.trim().slice(0, LONGEST));
  const date = wholeDate(text);
  if (date === undefined) return { ok: false, candidates: [], message: `${shown} is not a date` };

  const candidates = settledDays(date.days, spelling).map((day) => day + date.time);
  const value = candidates[0] as string;
  if (value.startsWith("-")) return { ok: false, candidates: [], message: `${shown} has no year` };
  if (candidates.length === 1) return { ok: true, value };
  return { ok: false, candidates, message: `${shown} could be ${candidates.join(" or ")}` };
}
