import type {
  AgentDeclaration,
  Declaration,
  FieldType,
  FlowDeclaration,
  Handler,
  Name,
  PromptDeclaration,
  SchemaDeclaration,
} from "./ast.js";
import { Cursor } from "./cursor.js";
import { parsePath } from "./expressions.js";
import type { Findings } from "./findings.js";
import { lex } from "./lexer.js";
import {
  parseModel,
  parsePolicy,
  parseRetry,
  parseSeconds,
  parseTimeout,
  parseTool,
} from "./settings.js";
import type { Source } from "./source.js";
import { parseBlock, parseDoBlock, parseStatement } from "./statements.js";
import { parseTemplate, plainText } from "./template.js";

// biome-ignore format: a list of words
export const DECLARATION_WORDS = [
  "import", "model", "schema", "tool", "retry", "timeout", "policy", "prompt", "agent", "flow",
  "on", "after",
] as const;

// biome-ignore format: a list of words
export const AGENT_PROPERTIES = [
  "instruction", "description", "tools", "use", "delegate", "prompt", "produces", "history",
  "retry", "timeout", "on", "after",
] as const;

export const SCALAR_TYPES = ["string", "int", "float", "bool"] as const;

export interface ParsedFile {
  declarations: Declaration[];
  lostNames: Set<string>;
}

/** Never throws. Faults go to `findings`, and whatever could be read is returned. */
export function parseFile(source: Source, findings: Findings): ParsedFile {
  if (source.notUtf8) {
    const start = source.text.indexOf("\uFFFD");
    const at = { source, start, end: start + 1 };
    findings.error("E0007", at, "this file is not UTF-8 text", "save it as UTF-8");
    return { declarations: [], lostNames: new Set() };
  }

  const declarations: Declaration[] = [];
  const lostNames = new Set<string>();

  for (const { tokens, badDedents } of lex(source)) {
    for (const at of badDedents) {
      const help = "line it up with a line above; a tab counts as 4 spaces";
      findings.error("E0008", at, "this indentation matches no open block", help);
    }
    const cursor = new Cursor(tokens, findings, lostNames);
    if (declarations.length === 0 && cursor.is("streetrace")) {
      cursor.recovering(() => version(cursor));
    }
    topLevel(cursor, declarations);
  }
  return { declarations, lostNames };
}

/** Mostly one declaration, but several may share a line. */
function topLevel(cursor: Cursor, declarations: Declaration[]): void {
  while (!cursor.has("end")) {
    const first = cursor.peek();
    const { faults } = cursor;
    const count = declarations.length;
    const holdsStatements = cursor.is("flow") || cursor.is("on") || cursor.is("after");
    cursor.recovering(
      () => declaration(cursor, declarations),
      holdsStatements ? () => parseStatement(cursor) : undefined,
    );

    const added = declarations[count];
    if (added) added.at = cursor.since(first);
    if (added && cursor.faults > faults) added.broken = true;
    if (cursor.has("newline") || cursor.has("dedent")) cursor.next();
  }
}

function version(cursor: Cursor): void {
  cursor.next();
  if (!/^v\d+(\.\d+)?$/.test(cursor.peek().text)) cursor.expected("a version, such as v1");
  cursor.next();
  cursor.endLine();
}

/** Adds the declaration as soon as it has a name, so that a later fault does not undefine it. */
function declaration(cursor: Cursor, declarations: Declaration[]): void {
  const at = cursor.peek();
  const kind = cursor.oneOf(DECLARATION_WORDS, "a declaration");
  const add = <Added extends Declaration>(added: Added): Added => {
    declarations.push(added);
    return added;
  };

  if (kind === "on" || kind === "after") {
    add(handler(cursor, kind, at));
    return;
  }
  if (kind === "import") {
    add({ kind, at, name: importTarget(cursor) });
    return;
  }

  const isUnnamed = kind === "agent" && cursor.is(":");
  const name = isUnnamed ? { ...at, text: "default" } : cursor.name(`a name for the ${kind}`);

  switch (kind) {
    case "model":
      parseModel(cursor, add({ kind, at, name }));
      break;
    case "schema":
      schema(cursor, add({ kind, at, name, fields: new Map(), repeated: [] }));
      break;
    case "prompt":
      prompt(cursor, add({ kind, at, name }));
      break;
    case "policy":
      parsePolicy(cursor, add({ kind, at, name, keep: [], ignored: [] }));
      break;
    case "retry":
      parseRetry(cursor, add({ kind, at, name, times: 1, backoff: "fixed" }));
      break;
    case "timeout":
      parseTimeout(cursor, add({ kind, at, name, seconds: 0 }));
      break;
    case "tool":
      parseTool(cursor, add({ kind, at, name, type: "mcp", headers: new Map(), ignored: [] }));
      break;
    case "agent":
      agent(cursor, add({ kind, at, name, tools: [], use: [], delegate: [], handlers: [] }));
      break;
    case "flow":
      flow(cursor, add({ kind, at, name, body: [] }));
  }
}

/** A flow's name may be several words. */
function flow(cursor: Cursor, declared: FlowDeclaration): void {
  const words = [declared.name.text];
  while (cursor.has("name")) words.push(cursor.next().text);
  declared.name = { ...cursor.since(declared.name), text: words.join("_") };

  cursor.expect(":", cursor.has("newline") ? undefined : "flows take no parameters");
  declared.body = parseBlock(cursor);
}

function importTarget(cursor: Cursor): Name {
  if (cursor.has("name") && cursor.is("from", 1)) {
    cursor.next();
    cursor.next();
  }
  return cursor.accept("streetrace") ?? cursor.take("raw", "a path, such as ./shared.sr");
}

function handler(cursor: Cursor, timing: "on" | "after", first: Name): Handler {
  const name = cursor.name("an event, such as input");
  const body = parseDoBlock(cursor);
  return { kind: "handler", at: cursor.since(first), timing, name, body };
}

function schema(cursor: Cursor, { fields, repeated }: SchemaDeclaration): void {
  cursor.expect(":");
  cursor.block(() => {
    const name = cursor.take("name", "a field's name");
    cursor.expect(":", cursor.is("?") ? "the ? goes after the type" : undefined);
    const type = fieldType(cursor);
    const help = cursor.is("[") ? "a list is written list[T]" : undefined;
    if (fields.has(name.text)) repeated.push(name);
    fields.set(name.text, { name, type, description: cursor.endLine(help) || undefined });
  });
}

function fieldType(cursor: Cursor): FieldType {
  const type = requiredType(cursor);
  while (cursor.accept("?")) type.optional = true;
  if (cursor.is("|")) cursor.fail("only quoted strings can be joined by |", "T? allows null");
  return type;
}

function requiredType(cursor: Cursor): FieldType {
  if (cursor.has("string")) {
    const values = new Set<string>();
    do values.add(plainText(cursor.string("a choice").text));
    while (cursor.accept("|"));
    return { kind: "enum", values: [...values] };
  }

  const close = cursor.accept("(") ? ")" : cursor.accept("list") && cursor.expect("[") && "]";
  if (close) {
    const inner = cursor.nested(fieldType);
    cursor.expect(close);
    return close === ")" ? inner : { kind: "list", item: inner };
  }

  const name = cursor.name("a type");
  const scalar = SCALAR_TYPES.find((type) => type === name.text);
  return scalar ? { kind: scalar } : { kind: "schema", name };
}

function prompt(cursor: Cursor, declared: PromptDeclaration): void {
  for (;;) {
    if (cursor.accept("using")) {
      cursor.expect("model");
      declared.model = cursor.string("a model");
    } else if (cursor.accept("expecting")) {
      const schema = cursor.name("a schema's name");
      const help = "a list of replies is written 'expecting Name[]'";
      declared.expecting = {
        schema,
        list: Boolean(cursor.accept("[") && cursor.expect("]", help)),
      };
    } else if (cursor.accept("inherit")) {
      declared.inherit = parsePath(cursor);
    } else {
      break;
    }
  }

  const help = `write prompt ${declared.name.text}: """…""", with the quotes on the same line`;
  if (!cursor.is(":")) {
    if (cursor.has("newline") && cursor.has("indent", 1)) cursor.expected("':'", help);
    if (cursor.has("newline") || DECLARATION_WORDS.some((word) => cursor.is(word))) return;
    cursor.oneOf([":", "using", "expecting", "inherit"]);
  }
  cursor.next();
  declared.body = parseTemplate(cursor.take("text", "a body in triple quotes", help));

  if (!cursor.has("indent", 1)) return;
  cursor.block(() => {
    cursor.expect("escalate");
    cursor.expect("if");
    const op = cursor.oneOf(["~", "==", "!=", "contains"]);
    declared.escalateIf = { op, text: plainText(cursor.string("the text to look for").text) };
    cursor.endLine();
  });
}

function agent(cursor: Cursor, declared: AgentDeclaration): void {
  cursor.expect(":");
  cursor.block(() => {
    const first = cursor.peek();
    if (cursor.is("model")) {
      cursor.fail("an agent has no 'model'", `put using model "…" on its instruction's prompt`);
    }
    const key = cursor.oneOf(AGENT_PROPERTIES, "an agent property");

    if (key === "on" || key === "after") {
      declared.handlers.push(handler(cursor, key, first));
      return;
    }
    if (key === "tools" || key === "use" || key === "delegate") {
      const name = () => (cursor.has("dotted") ? cursor.next() : cursor.name("a name"));
      declared[key] = cursor.commaSeparated(name);
    } else if (key === "description") {
      declared.description = plainText(cursor.string("a description").text);
    } else if (key === "timeout" && cursor.has("int")) {
      declared.timeout = parseSeconds(cursor);
    } else {
      declared[key] = cursor.name(key === "instruction" ? "a prompt's name" : "a name");
    }
    cursor.endLine();
  });
}
