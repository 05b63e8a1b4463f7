import { chmodSync, readdirSync, readFileSync } from "node:fs";
import { isAbsolute } from "node:path";
import { build } from "rolldown";

// Node takes about a millisecond to load a module, which would be most of our start-up time.
// So the package ships as a few chunks. Dependencies stay outside, and lazy imports stay lazy.

const { exports, bin } = JSON.parse(readFileSync("package.json", "utf8"));
const entries = [...Object.values(exports), `./${bin.surety}`]
  .filter((file) => file.endsWith(".js"))
  .map((file) => file.slice("./dist/".length, -".js".length))
  .map((name) => [name, `src/${name}.ts`]);

// These are loaded by a path that is worked out at run time, from inside a chunk.
const byPath = [
  ["chunks/worker", "src/sandbox/worker.ts"],
  ...readdirSync("src/cli/commands").map((file) => [
    `chunks/commands/${file.slice(0, -".ts".length)}`,
    `src/cli/commands/${file}`,
  ]),
];

await build({
  input: Object.fromEntries([...entries, ...byPath]),
  platform: "node",
  external: (id) => !id.startsWith(".") && !id.startsWith("src/") && !isAbsolute(id),
  output: { dir: "dist", cleanDir: true, chunkFileNames: "chunks/[name].js", comments: false },
});
chmodSync(bin.surety, 0o755);
