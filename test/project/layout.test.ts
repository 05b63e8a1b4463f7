import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { expect, test } from "vitest";
import { packageRoot } from "../support/cli.js";

// As in docs/architecture.md. The row "." is the package's own entry point.
const ROWS = [
  ["base"],
  ["schema", "model"],
  ["journal", "budget", "documents"],
  ["runtime"],
  ["contract", "sandbox"],
  ["agent"],
  ["providers", "stores"],
  ["engine"],
  ["tools", "cluster"],
  ["."],
  ["crew", "sr"],
  ["apps", "testing", "otel"],
  ["server", "lsp"],
  ["cli", "ui"],
];
const ON_THE_PUBLIC_API = ["crew", "sr", "apps"];
const PLUMBING = ["base", "schema", "documents", "tools"];

const src = join(packageRoot, "src");
const folderOf = (path) => (path.includes(sep) ? path.split(sep)[0] : ".");
const rowOf = (path) => ROWS.findIndex((row) => row.includes(folderOf(path)));
const files = readdirSync(src, { recursive: true }).filter((file) => /\.tsx?$/.test(file));

const imports = files.flatMap((from) => {
  const found = readFileSync(join(src, from), "utf8").matchAll(
    /(from |import |import\()"(\.[^"]+)"/g,
  );
  return [...found].map(([, how, target]) => {
    const to = relative(src, resolve(src, dirname(from), target));
    return { from, to, lazy: how === "import(" };
  });
});
const crossing = imports.filter(({ from, to }) => folderOf(from) !== folderOf(to));

test("every folder has its row, and imports only from rows above it", () => {
  expect(files.filter((file) => rowOf(file) < 0)).toEqual([]);
  expect(crossing.length).toBeGreaterThan(100);

  // The entry point loads crews, `.sr` files and tracing when they are asked for.
  const allowed = ({ from, to, lazy }) =>
    rowOf(to) < rowOf(from) || (folderOf(from) === "." && lazy);
  expect(crossing.filter((each) => !allowed(each))).toEqual([]);
});

test("crews, .sr and the apps reach the core only through the public API", () => {
  const reaching = crossing.filter(({ from }) => ON_THE_PUBLIC_API.includes(folderOf(from)));
  // The `types` files hold the public types, and no code.
  const isPublic = (to) => to === "index.js" || to.endsWith(`${sep}types.js`);
  expect(reaching.filter(({ to }) => !isPublic(to) && !PLUMBING.includes(folderOf(to)))).toEqual(
    [],
  );
});

test("importing surety loads no provider, database, parser of documents or Zod", () => {
  const hook = `export function resolve(specifier, context, next) {
    if (/^[@a-z]/.test(specifier) && !specifier.includes(":")) writeSync(1, specifier + "\\n");
    return next(specifier, context);
  }
  import { writeSync } from "node:fs";`;
  const script = `import { register } from "node:module";
    register(${JSON.stringify(`data:text/javascript,${encodeURIComponent(hook)}`)});
    await import("surety");`;
  const loaded = execFileSync(process.execPath, ["--input-type=module", "-e", script], {
    cwd: packageRoot,
  });
  expect(new Set(String(loaded).trim().split("\n"))).toEqual(new Set(["surety"]));
});

test("every dependency is used, and the lock file records no download address", () => {
  const source = files.map((file) => readFileSync(join(src, file), "utf8")).join("\n");
  const { dependencies } = JSON.parse(readFileSync(join(packageRoot, "package.json"), "utf8"));
  expect(Object.keys(dependencies).filter((name) => !source.includes(`"${name}`))).toEqual([]);
  expect(readFileSync(join(packageRoot, "package-lock.json"), "utf8")).not.toContain('"resolved"');
});
