import { posix } from "node:path";
import AdmZip from "adm-zip";
import { DomUtils, parseDocument } from "htmlparser2";
import { escapeHtml, terminalText } from "../../documents/index.js";
import { invalidInput } from "../../kit.js";
import type { CellEdits } from "./edit-text.js";

type Node = ReturnType<typeof parseDocument>;
type Element = NonNullable<ReturnType<typeof DomUtils.findOne>>;

const XML = { xmlMode: true, decodeEntities: false };

const DAY_MS = 86_400_000;
/** The numbers of two built-in formats, which each spreadsheet shows in its user's way. */
const [DATE, DATE_AND_TIME] = ["14", "22"];

/** A workbook with new values in some cells of one sheet. Its styles and other sheets stay. */
export function editedWorkbook(path: string, sheet: string | undefined, edits: CellEdits) {
  const zip = new AdmZip(path);
  const part = partOf(zip, sheet);
  const document = parseDocument(zip.readAsText(part), XML);
  const [data] = named("sheetData", document);
  if (!data) throw invalidInput(`${path} cannot be changed in place. Save it as CSV first.`);
  const prefix = data.name.slice(0, -"sheetData".length);

  for (const [line, values] of edits) {
    const row = childAt(data, `${prefix}row`, line, `${line}`);
    delete row.attribs.spans;
    for (const [place, value] of values) {
      const letters = lettersOf(place + 1);
      const cell = childAt(row, `${prefix}c`, place + 1, `${letters}${line}`);
      if (named("f", cell).length > 0) {
        throw invalidInput(`Cell ${cell.attribs.r} of ${path} is a formula. Correct it there.`);
      }
      const above = () =>
        named("c", data).find(({ attribs }) => attribs.r === `${letters}${line - 1}`);
      const stored = value instanceof Date ? dateIn(zip, value, cell, above()) : value;
      const [type, inside] = contentOf(stored);
      cell.attribs.t = type;
      cell.children = parseDocument(inside.replaceAll(/<\/?/g, `$&${prefix}`), XML).children;
    }
  }

  // Some readers stop at the stated size, and none needs it.
  for (const size of named("dimension", document)) DomUtils.removeElement(size);
  zip.updateFile(part, Buffer.from(DomUtils.getOuterHTML(document, XML)));
  return zip.toBuffer();
}

function named(name: string, within: Node | Element): Element[] {
  return DomUtils.findAll((element) => element.name.split(":").at(-1) === name, within.children);
}

function attributesIn(zip: AdmZip, part: string, name: string) {
  const document = parseDocument(zip.readAsText(part), { xmlMode: true });
  return named(name, document).map(({ attribs }) => attribs);
}

function linkedPart(zip: AdmZip, isMeant: (link: Element["attribs"]) => unknown): string {
  const link = attributesIn(zip, "xl/_rels/workbook.xml.rels", "Relationship").find(isMeant);
  return posix.resolve("/xl", link?.Target ?? "").slice(1);
}

function partOf(zip: AdmZip, sheet?: string): string {
  const sheets = attributesIn(zip, "xl/workbook.xml", "sheet");
  const listed = sheets.find(({ name }) => name === (sheet ?? name));
  const [, id] = Object.entries(listed ?? {}).find(([key]) => key.endsWith(":id")) ?? [];
  return linkedPart(zip, ({ Id }) => Id === id);
}

/** A date is a count of days in a cell whose style shows it as one. This sets that, and counts. */
function dateIn(zip: AdmZip, date: Date, cell: Element, above?: Element): number | string {
  const part = linkedPart(zip, ({ Type }) => Type?.endsWith("/styles"));
  const document = parseDocument(zip.getEntry(part)?.getData().toString() ?? "", XML);
  const [list] = named("cellXfs", document);
  const styles = list ? named("xf", list) : [];
  const style = styles[Number(cell.attribs.s ?? above?.attribs.s ?? 0)]?.cloneNode(true);
  if (!list || !style) return date.toISOString().replace("T00:00:00.000Z", "");

  // The user's own format stays if it shows the whole value.
  const hasTime = date.getTime() % DAY_MS !== 0;
  const { numFmtId } = style.attribs;
  const own = named("numFmt", document).find(({ attribs }) => attribs.numFmtId === numFmtId);
  const code = own?.attribs.formatCode ?? "";
  if (
    ![/dd?[^a-z]/i, /mm?[^a-z]/i, /yy/i, ...(hasTime ? [/h:m/i] : [])].every((one) =>
      one.test(`${code};`),
    )
  ) {
    Object.assign(style.attribs, {
      numFmtId: hasTime ? DATE_AND_TIME : DATE,
      applyNumberFormat: "1",
    });
  }

  const xml = (element: Element | Node) => DomUtils.getOuterHTML(element, XML);
  const known = styles.findIndex((one) => xml(one) === xml(style));
  cell.attribs.s = `${known < 0 ? styles.length : known}`;
  if (known < 0) {
    DomUtils.appendChild(list, style);
    list.attribs.count = `${styles.length + 1}`;
    zip.updateFile(part, Buffer.from(xml(document)));
  }

  const [{ date1904 = "" } = {}] = attributesIn(zip, "xl/workbook.xml", "workbookPr");
  const start = /^(?:1|true)$/.test(date1904) ? "1904-01-01" : "1899-12-30";
  return (date.getTime() - Date.parse(start)) / DAY_MS;
}

/** The row or cell with this number, which is made in its place if there is none. */
function childAt(parent: Element, name: string, wanted: number, reference: string): Element {
  const made = parseDocument(`<${name} r="${reference}"/>`, XML).children[0] as Element;
  let number = 0;
  for (const child of DomUtils.getElementsByTagName(name, parent.children, false)) {
    number = child.attribs.r ? numberOf(child.attribs.r) : number + 1;
    if (number === wanted) return child;
    if (number < wanted) continue;
    DomUtils.prepend(child, made);
    return made;
  }
  DomUtils.appendChild(parent, made);
  return made;
}

/** Of a row's `12`, or of the column in a cell's `AB12`. */
function numberOf(reference: string): number {
  const letters = [...reference.replace(/\d+$/, "")];
  return letters.reduce((sum, one) => sum * 26 + one.charCodeAt(0) - 64, 0) || Number(reference);
}

function lettersOf(column: number): string {
  if (column === 0) return "";
  return lettersOf(Math.floor((column - 1) / 26)) + String.fromCharCode(65 + ((column - 1) % 26));
}

/** A cell's type and content. Text is never run, and the format reads `_x0041_` as the letter A. */
function contentOf(value: unknown): [string, string] {
  if (value === null || value === undefined) return ["n", ""];
  if (typeof value === "number") return ["n", `<v>${value}</v>`];
  if (typeof value === "boolean") return ["b", `<v>${Number(value)}</v>`];
  const text = terminalText(typeof value === "string" ? value : JSON.stringify(value));
  const inert = escapeHtml(text).replaceAll(/_(?=x[\da-f]{4}_)/gi, "_x005F_");
  return ["inlineStr", `<is><t xml:space="preserve">${inert}</t></is>`];
}
