import { createEngine } from "surety";
import { task } from "surety/crew";
import { onTestFinished, vi } from "vitest";
import { anyValue } from "../support/any-value.js";
import { project } from "../support/cli.js";
import { modelServer } from "../support/model-server.js";

export const model = "openai/mock";
export const writer = { role: "Writer", goal: "Write well", backstory: "Has written before" };

/** A task whose description, and so its prompt, begins with its name. */
export function job(name, fields = {}) {
  return task({ name, description: name, expectedOutput: "Text", agent: writer, ...fields });
}

function textOf({ content }) {
  return typeof content === "string" ? content : (content ?? []).map(({ text }) => text).join("\n");
}

/**
 * A model on loopback. `replies` are queued by the first word of the prompt, and may be functions
 * of the call. Past them it gives any valid value, or else `<WORD done>`.
 */
export async function desk(replies = {}) {
  const calls = [];
  const server = await modelServer(async (body) => {
    const [system, user] = ["system", "user"].map((wanted) =>
      body.messages.filter(({ role }) => role === wanted).map(textOf),
    );
    const word = /\w+/.exec(user[0])[0];
    const call = {
      word,
      body,
      system: system.join("\n"),
      prompt: user[0],
      all: body.messages.map(textOf).join("\n"),
      tools: body.tools?.map((tool) => tool.function) ?? [],
      schema: body.response_format?.json_schema?.schema,
    };
    const queued = replies[word]?.[calls.filter((earlier) => earlier.word === word).length];
    calls.push(call);

    const reply = typeof queued === "function" ? await queued(call) : queued;
    return reply ?? (call.schema ? JSON.stringify(anyValue(call.schema)) : `<${word} done>`);
  });

  for (const [name, value] of Object.entries(server.env)) vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());

  const engine = createEngine({ model, store: "memory" });
  onTestFinished(() => engine.close());
  const to = (word) => calls.filter((call) => call.word === word);
  return { engine, calls, to, env: server.env };
}

export function calling(name, input) {
  return { toolCalls: [{ name, input }] };
}

/** A folder of `files` that is the working folder until the test ends. */
export function workIn(files = {}) {
  const before = process.cwd();
  const folder = project(files);
  process.chdir(folder);
  onTestFinished(() => process.chdir(before));
  return folder;
}

export function gate() {
  let open = () => {};
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}
