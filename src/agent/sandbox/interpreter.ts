import releaseSync from "@jitl/quickjs-wasmfile-release-sync";
import {
  newQuickJSWASMModuleFromVariant,
  newVariant,
  type QuickJSContext,
  type QuickJSHandle,
  type QuickJSSyncVariant,
} from "quickjs-emscripten-core";
import { guest, type Host } from "./guest.js";
import { MAX_DEPTH } from "./limits.js";
import { moduleFinder } from "./modules.js";
import { HIDDEN } from "./rewrite.js";
import type { SandboxOptions } from "./types.js";
import { cappedMemory } from "./wasm.js";

const STACK_BYTES = 1 << 20;

/** QuickJS's own flag for a global script that may `await`. */
const EVAL_ASYNC = 128;

export type Listener = Pick<Host, "print" | "call" | "answer" | "settle" | "fail"> & {
  shouldStop(): boolean;
  /** An allocation failed. The code could catch that and go on, slowly, for a long time. */
  outOfMemory(): void;
};

export interface Interpreter {
  start(code: string, file: string): void;
  deliver(json: string): void;
}

/** QuickJS with the guest's globals in it. It lives until its thread ends. */
export async function startInterpreter(
  options: SandboxOptions,
  wasmModule: object,
  listener: Listener,
): Promise<Interpreter> {
  const wasmMemory = cappedMemory(options.memoryMb, listener.outOfMemory);
  const variant = newVariant(releaseSync as unknown as QuickJSSyncVariant, {
    wasmModule,
    wasmMemory,
  });
  const runtime = (await newQuickJSWASMModuleFromVariant(variant)).newRuntime();
  runtime.setInterruptHandler(listener.shouldStop);

  const vm = runtime.newContext();
  const modules = moduleFinder(options.imports, options.folder);
  const answer = (json: string) => {
    listener.answer(json);
    // An interrupt ends one async function, but its callers could catch the rejection.
    // With no stack left, none of them can go on.
    runtime.setMaxStackSize(1);
  };
  const host = hostObject(vm, { ...listener, answer }, modules);
  const { tools, maxOutput } = options;
  const settings = vm.newString(
    JSON.stringify({ tools, maxOutput, maxDepth: MAX_DEPTH, hidden: HIDDEN }),
  );
  const setUp = vm.evalCode(`(${guest})`, "sandbox").unwrap();
  const driver = vm.callFunction(setUp, vm.undefined, host, settings).unwrap();
  const drive = (method: keyof ReturnType<typeof guest>, value: QuickJSHandle) =>
    value.consume((handle) => vm.callMethod(driver, method, [handle]));

  /** A CommonJS file is run first, to learn the names that it exports. */
  function moduleSource(path: string): string {
    const { text, isModule } = modules.read(path);
    if (isModule) return text;

    const listed = drive("exportsOf", vm.newString(path)).unwrap().consume(vm.getString);
    const names = (JSON.parse(listed) as string[]).filter((name) => name !== "default");
    drive("load", vm.newString(path))
      .unwrap()
      .consume((exports) => vm.setProp(vm.global, `module ${path}`, exports));
    const lines = names.map((name, index) => {
      const key = JSON.stringify(name);
      return `const _${index} = all[${key}]; export { _${index} as ${key} };`;
    });
    const all = `globalThis[${JSON.stringify(`module ${path}`)}]`;
    return `const all = ${all}; export default all; ${lines.join("")}`;
  }

  // A name that failed to resolve carries its reason to the loader, whose errors reach the code.
  runtime.setModuleLoader(
    (path) => (path.startsWith("!") ? { error: new Error(path.slice(1)) } : moduleSource(path)),
    (from, specifier) => {
      try {
        return modules.resolve(specifier, from, "import");
      } catch (error) {
        return `!${(error as Error).message}`;
      }
    },
  );

  function runJobs(): void {
    while (runtime.hasPendingJob()) runtime.executePendingJobs().dispose();
  }

  return {
    start(code, file) {
      runtime.setMaxStackSize(STACK_BYTES);
      const result = vm.evalCode(code, file, EVAL_ASYNC);
      (result.error ? drive("fail", result.error) : drive("watch", result.value)).dispose();
      runJobs();
    },
    deliver(json) {
      drive("deliver", vm.newString(json)).dispose();
      runJobs();
    },
  };
}

function hostObject(
  vm: QuickJSContext,
  listener: Listener,
  modules: ReturnType<typeof moduleFinder>,
): QuickJSHandle {
  const functions: Record<keyof Host, (...texts: string[]) => unknown> = {
    print: listener.print,
    answer: listener.answer,
    settle: listener.settle,
    fail: listener.fail,
    call: (tool = "", json = "") => vm.newNumber(listener.call(tool, json)),
    resolve: (specifier = "", from = "") =>
      vm.newString(modules.resolve(specifier, from, "require")),
    compile(path = "") {
      const { text, isModule } = modules.read(path);
      if (isModule) throw new Error("This is an ES module: use import, not require");
      return vm.evalCode(`(function (module, exports, require) {${text}\n})`, "module", 0);
    },
  };

  const host = vm.newObject();
  for (const [name, run] of Object.entries(functions)) {
    const bridge = (...handles: QuickJSHandle[]) =>
      run(...handles.map((handle) => vm.getString(handle))) as QuickJSHandle | undefined;
    vm.setProp(host, name, vm.newFunction(name, bridge));
  }
  return host;
}
