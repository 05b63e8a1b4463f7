import { FUNCTIONS } from "../program.js";
import type { Expression, Name, Path } from "../syntax/ast.js";
import { didYouMean, hint } from "../syntax/findings.js";
import type { Span } from "../syntax/source.js";
import { FOREIGN_WORDS, STATEMENT_WORDS } from "../syntax/statements.js";
import type { Checker } from "./checker.js";
import { checkPlaceholderForm, followFields, noteVariable } from "./paths.js";
import {
  BOOL,
  either,
  FLOAT,
  INT,
  isNumber,
  isText,
  itemOf,
  type KnownField,
  listOf,
  NOTHING,
  STRING,
  showType,
  type Type,
  UNKNOWN,
} from "./types.js";
import { BUILT_IN_TYPES, HANDLER_TYPES, type Owner, type Scope } from "./variables.js";

/** Where in a flow or handler the check stands. */
export interface Place extends Checker {
  owner: Owner;
  scope: Scope;
  inLoop: boolean;
  /** StreetRace does not look here, so files that it accepts get no error here. */
  lenient: boolean;
  /** The current item of a `filter`. */
  item?: Type;
}

export function leniently(place: Place): Place {
  return place.lenient ? place : { ...place, lenient: true };
}

export function typeOf(place: Place, expression: Expression): Type {
  switch (expression.kind) {
    case "literal":
      return literalType(expression.value);
    case "path":
      return pathType(place, expression);
    case "template":
      for (const part of expression.parts) {
        if (typeof part === "string") continue;
        checkPlaceholderForm(place, part);
        if (part.path) pathType(leniently(place), part.path);
      }
      return STRING;
    case "list": {
      let item = NOTHING;
      for (const each of expression.items) item = either(item, typeOf(place, each));
      return listOf(item);
    }
    case "object": {
      const fields = new Map<string, KnownField>();
      for (const { key, value } of expression.entries) {
        fields.set(key.text, { name: key, type: typeOf(place, value) });
      }
      return { kind: "object", fields };
    }
    case "item":
      if (place.item) return followFields(place, place.item, expression.fields);
      place.findings?.warn("E0004", expression.at, "a leading '.' only has a meaning in 'filter'");
      return UNKNOWN;
    case "not":
      typeOf(leniently(place), expression.operand);
      return BOOL;
    case "negate":
      return typeOf(leniently(place), expression.operand);
    case "filter": {
      const list = typeOf(leniently(place), expression.list);
      wantList(place, expression.list.at, list, "filter");
      const item = list.kind === "list" || list.kind === "nothing" ? itemOf(list) : UNKNOWN;
      typeOf({ ...place, lenient: true, item }, expression.condition);
      return listOf(item);
    }
    case "call":
      return callType(place, expression);
    case "chain":
      return chainType(place, expression);
  }
}

function literalType(value: unknown): Type {
  if (typeof value === "number") return Number.isInteger(value) ? INT : FLOAT;
  if (value === null) return { kind: "null" };
  return typeof value === "string" ? STRING : BOOL;
}

export function pathType(place: Place, path: Path): Type {
  const { root, fields } = path;
  const ofHandler = place.owner.kind === "handler" ? HANDLER_TYPES.get(root.text) : undefined;
  const type = ofHandler ?? place.scope.get(root.text) ?? BUILT_IN_TYPES.get(root.text);

  if (!type) {
    if (place.findings) reportUnset(place, path);
    return UNKNOWN;
  }
  noteVariable(place, root, type);
  return followFields(place, type, fields);
}

function reportUnset(place: Place, { at, root, fields, dollar }: Path): void {
  const { program, variables } = place;
  const name = root.text;
  if (program.lostNames.has(name)) return;

  const kinds = ["prompt", "agent", "flow", "schema", "model", "tool", "retry", "timeout"] as const;
  const declaredAs = kinds.find((kind) => program[kind].has(name));
  const isWarning = place.lenient || declaredAs || (fields.length > 0 && !dollar);

  const help = () => {
    if (variables.all.has(name)) return "it is only set further down";
    if (declaredAs) return `'${name}' is a declared ${declaredAs}, not a variable`;
    if (/^(True|False|None)$/.test(name)) return "write true, false or null";
    if (variables.all.has(name.split("-")[0] as string)) {
      return "to subtract, put blanks around '-'";
    }
    return didYouMean(name, [...variables.all.keys(), ...BUILT_IN_TYPES.keys()]);
  };
  const message = `variable '${name}' is used before it is set`;
  const where = { ...at, end: root.end };
  place.findings?.add(isWarning ? "warning" : "error", "E0002", where, message, help);
}

function callType(place: Place, { name, args }: Expression & { kind: "call" }): Type {
  const count = FUNCTIONS.get(name.text);
  const [first = UNKNOWN] = args.map((arg) => typeOf(leniently(place), arg));

  if (count === undefined) {
    const help = () =>
      args[0]?.kind === "list" && args[0].at.start === name.end
        ? "there is no indexing: use 'for' or 'filter'"
        : (FOREIGN_WORDS.get(name.text) ??
          didYouMean(name.text, STATEMENT_WORDS) ??
          hint(name.text, "functions", FUNCTIONS.keys()));
    place.findings?.warn("E0001", name, `undefined reference to function '${name.text}'`, help);
    return UNKNOWN;
  }

  if (args.length !== count) {
    place.findings?.warn("E0004", name, `${name.text}() takes ${count ? "one" : "no"} argument`);
  } else if (name.text === "len" && (isNumber(first) || first.kind === "bool")) {
    place.findings?.warn("E0004", name, `len() cannot count ${showType(first)}`);
  }
  return name.text === "len" ? INT : name.text === "process" ? first : STRING;
}

function chainType(place: Place, { first, rest }: Expression & { kind: "chain" }): Type {
  let left = typeOf(place, first);
  for (const { op, operand } of rest) {
    const right = typeOf(place, operand);
    if (op.text === "==" || op.text === "!=") {
      checkChoice(place, left, operand);
      checkChoice(place, right, first);
    }
    left = operatorType(place, op, left, right);
  }
  return left;
}

function operatorType({ findings }: Place, op: Name, left: Type, right: Type): Type {
  if (op.text === "and" || op.text === "or") return either(left, right);

  const mixes = (isText(left) && isNumber(right)) || (isNumber(left) && isText(right));
  if (mixes && !["*", "~"].includes(op.text)) {
    const message = `'${op.text}' is given ${showType(left)} and ${showType(right)}`;
    findings?.warn(
      "E0004",
      op,
      message,
      "text and numbers do not mix; str(n) gives a number's text",
    );
  }
  if (!"+-*/%".includes(op.text)) return BOOL;

  if (op.text === "+" && (left.kind === "list" || right.kind === "list")) {
    const items = (type: Type) => (type.kind === "list" ? type.item : type);
    return listOf(either(items(left), items(right)));
  }
  if (left.kind === "nothing" || right.kind === "nothing") return NOTHING;
  if (isNumber(left) && isNumber(right)) return op.text === "/" ? FLOAT : either(left, right);
  return op.text === "+" && isText(left) && isText(right) ? STRING : UNKNOWN;
}

/** Warns when an enum is compared with text that it can never be. */
export function checkChoice({ findings }: Place, type: Type, other: Expression): void {
  if (type.kind !== "enum" || other.kind !== "literal") return;

  const { value } = other;
  if (typeof value !== "string" || type.values.includes(value)) return;
  const help = () => hint(value, "choices", type.values);
  findings?.warn("E0004", other.at, `this value is never "${value}"`, help);
}

export function wantList({ findings }: Place, at: Span, type: Type, word: string): void {
  if (["list", "unknown", "nothing", "null"].includes(type.kind)) return;
  findings?.warn("E0004", at, `'${word}' needs a list, and this is ${showType(type)}`);
}
