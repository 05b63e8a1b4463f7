import type { Name, Path, Placeholder, Template } from "./ast.js";
import { fitted } from "./cursor.js";
import type { Token } from "./lexer.js";
import type { Span } from "./source.js";

const WORD = "[A-Za-z_][\\w-]*";
const PATH = `\\$?(${WORD}(?:\\.${WORD})*)`;
const PLACEHOLDER = new RegExp(`^\\s*(?:${PATH}|(${WORD})\\(\\s*${PATH}\\s*\\))\\s*$`);

const NO_FIELDS: Name[] = [];

/** The segments of `a.b.c`, each with its own place. */
export function segments({ source, start, text }: Name): Name[] {
  return text.split(".").map((part) => {
    const name = { source, start, end: start + part.length, text: part };
    start = name.end + 1;
    return name;
  });
}

export function toPath(name: Name, at: Span = name): Path {
  const dollar = at.source.text[name.start - 1] === "$";
  if (!name.text.includes(".")) return { kind: "path", at, root: name, fields: NO_FIELDS, dollar };

  const names = segments(name);
  return { kind: "path", at, root: names[0] as Name, fields: names.slice(1), dollar };
}

/** Line breaks read the same whichever system saved the file. */
export function plainText(text: string): string {
  return text.includes("\r") ? text.replace(/\r\n?/g, "\n") : text;
}

/** Splits a string, or a prompt's trimmed body, at its placeholders. */
export function parseTemplate(token: Token): Template {
  const isBody = token.kind === "text";
  const text = isBody ? token.text.trim() : token.text;
  const offset = token.start + (isBody ? 3 + token.text.length - token.text.trimStart().length : 1);

  const parts: Template = [];
  let done = 0;
  for (;;) {
    const open = text.indexOf("${", done);
    const close = open < 0 ? -1 : text.indexOf("}", open);
    if (close < 0) break;

    if (open > done) parts.push(plainText(text.slice(done, open)));
    done = close + 1;
    const at = { source: token.source, start: offset + open, end: offset + done };
    parts.push(placeholder(text.slice(open + 2, close), at));
  }
  if (done < text.length) parts.push(plainText(text.slice(done)));
  return fitted(parts);
}

function placeholder(inside: string, at: Span): Placeholder {
  const match = PLACEHOLDER.exec(inside);
  if (!match) return { at };

  const group = (index: number): Name => {
    const text = match[index] as string;
    const start = at.start + 2 + (index === 3 ? inside.lastIndexOf(text) : inside.indexOf(text));
    return { source: at.source, start, end: start + text.length, text };
  };
  return match[1] ? { at, path: toPath(group(1)) } : { at, call: group(2), path: toPath(group(3)) };
}
