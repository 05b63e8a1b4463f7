import { setupError } from "../../../kit.js";
import {
  arxiv,
  createSearch,
  crossref,
  type EngineName,
  feed,
  gdelt,
  type Hit,
  openalex,
  type Search,
  type SearchEngine,
  webEngines,
} from "../../../sources/index.js";
import { SOURCE_KINDS, type SourceKind } from "../schemas/brief.js";
import type { ResearchOptions } from "../types.js";

export type OnlineKind = Exclude<SourceKind, "docs">;

/** Services that stand in for each other. Every line of a kind is searched. */
export interface Line {
  search: Search<Hit>;
  /** Gives the same items for any query, so it is asked once and its items are filtered. */
  isFeed?: boolean;
}

const SERVICES: Record<OnlineKind, string[]> = {
  web: ["tavily", "brave", "serper", "searxng", "wikipedia"],
  academic: ["arxiv", "openalex", "crossref"],
  news: ["gdelt", "feeds"],
};

const SOURCE_NAMES = [...SOURCE_KINDS, ...Object.values(SERVICES).flat()];

/** The kinds that the user has chosen. Undefined leaves the choice to the brief's depth. */
export function chosenKinds({ sources, docs = [], feeds = [] }: ResearchOptions) {
  const unknown = sources?.find((name) => !SOURCE_NAMES.includes(name));
  if (unknown !== undefined) {
    throw setupError(`There is no source "${unknown}". Use ${SOURCE_NAMES.join(", ")}.`);
  }
  if (sources?.includes("docs") && docs.length === 0) {
    throw setupError('The source "docs" needs a folder. Give one with --docs.');
  }
  if (sources?.includes("feeds") && feeds.length === 0) {
    throw setupError('The source "feeds" needs an address. Give one with --feed.');
  }
  const bad = feeds.find((address) => !/^https?:\/\//i.test(address) || !URL.canParse(address));
  if (bad !== undefined) throw setupError(`The feed "${bad}" is not an http or https address.`);

  return (
    sources &&
    SOURCE_KINDS.filter((kind) => {
      const names = kind === "docs" ? [kind] : [kind, ...SERVICES[kind]];
      return sources.some((name) => names.includes(name));
    })
  );
}

/** Made once for a workflow, so that all its runs share each service's pace. */
export function searchLines(options: ResearchOptions): Record<OnlineKind, Line[]> {
  const { keys, baseUrls, contact, feeds = [] } = options;
  const given: string[] = options.sources ?? [];
  const settings = { keys, baseUrls, contact };

  const named = (kind: OnlineKind) => given.filter((name) => SERVICES[kind].includes(name));
  const allows = (kind: OnlineKind, name: string) =>
    named(kind).length === 0 || given.includes(kind) || given.includes(name);
  const line = (engines: SearchEngine<Hit>[]): Line[] =>
    engines.length > 0 ? [{ search: createSearch(engines), isFeed: engines[0]?.isFeed }] : [];
  const allowed = (kind: OnlineKind, engines: SearchEngine<Hit>[]) =>
    engines.filter(({ name }) => allows(kind, name));

  const engines = named("web").length > 0 ? (named("web") as EngineName[]) : undefined;
  const web = webEngines({ ...settings, engines });
  const keyedNews = named("news").length === 0 ? web.filter(({ hasNews }) => hasNews) : [];

  return {
    web: line(web),
    academic: [
      // arXiv covers a few fields only, so it is searched beside the general indexes.
      ...line(allowed("academic", [arxiv(settings)])),
      ...line(allowed("academic", [openalex(settings), crossref(settings)])),
    ],
    news: [
      ...(allows("news", "feeds") ? feeds : []).flatMap((address) => line([feed(address)])),
      ...line([...keyedNews, ...allowed("news", [gdelt(settings)])]),
    ],
  };
}

/** The servers that the user has named. Their own pages may be read, wherever they are. */
export function namedOrigins({ baseUrls = {}, feeds = [] }: ResearchOptions): string[] {
  const fromEnv = Object.values(SERVICES)
    .flat()
    .map((name) => process.env[`${name.toUpperCase()}_BASE_URL`]);

  return [...Object.values(baseUrls), ...fromEnv, ...feeds].flatMap((address) =>
    address && URL.canParse(address) ? new URL(address).origin : [],
  );
}
