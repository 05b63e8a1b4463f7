import { once } from "node:events";
import { createServer } from "node:http";
import { encoder } from "surety";
import { onTestFinished } from "vitest";
import { cacheFolder } from "#internal/documents/install/cache.js";
import { hasDovecot, startDovecot } from "../../briefing/dovecot.js";
import { postgresFolder, startPostgres } from "../../cluster/postgres-server.js";
import { chatReply as researchReply, sourceText } from "../../research/writer.js";
import { anyValue } from "../../support/any-value.js";
import { freePort } from "../../support/free-port.js";
import { modelServer } from "../../support/model-server.js";
import { missing } from "../../support/needs.js";

const MODEL = "openai/gpt-6-luna";
const DATABASE = "postgres://surety:PASSWORD@db.example.com/runs";
const MAILBOX = "imaps://me@example.org@imap.example.org";

export function lacksProgram({ text }) {
  if (text.includes(MAILBOX) && missing("Dovecot", hasDovecot)) return true;
  return text.includes(DATABASE) && missing("PostgreSQL", postgresFolder);
}

/**
 * Starts on loopback what a page needs from the world. Gives the variables that lead there, and
 * `adapt`, which makes every change that an example undergoes before it is run.
 */
export async function standIns({ text }) {
  const model = await modelServer((request) => researchReply(request) ?? anyAnswer(request));
  const env = { ...model.env, SURETY_MODEL: MODEL, SEARXNG_BASE_URL: await searchEngine() };
  const changes = [
    [/(?<=--model |model: ")(local|anthropic)[^\s"]*/g, MODEL],
    [/(?<=--port |localhost:|127\.0\.0\.1:)8000/g, await freePort()],
    // It came before these tests, and .ci/try-installs.sh tries the other ways to install.
    [/^npm ci$/gm, ""],
  ];

  // The examples run with no network, so the encoder is fetched for them.
  if (text.includes("surety/knowledge") || text.includes("surety certify")) {
    await encoder().embed(["ready"]);
    env.SURETY_CACHE = cacheFolder();
  }

  if (text.includes(DATABASE)) {
    const postgres = await startPostgres();
    onTestFinished(() => postgres.remove());
    changes.push([DATABASE, await postgres.newDatabase()]);
  }

  if (text.includes(MAILBOX)) {
    const { secureAddress, certificate, password, owner, stop } = await startDovecot();
    onTestFinished(stop);
    await owner.append(
      "INBOX",
      "From: office@example.com\r\nSubject: Rent\r\n\r\nPlease pay by Friday.\r\n",
    );
    Object.assign(env, { IMAP_PASSWORD: password, NODE_EXTRA_CA_CERTS: certificate });
    changes.push([MAILBOX, secureAddress]);
  }

  const adapt = (code) => changes.reduce((code, [from, to]) => code.replaceAll(from, to), code);
  return { env, adapt };
}

/** A valid value for any schema, whose quotes are true. */
function anyAnswer({ response_format, messages }) {
  const schema = response_format?.json_schema?.schema;
  const instructions = JSON.stringify(messages[0]);

  // A code agent is told its schema in words, and the manual has one: an object with a total.
  if (instructions.includes("final_answer(")) {
    const answer = instructions.includes("total: number") ? "{ total: 8 }" : '"An answer."';
    return `Done.\n\`\`\`js\nfinal_answer(${answer})\n\`\`\``;
  }
  if (!schema) return "An answer.";
  if (schema.properties?.quotes) {
    const [sentence] = JSON.stringify(messages).match(/The head of your department[^.]*\./) ?? [];
    return JSON.stringify({ quotes: sentence ? [sentence] : [], answer: sentence ?? null });
  }

  const { content } = messages.find(({ role }) => role === "user");
  const prompt = typeof content === "string" ? content : content.findLast(({ text }) => text).text;
  const [longestLine] = prompt.split("\n").sort((a, b) => b.length - a.length);
  return JSON.stringify(anyValue(schema), (key, value) => (key === "quote" ? longestLine : value));
}

/** Answers as SearXNG does, and serves the pages that it finds. */
async function searchEngine() {
  const server = createServer(({ url, headers }, response) => {
    if (url.startsWith("/page/")) {
      response.setHeader("content-type", "text/plain");
      response.end(sourceText(Number(url.slice("/page/".length))));
      return;
    }

    const results = [1, 2, 3, 4].map((page) => ({
      title: `Heat pumps, part ${page}`,
      url: `http://${headers.host}/page/${page}`,
    }));
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ results }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  return `http://127.0.0.1:${server.address().port}`;
}
