import { parseHTML } from "linkedom";
import { describe, expect, test } from "vitest";
import { briefingHtml } from "#internal/apps/briefing/render/html.js";
import { briefingText } from "#internal/apps/briefing/render/terminal.js";
import { brief, digest, folder, mail } from "./support.js";

const markup = "<img src=x> ![p](https://example.com/p.png) \u001b[2J\n# Heading";
const encoded = `=?utf-8?b?${Buffer.from(markup).toString("base64")}?=`;
const valid = digest({ key_points: [markup], actions: [{ task: markup, quote: "<img src=x>" }] });

describe.each([
  ["a briefing", (prompt) => (prompt.includes("Second") ? markup : valid)],
  ["the fallback", () => markup],
])("mail text stays text in %s", (_, answer) => {
  const output = async () => {
    const mails = ["First", "Second"].map((word) =>
      mail({ Subject: encoded, From: encoded, body: `${word} ${markup}` }),
    );
    return (await brief(folder(mails), { answer })).output;
  };

  test("in HTML", async () => {
    const { document } = parseHTML(briefingHtml(await output()));
    expect(document.querySelector("main").textContent).toContain("<img src=x>");
    expect([...document.querySelectorAll("img, script, link, [src], a[href^=http]")]).toEqual([]);
  });

  test("in Markdown", async () => {
    const { result } = await output();
    expect(result).toContain("img src=x");
    expect(result.replaceAll(/^ {4}.*/gm, "")).not.toMatch(/(?<!\\)<img|!\[|^[ >-]*# Heading/m);
  });

  test("in the terminal", async () => {
    const text = briefingText(await output(), { columns: 80, paint: (_, plain) => plain });
    expect(text).toContain("\\u001b[2J");
    expect(text).not.toContain("\u001b");
  });
});
