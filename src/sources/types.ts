import type { SearchResult } from "./search/types.js";

/** A search result, with what a reference list needs. */
export interface Hit extends SearchResult {
  authors?: string[];
  /** The journal, site or outlet. */
  publisher?: string;
  /** A paper's whole abstract. It can stand in where the full text is out of reach. */
  abstract?: string;
  /** Where the full text is, if not at `url`. */
  fullTextUrl?: string;
}

/** The indexes of papers and news. */
export type SourceName = "arxiv" | "openalex" | "crossref" | "gdelt";

export interface SourceSettings {
  /** Default: `OPENALEX_API_KEY`. */
  keys?: Partial<Record<SourceName, string>>;
  /** Default: `ARXIV_BASE_URL` and the like, else the service's own address. */
  baseUrls?: Partial<Record<SourceName, string>>;
  /** Default: `SURETY_CONTACT`. */
  contact?: string;
}

export function baseUrl<Name extends string>(
  name: Name,
  { baseUrls }: { baseUrls?: Partial<Record<Name, string>> },
) {
  const base = baseUrls?.[name] ?? process.env[`${name.toUpperCase()}_BASE_URL`];
  return base?.replace(/\/+$/, "") || undefined;
}
