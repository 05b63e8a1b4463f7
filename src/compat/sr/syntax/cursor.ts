import type { Name } from "./ast.js";
import { didYouMean, type Findings } from "./findings.js";
import type { Token, TokenKind } from "./lexer.js";
import { type Span, spanning } from "./source.js";

/** Keeps every later walk of the tree far from the end of the stack. */
const MAX_NESTING = 100;

const RESERVED = new Set(["and", "or", "true", "false", "null", "contains"]);

/** Thrown to give up on a line, after the fault has been reported. */
const ABANDON_LINE = Symbol("abandon line");

/** An array that was pushed to keeps room for 16 more items, which would double a tree's size. */
export function fitted<Item>(items: Item[]): Item[] {
  return items.slice();
}

/** The parser's place in the tokens, and its way of going on after a fault. */
export class Cursor {
  faults = 0;
  private index = 0;
  private depth = 0;

  constructor(
    private readonly tokens: Token[],
    private readonly findings: Findings,
    /** Words on lines that did not parse. They may have been defined there. */
    private readonly lostNames: Set<string>,
  ) {}

  peek(ahead = 0): Token {
    return this.tokens[this.index + ahead] ?? (this.tokens.at(-1) as Token);
  }

  next(): Token {
    const token = this.peek();
    if (token.kind !== "end") this.index++;
    return token;
  }

  /** Is the next token this word or symbol? */
  is(text: string, ahead = 0): boolean {
    const token = this.peek(ahead);
    return token.text === text && (token.kind === "name" || token.kind === "symbol");
  }

  has(kind: TokenKind, ahead = 0): boolean {
    return this.peek(ahead).kind === kind;
  }

  accept(text: string): Token | undefined {
    return this.is(text) ? this.next() : undefined;
  }

  expect(text: string, help?: string): Token {
    return this.accept(text) ?? this.expected(`'${text}'`, help ?? this.misspelt([text]));
  }

  take(kind: TokenKind, what: string, help?: string): Token {
    return this.has(kind) ? this.next() : this.expected(what, help);
  }

  /** One of a few words. */
  oneOf<Word extends string>(words: readonly Word[], what?: string): Word {
    const { text } = this.peek();
    if (this.is(text) && words.includes(text as Word)) return this.next().text as Word;

    const choices = words.map((word) => `'${word}'`).join(", ");
    const help = this.misspelt(words) ?? (what && `write one of ${choices}`);
    return this.expected(what ?? `one of ${choices}`, help);
  }

  name(what: string): Name {
    if (this.has("name") && RESERVED.has(this.peek().text)) {
      this.expected(what, "this word is reserved; choose another name");
    }
    return this.take("name", what, this.is(":") ? "no colon is needed here" : undefined);
  }

  string(what: string): Token {
    const help = this.has("text") ? "triple quotes are only for the body of a prompt" : undefined;
    return this.take("string", `${what} in quotes`, help);
  }

  int(): number {
    return Number(this.take("int", "a whole number").text);
  }

  commaSeparated<Item>(item: (cursor: Cursor) => Item): Item[] {
    const items = [item(this)];
    while (this.accept(",")) items.push(item(this));
    return fitted(items);
  }

  /** From `first` to the last token that was read, leaving out line breaks. */
  since(first: Span): Span {
    let index = this.index - 1;
    while (index > 0 && this.tokens[index]?.start === this.tokens[index]?.end) index--;
    return spanning(first, this.tokens[index] ?? first);
  }

  /** Returns the comment at the end of the line. */
  endLine(help?: string): string {
    return this.take("newline", "the end of the line", help).text;
  }

  nested<Result>(parse: (cursor: Cursor) => Result): Result {
    if (this.depth >= MAX_NESTING) this.fail(`this is nested more than ${MAX_NESTING} levels deep`);
    this.depth++;
    try {
      return parse(this);
    } finally {
      this.depth--;
    }
  }

  /** A line break and the indented lines after it. A fault in one line does not stop the rest. */
  block(line: () => void, orphans?: () => void): void {
    this.endLine();
    if (!this.has("indent")) {
      this.report("expected an indented block after this line", undefined, this.peek(-1));
      return;
    }
    this.nested(() => this.indented(line, orphans));
  }

  /**
   * Runs `line`. After a fault, skips the rest of the line and the block below it.
   * With `orphans`, the lines of that block are still read, for the faults in them.
   */
  recovering(line: () => void, orphans?: () => void): void {
    const start = this.index;
    try {
      if (this.has("indent")) this.fail("this line is indented, but no block is open here");
      line();
    } catch (thrown) {
      if (thrown !== ABANDON_LINE) throw thrown;

      while (!this.has("indent") && !this.has("dedent") && !this.has("end")) {
        if (this.next().kind === "newline") break;
      }
      if (this.has("indent")) this.skipBlock(orphans);
      for (const token of this.tokens.slice(start, this.index)) {
        if (token.kind === "name") this.lostNames.add(token.text);
      }
    }
  }

  expected(what: string, help?: string): never {
    return this.fail(`expected ${what}, found ${describe(this.peek())}`, help);
  }

  fail(message: string, help?: string): never {
    const token = this.peek();
    if (token.kind === "bad") this.report(token.text);
    else this.report(message, help);
    throw ABANDON_LINE;
  }

  report(message: string, help?: string, at: Span = this.peek()): void {
    this.faults++;
    this.findings.error("E0007", at, message, help);
  }

  private misspelt(words: readonly string[]): string | undefined {
    return this.has("name") ? didYouMean(this.peek().text, words) : undefined;
  }

  private indented(line: () => void, orphans?: () => void): void {
    this.next();
    while (!this.has("dedent") && !this.has("end")) this.recovering(line, orphans);
    this.next();
  }

  private skipBlock(orphans?: () => void): void {
    if (orphans && this.depth < MAX_NESTING - 1) {
      this.nested(() => this.indented(orphans, orphans));
    } else {
      let open = 0;
      do {
        const { kind } = this.next();
        if (kind === "indent") open++;
        if (kind === "dedent") open--;
      } while (open > 0 && !this.has("end"));
    }
    if (this.is("end") && this.has("newline", 1)) this.index += 2;
  }
}

function describe({ kind, text }: Token): string {
  if (kind === "newline") return "the end of the line";
  if (kind === "end") return "the end of the declaration";
  if (kind === "indent") return "an indented line";
  if (kind === "dedent") return "the end of the block";
  if (kind === "string" || kind === "text") return "a string";
  return `'${text.slice(0, 40)}'`;
}
