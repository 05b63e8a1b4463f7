import { setupError } from "../base/errors.js";
import type { Model, ModelSpec, Progress } from "../model/types.js";

/** Finds the model that a `provider/name` string or an AI SDK model object stands for. */
export async function resolveModel(
  spec: ModelSpec,
  options: { onProgress: (progress: Progress) => void; signal?: AbortSignal },
): Promise<Model> {
  if (typeof spec === "string" && /^local(\/|$)/.test(spec)) {
    const { localModel } = await import("./local/index.js");
    return localModel(spec.slice("local/".length) || undefined, options);
  }
  if (typeof spec !== "string" || !spec.startsWith("openai/")) throw setupError("Unknown provider");

  const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
  const model = createOpenAICompatible({
    name: "openai",
    baseURL: process.env.OPENAI_BASE_URL ?? "",
    apiKey: process.env.OPENAI_API_KEY,
    supportsStructuredOutputs: true,
  })(spec.slice("openai/".length));
  const no = false;
  return {
    id: spec,
    abilities: {
      tools: true,
      toolsWithSchema: no,
      nativeSchema: true,
      vision: true,
      pdf: no,
      reasoning: no,
    },
    async generate({ messages, schema, tools, maxOutputTokens, temperature, signal, onText }) {
      const { toPrompt } = await import("./sdk/prompt.js");
      const result = await model.doGenerate({
        prompt: toPrompt(messages, "v3") as never,
        maxOutputTokens,
        temperature,
        abortSignal: signal,
        responseFormat: schema && { type: "json", name: schema.name, schema: schema.json },
        tools: tools?.map(({ input, ...tool }) => ({
          type: "function",
          ...tool,
          inputSchema: input,
        })),
      });
      const text = result.content.map((part) => (part.type === "text" ? part.text : "")).join("");
      const toolCalls = result.content.flatMap((part) =>
        part.type === "tool-call"
          ? [{ id: part.toolCallId, name: part.toolName, arguments: part.input }]
          : [],
      );
      onText?.(text);
      const { inputTokens, outputTokens } = result.usage;
      return {
        text,
        ...(toolCalls.length > 0 && { toolCalls }),
        finish: result.finishReason.raw as never,
        usage: { inputTokens: inputTokens.total ?? 0, outputTokens: outputTokens.total ?? 0 },
        mode: schema && "native",
      };
    },
  };
}
