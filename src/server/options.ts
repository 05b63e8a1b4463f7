import { builtInApps } from "../apps/index.js";
import { ENGINE_OPTIONS, MODEL_SETTINGS, type OptionNames } from "../kit.js";
import type { HandlerOptions, ServerOptions } from "./types.js";

const APP_OPTIONS = Object.fromEntries(Object.keys(builtInApps).map((name) => [name, true]));

export const SERVER_OPTIONS: OptionNames<ServerOptions> = {
  ...ENGINE_OPTIONS,
  ...MODEL_SETTINGS,
  budget: { usd: true, tokens: true, seconds: true },
  concurrency: true,
  overrideModel: true,
  meta: true,
  apps: true,
  engine: true,
  ...(APP_OPTIONS as Record<keyof typeof builtInApps, true>),
};

export const HANDLER_OPTIONS: OptionNames<HandlerOptions> = {
  ...SERVER_OPTIONS,
  queue: true,
  token: true,
  accountTokens: true,
  user: true,
  allowOrigins: true,
  basePath: true,
  uploads: true,
  hooks: true,
  review: { token: true, only: true, by: true, targets: true },
};
