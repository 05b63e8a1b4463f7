import { htmlText } from "../documents/index.js";

/** Services put HTML in their titles and snippets. */
export function plain(html = ""): Promise<string> {
  return htmlText(`<div>${html}</div>`);
}

export interface XmlNode {
  name: string;
  attributes: Record<string, string | undefined>;
  children: XmlNode[];
  text(): string;
}

/** The root element, if there is one. */
export async function parseXml(xml: string): Promise<XmlNode | undefined> {
  const { DomUtils, parseDocument } = await import("htmlparser2");
  type Parsed = ReturnType<typeof parseDocument>["children"];

  const elements = (nodes: Parsed): XmlNode[] =>
    nodes
      .filter((node) => "attribs" in node)
      .map((element) => ({
        name: element.name,
        attributes: element.attribs,
        children: elements(element.children),
        text: () => DomUtils.textContent(element),
      }));
  return elements(parseDocument(xml, { xmlMode: true }).children)[0];
}

export function childrenOf(node: XmlNode | undefined, ...names: string[]): XmlNode[] {
  return names.flatMap((name) => node?.children.filter((child) => child.name === name) ?? []);
}

/** The text of the first child that has one of these names, on one line. */
export function childText(node: XmlNode, ...names: string[]): string {
  return (childrenOf(node, ...names)[0]?.text() ?? "").replace(/\s+/g, " ").trim();
}

/** The element that holds the address of an Atom entry's page. */
export function atomLink(entry: XmlNode): XmlNode | undefined {
  return childrenOf(entry, "link").find(
    ({ attributes: { rel = "alternate", href } }) => href && rel === "alternate",
  );
}
