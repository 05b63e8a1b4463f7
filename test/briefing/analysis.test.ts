import { rmSync } from "node:fs";
import { RunError } from "surety";
import { AnalysisTaskOutput, briefing, CleanupTaskOutput } from "surety/apps";
import { replay } from "surety/testing";
import { expect, test } from "vitest";
import { brief, daysAgo, digest, engineWith, folder, mail, modelThat } from "./support.js";

const numbered = (count) =>
  Array.from({ length: count }, (_, at) => mail({ Subject: `Mail ${at}`, body: "Sign the form." }));

test("the stages have their fields and their own usage; code supplies the facts", async () => {
  const text = mail({ Subject: "Rent", Date: "Mon, 21 Dec 2026 10:00:00 +0100", body: "Pay now." });
  const answer = () => digest({ actions: [{ task: "Pay", quote: "Pay now." }], priority: "high" });
  const { output, data } = await brief(folder([text]), { answer, input: { all: true } });

  const facts = { subject: "Rent", sender: "team@example.com" };
  const timestamp = "2026-12-21T09:00:00+00:00";
  const used = { total_tokens: 30, prompt_tokens: 20, completion_tokens: 10 };
  expect(output).toEqual({ result: data.summary_text, structured_result: data, token_usage: used });
  expect(AnalysisTaskOutput.parse(data)).toEqual({
    total_count: 1,
    email_summaries: [
      { ...facts, timestamp, key_points: ["A point."], action_items: ["Pay"], has_deadline: false },
    ],
    action_items: ["Pay"],
    priority_assessment: "High: Rent",
    summary_text: output.result,
    token_usage: used,
  });
  expect(CleanupTaskOutput.parse(data.cleanup)).toEqual({
    emails: [{ ...facts, timestamp, body: "Pay now.", image_urls: [] }],
    total_count: 1,
    token_usage: { total_tokens: 0, prompt_tokens: 0, completion_tokens: 0 },
  });
  expect(data.vision).toBeNull();
});

test.each([
  { days: 0 },
  { days: 366 },
  { language: "xx" },
  { sender_emails: ["a@example.com OR is:read"] },
  { mailbox: "elsewhere" },
])("the input %j is refused", async (input) => {
  const run = engineWith(modelThat()).run(briefing({ mailbox: folder([]) }), input);
  await expect(run).rejects.toMatchObject({ code: "invalid_input" });
});

test("the model and the headings use the language", async () => {
  const answer = (_, system) => digest({ key_points: [/task in (\w+)/.exec(system)[1]] });
  const { output } = await brief(folder([mail()]), { answer, input: { language: "DE" } });
  expect(output.result).toMatch(/## Nachrichten.*- German/s);
});

test("a quote is asked for again; an action without a true one is dropped and counted", async () => {
  const body = "Sign the “blue”\nform. Book a room.";
  const answer = (prompt) =>
    digest({
      actions: [
        { task: "Sign", quote: 'Sign the "blue" form.' },
        { task: "Book", quote: prompt.includes("not in the email") ? "Book a room" : "Get a room" },
        { task: "Wire money", quote: "Wire the money" },
        { task: "Anything", quote: "a" },
      ],
    });
  const { data, output } = await brief(folder([mail({ body })]), { answer });

  expect(data.action_items).toEqual(["Sign", "Book"]);
  expect(data.actions[1]).toMatchObject({ email_id: data.email_summaries[0].id });
  expect(data.counts.actions_dropped).toBe(2);
  expect(output.result).toContain("2 suggested actions were dropped");
});

test("the summary stays when the second answer is useless", async () => {
  const first = digest({ actions: [{ task: "Wire money", quote: "Wire the money" }] });
  const answer = (prompt) => (prompt.includes("not in the email") ? "Sorry" : first);
  const { data } = await brief(folder([mail()]), { answer });
  expect(data.counts).toEqual({ found: 1, summarised: 1, skipped: 0, actions_dropped: 1 });
});

test("a dated request that a small model overlooks is still an action", async () => {
  const body =
    "Hello. Please pay by 8 May 2099. Please note that we close by 5pm. Could you call by Friday?";
  const answer = () => digest({ actions: [{ task: "Call", quote: "call by Friday" }] });
  const abilities = { contextTokens: 8192, small: true };
  const { data } = await brief(folder([mail({ body })]), { answer, abilities });
  expect(data.action_items).toEqual(["Call", "Please pay by 8 May 2099."]);
});

test.each([
  ["The work is done. See https://example.com/?id=1", false],
  ["Is Monday good for you?", true],
])("a small model's needs-reply flag on %j is %s", async (body, expected) => {
  const options = {
    answer: () => digest({ needs_reply: true }),
    abilities: { contextTokens: 8192, small: true },
  };
  const { data } = await brief(folder([mail({ body })]), options);
  expect(data.email_summaries[0].needs_reply).toBe(expected);
});

test("actions are ordered by urgency", async () => {
  const bodies = ["Someday.", "Reply within 20 days.", "Urgent outage.", "Pay by today."];
  const answer = (prompt) => {
    const quote = bodies.find((body) => prompt.includes(body));
    const priority = quote.startsWith("Urgent") ? "high" : "low";
    return digest({ actions: [{ task: quote, quote }], priority });
  };
  const { data, output } = await brief(folder(bodies.map((body) => mail({ body }))), { answer });
  expect(data.action_items).toEqual(bodies.toReversed());
  expect(output.result.match(/Overdue/g)).toHaveLength(1);
});

test("one bad mail is listed, and the rest are summarised", async () => {
  const answer = (prompt) => (prompt.includes("Mail 1") ? { key_points: 7 } : digest());
  const { data, subjects } = await brief(folder(numbered(3)), { answer });
  expect(subjects).toEqual(["Mail 0", "Mail 2"]);
  expect(data.skipped).toMatchObject([{ subject: "Mail 1", excerpt: "Sign the form." }]);
});

test("with no valid analysis, the briefing is plain text and says so", async () => {
  const { output } = await brief(folder(numbered(2)), { answer: () => "No JSON here" });
  expect(output.structured_result).toBeNull();
  expect(output.result).toMatch(/^No mail could be analysed.*Mail 0.*Sign the form.*Mail 1/s);
});

test("a long mail is read in parts, which shrink until the model takes them", async () => {
  const body = `${"Filler sentence here. ".repeat(900)}\n\nReturn the keys.`;
  const answer = (prompt) => {
    if (prompt.length > 9000) throw new RunError("context_overflow", "Too long");
    const actions = prompt.includes("keys") ? [{ task: "Keys", quote: "Return the keys." }] : [];
    return digest({ actions });
  };
  const { data } = await brief(folder([mail({ body })]), { answer });
  expect(data.email_summaries).toMatchObject([
    { key_points: ["A point."], action_items: ["Keys"] },
  ]);
});

test("a model that answers nothing fails the run, which then resumes whole", async () => {
  let down = true;
  const engine = engineWith(
    modelThat(() => {
      if (down) throw new RunError("provider", "Out of order");
      return digest();
    }),
  );
  const run = await engine.run(briefing({ mailbox: folder(numbered(3)) }), {});
  expect(run.error.code).toBe("provider");

  down = false;
  expect((await engine.resume(run.id)).output.structured_result.total_count).toBe(3);
});

test("a bad first mail does not sink a run that resumes after an outage", async () => {
  let down = true;
  const engine = engineWith(
    modelThat((prompt) => {
      if (down) throw new RunError("provider", "Out of order");
      return prompt.includes("Oldest") ? "Nonsense" : digest();
    }),
  );
  const mailbox = folder([mail({ Subject: "Oldest", Date: daysAgo(3) }), mail()]);
  const { id } = await engine.run(briefing({ mailbox }), {});

  down = false;
  const { output } = await engine.resume(id);
  expect(output?.structured_result.counts).toMatchObject({ summarised: 1, skipped: 1 });
});

test("mail that could not be read is not called no mail", async () => {
  const { data } = await brief(folder([""]));
  expect(data.priority_assessment).toBe("Low: Summarised 0");
});

test("an interrupted briefing resumes and replays, without its mailbox or a second payment", async () => {
  const mailbox = folder(numbered(30));
  const stop = new AbortController();
  const model = modelThat((prompt) => {
    if (prompt.includes("Mail 20")) stop.abort();
    const quote = prompt.includes("not in the email") ? "Sign the form" : "Fill it in";
    return prompt.includes("Mail 3\n")
      ? "Nonsense"
      : digest({ actions: [{ task: "Sign", quote }] });
  });
  const engine = engineWith(model);
  const { id, status } = await engine.run(briefing({ mailbox }), {}, { signal: stop.signal });
  expect(status).toBe("cancelled");

  rmSync(mailbox, { recursive: true });
  const { output } = await engine.resume(id);
  expect(output.structured_result.counts).toMatchObject({ summarised: 29, skipped: 1 });
  expect(output.structured_result.actions).toHaveLength(29);
  expect(model.prompts.filter((prompt) => prompt.includes("Mail 0\n"))).toHaveLength(2);

  const elsewhere = briefing({ mailbox: "gone", timeZone: "Asia/Tokyo" });
  expect((await replay(elsewhere, await engine.export(id))).output).toEqual(output);
});

test("a spent budget stops the run, and is not taken for bad mail", async () => {
  const engine = engineWith(modelThat());
  const flow = briefing({ mailbox: folder(numbered(3)) });
  const run = await engine.run(flow, {}, { budget: { tokens: 100 } });
  expect(run.error.code).toBe("budget");

  const resumed = await engine.resume(run.id, { budget: { tokens: 100_000 } });
  expect(resumed.output.structured_result.total_count).toBe(3);
});

test("a quote that is only part of a number or word is not in the mail", async () => {
  const body = "Total 500.00 is due. Correction: -5.00 EUR. The refund is unpaid.";
  const quotes = ["Total 50", "5.00 EUR", "paid.", "Total 500.00"];
  const answer = () => digest({ actions: quotes.map((quote) => ({ task: "Pay", quote })) });
  const { data } = await brief(folder([mail({ body })]), { answer });
  expect(data.actions.map(({ quote }) => quote)).toEqual(["Total 500.00"]);
});

test("a small model's urgency needs a sign in the mail", async () => {
  const mails = ["The shelf is oak.", "The boiler leaks, so come today."].map((body, at) =>
    mail({ body, Date: daysAgo(2 - at) }),
  );
  const answer = () => digest({ priority: "high" });
  const { data } = await brief(folder(mails), { answer, abilities: { small: true } });
  expect(data.email_summaries.map(({ priority }) => priority)).toEqual(["medium", "high"]);
});
