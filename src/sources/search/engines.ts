import { setupError } from "../../kit.js";
import { baseUrl } from "../types.js";
import { USER_AGENT } from "../web/fetch.js";
import { plain } from "../xml.js";
import type { SearchEngine, SearchQuery, SearchResult } from "./types.js";

/** The web search engines. */
export type EngineName = "tavily" | "brave" | "serper" | "searxng" | "wikipedia";

/** Which web search engines are asked, and how. */
export interface EngineOptions {
  /** Tried in this order. Default: each one that has a key or an address, then Wikipedia. */
  engines?: EngineName[];
  /** Default: `TAVILY_API_KEY`, `BRAVE_API_KEY` and `SERPER_API_KEY`. */
  keys?: Partial<Record<EngineName, string>>;
  /** Default: `SEARXNG_BASE_URL` and the like, else the service's own address. */
  baseUrls?: Partial<Record<EngineName, string>>;
  /** A two-letter code. Default: the engine's own, and `en` for Wikipedia. */
  language?: string;
  /** A two-letter code. */
  country?: string;
  /** Your mail or web address, which raises Wikipedia's limit. Default: `SURETY_CONTACT`. */
  contact?: string;
}

type Settings = EngineOptions & { key: string; base: string | undefined };

const ENGINES = { tavily, brave, serper, searxng, wikipedia };

/**
 * The web search engines that have a key or an address, in the order in which they are tried.
 *
 * @example
 * webEngines({ engines: ["wikipedia"] });
 */
export function webEngines(options: EngineOptions = {}): SearchEngine[] {
  const settingsOf = (name: EngineName): Settings => {
    const key = options.keys?.[name] ?? process.env[`${name.toUpperCase()}_API_KEY`] ?? "";
    return { ...options, key, base: baseUrl(name, options) };
  };
  const lacks = (name: EngineName): string | undefined => {
    const { key, base } = settingsOf(name);
    if (name === "searxng") return base ? undefined : "SEARXNG_BASE_URL";
    return key || name === "wikipedia" ? undefined : `${name.toUpperCase()}_API_KEY`;
  };

  const known = Object.keys(ENGINES) as EngineName[];
  return (options.engines ?? known.filter((name) => !lacks(name))).map((name) => {
    if (!known.includes(name)) {
      throw setupError(`There is no search engine "${name}". Use ${known.join(", ")}`);
    }
    if (lacks(name)) throw setupError(`Set ${lacks(name)} to search with ${name}`);
    return ENGINES[name](settingsOf(name));
  });
}

function tavily({ key, base = "https://api.tavily.com" }: Settings): SearchEngine {
  return {
    name: "tavily",
    hasNews: true,
    rate: { requests: 100, seconds: 60 },
    advice: { 401: "Check TAVILY_API_KEY" },
    request: ({ query, count, news, recency, domains, excludeDomains }) => ({
      url: `${base}/search`,
      headers: { authorization: `Bearer ${key}` },
      json: {
        query,
        max_results: count,
        search_depth: "basic",
        topic: news ? "news" : "general",
        time_range: recency,
        include_domains: domains,
        exclude_domains: excludeDomains,
      },
    }),
    read: (body) =>
      rows(JSON.parse(body).results).map((row) =>
        result(row.title, row.url, row.content, row.published_date),
      ),
  };
}

/** Where its list has no plain two-letter code, by language and country, or by language. */
const BRAVE_LANGUAGES: Record<string, string> = {
  zh: "zh-hans",
  "zh-cn": "zh-hans",
  "zh-tw": "zh-hant",
  "zh-hk": "zh-hant",
  pt: "pt-br",
  "pt-pt": "pt-pt",
  no: "nb",
};

function brave(settings: Settings): SearchEngine {
  const { key, base = "https://api.search.brave.com", language, country } = settings;
  return {
    name: "brave",
    hasNews: true,
    rate: { requests: 50, seconds: 1 },
    advice: {
      401: "Check BRAVE_API_KEY",
      422: "Check BRAVE_API_KEY, the language and the country",
    },
    request: (query) => ({
      url: `${base}/res/v1/${query.news ? "news" : "web"}/search`,
      headers: { "x-subscription-token": key },
      params: {
        q: withSites(query),
        count: query.count,
        freshness: query.recency && `p${query.recency[0]}`,
        search_lang:
          BRAVE_LANGUAGES[`${language}-${country}`.toLowerCase()] ??
          BRAVE_LANGUAGES[language?.toLowerCase() ?? ""] ??
          language?.toLowerCase(),
        country: country?.toUpperCase(),
      },
    }),
    async read(body) {
      const reply = JSON.parse(body);
      const found = rows(reply.web?.results ?? reply.results).map(async (row) => {
        const date = row.page_age ?? row.age;
        return result(await plain(row.title), row.url, await plain(row.description), date);
      });
      return Promise.all(found);
    },
  };
}

function serper(settings: Settings): SearchEngine {
  const { key, base = "https://google.serper.dev", language, country } = settings;
  return {
    name: "serper",
    hasNews: true,
    rate: { requests: 5, seconds: 1 },
    advice: { 403: "Check SERPER_API_KEY" },
    request: (query) => ({
      url: `${base}/${query.news ? "news" : "search"}`,
      headers: { "x-api-key": key },
      json: {
        q: withSites(query),
        num: query.count,
        tbs: query.recency && `qdr:${query.recency[0]}`,
        hl: language,
        gl: country,
      },
    }),
    read(body) {
      const { organic, news } = JSON.parse(body);
      return rows(organic ?? news).map((row) => result(row.title, row.link, row.snippet, row.date));
    },
  };
}

function searxng({ base, language }: Settings): SearchEngine {
  return {
    name: "searxng",
    hasNews: true,
    restSeconds: 3600,
    advice: {
      403: "Add json to search.formats in the server's settings.yml",
      429: "Its limiter allows four JSON requests an hour. Turn server.limiter off in settings.yml",
    },
    request: (query) => ({
      url: `${base}/search`,
      params: {
        q: withSites(query),
        format: "json",
        categories: query.news ? "news" : "general",
        time_range: query.recency,
        language,
      },
    }),
    read(body) {
      const { results, unresponsive_engines: failed } = JSON.parse(body);
      // It answers 200 even when the engines behind it have all blocked it.
      if (rows(results).length === 0 && rows(failed).length > 0) {
        throw new Error(`no results, and its engines failed: ${failed.join("; ")}`);
      }
      return rows(results).map((row) => result(row.title, row.url, row.content, row.publishedDate));
    },
  };
}

function wikipedia(settings: Settings): SearchEngine {
  const { language = "en", contact = process.env.SURETY_CONTACT } = settings;
  if (!/^[a-z-]+$/i.test(language)) throw setupError(`"${language}" is not a language code`);

  const base = settings.base ?? `https://${language}.wikipedia.org`;
  return {
    name: "wikipedia",
    hasNews: false,
    rate: { requests: contact ? 200 : 10, seconds: 60 },
    advice: contact ? {} : { 429: "Set SURETY_CONTACT to your mail address for a higher limit" },
    request: ({ query, count }) => ({
      url: `${base}/w/api.php`,
      headers: contact ? { "user-agent": `${USER_AGENT} (${contact})` } : undefined,
      params: { action: "query", list: "search", srsearch: query, srlimit: count, format: "json" },
    }),
    async read(body) {
      const { query, error } = JSON.parse(body);
      if (error) throw new Error(error.info ?? error.code);

      const found = rows(query?.search).map(async ({ title = "", snippet }) => {
        const page = encodeURIComponent(title.replaceAll(" ", "_"));
        return result(title, `${base}/wiki/${page}`, await plain(snippet));
      });
      return Promise.all(found);
    },
  };
}

function withSites({ query, domains = [], excludeDomains = [] }: SearchQuery): string {
  const only = domains.map((domain) => `site:${domain}`).join(" OR ");
  return [query, only, ...excludeDomains.map((domain) => `-site:${domain}`)]
    .filter(Boolean)
    .join(" ");
}

/** Engines leave a list out when nothing was found. */
function rows(list: unknown): Record<string, string | undefined>[] {
  return Array.isArray(list) ? list : [];
}

function result(title?: string, url?: string, snippet?: string, date?: string): SearchResult {
  return { title: title ?? "", url: url ?? "", snippet: snippet ?? "", ...(date && { date }) };
}
