import { join } from "node:path";
import { createEngine, load } from "surety";
import { scripted } from "surety/testing";
import { project } from "../support/cli.js";

export const flow = (...lines) => `flow main:\n${lines.map((line) => `    ${line}\n`).join("")}`;

/** An agent, with an instruction that is named and worded after it. */
export const agentOf = (name, { expecting, properties = [] } = {}) =>
  `prompt ${name}_rules${expecting ? ` expecting ${expecting}` : ""}: """Be the ${name}."""
agent ${name}:
${[`instruction ${name}_rules`, ...properties].map((line) => `    ${line}\n`).join("")}`;

/** Loads and runs a program on a scripted model. Gives the run's result, and what lies behind it. */
export async function runSr(text, script = {}, options = {}) {
  const { input = "hello", files, budget, price, signal, ...loading } = options;
  const folder = project({ "main.sr": text, ...files });
  const runnable = await load(join(folder, "main.sr"), loading);
  const model = scripted(script, { price });
  const engine = createEngine({ model });
  const result = await engine.run(runnable, input, { budget, signal });

  const notes = [];
  for await (const { type, data } of engine.events(result.id, { follow: false })) {
    if (type === "note") notes.push(data.value.message ?? data.value.warning);
  }
  const sent = (index) => model.requests.at(index).messages.map(({ content }) => content);
  return { ...result, engine, runnable, notes, sent, requests: model.requests };
}
