import type { Engine } from "../api.js";
import type { Host, Route } from "../apps/index.js";
import { idIsTaken, noSuchRun } from "../kit.js";
import type { Guard } from "./guard.js";
import type { Service } from "./service.js";

export async function belongsTo(engine: Engine, id: string, account: string): Promise<boolean> {
  return (await engine.started(id)).settings.account === account;
}

/** Another's run is as one that does not exist. */
export async function mustBelong(engine: Engine, id: string, account: string | undefined) {
  if (account === undefined || (await belongsTo(engine, id, account))) return;
  throw noSuchRun(id);
}

/** An app knows nothing of accounts, so each account gets its routes anew, on a host of its own. */
export function routesByAccount(make: (host: Host) => Route[], service: Service, guard: Guard) {
  const usual = make(service);
  const made = new Map<string, Route[]>();

  function routesFor(account: string | undefined): Route[] {
    if (account === undefined) return usual;
    if (!made.has(account)) made.set(account, make(hostFor(service, account)));
    return made.get(account) as Route[];
  }
  return usual.map(
    (route, index): Route => ({
      ...route,
      handle: (call) => (routesFor(guard.accountOf(call.request))[index] as Route).handle(call),
    }),
  );
}

function hostFor(service: Service, account: string): Host {
  return {
    engine: engineFor(service.engine, account),
    start: (name, input, options) => service.start(name, input, { ...options, account }),
    async follow(id, ...rest) {
      await mustBelong(service.engine, id, account);
      return service.follow(id, ...rest);
    },
    model: () => service.model(),
  };
}

function engineFor(engine: Engine, account: string): Engine {
  const own =
    <Rest extends unknown[], T>(method: (id: string, ...rest: Rest) => Promise<T>) =>
    async (id: string, ...rest: Rest): Promise<T> => {
      await mustBelong(engine, id, account);
      return method(id, ...rest);
    };
  const ownEntries = <Rest extends unknown[], T>(
    method: (id: string, ...rest: Rest) => AsyncIterable<T>,
  ) =>
    async function* (id: string, ...rest: Rest): AsyncIterable<T> {
      await mustBelong(engine, id, account);
      yield* method(id, ...rest);
    };

  /** An id that exists names that run, whoever's it is. */
  async function mustBeFree(id: string | undefined): Promise<void> {
    if (id === undefined || (await belongsTo(engine, id, account).catch(() => true))) return;
    throw idIsTaken(id);
  }

  return {
    ...engine,
    get: own(engine.get),
    started: own(engine.started),
    summary: own(engine.summary),
    waiting: own(engine.waiting),
    isDetached: own(engine.isDetached),
    answer: own(engine.answer),
    cancel: own(engine.cancel),
    export: own(engine.export),
    delete: own(engine.delete),
    resume: own((id, options = {}) => engine.resume(id, { ...(options as object), account })),
    fork: own((id, options) => engine.fork(id, { ...options, account })),
    events: ownEntries(engine.events),
    pages: ownEntries(engine.pages),
    list: (query) => engine.list({ ...query, account }),
    stats: () => engine.stats({ account }),
    spend: (query) => engine.spend({ ...query, account }),
    async run(runnable, input, options) {
      await mustBeFree(options?.id);
      return engine.run(runnable, input, { ...options, account });
    },
    async start(runnable, input, options) {
      await mustBeFree(options?.id);
      return engine.start(runnable, input, { ...options, account });
    },
  };
}
