import type { Meaning } from "./meaning.js";
import type { Token } from "./tokens.js";

/** Words in a row that speak of a date, with those that lead up to them. */
export interface Phrase {
  from: number;
  to: number;
  tokens: Token[];
  /** Its own words say that it is a deadline, as "by" does. */
  isDue: boolean;
  /** How many words back its clause says "not". */
  notAt: number;
  /** The words beside it count it from something else, or make it vague. */
  isAnchored: boolean;
  /** Its sentence's place in the text. */
  sentence: { from: number; to: number };
}

const SAYS = new Set(["part", "number", "end", "close", "business", "noon", "midnight", "evening"]);
const OPENS = new Set(["by", "within"]);
const JOINS = new Set(["glue", "this", "next", "comma", "latest"]);
const BEFORE = /^(?:before|vor dem|avant|antes|prima|v[oó]+r|före|innan|до)$/i;
const OF = /^(?:of|de|d|du|del|dell|von|van)$/;
const OTHER_ZONE =
  /^\W*(?:[A-Z]{2,5}\b|in \p{Lu}|\p{Lu}\p{Ll}+\W*$)|\b(?:time|heure|hora|ora|tijd|local)\b|[zZ]eit\b/u;
/** Before this hour, a time with no "am" or "pm" may be either. */
const WORKDAY_START = 8;

const has = (tokens: Token[], ...roles: string[]) =>
  tokens.some(({ role }) => roles.includes(role));
const partsOf = (tokens: Token[]) =>
  tokens.flatMap((token) => (token.role === "part" ? token.part : []));

export function phrasesOf(tokens: Token[], text: string): Phrase[] {
  const phrases: Phrase[] = [];
  for (let start = 0; start < tokens.length; ) {
    let end = start;
    for (let said = false; end < tokens.length; end++) {
      const { role } = tokens[end] as Token;
      if (!(SAYS.has(role) || JOINS.has(role) || (OPENS.has(role) && !said))) break;
      said ||= SAYS.has(role);
    }

    const run = tokens.slice(start, end);
    const first = start + run.findIndex(({ role }) => role !== "comma");
    if (isDate(run, text))
      phrases.push(phraseOf(tokens, first, start + run.findLastIndex(isTelling) + 1, text));
    start = Math.max(end, start + 1);
  }
  return phrases;
}

/** An "a" or "an" that ends a phrase belongs to the next words. */
function isTelling(token: Token): boolean {
  const isArticle = token.role === "number" && token.isWord && token.value === 1;
  return !["glue", "comma", "this"].includes(token.role) && !isArticle;
}

/** "Your hours" and "you may" are none. */
function isDate(run: Token[], text: string): boolean {
  return run.some((token) => {
    if (token.role === "number") return token.isDay;
    if (token.role !== "part")
      return ["close", "noon", "midnight", "business"].includes(token.role);

    const [only, ...more] = Object.keys(token.part);
    const isWeak =
      (only === "unit" && more.length === 0) || text.slice(token.from, token.to) === "may";
    return only !== "zone" && (!isWeak || has(run, "number", "end", "next"));
  });
}

function phraseOf(all: Token[], start: number, end: number, text: string): Phrase {
  const tokens = all.slice(start, end);
  const opening = all.slice(0, start).findLastIndex(({ role }) => role === "stop") + 1;
  const closing = all.findIndex(({ role }, at) => at >= end && role === "stop");
  const before = all.slice(opening, start);
  const after = all.slice(end, closing < 0 ? undefined : closing);

  const clause = before.slice(
    before.findLastIndex(({ role }) => role === "comma" || role === "but") + 1,
  );
  const not = clause.findLastIndex(({ role }) => role === "not");

  return {
    from: (tokens[0] as Token).from,
    to: (tokens.at(-1) as Token).to,
    tokens,
    isDue: has(tokens, "by", "latest") || (has(tokens, "within") && has(tokens, "number")),
    notAt: not < 0 ? Number.POSITIVE_INFINITY : clause.length - not,
    isAnchored: isAnchored(before, tokens, after, text),
    sentence: { from: all[opening - 1]?.to ?? 0, to: all[closing]?.from ?? text.length },
  };
}

function isAnchored(before: Token[], own: Token[], after: Token[], text: string): boolean {
  const wordOf = (token?: Token) => (token ? text.slice(token.from, token.to) : "");
  const { day, month, count, time } = meaningOf(own) ?? {};
  const [previous, next] = [before.at(-1), after[0]];

  // "After 3 May", and "two days before 3 May".
  const isOffset = previous && SAYS.has(previous.role) && previous.role !== "number";
  if (previous?.role === "anchor" || (isOffset && BEFORE.test(wordOf(own[0])))) return true;

  // "Once it comes, within 14 days".
  if (count && has(own, "number") && has([...before, ...after], "anchor")) return true;

  // "5pm local time".
  if (time && OTHER_ZONE.test(text.slice(own.at(-1)?.to, after.slice(0, 4).at(-1)?.to ?? 0)))
    return true;

  // "Friday at half past two" and "10h et demie" have a time that is not read.
  const beyond = after.find(({ role }) => role !== "glue");
  if (beyond?.role === "hour" || previous?.role === "hour") return true;

  // "3 May or 4 May". For words that name less, also "14 days of receipt" and "Friday after Easter".
  if (day && month) return next?.role === "anchor" && has(after.slice(1, 3), "part", "number");
  return next?.role === "anchor" || next?.role === "by" || OF.test(wordOf(next));
}

/** Nothing, if a word is left over or two say different things. */
export function meaningOf(all: Token[]): Meaning | undefined {
  const tokens = all.filter(({ role }) => SAYS.has(role) || role === "this" || role === "next");
  const parts: (Meaning | undefined)[] = tokens.map((token, at) => {
    const next = tokens[at + 1];
    const [left = {}] = partsOf(tokens.slice(0, at).slice(-1));
    const [right = {}] = partsOf(tokens.slice(at + 1, at + 2));
    const isUnit = next?.role === "business" || (right.unit && !right.which && right.count == null);

    switch (token.role) {
      case "number":
        if (!token.isDay && isUnit) return { count: token.value };
        return token.isDay || (!token.isWord && (right.month || left.month))
          ? { day: token.value }
          : undefined;
      case "part":
        if (token.part.time) return timeOf(token.part.time, token.isLoose, has(tokens, "evening"));
        return token.part.unit === "day" && has(tokens, "business")
          ? { ...token.part, unit: "business_day" }
          : token.part;
      case "business":
        return { unit: "business_day" };
      case "noon":
        return { time: "12:00" };
      case "midnight":
        return { time: "24:00" };
      case "end":
        return { end: true };
      case "this":
      case "next":
        return { which: token.role };
      default:
        return {};
    }
  });

  const meaning: Record<string, unknown> = {};
  for (const part of parts) {
    if (!part) return undefined;
    for (const [field, value] of Object.entries(part)) {
      if (field in meaning && meaning[field] !== value) return undefined;
      meaning[field] = value;
    }
  }
  // "Friday week", and "the 3rd week of July".
  if (meaning.unit && !("count" in meaning || meaning.which || meaning.end)) return undefined;

  // "EOD" alone is today.
  const isBare = partsOf(tokens).every(({ zone }) => zone !== undefined) && !meaning.day;
  return has(tokens, "close") && isBare ? { unit: "day", end: true } : meaning;
}

function timeOf(time: string, isLoose = false, isEvening = false): Meaning | undefined {
  const hours = Number.parseInt(time, 10);
  if (isEvening && hours < 12)
    return isLoose ? { time: time.replace(/\d+/, `${hours + 12}`) } : undefined;
  return isLoose && hours < WORKDAY_START ? undefined : { time };
}
