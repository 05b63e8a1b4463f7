import { LANGUAGES, type Role } from "./languages.js";
import { type Meaning, WEEKDAYS } from "./meaning.js";

/** `part` says something of the date. A `number` is a day or a count, by what stands beside it. */
export type Sense =
  | { role: Role | "other" | "comma" | "stop" }
  | { role: "part"; part: Meaning; isLoose?: boolean }
  | { role: "number"; value: number; isDay?: boolean; isWord?: boolean };

interface Lexicon {
  /** By phrase, in lower case, with one space between its pieces. */
  senses: Map<string, Sense>;
  /** How much each word that begins a phrase tells of the language. */
  openers: Map<string, number>;
}

/** A word, a sign of a script without spaces, a run of digits, or punctuation. The first form is only for speed. */
export const PIECE =
  /[a-zA-Z]+(?=[ ,.])|[\p{sc=Han}\p{sc=Hiragana}]|(?:(?![\p{sc=Han}\p{sc=Hiragana}])[\p{L}\p{M}])+|\d+|[,:、，.!?;。\n]/gu;

export const part = (part: Meaning, isLoose?: boolean): Sense => ({ role: "part", part, isLoose });
const keyOf = (phrase: string) =>
  (phrase.toLowerCase().replaceAll(".", " ").match(PIECE) ?? []).join(" ");

/** The language that knows most of a text's words. A request is too short to tell it otherwise. */
export function languageOf(text: string): string {
  if (/\d[月日号]/.test(text)) return /\p{sc=Hiragana}/u.test(text) ? "ja" : "zh";

  const words = text.toLowerCase().match(PIECE) ?? [];
  const scores = Object.keys(LANGUAGES).map((language) => {
    const { openers } = lexiconOf(language);
    return { language, score: words.reduce((sum, word) => sum + (openers.get(word) ?? 0), 0) };
  });
  return scores.reduce((best, one) => (one.score > best.score ? one : best)).language;
}

const lexicons = new Map<string, Lexicon>();

export function lexiconOf(language: string): Lexicon {
  const known = lexicons.get(language);
  if (known) return known;

  const lexicon = new Map<string, Sense>();
  const add = (phrase: string, sense: Sense) =>
    /\d/.test(phrase) || lexicon.set(keyOf(phrase), sense);
  const namesOf = (options: Intl.DateTimeFormatOptions, type: string) => {
    const format = new Intl.DateTimeFormat(language, { ...options, timeZone: "UTC" });
    return (date: number) =>
      format.formatToParts(date).find((one) => one.type === type)?.value ?? "";
  };

  for (const length of ["short", "long"] as const) {
    // Short names such as "so" and "mar" are other words too, outside English.
    const weekdayName = namesOf({ weekday: language === "en" ? length : "long" }, "weekday");
    for (const [at, weekday] of WEEKDAYS.entries())
      add(weekdayName(Date.UTC(2024, 0, 1 + at)), part({ weekday }));
    const monthName = namesOf({ month: length, day: "numeric" }, "month");
    for (let month = 1; month <= 12; month++)
      add(monthName(Date.UTC(2024, month - 1)), part({ month }));
  }

  const relative = new Intl.RelativeTimeFormat(language, { numeric: "auto" });
  for (const unit of ["hour", "day", "week", "month", "year"] as const) {
    for (const count of [1, 2, 5]) {
      const plain = count.toLocaleString(language, { style: "unit", unit, unitDisplay: "long" });
      add(plain.replace(/\d/, ""), part({ unit }));
    }
    if (unit === "hour" || unit === "day") continue;
    add(relative.format(0, unit), part({ unit, which: "this" }));
    add(relative.format(1, unit), part({ unit, which: "next" }));
  }
  for (const count of [0, 1, 2]) add(relative.format(count, "day"), part({ count, unit: "day" }));

  const { numbers = "", ...roles } = LANGUAGES[language] ?? {};
  for (const [at, forms] of numbers.split(", ").entries()) {
    for (const form of forms.split("/")) add(form, { role: "number", value: at + 1, isWord: true });
  }
  for (const [role, phrases] of Object.entries(roles)) {
    for (const phrase of phrases.split(", ")) lexicon.set(keyOf(phrase), { role: role as Role });
  }
  for (const [phrase, meaning] of Object.entries(MORE[language] ?? {})) add(phrase, part(meaning));

  const openers = new Map<string, number>();
  for (const [phrase, { role }] of lexicon) {
    const [word = "", second] = phrase.split(" ");
    const weight = word.length * (second || role === "glue" ? 1 : 2);
    openers.set(word, Math.max(weight, openers.get(word) ?? 0));
  }
  lexicons.set(language, { senses: lexicon, openers });
  return { senses: lexicon, openers };
}

/** Forms that Intl does not give. */
const MORE: Record<string, Record<string, Meaning>> = {
  en: {
    "a fortnight": { count: 2, unit: "week" },
    tonight: { count: 0, unit: "day" },
    "day after tomorrow": { count: 2, unit: "day" },
    sept: { month: 9 },
    tues: { weekday: "tue" },
    thurs: { weekday: "thu" },
  },
  de: {
    tagen: { unit: "day" },
    monaten: { unit: "month" },
    monats: { unit: "month" },
    jahres: { unit: "year" },
    monatsende: { unit: "month", end: true },
    jahresende: { unit: "year", end: true },
  },
};
