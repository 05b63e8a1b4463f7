import { readFileSync } from "node:fs";
import { join } from "node:path";
import AdmZip from "adm-zip";
import { RunError, workflow } from "surety";
import { batch, readRows } from "surety/batch";
import { readSheets } from "surety/documents";
import { expect, test } from "vitest";
import writeExcelFile from "write-excel-file/node";
import { z } from "zod";
import { project } from "../support/cli.js";
import { testEngine } from "../support/scenes.js";
import { notesOf, outputs } from "./support.js";

async function workbook(sheets) {
  const data = Object.entries(sheets).map(([sheet, data]) => ({ sheet, data }));
  return join(project({ "in.xlsx": await writeExcelFile(data).toBuffer() }), "in.xlsx");
}

test("a sheet's rows are items, under a title and beside other sheets", async () => {
  const path = await workbook({
    Cover: [["Orders of March"]],
    March: [
      [null, "Orders"],
      [null],
      [null, "Zip", "Amount", "Due", "Paid"],
      [
        null,
        { value: 1234, format: "00000" },
        { value: 1234.56, format: "#,##0" },
        { value: new Date("2027-03-04"), format: "d/m/yy" },
        true,
        "a stray note",
      ],
      [null],
      [null, "A1", "lots", "2027-03-05", "no"],
    ],
    April: [
      ["zip", "amount", "due", "paid"],
      ["B2", 1, "2027-04-01", false],
    ],
  });
  const input = z.object({
    zip: z.string(),
    amount: z.number(),
    due: z.iso.date(),
    paid: z.boolean(),
  });
  const same = workflow({ name: "same", input, run: (_ctx, given) => given });

  const { rows } = await batch(same, path).run(testEngine());
  expect(rows.at(0).output).toEqual({
    zip: "01234",
    amount: 1234.56,
    due: "2027-03-04",
    paid: true,
  });
  expect(rows.at(0).input).toMatchObject({ Amount: "1,235", column6: "a stray note" });
  expect(rows.at(1).error.message).toMatch(/^Row 6 of .*column "Amount"/);
  expect(await notesOf(batch(same, path), testEngine())).toContain('"March", and not "April"');

  const april = await batch(same, path, { sheet: "april" }).run(testEngine());
  expect(outputs(april)).toMatchObject([{ zip: "B2" }]);
  await expect(readRows(path, { sheet: "May" })).rejects.toThrow(/It has: Cover, March, April/);
});

test("results are typed cells, with a sheet for each list, and no formula", async () => {
  const output = z.object({
    number: z.string(),
    due: z.iso.date(),
    paid: z.boolean(),
    lines: z.array(z.object({ what: z.string(), price: z.number() })),
  });
  const lines = [
    { what: "=1+1", price: 12.5 },
    { what: "Ink", price: -3 },
  ];
  let isDown = false;
  function run(_ctx, number) {
    if (isDown || number === "bad") throw new RunError("check", "No total.");
    return { number, due: "2027-03-04", paid: true, lines };
  }
  const out = join(project(), "out.xlsx");
  const job = batch(workflow({ name: "bill", output, run }), ["bad", "007"], { out });
  await job.run(testEngine());

  const sheets = await readSheets(out);
  expect(sheets.map(({ name, rows }) => [name, ...rows.map(({ values }) => values)])).toEqual([
    [
      "Results",
      ["index", "input", "number", "due", "paid", "error"],
      [0, "bad", null, null, null, "check: No total."],
      [1, "007", "007", "2027-03-04", true],
    ],
    ["lines", ["index", "item", "what", "price"], [1, 1, "=1+1", 12.5], [1, 2, "Ink", -3]],
  ]);
  const xml = [1, 2].map((n) => new AdmZip(out).readAsText(`xl/worksheets/sheet${n}.xml`)).join();
  expect(xml).toContain("<v>46450</v>");
  expect(xml).not.toContain("<f>");

  const named = join(project(), "named.xlsx");
  const items = workflow({ name: "items", run: () => ({ lines: [{ item: "Lamp" }] }) });
  await batch(items, ["a"], { out: named }).run(testEngine());
  expect((await readSheets(named))[1].rows.map(({ values }) => values)).toEqual([
    ["index", "position", "item"],
    [0, 1, "Lamp"],
  ]);

  const good = readFileSync(out);
  isDown = true;
  expect(await notesOf(job, testEngine())).toContain("it holds 1 answer");
  expect(readFileSync(out)).toEqual(good);
});
