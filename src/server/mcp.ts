import { type CallToolResult, fromJsonSchema, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import type { Entry, JsonSchema, Runnable, RunResult } from "../api.js";
import { isRecord, jsonText, nestSchema, Slots } from "../kit.js";
import { describe, identifiers, packageInfo, type Served, served, wholeInput } from "./catalog.js";
import { DEFAULT_CONCURRENCY, settingsFor } from "./run-policy.js";
import type { RunPolicy, ServerOptions } from "./types.js";

/** The engine checks the input against the runnable's own schema, and words the faults. */
const LEFT_TO_THE_ENGINE = {
  getValidator: () => (data: unknown) => ({ valid: true, data, errorMessage: undefined }),
} as Parameters<typeof fromJsonSchema>[1];

export function serveMcp(options: ServerOptions) {
  const offered = served(options);
  const connection = serveStdio(() => mcpServer(offered, options));
  return {
    runnables: offered.runnables.map(({ name }) => name),
    close: () => connection.close().then(() => offered.engine.close()),
  };
}

function mcpServer({ engine, runnables, apps }: Served, policy: RunPolicy): McpServer {
  const { name, version } = packageInfo();
  const server = new McpServer({ name, version });
  const places = new Slots(policy.concurrency || DEFAULT_CONCURRENCY);
  const names = identifiers(runnables.map((runnable) => runnable.name));

  for (const [index, runnable] of runnables.entries()) {
    const { description, input } = describe(runnable);
    // A policy takes its fields, or the text of its only one.
    const hasFields = [input?.type].flat().includes("object") && isRecord(input?.properties);
    const isWrapped = input?.type !== "object" && !hasFields;
    const schema = isWrapped ? wrapped(input) : { ...input, type: "object" };
    const inputSchema = fromJsonSchema<{ input?: unknown }>(schema, LEFT_TO_THE_ENGINE);

    server.registerTool(
      names[index] as string,
      { description, inputSchema },
      async (given, ctx) => {
        const { signal, notify, _meta } = ctx.mcpReq;
        const progressToken = _meta?.progressToken;

        // Progress is also what keeps a client from giving up on a long run.
        function observe({ type, data, seq: progress }: Entry): void {
          if (progressToken === undefined || type !== "step.started") return;
          const params = { progressToken, progress, message: data.name };
          notify({ method: "notifications/progress", params }).catch(() => {});
        }

        const meta = policy.meta?.get(runnable.name);
        const options = { ...settingsFor(policy), meta, signal, observe };
        await places.take(signal);
        try {
          const value = isWrapped ? given.input : given;
          const whole = await wholeInput({ engine, apps }, runnable, value, policy);
          return toolResult(await engine.run(runnable, whole as never, options), runnable);
        } finally {
          places.give();
        }
      },
    );
  }
  return server;
}

/** A tool's arguments are always an object. */
function wrapped(schema: JsonSchema | null): JsonSchema {
  const $defs = {};
  const properties = { input: nestSchema(schema ?? {}, "Input", $defs) };
  const required = schema ? ["input"] : [];
  return { type: "object", properties, required, ...(Object.keys($defs).length > 0 && { $defs }) };
}

function toolResult(run: RunResult, { forModel }: Runnable): CallToolResult {
  const _meta = { "surety/run": { id: run.id, status: run.status, usage: run.usage } };
  if (run.status !== "completed") {
    return { content: [{ type: "text", text: whyStopped(run) }], isError: true, _meta };
  }

  const output = (forModel ? forModel(run.output) : run.output) ?? null;
  const text = typeof output === "string" ? output : jsonText(output);
  const structuredContent = isRecord(output) && !(output instanceof Uint8Array) && JSON.parse(text);
  return {
    content: [{ type: "text", text }],
    ...(structuredContent && { structuredContent }),
    _meta,
  };
}

/** A question is for a person, so the calling model is given no way to answer it. */
function whyStopped(run: RunResult): string {
  if ("error" in run) return `The run ${run.id} stopped (${run.error.code}): ${run.error.message}`;

  const questions = "questions" in run ? run.questions.map(({ question }) => question) : [];
  return (
    `The run ${run.id} is waiting for a person to answer: ${questions.join(" ")}\n` +
    `Do not call this tool again. The user can go on with: surety resume ${run.id}`
  );
}
