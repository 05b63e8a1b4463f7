/** The little of the DOM that is used here; the package is compiled without the DOM's types. */
export interface DomNode {
  nodeType: number;
  localName?: string;
  textContent: string | null;
  attributes?: Iterable<{ name: string; value: string }>;
  childNodes: Iterable<DomNode>;
  querySelectorAll(selector: string): Iterable<DomNode>;
  getAttribute(name: string): string | null;
  remove(): void;
}

const ELEMENT = 1;
const TEXT = 3;
const COMMENT = 8;

const NEVER_SHOWN = new Set(["script", "style", "template", "noscript", "svg", "iframe"]);

const ZERO = String.raw`0(?:\.0+)?[a-z%]*(?:!important)?(?:;|$)`;
const HIDES = new RegExp(
  `(?:^|;)(?:display:none|visibility:(?:hidden|collapse)|opacity:${ZERO}|` +
    String.raw`(?:left|top|text-indent):-\d{4,})`,
);
const NO_ROOM = new RegExp(`(?:^|;)(?:max-)?(?:height|width):${ZERO}`);
const FONT_SIZE = /(?:^|;)font-size:([\d.]+)([a-z%]*)/;
const COLOR = /(?:^|;)color:([^;!]+)/;
const BACKGROUND = /(?:^|;)background(?:-color)?:([^;!]+)/;
const SIMPLE_SELECTOR = /^[a-z0-9]*[.#][a-z_][\w-]*$/i;

/**
 * Removes what a browser would not show, which is where instructions for a model get planted.
 * It reads attributes, inline styles and simple style rules.
 * Colours are compared only where one style sets both the text's and the background's.
 */
export function removeHidden(document: DomNode): void {
  const hidden = hiddenSelectors(document);
  if (hidden.length > 0) {
    for (const element of document.querySelectorAll(hidden.join(","))) element.remove();
  }

  const pending = [{ parent: document, tiny: false, blends: false }];
  for (let next = pending.pop(); next; next = pending.pop()) {
    for (const node of [...next.parent.childNodes]) {
      const unreadable = node.nodeType === TEXT && (next.tiny || next.blends);
      if (node.nodeType === COMMENT || unreadable) node.remove();
      if (node.nodeType !== ELEMENT) continue;

      const style = compact(attribute(node, "style") ?? "");
      const unseen =
        NEVER_SHOWN.has(node.localName ?? "") || attribute(node, "hidden") !== undefined;
      if (unseen || hides(style)) node.remove();
      else
        pending.push({
          parent: node,
          tiny: hasTinyFont(style, next.tiny),
          blends: blendsIn(style, next.blends),
        });
    }
  }
}

function hides(style: string): boolean {
  const noRoom = NO_ROOM.test(style) && style.includes("overflow:hidden");
  return HIDES.test(style) || noRoom;
}

/** Like a font's size, a colour is inherited until an element inside sets another. */
function blendsIn(style: string, inherited: boolean): boolean {
  const [text, background] = [COLOR, BACKGROUND].map((pattern) =>
    plainColor(pattern.exec(style)?.[1]),
  );
  return text === undefined && background === undefined ? inherited : text === background;
}

function plainColor(color: string | undefined): string | undefined {
  return color
    ?.replace(/^white$/, "#fff")
    .replace(/^black$/, "#000")
    .replace(/^#(.)\1(.)\2(.)\3$/, "#$1$2$3");
}

/** Mail layouts set a size of 0 on a container and a real one inside it, so sizes are inherited. */
function hasTinyFont(style: string, inherited: boolean): boolean {
  const [, size, unit] = FONT_SIZE.exec(style) ?? [];
  if (size === undefined) return inherited;
  if (unit === "px" || unit === "pt") return Number(size) <= 1;
  return Number(size) === 0 || (inherited && unit !== "rem");
}

/** Rules inside `@media` and the like hold only for some readers, so they are left alone. */
function hiddenSelectors(document: DomNode): string[] {
  const selectors: string[] = [];
  for (const sheet of document.querySelectorAll("style")) {
    const css = (sheet.textContent ?? "").replaceAll(/\/\*.*?(?:\*\/|$)/gs, "");
    const open: string[] = [];
    let text = "";
    for (const token of css.split(/([{}])/)) {
      if (token === "{") open.push(text);
      else if (token !== "}") text = token;
      else {
        const rule = open.pop() ?? "";
        if (open.length === 0 && hides(compact(text))) selectors.push(...rule.split(","));
      }
    }
  }
  return selectors.map((selector) => selector.trim()).filter((one) => SIMPLE_SELECTOR.test(one));
}

function attribute(element: DomNode, name: string): string | undefined {
  for (const candidate of element.attributes ?? []) {
    if (candidate.name.toLowerCase() === name) return candidate.value;
  }
  return undefined;
}

function compact(style: string): string {
  return style.replaceAll(/\s+/g, "").toLowerCase();
}
