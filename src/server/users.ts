import { type Engine, RunError } from "../api.js";
import { defaultUser, noSuchRun } from "../kit.js";
import { mustBelong } from "./account-view.js";
import { unless } from "./errors.js";
import type { Guard } from "./guard.js";
import type { HandlerOptions } from "./types.js";

const NAMES_A_RUN = /^\/api\/(runs|batches|reviews|evaluations)\/\{id\}/;

/** Says whose request it is. It keeps a thread's turns from other users, and runs from other accounts. */
export class Users {
  readonly #engine: Engine;
  readonly #guard: Guard;
  readonly #identify: HandlerOptions["user"];
  readonly #known = new WeakMap<Request, string>();
  /** The account that sent the files of each batch which has not begun. */
  readonly #senders = new Map<string, string>();

  constructor(engine: Engine, guard: Guard, identify: HandlerOptions["user"]) {
    this.#engine = engine;
    this.#guard = guard;
    this.#identify = identify;
  }

  /** For a request that has been admitted. */
  of(request: Request): string {
    return this.#known.get(request) as string;
  }

  accountOf(request: Request): string | undefined {
    return this.#guard.accountOf(request);
  }

  /** `path` is the route's, and `id` what the request has for its `{id}`. */
  async admit(request: Request, path: string, id?: string): Promise<void> {
    // The other routes show instructions, rejected drafts and the operator's own runs.
    if (this.#identify && !/^\/api\/(?:chat|threads)(?:\/|$)/.test(path)) {
      throw new RunError("forbidden", "A handler with the option `user` serves only chat.");
    }
    const user = await this.#find(request);
    this.#known.set(request, user);

    const [account, kind] = [this.accountOf(request), NAMES_A_RUN.exec(path)?.[1]];
    if (account && id && kind === "batches") await this.#mustHaveSent(id, account);
    else if (id && kind) await mustBelong(this.#engine, id, account);

    if (id === undefined || !path.startsWith("/api/runs/")) return;
    const thread = await this.#engine.threads.of(id);
    if (thread && thread.user !== user) throw noSuchRun(id);
  }

  async #mustHaveSent(id: string, account: string): Promise<void> {
    if (await this.#engine.started(id).catch(unless("not_found", () => false))) {
      this.#senders.delete(id);
      return mustBelong(this.#engine, id, account);
    }
    if (!this.#senders.has(id)) this.#senders.set(id, account);
    if (this.#senders.get(id) === account) return;
    throw noSuchRun(id);
  }

  async #find(request: Request): Promise<string> {
    const account = this.accountOf(request);
    const caller = defaultUser({ account, token: this.#guard.token });
    if (!this.#identify) return caller;

    const user = await this.#identify(request);
    if (typeof user === "string" && user !== "") return account ? `${caller}/${user}` : user;
    if (!user) throw new RunError("unauthorized", "Sign in first.");
    throw new TypeError("The option `user` must give the user's id as a string.");
  }
}
