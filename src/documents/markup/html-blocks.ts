import {
  type Block,
  checkBox,
  flattened,
  gridOf,
  listNumber,
  lowered,
  raised,
  settled,
  struck,
} from "../flow.js";
import { tidyText, withoutInvisible } from "../tidy.js";
import { attribute, type DomNode, ELEMENT, TEXT } from "./hidden.js";

export interface HtmlOptions {
  /** Write each link's address after its text. Default: the text alone. */
  links?: boolean;
  /** Relative links are resolved against this. */
  url?: string;
  /** Write `[Picture: …]` for each picture that has a description. */
  pictures?: boolean;
}

const names = (list: string) => new Set(list.split(" "));
const PARAGRAPHS = names("p h1 h2 h3 h4 h5 h6 blockquote dl figure hr fieldset address");
const LINES = names(
  "div section article header footer main nav aside form dt dd li tr caption figcaption legend " +
    "details summary center body",
);
const SKIPPED = names("title datalist rt rp");

/** A page whose hidden parts are gone, as lines and tables. */
export function htmlBlocks(root: DomNode, options: HtmlOptions): Block[] {
  const blocks: Block[] = [];
  let line = "";
  let label = "";
  let listDepth = 0;

  function endLine(): void {
    const text = settled(withoutInvisible(line)).replaceAll(/\s+/g, " ").trim();
    line = "";
    if (text === "") return;
    blocks.push(label + text);
    label = "";
  }

  function endParagraph(): void {
    endLine();
    if (listDepth === 0) blocks.push("");
  }

  function inner(node: DomNode): void {
    for (const each of node.childNodes) visit(each);
  }

  /** Changes an element's own text. Where it holds blocks, each of their lines is changed. */
  function marked(node: DomNode, mark: (text: string) => string): void {
    const [from, count] = [line.length, blocks.length];
    inner(node);
    const start = blocks.length === count ? from : 0;
    line = line.slice(0, start) + mark(line.slice(start));
    if (mark !== struck) return;
    for (let at = count; at < blocks.length; at++) {
      const block = blocks[at];
      if (typeof block === "string") blocks[at] = settled(struck(block));
    }
  }

  function list(node: DomNode): void {
    endParagraph();
    const items = elements(node).filter(({ localName }) => localName === "li");
    const step = attribute(node, "reversed") === undefined ? 1 : -1;
    let number = (count(node, "start") ?? (step > 0 ? 1 : items.length)) - step;
    const indent = "  ".repeat(listDepth++);

    for (const each of node.childNodes) {
      if (each.localName === "li") {
        endLine();
        number = count(each, "value") ?? number + step;
        const own = listNumber(number, attribute(node, "type"));
        label = `${indent}${node.localName === "ol" ? `${own}.` : "-"} `;
      }
      visit(each);
    }
    listDepth--;
    endParagraph();
    label = "";
  }

  function table(node: DomNode): void {
    endLine();
    for (const part of elements(node)) if (part.localName === "caption") visit(part);
    const rows = rowsOf(node).map((row) =>
      cellsOf(row).map((cell) => ({ cell, own: htmlBlocks(cell, options).filter(Boolean) })),
    );

    // A table that holds tables, or long passages, only lays a page out.
    const laysOut = (own: Block[]) =>
      own.length > 8 || own.some((block) => typeof block !== "string");
    let run: typeof rows = [];
    function endRun(): void {
      const grid = gridOf(
        run.map((row) =>
          row.map(({ cell, own }) => ({
            text: flattened(own),
            columns: count(cell, "colspan"),
            rows: count(cell, "rowspan") === 0 ? run.length : count(cell, "rowspan"),
          })),
        ),
      );
      if (grid.some((row) => row.filter(Boolean).length > 1) && grid.length > 1) {
        blocks.push({ rows: grid });
      } else if (grid.length === 1 && run.flat().every(({ own }) => own.length < 2)) {
        blocks.push((grid[0] as string[]).join(" | "));
      } else for (const { own } of run.flat()) blocks.push(...own);
      run = [];
    }

    for (const row of rows) {
      if (row.some(({ own }) => laysOut(own))) {
        endRun();
        for (const { own } of row) blocks.push("", ...own, "");
      } else run.push(row);
    }
    endRun();
  }

  function visit(node: DomNode): void {
    if (node.nodeType === TEXT) line += node.textContent ?? "";
    const name = node.localName ?? "";
    if (node.nodeType !== ELEMENT || SKIPPED.has(name)) return;

    const style = attribute(node, "style") ?? "";
    const own = controlText(node, options);
    if (own !== undefined) line += own && ` ${own} `;
    else if (name === "br") line.trim() === "" ? endParagraph() : endLine();
    else if (name === "table") table(node);
    else if (name === "ul" || name === "ol") list(node);
    else if (name === "pre") {
      endParagraph();
      blocks.push(tidyText(preformatted(node)), "");
    } else {
      const end = PARAGRAPHS.has(name) ? endParagraph : LINES.has(name) ? endLine : undefined;
      end?.();
      if (/^(?:del|s|strike)$/.test(name) || /line-through/i.test(style)) marked(node, struck);
      else if (name === "sup" || /vertical-align:\s*super/i.test(style)) marked(node, raised);
      else if (name === "sub") marked(node, lowered);
      else if (name === "a" && options.links)
        marked(node, (text) => linked(text, node, options.url));
      else {
        // Style sheets set such neighbours apart, and two numbers must not become one.
        if (/\d$/.test(line) && /^\d/.test(node.textContent ?? "") && attribute(node, "class"))
          line += " ";
        inner(node);
      }
      if (/^(?:td|th|button|label)$/.test(name)) line += " ";
      end?.();
    }
  }

  inner(root);
  endLine();
  return blocks;
}

function elements(node: DomNode): DomNode[] {
  return [...node.childNodes].filter(({ nodeType }) => nodeType === ELEMENT);
}

/** Anything that strays into a table is a row of its own, so that it is not lost. */
function rowsOf(node: DomNode): DomNode[] {
  const parts = elements(node).filter(({ localName }) => localName !== "caption");
  const isFoot = ({ localName }: DomNode) => Number(localName === "tfoot");
  return parts
    .sort((a, b) => isFoot(a) - isFoot(b))
    .flatMap((part) =>
      /^(?:thead|tbody|tfoot|form)$/.test(part.localName ?? "") ? rowsOf(part) : part,
    );
}

function cellsOf(row: DomNode): DomNode[] {
  return row.localName === "tr" ? elements(row) : [row];
}

function count(node: DomNode, name: string): number | undefined {
  const number = Number.parseInt(attribute(node, name) ?? "", 10);
  return Number.isNaN(number) ? undefined : number;
}

function preformatted(node: DomNode): string {
  if (node.localName === "br") return "\n";
  return node.nodeType === TEXT
    ? (node.textContent ?? "")
    : [...node.childNodes].map(preformatted).join("");
}

function linked(text: string, link: DomNode, base: string | undefined): string {
  const given = attribute(link, "href")?.trim() ?? "";
  if (/^(?:$|#|javascript:|data:)/i.test(given)) return text;
  const address = (URL.canParse(given, base) ? new URL(given, base).href : given).replace(
    /^mailto:/,
    "",
  );
  return text.includes(address.replace(/\/$/, "")) ? text : `${text} [${address}]`;
}

/** What a form's control or a picture shows, and nothing for any other element. */
function controlText(node: DomNode, { pictures }: HtmlOptions): string | undefined {
  const has = (each: DomNode, name: string) => attribute(each, name) !== undefined;

  if (node.localName === "img") {
    const description = attribute(node, "alt")?.trim();
    return pictures && description ? `[Picture: ${description}]` : "";
  }
  if (node.localName === "textarea") return node.textContent ?? "";
  if (node.localName === "select") {
    const all = [...node.querySelectorAll("option")];
    const chosen = all.filter((option) => has(option, "selected"));
    const shown = chosen.length > 0 || has(node, "multiple") ? chosen : all.slice(0, 1);
    return shown.map(({ textContent }) => textContent).join(", ");
  }
  if (node.localName !== "input") return undefined;

  const type = attribute(node, "type")?.toLowerCase();
  if (type === "checkbox" || type === "radio") return checkBox(has(node, "checked"));
  return type === "hidden" || type === "password" ? "" : (attribute(node, "value") ?? "");
}
