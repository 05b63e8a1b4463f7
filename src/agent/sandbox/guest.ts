/** The worker's side. Only strings and numbers cross, so no host object can be reached. */
export interface Host {
  print(text: string): void;
  call(tool: string, json: string): number;
  answer(json: string): void;
  settle(value: string): void;
  fail(error: string, stack: string): void;
  resolve(specifier: string, from: string): string;
  /** A function that runs the CommonJS file. It is made inside the sandbox. */
  compile(path: string): (module: object, exports: object, require: unknown) => void;
}

/**
 * Runs inside QuickJS, from its source text: it can use nothing else from this file or any other.
 * It defines the globals that cells see, and returns what the worker drives them with.
 */
export function guest(host: Host, settings: string) {
  const { stringify, parse } = JSON;
  const { tools, maxOutput, maxDepth, hidden } = parse(settings);
  const globals = globalThis as Record<string, unknown>;
  const waiting = new Map<number, (value: unknown, error?: string) => void>();
  const modules = new Map<string, { exports: object }>();

  function plain(value: object): unknown {
    if (value instanceof Set) return [...value];
    if (value instanceof Error) return String(value);
    if (!(value instanceof Map)) return value;

    // As an object's keys, all objects would be one and the same.
    const hasObjectKeys = [...value.keys()].some((key) => typeof key === "object");
    return hasObjectKeys ? [...value] : Object.fromEntries(value);
  }

  /** JSON, with whatever `odd` gives for what JSON would quietly turn into `{}` or `null`. */
  function encode(value: unknown, odd: (shown: string, fault: string) => string): string {
    const holders: unknown[] = [];
    const originals: unknown[] = [];

    return stringify(value, function (this: unknown, _key, item) {
      if (typeof item === "function") {
        return odd(`[function ${item.name}]`, "A function cannot leave the sandbox");
      }
      if (typeof item === "number" && !Number.isFinite(item)) {
        return odd(`${item}`, `${item} cannot leave the sandbox`);
      }
      if (typeof item === "bigint") {
        if (Number.isSafeInteger(Number(item))) return Number(item);
        return odd(`${item}`, "This BigInt is too large for a number: pass it as a string");
      }
      if (typeof item !== "object" || item === null) return item;
      if (item instanceof RegExp) return String(item);
      if (item instanceof Promise) {
        return odd("[a promise: await it first]", "This is a promise: await it first");
      }

      const depth = holders.lastIndexOf(this) + 1;
      holders.length = depth;
      originals.length = depth;
      if (originals.includes(item)) return odd("[circular]", "The value holds itself");
      if (depth >= maxDepth) return odd("[…]", "The value is nested too deeply");

      const copy = plain(item);
      holders.push(copy);
      originals.push(item);
      return copy;
    });
  }

  function toJson(value: unknown): string {
    const json = encode(value, (_shown, fault) => {
      throw new TypeError(fault);
    });
    if (json === undefined) throw new TypeError("The value is undefined");
    return json;
  }

  function show(value: unknown): string {
    if (Object(value) !== value) return String(value);
    const json = encode(value, (shown) => shown) ?? "undefined";
    return json[0] === '"' ? parse(json) : json;
  }

  function clip(text: string): string {
    if (text.length <= maxOutput) return text;
    const half = Math.max(1, Math.floor(maxOutput / 2) - 30);
    const lost = text.length - 2 * half;
    return `${text.slice(0, half)}\n[${lost} characters left out]\n${text.slice(-half)}`;
  }

  // Text crosses as JSON, since the bridge cuts a string at a NUL.
  const quote = (text: string) => stringify(clip(text));
  const print = (...values: unknown[]) => host.print(quote(values.map(show).join(" ")));

  function answer(value: unknown): never {
    host.answer(toJson(value));
    // The worker now interrupts the interpreter, which no `catch` or `finally` can intercept.
    for (;;);
  }

  function callTool(tool: string, args: unknown[]): Promise<unknown> {
    // Made now, so that its stack names the line of the call.
    const failure = new Error();
    const id = host.call(tool, toJson(args));
    return new Promise((resolve, reject) => {
      waiting.set(id, (value, error) => {
        if (error === undefined) resolve(value);
        else reject(Object.assign(failure, { message: `${tool} failed: ${error}` }));
      });
    });
  }

  function load(path: string): object {
    const known = modules.get(path);
    if (known) return known.exports;

    const module = { exports: {} };
    const require = (specifier: string) => load(host.resolve(specifier, path));
    modules.set(path, module);
    try {
      host.compile(path).call(module.exports, module, module.exports, require);
    } catch (error) {
      modules.delete(path);
      throw error;
    }
    return module.exports;
  }

  function fail(error: unknown): void {
    const stack = error instanceof Error ? String(error.stack) : "";
    host.fail(quote(show(error) || "An empty text was thrown"), stack);
  }

  /** QuickJS tells nobody of a rejection that is not handled. */
  function dropped(value: unknown): unknown {
    if (value instanceof Promise) value.catch(fail);
    return value;
  }

  function dropping(callback: (...args: unknown[]) => unknown) {
    return function (this: unknown, ...args: unknown[]) {
      return dropped(callback.apply(this, args));
    };
  }

  for (const tool of tools) {
    const call = (...args: unknown[]) => callTool(tool, args);
    const refuse = () => {
      throw new TypeError(`"${tool}" is a tool. Call it, and give your variable another name`);
    };
    Object.defineProperty(globals, tool, { get: () => call, set: refuse });
  }

  const printers = ["log", "info", "warn", "error", "debug", "table", "dir", "group", "groupEnd"];
  globals.console = {
    ...Object.fromEntries(printers.map((name) => [name, print])),
    assert: (holds: unknown, ...values: unknown[]) =>
      holds ? undefined : print("Assertion failed", ...values),
  };
  globals.print ??= print;
  globals.require = (specifier: string) => load(host.resolve(specifier, ""));
  globals.global = globalThis;
  globals.final_answer = answer;
  Object.defineProperty(globals, hidden, { value: Object.freeze({ answer, dropped, dropping }) });

  return {
    fail,
    load,
    exportsOf: (path: string) => stringify(Object.keys(load(path) ?? {})),
    async watch(cell: Promise<{ value: unknown }>) {
      try {
        const value = await (await cell).value;
        host.settle(quote(value === undefined ? "" : show(value)));
      } catch (error) {
        fail(error);
      }
    },
    deliver(text: string) {
      const { call, value, error } = parse(text);
      waiting.get(call)?.(value, error);
      waiting.delete(call);
    },
  };
}
