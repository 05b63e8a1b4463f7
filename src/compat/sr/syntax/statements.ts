import type { Arm, Expression, Guard, OnEscalate, Path, Statement } from "./ast.js";
import { type Cursor, fitted } from "./cursor.js";
import { parseExpression, parsePath, parseString, startsValue } from "./expressions.js";
import { didYouMean } from "./findings.js";
import type { Token } from "./lexer.js";
import { plainText } from "./template.js";

export const STATEMENT_WORDS = (
  "run call return push log notify escalate continue abort retry " +
  "if for loop parallel match on mask block warn"
).split(" ");

const OPERATOR_WORDS = ["and", "or", "contains"];

/** Words from other languages, and what to write instead. */
export const FOREIGN_WORDS = new Map([
  ["else", "'if' has no 'else': use a second 'if' with 'not', or 'match'"],
  ["elif", "'if' has no 'elif': use a second 'if', or 'match'"],
  ["while", "use 'loop max N do … end', and leave it with 'return'"],
  ["break", "leave a loop with 'return', from a flow of its own if need be"],
  ["fail", "use 'abort' to fail the run"],
  ["print", "use 'log'"],
  ["end", "'end' closes 'do' and 'match'; a block opened by ':' ends where its indentation does"],
]);

export function parseBlock(cursor: Cursor): Statement[] {
  const body: Statement[] = [];
  const line = () => void body.push(parseStatement(cursor));
  cursor.block(line, line);
  return fitted(body);
}

/** `do`, an indented block, and `end`. */
export function parseDoBlock(cursor: Cursor): Statement[] {
  const opener = cursor.expect(
    "do",
    cursor.is(":") ? "this block is written 'do … end'" : undefined,
  );
  const body = parseBlock(cursor);
  closeBlock(cursor, opener);
  return body;
}

function closeBlock(cursor: Cursor, opener: Token): void {
  if (!cursor.is("end") || cursor.is("=", 1)) {
    const help = "add 'end' below the block, indented like this line";
    cursor.report(`this '${opener.text}' has no 'end'`, help, opener);
    return;
  }
  cursor.next();
  if (cursor.has("newline")) cursor.next();
}

export function parseStatement(cursor: Cursor): Statement {
  const compound = isAssignment(cursor) ? undefined : compoundStatement(cursor);
  if (compound) return compound;

  const statement = simpleStatement(cursor);
  const lacksWith = "name" in statement && !statement.input && startsValue(cursor);
  if (lacksWith) cursor.endLine("the input must follow the word 'with'");
  else if (cursor.is("[")) cursor.endLine("there is no indexing: use 'for' or 'filter'");
  else cursor.endLine();
  return statement;
}

function isAssignment(cursor: Cursor): boolean {
  return cursor.is("$") || cursor.is("=", 1);
}

function compoundStatement(cursor: Cursor): Statement | undefined {
  const at = cursor.peek();

  if (cursor.accept("if")) {
    const condition = parseExpression(cursor);
    cursor.expect(":", cursor.is("=") ? "compare with '=='" : undefined);
    const body = cursor.has("newline") ? parseBlock(cursor) : inline(cursor);
    return { kind: "if", at, condition, body };
  }
  if (cursor.accept("for")) {
    const target = parsePath(cursor);
    cursor.expect("in");
    return { kind: "for", at, target, list: parseExpression(cursor), body: parseDoBlock(cursor) };
  }
  if (cursor.accept("loop")) {
    const max = cursor.accept("max") && cursor.int();
    return { kind: "loop", at, max, body: parseDoBlock(cursor) };
  }
  if (cursor.accept("parallel")) return { kind: "parallel", at, body: parseDoBlock(cursor) };
  if (cursor.accept("match")) return match(cursor, at);

  if (cursor.accept("on")) {
    cursor.expect("failure");
    cursor.expect(":");
    return { kind: "failure", at, body: parseBlock(cursor) };
  }
  return undefined;
}

function inline(cursor: Cursor): Statement[] {
  return [cursor.nested(parseStatement)];
}

function match(cursor: Cursor, at: Token): Statement {
  const value = parseExpression(cursor);
  const arms: Arm[] = [];

  cursor.block(() => {
    if (arms.length > 0 && !arms.at(-1)?.pattern) cursor.fail("'else' must be the last arm");
    const token =
      cursor.oneOf(["when", "else"]) === "when" ? cursor.string("a pattern") : undefined;
    cursor.expect("->");
    arms.push({
      pattern: token && { ...token, text: plainText(token.text) },
      body: inline(cursor),
    });
  });
  closeBlock(cursor, at);
  return { kind: "match", at, value, arms: fitted(arms) };
}

function simpleStatement(cursor: Cursor): Statement {
  const at = cursor.peek();

  if (isAssignment(cursor)) {
    const target = parsePath(cursor);
    if (cursor.is("(")) return methodCall(cursor, target);
    cursor.expect("=");
    const isAction =
      (cursor.is("run") &&
        cursor.has("name", 1) &&
        !OPERATOR_WORDS.includes(cursor.peek(1).text)) ||
      (cursor.is("call") && cursor.is("llm", 1));
    if (isAction) return action(cursor, target);
    return { kind: "assign", at: target.at, target, value: parseExpression(cursor) };
  }

  const kind = at.kind === "name" ? at.text : "";
  switch (kind) {
    case "run":
    case "call":
      return action(cursor);
    case "return":
    case "log":
    case "notify":
      cursor.next();
      return { kind, at, value: parseExpression(cursor) };
    case "continue":
    case "abort":
      return { kind, at: cursor.next() };
    case "push": {
      cursor.next();
      const value = parseExpression(cursor);
      const role = cursor.accept("as") && cursor.name("a role");
      cursor.expect("to");
      return { kind, at, value, role, target: parsePath(cursor) };
    }
    case "escalate": {
      for (const word of ["escalate", "to", "human"]) cursor.expect(word);
      const message = cursor.has("string") ? parseString(cursor.next()) : undefined;
      return { kind: "human", at, message };
    }
    case "mask":
    case "block":
    case "warn":
    case "retry":
      return guard(cursor);
    default:
      return callStatement(cursor);
  }
}

function action(cursor: Cursor, target?: Path): Statement {
  const at = cursor.next();

  if (at.text === "call") {
    cursor.expect("llm");
    const name = cursor.name("a prompt's name");
    const value = inputOf(cursor);
    const model = cursor.accept("using") && cursor.expect("model") && cursor.string("a model");
    return { kind: "llm", at, target, name, input: value, model };
  }

  // With no name after it, `agent` is itself the name of a flow.
  const isNameless = !cursor.has("name", 1) || (cursor.is("with", 1) && startsValue(cursor, 2));
  if (!isNameless && cursor.accept("agent")) {
    const name = cursor.name("an agent's name");
    const value = inputOf(cursor);
    const history = cursor.accept("history") && parsePath(cursor);
    return {
      kind: "agent",
      at,
      target,
      name,
      input: value,
      history,
      onEscalate: onEscalate(cursor),
    };
  }

  const name = cursor.name("a flow's name, or 'agent'");
  return { kind: "flow", at, target, name, input: inputOf(cursor), onEscalate: onEscalate(cursor) };
}

function inputOf(cursor: Cursor): Expression | undefined {
  return cursor.accept("with") && parseExpression(cursor);
}

function onEscalate(cursor: Cursor): OnEscalate | undefined {
  if (!cursor.accept(",")) return undefined;

  const first = cursor.expect("on", "'with' takes one value; pass several as { a: a, b: b }");
  cursor.expect("escalate");
  const kind = cursor.oneOf(["return", "continue", "abort"]);
  if (kind !== "return") return { kind, at: cursor.since(first) };

  const value = parseExpression(cursor);
  return { kind, at: cursor.since(first), value };
}

function guard(cursor: Cursor): Guard {
  const at = cursor.next();
  const condition = (): Expression => cursor.expect("if") && parseExpression(cursor);

  if (at.text === "mask") return { kind: "mask", at, guardrail: cursor.name("a guardrail") };
  if (at.text === "block") return { kind: "block", at, condition: condition() };
  if (at.text === "warn") {
    if (cursor.has("string")) return { kind: "warn", at, message: parseString(cursor.next()) };
    return { kind: "warn", at, condition: condition() };
  }

  const isStep = cursor.oneOf(["step", "with"]) === "step";
  const message = parseExpression(cursor);
  return { kind: "retry", at, message, condition: isStep ? undefined : condition() };
}

function callStatement(cursor: Cursor): Statement {
  const { kind, text } = cursor.peek();
  const hasArgument = startsValue(cursor, 1) || cursor.is("-", 1);
  const isCall = kind === "name" ? hasArgument : kind === "dotted" && cursor.is("(", 1);

  if (!isCall || text === "while" || text === "elif") {
    const help = FOREIGN_WORDS.get(text) ?? didYouMean(text, STATEMENT_WORDS);
    cursor.expected("a statement", kind === "name" ? help : undefined);
  }
  const value = parseExpression(cursor);
  if (!cursor.has("newline")) cursor.endLine(didYouMean(text, STATEMENT_WORDS));
  return { kind: "expression", at: value.at, value };
}

/** `$a.b(…)` */
function methodCall(cursor: Cursor, { at, root, fields }: Path): Statement {
  cursor.next();
  const args = cursor.is(")") ? [] : cursor.commaSeparated(parseExpression);
  cursor.expect(")");
  const name = { ...at, text: [root, ...fields].map((part) => part.text).join(".") };
  return { kind: "expression", at, value: { kind: "call", at, name, args } };
}
