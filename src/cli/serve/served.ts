import type { Command } from "commander";
import type { ResearchOptions } from "../../apps/index.js";
import { invalidInput } from "../../kit.js";
import type { HandlerOptions } from "../../server/index.js";
import { mailboxAt } from "../../sources/index.js";
import {
  addModelFlags,
  addTargetFlags,
  repeated,
  type SessionFlags,
  sessionOptions,
} from "../flags.js";
import { mustExist } from "../input/paths.js";
import type { TargetOptions } from "../input/target.js";
import type { Meta } from "../run/job.js";
import { openEngine, storeUrl } from "../store.js";
import { sayResult } from "./log.js";
import { loadTargets, targetBuilder } from "./targets.js";

export interface ServedFlags extends SessionFlags, TargetOptions {
  mail?: string;
  timeZone?: string;
  research?: boolean;
  docs?: string[];
  sources?: string[];
  feed?: string[];
}

/** The flags that say what is served, and on what terms. */
export function addServedFlags(command: Command): Command {
  addTargetFlags(command)
    .option("--flow <name>", "start at this flow of each .sr file")
    .optionsGroup("For the built-in apps:")
    .option("--mail <mailbox>", "serve the briefing over this mailbox, named as for `briefing`")
    .option("--time-zone <name>", "the briefing's, such as Europe/Berlin")
    .option("--no-research", "leave out the research writer")
    .option("--docs <folder>", "documents for the research writer (repeatable)", repeated)
    .option(
      "--sources <list>",
      "its only sources: web, academic, news, docs, or a service",
      repeated,
    )
    .option("--feed <url>", "an RSS or Atom feed for it (repeatable)", repeated);
  return addModelFlags(command);
}

export async function servedOptions(paths: string[], flags: ServedFlags): Promise<HandlerOptions> {
  const meta = new Map<string, Meta>();

  // With this, `surety resume` and `replay` find the code of a run that a request began.
  function remember(name: string, command: string, options: unknown): void {
    const defaultModel = process.env.SURETY_MODEL || undefined;
    meta.set(name, { command, options, folder: process.cwd(), defaultModel });
  }

  const targets = await loadTargets(paths, flags);
  for (const { runnable, options } of targets) remember(runnable.name, "run", options);

  const briefing = flags.mail === undefined ? undefined : briefingOptions(flags.mail, flags);
  if (briefing) remember("briefing", "briefing", briefing);

  // A user's own "research" takes the place of the built-in one, unless that was asked for.
  const isAskedFor = [flags.docs, flags.sources, flags.feed].some(Boolean);
  const isServed = flags.research !== false && (isAskedFor || !meta.has("research"));
  const research = isServed ? researchOptions(flags) : undefined;
  if (research) remember("research", "research", research);

  const engine = openEngine(flags);
  const { model, budget, ...settings } = sessionOptions(flags);
  return {
    runnables: targets.map(({ runnable }) => runnable),
    apps: targets.flatMap(({ app }) => app ?? []),
    engine,
    store: storeUrl(flags),
    briefing,
    research,
    meta,
    overrideModel: model as string,
    budget,
    ...settings,
    hooks: {
      builders: new Map(targets.map((each) => [each.runnable.name, targetBuilder(engine, each)])),
      onResult: flags.quiet ? undefined : sayResult,
    },
  };
}

function briefingOptions(mail: string, { timeZone }: ServedFlags) {
  const { name, remote, isReady } = mailboxAt(mail);
  if (!remote && !isReady()) throw invalidInput(`There is no file or folder ${mail}.`);
  return { mailbox: name, timeZone };
}

function researchOptions(flags: ServedFlags): ResearchOptions {
  const { docs = [], sources, feed: feeds, allowPrivate } = flags;
  mustExist(docs);

  const names = sources?.flatMap((list) => list.toLowerCase().split(/[,;\s]+/)).filter(Boolean);
  return { docs, feeds, allowPrivate, sources: names as ResearchOptions["sources"] };
}
