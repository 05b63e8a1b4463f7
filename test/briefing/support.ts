import { createEngine } from "surety";
import { briefing } from "surety/apps";
import { scripted } from "surety/testing";
import { expect, onTestFinished } from "vitest";
import { project } from "../support/cli.js";

export const DAY = 86_400_000;

export function daysAgo(days) {
  return new Date(Date.now() - days * DAY).toUTCString();
}

/** A mail's text. A header given as null is left out. */
export function mail({ body = "Nothing much.", ...given } = {}) {
  const headers = { From: "team@example.com", Subject: "News", Date: daysAgo(1), ...given };
  const lines = Object.entries(headers).flatMap(([name, value]) =>
    value === null ? [] : `${name}: ${value}`,
  );
  return `${lines.join("\n")}\n\n${body}\n`;
}

/** Each part is `[headers, content]`. */
export function multipart(parts, headers = {}) {
  const body = `${parts.map(([head, text]) => `--b\n${head}\n\n${text}\n`).join("")}--b--`;
  return mail({ "Content-Type": 'multipart/mixed; boundary="b"', ...headers, body });
}

export function mbox(mails) {
  return mails.map((text) => `From team@example.com Thu Dec 24 10:00:00 2026\n${text}\n`).join("");
}

/** A folder of `.eml` files, from a list, or of any files, from an object. */
export function folder(mails) {
  const named = Array.isArray(mails) ? mails.map((text, at) => [`${at}.eml`, text]) : undefined;
  const files = (named ?? Object.entries(mails)).map(([name, text]) => [`mail/${name}`, text]);
  return `${project({ "mail/.keep": "", ...Object.fromEntries(files) })}/mail`;
}

export function digest(fields = {}) {
  return { key_points: ["A point."], actions: [], needs_reply: false, priority: "low", ...fields };
}

/** A model that answers from the prompt, since mails are read in no fixed order. */
export function modelThat(answer = () => digest(), abilities = {}) {
  const prompts = [];
  const usage = { inputTokens: 20, outputTokens: 10 };

  async function reply({ messages: [system, ...rest], tools }) {
    expect(tools).toEqual([]);
    const prompt = rest.map(({ content }) => content).join("\n");
    prompts.push(prompt);

    const given = await answer(prompt, system.content);
    return scripted.reply({
      text: typeof given === "string" ? given : JSON.stringify(given),
      usage,
    });
  }

  return Object.assign(scripted(reply, { abilities }), { prompts });
}

export function engineWith(model) {
  const engine = createEngine({ store: "memory", model });
  onTestFinished(() => engine.close());
  return engine;
}

/** Runs a briefing that must complete. */
export async function brief(mailbox, { input = {}, answer, abilities, ...options } = {}) {
  const model = modelThat(answer, abilities);
  const engine = engineWith(model);
  const run = await engine.run(briefing({ mailbox, timeZone: "UTC", ...options }), input);
  expect(run.error).toBeUndefined();

  const data = run.output.structured_result;
  const subjects = data?.email_summaries.map(({ subject }) => subject).sort();
  return { run, engine, output: run.output, data, subjects, prompts: model.prompts };
}

export async function failure(mailbox, options = {}) {
  const run = await engineWith(modelThat()).run(briefing({ mailbox, ...options }), {});
  expect(run.status).toBe("failed");
  return run.error;
}
