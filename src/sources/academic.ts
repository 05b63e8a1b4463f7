import type { SearchEngine } from "./search/types.js";
import { baseUrl, type Hit, type SourceSettings } from "./types.js";
import { atomLink, childrenOf, childText, parseXml, plain } from "./xml.js";

/**
 * Searches arXiv's preprints.
 *
 * @example
 * await createSearch([arxiv()])({ query: "heat pumps" });
 */
export function arxiv(settings: SourceSettings = {}): SearchEngine<Hit> {
  const base = baseUrl("arxiv", settings) ?? "https://export.arxiv.org";
  return {
    name: "arxiv",
    hasNews: false,
    rate: { requests: 1, seconds: 3 },
    request({ query, count }) {
      // Brackets, colons and capital ANDs are syntax there. Without AND, any one word matches.
      const words = query.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
      const search_query = words.map((word) => `all:${word}`).join(" AND ");
      return {
        url: `${base}/api/query`,
        params: { search_query, max_results: count, sortBy: "relevance" },
      };
    },
    async read(body) {
      const feed = await parseXml(body);
      if (feed?.name !== "feed") throw new Error("the reply is not a feed");

      return childrenOf(feed, "entry").map((entry) => {
        const abstract = childText(entry, "summary");
        if (childText(entry, "id").includes("/api/errors")) throw new Error(abstract);

        const pdf = childrenOf(entry, "link").find((link) => link.attributes.title === "pdf");
        return {
          title: childText(entry, "title"),
          url: atomLink(entry)?.attributes.href ?? childText(entry, "id"),
          snippet: abstract,
          abstract,
          date: childText(entry, "published"),
          authors: childrenOf(entry, "author").map((author) => childText(author, "name")),
          publisher: "arXiv",
          fullTextUrl: pdf?.attributes.href,
        };
      });
    },
  };
}

/** Any field may be null. */
interface OpenAlexWork {
  id: string;
  doi?: string;
  title?: string;
  publication_date?: string;
  is_retracted?: boolean;
  authorships?: { author?: { display_name?: string } }[];
  primary_location?: { landing_page_url?: string; source?: { display_name?: string } };
  best_oa_location?: { pdf_url?: string; landing_page_url?: string };
  abstract_inverted_index?: Record<string, number[]>;
}

/**
 * Searches OpenAlex's index of papers.
 *
 * @example
 * await createSearch([openalex()])({ query: "heat pumps" });
 */
export function openalex(settings: SourceSettings = {}): SearchEngine<Hit> {
  const base = baseUrl("openalex", settings) ?? "https://api.openalex.org";
  const key = settings.keys?.openalex ?? (process.env.OPENALEX_API_KEY || undefined);
  return {
    name: "openalex",
    hasNews: false,
    rate: { requests: 10, seconds: 1 },
    slowDown: 403,
    advice: key ? {} : { 429: "Set OPENALEX_API_KEY for a larger daily allowance" },
    request: ({ query, count }) => ({
      url: `${base}/works`,
      params: { search: query.replace(/[?*|!]/g, " "), per_page: count, api_key: key },
    }),
    read(body) {
      const works: OpenAlexWork[] = JSON.parse(body).results ?? [];
      return works.filter((work) => !work.is_retracted).map(openAlexHit);
    },
  };
}

function openAlexHit(work: OpenAlexWork): Hit {
  const { primary_location: primary, best_oa_location: open } = work;
  const abstract = Object.entries(work.abstract_inverted_index ?? {})
    .flatMap(([word, places]) => places.map((place) => ({ word, place })))
    .sort((a, b) => a.place - b.place)
    .map(({ word }) => word)
    .join(" ");

  return {
    title: work.title ?? "",
    url: work.doi ?? primary?.landing_page_url ?? work.id,
    snippet: abstract,
    abstract,
    date: work.publication_date ?? undefined,
    authors: work.authorships?.flatMap(({ author }) => author?.display_name ?? []),
    publisher: primary?.source?.display_name ?? undefined,
    fullTextUrl: open?.pdf_url ?? open?.landing_page_url ?? undefined,
  };
}

interface CrossrefWork {
  DOI: string;
  URL?: string;
  title?: string[];
  abstract?: string;
  author?: { given?: string; family?: string; name?: string }[];
  issued?: { "date-parts"?: (number | null)[][] };
  "container-title"?: string[];
}

/**
 * Searches Crossref's index of papers.
 *
 * @example
 * await createSearch([crossref()])({ query: "heat pumps" });
 */
export function crossref(settings: SourceSettings = {}): SearchEngine<Hit> {
  const base = baseUrl("crossref", settings) ?? "https://api.crossref.org";
  const { contact = process.env.SURETY_CONTACT } = settings;
  const mailto = contact?.includes("@") ? contact : undefined;
  return {
    name: "crossref",
    hasNews: false,
    rate: { requests: mailto ? 3 : 1, seconds: 1 },
    request: ({ query, count }) => ({
      url: `${base}/works`,
      params: { query, rows: count, mailto },
    }),
    read: (body) => Promise.all<Hit>((JSON.parse(body).message?.items ?? []).map(crossrefHit)),
  };
}

async function crossrefHit(work: CrossrefWork): Promise<Hit> {
  // JATS paragraphs are HTML's but for their prefix, and its title only says "Abstract".
  const abstract = await plain(work.abstract?.replace(/(<\/?)jats:/g, "$1"));
  const parts = work.issued?.["date-parts"]?.[0]?.filter(Boolean) ?? [];

  return {
    title: await plain(work.title?.[0]),
    url: work.URL ?? `https://doi.org/${work.DOI}`,
    snippet: abstract,
    abstract,
    date: parts.map((part) => String(part).padStart(2, "0")).join("-") || undefined,
    authors: work.author?.map(({ given, family, name = "" }) =>
      [family ?? name, given].filter(Boolean).join(", "),
    ),
    publisher: work["container-title"]?.[0],
  };
}
