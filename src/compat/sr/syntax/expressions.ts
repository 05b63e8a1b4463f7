import type { Expression, Name, Path } from "./ast.js";
import { type Cursor, fitted } from "./cursor.js";
import type { Token } from "./lexer.js";
import { parseTemplate, segments, toPath } from "./template.js";

const COMPARISONS = new Set(["==", "!=", "<", "<=", ">", ">=", "~", "contains"]);
const OR = new Set(["or"]);
const AND = new Set(["and"]);
const SUMS = new Set(["+", "-"]);
const PRODUCTS = new Set(["*", "/", "%"]);

const CONSTANTS = new Map([
  ["true", true],
  ["false", false],
  ["null", null],
]);

/** Words that can follow a whole expression, and so never begin the argument of `len xs`. */
const FOLLOWERS = new Set("and or contains do to as if where history using".split(" "));

export function parseExpression(cursor: Cursor): Expression {
  return cursor.nested(disjunction);
}

export function parsePath(cursor: Cursor): Path {
  const first = cursor.peek();
  cursor.accept("$");
  const name = cursor.has("dotted") ? cursor.next() : cursor.name("a variable");
  const path = toPath(name, name === first ? name : cursor.since(first));

  if (cursor.is(".")) {
    path.fields = path.fields.concat(fields(cursor));
    path.at = cursor.since(first);
  }
  return path;
}

export function parseString(token: Token): Expression {
  const parts = parseTemplate(token);
  if (parts.some((part) => typeof part !== "string")) return { kind: "template", at: token, parts };
  return { kind: "literal", at: token, value: parts.join("") };
}

/** Could a value begin here, rather than the rest of a statement or an operator? */
export function startsValue(cursor: Cursor, ahead = 0): boolean {
  const { kind, text } = cursor.peek(ahead);
  if (kind === "name") return !FOLLOWERS.has(text) || isLoneWord(cursor, ahead);
  if (kind === "symbol") return "$([{".includes(text);
  return kind === "dotted" || kind === "string" || kind === "int" || kind === "float";
}

/** `history` with nothing after it, as in `len history`, can only be a variable. */
function isLoneWord(cursor: Cursor, ahead: number): boolean {
  if (["do", "and", "or", "contains"].includes(cursor.peek(ahead).text)) return false;
  const isSymbol =
    cursor.has("symbol", ahead + 1) && !"$([{.-".includes(cursor.peek(ahead + 1).text);
  return (
    isSymbol ||
    ["where", "and", "or", "contains"].some((word) => cursor.is(word, ahead + 1)) ||
    cursor.has("newline", ahead + 1)
  );
}

function isOperator(cursor: Cursor, operators: Set<string>): boolean {
  const { kind, text } = cursor.peek();
  return (kind === "symbol" || kind === "name") && operators.has(text);
}

function chain(
  cursor: Cursor,
  operators: Set<string>,
  operand: (cursor: Cursor) => Expression,
): Expression {
  const first = operand(cursor);
  if (!isOperator(cursor, operators)) return first;

  const rest = [{ op: cursor.next(), operand: operand(cursor) }];
  while (isOperator(cursor, operators)) {
    if (operators === COMPARISONS) {
      cursor.fail("comparisons cannot be chained", "join two comparisons with 'and'");
    }
    rest.push({ op: cursor.next(), operand: operand(cursor) });
  }
  return { kind: "chain", at: cursor.since(first.at), first, rest };
}

function disjunction(cursor: Cursor): Expression {
  return chain(cursor, OR, conjunction);
}

function conjunction(cursor: Cursor): Expression {
  return chain(cursor, AND, negation);
}

// `not` and `filter` are also legal names, which they are when no value follows.
function negation(cursor: Cursor): Expression {
  const first = cursor.peek();
  const isPrefix = cursor.is("not") || cursor.is("filter");
  const hasOperand =
    isPrefix &&
    (startsValue(cursor, 1) || cursor.is(".", 1) || (cursor.is("not") && cursor.is("-", 1)));
  if (!hasOperand) return chain(cursor, COMPARISONS, sum);

  cursor.next();
  if (first.text === "not") {
    const operand = cursor.nested(negation);
    return { kind: "not", at: cursor.since(first), operand };
  }
  const list = atom(cursor);
  cursor.expect("where");
  const condition = parseExpression(cursor);
  return { kind: "filter", at: cursor.since(first), list, condition };
}

function sum(cursor: Cursor): Expression {
  return chain(cursor, SUMS, product);
}

function product(cursor: Cursor): Expression {
  return chain(cursor, PRODUCTS, factor);
}

function factor(cursor: Cursor): Expression {
  const minus = cursor.accept("-");
  if (!minus) return atom(cursor);

  const operand = cursor.nested(factor);
  return { kind: "negate", at: cursor.since(minus), operand };
}

function atom(cursor: Cursor): Expression {
  const first = cursor.peek();
  if (first.kind === "name" || first.kind === "dotted") return word(cursor);
  if (first.kind === "string") return parseString(cursor.next());
  if (first.kind === "int" || first.kind === "float") {
    if (Number(first.text) > Number.MAX_SAFE_INTEGER) cursor.fail("this number is too large");
    return { kind: "literal", at: cursor.next(), value: Number(first.text) };
  }
  if (cursor.is("$")) return parsePath(cursor);

  if (cursor.is(".")) {
    const names = fields(cursor);
    return { kind: "item", at: cursor.since(first), fields: names };
  }
  if (cursor.accept("(")) {
    const inner = parseExpression(cursor);
    cursor.expect(")");
    return inner;
  }
  if (cursor.accept("[")) {
    const items = until(cursor, "]", parseExpression);
    return { kind: "list", at: cursor.since(first), items };
  }
  if (cursor.accept("{")) {
    const entries = until(cursor, "}", entry);
    return { kind: "object", at: cursor.since(first), entries };
  }

  const help = first.kind === "text" ? "triple quotes are only for the body of a prompt" : "";
  return cursor.expected("a value", help);
}

function word(cursor: Cursor): Expression {
  const name = cursor.peek();
  const value = CONSTANTS.get(name.text);
  if (value !== undefined) return { kind: "literal", at: cursor.next(), value };

  if (cursor.is("initial") && cursor.is("user", 1) && cursor.is("prompt", 2)) {
    for (let count = 0; count < 3; count++) cursor.next();
    const at = cursor.since(name);
    return toPath({ ...at, text: "input_prompt" }, at);
  }

  const hasBrackets = cursor.is("(", 1);
  if (!hasBrackets && !(name.kind === "name" && startsValue(cursor, 1))) return parsePath(cursor);

  cursor.next();
  const args = cursor.accept("(") ? until(cursor, ")", parseExpression) : [];
  while (!hasBrackets && startsValue(cursor)) args.push(cursor.nested(atom));
  return { kind: "call", at: cursor.since(name), name, args };
}

function entry(cursor: Cursor): { key: Name; value: Expression } {
  const key = cursor.take("name", "a key", cursor.has("string") ? "keys take no quotes" : "");
  cursor.expect(":");
  return { key, value: parseExpression(cursor) };
}

function fields(cursor: Cursor): Name[] {
  const names: Name[] = [];
  while (cursor.accept(".")) {
    const token = cursor.has("dotted") ? cursor.next() : cursor.take("name", "a field's name");
    for (const name of segments(token)) names.push(name);
  }
  return fitted(names);
}

function until<Item>(cursor: Cursor, close: string, item: (cursor: Cursor) => Item): Item[] {
  const items = cursor.is(close) ? [] : cursor.commaSeparated(item);
  if (!cursor.accept(close)) cursor.expected(`',' or '${close}'`);
  return items;
}
