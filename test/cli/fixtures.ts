import { vi } from "vitest";
import { project, surety } from "../support/cli.js";
import { modelServer } from "../support/model-server.js";

export const SCHEMA = JSON.stringify({
  title: "Echo",
  type: "object",
  properties: { echo: { type: "string" } },
  required: ["echo"],
  additionalProperties: false,
});

/** The text of a request's first user message. */
export function promptOf({ messages }) {
  const { content } = messages.find((message) => message.role === "user");
  return typeof content === "string" ? content : content.map((part) => part.text).join("\n");
}

export const echo = (body) => JSON.stringify({ echo: promptOf(body) });
export const never = () => new Promise(() => {});

/** A user's folder, a model on loopback, and the command line set up for both. */
export async function setUp(files = {}, answer = echo) {
  const cwd = project({ "echo.json": SCHEMA, ...files });
  const server = await modelServer(answer);
  const env = { ...server.env, SURETY_MODEL: "openai/mock" };

  return {
    cwd,
    server,
    cli: (args, options = {}) => surety(args, { cwd, ...options, env: { ...env, ...options.env } }),
    prompts: () => server.requests.map(promptOf),
    untilRequests: (count) => until(() => server.requests.length >= count),
  };
}

export function until(condition) {
  return vi.waitUntil(condition, { timeout: 40_000, interval: 10 });
}

export function jsonLines(text) {
  return text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
}

/** Asks about each topic in turn. */
export const STEPS = `
import { workflow } from "surety";
export default workflow({
  name: "steps",
  async run(ctx) {
    const replies = [];
    for (const name of ["one", "two", "three"]) {
      replies.push(await ctx.ask({ name, prompt: "Topic " + name }));
    }
    return replies.length;
  },
});`;
