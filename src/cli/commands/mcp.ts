import { realpathSync } from "node:fs";
import type { Command } from "commander";
import { walk } from "../../documents/index.js";
import { invalidInput } from "../../kit.js";
import { knowledge } from "../../knowledge/index.js";
import { positiveInteger } from "../flags.js";
import { mustExist } from "../input/paths.js";
import { targetKind } from "../input/target.js";
import { addKnowledgeFlags, type KnowledgeFlags } from "../knowledge/flags.js";
import { say } from "../output/print.js";
import { sendLastSpans } from "../run/spans.js";
import { addServedFlags, type ServedFlags, servedOptions } from "../serve/served.js";
import { serveStdio } from "../serve/stdio.js";

type Flags = ServedFlags & KnowledgeFlags & { concurrency?: number };

const CREW_FILE = /\.py$|(?:^|\/)(?:crew\.jsonc?|(?:agents|tasks)\.ya?ml)$/i;

const EXAMPLES = `
Examples:
  surety mcp report.ts intent.policy.json --budget-usd 0.50
  surety mcp --knowledge ~/handbook --store sqlite:$HOME/.surety/runs.db`;

export function define(command: Command): void {
  command
    .argument("[targets...]", "modules, .sr files, policies, crews, and folders of documents")
    .option("--concurrency <count>", "calls at once (default: 16)", positiveInteger)
    .addHelpText("after", EXAMPLES);

  addKnowledgeFlags(command, "offer a search over this folder or file");
  addServedFlags(command).action(serve);
}

async function serve(targets: string[], flags: Flags): Promise<void> {
  const folders = [...(flags.knowledge ?? [])];
  mustExist(folders);

  const programs: string[] = [];
  for (const path of targets) ((await holdsDocuments(path)) ? folders : programs).push(path);

  const wantsResearch = [flags.docs, flags.sources, flags.feed].some(Boolean);
  if (folders.length + programs.length === 0 && !wantsResearch && !flags.mail) {
    throw invalidInput("Name something to serve, as in: surety mcp report.ts ./handbook");
  }

  const { embedder, rerank, concurrency } = flags;
  const description = `the files in ${folders.join(", ")}`;
  const documents =
    folders.length > 0 ? knowledge({ folders, description, embedder, rerank }) : undefined;

  // A client would give up on a first search that waits for the whole index. What costs money waits
  // for a call, which has a budget.
  const stop = new AbortController();
  if (!embedder?.includes("/")) {
    documents
      ?.update({ signal: stop.signal })
      .catch((error) => stop.signal.aborted || say(error.message));
  }

  await serveStdio(async () => {
    const {
      hooks: _forWorkers,
      research,
      runnables = [],
      ...served
    } = await servedOptions(programs, flags);
    return {
      ...served,
      concurrency,
      research: wantsResearch ? research : undefined,
      runnables: [...runnables, ...(documents ? [documents.tool] : [])],
    };
  });
  stop.abort();
  await documents?.close();
  await sendLastSpans();
}

/** A folder is a crew if it has any file of one. */
async function holdsDocuments(path: string): Promise<boolean> {
  if (targetKind(path) !== "crew" || CREW_FILE.test(path)) return false;
  const root = realpathSync(path);
  for await (const { name } of walk({ root, path: root, name: "" }, true)) {
    if (CREW_FILE.test(name)) return false;
  }
  return true;
}
