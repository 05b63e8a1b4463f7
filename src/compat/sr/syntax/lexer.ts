import type { Source, Span } from "./source.js";

export type TokenKind =
  | "name"
  | "dotted"
  | "int"
  | "float"
  | "string"
  | "text"
  /** A model id, an import path or a version: anything up to a blank. */
  | "raw"
  | "symbol"
  /** Its `text` is the comment that ends the line. */
  | "newline"
  | "indent"
  | "dedent"
  /** Its `text` says what is wrong. */
  | "bad"
  | "end";

export interface Token extends Span {
  readonly kind: TokenKind;
  /** As written; for strings, what is between the quotes. */
  readonly text: string;
}

export interface Lexed {
  tokens: Token[];
  /** The indentation of lines that go back to a width that is not open. */
  badDedents: Span[];
}

const TAB_WIDTH = 4;

const NAME = /[A-Za-z_][\w-]*(?:\.[A-Za-z_][\w-]*)*/y;
const NUMBER = /\d+(?:\.\d+)?/y;
const SYMBOL = /[=!<>]=|->|[$=<>~+\-*/%:,.?|()[\]{}]/y;
const RAW = /[^\s#"']+/y;
const IMPORT_TARGET = /(?:\.\.?\/|\w+:\/\/)[^\s#]*/y;
const REST_OF_LINE = /[^\r\n]*/y;

// A quote with one of these right behind it opens a string, and so did not close the last one.
const LOOKS_OPENING = /(?!(?:to|as|if|do|or|and|with|using|history|contains)\b)[\w"'$[{]/y;

const CLOSES_A_BLOCK = /end(?![\w-])/y;

/**
 * The tokens of one top-level declaration after another. A large file's tokens are then never
 * all alive at once, which would make the garbage collector copy them.
 */
export function* lex(source: Source): Generator<Lexed> {
  const lexer = new Lexer(source);
  while (lexer.at < source.text.length) yield lexer.declaration();
}

class Lexer {
  at: number;
  private tokens: Token[] = [];
  private badDedents: Span[] = [];
  private brackets: number[] = [];
  private unclosed = new Set<number>();
  private readonly widths = [0];
  /** One string for each name, however often it is written, keeps the tree smaller. */
  private readonly names = new Map<string, string>();
  private readonly text: string;
  private comment = "";

  constructor(private readonly source: Source) {
    this.text = source.text;
    this.at = source.text.startsWith("\uFEFF") ? 1 : 0;
  }

  declaration(): Lexed {
    const start = this.at;
    const lexed = this.read(start);
    if (this.brackets.length === 0) return lexed;

    // A bracket that never closes would hide every later line break, and so every later fault.
    this.unclosed = new Set(this.brackets);
    return this.read(start);
  }

  private read(start: number): Lexed {
    const { text } = this;
    let lineStart = start;
    this.at = start;
    this.tokens = [];
    this.badDedents = [];
    this.comment = "";
    if (this.brackets.length > 0) this.brackets = [];

    while (this.at < text.length) {
      const char = text[this.at];
      if (char === " " || char === "\t") {
        this.at++;
      } else if (char === "\n" || char === "\r") {
        if (this.brackets.length === 0) this.endLine();
        this.comment = "";
        lineStart = ++this.at;
      } else if (char === "#") {
        this.comment = this.match(REST_OF_LINE) ?? "";
        this.at += this.comment.length;
      } else {
        if (this.tokens.at(-1)?.kind === "newline") {
          if (this.at === lineStart && !this.match(CLOSES_A_BLOCK)) break;
          this.indent(lineStart);
        }
        this.token(char as string);
      }
    }

    this.endLine();
    for (; this.widths.length > 1; this.widths.pop()) this.push("dedent", "", 0);
    this.push("end", "", 0);
    return { tokens: this.tokens, badDedents: this.badDedents };
  }

  private endLine(): void {
    const last = this.tokens.at(-1);
    if (!last || last.kind === "newline") return;

    const text = this.comment === "" ? "" : this.comment.replace(/^#+/, "").trim();
    this.tokens.push({
      kind: "newline",
      text,
      source: this.source,
      start: last.end,
      end: last.end,
    });
  }

  private indent(lineStart: number): void {
    const { widths } = this;
    let width = 0;
    for (let at = lineStart; at < this.at; at++) width += this.text[at] === "\t" ? TAB_WIDTH : 1;

    if (width > (widths.at(-1) as number)) {
      widths.push(width);
      this.push("indent", "", 0);
      return;
    }
    // A line between two levels stays in the inner one, where it most likely belongs.
    while (width <= (widths.at(-2) ?? -1)) {
      widths.pop();
      this.push("dedent", "", 0);
    }
    if (width !== widths.at(-1)) {
      this.badDedents.push({ source: this.source, start: lineStart, end: this.at });
    }
  }

  private token(char: string): Token {
    if (char === '"' || char === "'") return this.string(char);

    const raw = this.raw();
    if (raw) return this.push("raw", raw);

    const name = this.match(NAME);
    if (name) return this.push(name.includes(".") ? "dotted" : "name", this.shared(name));

    const symbol = this.match(SYMBOL);
    if (symbol) {
      if ("([{".includes(symbol) && !this.unclosed.has(this.at)) this.brackets.push(this.at);
      else if (")]}".includes(symbol)) this.brackets.pop();
      return this.push("symbol", symbol);
    }

    const number = this.match(NUMBER);
    if (number) return this.push(number.includes(".") ? "float" : "int", number);

    const stray = String.fromCodePoint(this.text.codePointAt(this.at) as number);
    return this.push("bad", describeStray(stray), stray.length);
  }

  /** Model ids, paths and versions are told by their place, so that `a/b` elsewhere divides. */
  private raw(): string | undefined {
    const { tokens } = this;
    const before = tokens.at(-1)?.text;

    if (this.widths.length > 1) {
      const key = tokens[0]?.text === "model" && before === ":" ? tokens.at(-2)?.text : undefined;
      return key === "name" || key === "provider" ? this.match(RAW) : undefined;
    }
    if (before === "=" && tokens.at(-3)?.text === "model") return this.match(RAW);
    if (before === "streetrace" && tokens.length === 1) return this.match(RAW);
    return before === "import" || before === "from" ? this.match(IMPORT_TARGET) : undefined;
  }

  private string(char: string): Token {
    const { text, at } = this;
    const quote = text.startsWith(char.repeat(3), at) ? char.repeat(3) : char;
    const close = text.indexOf(quote, at + quote.length);
    const content = close < 0 ? "" : text.slice(at + quote.length, close);
    const end = close + quote.length;

    if (quote !== char) {
      if (close >= 0) return this.push("text", content, end - at);
      return this.push("bad", `this ${quote} is never closed`, text.length - at);
    }

    LOOKS_OPENING.lastIndex = end;
    if (close < 0 || (/[\r\n]/.test(content) && LOOKS_OPENING.test(text))) {
      return this.push("bad", "this string is never closed", this.match(REST_OF_LINE)?.length);
    }
    return this.push("string", content, end - at);
  }

  private shared(name: string): string {
    const known = this.names.get(name);
    if (known === undefined) this.names.set(name, name);
    return known ?? name;
  }

  private match(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at;
    return pattern.test(this.text) ? this.text.slice(this.at, pattern.lastIndex) : undefined;
  }

  private push(kind: TokenKind, text: string, length = text.length): Token {
    const start = this.at;
    this.at += length;
    const token = { kind, text, source: this.source, start, end: this.at };
    this.tokens.push(token);
    return token;
  }
}

function describeStray(char: string): string {
  const code = `U+${char.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
  if (/[“”„‘’]/.test(char)) return `a curly quote (${char}) cannot open a string: use " or '`;
  if (/\s/.test(char)) return `an unusual blank (${code}) is not allowed here: use a plain space`;
  if (/\p{C}/u.test(char)) return `an invisible character (${code}) is not allowed here`;
  if (/\p{L}/u.test(char)) return `names are made of ASCII letters, and '${char}' is not one`;
  return `unexpected character '${char}'`;
}
