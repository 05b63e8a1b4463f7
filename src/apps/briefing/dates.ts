import type { ParsedComponents, ParsedResult } from "chrono-node";
import { oneLine } from "../one-line.js";
import { dateOrder, isTwoWay } from "./date-order.js";
import { dateParser, languageOf } from "./date-parsers.js";
import { zoneAt } from "./deadline/zones.js";
import type { MailDate } from "./schemas.js";
import { DAY_MS, instantOf, isoInZone, offsetAt, type Zone } from "./time-zone.js";

export interface FoundDate extends MailDate {
  /** The sentence that holds it. */
  sentence: string;
  /** True after a word such as "by" or "due". */
  due: boolean;
}

export interface DateContext {
  /** When the mail was written, in milliseconds. */
  sent: number;
  /** The zone of times that name none. */
  writerZone: Zone;
  readerZone: string;
}

/** A date in a passage, as the writer's clock shows it. */
interface Mention {
  from: number;
  to: number;
  start: ParsedComponents;
  end?: ParsedComponents;
  zone?: Zone;
}

// The parser also takes words such as "get" for a zone.
const STATED_OFFSET =
  /\b(?![AP]M\b)[A-Z]{2,5}\b|\b(?:utc|gmt|[ecmp][sd]?t)\b|\dZ|[+-]\d\d:?\d\d|\bin\b|\bwithin\b/;

const DUE_BEFORE =
  /\b(?:by|before|due|until|till|deadline|later than|expires?|closes?|ends?)\b[^.!?\d]{0,24}$/i;
const RANGE_GAP = /^[ |]*(?:to|until|through|[-–—])?[ |]*$|^[^.]{0,60}\b(?:end|finish)[^.]{0,24}$/i;
const NOT_A_DATE = /^(?:for|last|past|now|after)\b|\b(?:ago|yesterday|second)\b/i;
const HAS_DATE = /\d|day|tomorrow|tonight|week|month|noon|midnight|\b(?:EOD|COB)\b/i;

const MAX_PASSAGE = 2000;
const MAX_DATES = 200;
const MAX_WINDOW_MS = 7 * DAY_MS;

/** Every date and window in a text, resolved from the mail's own date, in the reader's zone. */
export async function findDates(text: string, context: DateContext): Promise<FoundDate[]> {
  const language = languageOf(text);
  const order = dateOrder(text, language, context.sent);
  const parser = await dateParser(language, order.dayFirst);
  const offset = offsetAt(context.writerZone, context.sent);
  const reference = { instant: new Date(context.sent), timezone: offset };

  const found: FoundDate[] = [];
  for (const passage of passages(text)) {
    if (found.length >= MAX_DATES) break;
    if (language === "en" && !HAS_DATE.test(passage)) continue;

    const results = parser.parse(prepare(passage), reference);
    const mentions = results
      .filter((result) => language !== "en" || isMeant(result, passage))
      .map((result) => mentionOf(result, passage));

    for (const mention of joinRanges(mentions, passage)) {
      const date = resolve(mention, passage, context);
      if (date) {
        found.push(order.guessed && isTwoWay(date.text) ? { ...date, guessed: true } : date);
      }
    }
  }
  return found;
}

function passages(text: string): string[] {
  const piece = new RegExp(`.{1,${MAX_PASSAGE}}(?:$|\\n|\\. )|.{1,${MAX_PASSAGE}}`, "gs");
  return text
    .replaceAll(/https?:\/\/\S+/g, "…")
    .split(/\n\s*\n/)
    .flatMap((paragraph) => paragraph.match(piece) ?? []);
}

/** Rewrites what the parser would misread. Each change keeps the length, so positions hold. */
function prepare(passage: string): string {
  const as = (words: string) => (match: string) => words.padEnd(match.length);
  return passage
    .replaceAll(/(?<=\b\d{4}|[/-]\d\d) \| (?=\d\d?:\d\d)/g, as(" "))
    .replaceAll(/(?<=:\d\d )(?:to|-)(?= \d\d?[- ][A-Z][a-z]{2})/g, as("|"))
    .replaceAll(/\n(?=\s*\d+[-/.])/g, "|");
}

/** The parser also finds "sat", "a second", "for 7 hours" and "3/4 cup". */
function isMeant({ text, index, start }: ParsedResult, passage: string): boolean {
  const before = passage.slice(Math.max(0, index - 40), index);
  if (NOT_A_DATE.test(text) || /^(?:on |this )?(?:sat|sun|wed|mon)\W*$/.test(text)) return false;
  if (/\b(?:every|each|since) $/i.test(before)) return false;
  if (/^to(?:day|night)['’]s/i.test(passage.slice(index, index + 10))) return false;

  const hasDay = start.isCertain("day") || start.isCertain("weekday");
  const weak = !hasDay || /^\d+[/.]\d+$/.test(text);
  if (!weak) return true;
  return (hasDay || start.isCertain("hour")) && DUE_BEFORE.test(before);
}

function mentionOf({ index, text, start, end }: ParsedResult, passage: string): Mention {
  const last = index + text.length;
  const timed = start.isCertain("hour");

  // The parser knows few zones by name, and leaves the others after its text.
  const gap = /^[\s|(]*/.exec(passage.slice(last, last + 40))?.[0].length ?? 0;
  const places = [...text.matchAll(/\b\p{Lu}/gu)].map((capital) => index + capital.index);
  const [named] = timed ? [...places, last + gap].flatMap((at) => zoneAt(passage, at) ?? []) : [];
  const stated = [start, end].find((side) => side?.isCertain("timezoneOffset"));
  const zone =
    named?.zone ?? (STATED_OFFSET.test(text) ? stated?.get("timezoneOffset") : undefined);

  const closed = named && /^ ?\)/.exec(passage.slice(named.to, named.to + 2))?.[0].length;
  const to = Math.max(last, (named?.to ?? 0) + (closed ?? 0));
  return { from: index, to, start, end: end ?? undefined, zone: zone ?? undefined };
}

/** Joins "Start: … End: …", and the start and end columns of a table. */
function joinRanges(mentions: Mention[], passage: string): Mention[] {
  const joined: Mention[] = [];
  for (const next of mentions) {
    const last = joined.at(-1);
    const length = last ? wallClock(next.start) - wallClock(last.start) : 0;
    const isEnd =
      last &&
      [last, next].every(({ start, end }) => !end && start.isCertain("hour")) &&
      length > 0 &&
      length <= MAX_WINDOW_MS &&
      (last.zone === undefined || next.zone === undefined || last.zone === next.zone) &&
      RANGE_GAP.test(passage.slice(last.to, next.from));

    if (isEnd) Object.assign(last, { to: next.to, end: next.start, zone: last.zone ?? next.zone });
    else joined.push(next);
  }
  return joined;
}

function wallClock(parts: ParsedComponents): number {
  const get = (unit: Parameters<ParsedComponents["get"]>[0]) => parts.get(unit) ?? 0;
  const day = Date.UTC(get("year"), get("month") - 1, get("day"));
  return parts.isCertain("hour") ? day + (get("hour") * 60 + get("minute")) * 60_000 : day;
}

function resolve(mention: Mention, passage: string, context: DateContext): FoundDate | undefined {
  const { from, to, start, end, zone = context.writerZone } = mention;
  const before = passage.slice(0, from);
  const text = passage.slice(from, to);

  // A bare weekday is the next one, unless the sentence looks back.
  const today = Date.parse(isoInZone(context.sent, context.writerZone).slice(0, 10));
  const passed = !start.isCertain("day") && start.isCertain("weekday") && wallClock(start) < today;
  const due = DUE_BEFORE.test(before.slice(-40));
  if (passed && !due && /\b(?:was|were|had|\w{3,}ed|sent|met)\b[^.!?]{0,30}$/.test(before)) {
    return undefined;
  }
  const shift = passed ? 7 * DAY_MS : 0;

  const write = (parts: ParsedComponents) => {
    const wall = wallClock(parts) + shift;
    return parts.isCertain("hour")
      ? isoInZone(instantOf(wall, zone), context.readerZone)
      : new Date(wall).toISOString().slice(0, 10);
  };
  const years = Math.abs(wallClock(end ?? start) - today) + Math.abs(wallClock(start) - today);
  if (!(years < 200 * 365 * DAY_MS)) return undefined;

  const opening = before.split(/[.!?。]\s+/).at(-1);
  const closing = passage.slice(to).split(/[.!?。]\s/)[0];
  return {
    start: write(start),
    end: end && wallClock(end) > wallClock(start) ? write(end) : null,
    text: oneLine(text),
    guessed: false,
    sentence: `${opening?.slice(-300)}${text}${closing?.slice(0, 300)}`,
    due,
  };
}
