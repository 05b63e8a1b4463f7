/** The seconds that a `Retry-After` header asks for: it holds either those, or a date. */
export function retryAfterSeconds(
  header: string | null | undefined,
  now = Date.now(),
): number | undefined {
  if (!header) return undefined;
  // HTTP's oldest form of date names no zone, and would be read as local time.
  const date = header.replace(/(:\d\d \d{4})$/, "$1 GMT");
  const seconds = /^\s*[\d.]+\s*$/.test(header) ? Number(header) : (Date.parse(date) - now) / 1000;
  return Number.isNaN(seconds) ? undefined : Math.max(0, seconds);
}
