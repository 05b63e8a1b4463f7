const whole = new Intl.NumberFormat("en-US");
const cents = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });
const small = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
const relative = new Intl.RelativeTimeFormat("en", { style: "short" });
const date = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const count = whole.format;
export const dateTime = date.format;

export function counted(number: number, noun: string): string {
  return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}

export function dollars(usd: number | null): string {
  if (usd === null) return "No price";
  const isInCents = usd >= 0.1 || Math.abs(usd * 100 - Math.round(usd * 100)) < 1e-9;
  return isInCents ? cents.format(usd) : `$${small.format(usd)}`;
}

/** A cost that counts interrupted calls at their worst case is only a bound. */
export function cost(usd: number | null, assumedCalls = 0): string {
  return usd !== null && assumedCalls > 0 ? `≤ ${dollars(usd)}` : dollars(usd);
}

export function assumption(calls: number): string {
  return `Assumed: ${counted(calls, "interrupted call")} at the worst case`;
}

/** To two digits. */
export function roundedUp(amount: number): number {
  const step = 10 ** (Math.floor(Math.log10(amount)) - 1);
  return Number((Math.ceil(amount / step) * step).toPrecision(3));
}

export function duration(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  if (milliseconds < 999.5) return `${Math.round(Math.max(0, milliseconds))} ms`;
  if (milliseconds < 59_950) return `${(milliseconds / 1000).toFixed(1)} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor((seconds % 3600) / 60)} min`;
}

export function ago(at: number): string {
  const minutes = Math.floor((Date.now() - at) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return relative.format(-minutes, "minute");
  return minutes < 24 * 60 ? relative.format(-Math.floor(minutes / 60), "hour") : dateTime(at);
}

/** Never rounds to all or to none. */
export function percent(part: number, total: number): string {
  const rounded = total === 0 ? 0 : Math.round((part / total) * 100);
  if (rounded === 0 && part > 0) return "<1%";
  return rounded === 100 && part < total ? ">99%" : `${rounded}%`;
}

/** `max_budget` and `maxBudget` both become `Max budget`, and `user_id` becomes `User ID`. */
export function label(name: string): string {
  const words = name
    .replace(/(?<=[a-z])[A-Z](?=[a-z])/g, (letter) => ` ${letter.toLowerCase()}`)
    .replace(/(?<!^)_/g, " ")
    .replace(/\b(?:api|id|seo|url)(?=s?\b)/g, (letters) => letters.toUpperCase());
  return words.charAt(0).toUpperCase() + words.slice(1);
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return value instanceof Object && !Array.isArray(value);
}

/** A share from 0 to 1, with one decimal where it has one. It never rounds to all or to none. */
export function share(value: number): string {
  const rounded = Number((value * 100).toFixed(1));
  if (rounded === 0 && value > 0) return "<0.1%";
  return rounded === 100 && value < 1 ? ">99.9%" : `${rounded}%`;
}

/** A certificate's ceiling or assurance, with every digit: rounded, it would promise another thing. */
export function promised(share: number): string {
  return `${Number((share * 100).toPrecision(10))}%`;
}

export function perThousand(usdPerRow: number | null): string {
  return dollars(usdPerRow === null ? null : usdPerRow * 1000);
}

const LONGEST_BRIEF = 200;

/** Any value on one short line. */
export function brief(value: unknown): string {
  if (value === undefined || value === null) return "";
  if (typeof value !== "object") return String(value).slice(0, LONGEST_BRIEF);
  if (Array.isArray(value) && value.some((item) => item instanceof Object))
    return counted(value.length, "item");
  return Object.values(value).map(brief).filter(Boolean).join(", ").slice(0, LONGEST_BRIEF);
}

export function shown(value: unknown): string {
  return brief(value) || "nothing";
}

export function fileName(path: string): string {
  return path.replace(/^.*[/\\]/, "");
}
