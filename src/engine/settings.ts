import { setupError } from "../core/base/errors.js";
import { checkAmount, checkCount } from "../core/base/numbers.js";
import { checkOptions, type OptionNames } from "../core/base/options.js";
import { checkBudget } from "../core/budget/balance.js";
import type { GivenPrices } from "../core/budget/cost.js";
import type { RunSettings } from "../core/journal/entries.js";
import type { Price } from "../core/model.js";
import { checkControls } from "../models/controls.js";
import { modelId } from "../models/providers/hosts.js";
import { checkAccountName } from "./accounts/books.js";
import type { ModelSettings, SessionOptions } from "./types.js";

/** For those who take these among their own options, and pass them on to a run. */
export const MODEL_SETTINGS: OptionNames<ModelSettings> = {
  price: true,
  prices: true,
  maxOutputTokens: true,
  fallback: true,
  reasoning: true,
  providerOptions: true,
  account: true,
  providerBatch: true,
};

/** The `ModelSettings` among other options. */
export function modelSettingsOf(options: ModelSettings): ModelSettings {
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  return Object.fromEntries(given.filter(([name]) => Object.hasOwn(MODEL_SETTINGS, name)));
}

/** Refuses a faulty budget, price or model setting, before a run is made with it. */
export function checkSettings(options: SessionOptions): void {
  const { budget, price, prices = {}, maxOutputTokens } = options;
  checkBudget(budget);
  checkCount("maxOutputTokens", maxOutputTokens);
  checkControls(options);
  if (options.account !== undefined) checkAccountName(options.account);
  if (price) checkPrice(price);
  for (const each of Object.values(prices)) checkPrice(each);
}

function checkPrice(price: Price): void {
  if (price?.input === undefined || price.output === undefined) {
    throw setupError("A price is { input, output }, in dollars per million tokens.");
  }
  checkOptions("A price", price, { input: true, output: true });
  checkAmount("The input price", price.input);
  checkAmount("The output price", price.output);
}

/** What is given now replaces what was stored, and the rest stays. `called` are models' ids. */
export function mergeSettings(
  stored: RunSettings,
  given: SessionOptions,
  called: string[] = [],
): RunSettings {
  const limits = Object.entries(given.budget ?? {}).filter(([, value]) => value !== undefined);
  const budget = { ...stored.budget, ...Object.fromEntries(limits) };
  return {
    budget: Object.keys(budget).length > 0 ? budget : undefined,
    // A model object cannot be stored, so it holds for this session alone.
    model: typeof given.model === "string" ? given.model : stored.model,
    fallback: given.fallback?.filter((spec) => typeof spec === "string") ?? stored.fallback,
    defaultModel: stored.defaultModel,
    ...mergePrices(stored, given, called),
    maxOutputTokens: given.maxOutputTokens ?? stored.maxOutputTokens,
    reasoning: given.reasoning ?? stored.reasoning,
    providerOptions: given.providerOptions ?? stored.providerOptions,
    account: given.account ?? stored.account,
    providerBatch: given.providerBatch ?? stored.providerBatch,
    served: given.served ?? stored.served,
  };
}

/** A price belongs to the models that it was given with, and passes to no other. */
function mergePrices(stored: RunSettings, given: SessionOptions, called: string[]): GivenPrices {
  const { price, model = stored.model, fallback = stored.fallback ?? [] } = given;
  const idsOf = (specs: SessionOptions["model"][]): string[] =>
    specs.flatMap((spec) => (spec ? modelId(spec) : []));

  // With one model there is no doubt whose price it is, so it also replaces a known one.
  const isOwn = model && (fallback.length === 0 || stored.prices?.[modelId(model)]);
  const own = price && isOwn ? [[model, price] as const] : [];
  const named = [...own, ...Object.entries(given.prices ?? {})];
  const added = Object.fromEntries(named.map(([spec, each]) => [modelId(spec), each]));
  const prices = named.length > 0 ? { ...stored.prices, ...added } : stored.prices;
  if (price) return { price, prices, priceFor: model ? idsOf([model, ...fallback]) : undefined };

  const before = [
    ...called,
    ...idsOf([stored.model, stored.defaultModel, ...(stored.fallback ?? [])]),
  ];
  const changes =
    stored.price && idsOf([given.model, ...fallback]).some((id) => !before.includes(id));
  return {
    price: stored.price,
    prices,
    priceFor: stored.priceFor ?? (changes ? before : undefined),
  };
}
