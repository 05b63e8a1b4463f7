import { checkOptions, MISPLACED_BUDGET, type OptionNames } from "../core/base/options.js";
import { storable } from "../core/base/storable.js";
import { MODEL_SETTINGS } from "./settings.js";
import type { Engine, EngineOptions, SessionOptions } from "./types.js";

/** For those who take a run's options among their own. */
export const SESSION_OPTIONS: OptionNames<SessionOptions> = {
  budget: true,
  model: true,
  ...MODEL_SETTINGS,
  signal: true,
  onQuestion: true,
  keepWaiting: true,
  served: true,
  observe: true,
};
const RUN = {
  ...SESSION_OPTIONS,
  id: true,
  meta: true,
  fingerprint: true,
  thread: { id: true, user: true, message: true, again: true },
} as const;
const RESUME = {
  meta: true,
  ...SESSION_OPTIONS,
  runnable: true,
  acceptChanges: true,
  retryFailed: true,
  detach: true,
} as const;
const EVENTS = { after: true, type: true, follow: true, signal: true } as const;
const HOOKS = {
  builders: true,
  budget: true,
  scheduledInput: true,
  onReady: true,
  onResult: true,
} as const;

/** For those who take an engine's options among their own. */
export const ENGINE_OPTIONS: OptionNames<EngineOptions> = {
  store: true,
  model: true,
  runnables: true,
  limits: true,
  onProgress: true,
  whenNoModel: true,
};

export function checkEngineOptions(options: EngineOptions): void {
  checkOptions("createEngine()", options, ENGINE_OPTIONS, MISPLACED_BUDGET);
  for (const [id, limits] of Object.entries(options.limits ?? {})) {
    checkOptions(`The limit for "${id}"`, limits, { concurrency: true, requestsPerMinute: true });
  }
}

/** The same engine, whose methods refuse options that they do not know. */
export function withOptionsChecked(engine: Engine): Engine {
  return {
    ...engine,
    async run(runnable, input, options) {
      checkOptions("engine.run()", options, RUN);
      storable(options?.meta, "meta");
      return engine.run(runnable, input, options);
    },
    async start(runnable, input, options) {
      const { signal: _signal, onQuestion: _onQuestion, ...names } = RUN;
      checkOptions("engine.start()", options, names);
      storable(options?.meta, "meta");
      return engine.start(runnable, input, options);
    },
    async resume(id, options) {
      checkOptions("engine.resume()", options, RESUME);
      storable(options?.meta, "meta");
      return engine.resume(id, options);
    },
    async fork(id, options) {
      checkOptions("engine.fork()", options, { ...RESUME, at: true, id: true });
      storable(options?.meta, "meta");
      return engine.fork(id, options);
    },
    async work(options) {
      checkOptions("engine.work()", options, { concurrency: true, signal: true, hooks: HOOKS });
      return engine.work(options);
    },
    async list(query) {
      checkOptions("engine.list()", query, {
        status: true,
        runnable: true,
        limit: true,
        before: true,
        fingerprint: true,
        account: true,
      });
      return engine.list(query);
    },
    async model(spec, options) {
      checkOptions("engine.model()", options, { price: true, prices: true });
      return engine.model(spec, options);
    },
    async estimate(ask, options) {
      checkOptions("engine.estimate()", options, { ...MODEL_SETTINGS, model: true });
      return engine.estimate(ask, options);
    },
    async stats(query) {
      checkOptions("engine.stats()", query, { account: true });
      return engine.stats(query);
    },
    events(id, options) {
      checkOptions("engine.events()", options, EVENTS);
      return engine.events(id, options);
    },
    pages(id, options) {
      checkOptions("engine.pages()", options, EVENTS);
      return engine.pages(id, options);
    },
  };
}
