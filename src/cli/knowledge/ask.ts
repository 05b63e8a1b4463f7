import { type Prompt, workflow } from "../../api.js";
import { plainJson } from "../../batch/index.js";
import { type CitedAnswer, formatAnswer, knowledge } from "../../knowledge/index.js";
import { mustExist } from "../input/paths.js";
import { loadSchema } from "../input/schema-file.js";
import { printText, printValue } from "../output/print.js";
import type { Job } from "../run/job.js";
import type { KnowledgeFlags } from "./flags.js";

export interface AskKnowledgeOptions extends KnowledgeFlags {
  schema?: string;
  instructions?: string;
  check?: string[];
  attempts?: number;
}

/** `ask --knowledge`: an answer from the documents, with its sources. */
export async function knowledgeJob(options: AskKnowledgeOptions): Promise<Job> {
  const {
    knowledge: folders = [],
    embedder,
    rerank,
    schema,
    instructions,
    check,
    attempts,
  } = options;
  mustExist(folders);

  const documents = knowledge({ folders, embedder, rerank });
  const output = schema === undefined ? undefined : await loadSchema(schema);
  const asked = { output, instructions, attempts, checks: check };
  return {
    runnable: workflow({
      name: "ask",
      run: async (ctx, prompt) => plainJson(await documents.ask(ctx, prompt as Prompt, asked)),
    }),
    print: output ? printValue : (answer) => printText(formatAnswer(answer as CitedAnswer)),
    close: documents.close,
  };
}
