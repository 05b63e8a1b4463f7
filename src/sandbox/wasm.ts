import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";

// Node has this global, but its types come only with those of the browser.
declare const WebAssembly: {
  compile(bytes: Uint8Array): Promise<object>;
  Memory: new (pages: { initial: number; maximum: number }) => { grow(pages: number): number };
};

const PAGES_IN_A_MB = 16;
const SMALLEST_MB = 16;

let compiled: Promise<object> | undefined;

/** Compiled once and shared by all threads: optimising it takes longer than the rest of a start. */
export function quickJsModule(): Promise<object> {
  const path = createRequire(import.meta.url).resolve("@jitl/quickjs-wasmfile-release-sync/wasm");
  compiled ??= readFile(path).then((bytes) => WebAssembly.compile(bytes));
  return compiled;
}

/** QuickJS's own memory limit miscounts in WebAssembly, so the memory itself is capped. */
export function cappedMemory(megabytes: number) {
  const wasmMemory = new WebAssembly.Memory({
    initial: SMALLEST_MB * PAGES_IN_A_MB,
    maximum: Math.ceil(megabytes * PAGES_IN_A_MB),
  });

  // The allocator asks for less after a refusal, so only its last request counts.
  let refused = false;
  const grow = wasmMemory.grow.bind(wasmMemory);
  wasmMemory.grow = (pages) => {
    refused = true;
    const before = grow(pages);
    refused = false;
    return before;
  };
  return { wasmMemory, isOutOfMemory: () => refused };
}
