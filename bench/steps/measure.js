// One chain of steps that do nothing, stored in SQLite. Prints the CPU of one step.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { cpuMs } from "../support.js";

const [name, count] = [process.argv[2], Number(process.argv[3])];
const folder = mkdtempSync(join(tmpdir(), "surety-bench-"));
const file = join(folder, "steps.db");

// Each builds its graph and tables, untimed, and gives a function that runs a chain of `length`.
const chains = {
  async surety(length) {
    const { createEngine, workflow } = await import("surety");
    const engine = createEngine({ store: `sqlite:${file}` });
    await engine.list();
    const chain = workflow({
      name: "chain",
      async run(ctx) {
        let n = 0;
        for (let at = 0; at < length; at++) n = await ctx.step(`s${at}`, n, () => n + 1);
        return n;
      },
    });
    return async () => (await engine.run(chain, null)).output;
  },

  async langgraph(length) {
    const { Annotation, END, START, StateGraph } = await import("@langchain/langgraph");
    const { SqliteSaver } = await import("@langchain/langgraph-checkpoint-sqlite");
    const graph = new StateGraph(Annotation.Root({ n: Annotation() }));
    for (let at = 0; at < length; at++) {
      graph.addNode(`s${at}`, ({ n }) => ({ n: n + 1 }));
      graph.addEdge(at === 0 ? START : `s${at - 1}`, `s${at}`);
    }
    graph.addEdge(`s${length - 1}`, END);
    const app = graph.compile({ checkpointer: SqliteSaver.fromConnString(file) });
    const options = { configurable: { thread_id: `t${length}` }, recursionLimit: length + 10 };
    return async () => (await app.invoke({ n: 0 }, options)).n;
  },

  async mastra(length) {
    const { Mastra } = await import("@mastra/core");
    const { createStep, createWorkflow } = await import("@mastra/core/workflows");
    const { LibSQLStore } = await import("@mastra/libsql");
    const { z } = await import("zod");
    const schemas = {
      inputSchema: z.object({ n: z.number() }),
      outputSchema: z.object({ n: z.number() }),
    };
    const execute = async ({ inputData }) => ({ n: inputData.n + 1 });
    const chain = createWorkflow({ id: `chain${length}`, ...schemas });
    for (let at = 0; at < length; at++) {
      chain.then(createStep({ id: `s${at}`, ...schemas, execute }));
    }
    const storage = new LibSQLStore({ id: "steps", url: `file:${file}` });
    const mastra = new Mastra({ workflows: { chain: chain.commit() }, storage, logger: false });
    const run = await mastra.getWorkflow("chain").createRun();
    return async () => (await run.start({ inputData: { n: 0 } })).result.n;
  },
};

const WARM_UP_STEPS = 100;
await (await chains[name](WARM_UP_STEPS))();

const run = await chains[name](count);
let reached;
const ms = await cpuMs(async () => {
  reached = await run();
});
if (reached !== count) throw new Error(`${name} ran ${reached} of ${count} steps`);

console.log(ms / count);
rmSync(folder, { recursive: true, force: true });
process.exit(0);
