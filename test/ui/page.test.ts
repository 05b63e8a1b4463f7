import { readFileSync } from "node:fs";
import { workflow } from "surety";
import { scripted } from "surety/testing";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { digest, folder, mail, modelThat } from "../briefing/support.js";
import { BRIEF, copying as replies, shelf } from "../research/support.js";
import { centModel, double, gated, listen, review, server, spender } from "../server/support.js";
import { project } from "../support/cli.js";
import { modelServer } from "../support/model-server.js";
import { missing } from "../support/needs.js";
import { executablePath } from "./browser.js";
import { MARKUP, PATIENT, useBrowser } from "./open.js";

describe.skipIf(missing("Chromium", executablePath !== undefined))(
  "the page",
  { timeout: 180_000 },
  () => {
    const open = useBrowser();

    test("a run is started from its form, and each attempt can be read", async () => {
      const input = z.object({
        topic: z.string().min(3),
        depth: z.enum(["light", "deep"]).default("light"),
        words: z.int().optional(),
        urgent: z.boolean(),
        tags: z.array(z.string()),
        lines: z.array(z.object({ price: z.number() })),
        extra: z.record(z.string(), z.number()).optional(),
      });
      const output = z.object({ score: z.int().max(5), note: z.string() });
      const rate = workflow({
        name: "rate",
        input,
        run: (ctx, { topic }) => ctx.ask({ name: "judge", prompt: `Rate ${topic}`, output }),
      });
      const second = `{"score": 4, "note": ${JSON.stringify(MARKUP)},}`;
      const model = scripted(['{"score": 9, "note": ""}', second]);
      const api = await server({ runnables: [rate], model });
      const { page, button, link, sees, hasStatus } = await open(api.url);

      await link("Start the first run").click();
      await page.getByLabel("Topic").fill("x");
      await page.getByLabel("Depth").selectOption("Deep");
      await page.getByLabel("No", { exact: true }).check();
      await page.getByLabel("Tags").fill("one\n\n two \n");
      await page.getByLabel("Extra").fill('{"a": 1}');
      for (const price of ["1.5", "2.05"]) {
        await button("Add to Lines").click();
        await page.getByLabel("Price").last().pressSequentially(price);
      }
      await button("Remove Item 1").click();
      await page.getByLabel("Tokens").fill("50000");
      await button("Start run").click();

      await page.locator('[aria-invalid="true"]').fill(MARKUP);
      await page.keyboard.press("Control+Enter");
      await hasStatus("Completed");
      await sees("of 50,000");

      await page.getByRole("tree").press("ArrowDown");
      await sees("Raw reply");
      await page.reload();
      await sees("Raw reply");
      const shown = await page.getByRole("region", { name: "Step", exact: true }).textContent();
      for (const text of [`Rate ${MARKUP}`, '{"score": 9', "Rejectedscore", second, "Repaired"]) {
        expect(shown).toContain(text);
      }
      expect(await page.locator("main img, main b").count()).toBe(0);

      const [download] = await Promise.all([
        page.waitForEvent("download"),
        button("Export").click(),
      ]);
      expect(readFileSync(await download.path(), "utf8")).toContain("run.ended");

      await link("Run again").click();
      await expect.poll(() => page.getByLabel("Topic").inputValue(), PATIENT).toBe(MARKUP);
      await button("JSON").click();
      expect(JSON.parse(await page.getByLabel("Input").inputValue())).toEqual({
        topic: MARKUP,
        depth: "deep",
        urgent: false,
        tags: ["one", "two"],
        lines: [{ price: 2.05 }],
        extra: { a: 1 },
      });

      await link("Stats").click();
      await sees("100% re-asked");
      await link("API").click();
      await sees("/api/runs/{id}/events");
    });

    test("on a phone, behind a token and a path, runs are answered, resumed and deleted", async () => {
      const options = { token: "s3cret", basePath: "/agents", model: centModel() };
      const api = await server({ runnables: [review, spender], ...options });
      await api.finish("review", MARKUP, { id: "asks" });
      await api.finish("spender", 3, { id: "poor", budget: { usd: 0.02 } });
      const phone = { viewport: { width: 360, height: 740 }, colorScheme: "dark" };
      const { page, button, link, sees, hasStatus } = await open(api.url, phone);
      const width = () => page.evaluate(() => document.documentElement.scrollWidth);

      for (const token of ["wrong", "s3cret"]) {
        await page.getByLabel("Token").fill(token);
        await button("Sign in").click();
        await sees(token === "wrong" ? "The token is wrong" : "poor");
      }
      expect(await width()).toBe(360);

      await link("Waiting").click();
      await link("spender poor").waitFor({ state: "detached" });
      await link("review asks").click();
      await page.getByLabel("Yes").check();
      expect(await width()).toBe(360);
      await button("Send answer").click();
      await hasStatus("Completed");
      expect((await api.stopped("asks")).output).toEqual({ approved: true });

      await page.goto(`${api.url}#/runs/poor`);
      await sees("Stopped by its budget");
      await button("Resume").click();
      await hasStatus("Completed");
      await sees("$0.03 of $0.04");

      await button("Delete").click();
      await button("Delete run").click();
      await link("review asks").waitFor();
      await page.goto(`${api.url}#/runs/poor`);
      await sees("There is no such run");
    });

    test("a live run is followed through a cancel and a restart of the server", async () => {
      const { runnable, open: letThrough } = gated();
      const options = { runnables: [runnable], store: `sqlite:${project()}/runs.db` };
      const api = await server(options);
      await api.start("gated", null, { id: "r" });
      const { page, button, sees, hasStatus } = await open(`${api.url}/#/runs/r`);
      const step = (name) =>
        page.getByRole("treeitem", { name: new RegExp(name.replace(",", ".*,")) }).waitFor();

      await step("held, running");
      await button("Cancel run").click();
      await hasStatus("Cancelled");
      await button("Resume").click();
      await step("held, running");

      api.stop();
      await api.handler.close({ drainSeconds: 0 });
      await sees("Trying again");

      letThrough();
      await server(options, Number(new URL(api.url).port));
      await hasStatus("Completed");
      await step("held, completed");
      expect(await page.getByRole("treeitem").count()).toBe(3);
    });

    test("a long run draws only the rows in view, and all can be reached", async () => {
      const api = await server({ runnables: [double] });
      const { id } = await api.finish("double", { numbers: [...Array(1100).keys()] });
      const { page, sees } = await open(`${api.url}/#/runs/${id}`);

      await sees("1,101 of 1,101");
      expect(await page.getByRole("treeitem").count()).toBeLessThan(100);
      await page.getByRole("tree").press("End");
      await page.getByRole("treeitem", { name: "[1099] twice", selected: true }).waitFor();
      await sees("2198");

      await page.getByLabel("Find a step").fill("[700]");
      await expect.poll(() => page.getByRole("treeitem").count(), PATIENT).toBe(3);
    });

    test("the timeline shows a retry, names a keyed item, and leaves out readings", async () => {
      const run = async (ctx) => {
        await ctx.usage();
        const ask = (ctx, prompt) => ctx.ask({ prompt });
        await ctx.map("each", ["High tide"], ask, { key: (text) => text });
      };
      const busy = { status: 429, headers: { "retry-after": "0" } };
      const { env } = await modelServer((_, index) => (index === 0 ? busy : "ok"));
      for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
      onTestFinished(() => vi.unstubAllEnvs());

      const runnables = [workflow({ name: "tides", run })];
      const api = await server({ runnables, model: "openai/mock" });
      const { id } = await api.finish("tides");
      const { page, sees } = await open(`${api.url}/#/runs/${id}`);

      await sees("2 of 2");
      await page.getByRole("tree").waitFor();
      const rows = await page.getByRole("treeitem").all();
      const names = await Promise.all(rows.map((row) => row.getAttribute("aria-label")));
      expect(names.map((name) => name.replace(/ [\d.]+ m?s/, ""))).toEqual([
        "tides, completed",
        "each, completed",
        "[High tide] ask retried, completed",
      ]);
    });

    test("the briefing and the article are shown as documents", async () => {
      const mailbox = folder([mail({ Subject: MARKUP, body: "Please answer." })]);
      const research = { sources: [], workers: [shelf()] };
      const actions = [{ task: "Answer", quote: "Please answer." }];
      const model = scripted({ ...replies, "*": () => digest({ actions }) });
      const api = await server({ briefing: { mailbox }, research, model });
      await api.finish("briefing", {}, { id: "mail" });
      const { output } = await api.finish("research", BRIEF, { id: "article" });

      const { page, link } = await open(`${api.url}/#/runs/mail`);
      const frame = page.frameLocator("iframe");
      await frame.getByText(MARKUP).first().waitFor();
      expect(await frame.locator("img").count()).toBe(0);

      const ticked = async () => (await api.get("/api/briefings/mail/ticks")).body.ticked;
      await frame.getByLabel("Answer").check();
      await expect.poll(ticked, PATIENT).toHaveLength(1);
      await page.reload();
      await frame.getByRole("checkbox", { checked: true }).uncheck();
      await expect.poll(ticked, PATIENT).toEqual([]);

      await page.goto(`${api.url}/#/runs/article`);
      await frame.getByRole("heading", { name: output.article.title, level: 1 }).waitFor();
      await page.getByRole("button", { name: "Switch between light and dark" }).click();
      const paper = () =>
        frame.locator("body").evaluate((body) => getComputedStyle(body).backgroundColor);
      await expect.poll(paper, PATIENT).toBe("rgb(21, 23, 27)");
      await link("Steps").click();
      await page.getByRole("tree").waitFor();

      await page.goto(`${api.url}/#/new/research`);
      await page.getByLabel("Topic").waitFor();
      const inView = await page.locator("form label:visible").allTextContents();
      expect(inView).toEqual(["Topic", "Kind of text", "Words", "Dollars", "Tokens", "Seconds"]);
      expect(await page.getByLabel("Dollars", { exact: true }).getAttribute("placeholder")).toBe(
        "5",
      );
    });

    test("a page of another origin can start nothing and read nothing", async () => {
      const briefing = { mailbox: folder([mail()]) };
      const api = await server({ runnables: [double], briefing, model: modelThat() });
      const html = { headers: { "content-type": "text/html" } };
      const other = await listen(() => new Response("<title>Another site</title>", html));
      const { page } = await open(other.url, { foreign: true });

      const outcomes = await page.evaluate(async (url) => {
        const body = JSON.stringify({ runnable: "double", input: { numbers: [] } });
        const stream = `${url}/api/flows/gmail-read/stream?sender_emails=team@example.com`;
        const image = Object.assign(new Image(), { referrerPolicy: "no-referrer", src: stream });
        const tries = await Promise.allSettled([
          fetch(`${url}/api/runs`),
          fetch(`${url}/api/runs`, { method: "POST", mode: "no-cors", body }),
          fetch(stream),
          image.decode(),
        ]);
        return tries.map(({ status }) => status);
      }, api.url);

      expect(new Set(outcomes)).toEqual(new Set(["rejected"]));
      expect((await api.get("/api/runs")).body.runs).toEqual([]);
    });
  },
);
