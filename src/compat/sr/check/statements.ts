import { closest } from "../../../kit.js";
import type {
  Expression,
  OnEscalate,
  Path,
  RunAgent,
  RunFlow,
  Statement,
  StatementOf,
} from "../syntax/ast.js";
import { type Checker, lookUp } from "./checker.js";
import { checkChoice, leniently, type Place, pathType, typeOf, wantList } from "./expressions.js";
import { checkGuard } from "./guards.js";
import { noteVariable } from "./paths.js";
import {
  either,
  fieldsOf,
  instructionOf,
  isNumber,
  itemOf,
  listOf,
  NOTHING,
  objectOf,
  replyType,
  resultType,
  STRING,
  showType,
  type Type,
  UNKNOWN,
} from "./types.js";
import { type Owner, Scope } from "./variables.js";

export function checkOwner(checker: Checker, owner: Owner, lenient: boolean): void {
  const { program, variables, findings, references } = checker;
  const scope = new Scope(variables, owner);

  // Spelled out, so that every place has one shape and the walk stays fast.
  const place = {
    program,
    variables,
    findings,
    references,
    owner,
    scope,
    lenient,
    inLoop: false,
    item: undefined,
  };
  checkBody(place, owner.body);
}

function checkBody(place: Place, body: Statement[]): void {
  let guardedFrom = 0;
  for (let index = 0; index < body.length; index++) {
    const statement = body[index] as Statement;
    if (statement.kind === "failure") {
      if (index === guardedFrom) {
        const help = "put it after the statements whose failure it handles";
        place.findings?.warn("W0104", statement.at, "this 'on failure' guards nothing", help);
      }
      place.scope.mayHaveRun(place.program, body.slice(guardedFrom, index));
      guardedFrom = index + 1;
    }
    checkStatement(place, statement);
  }
}

function checkBranch(place: Place, body: Statement[]): void {
  const mark = place.scope.beginBranch();
  checkBody(place, body);
  place.scope.endBranch(mark);
}

function checkStatement(place: Place, statement: Statement): void {
  switch (statement.kind) {
    case "assign": {
      const { target, value } = statement;
      store(place, target, typeOf(target.fields.length > 0 ? leniently(place) : place, value));
      break;
    }
    case "agent":
      checkRunAgent(place, statement);
      break;
    case "flow":
      checkRunFlow(place, statement);
      break;
    case "llm": {
      const prompt = lookUp(place, "prompt", statement.name, severityAt(place));
      if (statement.model) lookUp(place, "model", statement.model, severityAt(place));
      if (statement.input) typeOf(place, statement.input);
      store(place, statement.target, prompt ? (replyType(prompt) ?? STRING) : UNKNOWN);
      break;
    }
    case "push":
      checkPush(place, statement);
      break;
    case "return":
      returns(place, statement.value);
      break;
    case "log":
    case "notify":
    case "expression":
      typeOf(leniently(place), statement.value);
      break;
    case "human":
      if (statement.message) typeOf(leniently(place), statement.message);
      break;
    case "continue":
      if (!place.inLoop) {
        place.findings?.warn("E0012", statement.at, "'continue' is outside a loop");
      }
      break;
    case "abort":
      break;
    case "if":
      typeOf(place, statement.condition);
      checkBranch(place, statement.body);
      break;
    case "for":
    case "loop":
      checkLoop(place, statement);
      break;
    case "parallel":
      for (const { kind, at } of statement.body) {
        if (kind === "agent" || kind === "llm") continue;
        const help = "only 'run agent' and 'call llm' run at once; this runs after them";
        place.findings?.warn("W0104", at, "this statement does not run in parallel", help);
      }
      checkBody(place, statement.body);
      break;
    case "match": {
      const type = typeOf(place, statement.value);
      for (const { pattern: at, body } of statement.arms) {
        if (at) checkChoice(place, type, { kind: "literal", at, value: at.text });
        checkBranch(leniently(place), body);
      }
      if (["int", "float", "bool", "list", "schema", "object"].includes(type.kind)) {
        const message = `'match' compares text, and this is ${showType(type)}`;
        place.findings?.warn(
          "E0004",
          statement.value.at,
          message,
          "match on a text field, or str(…)",
        );
      }
      break;
    }
    case "failure":
      checkBranch(leniently(place), statement.body);
      break;
    default:
      checkGuard(leniently(place), statement);
  }
}

function severityAt({ lenient }: Place) {
  return lenient ? "warning" : "error";
}

function store(place: Place, target: Path | undefined, type: Type): void {
  if (!target) return;

  const key = target.fields.at(-1);
  if (!key) {
    place.scope.set(target.root.text, type);
    noteVariable(place, target.root, type);
    return;
  }

  // A new key is allowed, but one that nearly spells a field is more likely a slip.
  const parent = pathType(leniently(place), { ...target, fields: target.fields.slice(0, -1) });
  const fields = parent.kind === "schema" ? fieldsOf(place.program, parent) : undefined;
  const meant = fields && !fields.has(key.text) && closest(key.text, fields.keys());
  if (meant) {
    const message = `${showType(parent)} has no field '${key.text}'`;
    place.findings?.warn("W0101", key, message, `did you mean '${meant}'?`);
  }
}

function returns(place: Place, value: Expression): void {
  const { results } = place.variables;
  results.set(place.owner, either(results.get(place.owner) ?? NOTHING, typeOf(place, value)));
}

function checkPush(place: Place, { target, value, role }: StatementOf<"push">): void {
  const content = typeOf(place, value);
  const list = pathType(place, target);
  wantList(place, target.at, list, "push");

  if (list.kind !== "list" || target.fields.length > 0) return;
  const item = role ? objectOf({ role: STRING, content }) : content;
  place.scope.set(target.root.text, listOf(either(list.item, item)));
}

function checkLoop(place: Place, loop: StatementOf<"for" | "loop">): void {
  const list = loop.kind === "for" ? typeOf(place, loop.list) : UNKNOWN;
  if (loop.kind === "for" && (isNumber(list) || ["bool", "schema", "string"].includes(list.kind))) {
    const visits = { string: "characters", schema: "field names" }[list.kind as string];
    const message = visits
      ? `this is ${showType(list)}, not a list, so 'for' visits its ${visits}`
      : `'for' needs a list, and this is ${showType(list)}`;
    if (loop.list.kind === "path") place.findings?.warn("E0004", loop.list.at, message);
  }

  const mark = place.scope.beginBranch();
  place.scope.mayHaveRun(place.program, loop.body);
  if (loop.kind === "for") store(place, loop.target, itemOf(list));
  checkBody(place.inLoop ? place : { ...place, inLoop: true }, loop.body);
  place.scope.endBranch(mark);
}

function checkRunAgent(place: Place, run: RunAgent): void {
  const { program, scope } = place;
  const agent = lookUp(place, "agent", run.name, severityAt(place));
  if (run.input) typeOf(place, run.input);
  if (run.history) {
    wantList(place, run.history.at, pathType(leniently(place), run.history), "history");
  }
  if (program.handlers.length > 0 || agent?.handlers.length) scope.called();

  const type = resultType(program, agent);
  const produced = run.target ? undefined : agent?.produces;
  if (produced) scope.set(produced.text, type);
  store(place, run.target, type);

  const { onEscalate } = run;
  if (!onEscalate) return;
  checkOnEscalate(place, onEscalate);

  const prompt = instructionOf(program, agent);
  const stored = run.target?.fields.length === 0 ? run.target.root : produced;
  const returned = onEscalate.kind === "return" ? onEscalate.value : undefined;
  if (prompt && !prompt.escalateIf && !prompt.broken) {
    const help = `add an indented 'escalate if …' line below prompt '${prompt.name.text}'`;
    place.findings?.warn("W0104", onEscalate.at, `agent '${run.name.text}' never escalates`, help);
  } else if (returned?.kind === "path" && returned.root.text === stored?.text) {
    const message = `this returns the escalating reply, which is stored in '${stored.text}' first`;
    const help = `to return the earlier value, store the reply in another variable`;
    place.findings?.warn("W0102", returned.at, message, help);
  }
}

function checkRunFlow(place: Place, run: RunFlow): void {
  const flow = lookUp(place, "flow", run.name, severityAt(place));
  if (run.input) typeOf(place, run.input);
  place.scope.called();
  store(place, run.target, flow ? (place.variables.results.get(flow) ?? NOTHING) : UNKNOWN);
  if (run.onEscalate) checkOnEscalate(place, run.onEscalate);
}

function checkOnEscalate(place: Place, action: OnEscalate): void {
  if (action.kind === "return") returns(leniently(place), action.value);
  if (action.kind === "continue" && !place.inLoop) {
    const message = "'on escalate continue' is outside a loop";
    place.findings?.add(severityAt(place), "E0012", action.at, message, "use 'return' or 'abort'");
  }
}
