import { sleep } from "../core/base/async.js";
import { isRunError, messageOf, RunError, setupError } from "../core/base/errors.js";
import { nextWait } from "../core/base/retry.js";
import { hasDollarLimit } from "../core/budget/balance.js";
import { namedPrice, unnamedPrice } from "../core/budget/cost.js";
import type { Throttle } from "../core/budget/throttle.js";
import type { Model, ProviderFault, ProviderOptions } from "../core/model.js";
import type { Scope } from "../core/steps/scope.js";
import { type Tariff, tariffOf } from "./prices.js";
import { providerOf } from "./providers/hosts.js";

/** A rate limit passes by itself, and being turned away costs nothing. */
const ALONE = { tries: 4, whenRateLimited: 8, longestWaitSeconds: 600 };
const WITH_FALLBACK = { tries: 2, whenRateLimited: 3, longestWaitSeconds: 10 };
/** A shorter wait goes unnoticed. */
const ANNOUNCED_SECONDS = 3;
const FIRST_REMINDER_SECONDS = 10;
const REMINDER_SECONDS = 60;

/** A bad key or an unknown name is a mistake, which another model's bill should not cover up. */
const OUTAGES = new Set<ProviderFault["kind"] | undefined>([
  "server",
  "network",
  "rate_limit",
  "quota",
]);

/** What every kind of model has. */
export type Payee = Pick<Model, "id" | "price" | "prepare" | "timeoutSeconds">;

export interface Priced<M> {
  model: M;
  tariff: Tariff | undefined;
  throttle: Throttle;
}

/** Says, for each try of one paid call, which model it goes to and when. */
export class Choice<M extends Payee> {
  readonly #scope: Scope;
  /** Those that this call has not given up on, the preferred first. */
  readonly #left: Priced<M>[];
  #current?: Priced<M>;
  /** This call alone tries the current model after its rest. */
  #probing = false;
  #failures = 0;
  #waitSeconds = 0;
  /** The end of a wait that this call has told the user of, in milliseconds since 1970. */
  #announcedUntil = 0;

  private constructor(scope: Scope, left: Priced<M>[]) {
    this.#scope = scope;
    this.#left = left;
  }

  /** All are priced now, so that a missing price does not first show during an outage. */
  static async among<M extends Payee>(
    scope: Scope,
    models: M[],
    options?: ProviderOptions,
  ): Promise<Choice<M>> {
    const { services, showsCost } = scope.session;
    const needsPrice = showsCost || hasDollarLimit(scope.balance);
    const left: Priced<M>[] = [];
    for (const model of models) {
      const tariff = needsPrice ? await tariffIn(scope, model, options) : undefined;
      left.push({ model, tariff, throttle: services.throttle(model.id) });
    }
    return new Choice(scope, left);
  }

  get all(): readonly Priced<M>[] {
    return this.#left;
  }

  async next(): Promise<Priced<M>> {
    if (this.#waitSeconds > 0) await sleep(this.#waitSeconds, this.#scope.signal);
    this.#waitSeconds = 0;
    if (this.#announcedUntil > 0) await this.#remind();
    if (this.#current && !this.#current.throttle.resting) return this.#current;

    const awake = this.#left.find(({ throttle }) => !throttle.resting);
    const chosen = awake ?? this.#current ?? (this.#left[0] as Priced<M>);
    if (chosen !== this.#current) this.#failures = 0;
    this.#current = chosen;
    this.#probing = chosen === awake && chosen.throttle.down;
    // The others go on avoiding it until this try has shown that it is back.
    if (this.#probing) chosen.throttle.rest();
    return chosen;
  }

  answered(): void {
    const { model, throttle } = this.#current as Priced<M>;
    if (throttle.down && this.#probing) this.#tell(`${model.id} answers again.`);
    // A reply that was long under way says nothing of a model that has failed since.
    if (this.#probing || this.#left.length === 1) throttle.recover();
  }

  /** Throws if that failure is the end of the call. */
  failed(error: unknown): void {
    const { kind, retryable, rejected, retryAfterSeconds: asked } = faultOf(error);
    const current = this.#current as Priced<M>;
    const other = this.#left.find((each) => each !== current);
    const policy = other ? WITH_FALLBACK : ALONE;

    // With another model at hand, a second try is made only where the first was free.
    const again = retryable && !(other && (this.#probing || !rejected));
    const tries = kind === "rate_limit" ? policy.whenRateLimited : policy.tries;
    const seconds = again ? nextWait({ ...policy, tries }, ++this.#failures, asked) : undefined;
    if (seconds !== undefined) {
      this.#wait(seconds, error);
      return;
    }

    if (!other || !(OUTAGES.has(kind) || kind === "context")) {
      const isLong = retryable && asked !== undefined && asked > ALONE.longestWaitSeconds;
      throw isLong ? longWaitError(error as RunError, asked) : error;
    }
    if (kind !== "context") {
      if (!current.throttle.down) this.#tell(`${messageOf(error)} ${other.model.id} takes over.`);
      current.throttle.rest(asked);
    }
    this.#left.splice(this.#left.indexOf(current), 1);
    this.#current = undefined;
  }

  #wait(seconds: number, error: unknown): void {
    const { kind, retryAfterSeconds } = faultOf(error);
    if (kind !== "rate_limit" && retryAfterSeconds === undefined) {
      this.#waitSeconds = seconds;
    } else if ((this.#current as Priced<M>).throttle.pause(seconds) >= ANNOUNCED_SECONDS) {
      this.#tell(`${messageOf(error)} Waiting ${spanOf(seconds)}, until ${timeAfter(seconds)}.`);
      this.#announcedUntil = Date.now() + seconds * 1000;
    }
  }

  /** Calls that were still in flight report their progress, which buries the first notice. */
  async #remind(): Promise<void> {
    const left = (): number => (this.#announcedUntil - Date.now()) / 1000;
    for (let gap = FIRST_REMINDER_SECONDS; left() > 2 * gap; gap = REMINDER_SECONDS) {
      await sleep(gap, this.#scope.signal);
      this.#tell(`Still waiting as ${this.#current?.model.id} asked: ${spanOf(left())} more.`);
    }
    this.#announcedUntil = 0;
  }

  #tell(text: string): void {
    this.#scope.session.services.tell(text);
  }
}

async function tariffIn(
  { session: { settings, services, ledger }, balance }: Scope,
  model: Payee,
  options: ProviderOptions | undefined,
): Promise<Tariff | undefined> {
  const { id } = model;
  const tariff = await tariffOf(model, settings, options?.[providerOf(id)]);

  const unused = !namedPrice(settings, id) && !model.price && unnamedPrice(settings, id);
  if (
    unused &&
    tariff &&
    (tariff(0).input !== unused.input || tariff(0).output !== unused.output)
  ) {
    const advice = `--price-of ${id}=IN,OUT (prices: { "${id}": { input, output } })`;
    services.tell(`${id} is charged at its known price. To replace that, use ${advice}.`, true);
  }
  if (!hasDollarLimit(balance) && !ledger.allowance) return tariff;

  if (!tariff) {
    const other = settings.price ? " The price on record was given for another model." : "";
    throw setupError(
      `No price is known for ${id}, so a dollar limit cannot be kept.${other} Give its dollars ` +
        "per million tokens with --price IN,OUT (price: { input, output }). A run keeps its " +
        "limits, so to limit tokens instead, start a new one (--fresh).",
    );
  }
  if (leftOut(balance) > 0) {
    services.tell("Earlier calls had no price, so the dollar limit leaves them out.", true);
  }
  return tariff;
}

function leftOut({ parent, limits, spent }: Scope["balance"]): number {
  return (limits.usd === undefined ? 0 : spent.unpriced) || (parent ? leftOut(parent) : 0);
}

/** No other item can get past it either, so it stops all work. */
function longWaitError({ message, details }: RunError, seconds: number): RunError {
  const advice = `It asks for a wait of ${spanOf(seconds)}. Resume after ${timeAfter(seconds)}.`;
  return new RunError("provider", `${message} ${advice}`, { details: { ...details, setup: true } });
}

function spanOf(seconds: number): string {
  if (seconds < 120) return `${Math.round(seconds)} seconds`;
  return seconds < 7200
    ? `${Math.round(seconds / 60)} minutes`
    : `${Math.round(seconds / 3600)} hours`;
}

function timeAfter(seconds: number): string {
  // A header may name a wait that no calendar holds.
  const at = new Date(Date.now() + Math.min(seconds, 1e9) * 1000);
  return `${at.toISOString().slice(0, 19).replace("T", " ")} UTC`;
}

export function faultOf(error: unknown): Partial<ProviderFault> {
  return isRunError(error) ? error.details : {};
}
