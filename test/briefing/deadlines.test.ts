import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { brief, digest, folder, mail } from "./support.js";

const casesIn = (name) =>
  readFileSync(new URL(`fixtures/${name}.jsonl`, import.meta.url), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

/** The `Date` header of an ISO time, with its own offset. */
const dateHeader = (iso) =>
  new Date(`${iso.slice(0, 19)}Z`).toUTCString().replace("GMT", iso.slice(19).replace(":", ""));

async function actionsFor({ sent, readerZone, body, quote, later }, deadline) {
  const mails = [mail({ Date: dateHeader(sent), "Message-ID": "<1@x>", body })];
  if (later) {
    mails.push(mail({ Date: dateHeader(later.sent), "In-Reply-To": "<1@x>", body: later.body }));
  }

  function answer(prompt) {
    if (prompt.startsWith("The request")) {
      return { change: later.quote ? "withdrawn" : "none", quote: later.quote ?? "" };
    }
    return digest({ actions: prompt.includes(quote) ? [{ task: "Do it", quote, deadline }] : [] });
  }
  const options = { input: { all: true }, timeZone: readerZone, answer };
  return (await brief(folder(mails), options)).data;
}

/** Midnight is written as 23:59. */
function isSame(start, due) {
  if (!start || !due || start.length !== due.length) return start === due;
  return (
    Date.parse(start) + (start.includes(":59:00") && !due.includes(":59:00") ? 60_000 : 0) ===
    Date.parse(due)
  );
}

const UNREAD = "h02 h08 h10 h13 h18 h19 h27 h30 h34 h38".split(" ");

test.each([
  ["deadlines", "copies the deadline's words", []],
  ["deadlines", "quotes only the sentence", ["d22"]],
  ["more-deadlines", "copies the deadline's words", []],
  ["more-deadlines", "quotes only the sentence", ["m23"]],
  ["fresh-deadlines", "copies the deadline's words", UNREAD],
  ["fresh-deadlines", "quotes only the sentence", [...UNREAD, "h04"].sort()],
])("%s: none is wrong when the model %s", async (name, model, undated) => {
  const found = { wrong: [], undated: [] };
  for (const one of casesIn(name)) {
    const deadline = model.startsWith("copies") ? one.phrase && { words: one.phrase } : undefined;
    const { actions, email_summaries } = await actionsFor(one, deadline);
    const start = actions[0]?.deadline?.start ?? null;

    expect(actions.length, one.id).toBe(one.kind === "cancelled" ? 0 : 1);
    if (!isSame(start, one.due)) found[start ? "wrong" : "undated"].push(one.id);
    if (one.phrase && deadline && actions[0]) expect(actions[0].deadline_words).toBe(one.phrase);

    // The dates under a mail must not bring back a wrong reading of the same words.
    const others = email_summaries[0].dates.filter(({ text }) => one.phrase?.includes(text));
    if (others.some((date) => !isSame(date.start, one.due))) found.wrong.push(`${one.id}'s dates`);
  }
  expect(found).toEqual({ wrong: [], undated });
});

test.each([
  "Please answer by Friday at half past two.",
  "Please answer by 12 March at a quarter to five.",
  "Please answer by Friday at eleven.",
  "Please answer by tomorrow at one.",
  "Bitte antworte bis Freitag um halb drei.",
  "Merci de répondre avant vendredi 10h et demie.",
  "Rispondi entro venerdì alle 10:00 e mezza.",
])("a time in words is not dropped from %j", async (body) => {
  const sent = "2027-03-08T09:00:00+01:00";
  const { actions } = await actionsFor({ sent, readerZone: "Europe/Berlin", body, quote: body });
  expect(actions[0].deadline).toBeNull();
});
