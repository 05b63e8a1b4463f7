const MINUTE_MS = 60_000;
export const DAY_MS = 86_400_000;

/** An IANA name, or minutes east of UTC. */
export type Zone = string | number;

const formats = new Map<string, Intl.DateTimeFormat>();

/** Minutes east of UTC at that instant. */
export function offsetAt(zone: Zone, time: number): number {
  if (typeof zone === "number") return zone;

  // Making a format costs a hundred times as much as using one.
  let format = formats.get(zone);
  if (!format) {
    format = new Intl.DateTimeFormat("en", { timeZone: zone, timeZoneName: "longOffset" });
    formats.set(zone, format);
  }
  return parseOffset(format.format(time)) ?? 0;
}

/** Reads the last `+0530` or `-08:00` that follows a space or `GMT`. */
export function parseOffset(text: string): number | undefined {
  const [, sign, hours, minutes] = /.*(?:\s|GMT)([+-])(\d\d):?(\d\d)/.exec(text) ?? [];
  return sign ? Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes)) : undefined;
}

/** The instant at which a zone's clocks show `wall`, itself given as if it were UTC. */
export function instantOf(wall: number, zone: Zone): number {
  const guess = wall - offsetAt(zone, wall) * MINUTE_MS;
  return wall - offsetAt(zone, guess) * MINUTE_MS;
}

/** Such as `2027-01-08T17:00:00+01:00`. */
export function isoInZone(time: number, zone: Zone): string {
  const offset = offsetAt(zone, time);
  const wall = new Date(time + offset * MINUTE_MS).toISOString().slice(0, 19);
  const size = new Date(Math.abs(offset) * MINUTE_MS).toISOString().slice(11, 16);
  return `${wall}${offset < 0 ? "-" : "+"}${size}`;
}

export function dayInZone(time: number, zone: Zone): string {
  return isoInZone(time, zone).slice(0, 10);
}

export function isDay(date: string): boolean {
  return !date.includes("T");
}

/** The last moment of a day, or the time itself. */
export function endOf(date: string, zone: Zone): number {
  return isDay(date) ? instantOf(Date.parse(date) + DAY_MS, zone) - 1 : Date.parse(date);
}

export function isTimeZone(name: string): boolean {
  try {
    offsetAt(name, 0);
    return true;
  } catch {
    return false;
  }
}
