/** The worker's side. Only strings and numbers cross, so no host object can be reached. */
export interface Host {
  print(text: string): void;
  call(tool: string, json: string): number;
  answer(json: string): void;
  settle(value: string, error?: string, stack?: string): void;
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
  const { tools, maxOutput, maxDepth, finalAnswer } = parse(settings);
  const globals = globalThis as Record<string, unknown>;
  const waiting = new Map<number, (value: unknown, error?: string) => void>();
  const modules = new Map<string, { exports: object }>();

  function plain(value: unknown): unknown {
    if (value instanceof Set) return [...value];
    if (value instanceof Map) return Object.fromEntries(value);
    if (value instanceof Error) return String(value);
    return value;
  }

  /** JSON would quietly turn these into `{}` or `null`, which could pass for an answer. */
  function toJson(value: unknown): string {
    const depths = new Map<unknown, number>();
    const json = stringify(value, function (this: unknown, _key, item) {
      if (item instanceof Promise) throw new TypeError("This is a promise: await it first");
      if (typeof item === "function") throw new TypeError("A function cannot leave the sandbox");
      if (typeof item === "number" && !Number.isFinite(item)) {
        throw new TypeError(`${item} cannot leave the sandbox`);
      }
      if (typeof item !== "object") return item;

      const copy = plain(item);
      const depth = (depths.get(this) ?? 0) + 1;
      if (depth > maxDepth) throw new RangeError("The value is nested too deeply");
      depths.set(copy, depth);
      return copy;
    });
    if (json === undefined) throw new TypeError("The value is undefined");
    return json;
  }

  function show(value: unknown): string {
    const readable = (_key: string, item: unknown) => {
      if (item instanceof Promise) return "[a promise: await it first]";
      if (typeof item === "function") return `[function ${item.name}]`;
      const isOdd = typeof item === "number" ? !Number.isFinite(item) : typeof item === "bigint";
      return isOdd || item instanceof RegExp ? String(item) : plain(item);
    };

    const shown = readable("", value);
    if (typeof shown !== "object") return String(shown);
    try {
      return stringify(shown, readable);
    } catch {
      return `[an object that holds itself, with the keys ${Object.keys(shown ?? {})}]`;
    }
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
    // The worker now interrupts the engine, which no `catch` or `finally` can intercept.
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

  for (const tool of tools) globals[tool] = (...args: unknown[]) => callTool(tool, args);
  globals.print ??= print;
  globals.console = { log: print, info: print, warn: print, error: print, debug: print };
  globals.require = (specifier: string) => load(host.resolve(specifier, ""));
  globals.global = globalThis;
  globals.final_answer = answer;
  Object.defineProperty(globals, finalAnswer, { value: answer });

  function fail(error: unknown): void {
    host.settle('""', quote(show(error)), error instanceof Error ? String(error.stack) : "");
  }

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
