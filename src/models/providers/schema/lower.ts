import { isRecord } from "../../../core/base/json.js";
import {
  type Constraint,
  constraintNotes,
  constraintsOf,
  resolveRef,
} from "../../../core/schema/constraints.js";
import { kindOf } from "../../../core/schema/shape.js";
import type { JsonSchema } from "../../../core/schema/types.js";
import { flatten, Inexpressible, impliedTypes, membersOf, merge } from "../../flatten.js";
import { isStrict, withinLimits } from "./limits.js";
import type { Lowered, Node } from "./lowered.js";
import type { SchemaRules } from "./rules.js";

/** Rules that a model can follow only if it is shown the schema itself. */
const CONDITIONAL = [
  "if",
  "not",
  "contains",
  "dependencies",
  "dependentSchemas",
  "dependentRequired",
  "$dynamicRef",
  "$recursiveRef",
];

const APPLIES_TO: [RegExp, string[]][] = [
  [/Length$|^pattern$|^format$/, ["string"]],
  [/Items$/, ["array"]],
  [/Properties$/, ["object"]],
  [/imum$|^multipleOf$/, ["number", "integer"]],
];

/** Inlining references can multiply a schema's size. */
const MAX_NODES = 20_000;
const MAX_DEPTH = 100;

const cache = new WeakMap<JsonSchema, Map<SchemaRules, Lowered | undefined>>();

/** The schema within a provider's rules, or undefined if it cannot be put within them. */
export function lower(json: JsonSchema, rules: SchemaRules): Lowered | undefined {
  let byRules = cache.get(json);
  if (!byRules) {
    byRules = new Map();
    cache.set(json, byRules);
  }
  if (!byRules.has(rules)) byRules.set(rules, lowerAfresh(json, rules));
  return byRules.get(rules);
}

function lowerAfresh(original: JsonSchema, rules: SchemaRules): Lowered | undefined {
  const lowering = new Lowering(original, rules);
  const { pairs, nullIsAbsent } = lowering;
  try {
    const { json, wrapped } = lowering.run();
    if (!withinLimits(json, rules)) return undefined;

    const reshaped = wrapped || pairs.size + nullIsAbsent.size > 0;
    return { json, strict: isStrict(json), reshaped, wrapped, pairs, nullIsAbsent };
  } catch (error) {
    if (!(error instanceof Inexpressible)) throw error;
    if (!rules.tryAnything) return undefined;
    return { json: original, strict: false, reshaped: false, wrapped: false, pairs, nullIsAbsent };
  }
}

class Lowering {
  readonly pairs = new Set<Node>();
  readonly nullIsAbsent = new Set<Node>();
  private readonly definitions: Record<string, Node> = {};
  /** Names for the targets of references that lead back to themselves. */
  private readonly names = new Map<unknown, string>();
  private readonly open = new Set<unknown>();
  private nodes = 0;
  private depth = 0;

  constructor(
    private readonly root: JsonSchema,
    private readonly rules: SchemaRules,
  ) {}

  run(): { json: Node; wrapped: boolean } {
    let json = this.plain(flatten(this.root, this.root));
    const wrapped = this.rules.objectRoot === true && json.type !== "object";
    if (wrapped) json = closedObject({ value: json });
    if (this.names.size > 0) json.$defs = this.definitions;
    return { json, wrapped };
  }

  private node(source: unknown): Node {
    if (!isRecord(source) || typeof source.$ref !== "string" || source.properties) {
      return this.plain(flatten(this.root, source));
    }

    const target = resolveRef(this.root, source.$ref);
    if (this.open.has(target) || target === this.root || this.names.has(target)) {
      return this.reference(target);
    }
    this.open.add(target);
    const inlined = this.plain(flatten(this.root, source));
    this.open.delete(target);
    return inlined;
  }

  private reference(target: unknown): Node {
    if (!this.rules.recursion) throw new Inexpressible();

    let name = this.names.get(target);
    if (!name) {
      name = `Type${this.names.size + 1}`;
      this.names.set(target, name);
      const definition = this.plain(flatten(this.root, target));
      // A type that is directly one of its own members has no value to stop at.
      if (definition.anyOf?.some((member) => member.$ref)) throw new Inexpressible();
      this.definitions[name] = definition;
    }
    return { $ref: `#/$defs/${name}` };
  }

  private plain(schema: JsonSchema): Node {
    this.nodes += 1;
    if (this.nodes > MAX_NODES || this.depth > MAX_DEPTH) throw new Inexpressible();
    if (CONDITIONAL.some((keyword) => keyword in schema)) throw new Inexpressible();

    this.depth += 1;
    const node = this.union(this.alternatives(schema));
    this.depth -= 1;

    const notes = constraintNotes(schema, "default" in schema ? ["default"] : []);
    return described(node, [schema.description, ...notes, node.description]);
  }

  private alternatives(schema: JsonSchema): Node[] {
    const members = membersOf(schema);
    if (members) {
      // What stands beside a union applies to each of its members.
      const { anyOf, oneOf, description, default: _, ...shared } = schema;
      const constrains = impliedTypes(shared).length + constraintsOf(shared).length > 0;
      return members.map((member) =>
        constrains ? this.plain(merge(shared, flatten(this.root, member))) : this.node(member),
      );
    }

    const values = "const" in schema ? [schema.const] : schema.enum;
    if (Array.isArray(values)) return this.enums(values);

    const types = impliedTypes(schema);
    if (types.length > 0) return types.map((type) => this.typed(schema, type));
    if (this.rules.closed) throw new Inexpressible();
    return [described({}, constraintNotes(schema))];
  }

  private union(alternatives: Node[]): Node {
    const members = alternatives.flatMap((node) =>
      node.description ? [node] : (node.anyOf ?? [node]),
    );
    if (members.length === 0) throw new Inexpressible();

    // An empty map could not be told from an empty list.
    const arrays = leaves(members).filter((member) => member.type === "array" || member.$ref);
    if (arrays.length > 1 && arrays.some((array) => this.pairs.has(array))) {
      throw new Inexpressible();
    }
    return members.length === 1 ? (members[0] as Node) : { anyOf: members };
  }

  private enums(values: unknown[]): Node[] {
    return [...new Set(values.map(typeOf))].map((type) => {
      if (type === "object" || type === "array") throw new Inexpressible();
      if (type === "null") return { type };

      const ofType = values.filter((value) => typeOf(value) === type);
      const allowed = this.rules.enumTypes?.includes(type) ?? true;
      return allowed
        ? { type, enum: ofType }
        : { type, description: `one of: ${ofType.join(", ")}` };
    });
  }

  private typed(schema: JsonSchema, type: string): Node {
    let node: Node = { type };
    if (type === "object") node = this.object(schema);
    if (type === "array") node = this.array(schema);

    const unsent: Constraint[] = [];
    for (const keyword of constraintsOf(schema)) {
      if (!APPLIES_TO.find(([name]) => name.test(keyword))?.[1].includes(type)) continue;

      const rule = this.rules.constraints[keyword];
      if (rule === true || rule?.(schema[keyword] as never)) node[keyword] = schema[keyword];
      else unsent.push(keyword);
    }
    return described(node, constraintNotes(schema, unsent));
  }

  private array(schema: JsonSchema): Node {
    const tuple = schema.prefixItems ?? schema.items;
    if (!Array.isArray(tuple)) return { type: "array", items: this.node(schema.items) };

    const rest = schema.prefixItems ? schema.items : schema.additionalItems;
    if (!this.rules.tuples || isRecord(rest)) throw new Inexpressible();
    return { type: "array", prefixItems: tuple.map((item) => this.node(item)) };
  }

  private object(schema: JsonSchema): Node {
    const { additionalProperties: extra } = schema;
    const required = Array.isArray(schema.required) ? (schema.required as string[]) : [];
    const names = flatten(this.root, schema.propertyNames);
    const patterns = Object.entries(schema.patternProperties ?? {});

    const fields = new Map(Object.entries(schema.properties ?? {}));
    for (const key of (names.enum ?? required) as string[]) {
      const matching = patterns.find(([pattern]) => new RegExp(pattern).test(key));
      if (!fields.has(key)) fields.set(key, matching?.[1] ?? extra);
    }

    // An object that lists its keys and says nothing of others is taken to want no others.
    const others = patterns.map(([, value]) => value);
    const typedExtra = isRecord(extra) && Object.keys(extra).length > 0;
    const anyExtra = extra !== false && others.length === 0 && !schema.properties;
    if (typedExtra || anyExtra || (extra && !this.rules.closed)) others.push(extra ?? true);
    const rest = others.length > 0 && !names.enum ? this.node({ anyOf: others }) : undefined;

    const keyPattern = !extra && patterns.map(([pattern]) => pattern).join("|");
    const key = { ...names, ...(keyPattern && { pattern: keyPattern }), type: "string" };
    if (rest && this.rules.closed) {
      if (fields.size > 0) throw new Inexpressible();
      const pairs = { type: "array", items: closedObject({ key: this.plain(key), value: rest }) };
      this.pairs.add(pairs);
      return pairs;
    }

    const properties = [...fields]
      .filter(([, source]) => source !== false)
      .map(([name, source]) => [name, this.property(source, required.includes(name))] as const);
    const node = closedObject(Object.fromEntries(properties));
    if (!this.rules.allRequired) node.required = node.required?.filter((k) => required.includes(k));
    if (!rest) return node;

    // Keys that must follow a rule would go unsaid, so the server is given the original.
    if (constraintsOf(key).length > 0) throw new Inexpressible();
    node.additionalProperties = Object.keys(rest).length > 0 ? rest : true;
    return node;
  }

  private property(source: unknown, required: boolean): Node {
    const node = this.node(source);
    if (required || !this.rules.allRequired) return node;
    if (leaves([node]).some((leaf) => leaf.type === "null")) return node;

    const { description } = node;
    delete node.description;
    const nullable = described(this.union([node, { type: "null" }]), [description]);
    this.nullIsAbsent.add(nullable);
    return nullable;
  }
}

function typeOf(value: unknown): string {
  return Number.isInteger(value) ? "integer" : kindOf(value);
}

function leaves(nodes: Node[]): Node[] {
  return nodes.flatMap((node) => (node.anyOf ? leaves(node.anyOf) : [node]));
}

function closedObject(properties: Record<string, Node>): Node {
  const required = Object.keys(properties);
  return { type: "object", properties, required, additionalProperties: false };
}

function described(node: Node, notes: unknown[]): Node {
  const description = notes.filter((note) => note && typeof note === "string").join("; ");
  // A reference may have nothing beside it.
  if (description && !node.$ref) node.description = description;
  return node;
}
