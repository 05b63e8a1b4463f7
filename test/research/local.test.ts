import { createEngine } from "surety";
import { research } from "surety/apps";
import { scripted } from "surety/testing";
import { expect, test } from "vitest";
import { packageRoot, project } from "../support/cli.js";
import { entriesOf, investigate, promptOf, copying as replies, sentencesOf } from "./support.js";

const NOTES = { docs: [`${packageRoot}examples/research/notes`], sources: ["docs"] };
const topic = "How a heat pump keeps a house warm in winter";

async function locally(brief = {}) {
  const model = scripted(replies, { id: "local/stand-in", abilities: { contextTokens: 16_384 } });
  const engine = createEngine({ model });
  const { id, output } = await engine.run(research({ ...NOTES, judge: model }), {
    topic,
    ...brief,
  });
  const notes = (await entriesOf(engine, id)).flatMap(({ data }) => data.value?.message ?? []);
  return { output, notes };
}

test("a local run says what it will do and how long that may take, and is short unless asked", async () => {
  const { notes, output } = await locally();
  expect(output.notice.join(" ")).toMatch(/stand-in\. It copied \d+ sentences word for word/);
  expect(notes).toEqual([
    expect.stringMatching(
      /^Round 1: search your documents, write about 500 words, check them\. On local\/stand-in this may take \d+ to \d+ minutes/,
    ),
    expect.stringMatching(/^To fit the documents, the aim is 2\d\d words from 3 sources\.$/),
  ]);

  const asked = await locally({ target_length: 900, min_sources: 4, max_iterations: 2 });
  expect(asked.notes[0]).toContain("write about 900 words");
  expect(asked.notes[1]).toContain("Round 2");
  expect(asked.output.warnings).toContain("The text cites 3 of the 4 sources asked for.");
});

test("a small model cites by number, and code supplies the quote that fits", async () => {
  function section(request) {
    const count = Number(/in (\d+) sentences/.exec(promptOf(request))[1]);
    const shown = [...promptOf(request).matchAll(/^\[(\d+)\] (.*)\.$/gm)].slice(0, count - 1);
    const sentences = shown.map(([, , text]) => ({ number: 1, text: `${text}, as a rule.` }));
    return { sentences: [...sentences, { number: 999, text: "Pumps never fail in any frost." }] };
  }
  const { output, model } = await investigate({
    script: { section },
    model: { abilities: { small: true } },
  });

  // It would loop in any text that has no limit.
  const schemas = JSON.stringify(model.requests.map(({ schema }) => schema));
  expect(schemas).toMatch(/"focus":\{"type":"string","maxLength"/);
  expect(schemas).not.toMatch(/"type":"string"(,"minLength":1)?\}/);
  expect(output.fact_check).toMatchObject({ removed: 3, supported: 21 });
  for (const { text, citation } of sentencesOf(output)) {
    expect(text).toBe(citation.quote.replace(/\.$/, ", as a rule."));
  }
});

test("a document is not left out because another has more of the topic's words", async () => {
  const docs = project({
    "browser.txt": "Mozilla began a browser in a shed, and makes it to this day for all.",
    "history.txt": "Mozilla came from an old firm. Mozilla had its code. Few staff ran Mozilla.",
    "fish.txt": "A trout likes cold water and small flies, says a friend at Mozilla.",
  });
  const { output } = await investigate({
    brief: { topic: "How Mozilla began and what it makes" },
    options: { docs: [docs], sources: ["docs"], workers: [] },
  });
  expect(output.sources.map(({ title }) => title).sort()).toEqual(["browser", "history"]);
});

test("a section that code put together leaves the text with no grade", async () => {
  const madeUp = { passage: "P1", quote: "Pumps came from Mars", text: "They came from Mars." };
  const section = (request) =>
    promptOf(request).includes('section "On air"')
      ? { paragraphs: [{ sentences: [madeUp] }] }
      : replies.section(request);
  const { output } = await investigate({ script: { section }, brief: { max_iterations: 1 } });

  expect(output).toMatchObject({ status: "partial", quality: { overall: null, accuracy: null } });
  expect(output.article.content).not.toContain("Mars");
});
