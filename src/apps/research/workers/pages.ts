import { messageOf, Slots, sleep } from "../../../kit.js";
import { type Hit, readWebPage } from "../../../sources/index.js";
import type { FoundSource, ResearchOptions } from "../types.js";
import { namedOrigins } from "./services.js";

export interface Reading {
  source?: FoundSource;
  warning?: string;
}

export type PageReader = (hit: Hit, signal: AbortSignal) => Promise<Reading>;

const MOST_CHARACTERS = 200_000;
const LEAST_CHARACTERS = 50;
const PAGES_AT_ONCE_A_HOST = 2;
const ARXIV_GAP_MS = 3000;

/** Reads whole pages. One that cannot be read gives a warning: its snippet is never evidence. */
export function pageReader(options: ResearchOptions): PageReader {
  const origins = namedOrigins(options);
  const { allowPrivate = [] } = options;
  const hosts = new Map<string, { slots: Slots; users: number }>();
  let arxivFreeAt = 0;

  async function fetchPage(address: string, signal: AbortSignal) {
    const url = new URL(address);
    const isArxiv = /(^|\.)arxiv\.org$/.test(url.hostname);
    const slots = new Slots(isArxiv ? 1 : PAGES_AT_ONCE_A_HOST);
    const host = hosts.get(url.host) ?? { slots, users: 0 };
    hosts.set(url.host, host);
    const allowed = [...allowPrivate, ...origins.filter((origin) => origin === url.origin)];

    host.users++;
    await host.slots.take(signal);
    try {
      if (isArxiv) {
        await sleep(Math.max(0, arxivFreeAt - Date.now()) / 1000, signal);
        arxivFreeAt = Date.now() + ARXIV_GAP_MS;
      }
      return await readWebPage(address, { allowPrivate: allowed, links: false, signal });
    } finally {
      host.slots.give();
      if (--host.users === 0) hosts.delete(url.host);
    }
  }

  return async (hit, signal) => {
    const { title, url, authors, publisher, date, abstract, fullTextUrl } = hit;
    const known = { title, url, authors, publisher, date };
    // A closed paper's page is a paywall, which says less than its abstract.
    if (abstract && !fullTextUrl) return { source: { ...known, text: abstract } };

    try {
      const page = await fetchPage(fullTextUrl ?? url, signal);
      if (page.text.length < LEAST_CHARACTERS) throw new Error("it has almost no text");

      const source = {
        ...known,
        title: title || page.title,
        authors: authors ?? bylineNames(page.author),
        publisher: publisher ?? page.site ?? new URL(url).hostname.replace(/^www\./, ""),
        date: page.published ?? date,
        text: page.text.slice(0, MOST_CHARACTERS),
      };
      const cut = `Only the first ${MOST_CHARACTERS} characters of ${url} were read.`;
      const isCut = page.text.length > MOST_CHARACTERS;
      return { source, warning: isCut ? cut : page.warnings?.slice(0, 3).join(" ") };
    } catch (error) {
      signal.throwIfAborted();
      const reason = messageOf(error).replace(`${url} `, "it ");
      if (!abstract) return { warning: `${url} was not read: ${reason}` };
      return {
        source: { ...known, text: abstract },
        warning: `Only the abstract of ${url} was read: ${reason}`,
      };
    }
  };
}

export function bylineNames(byline: string | undefined): string[] | undefined {
  return byline?.replace(/^by\s+/i, "").split(/\s*;\s*|,? (?:and|&) /);
}
