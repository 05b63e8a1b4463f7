import { type ImportDeclaration, type Node, type Pattern, parse, type Token } from "acorn";

/** Code can shadow `final_answer` with a variable, so its calls go to this name. */
export const FINAL_ANSWER = "__finalAnswer";

interface Edit {
  start: number;
  end: number;
  text: string;
}

export class CellSyntaxError extends Error {
  readonly line: number;

  constructor(message: string, line: number) {
    super(message);
    this.line = line;
  }
}

/**
 * Makes a cell behave as in a console: what it declares becomes a `var`, which a later cell can
 * declare again, and imports become dynamic. Every line keeps its number.
 */
export function rewrite(code: string, tools: string[]): string {
  const { body, tokens } = parseCell(code);
  const edits = finalAnswerCalls(code, tokens);
  const insert = (at: number, text: string) => edits.push({ start: at, end: at, text });
  const declare = (name: string, node: Node) => {
    if (!tools.includes(name)) return;
    const message = `"${name}" is a tool. Call it, and give your variable another name`;
    throw new CellSyntaxError(message, node.loc?.start.line ?? 1);
  };

  for (const node of body) {
    if (node.type === "VariableDeclaration") {
      edits.push({ start: node.start, end: node.start + node.kind.length, text: "var" });
      for (const { id, init } of node.declarations) {
        for (const name of namesIn(id)) declare(name, id);
        // A new `let x` forgets the old value, which `var x` would keep.
        if (!init && node.kind === "let") insert(id.end, " = undefined");
      }
      if (code[node.end - 1] !== ";") insert(node.end, ";");
    } else if (node.type === "FunctionDeclaration") {
      declare(node.id.name, node);
    } else if (node.type === "ClassDeclaration") {
      declare(node.id.name, node);
      insert(node.start, `var ${node.id.name} = `);
      insert(node.end, ";");
    } else if (node.type === "ImportDeclaration") {
      const lineBreaks = code.slice(node.start, node.end).replace(/[^\n]/g, "");
      edits.push({ start: node.start, end: node.end, text: dynamicImport(node) + lineBreaks });
    }
  }
  return apply(code, edits);
}

function parseCell(code: string) {
  const tokens: Token[] = [];
  try {
    const { body } = parse(code, {
      ecmaVersion: "latest",
      allowAwaitOutsideFunction: true,
      allowImportExportEverywhere: true,
      locations: true,
      onToken: tokens,
    });
    return { body, tokens };
  } catch (error) {
    const { message, loc } = error as SyntaxError & { loc?: { line: number } };
    throw new CellSyntaxError(message.replace(/ \(\d+:\d+\)$/, ""), loc?.line ?? 1);
  }
}

function finalAnswerCalls(code: string, tokens: Token[]): Edit[] {
  const textAt = (index: number) => {
    const token = tokens[index];
    return token ? code.slice(token.start, token.end) : "";
  };
  const isCall = (index: number) =>
    textAt(index) === "final_answer" &&
    textAt(index + 1) === "(" &&
    ![".", "?.", "function"].includes(textAt(index - 1));

  return tokens
    .filter((_, index) => isCall(index))
    .map(({ start, end }) => ({ start, end, text: FINAL_ANSWER }));
}

function namesIn(pattern: Pattern | null): string[] {
  switch (pattern?.type) {
    case "Identifier":
      return [pattern.name];
    case "ArrayPattern":
      return pattern.elements.flatMap(namesIn);
    case "ObjectPattern":
      return pattern.properties.flatMap((part) => namesIn("value" in part ? part.value : part));
    case "AssignmentPattern":
      return namesIn(pattern.left);
    case "RestElement":
      return namesIn(pattern.argument);
    default:
      return [];
  }
}

function dynamicImport({ source, specifiers }: ImportDeclaration): string {
  const module = `(await import(${source.raw}))`;
  const bindings = specifiers.map((part) => {
    if (part.type === "ImportNamespaceSpecifier") return `${part.local.name} = ${module}`;
    if (part.type === "ImportDefaultSpecifier") return `${part.local.name} = ${module}.default`;
    const name = part.imported.type === "Identifier" ? part.imported.name : part.imported.value;
    return `${part.local.name} = ${module}[${JSON.stringify(name)}]`;
  });
  return `var ${bindings.join(", ") || `{} = ${module}`};`;
}

function apply(code: string, edits: Edit[]): string {
  let result = "";
  let done = 0;
  for (const { start, end, text } of edits.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    result += code.slice(done, start) + text;
    done = end;
  }
  return result + code.slice(done);
}
