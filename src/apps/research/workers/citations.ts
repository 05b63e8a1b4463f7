// citation-js gives the same APA entries, but through citeproc: 970 KB under the CPAL or the AGPL,
// which would bind our users. It also comes without MLA and Chicago. So the styles stand here.

import { oneLine } from "../../one-line.js";
import type { CitationStyle } from "../schemas/brief.js";
import type { ResearchWorker, StoredSource } from "../types.js";

type Cited = Pick<StoredSource, "title" | "url" | "type" | "authors" | "publisher" | "date">;
type Name = { family: string; given?: string };

const MONTHS = `January February March April May June July August September October November
  December`.split(/\s+/);
const MLA_MONTHS = "Jan. Feb. Mar. Apr. May June July Aug. Sept. Oct. Nov. Dec.".split(" ");
const GROUP =
  /\b(team|staff|contributors|editors?|news|press|inc|ltd|group|of|for|the|foundation|institute|university|agency|association|department|office|project|consortium|collaboration)\b/i;

export const citationFormatter: ResearchWorker = {
  id: "citation_formatter",
  phase: "quality",
  priority: "high",

  run(_ctx, { context: { brief, sources } }) {
    const entries = sources.map((source) => [source.id, reference(source, brief.citation_style)]);
    return { references: Object.fromEntries(entries), citations_formatted: entries.length };
  },
};

/** `2024`, `2024-05` or `2024-05-08`. What has no year, such as "2 days ago", gives nothing. */
export function isoDate(date = ""): string | undefined {
  const iso = /^\d{4}(-(0[1-9]|1[0-2])(-\d\d)?)?(?=$|[T ])/.exec(date.trim())?.[0];
  const year = /\b(1[5-9]|20)\d\d\b/.exec(date)?.[0];
  if (iso || !year) return iso;

  // 03/04/2024 has two readings, so only a month in letters is taken.
  const month =
    MONTHS.findIndex((name) => new RegExp(`\\b${name.slice(0, 3)}`, "i").test(date)) + 1;
  const day = /(?<![\d:])\d{1,2}(?![\d:])/.exec(date)?.[0];
  const parts = month === 0 ? [] : [String(month), day].filter((part) => part !== undefined);
  return [year, ...parts.map((part) => part.padStart(2, "0"))].join("-");
}

/** An entry as plain text: APA 7, MLA 9, or a Chicago bibliography. What is unknown is left out. */
export function reference(source: Cited, style: CitationStyle): string {
  const { title, url, publisher } = source;
  const names = (source.authors ?? []).map(oneLine).filter(Boolean).map(nameOf);

  // A paper is cited by its year alone.
  const [year, ...rest] = isoDate(source.date)?.split("-").map(Number) ?? [];
  const [month, day] = source.type === "academic" ? [] : rest;
  const monthIn = (months: string[]) => month && months[month - 1];
  const monthAndDay = join(" ", monthIn(MONTHS), day);

  if (style === "APA") {
    const date = `(${year ? join(", ", year, monthAndDay) : "n.d."}).`;
    const head =
      names.length > 0 ? [stop(apaNames(names)), date, stop(title)] : [stop(title), date];
    return join(" ", ...head, stop(publisher), url);
  }

  const quoted = `“${stop(title)}”`;
  if (style === "MLA") {
    const date = join(" ", day, monthIn(MLA_MONTHS), year);
    return join(" ", stop(mlaNames(names)), quoted, stop(join(", ", publisher, date, url)));
  }

  const date = year ? join(day ? ", " : " ", monthAndDay, year) : "n.d.";
  return join(" ", stop(chicagoNames(names)), quoted, stop(join(", ", publisher, date)), stop(url));
}

function join(separator: string, ...parts: (string | number | undefined)[]): string {
  return parts.filter(Boolean).join(separator);
}

function stop(text = ""): string {
  return text === "" || /[.?!]$/.test(text) ? text : `${text}.`;
}

function nameOf(name: string): Name {
  const words = name.split(" ");
  if (GROUP.test(name) || words.length === 1 || words.length > 4) return { family: name };

  const [family = "", given] = name.split(", ");
  if (given) return { family, given };

  // "van" and "de" belong to the family name.
  const particle = words.findIndex((word, index) => index > 0 && /^\p{Ll}/u.test(word));
  const at = particle === -1 ? words.length - 1 : particle;
  return { family: words.slice(at).join(" "), given: words.slice(0, at).join(" ") };
}

const inverted = ({ family, given }: Name) => join(", ", family, given);
const natural = ({ family, given }: Name) => join(" ", given, family);

function apaNames(names: Name[]): string {
  const all = names.map(({ family, given }) => {
    return join(", ", family, given?.replace(/(\p{L})[\p{L}\p{M}]*\.?/gu, "$1."));
  });
  if (all.length > 20) return `${all.slice(0, 19).join(", ")}, … ${all.at(-1)}`;
  return join(", & ", all.slice(0, -1).join(", "), all.at(-1));
}

function mlaNames([first, second, third]: Name[]): string {
  if (!first) return "";
  return join(", ", inverted(first), third ? "et al." : second && `and ${natural(second)}`);
}

function chicagoNames(names: Name[]): string {
  const all = names.map((name, index) => (index === 0 ? inverted(name) : natural(name)));
  if (all.length > 6) return `${all.slice(0, 3).join(", ")}, et al.`;
  return join(", and ", all.slice(0, -1).join(", "), all.at(-1));
}
