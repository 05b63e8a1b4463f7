import { type Command, Option } from "commander";
import {
  type FinalOutput,
  type Plan,
  parseBrief,
  type ResearchOptions,
  renderResearch,
  research,
  researchPlan,
  researchSummary,
} from "../../apps/index.js";
import { invalidInput, isRecord } from "../../kit.js";
import { addRunFlags, type RunFlags, repeated } from "../flags.js";
import { readDataFile } from "../input/data-file.js";
import { mustExist } from "../input/paths.js";
import { checkDocumentFile, formatOf } from "../output/document-file.js";
import { writeOutFile } from "../output/out-file.js";
import { printText, say } from "../output/print.js";
import type { Job, JobOrigin } from "../run/job.js";
import { startRun } from "../run/start.js";

const FORMATS = ["markdown", "html", "json"] as const;
type Format = (typeof FORMATS)[number];

const MAX_BRIEF_BYTES = 2 ** 20;

/** Each flag that sets a field of the brief, and that field. */
const BRIEF_FLAGS = [
  [
    "--type <kind>",
    "content_type",
    "article, blog_post, research_report, tutorial, documentation, summary",
  ],
  ["--words <count>", "target_length", "500 to 10,000 (default: by type, mostly 2000; local: 500)"],
  ["--tone <tone>", "tone_style", "professional, academic, casual, technical, conversational"],
  ["--depth <depth>", "research_depth", "light, standard, deep (default: standard)"],
  [
    "--min-sources <count>",
    "min_sources",
    "sources to cite (default: 3, 8 or 15, by depth; local: 3)",
  ],
  ["--min-quality <score>", "min_quality_score", "0 to 1; below it, plan again (default: 0.8)"],
  ["--max-budget <dollars>", "max_budget", "0.50 to 50 (default for a hosted model: 5)"],
  ["--max-time <seconds>", "max_time", "60 to 7200 (default for a hosted model: 1200)"],
  ["--rounds <count>", "max_iterations", "at most this many rounds, 1 to 3 (default: 3; local: 1)"],
  ["--keywords <list>", "keywords", "words to use, with commas between"],
  ["--key-points <list>", "key_points", "points to cover, with semicolons between"],
  ["--audience <text>", "target_audience", "who will read it"],
  ["--citation-style <style>", "citation_style", "APA, MLA, Chicago"],
] as const;

interface Flags extends RunFlags, Record<string, unknown> {
  brief?: string;
  factCheck: boolean;
  seo: boolean;
  docs?: string[];
  sources?: string[];
  feed?: string[];
  allowPrivate?: string[];
  cheapModel?: string;
  judge?: string;
  planOnly?: boolean;
  reviewPlan?: boolean;
  format?: Format;
  out?: string[];
}

type Options = ResearchOptions & Pick<Flags, "planOnly" | "format" | "out">;

export function define(command: Command): void {
  command
    .argument("[topic]", "what to research")
    .optionsGroup("Brief:")
    .option("--brief <file>", "a JSON, YAML or TOML file; the topic and flags override it");
  for (const [flag, , description] of BRIEF_FLAGS) command.option(flag, description);

  command
    .option("--no-fact-check", "let no model judge the sentences; the text then gets no grade")
    .option("--no-seo", "write no meta description")
    .optionsGroup("Sources:")
    .option(
      "--docs <folder>",
      "your own documents, of any kind that `read` takes; can be repeated",
      repeated,
    )
    .option("--sources <list>", "only these: web, academic, news, docs, or a service", repeated)
    .option("--feed <url>", "an RSS or Atom feed; can be repeated", repeated)
    .option("--allow-private <host>", "read pages from this host on your network", repeated)
    .optionsGroup("Plan and output:")
    .option("--plan-only", "print the plan and its estimates, and stop")
    .addOption(
      new Option(
        "--review-plan",
        "accept, edit or refuse the plan before it is carried out",
      ).conflicts("planOnly"),
    )
    .option("--cheap-model <provider/name>", "takes over work that would not fit the budget")
    .option(
      "--judge <provider/name>",
      "judges each cited sentence (default: an entailment model on this computer)",
    )
    .addOption(
      new Option("--format <format>", "default: from --out, else markdown").choices(FORMATS),
    )
    .option("-o, --out <file>", "write to a .md, .html or .json file; can be repeated", repeated);

  addRunFlags(command).action(async (topic: string | undefined, flags: Flags) => {
    const input = await briefFrom(topic, flags);
    const { docs = [], out = [], format, planOnly, reviewPlan, cheapModel, judge } = flags;

    mustExist(docs);
    for (const path of out) checkDocumentFile(path, flags.brief ? [...docs, flags.brief] : docs);

    // As a run's setting, --model would replace the cheap model and the judge too.
    const hasOthers = cheapModel !== undefined || judge !== undefined;
    const sources = flags.sources?.flatMap((list) => list.toLowerCase().match(/[^,;\s]+/g) ?? []);
    const identity = { docs, sources, feeds: flags.feed, planOnly, reviewPlan };
    const models = hasOthers && { model: flags.model, cheapModel, judge };

    const options = { ...identity, ...models, allowPrivate: flags.allowPrivate, format, out };
    await startRun(
      { command: "research", options, identity, input },
      hasOthers ? { ...flags, model: undefined } : flags,
    );
  });
}

async function briefFrom(topic: string | undefined, flags: Flags) {
  if (topic === undefined && flags.brief === undefined) {
    throw invalidInput('Name a topic, as in: surety research "heat pumps in cold climates"');
  }

  const typed = BRIEF_FLAGS.map(([flag, field]) => [
    field,
    flags[new Option(flag).attributeName()],
  ]);
  return parseBrief({
    ...(flags.brief && (await readBriefFile(flags.brief))),
    ...Object.fromEntries([["topic", topic], ...typed].filter(([, value]) => value !== undefined)),
    ...(!flags.factCheck && { enable_fact_checking: false }),
    ...(!flags.seo && { enable_seo_optimization: false }),
  });
}

/** The fields of a JSON, YAML or TOML file, unchecked. They may stand under the key `brief`. */
async function readBriefFile(path: string): Promise<Record<string, unknown>> {
  const value = await readDataFile(path, MAX_BRIEF_BYTES);
  if (!isRecord(value)) throw invalidInput(`${path} must hold a brief's fields, such as topic.`);

  return isRecord(value.brief) && Object.keys(value).length === 1 ? value.brief : value;
}

export function job(given: Options, { isFork }: JobOrigin): Job<FinalOutput | Plan> {
  const { planOnly, format, out: ownFiles = [], ...options } = given;
  const out = isFork ? [] : ownFiles;

  return {
    runnable: planOnly ? researchPlan(options) : research({ ...options, ownFiles }),
    finish(result) {
      if (result.status !== "completed") return;
      for (const path of out) {
        writeOutFile(path, [renderResearch(result.output, format ?? formatOf(path) ?? "markdown")]);
      }
    },
    print(output) {
      if (out.length === 0) printText(renderResearch(output, format ?? "markdown"));
      for (const path of out) say(`Wrote ${path}`);
      if ("article" in output)
        say(researchSummary(output), output.status === "partial" ? "yellow" : "dim");
    },
  };
}
