// The research writer's own overhead: indexing 1,000 documents, and a standard run in which the
// model, the search engine and the pages all answer at once.

import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { createJiti } from "jiti";
import { chatReply, sourceText } from "../test/research/writer.js";
import { report } from "./support.js";

const { pdfFile } = await createJiti(import.meta.url).import("../test/documents/pdf-file.ts");

const MAIN = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const DOCUMENTS = 1000;
/** About 2,000 words. */
const PARAGRAPHS = 20;

/** Between two lines of a PDF's page, in type small enough for thirty. */
const NEXT_LINE = ") Tj /F1 3 Tf 0 -3 Td (";

const PRINT_USAGE = `data:text/javascript,process.on("exit", () =>
  console.error("usage " + JSON.stringify(process.resourceUsage())))`;

function page(number) {
  const paragraphs = sourceText(number, PARAGRAPHS).split("\n\n");
  const menu = Array.from({ length: 60 }, (_, n) => `<li><a href="/${n}">Item ${n}</a></li>`);
  return `<html><head><title>Heat pumps ${number}</title></head><body><nav><ul>${menu.join("")}</ul></nav>
    <article><p>${paragraphs.join("</p><p>")}</p></article></body></html>`;
}

let searches = 0;
const server = createServer(async (request, response) => {
  if (request.url.startsWith("/search")) {
    const first = 10 * searches++;
    const results = Array.from({ length: 10 }, (_, n) => ({ url: `${url}/page/${first + n}` }));
    response.end(JSON.stringify({ results }));
  } else if (request.url.startsWith("/page/")) {
    response.end(page(Number(request.url.slice(6))));
  } else {
    const message = { role: "assistant", content: chatReply(await json(request)) };
    const usage = { prompt_tokens: 500, completion_tokens: 100 };
    response.setHeader("content-type", "application/json");
    response.end(
      JSON.stringify({ choices: [{ index: 0, message, finish_reason: "stop" }], usage }),
    );
  }
});
await once(server.listen(0, "127.0.0.1"), "listening");
const url = `http://127.0.0.1:${server.address().port}`;
const folder = mkdtempSync(join(tmpdir(), "surety-bench-"));

/** The whole command, from its start to its exit. */
async function command(...flags) {
  const env = { PATH: process.env.PATH, OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: "none" };
  for (const name of ["SEARXNG", "WIKIPEDIA", "GDELT"]) env[`${name}_BASE_URL`] = url;
  const args = ["research", "heat pumps", "-m", "openai/mock", "--price", "1,4", "--json", "-q"];

  const began = performance.now();
  const { stdout, stderr } = await promisify(execFile)(
    process.execPath,
    ["--import", PRINT_USAGE, MAIN, ...args, ...flags],
    { cwd: folder, env, maxBuffer: 1e8 },
  );
  const seconds = (performance.now() - began) / 1000;

  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(/^usage (.*)/m.exec(stderr)[1]);
  const cpu = (userCPUTime + systemCPUTime) / 1e6;
  const time = `${seconds.toFixed(1)} s (${cpu.toFixed(1)} s of CPU)`;
  return { ...JSON.parse(stdout), seconds, time, megabytes: maxRSS / 1024 };
}

function writeDocument(number) {
  const path = join(folder, "docs", String(number));
  const text = sourceText(number, PARAGRAPHS);

  if (number % 10 === 0) {
    const lines = text.match(/.{1,80}(?=\s|$)/g);
    const pages = Array.from({ length: Math.ceil(lines.length / 30) }, (_, n) =>
      ["", ...lines.slice(n * 30, n * 30 + 30)].join(NEXT_LINE),
    );
    writeFileSync(`${path}.pdf`, pdfFile(pages));
  } else if (number % 10 <= 2) writeFileSync(`${path}.html`, page(number));
  else if (number % 10 <= 4) writeFileSync(`${path}.txt`, text);
  else writeFileSync(`${path}.md`, `# Heat pumps ${number}\n\n${text}`);
}

try {
  const standard = await command();
  const { article, sources, status } = standard.output;
  if (status !== "completed") throw new Error(standard.output.warnings.join("\n"));
  const size = `${article.word_count} words, ${sources.length} pages, ${standard.usage.calls} calls`;
  report(`Standard research run (${size})`, standard.time, {
    target: "under 3 s",
    met: standard.seconds < 3,
  });

  mkdirSync(join(folder, "docs"));
  for (let number = 0; number < DOCUMENTS; number++) writeDocument(number);
  const local = await command(
    "--docs",
    "docs",
    "--sources",
    "docs",
    "--depth",
    "light",
    "--words",
    "500",
  );
  if (local.output.warnings.length > 0) throw new Error(local.output.warnings.join("\n"));

  const name = "A run over 1,000 documents (100 PDF, 200 HTML, 700 text)";
  report(name, local.time, { target: "under 20 s", met: local.seconds < 20 });
  report("Its peak memory", `${local.megabytes.toFixed(0)} MB`, {
    target: "under 400 MB",
    met: local.megabytes < 400,
  });
} finally {
  server.close();
  rmSync(folder, { recursive: true, force: true });
}
