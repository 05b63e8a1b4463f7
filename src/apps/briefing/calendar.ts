import type { DateContext, FoundDate } from "./dates.js";
import { laterBy } from "./durations.js";
import { DAY_MS, instantOf, isDay, isoInZone, isTimeZone } from "./time-zone.js";

/** The events of an attached invitation. One in a zone that is not known is left to the text. */
export function calendarDates(calendar: string, context: DateContext): FoundDate[] {
  const events = calendar.replaceAll(/\r?\n[ \t]/g, "").split(/^BEGIN:VEVENT/m);

  return events.slice(1, 21).flatMap((event) => {
    const start = timeOf(event, "DTSTART", context);
    if (!start) return [];

    const last = timeOf(event, "DTEND", context) ?? endByDuration(event, start, context);
    const title = /^SUMMARY[^:\n]*:(.*)/m.exec(event)?.[1]?.replaceAll(/\\([,;\\])/g, "$1");
    const end = last && Date.parse(last) > Date.parse(start) ? last : null;
    const text = title?.trim() || "Calendar entry";
    return { start, end, text, guessed: false, sentence: "", due: false };
  });
}

function endByDuration(event: string, start: string, { readerZone }: DateContext): string | null {
  // A reminder has a duration of its own.
  const [own = ""] = event.split(/^BEGIN:VALARM/m);
  const [, days = 0, hours = 0, minutes = 0] =
    /^DURATION:P(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?)?/m.exec(own) ?? [];

  const length = (Number(days) * 24 + Number(hours)) * 60 + Number(minutes);
  return isDay(start) ? null : laterBy(start, length, readerZone);
}

function timeOf(event: string, name: string, context: DateContext): string | undefined {
  const pattern = `^${name}([^:\\n]*):((?:19|2\\d)\\d\\d)(\\d\\d)(\\d\\d)(?:T(\\d\\d)(\\d\\d)\\d\\d(Z?))?`;
  const [, parameters = "", year, month, day, hour, minute, utc] =
    new RegExp(pattern, "m").exec(event) ?? [];

  const wall = Date.parse(`${year}-${month}-${day}T${hour ?? "00"}:${minute ?? "00"}Z`);
  if (Number.isNaN(wall)) return undefined;

  // An all-day event ends on the day after its last.
  if (!hour) return new Date(name === "DTEND" ? wall - DAY_MS : wall).toISOString().slice(0, 10);

  const named = /TZID="?([^";]+)/.exec(parameters)?.[1];
  if (named && !isTimeZone(named)) return undefined;
  return isoInZone(instantOf(wall, utc ? 0 : (named ?? context.writerZone)), context.readerZone);
}
