import { readFileSync } from "node:fs";
import { workflow } from "surety";
import { batch } from "surety/batch";
import { scripted } from "surety/testing";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { at as drawn, drawnPdf, HEIGHT, WIDTH } from "../documents/pdf-file.js";
import { linesOf, place, table } from "../review/support.js";
import { server } from "../server/support.js";
import { surety } from "../support/cli.js";
import { modelServer } from "../support/model-server.js";
import { missing } from "../support/needs.js";
import { executablePath } from "./browser.js";
import { PATIENT, useBrowser } from "./open.js";

const INTENTS = [
  ...Array.from({ length: 74 }, (_, at) => `topic_${at}`),
  "card_arrival",
  "lost_card",
  "refund",
];

/** The command, once it has printed its address. */
async function serving(args, options) {
  const command = surety(args, options);
  onTestFinished(() => void command.child.kill("SIGKILL"));
  await vi.waitFor(
    () => expect(command.output.stdout, command.output.stderr).toContain("http"),
    PATIENT,
  );
  const stop = (signal) => command.child.kill(signal) && command;
  return { url: command.output.stdout.trim(), stop };
}

describe.skipIf(missing("Chromium", executablePath !== undefined))(
  "the review screen",
  { timeout: 180_000 },
  () => {
    const open = useBrowser();

    test("messages are labelled by keyboard, through a lost reply, a kill and a reload", async () => {
      const texts = Array.from({ length: 6 }, (_, at) => `I lost my card <b>${at}</b>`);
      const schema = {
        type: "object",
        properties: { intent: { enum: INTENTS } },
        required: ["intent"],
      };
      const { folder, at } = place({
        "in.csv": table(texts),
        "intent.json": JSON.stringify(schema),
      });
      const model = await modelServer(() => '{"intent":"refund"}');
      const args = [
        "label",
        "Which intent? {text}",
        "-s",
        "intent.json",
        "--each",
        "in.csv",
        "--by",
        "Ana",
        "-m",
        "openai/mock",
        "--port",
      ];
      const first = await serving([...args, "0"], { cwd: folder, env: model.env });
      const { page, sees, button, isAccessible } = await open(first.url);

      const text = () => page.locator(".review-paper").textContent();
      const labels = () =>
        Object.fromEntries(
          linesOf(at("labels.jsonl")).map(({ input, expected }) => [input.text, expected.intent]),
        );
      const wanted = {};
      async function label(intent, ...keys) {
        const seen = await text();
        wanted[seen] = intent;
        for (const key of keys) await page.keyboard.press(key);
        await expect.poll(text, PATIENT).not.toBe(seen);
        return seen;
      }

      await sees("120 more labels until a 5% ceiling");
      await page.getByRole("option", { selected: true, name: "refund" }).waitFor();
      expect((await page.locator(".choice-name").allTextContents()).slice(0, 2)).toEqual([
        "refund",
        "lost_card",
      ]);
      await isAccessible();
      await label("refund", "Enter");

      const undone = await label("lost_card", "2", "Enter");
      await page.keyboard.press("Alt+z");
      await expect.poll(text, PATIENT).toBe(undone);
      await label("card_arrival", "a", "r", "r", "Enter");

      // The server stores this one, and its reply never comes.
      await expect.poll(labels, PATIENT).toEqual(wanted);
      await page.route("**/decision", (route) => route.fetch().then(() => route.abort()), {
        times: 1,
      });
      const clicked = await text();
      wanted[clicked] = "lost_card";
      await page.getByRole("option", { name: "lost_card" }).dblclick();
      await expect.poll(labels, PATIENT).toEqual(wanted);
      await expect.poll(() => page.evaluate(() => localStorage.length), PATIENT).toBe(0);

      await page.keyboard.press("Alt+h");
      await sees("The suggestion is hidden");
      await page.keyboard.press("Enter");
      await sees("Choose one.");
      expect(await page.locator(".choice-name").first().textContent()).toBe("topic_0");

      // This one is made while no server is there, and the page is loaded anew before it is sent.
      await first.stop("SIGKILL");
      await page.route("**/decision", (route) => route.abort());
      wanted[await text()] = "topic_2";
      for (const key of ["3", "Enter"]) await page.keyboard.press(key);
      await sees("cannot be reached");
      const second = await serving([...args, new URL(first.url).port], {
        cwd: folder,
        env: model.env,
      });
      page.on("dialog", (dialog) => dialog.accept());
      await page.reload();
      await page.unroute("**/decision");
      await expect.poll(labels, PATIENT).toEqual(wanted);

      const skipped = await label("topic_0", "Alt+s");
      wanted[await text()] = "topic_0";
      for (const key of ["1", "Enter"]) await page.keyboard.press(key);
      await button("Go back to the 1 skipped row").click();
      expect(await text()).toBe(skipped);
      for (const key of ["1", "Enter"]) await page.keyboard.press(key);
      await sees("All 6 rows are labelled");

      expect((await fetch(`${second.url}api/runs`)).status).toBe(403);
      expect(await second.stop("SIGINT")).toMatchObject({
        code: 0,
        stderr: expect.stringContaining("6 of 6 rows labelled"),
      });
      expect(labels()).toEqual(wanted);
      expect(linesOf(at("labels.jsonl")).map(({ by }) => by)).toEqual(Array(6).fill("Ana"));
      expect(model.requests).toHaveLength(6);
    });

    test("a policy's likeliest choices are on top of a short list", async () => {
      const { folder, store, engine } = place({});
      const output = z.enum(["travel", "office", "catering"]);
      const line = {
        status: "review",
        suggestion: { account: "catering" },
        choices: { account: ["catering", "office"] },
      };
      const inBatch = { line: (own) => own, output: z.object({ account: output }) };
      await batch({ ...workflow({ name: "booker", run: () => line }), inBatch }, ["Lunch"]).run(
        engine,
        { id: "june" },
      );

      const { url } = await serving(["review", "june", "--store", store, "--port", "0"], {
        cwd: folder,
      });
      const { page } = await open(url);
      const names = () => page.locator(".choice-name").allTextContents();
      await expect.poll(names, PATIENT).toEqual(["catering", "office", "travel"]);
    });

    test("a correction meets the refinements of the module that the batch was asked with", async () => {
      const { folder, at } = place({
        "in.csv": table(["Twelve boxes"]),
        "order.ts": `import { z } from "zod";
          export const Order = z.object({ boxes: z.int().refine((n) => n % 6 === 0, "Boxes come in sixes.") });`,
      });
      const { env } = await modelServer(() => '{"boxes":7}');
      const flags = "-s order.ts:Order --each in.csv -o out.jsonl --id june -m openai/mock";
      await surety(["ask", "{text}", ...flags.split(" ")], { cwd: folder, env });

      const { url } = await serving(["review", "june", "--port", "0", "--by", "Ana"], {
        cwd: folder,
      });
      const { page, sees } = await open(url);
      await page.getByLabel("Boxes", { exact: true }).fill("11");
      await page.keyboard.press("Enter");
      await sees("Boxes come in sixes.");
      await page.getByLabel("Boxes", { exact: true }).fill("12");
      await page.keyboard.press("Enter");
      await expect.poll(() => linesOf(at("out.jsonl"))[0].output, PATIENT).toEqual({ boxes: 12 });
    });

    test("documents are reviewed under serve, and nothing in one runs or loads", async () => {
      const words = [
        [60, 80, "Larkfield Timber"],
        [60, 140, "Oak"],
        [400, 140, "1.200,00"],
        [60, 170, "Oil"],
        [400, 170, "49,50"],
      ];
      const pages = [
        words.map((word) => drawn(...word, 14)).join(""),
        drawn(60, 700, "Total", 14) + drawn(400, 700, "1.249,50", 14),
      ];
      const html =
        '<script>document.title="ran"</script><img src="/seen.png" onerror="document.title=1">' +
        '<link rel="stylesheet" href="/seen.css"><p style="color:#036;background:url(/seen.png);position:fixed" onclick="document.title=2">Quillmoor wants 30.00. <a href="/seen">Pay</a> &lt;img src=/seen&gt;</p>';
      const { at, store, engine } = place({
        "inbox/a.pdf": drawnPdf(pages),
        "inbox/b.eml": `From: shop@example.com\r\nSubject: <b>Bill</b>\r\nContent-Type: text/html\r\n\r\n${html}`,
        "inbox/c.xlsx": readFileSync(new URL("../documents/cases/sheets.xlsx", import.meta.url)),
        "inbox/d.pdf": "%PDF-1.4 cut short",
      });
      const output = z.object({
        lines: z.array(z.object({ what: z.string(), amount: z.number() })),
        total: z.number(),
        seller: z.string(),
      });
      const lines = [
        { what: "Oak", amount: 1200 },
        { what: "Oil", amount: 49.5 },
      ];
      const model = scripted([
        { lines, total: 1249.5, seller: "Acme" },
        { lines: [], total: 0, seller: "Acme" },
        { lines: [{ what: "Oak shelving", amount: 193.41 }], total: 193.41, seller: "Acme" },
      ]);
      const target = { prompt: "Read this bill", output, checks: ["the lines sum to the total"] };
      await batch(target, at("inbox"), {
        out: at("bills.jsonl"),
        evidence: true,
        concurrency: 1,
      }).run(engine, { id: "bills", model });

      const api = await server({ store, token: "full", review: { token: "less" } });
      const { page, sees, button, isAccessible } = await open(api.url, {
        viewport: { width: 1366, height: 768 },
      });
      const asked = [];
      page.on("request", (request) => asked.push(request.url()));
      for (const [name, typed] of [
        ["Token", "less"],
        ["Your name", "Bo"],
      ]) {
        await page.getByRole("textbox", { name }).fill(typed);
        await page.keyboard.press("Enter");
        if (name === "Token") await page.getByRole("link", { name: "4 to review" }).click();
      }
      const field = (name) => page.getByLabel(name, { exact: true });

      // The made-up value comes first, and a drag over the page replaces it.
      await sees("Not in the source");
      expect(await page.evaluate(() => document.activeElement.dataset.path)).toBe("seller");
      const { x, y, width, height } = await page.getByAltText("Page 1").boundingBox();
      await page.mouse.move(x + (62 / WIDTH) * width, y + (75 / HEIGHT) * height);
      await page.mouse.down();
      await page.mouse.move(x + (150 / WIDTH) * width, y + (75 / HEIGHT) * height);
      await page.mouse.up();
      expect(await field("Seller").inputValue()).toBe("Larkfield Timber");

      await field("Total").focus();
      const mark = await page.locator("mark.is-active").boundingBox();
      const second = await page.getByAltText("Page 2").boundingBox();
      expect((mark.y + mark.height / 2 - second.y) / second.height).toBeCloseTo(695 / HEIGHT, 1);
      expect(mark.y).toBeLessThan(768);

      await field("Amount, row 1").fill("1,200");
      await page.keyboard.press("Enter");
      await sees("Row 1, Amount: Which do you mean?");
      await isAccessible();
      await button("1200").click();
      await button("Remove row 2").click();
      await page.keyboard.press("Enter");
      await button("Accept anyway").waitFor();
      await button("Add a row").click();
      await page.keyboard.type("Oil");
      await page.keyboard.press("Tab");
      await page.keyboard.type("49,50\n");

      await sees("<b>Bill</b>");
      await page.setViewportSize({ width: 820, height: 1100 });
      await field("Seller").focus();
      await page.locator(".review-original p").dblclick({ position: { x: 20, y: 10 } });
      await field("Total").fill("30");
      await button("Accept anyway").waitFor();
      expect(await page.locator(".review-source :is(a, img, script, link, iframe)").count()).toBe(
        0,
      );
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(820);
      expect(await page.locator(".review-original p").getAttribute("style")).toBe(
        "color: rgb(0, 51, 102);",
      );
      expect(await page.locator("mark.is-active").textContent()).toBe("30.00");
      await page.keyboard.press("Control+Enter");

      await sees("Sheet: Northern depot");
      await field("Amount, row 1").focus();
      expect(await page.locator("tr:has(mark.is-active) td").allTextContents()).toEqual([
        "5",
        "Oak shelving",
        "SKU-75580",
        "193.41",
        "",
      ]);
      await page.keyboard.press("Alt+s");
      await sees("This row has no answer.");
      await field("Total").fill("0");
      await field("Seller").fill("Unknown");
      await page.keyboard.press("Enter");
      await sees("No more rows for you");

      expect(await page.title()).toBe("Review bills.jsonl · Surety");
      await page.close();
      await api.handler.close();
      expect(
        linesOf(at("bills.jsonl")).map(({ status, by, output }) => status && [status, by, output]),
      ).toEqual([
        ["reviewed", "Bo", { lines, total: 1249.5, seller: "Larkfield Timber" }],
        ["reviewed", "Bo", { lines: [], total: 30, seller: "Quillmoor" }],
        undefined,
        ["reviewed", "Bo", { lines: [], total: 0, seller: "Unknown" }],
      ]);
      // No model can be given the damaged one, so it would only break the labels.
      expect(linesOf(at("bills.labels.jsonl")).map(({ input }) => input.file)).toEqual([
        "inbox/a.pdf",
        "inbox/b.eml",
      ]);
      expect(asked.filter((url) => url.includes("seen"))).toEqual([]);
    });
  },
);
