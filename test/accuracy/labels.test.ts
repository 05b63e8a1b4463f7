import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import AdmZip from "adm-zip";
import { createEngine } from "surety";
import { readLabels, saveLabel, writeLabels } from "surety/accuracy";
import { batch, readRows } from "surety/batch";
import { scripted } from "surety/testing";
import { describe, expect, test } from "vitest";
import writeExcelFile from "write-excel-file/node";
import { z } from "zod";
import { project } from "../support/cli.js";

const schema = z.object({
  kind: z.enum(["bill", "refund"]),
  total: z.number(),
  due: z.iso.date().nullable(),
  paid: z.boolean(),
  account: z.string(),
});
const options = { schema, prompt: "Read {text}" };
const clean = [
  [{ text: "one" }, { kind: "bill", total: 1249.5, due: "2027-03-31", paid: true, account: "007" }],
  [
    { text: "two" },
    { kind: "refund", total: -1234, due: "2027-04-03", paid: false, account: "+1" },
  ],
  [{ text: "three" }, { kind: "bill", total: 0.5, due: null, paid: false, account: "X" }],
];
const labels = clean.map(([input, expected]) => ({ input, expected }));
const jsonl = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");
const pairs = ({ rows }) => rows.map(({ input, expected }) => [input, expected]);

function read(name, content, given = options, others = {}) {
  return readLabels(join(project({ [name]: content, ...others }), name), given);
}

const faultOf = (reading) =>
  reading.then(
    () => "no fault",
    ({ message }) => message.replaceAll(/\S+surety-\w+\//g, ""),
  );

const GERMAN =
  "\uFEFFRechnungen 2027;;;;;\r\n\r\ntext;KIND;Total;Due;Paid;Account\r\n" +
  "one;Bill;1.249,50 €;31.03.2027;WAHR;007\r\n;;;;;\r\n" +
  "two;Refund;-1.234;03.04.2027;FALSCH;'+1\r\nthree;bill;0,5;;nein;X\r\n";

describe("the same labels", () => {
  test.each([
    ["labels.jsonl", jsonl(labels)],
    ["labels.json", JSON.stringify(labels, null, 2)],
    ["flat.jsonl", jsonl(clean.map(([input, expected]) => ({ ...input, ...expected })))],
    ["german.csv", GERMAN],
    [
      "american.tsv",
      "text\tkind\ttotal\tdue\tpaid\taccount\none\tbill\t$1,249.50\t3/31/27\tYes\t007\n" +
        "two\trefund\t(1,234)\t4/3/27\tNo\t+1\nthree\tbill\t0.50\t\t0\tX\nTotal\t\t16\t\t\t\n",
    ],
  ])("come from %s", async (name, content) => {
    const found = await read(name, content);
    expect(pairs(found)).toEqual(clean);
    const keys = ({ rows }) => rows.map(({ key }) => key);
    expect(keys(found)).toEqual(keys(await readLabels(labels, options)));
  });

  test.each(["jsonl", "csv", "tsv"])("are written as %s and read back", async (format) => {
    const path = join(project(), `labels.${format}`);
    const marked = labels.map((label, at) => ({ ...label, id: `r${at}`, chosen: at === 1 }));
    writeLabels(path, marked);
    const found = await readLabels(path, options);
    expect(pairs(found)).toEqual(clean);
    expect(found.rows.map(({ id, chosen }) => [id, chosen])).toEqual([
      ["r0", undefined],
      ["r1", true],
      ["r2", undefined],
    ]);
  });
});

test.each([
  ["out.jsonl", {}],
  ["out.csv", {}],
  ["out.xlsx", {}],
  ["out.csv", { lines: "lines" }],
])("a batch's %s %j is a labels file, without its failed rows", async (name, layout) => {
  const line = z.object({ item: z.string(), price: z.number() });
  const output = z.object({
    text: z.string(),
    shop: z.object({ city: z.string() }),
    lines: line.array(),
  });
  const answers = {
    one: {
      text: "=A1",
      shop: { city: "Ulm" },
      lines: [1.5, 2].map((price) => ({ item: "tea", price })),
    },
    two: { text: "b", shop: { city: "Bonn" }, lines: [] },
  };
  const model = scripted(
    ({ messages }) => answers[/Read (\w+)/.exec(JSON.stringify(messages))[1]] ?? "No.",
  );
  const out = join(project(), name);
  const items = ["one", "bad", "two"].map((text) => ({ text }));
  await batch({ prompt: "Read {text}", output }, items, { out, ...layout }).run(
    createEngine({ model }),
  );

  const found = await readLabels(out, { schema: output, prompt: "Read {text}" });
  expect(pairs(found)).toEqual(Object.entries(answers).map(([text, answer]) => [{ text }, answer]));
  expect(found.warnings).toEqual([expect.stringContaining("Left out 1 row")]);
});

test.each([
  ["index,text,kind,status,by,error\n0,a,bill,reviewed,Ana,", ["text"]],
  ["index,status,by,text,kind,error\n0,reviewed,Ana,a,bill,", ["text"]],
  ["index,text,kind,status,by\n0,a,bill,reviewed,Ana", ["text"]],
  ["Index,Text,Kind,Status,By,Error\n0,a,bill,reviewed,Ana,", ["Text"]],
  [
    "index,text,reason,kind,status,confidence,by,error\n0,a,b,bill,accepted,1,m,",
    ["text", "reason"],
  ],
  ["index,status,by,warnings,kind,error\n0,open,Bo,none,bill,", ["status", "by", "warnings"]],
  ["text,kind,status,by\na,bill,reviewed,Ana", ["text", "status", "by"]],
])("only the user's own columns are input: %j", async (text, inputs) => {
  const path = join(project({ "l.csv": text }), "l.csv");
  const { columns } = await readLabels(path, { schema: schema.pick({ kind: true }) });
  expect(columns).toEqual(inputs);
});

test("a batch's answers never pass for input, and no column is dropped unsaid", async () => {
  const kindOnly = (text, prompt) =>
    readLabels(join(project({ "l.csv": text }), "l.csv"), {
      schema: schema.pick({ kind: true }),
      prompt,
    });
  const table = (header) => `index,${header},kind,region,error\n0,a,b,bill,N,`;

  await expect(kindOnly(table("body,why"), "Which kind?")).rejects.toThrow(
    /Line 1 .*"why" may be one of its answers/,
  );
  for (const [header, prompt, columns] of [
    ["body,output.why", "Which kind?", ["body"]],
    ["body,input.why", "Which kind?", ["body", "why"]],
    ["subject,text", "Which kind?", ["subject", "text"]],
    ["body,why", "Which kind? {body} {region}", ["body", "why", "region"]],
  ]) {
    expect((await kindOnly(table(header), prompt)).columns).toEqual(columns);
  }

  const { rows, warnings } = await kindOnly(table("subject,text"), "Which kind?");
  expect(rows[0].other).toEqual({ region: "N" });
  expect(warnings).toEqual([expect.stringMatching(/has region among .*input\.region/)]);
});

test("every fault is reported at once, with its line", async () => {
  const lines = [
    { input: { text: "a" }, expected: { kind: "bill" } },
    { input: { text: "b" }, expected: { kind: "gift" } },
    { input: { text: "a" }, expected: { kind: "refund" } },
    { input: { text: "c" }, expected: { totl: 1 } },
    { input: { text: "d", file: "gone.pdf" }, expected: { total: 1 } },
    { input: { text: "e" }, expcted: {} },
    { input: { note: "f" }, expected: { total: null } },
  ];
  const faults = (await faultOf(read("l.jsonl", `${jsonl(lines)}\n{"input": \n`))).split("\n");
  expect(faults).toEqual([
    expect.stringMatching(/^Line 2 of l.jsonl: kind: .*"bill"/),
    "Line 3 of l.jsonl: it has the input of line 1, but another kind.",
    "Line 4 of l.jsonl: totl matches no field of the schema. Did you mean total?",
    "Line 5 of l.jsonl: there is no file gone.pdf.",
    expect.stringContaining('Line 6 of l.jsonl: it has no "expected", but "expcted"'),
    expect.stringMatching(/^Line 7 of l.jsonl: total: .*number/),
    'Line 7 of l.jsonl: it has no "text", which the prompt needs.',
    expect.stringContaining("Line 9 of l.jsonl: it is not JSON"),
  ]);
});

test.each([
  ["Title\n\ntext,kind,totl\na,bill,1\n", 'Line 3 of l.csv: the column "totl" matches nothing'],
  ["text,label\na,bill\n", "Line 1 of l.csv: no column holds an answer"],
  ["body,kind\na,bill\n", "The prompt has {text}, but l.csv has {body}"],
  ["text,due\na,03/04/2027\n", 'Line 2 of l.csv: due: "03/04/2027" could be 2027-04-03 or'],
  ['text,total\na,1\nb,"1,234"\n', 'Line 3 of l.csv: total: "1,234" could be'],
  ["text,kind\n", "There are no labelled rows"],
])("%j is refused", async (content, fault) => {
  expect(await faultOf(read("l.csv", content))).toContain(fault);
});

test("an empty cell is null where the schema allows it, and otherwise not labelled", async () => {
  const found = await read("l.csv", "text,total,due,region\na,,2027-03-31,N\nb,1,,S\nc,,,S\n");
  expect(found.rows.map(({ expected }) => expected)).toEqual([
    { due: "2027-03-31" },
    { total: 1, due: null },
  ]);
  expect(found.warnings.join("\n")).toMatch(
    /no column for kind, paid, account.*region.*\n.*\(line 4\)/,
  );
});

test("a document is found from the labels file, also once that is written elsewhere", async () => {
  const folder = project({
    "set/l.csv": "file,total\ndocs\\a.txt,1\n",
    "set/docs/a.txt": "Total: 1",
  });
  const { rows } = await readLabels(join(folder, "set/l.csv"), { schema });
  expect(rows[0].file).toBe(join(folder, "set/docs/a.txt"));

  writeLabels(join(folder, "moved.jsonl"), rows);
  expect(JSON.parse(readFileSync(join(folder, "moved.jsonl"), "utf8")).input.file).toBe(
    "set/docs/a.txt",
  );
});

describe("saving one label", () => {
  const flat = clean.map(([input, expected]) => ({ ...input, ...expected }));
  const added = { kind: "bill", total: 7.5, due: null, paid: true, account: '=1;"<&' };

  test.each([
    ["l.jsonl", jsonl(labels.map((label) => ({ ...label, by: "ann" }))).trim(), '"by":"ann"'],
    ["l.json", JSON.stringify(labels), '"three"'],
    ["flat.jsonl", jsonl(flat), '{"text":"four",'],
    ["l.csv", GERMAN, "Rechnungen 2027;;;;;;\r\n\r\ntext;KIND;Total;Due;Paid;Account;chosen\r\n"],
  ])("corrects or adds a row of %s, and keeps the rest", async (name, content, kept) => {
    const { path, rows } = await read(name, content);
    const saved = await Promise.all([
      saveLabel(path, { ...rows[1], expected: { total: 1.234 }, chosen: true }, options),
      saveLabel(path, { input: { text: "four" }, expected: added, chosen: true }, options),
    ]);

    const found = await readLabels(path, options);
    expect(saved).toEqual(["corrected", "added"]);
    expect(pairs(found)).toEqual([
      ...clean.with(1, [{ text: "two" }, { ...clean[1][1], total: 1.234 }]),
      [{ text: "four" }, added],
    ]);
    expect(found.rows.map(({ chosen }) => chosen)).toEqual([undefined, undefined, undefined, true]);
    expect(readFileSync(path, "utf8")).toContain(kept);
  });

  test("changes cells of a workbook, whose numbers count as stored and not as shown", async () => {
    const path = join(project(), "l.xlsx");
    const typed = (value) => (typeof value === "number" ? { value, format: "0" } : value);
    const data = [
      ["Bills"],
      [],
      Object.keys(flat[0]),
      ...flat.map((row) => Object.values(row).map(typed)),
    ];
    const sheets = [
      { sheet: "Notes", data: [["Keep me"]] },
      { sheet: "Q&A", data },
    ];
    writeFileSync(path, await writeExcelFile(sheets).toBuffer());
    expect(pairs(await readLabels(path, options))).toEqual(clean);

    await saveLabel(path, { input: { text: "three" }, expected: { due: "2027-05-06" } }, options);
    await saveLabel(path, { input: { text: "four" }, expected: added, chosen: true }, options);
    const found = await readLabels(path, options);
    expect(pairs(found)).toEqual([
      ...clean.with(2, [{ text: "three" }, { ...clean[2][1], due: "2027-05-06" }]),
      [{ text: "four" }, added],
    ]);
    expect(found.rows.at(-1)).toMatchObject({ line: 7, chosen: true });
    expect(new AdmZip(path).readAsText("xl/worksheets/sheet2.xml")).toMatch(
      /r="D6".{0,20}<v>46513</,
    );
    expect((await readRows(path, { sheet: "Notes" })).columns).toEqual(["Keep me"]);
  });

  test("starts a file, and fills a row that has no answer", async () => {
    const folder = project({ "l.csv": 'text,total,note\n"a\nb",,=A1\nc,2,=A2' });
    await saveLabel(join(folder, "new.jsonl"), labels[0], options);
    expect(readFileSync(join(folder, "new.jsonl"), "utf8")).toBe(jsonl([labels[0]]));

    const label = { input: { text: "a\nb", note: "=A1" }, expected: { total: 1 } };
    await saveLabel(join(folder, "l.csv"), label, options);
    expect(readFileSync(join(folder, "l.csv"), "utf8")).toContain(`"a\nb",1,'=A1\nc,2,=A2\n`);
  });

  test.each([
    [{ ...labels[0], expected: { kind: "gift" } }, /^kind: /],
    [{ input: { text: "four" }, expected: { total: 1 } }, "Give due too"],
    [{ input: { text: "four", page: 2 }, expected: added }, "no column for page"],
  ])("writes nothing for %j", async (label, fault) => {
    const { path } = await read("l.csv", GERMAN);
    await expect(saveLabel(path, label, options)).rejects.toThrow(fault);
    expect(readFileSync(path, "utf8")).toBe(GERMAN);
  });
});
