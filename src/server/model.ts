import type { Model, ModelSpec } from "../model/types.js";
import type { HandlerOptions } from "./types.js";

/** The name of the model for steps that name none. Undefined for a model object, or for none. */
export function modelName({ override, model }: HandlerOptions): string | undefined {
  const spec: ModelSpec | undefined = override ?? model ?? process.env.SURETY_MODEL;
  return typeof spec === "string" && spec !== "" ? spec : undefined;
}

/** Throws if its key is missing. A local model is left alone, as finding it may download it. */
export async function hostedModel(options: HandlerOptions): Promise<Model | undefined> {
  const name = modelName(options);
  if (!name || /^local\b/i.test(name)) return undefined;

  const { resolveModel } = await import("../providers/resolve.js");
  return resolveModel(name, { onProgress() {} });
}
