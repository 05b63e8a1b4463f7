import { offsetAt, type Zone } from "../time-zone.js";

/** "EST" in July still means New York's clock. CST and IST each name several, so they are absent. */
const NAMES: [RegExp, Zone][] = [
  [/E[SD]?T|Eastern/, "America/New_York"],
  [/CD?T|Central/, "America/Chicago"],
  [/MD?T|Mountain/, "America/Denver"],
  [/P[SD]?T|Pacific/, "America/Los_Angeles"],
  [/CES?T|MES?Z|Central Europe(?:an)?/, "Europe/Berlin"],
  [/EES?T|Eastern Europe(?:an)?/, "Europe/Athens"],
  [/UK|BST|British/, "Europe/London"],
  [/AE[SD]T/, "Australia/Sydney"],
  [/JST/, "Asia/Tokyo"],
  [/SGT|HKT/, "Asia/Singapore"],
  [/GMT|UTC/, 0],
  [/AoE|AOE/, -12 * 60],
];
const WHOLE_NAMES = NAMES.map(
  ([name, zone]) => [new RegExp(`^(?:${name.source})$`), zone] as const,
);

const NAME = String.raw`\p{Lu}\p{L}+(?: \p{Lu}\p{L}+)?`;
const WRITTEN = [
  /(?:GMT|UTC) ?([+-]\d\d?(?::?\d\d)?)/y,
  new RegExp(`(${NAME})(?: Standard| Daylight)? [Tt]ime\\b`, "uy"),
  new RegExp(`(?:heure|hora|ora) d[ei] (${NAME})`, "uy"),
  /([A-Z]{2,4}|AoE|Pacific|Eastern|Central|Mountain)\b(?! Europe)/y,
];

/** One zone for each set of days on which clocks change. */
const WITH_SUMMER_TIME = `America/Los_Angeles America/Denver America/Chicago America/New_York
  America/Halifax America/Santiago Europe/London Europe/Berlin Europe/Athens Australia/Adelaide
  Australia/Sydney Pacific/Auckland`.split(/\s+/);

let cities: Map<string, string> | undefined;

function zoneNamed(name: string): Zone | undefined {
  const [, sign, hours, minutes = 0] = /^([+-])(\d\d?):?(\d\d)?$/.exec(name) ?? [];
  if (sign) return Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes));

  const cityOf = (zone: string) => zone.replace(/.*\//, "").replaceAll("_", " ");
  cities ??= new Map(Intl.supportedValuesOf("timeZone").map((zone) => [cityOf(zone), zone]));
  return WHOLE_NAMES.find(([pattern]) => pattern.test(name))?.[1] ?? cities.get(name);
}

/** The zone whose name begins at this place in a text. */
export function zoneAt(text: string, at: number): { zone: Zone; to: number } | undefined {
  for (const pattern of WRITTEN) {
    pattern.lastIndex = at;
    const name = pattern.exec(text)?.[1]?.replace(/ (?:Standard|Daylight)$/, "");
    const zone = name && zoneNamed(name);
    if (zone || zone === 0) return { zone, to: pattern.lastIndex };
  }
  return undefined;
}

/**
 * The zones that a mail's `Date` header leaves open. An offset does not say when the writer's
 * clocks change, and many servers write UTC for everyone.
 */
export function writerZones(offset: number | null, sent: number, readerZone: string): Zone[] {
  if (offset === null || offset === offsetAt(readerZone, sent)) return [readerZone];

  const changing = WITH_SUMMER_TIME.filter((zone) => offsetAt(zone, sent) === offset);
  return [offset, ...changing, ...(offset === 0 ? [readerZone] : [])];
}
