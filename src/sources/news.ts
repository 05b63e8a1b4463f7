import type { SearchEngine } from "./search/types.js";
import { baseUrl, type Hit, type SourceSettings } from "./types.js";
import { atomLink, childrenOf, childText, parseXml, plain, type XmlNode } from "./xml.js";

const DAYS_BACK = 60;

/**
 * Searches GDELT's news of the last 60 days.
 *
 * @example
 * await createSearch([gdelt()])({ query: "heat pumps" });
 */
export function gdelt(settings: SourceSettings = {}): SearchEngine<Hit> {
  const base = baseUrl("gdelt", settings) ?? "https://api.gdeltproject.org";
  return {
    name: "gdelt",
    hasNews: true,
    rate: { requests: 1, seconds: 5 },
    request: ({ query, count }) => ({
      url: `${base}/api/v2/doc/doc`,
      params: {
        query: gdeltQuery(query),
        mode: "artlist",
        format: "json",
        maxrecords: count,
        timespan: `${DAYS_BACK}d`,
      },
    }),
    read(body) {
      // A refusal comes as plain text, with status 200.
      if (!body.trimStart().startsWith("{")) throw new Error(body.trim().slice(0, 200));

      const articles: Record<string, string | undefined>[] =
        JSON.parse(mended(body)).articles ?? [];
      return articles.map(({ title = "", url = "", seendate, domain }) => {
        const date = seendate?.replace(/^(\d{4})(\d\d)(\d\d).*/, "$1-$2-$3");
        return { title, url, snippet: "", date, publisher: domain };
      });
    },
  };
}

/** It refuses punctuation, and a bare word of under three letters, which so goes in a phrase. */
function gdeltQuery(query: string): string {
  const words = query.match(/[\p{L}\p{N}]+/gu) ?? [];
  return words.some((word) => word.length < 3) ? `"${words.join(" ")}"` : words.join(" ");
}

/** Its titles hold backslashes and control characters, unescaped. */
function mended(json: string): string {
  return json
    .replaceAll(/\\(["\\/bfnrt]|u[\da-fA-F]{4})?/g, (whole, valid) => (valid ? whole : "\\\\"))
    .replaceAll(/\p{Cc}/gu, " ");
}

/**
 * An RSS or Atom feed. It cannot search, so it gives all its items for the caller to rank.
 *
 * @example
 * await createSearch([feed("https://example.com/news.rss")])({ query: "heat pumps" });
 */
export function feed(address: string): SearchEngine<Hit> {
  return {
    name: `the feed at ${new URL(address).host}`,
    hasNews: true,
    isFeed: true,
    request: () => ({ url: address }),
    async read(body) {
      const root = await parseXml(body);
      if (!root || !/^(rss|feed|rdf:RDF)$/.test(root.name)) {
        throw new Error("the reply is not RSS or Atom");
      }

      const channel = childrenOf(root, "channel")[0];
      const items = [...childrenOf(channel, "item"), ...childrenOf(root, "item", "entry")];
      const hits = items.map(async (item) => {
        const summary = childText(item, "description", "summary", "content");
        return {
          title: childText(item, "title"),
          url: linkOf(item, [root, channel], address),
          snippet: await plain(summary),
          date: childText(item, "pubDate", "published", "updated", "dc:date") || undefined,
          publisher: childText(channel ?? root, "title") || undefined,
        };
      });
      return Promise.all(hits);
    },
  };
}

/** Empty where the item has none. A relative one starts from each `xml:base` above it in turn. */
function linkOf(item: XmlNode, parents: (XmlNode | undefined)[], address: string): string {
  const link = atomLink(item);
  const [guid] = childrenOf(item, "guid");
  const permanent = guid?.attributes.isPermaLink !== "false" && childText(item, "guid");
  const own = link?.attributes.href ?? (childText(item, "link") || permanent);
  if (!own || (own === permanent && !URL.canParse(own))) return "";

  const steps = [
    ...[...parents, item, link].map((node) => node?.attributes["xml:base"] ?? ""),
    own,
  ];
  return steps.reduce(
    (base, next) => (URL.canParse(next, base) ? new URL(next, base).href : ""),
    address,
  );
}
