import { agent, createEngine, workflow } from "surety";
import { scripted } from "surety/testing";
import { expect, test } from "vitest";
import { z } from "zod";
import { library } from "./support.js";

const QUOTE = "The head of department approves all travel.";
const lastMessage = (model, at = -1) => model.requests.at(at).messages.at(-1).content;

test("an agent that has the search must quote and cite truly", async () => {
  const handbook = library().open();
  const right = `Your head of department: "the head of department approves all travel" [travel.pdf, page 2]. See [the form](x.pdf) and [1], or ask [hr@example.com].`;
  const model = scripted([
    scripted.call("search_documents", { query: "travel approval" }),
    `The CEO: "The CEO approves all travel." [handbook/travel.pdf, page 2]`,
    `“${QUOTE}” [handbook/travel.pdf, page 1]`,
    `"${QUOTE}" [rules.docx]`,
    "Your head of department [handbook/travel.pdf, page 9]",
    'According to travel.pdf, "nobody may travel on Sundays".',
    right,
  ]);
  const helper = agent({ name: "helper", tools: [handbook.tool], attempts: 6 });
  const sources = [];
  const observe = ({ type, data }) =>
    type === "note" && sources.push(...(data.value.sources ?? []));
  const run = await createEngine({ model }).run(helper, "Who approves travel?", { observe });

  expect(run.output).toBe(right);
  expect(JSON.parse(lastMessage(model, 1)).passages[0]).toMatchObject({
    file: "handbook/travel.pdf",
    page: 2,
  });
  expect([2, 3, 4, 5, 6].map((at) => lastMessage(model, at))).toEqual(
    [
      "is not in handbook/travel.pdf",
      "is in [handbook/travel.pdf, page 2]",
      "no document rules.docx",
      "has no page 9",
      "is in no passage",
    ].map((words) => expect.stringContaining(words)),
  );
  expect(sources).toMatchObject([
    { file: "handbook/travel.pdf", page: 2, text: QUOTE.slice(0, -1) },
  ]);
});

test("an assistant answers with its sources, or says that the documents do not", async () => {
  const assistant = library().open().assistant({ name: "handbook" });
  const model = scripted([
    { quotes: [], answer: "The CEO." },
    { quotes: ["The CEO approves all travel."], answer: "The CEO." },
    { quotes: [QUOTE], answer: "Your head of department." },
    { quotes: [], answer: null },
    ...Array(3).fill({ quotes: ["Dogs are welcome."], answer: "Yes." }),
  ]);
  const engine = createEngine({ model });

  expect((await engine.run(assistant, "Who approves travel?")).output).toBe(
    `Your head of department.\n\nSources:\n- "${QUOTE}" [handbook/travel.pdf, page 2]`,
  );
  const followUp = [
    { role: "user", content: "Who approves travel?" },
    { role: "assistant", content: "Your head of department." },
    { role: "user", content: "And on the moon?" },
  ];
  expect((await engine.run(assistant, followUp)).output).toBe(
    "The documents do not hold an answer to that.",
  );
  expect(lastMessage(model)).toMatch(/approves all travel.*And on the moon\?$/s);
  expect((await engine.run(assistant, "Dogs?")).output).toMatch(/^I found no answer that I could/);
});

test("invented quotes give the assistant's own text, and other faults stay errors", async () => {
  const checks = [() => "Too short."];
  const assistant = library()
    .open()
    .assistant({ name: "handbook", otherwise: "Ask HR.", attempts: 1, checks });
  const model = scripted(
    [["Dogs are welcome."], [], [QUOTE]].map((quotes) => ({ quotes, answer: "Yes." })),
  );
  const engine = createEngine({ model });
  const ask = () => engine.run(assistant, "Who approves travel?");

  expect([(await ask()).output, (await ask()).output]).toEqual(["Ask HR.", "Ask HR."]);
  expect((await ask()).error.code).toBe("check");
});

test("an assistant can tell an answer with no true quote from no answer", async () => {
  const texts = { otherwise: "Ask HR.", unproven: "Try other words." };
  const assistant = library()
    .open()
    .assistant({ name: "handbook", attempts: 1, ...texts });
  const model = scripted([
    { quotes: ["Dogs are welcome."], answer: "Yes." },
    { quotes: [], answer: null },
  ]);
  const engine = createEngine({ model });
  const ask = async () => (await engine.run(assistant, "Who approves travel?")).output;

  expect([await ask(), await ask()]).toEqual(["Try other words.", "Ask HR."]);
});

test("ask gives a typed answer with citations", async () => {
  const handbook = library().open();
  const output = z.object({ days: z.number().refine((days) => days % 1 === 0, "whole days") });
  const days = workflow({ name: "days", run: (ctx) => handbook.ask(ctx, "Vacation?", { output }) });
  const quotes = ["28 days of paid  vacation"];
  const model = scripted([2.8, 28].map((days) => ({ quotes, answer: { days } })));

  expect((await createEngine({ model }).run(days)).output).toEqual({
    found: true,
    answer: { days: 28 },
    citations: [
      { file: "handbook/leave.md", start: 22, end: 46, text: "28 days of paid vacation" },
    ],
  });
});

test("a small model sees only what bears on the question, and cannot change a figure", async () => {
  const score = async (pairs) =>
    pairs.map(([question, text]) => ({
      relevant: Number([question, text].every((each) => each.includes("vacation"))),
    }));
  const assistant = library()
    .open({ rerank: { score } })
    .assistant({ name: "handbook", otherwise: "No idea." });
  const sentence = "Everyone has 28 days of paid vacation each year.";
  const model = scripted([{ quotes: [sentence], answer: "30 days." }], {
    abilities: { small: true },
  });
  const engine = createEngine({ model });

  expect((await engine.run(assistant, "How much vacation?")).output).toMatch(/^Everyone has 28/);
  expect(model.requests[0].schema.properties).toMatchObject({
    quotes: { items: { enum: [sentence] }, minItems: 1 },
    answer: { type: "string" },
  });
  expect((await engine.run(assistant, "Are dogs allowed?")).output).toBe("No idea.");
  expect(model.requests).toHaveLength(1);
});

test("a small model's answer is cited with the sentence that says it, not its neighbour", async () => {
  const [beside, right] = [
    "You get a new laptop every year.",
    "Report a stolen laptop to the desk.",
  ];
  const handbook = library({ "handbook/it.md": `${beside} ${right}` }).open();
  const reply = { quotes: [beside], answer: "You report the stolen laptop." };
  const engine = createEngine({ model: scripted([reply], { abilities: { small: true } }) });
  const { output } = await engine.run(handbook.assistant({ name: "handbook" }), "Stolen laptop?");
  expect(output).toBe(`${reply.answer}\n\nSources:\n- "${right}" [handbook/it.md]`);
});
