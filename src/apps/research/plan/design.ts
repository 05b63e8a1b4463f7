import type { Brief, Depth, SourceKind } from "../schemas/brief.js";
import type { Stage } from "../schemas/work.js";
import { wantsSeo } from "../scores.js";
import type { ResearchOptions, ResearchWorker } from "../types.js";
import { chosenKinds } from "../workers/services.js";
import type { Order } from "../workers/writer.js";
import type { Angle } from "./analysis.js";

/** The choices behind a plan. Strategy changes these, and the steps follow from them. */
export interface Design {
  depth: Depth;
  angles: Angle[];
  /** Whether the topic itself is searched for too, as it is in a first round. */
  searchesTopic: boolean;
  /** Sources to read. With none, there is no research step. */
  sources: number;
  outlines: boolean;
  words: number;
  /** Which sections get the words. Without it, all get the same. */
  orders?: Order[];
  /** Workers, by id, that are left out, and that use the cheap model. */
  dropped: string[];
  cheap: string[];
}

export interface Staff {
  brief: Brief;
  options: ResearchOptions;
  workers: Map<string, ResearchWorker>;
  /** The entailment model checks the facts, and no language model. */
  entails: boolean;
}

export interface Stride {
  phase: Stage;
  description: string;
  parallel: boolean;
  workers: ResearchWorker[];
}

const SEARCHERS: Record<SourceKind, string> = {
  docs: "document_search",
  web: "web_search",
  academic: "academic_search",
  news: "news_search",
};

const KINDS: Record<Depth, SourceKind[]> = {
  light: ["web"],
  standard: ["web", "news"],
  deep: ["web", "news", "academic"],
};

const FINISHERS = ["seo_optimizer", "citation_formatter"];
/** About this many words of a text rest on one source. */
const WORDS_A_SOURCE = 300;

export function firstDesign(brief: Brief, angles: Angle[]): Design {
  // Some pages turn out to be copies, or beside the point.
  const needed = Math.max(brief.min_sources, brief.target_length / WORDS_A_SOURCE);
  return {
    depth: brief.research_depth,
    angles,
    searchesTopic: true,
    sources: Math.ceil(needed * 1.4),
    outlines: true,
    words: brief.target_length,
    dropped: [],
    cheap: [],
  };
}

function kindsOf({ brief, options }: Staff, depth: Depth): SourceKind[] {
  const { docs = [], feeds = [] } = options;
  const given: SourceKind[] = [];
  if (docs.length > 0) given.push("docs");
  if (feeds.length > 0) given.push("news");

  const preferred = brief.preferred_sources.filter((kind) => kind !== "docs");
  return chosenKinds(options) ?? [...given, ...KINDS[depth], ...preferred];
}

/** The steps that a design calls for, in order. */
export function stridesOf(staff: Staff, design: Design): Stride[] {
  const { brief, workers } = staff;
  const kinds = kindsOf(staff, design.depth).map((kind) => SEARCHERS[kind]);
  const unwanted = [
    ...design.dropped,
    ...Object.values(SEARCHERS).filter((id) => !kinds.includes(id)),
    ...(brief.enable_fact_checking ? [] : ["fact_checker"]),
    ...(wantsSeo(brief) ? [] : ["seo_optimizer"]),
  ];

  const wanted = [...workers.values()].filter(({ id }) => !unwanted.includes(id));
  const of = (stage: Stage) => wanted.filter(({ phase }) => phase === stage);
  const byId = (...ids: string[]) => wanted.filter(({ id }) => ids.includes(id));
  // The fact checker comes after everything that changes the text.
  const revisers = of("quality").filter(({ id }) => ![...FINISHERS, "fact_checker"].includes(id));

  const searchers = design.sources > 0 ? of("research") : [];
  const strides: [Stage, string, boolean, ResearchWorker[]][] = [
    ["research", `Find and read up to ${design.sources} sources`, true, searchers],
    ["analysis", "Outline the text", false, design.outlines ? of("analysis") : []],
    ["writing", `Write about ${design.words} words`, false, of("writing")],
    ["quality", "Check the text", false, [...revisers, ...byId("fact_checker")]],
    ["quality", "Finish the text", true, byId(...FINISHERS)],
  ];

  return strides
    .filter(([, , , workers]) => workers.length > 0)
    .map(([phase, description, parallel, workers]) => {
      return { phase, description, parallel: parallel && workers.length > 1, workers };
    });
}

/** What a worker is told, beside what the run knows. */
export function parametersOf(staff: Staff, design: Design, stride: Stride, id: string) {
  const { brief, entails } = staff;
  const { depth, angles, words, orders, sources } = design;
  const model = design.cheap.includes(id) ? { cheap_model: true } : {};

  if (stride.phase === "analysis") {
    return { ...model, words, sub_topics: angles.map(({ subject }) => subject) };
  }
  if (stride.phase === "writing") {
    return { ...model, words, depth, ...(orders && { sections: orders }) };
  }
  if (stride.phase === "quality") {
    return id === "fact_checker" && entails ? { ...model, entailment: true } : model;
  }

  const all = [...(design.searchesTopic ? [brief.topic] : []), ...angles.map(({ query }) => query)];
  // The keyless news and paper indexes want seconds between searches.
  const most = { news_search: depth === "deep" ? 2 : 1, academic_search: 3 }[id];

  const isSecondary = (other: string) =>
    (["news", "academic"] as const).some((kind) => {
      return SEARCHERS[kind] === other && !brief.preferred_sources.includes(kind);
    });
  const weight = (other: string) => (isSecondary(other) ? 1 : 3);
  const weights = stride.workers.reduce((sum, worker) => sum + weight(worker.id), 0);

  return {
    ...model,
    queries: [...new Set(all)].slice(0, most),
    max_results: Math.ceil((sources * weight(id)) / weights),
  };
}
