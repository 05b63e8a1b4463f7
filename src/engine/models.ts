import { setupError } from "../core/base/errors.js";
import { checkCount } from "../core/base/numbers.js";
import { Throttle } from "../core/budget/throttle.js";
import type { RunSettings } from "../core/journal/entries.js";
import type { Model, ModelSpec, Progress } from "../core/model.js";
import type { Services } from "../core/steps/session.js";
import type { ModelInfo } from "../core/steps/types.js";
import { factsOf } from "../models/facts.js";
import { EXAMPLE_MODELS } from "../models/names.js";
import { contextOf } from "./context.js";
import type { EngineOptions, SessionOptions } from "./types.js";

/** Picks, loads and paces the models of one engine. */
export class Models {
  readonly #options: EngineOptions;
  readonly #throttles = new Map<string, Throttle>();
  readonly #told = new Set<string>();
  readonly #onProgress: (progress: Progress) => void;

  constructor(options: EngineOptions) {
    this.#options = options;
    this.#onProgress = options.onProgress ?? progressLines();
    for (const [id, limits] of Object.entries(options.limits ?? {})) {
      checkCount(`The concurrency of ${id}`, limits.concurrency);
      checkCount(`The requests a minute of ${id}`, limits.requestsPerMinute);
    }
  }

  /** `given` is what this session was started with, which may hold objects that cannot be stored. */
  services(settings: RunSettings = {}, given: SessionOptions = {}): Services {
    const override = given.model ?? settings.model;
    const ofRun = given.fallback ?? settings.fallback ?? [];

    return {
      context: contextOf,
      model: (spec, signal) => this.#resolve(override ?? spec, signal, settings.defaultModel),
      fallbacks: (ofStep = [], signal) => {
        // The run's model replaces every one that the code names, fallbacks too.
        const named = override ? ofRun : [...ofStep, ...ofRun];
        if (named.length === 0) return undefined;
        const specs = replacesAll(override) ? named.filter(replacesAll) : named;
        return Promise.all(specs.map((spec) => this.#resolve(spec, signal)));
      },
      embedder: async (spec) =>
        (await import("../models/providers/embeddings.js")).resolveEmbedder(spec),
      throttle: (id) => this.#throttle(id),
      tell: (text, once) => {
        if (!this.#told.has(text)) this.#onProgress({ text });
        if (once) this.#told.add(text);
      },
    };
  }

  /** What a run that begins now keeps as its `defaultModel`. An engine's own model needs none. */
  get defaultModel(): string | undefined {
    return this.#options.model ? undefined : (process.env.SURETY_MODEL ?? "");
  }

  async facts(spec?: ModelSpec, settings: RunSettings = {}): Promise<ModelInfo> {
    return factsOf(await this.#resolve(spec, new AbortController().signal), settings);
  }

  async #resolve(
    named: ModelSpec | undefined,
    signal: AbortSignal,
    defaultModel?: string,
  ): Promise<Model> {
    const { model, whenNoModel } = this.#options;
    // A test's scripted model must never let a step reach a real one.
    if (replacesAll(named)) return named;
    if (replacesAll(model)) return model;

    const { env } = process;
    const spec =
      named ?? model ?? ((defaultModel ?? env.SURETY_MODEL) || whenNoModel?.() || env.SURETY_MODEL);
    if (!spec) {
      throw setupError(
        `No model is named. Pass model: "provider/name", such as "${EXAMPLE_MODELS.cheap}" or "local", ` +
          "or set SURETY_MODEL.",
      );
    }
    providers ??= await import("../models/providers/resolve.js");
    return await providers.resolveModel(spec, { onProgress: this.#onProgress, signal });
  }

  #throttle(id: string): Throttle {
    let throttle = this.#throttles.get(id);
    if (!throttle) {
      const { limits } = this.#options;
      throttle = new Throttle(limits?.[id] ?? limits?.["*"]);
      this.#throttles.set(id, throttle);
    }
    return throttle;
  }
}

function replacesAll(spec: ModelSpec | undefined): spec is Model {
  return (spec as Model | undefined)?.replacesAll === true;
}

// Kept, because even a repeated `import()` costs more than the rest of a call's bookkeeping.
let providers: typeof import("../models/providers/resolve.js") | undefined;

/** Prints each message once, and a download at every tenth of the way. */
function progressLines(): (progress: Progress) => void {
  let last = "";
  return ({ text, done = 0, total }) => {
    const line = total ? `${text} ${Math.floor((done / total) * 10) * 10}%` : text;
    if (line !== last) process.stderr.write(`${line}\n`);
    last = line;
  };
}
