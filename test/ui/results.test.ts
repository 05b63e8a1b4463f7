import { readFileSync } from "node:fs";
import { createEngine, workflow } from "surety";
import { evaluate } from "surety/accuracy";
import { batch } from "surety/batch";
import { readSheets } from "surety/documents";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import {
  certify,
  fakeModel,
  labelsOf,
  question,
  rightFor,
  sureOf,
  textOf,
  wrongFor,
} from "../certify/support.js";
import { centModel, server } from "../server/support.js";
import { project } from "../support/cli.js";
import { missing } from "../support/needs.js";
import { executablePath } from "./browser.js";
import { MARKUP, PATIENT, useBrowser } from "./open.js";

const TABLET = { viewport: { width: 768, height: 1024 } };

/** Drops files on the page, as a person does from a folder. */
function drop(page, files) {
  return page.evaluate((files) => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
    dispatchEvent(new DragEvent("drop", { dataTransfer, cancelable: true }));
  }, Object.entries(files));
}

const firstCells = (table) => () => table.locator("tbody td:first-child").allTextContents();
const pageWidth = (page) => page.evaluate(() => document.documentElement.scrollWidth);

describe.skipIf(missing("Chromium", executablePath !== undefined))(
  "results on the page",
  { timeout: 180_000 },
  () => {
    const open = useBrowser();

    test("a batch's rows are filtered, searched and opened", async () => {
      async function run(ctx, { text }) {
        if (text.endsWith("00")) throw new Error(`No ${MARKUP}`);
        if (text.endsWith(" 216")) ctx.note({ warning: "Page 2 was not read." });
        return { length: text.length };
      }
      const engine = createEngine();
      const items = Array.from({ length: 300 }, (_, at) => ({ text: textOf(at) }));
      await batch(workflow({ name: "measure", run }), items).run(engine, { id: "b" });
      const api = await server({ engine });
      const { page, link, sees, isAccessible } = await open(`${api.url}/#/runs/b`, TABLET);
      const numbers = firstCells(page.getByRole("table"));

      await link("Last page").click();
      await sees("251–300 of 300");
      await link("Failed 2").click();
      await expect.poll(numbers, PATIENT).toEqual(["101", "201"]);
      await sees(`No ${MARKUP}`);
      expect(await page.locator("main img, main b").count()).toBe(0);
      expect(await pageWidth(page)).toBe(768);
      await isAccessible();

      await link("With warnings 1").click();
      await expect.poll(numbers, PATIENT).toEqual(["217"]);
      await link("All 300").click();
      await page.getByRole("searchbox").fill("217");
      await expect.poll(numbers, PATIENT).toEqual(["217", "218"]);
      await link("Row 217").click();
      await page.getByRole("dialog").getByText("Page 2 was not read.").waitFor();
      await link("Show its steps").click();
      await page.getByRole("treeitem", { name: "measure", selected: true }).waitFor();
      await page.getByRole("region", { name: "Step", exact: true }).getByText("Page 2").waitFor();
    });

    test("with no terminal, a sheet is dropped, tried, run and downloaded", async () => {
      const greet = workflow({
        name: "greet",
        input: z.object({ name: z.string(), age: z.int() }),
        run: async (ctx, { name }) => ({
          reply: await ctx.ask({ prompt: name, maxOutputTokens: 10 }),
        }),
      });
      const api = await server({ runnables: [greet], model: centModel(), token: "t" });
      const { page, button, sees, hasStatus, isAccessible } = await open(`${api.url}/#/new`);
      await page.getByLabel("Token").fill("t");
      await button("Sign in").click();

      await sees("needs the columns name, age");
      await drop(page, { "wrong.csv": "city\nOslo\n" });
      await page
        .getByRole("alert")
        .getByText(/^(?!.*surety-).*wrong.csv/)
        .waitFor();
      await button("Remove wrong.csv").click();

      const lines = Array.from({ length: 8 }, (_, at) => `Person ${at};${at === 7 ? "old" : at}`);
      const buffer = Buffer.from(["Name;Age", ...lines].join("\r\n"));
      await page
        .locator("[type=file]")
        .setInputFiles({ name: "people.csv", mimeType: "text/csv", buffer });
      await sees("Row 9 of people.csv does not fit");
      await sees("7 rows");
      await isAccessible();

      await button("Try the first 5").click();
      await sees("This was a trial on 5 of 8");
      await page.getByRole("region", { name: "Estimate" }).getByText("$0.02").waitFor();
      await button("Run the rest").click();
      await sees("Some rows failed");
      await hasStatus("Failed");

      const [download] = await Promise.all([
        page.waitForEvent("download"),
        button("Download workbook").click(),
      ]);
      const [sheet] = await readSheets({
        data: readFileSync(await download.path()),
        name: download.suggestedFilename(),
      });
      expect(sheet.rows).toHaveLength(9);
      expect(sheet.rows[7].cells.slice(1, 4)).toEqual(["Person 6", "6", "ok"]);
      expect((await api.get("/api/runs")).body.runs).toMatchObject([{ usage: { calls: 7 } }]);
    });

    test("each figure of an evaluation opens its rows, and a label is corrected there", async () => {
      const rows = labelsOf(40).map(
        ({ input, expected }, at) => `${input.text},${at === 7 ? wrongFor(7) : expected.colour}`,
      );
      const path = `${project({ "labels.csv": ["text,colour", ...rows, ""].join("\n") })}/labels.csv`;
      const small = fakeModel("small", 1, (number) => [
        (number % 4 === 0 ? wrongFor : rightFor)(number),
      ]);
      const large = fakeModel("large", 50, (number) => [
        (number === 1 ? wrongFor : rightFor)(number),
      ]);
      const engine = createEngine();
      const { run } = await evaluate(question, path, { engine, models: [small, large] });

      const api = await server({ engine });
      const { page, button, link, sees, isAccessible } = await open(
        `${api.url}/#/accuracy`,
        TABLET,
      );
      const panel = (name) => page.getByRole("region", { name, exact: true });
      const lines = firstCells(panel("Rows"));
      await link("labels.csv").click();
      await panel("Fields").getByRole("row", { name: "colour 72.5% 57–84%" }).waitFor();

      await link("4: red taken for green").click();
      await expect.poll(lines, PATIENT).toEqual(["2", "14", "26", "38"]);
      await link("See them side by side").click();
      await panel("Fields")
        .getByRole("row", { name: /Whole row 95%.*72.5%.*Better/ })
        .waitFor();
      await link("1 worse in colour").click();
      await expect.poll(lines, PATIENT).toEqual(["3"]);
      expect(await pageWidth(page)).toBe(768);
      await isAccessible();

      await panel("Accuracy against cost").getByText("fake/large", { exact: true }).click();
      await expect.poll(lines, PATIENT).toEqual(["3", "9"]);
      await link("Line 9").click();
      await button("Fill in the model's answer").click();
      await button("Save label").click();
      await sees("1 label changed since");
      await panel("Rows").getByText("Corrected").waitFor();
      expect(readFileSync(path, "utf8").split("\n").slice(1, -1)).toEqual(
        rows.with(7, `${textOf(7)},${rightFor(7)}`),
      );

      const { label } = (await api.get(`/api/evaluations/${run}/rows?from=7`)).body.rows[0];
      const correct = async (colour, was) =>
        (
          await api.post(`/api/evaluations/${run}/labels`, {
            key: label.key,
            expected: { colour },
            was,
          })
        ).status;
      expect([await correct("red", label.expected), await correct("pink")]).toEqual([409, 400]);

      const again = await evaluate(question, path, { engine, models: [large] });
      const compared = await api.get(`/api/evaluations/${again.run}/comparison?against=${run}`);
      expect(compared.body).toMatchObject({ rows: 39, better: 10, worse: 1 });
    });

    test("a certificate shows its promise, its curve and each stage's share", async () => {
      const small = fakeModel(
        "small",
        5,
        sureOf((number) => number % 10 < 6),
      );
      const large = fakeModel(
        "large",
        50,
        sureOf((number) => number % 10 !== 8),
      );
      const options = { models: [small, large], maxError: 0.0504, examples: false };
      const { policy, stages } = await certify(question, labelsOf(120), options);
      const api = await server({ runnables: [policy] });
      const { page, button, link, sees, isAccessible } = await open(`${api.url}/#/new`);

      await link("See its certificate").click();
      await sees("At most 5.04% of accepted rows are wrong");
      const taken = await page
        .getByRole("row", { name: "fake/small" })
        .getByRole("cell")
        .nth(1)
        .textContent();
      expect(Number.parseFloat(taken)).toBeCloseTo(stages[0].accepted * 100, 0);
      const shares = new Set(policy.certificate.curve.map(({ accepted }) => accepted));
      expect(await page.locator(".plot .spot").count()).toBe(shares.size);
      await isAccessible();

      await link("New run").click();
      await sees("Drop files");
      await drop(page, { "new.csv": ["text", ...[500, 508].map(textOf)].join("\n") });
      await sees("By the size of the input");
      await button("Start batch").click();
      await link("Review 1 row").waitFor();
      await link("Certificate").click();
      await sees("Rows accepted against error");
    });
  },
);
