import type { Program } from "../program.js";
import {
  eachStatement,
  type FlowDeclaration,
  type Handler,
  type Name,
  type Statement,
} from "../syntax/ast.js";
import { either, INT, listOf, NOTHING, objectOf, STRING, type Type, UNKNOWN } from "./types.js";

export type Owner = FlowDeclaration | Handler;

/** A name in the one store that all flows, handlers and prompts share. */
export interface Variable {
  definition: Name;
  /** The flows and handlers that set it. */
  owners: Set<Owner>;
  /** Covers every value that it is given anywhere. */
  type: Type;
}

export const BUILT_IN_TYPES = new Map([
  ["input_prompt", STRING],
  ["conversation", listOf(objectOf({ role: STRING, content: STRING }))],
  ["current_agent", STRING],
  ["session_id", STRING],
  ["turn_count", INT],
]);

export const HANDLER_TYPES = new Map([
  ["message", UNKNOWN],
  ["event", objectOf({ agent: STRING, tool: STRING, args: UNKNOWN, result: UNKNOWN })],
]);

export interface Variables {
  all: Map<string, Variable>;
  /** Keys that `$x.key = …` may add to an object. */
  addedKeys: Set<string>;
  /** What each flow returns. */
  results: Map<Owner, Type>;
  owners: Owner[];
}

/** The variable that a statement gives a new value. */
function assigned(program: Program, statement: Statement): Name | undefined {
  if (statement.kind === "push") return undefined;

  const target = "target" in statement ? statement.target : undefined;
  if (target) return target.fields.length === 0 ? target.root : undefined;
  return statement.kind === "agent" ? program.agent.get(statement.name.text)?.produces : undefined;
}

export function collectVariables(program: Program): Variables {
  const owners = program.declarations.flatMap((each): Owner[] => {
    if (each.kind === "agent") return each.handlers;
    return each.kind === "flow" || each.kind === "handler" ? [each] : [];
  });
  const all = new Map<string, Variable>();
  const addedKeys = new Set<string>();

  for (const owner of owners) {
    eachStatement(owner.body, (statement) => {
      const key = "target" in statement && statement.target?.fields.at(-1);
      if (key && statement.kind !== "push") addedKeys.add(key.text);

      const name = assigned(program, statement);
      if (!name) return;
      const type = BUILT_IN_TYPES.get(name.text) ?? NOTHING;
      const variable = all.get(name.text) ?? { definition: name, owners: new Set(), type };
      variable.owners.add(owner);
      all.set(name.text, variable);
    });
  }
  return { all, addedKeys, results: new Map(), owners };
}

interface Known {
  name: string;
  type: Type;
  /** The count of calls when it was set. A later call may have set it again. */
  calls: number;
  /** How many branches stand around the place where it was set, and what it was outside them. */
  depth: number;
  outer: Known | undefined;
}

/** What the variables hold at one point of one flow or handler, read from top to bottom. */
export class Scope {
  private readonly known = new Map<string, Known>();
  /** What the open branches have set, the innermost last. */
  private readonly inBranches: Known[] = [];
  private calls = 0;
  private depth = 0;

  constructor(
    private readonly variables: Variables,
    private readonly owner: Owner,
  ) {}

  /** Undefined if nothing can have set the variable by now. */
  get(name: string): Type | undefined {
    return this.typeFrom(name, this.known.get(name));
  }

  set(name: string, type: Type): void {
    const variable = this.variables.all.get(name);
    if (variable) variable.type = either(variable.type, type);

    const { calls, depth } = this;
    const outer = this.known.get(name);
    if (outer?.depth === depth) {
      outer.type = type;
      outer.calls = calls;
      return;
    }
    const known = { name, type, calls, depth, outer };
    this.known.set(name, known);
    this.inBranches.push(known);
  }

  /** Another flow or a handler runs here. */
  called(): void {
    this.calls++;
  }

  /** Begins statements that may be skipped. Give the result to `endBranch`. */
  beginBranch(): number {
    this.depth++;
    return this.inBranches.length;
  }

  /** After them, the values from before may still hold. */
  endBranch(mark: number): void {
    const { inBranches } = this;
    this.depth--;
    let kept = mark;
    for (let at = mark; at < inBranches.length; at++) {
      const known = inBranches[at] as Known;
      const { name, outer } = known;
      known.type = either(this.typeFrom(name, outer) ?? NOTHING, known.type);
      known.depth = this.depth;

      if (outer?.depth === this.depth) {
        outer.type = known.type;
        outer.calls = known.calls;
        this.known.set(name, outer);
      } else {
        inBranches[kept++] = known;
      }
    }
    while (inBranches.length > kept) inBranches.pop();
  }

  private typeFrom(name: string, known: Known | undefined): Type | undefined {
    if (known?.calls === this.calls) return known.type;
    const variable = this.variables.all.get(name);
    const isShared = variable && variable.owners.size > (variable.owners.has(this.owner) ? 1 : 0);
    return isShared ? variable.type : known?.type;
  }

  /** These statements may have run in part, or in an earlier round of a loop. */
  mayHaveRun(program: Program, body: Statement[]): void {
    eachStatement(body, (statement) => {
      if (statement.kind === "flow") this.called();
      const name = statement.kind === "push" ? statement.target.root : assigned(program, statement);
      const variable = name && this.variables.all.get(name.text);
      if (variable) this.set(name.text, variable.type);
    });
  }
}
