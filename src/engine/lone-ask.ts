import { ask as askIn } from "../agent/ask.js";
import { setupError } from "../core/base/errors.js";
import { isRecord } from "../core/base/json.js";
import type { Schema } from "../core/schema/types.js";
import { History } from "../core/steps/history.js";
import { insideRun } from "../core/steps/scope.js";
import { type Services, Session } from "../core/steps/session.js";
import type { Answer, AskOptions, RecordOption, ValueOrRecord } from "../core/steps/types.js";
import { Models } from "./models.js";
import { checkSettings, mergeSettings } from "./settings.js";
import type { ModelSettings } from "./types.js";

// Shared by the whole process, so that a 429 slows every caller of that model.
let services: Services | undefined;

/**
 * One typed answer: a value that passed its schema and checks, or a `RunError`.
 * Nothing is written to disk. Inside a workflow, use `ctx.ask`.
 *
 * @example
 * const { city } = await ask({ model: "local", prompt: "Where is the Louvre?",
 *   output: z.object({ city: z.string() }) });
 */
export async function ask<S extends Schema | undefined = undefined, R extends boolean = false>(
  options: AskOptions<S> & RecordOption<R> & Pick<ModelSettings, "price" | "prices">,
): Promise<ValueOrRecord<Answer<S>, R>> {
  if (insideRun()) {
    throw setupError("ask() inside a run would escape its budget and its record. Use ctx.ask().");
  }
  const { price, prices, ...asked } = isRecord(options) ? options : ({} as typeof options);
  const given = { price, prices, model: asked.model, fallback: asked.fallback };
  checkSettings(given);
  const settings = price || prices ? mergeSettings({}, given) : {};

  services ??= new Models({}).services();
  const session = new Session({
    id: "",
    mode: "scratch",
    history: new History(),
    settings,
    services,
  });
  session.entered = true;
  session.showsCost = options?.record === true;
  session.onBlocked = refuseToWait;

  return await new Promise((resolve, reject) => {
    session.halted.then(reject);
    askIn(session.root, asked as never).then(resolve as never, reject);
  });
}

/**
 * V8 puts a function that is written straight onto a property in its old heap. One made for each
 * ask would keep its whole session alive until the next full collection.
 */
function refuseToWait(this: Session): void {
  this.halt(setupError("A lone ask() cannot wait for a person. Use a workflow."));
}
