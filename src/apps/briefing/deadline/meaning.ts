import { z } from "zod";
import { DAY_MS, dayInZone, instantOf, isoInZone, type Zone } from "../time-zone.js";

export const WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"] as const;

const whole = (least: number, most: number) => z.int().min(least).max(most).nullish();

/** What a deadline's words say, with no sum done. Code and the model each fill one in. */
export const Meaning = z.object({
  year: whole(1970, 2200),
  month: whole(1, 12),
  day: whole(1, 31),
  weekday: z.enum(WEEKDAYS).nullish(),
  count: whole(0, 999).describe("So many units after the email. Today is 0 days, tomorrow 1"),
  unit: z.enum(["hour", "day", "business_day", "week", "month", "year"]).nullish(),
  which: z.enum(["this", "next"]).nullish().describe("Of the unit or weekday"),
  end: z.boolean().nullish().describe("The end of the unit or month"),
  time: z.string().nullish().describe("HH:MM, only if one is written. Midnight is 24:00"),
  zone: z.string().nullish().describe("IANA name, only if a zone or place is written"),
});
export type Meaning = Omit<z.output<typeof Meaning>, "zone"> & { zone?: Zone | null };

export interface Clock {
  /** When the mail was written, in milliseconds. */
  sent: number;
  /** Every zone that the writer may be in. */
  writerZones: Zone[];
  readerZone: string;
}

const HOUR_MS = 3_600_000;
const FRIDAY = 4;
/** A day and month that passed this recently may be overdue, or next year's. */
const RECENT_DAYS = 60;

/** A day, or a time in the reader's zone. Nothing, if the meaning allows none or several. */
export function dateOf(meaning: Meaning, clock: Clock): string | undefined {
  const dates = new Set(clock.writerZones.map((zone) => dateIn(zone, meaning, clock)));
  return dates.size === 1 ? [...dates][0] : undefined;
}

function dateIn(writerZone: Zone, meaning: Meaning, { sent, readerZone }: Clock) {
  const { count, unit, time, zone } = meaning;
  if (unit === "hour") {
    const isPlain = count && !(time || meaning.day || meaning.weekday || meaning.end);
    return isPlain ? isoInZone(sent + count * HOUR_MS, readerZone) : undefined;
  }

  const day = dayOf(meaning, Date.parse(dayInZone(sent, writerZone)));
  if (day === undefined) return undefined;
  if (!time) return dayInZone(day, 0);

  const [, hours, minutes] = /^([01]?\d|2[0-4]):([0-5]\d)$/.exec(time) ?? [];
  if (!hours) return undefined;
  // Midnight is shown as 23:59, so that it stays on the day that the writer named.
  const wall = day + Math.min(Number(hours) * 60 + Number(minutes), 24 * 60 - 1) * 60_000;
  const instant = instantOf(wall, zone ?? writerZone);
  return instant >= sent || meaning.year ? isoInZone(instant, readerZone) : undefined;
}

/** Days are midnights in UTC here. Whatever else the words say must fit the day that they give. */
function dayOf(meaning: Meaning, today: number): number | undefined {
  const found =
    meaning.day && meaning.month ? namedDay(meaning, today) : countedDay(meaning, today);
  if (found === undefined) return undefined;

  const { year, month, day, weekday, count, unit } = meaning;
  const date = new Date(found);
  const fits =
    (!year || year === date.getUTCFullYear()) &&
    (!month || month === date.getUTCMonth() + 1) &&
    (!day || day === date.getUTCDate()) &&
    (!weekday || weekday === WEEKDAYS[weekdayOf(found)]) &&
    (count == null || found === after(today, count, unit));
  return fits ? found : undefined;
}

function namedDay({ year, month, day, which, unit }: Meaning, today: number): number | undefined {
  const thisYear = new Date(today).getUTCFullYear();
  const inYear = (one: number) => Date.UTC(one, Number(month) - 1, Number(day));
  if (year) return inYear(year);
  if (which && unit === "year") return inYear(thisYear + Number(which === "next"));

  const next = inYear(thisYear) >= today ? thisYear : thisYear + 1;
  return today - inYear(next - 1) > RECENT_DAYS * DAY_MS ? inYear(next) : undefined;
}

function countedDay(meaning: Meaning, today: number): number | undefined {
  const { year, month, day, weekday, count, unit, which, end, time } = meaning;
  if (count != null) return end && unit !== "day" ? undefined : after(today, count, unit);

  const now = new Date(today);
  const [thisYear, thisMonth] = [now.getUTCFullYear(), now.getUTCMonth()];
  const ahead = Number(which === "next");

  if (month) {
    if (!end || which || (unit && unit !== "month")) return undefined;
    const lastIn = (one: number) => Date.UTC(one, month, 0);
    const last = new Date(lastIn(year ?? thisYear + Number(month <= thisMonth))).getUTCDate();
    return namedDay({ year, month, day: last }, today);
  }
  if (day) {
    if (unit === "month") return Date.UTC(thisYear, thisMonth + ahead, day);
    return which ? undefined : Date.UTC(thisYear, thisMonth + Number(day < now.getUTCDate()), day);
  }
  if (unit === "month") return end ? Date.UTC(thisYear, thisMonth + ahead + 1, 0) : undefined;
  if (unit === "year") return end ? Date.UTC(thisYear + ahead, 11, 31) : undefined;

  const wanted = weekday ? WEEKDAYS.indexOf(weekday) : end && unit === "week" ? FRIDAY : undefined;
  if (wanted === undefined) {
    const isToday = !which && (unit ? unit === "day" && end : time);
    return isToday ? today : undefined;
  }

  const apart = wanted - weekdayOf(today);
  if (unit === "week") {
    // For some a Sunday ends its week, and for others it begins one.
    const isClear = weekdayOf(today) < 6 && apart + 7 * ahead >= 0;
    return isClear ? today + (apart + 7 * ahead) * DAY_MS : undefined;
  }
  // On a Monday, "next Friday" may be either of two. On a Friday, so may "Friday".
  if (ahead ? apart > 0 : apart === 0) return undefined;
  return today + (apart > 0 ? apart : apart + 7) * DAY_MS;
}

function after(today: number, count: number, unit: Meaning["unit"]): number | undefined {
  if (unit === "day" || unit === "week") return today + count * (unit === "day" ? 1 : 7) * DAY_MS;

  if (unit === "business_day") {
    let day = today;
    for (let left = count; left > 0; left -= Number(weekdayOf(day) <= FRIDAY)) day += DAY_MS;
    return day;
  }
  if (unit !== "month" && unit !== "year") return undefined;

  const now = new Date(today);
  const year = now.getUTCFullYear();
  const month = now.getUTCMonth() + count * (unit === "year" ? 12 : 1);
  return Math.min(Date.UTC(year, month, now.getUTCDate()), Date.UTC(year, month + 1, 0));
}

/** From 0 for Monday. */
function weekdayOf(day: number): number {
  return (new Date(day).getUTCDay() + 6) % 7;
}
