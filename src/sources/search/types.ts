/** What to search for. */
export interface SearchQuery {
  query: string;
  /** At most 20. Default 10. */
  count?: number;
  /** News articles only. Engines that have none are passed over. */
  news?: boolean;
  recency?: "day" | "week" | "month" | "year";
  domains?: string[];
  excludeDomains?: string[];
}

/** One page that a search found. */
export interface SearchResult {
  title: string;
  url: string;
  snippet: string;
  /** As the engine gives it, which may be "2 days ago". */
  date?: string;
}

/** One search service: how to ask it, how to read its reply, and how often it may be asked. */
export interface SearchEngine<Result extends SearchResult = SearchResult> {
  name: string;
  hasNews: boolean;
  rate?: { requests: number; seconds: number };
  /** It gives all its items whatever is asked, and they are not cut to the count. */
  isFeed?: boolean;
  /** The status by which it asks for a slower pace, beside 429. */
  slowDown?: number;
  /** It counts refused requests too, so after a 429 it is left alone for this long. */
  restSeconds?: number;
  request(query: SearchQuery & { count: number }): SearchRequest;
  /** Given the body of a successful reply. Throws if it holds an error. */
  read(body: string): Result[] | Promise<Result[]>;
  /** What the user can do about a refusal with this status. */
  advice?: Record<number, string>;
}

export interface SearchRequest {
  url: string;
  /** Those that are undefined are left out. */
  params?: Record<string, string | number | undefined>;
  headers?: Record<string, string>;
  /** Makes it a POST. */
  json?: unknown;
}

export interface SearchReply<Result extends SearchResult = SearchResult> {
  engine: string;
  results: Result[];
  /** Why engines before that one failed in this search. */
  warnings: string[];
}

/** Asks the first engine that answers, and throws `search` if none does. */
export type Search<Result extends SearchResult = SearchResult> = (
  query: SearchQuery,
  signal?: AbortSignal,
) => Promise<SearchReply<Result>>;
