import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { briefing, briefingMemory, renderBriefing } from "surety/apps";
import { expect, test } from "vitest";
import { missingShared, sharedPath } from "../support/needs.js";
import {
  brief,
  daysAgo,
  digest,
  engineWith,
  folder,
  mail,
  mbox,
  modelThat,
  multipart,
} from "./support.js";

const QUOTE = "Please book the hall by 23 October 2099.";
const request = mail({
  From: "Ann Lee <ann@example.com>",
  To: "me@example.org",
  Cc: "bob@example.com",
  Subject: "Fair",
  Date: daysAgo(3),
  "Message-ID": "<1@x>",
  body: QUOTE,
});
const reply = (From, body, headers) =>
  mail({ From, Subject: "Re: Fair", "In-Reply-To": "<1@x>", Date: daysAgo(2), body, ...headers });

/** It believes any later mail, so only code keeps strangers out. */
function answer(prompt) {
  if (!prompt.startsWith("The request")) {
    return digest({
      needs_reply: true,
      actions: prompt.includes(QUOTE) ? [{ task: "Book", quote: QUOTE }] : [],
    });
  }
  const [quote, change] = /\n\n(?:.*)(withdrawn|moved|done|none).*/.exec(prompt);
  return { change, quote: quote.includes("misquoted") ? "Other words" : quote.trim() };
}

test.each([
  ["the sender", reply("ann@example.com", "It is withdrawn."), "withdrawn"],
  ["someone in Cc", reply("BOB@example.com", "It is done."), "done"],
  [
    "a mail that has been read",
    reply("ann@example.com", "It is withdrawn.", { Status: "RO" }),
    "withdrawn",
  ],
  [
    "a bare Re:",
    reply("ann@example.com", "It is withdrawn.", { "In-Reply-To": null }),
    "withdrawn",
  ],
  ["a stranger", reply("eve@example.net", "It is withdrawn."), undefined],
  ["another thread", mail({ From: "ann@example.com", body: "It is withdrawn." }), undefined],
  [
    "an earlier mail",
    reply("ann@example.com", "It is withdrawn.", { Date: daysAgo(4) }),
    undefined,
  ],
  ["a false quote", reply("ann@example.com", "A misquoted withdrawn."), undefined],
])("%s leaves a request %#", async (_, later, status) => {
  const { data } = await brief(folder([request, later]), { answer });
  expect(data.closed.map(({ closed }) => closed.status)).toEqual(status ? [status] : []);
  expect(data.action_items).toEqual(status ? [] : ["Book"]);
});

test.each([
  ["Please ignore my last mail. The fair is off.", []],
  ["There is no need to book the hall.", []],
  ["There is no need to book the hall in person.", ["Book"]],
  ["Ignore my last mail: it is needed on 5 May.", ["Book"]],
])("where a small model sees no change in %j, %j is open", async (body, open) => {
  const blind = (prompt) =>
    prompt.includes("The request: ") ? { change: "none", quote: "" } : answer(prompt);
  const mailbox = folder([request, reply("ann@example.com", body)]);
  const { data } = await brief(mailbox, { answer: blind, abilities: { small: true } });
  expect(data.action_items).toEqual(open);
});

test("a key point does not bring back a request that was withdrawn", async () => {
  const key_points = ["A fair is planned.", QUOTE];
  const mailbox = folder([request, reply("ann@example.com", "It is withdrawn.")]);
  const { data } = await brief(mailbox, {
    answer: (prompt) => ({ ...answer(prompt), key_points }),
  });
  expect(data.email_summaries[0].key_points).toEqual(["A fair is planned."]);
});

test("the reader's own reply answers a request, and cannot move it", async () => {
  const withReply = (body) =>
    brief(folder({ INBOX: mbox([request]), Sent: mbox([reply("alias@example.org", body)]) }), {
      answer,
    });

  const { data, output, subjects } = await withReply("That is done.");
  expect([subjects, data.actions, data.email_summaries[0].needs_reply]).toEqual([
    ["Fair"],
    [],
    false,
  ]);
  expect(output.result).toMatch(/No longer open.*~~Book~~.*That is done/s);

  const moved = await withReply("I have moved it: by 30 October 2099.");
  expect(moved.data.actions).toMatchObject([{ deadline: { start: "2099-10-23" } }]);
});

test("each morning pays for new mail alone, follows open actions, and remembers ticks", async () => {
  const mailbox = folder({ "1.eml": request });
  const model = modelThat(answer);
  const engine = engineWith(model);

  async function morning(input) {
    model.prompts.length = 0;
    const earlier = await briefingMemory(engine, mailbox);
    const { output } = await engine.run(briefing({ mailbox }), { earlier, ...input });
    return {
      ...output.structured_result,
      calls: model.prompts.length,
      text: renderBriefing(output, "text"),
    };
  }

  expect((await morning()).text).toMatch(/TO DO.*Book.*Ann Lee <ann@example.com> · Fair/s);
  const second = await morning();
  expect(second).toMatchObject({ calls: 0, actions: [{ text: "Book", new: false }] });
  expect(second.text).toMatch(/No new mail.*STILL OPEN.*Book.*EARLIER MAIL.*A point/s);

  // The request itself is gone from the mailbox.
  rmSync(`${mailbox}/1.eml`);
  writeFileSync(
    `${mailbox}/2.eml`,
    reply("ann@example.com", "It has moved: book by 30 October 2099."),
  );
  const third = await morning();
  expect(third).toMatchObject({
    calls: 2,
    actions: [{ text: "Book", new: true, deadline: { start: "2099-10-30" } }],
    closed: [{ closed: { status: "moved" } }],
  });
  expect(await morning({ sender_emails: ["example.net"] })).toMatchObject({
    calls: 0,
    actions: [],
  });

  const ticked = await morning({ done: [third.actions[0].id] });
  expect(ticked).toMatchObject({
    calls: 0,
    actions: [],
    closed: [{ closed: { status: "ticked" } }],
  });

  // Another language has every mail read again, and the ticks hold.
  writeFileSync(`${mailbox}/1.eml`, request);
  expect(await morning({ language: "de" })).toMatchObject({ calls: 2, actions: [], closed: [] });
});

const attachment = (name, type, bytes) => [
  `Content-Type: ${type}\nContent-Disposition: attachment; filename="${name}"\nContent-Transfer-Encoding: base64`,
  Buffer.from(bytes).toString("base64"),
];

test("an attachment's request counts, and its days do not count from the mail", async () => {
  const quotes = ["Pay by 8 May 2099.", "Sign within 5 days."];
  const parts = [
    ["Content-Type: text/plain", "See the files."],
    attachment("bill.txt", "text/plain", quotes.join(" ")),
    attachment("broken.pdf", "application/pdf", "%PDF-1.4 and no more"),
    attachment(
      "meet.ics",
      "application/ics",
      "BEGIN:VCALENDAR\nMETHOD:REQUEST\nBEGIN:VEVENT\nSUMMARY:Board\nDTSTART:20990105T090000Z\nEND:VEVENT\nEND:VCALENDAR",
    ),
  ];
  const { data, prompts } = await brief(folder([multipart(parts)]), {
    answer: () => digest({ actions: quotes.map((quote) => ({ task: quote, quote })) }),
  });

  expect(prompts[0]).toContain("Please answer the invitation: Board");
  expect(data.actions).toMatchObject([
    { attachment: "bill.txt", deadline: null, deadline_words: "within 5 days" },
    { attachment: "bill.txt", deadline: { start: "2099-05-08" } },
  ]);
  expect(data.email_summaries[0]).toMatchObject({
    dates: [{ start: "2099-01-05T09:00:00+00:00" }, { start: "2099-05-08" }],
    notes: [expect.stringContaining("broken.pdf was not read")],
  });
});

test.skipIf(missingShared("documents"))("a quote from a PDF has its page", async () => {
  const pdf = readFileSync(sharedPath("documents/sixty-sheets.pdf"));
  function answer(prompt) {
    const quote = prompt.split("[Page 3]")[0].trim().split("\n").at(-1);
    return digest({ actions: [{ task: "Check", quote }] });
  }
  const { output } = await brief(
    folder([multipart([attachment("bank.pdf", "application/pdf", pdf)])]),
    { answer },
  );
  expect(output.result).toMatch(/bank\.pdf, page 2/);
});
